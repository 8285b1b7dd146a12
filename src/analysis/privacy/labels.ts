import { isWithin } from "../../graph/names.js";
import { durationText } from "../../model/duration.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { ensure, groupBy, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Place } from "../../model/lineage.js";
import { type Exception, type LabelDecision, parseRetention } from "../../model/privacy.js";
import { globMatcher, type Stewards } from "../stewardship.js";
import type { Classification } from "./types.js";
import {
  labelOfLevel,
  labelsOfMeta,
  labelsOfTag,
  PUBLIC,
  retentionOfMeta,
  suggestedLabel,
} from "./vocabulary.js";

/** Without a column, it is said of the whole dataset. */
interface Statement extends Classification {
  readonly column?: string;
  readonly matches?: (column: string) => boolean;
}

export interface Retention {
  readonly text: string;
  /** Absent when the text cannot be read. */
  readonly seconds?: number;
}

export type Decision = Exception & Pick<LabelDecision, "decision"> & Partial<LabelDecision>;

function datasetKey(namespace: string, name: string, environment: string | undefined): string {
  return JSON.stringify([namespace, name, environment]);
}

/** What sources, rules and owners say of each column. Nothing here follows lineage. */
export class Labels {
  readonly #statements = new Map<DatasetId, Statement[]>();
  readonly #decisions: Map<string, LabelDecision[]>;
  /** By name, since many datasets share the names of their columns. */
  readonly #suggestions = new Map<string, string | null>();
  readonly #globs = new Map<string, (column: string) => boolean>();

  constructor(
    private readonly stewards: Stewards,
    decisions: readonly LabelDecision[] = [],
    /** Whose rules give the exceptions. */
    private readonly excusing: Stewards = stewards,
  ) {
    this.#decisions = groupBy(decisions, (each) =>
      datasetKey(each.namespace, each.dataset, each.environment),
    );
  }

  /** Its own classifications: what is said of it or of a struct that holds it, or else of its dataset. */
  declared(record: DatasetRecord, column: string): Classification[] {
    const found = this.#said(record, column).filter(({ label }) => label !== PUBLIC);
    return uniqueBy(found, ({ label }) => label).map(({ label, from, at }) =>
      withoutBlanks({ label, from, at }),
    );
  }

  /** Nothing for a column that someone has classified, even as public, or whose suggestion was turned down. */
  suggested(record: DatasetRecord, column: string): Classification[] {
    const label = ensure(this.#suggestions, column, () => suggestedLabel(column) ?? null);
    if (label === null || this.#said(record, column).length > 0) return [];
    const decision = this.decision(record, column);
    if (decision?.decision === "confirm") return [{ label, from: "owner" }];
    return decision && !hasExpired(decision) ? [] : [{ label, from: "name" }];
  }

  isUnlabelled(record: DatasetRecord): boolean {
    return this.#statementsOf(record).length === 0;
  }

  /** The columns that are classified by name. The schema may not list them. */
  named(record: DatasetRecord): string[] {
    return this.#statementsOf(record).flatMap(({ column, label }) =>
      label === PUBLIC ? [] : (column ?? []),
    );
  }

  /** An exception in knockon.yml, or else an owner's latest word. */
  decision(record: DatasetRecord, column: string): Decision | undefined {
    const exception = this.excusing
      .privacyRules(record)
      .findLast(({ privacy }) => privacy?.exception && this.#covers(privacy.columns, column))
      ?.privacy?.exception;
    if (exception) return { ...exception, decision: "exception" };
    if (this.#decisions.size === 0) return undefined;
    const latest = this.#decisions
      .get(datasetKey(record.namespace, record.name, record.environment))
      ?.findLast((each) => isWithin(column, each.column));
    return latest?.decision === "withdraw" ? undefined : latest;
  }

  /** The last rule's, or else the shortest that its sources state. */
  retention(record: DatasetRecord, column: string): Retention | undefined {
    const read = (text: string): Retention => withoutBlanks({ text, seconds: parseRetention(text) });
    const ruled = this.stewards
      .privacyRules(record)
      .findLast(({ privacy }) => privacy?.retention && this.#covers(privacy.columns, column))
      ?.privacy?.retention;
    if (ruled) return read(ruled);
    const own = record.columns.filter(({ name, meta }) => meta && isWithin(column, name));
    const stated: Retention[] = [
      ...[record, ...own].flatMap(({ meta }) => retentionOfMeta(meta) ?? []).map(read),
      ...(record.contracts ?? []).flatMap(({ retentionSeconds: seconds }) =>
        seconds === undefined ? [] : { text: durationText(seconds), seconds },
      ),
    ];
    return stated.sort((a, b) => (a.seconds ?? Number.MAX_VALUE) - (b.seconds ?? Number.MAX_VALUE))[0];
  }

  #said(record: DatasetRecord, column: string): Statement[] {
    const all = this.#statementsOf(record);
    if (all.length === 0) return all;
    const isOfColumns = (statement: Statement): boolean =>
      (statement.column ?? statement.matches) !== undefined;
    const own = all.filter(
      (each) => each.matches?.(column) ?? (each.column && isWithin(column, each.column)),
    );
    if (own.length > 0) return own;
    // A table's tag says that it holds something sensitive. Where its columns say which, the others are not.
    const saysWhich = all.some((each) => isOfColumns(each) && each.label !== PUBLIC);
    return all.filter((each) => !isOfColumns(each) && (each.from === "rule" || !saysWhich));
  }

  #covers(globs: readonly string[] | undefined, column: string): boolean {
    return !globs || globs.some((glob) => this.#matcher(glob)(column));
  }

  #matcher(glob: string): (column: string) => boolean {
    return ensure(this.#globs, glob, () => {
      const matches = globMatcher(glob);
      return (column) =>
        isWithin(column, glob) || ((column !== ANY_COLUMN || glob === column) && matches(column));
    });
  }

  #statementsOf(record: DatasetRecord): Statement[] {
    return ensure(this.#statements, record.id, () => {
      const statements: Statement[] = [];
      const add = (labels: readonly string[], from: Statement["from"], column?: string, at?: Place): void => {
        for (const label of labels) statements.push({ label, from, column, at });
      };
      for (const { privacy, at } of this.stewards.privacyRules(record)) {
        for (const label of privacy?.classifications ?? []) {
          for (const glob of privacy?.columns ?? [undefined]) {
            if (glob === undefined || !/[*?[{]/.test(glob)) add([label], "rule", glob, at);
            else statements.push({ label, from: "rule", matches: this.#matcher(glob), at });
          }
        }
      }
      for (const contract of record.contracts ?? []) {
        for (const { name, classification, at } of contract.columns)
          add([labelOfLevel(classification) ?? []].flat(), "contract", name, at);
      }
      const { tags, meta } = this.stewards.apply(record);
      for (const each of [...record.columns, { name: undefined, tags, meta }]) {
        if (each.meta) add(labelsOfMeta(each.meta), "meta", each.name, record.at);
        if (each.tags) add(each.tags.flatMap(labelsOfTag), "tag", each.name, record.at);
      }
      return statements;
    });
  }
}

export function hasExpired({ until }: Exception): boolean {
  return until !== undefined && Date.parse(until) <= Date.now();
}
