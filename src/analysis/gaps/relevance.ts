import type { LineageGraph } from "../../graph/graph.js";
import { lastPart, namesOf } from "../../graph/names.js";
import type { DatasetId, DatasetRecord, DerivationId, DerivationRecord } from "../../model/graph.js";
import { groupBy, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import { globMatcher } from "../stewardship.js";

/** What an answer is about, as far as that decides which gaps could change it. */
export interface Subject {
  readonly datasets: readonly DatasetId[];
  /** The jobs on the way. */
  readonly derivations: Iterable<DerivationId>;
  /** Whether a hidden reader of one of `datasets` would change the answer. */
  readonly readersMatter: boolean;
  /** The datasets of which a hidden writer would change the answer. */
  readonly written: readonly DatasetId[];
  /** The columns of a dataset that the answer concerns. By default, and where it gives nothing, all of them. */
  readonly columnsOf?: ((dataset: DatasetId) => readonly string[] | undefined) | undefined;
}

/** What a BI tool hides can read a table, but never fills one. */
const BI_CODES = new Set(["bi-unresolved", "unscanned-source"]);
const STORED_KINDS = new Set(["table", "view", "file"]);

/**
 * The gaps that could change an answer. One stays `unbounded` only if nothing ties it to this answer but that it
 * could concern any dataset.
 */
export function relevantGaps(graph: LineageGraph, subject: Subject): Gap[] {
  const ids = [...subject.derivations];
  const jobs = ids.map((id) => graph.derivation(id)).filter(({ gaps }) => gaps.length > 0);
  const loose = graph.looseGaps();
  if (jobs.length + loose.length === 0) return [];

  const reach = new Reach(
    unique(subject.datasets).map((id) => graph.dataset(id)),
    subject,
  );
  return [
    ...jobs.flatMap((job) => job.gaps.filter((gap) => concernsWalk(gap, job, reach, graph)).map(tied)),
    ...loose.flatMap((gap) => {
      const isOwn = !(gap.scope && gap.unbounded) && reach.hasName(gap.dataset);
      if (isOwn || (gap.unbounded && reach.isNamedBy(gap))) return tied(gap);
      return gap.unbounded && reach.mayBeHiddenBy(gap) ? gap : [];
    }),
  ];
}

function tied({ unbounded: _, ...gap }: Gap): Gap {
  return gap;
}

/** A gap of a job on the way counts, unless it is known to be about another table or column. */
function concernsWalk(gap: Gap, job: DerivationRecord, reach: Reach, graph: LineageGraph): boolean {
  const { scope, code, unbounded } = gap;
  if (!scope || code === "syntax" || scope.reads?.length || scope.writes?.length) return true;
  if (unbounded) return reach.isNamedBy(gap);
  const { tables = [], columns = [] } = scope;
  if (columns.length > 0) return job.inputs.some((input) => reach.hasColumn(input, columns));
  const meant = [...job.inputs, job.output].filter((id) =>
    tables.some((table) => matchesTable(table, graph.dataset(id))),
  );
  return meant.length === 0 || meant.some((id) => reach.has(id)) || reach.isNamedBy(gap);
}

/** The datasets and columns of one answer, ready to be matched against many gaps. */
class Reach {
  readonly #ids: Set<DatasetId>;
  readonly #written: Set<DatasetId>;
  #byEnding: Map<string, { record: DatasetRecord }[]> | undefined;
  #columns: Set<string> | undefined;

  constructor(
    private readonly records: readonly DatasetRecord[],
    private readonly subject: Subject,
  ) {
    this.#ids = new Set(subject.datasets);
    this.#written = new Set(subject.written);
  }

  has(dataset: DatasetId): boolean {
    return this.#ids.has(dataset);
  }

  hasColumn(dataset: DatasetId, wanted: readonly string[]): boolean {
    if (!this.has(dataset)) return false;
    const columns = this.subject.columnsOf?.(dataset);
    if (!columns || columns.includes(ANY_COLUMN)) return true;
    const parts = new Set(columns.flatMap(partsOfColumn));
    return wanted.flatMap(partsOfColumn).some((part) => parts.has(part));
  }

  hasName(dataset: string | undefined): boolean {
    return dataset !== undefined && this.#matching(dataset).some(({ name }) => name === dataset);
  }

  isNamedBy({ scope = {}, code }: Gap): boolean {
    const { reads = [], writes = [] } = scope;
    // Those of dynamic SQL are what its DDL names. That reads no data, so a change of values or rows passes it by.
    const { tables = [], columns = [] } = code === "dynamic-sql" && this.#written.size === 0 ? {} : scope;
    const named = (patterns: readonly string[]): DatasetRecord[] =>
      patterns.filter((pattern) => !isAnyTable(pattern)).flatMap((pattern) => this.#matching(pattern));
    return (
      named(tables).length > 0 ||
      (this.subject.readersMatter && named(reads).length > 0) ||
      named(writes).some(({ id }) => this.#written.has(id)) ||
      (this.subject.readersMatter && columns.some((column) => this.#allColumns().has(column)))
    );
  }

  mayBeHiddenBy({ scope, code }: Gap): boolean {
    const { readersMatter, written } = this.subject;
    if (BI_CODES.has(code)) return readersMatter || this.records.some(({ kind }) => !STORED_KINDS.has(kind));
    if (!scope) return true;
    return (
      (readersMatter && (scope.reads ?? []).some(isAnyTable)) ||
      (written.length > 0 && (scope.writes ?? []).some(isAnyTable))
    );
  }

  #matching(pattern: string): DatasetRecord[] {
    const ending = lastPart(pattern).toLowerCase();
    if (ending.includes("*")) return this.records.filter((record) => matchesTable(pattern, record));
    this.#byEnding ??= groupBy(
      this.records.flatMap((record) => namesOf(record).map((name) => ({ record, name }))),
      ({ name }) => lastPart(name).toLowerCase(),
    );
    return (this.#byEnding.get(ending) ?? []).map(({ record }) => record);
  }

  #allColumns(): Set<string> {
    this.#columns ??= new Set(
      this.records
        .flatMap(({ id, columns }) => this.subject.columnsOf?.(id) ?? columns.map(({ name }) => name))
        .flatMap(partsOfColumn),
    );
    return this.#columns;
  }
}

function partsOfColumn(column: string): string[] {
  return column.toLowerCase().split(".");
}

export function isAnyTable(pattern: string): boolean {
  return /^[*.]+$/.test(pattern);
}

/** The schema counts only in a pattern such as `archive.*`, because code and graph often spell it differently. */
function matchesTable(pattern: string, record: DatasetRecord): boolean {
  const [table = "", schema] = pattern.toLowerCase().split(".").reverse();
  return namesOf(record).some((name) => {
    const [ownTable = "", ownSchema] = name.toLowerCase().split(".").reverse();
    if (!table.includes("*")) return table === ownTable;
    return globMatcher(table)(ownTable) && (!schema || !ownSchema || globMatcher(schema)(ownSchema));
  });
}
