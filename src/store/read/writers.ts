import type { DatasetId } from "../../model/graph.js";
import { append, compareText, groupBy, unique } from "../../model/knowledge/collections.js";
import type { Recipe, RecipeInput } from "../../model/knowledge/fact.js";
import { ofType } from "../../model/knowledge/mention.js";
import { migratesAfter } from "../../model/knowledge/migration.js";
import { type Name, nameId, nameKey } from "../../model/knowledge/names.js";
import { droppedBy } from "../../model/knowledge/schema.js";
import { firstSighting, holds, lastParent, lastSighting } from "../sightings.js";
import { type CurrentWriting, isObserved, lastActive, standing, type Writing, weighed } from "./currency.js";
import type { Dataset, DatasetIndex } from "./datasets.js";
import { droppedAt } from "./describe.js";
import type { Snapshot } from "./snapshot.js";

export interface Derivation extends CurrentWriting {
  /** The inputs that have been retired since it was last active. */
  readonly retired: ReadonlySet<DatasetId>;
}

interface DerivationRow {
  readonly id: string;
  readonly job_id: string;
  readonly set_id: string;
  readonly layout: string;
  readonly revises: number;
  readonly body: string;
  readonly first_seen: number;
  readonly last_seen: number;
  readonly succeeded_at: number | null;
  readonly parent_run: string | null;
}

/**
 * Each scan of a document counts as seeing its lineage. The stored index leaves that out and the graph adds it, so that
 * a scan does not rewrite every row.
 */
function writingsQuery(countsScans: boolean): string {
  const scanned = countsScans
    ? `coalesce((select case when scanned_at > d.valid_from then scanned_at else d.valid_from end
         from documents where id = d.document_id), d.valid_to)`
    : "d.valid_from";
  return `
    select d.id, d.job_id, d.set_id, d.layout, d.revises, d.body,
      case when d.valid_from > 0 then d.valid_from else ${firstSighting("d.fact_id")} end as first_seen,
      case when d.valid_from > 0 then ${scanned} else ${lastSighting("d.fact_id", "seen", "@at")} end as last_seen,
      ${lastSighting("d.fact_id", "confirmed", "@at")} as succeeded_at,
      ${lastParent("d.fact_id")} as parent_run
    from derivations d where d.output_id in ? and ${holds("d", "@at")}`;
}

const READERS = `
  select distinct d.output, e.input_id from edge_inputs e join derivations d on d.set_id = e.set_id
  where e.input_id in ? and ${holds("d", "@at")}`;

/** Which derivations are current in the view. That is decided for one output at a time, when it is met. */
export class Writers {
  private readonly standing = new Map<Dataset, readonly Writing[]>();
  private readonly current = new Map<Dataset, readonly Derivation[]>();
  private readonly readerOutputs = new Map<Dataset, readonly Dataset[]>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly index: DatasetIndex,
  ) {}

  async writing(datasets: readonly Dataset[]): Promise<Derivation[]> {
    const due = unique(datasets).filter((dataset) => !this.current.has(dataset));
    await this.loadStanding(due);
    const { since, confirmedOnly } = this.snapshot;
    for (const dataset of due) {
      const current = weighed(
        await this.outlivingDrop(dataset),
        ({ lastSeen }, confirmed) => lastSeen >= since && (confirmed || !confirmedOnly),
      );
      const derivations: Derivation[] = [];
      for (const writing of current)
        derivations.push({ ...writing, retired: await this.retiredInputs(writing) });
      this.current.set(dataset, derivations);
    }
    return unique(datasets).flatMap((dataset) => this.current.get(dataset) ?? []);
  }

  /** It was dropped or retired at some time, so its fate may hang on its readers. */
  async hasEnded(dataset: Dataset): Promise<boolean> {
    const { identity } = dataset;
    return (
      (droppedAt(identity) ?? droppedBy(identity.mentions) ?? (await this.retiredAt(dataset))) !== undefined
    );
  }

  /** Those inputs of its standing jobs that `hasEnded`. */
  async endedInputs(dataset: Dataset): Promise<Dataset[]> {
    const ended: Dataset[] = [];
    for (const input of this.index.withIds(
      (this.standing.get(dataset) ?? []).flatMap(({ inputs }) => [...inputs]),
    ))
      if (await this.hasEnded(input)) ended.push(input);
    return ended;
  }

  /** `gone` is retired, or dropped and no longer needed. `dropped` is dropped and still there. */
  async fateOf(dataset: Dataset): Promise<"present" | "dropped" | "gone"> {
    const { mentions } = dataset.identity;
    const retiredAt = await this.retiredAt(dataset);
    const endedAt = Math.max(retiredAt ?? -Infinity, droppedAt(dataset.identity) ?? -Infinity);
    const isDescribedSince = mentions.some(({ mention, seen }) =>
      mention.type === "report" ? mention.lifecycle !== "DROP" && seen > endedAt : false,
    );
    if (droppedBy(mentions) === undefined && (endedAt === -Infinity || isDescribedSince)) return "present";

    const isRetired = retiredAt === endedAt;
    const documents = mentions.filter(({ mention }) => mention.type === "profile" || mention.type === "ddl");
    const isInCode = isRetired
      ? documents.some(({ seen }) => seen > endedAt)
      : ofType(mentions, "profile").length > 0 || (documents.length > 0 && droppedBy(mentions) === undefined);
    await this.loadStanding([dataset]);
    if (isInCode || (await this.outlivingDrop(dataset)).length > 0 || (await this.isRead(dataset))) {
      return isRetired ? "present" : "dropped";
    }
    return "gone";
  }

  /** A dropped table keeps its lineage while something reads it: many are made and dropped on every run. */
  private async outlivingDrop(dataset: Dataset): Promise<readonly Writing[]> {
    const writings = this.standing.get(dataset) ?? [];
    const lasting = writings.filter((writing) => !isDropped(dataset, writing));
    const isRewritten = lasting.some((each) => each.succeededAt !== undefined && !each.recipe.silent);
    return lasting.length === writings.length || isRewritten || !(await this.isRead(dataset))
      ? lasting
      : writings;
  }

  /** Whether a derivation that was not dropped reads it, directly or through others that were. */
  private async isRead(start: Dataset): Promise<boolean> {
    const reached = new Set([start]);
    for (const dataset of reached) {
      const outputs = (await this.outputsNear([dataset])).filter((output) => output !== dataset);
      await this.loadStanding(outputs);
      for (const output of outputs) {
        for (const writing of this.standing.get(output) ?? []) {
          if (!writing.inputs.has(dataset.id) || (await this.retiredInputs(writing)).has(dataset.id))
            continue;
          if (!isDropped(output, writing)) return true;
          reached.add(output);
        }
      }
    }
    return false;
  }

  /** The outputs that some edge set ties to these datasets. Their current derivations need not read them. */
  async outputsNear(datasets: readonly Dataset[]): Promise<Dataset[]> {
    const due = datasets.filter((dataset) => !this.readerOutputs.has(dataset));
    const byName = await inputIdsOf(this.index, due);
    const rows = await this.snapshot.ask<{ output: string; input_id: string }>(READERS, [...byName.keys()]);
    const names = new Map(rows.map(({ output }): [string, Name] => [output, JSON.parse(output)]));
    await this.index.load(names.values());
    const found = new Map<Dataset, Dataset[]>();
    for (const { output, input_id } of rows.sort((left, right) => compareText(left.output, right.output))) {
      const name = names.get(output);
      const written = name && this.index.named(name);
      if (written) for (const dataset of byName.get(input_id) ?? []) append(found, dataset, written);
    }
    for (const dataset of due) this.readerOutputs.set(dataset, unique(found.get(dataset) ?? []));
    return unique(datasets.flatMap((dataset) => this.readerOutputs.get(dataset) ?? []));
  }

  private async loadStanding(datasets: readonly Dataset[]): Promise<void> {
    const due = datasets.filter((dataset) => !this.standing.has(dataset));
    if (due.length === 0) return;
    const ids = due.flatMap(({ identity }) => identity.names.map(nameId));
    const rows = (await this.snapshot.ask<DerivationRow>(writingsQuery(!this.snapshot.isCurrent), ids)).map(
      (row) => ({
        row,
        recipe: JSON.parse(row.body) as Recipe,
      }),
    );
    await this.index.load(rows.flatMap(({ recipe }) => [...recipe.inputs, ...(recipe.siblings ?? [])]));
    const byOutput = groupBy(
      rows.map(({ row, recipe }) => this.writingOf(row, recipe)),
      ({ output }) => output,
    );
    const retired = await this.snapshot.retired();
    for (const dataset of due) {
      const retiredAt = (await this.retiredAt(dataset)) ?? -Infinity;
      const isActive = (writing: Writing): boolean =>
        lastActive(writing) > Math.max(retiredAt, retired.get(`job:${writing.jobId}`) ?? -Infinity);
      this.standing.set(
        dataset,
        standing(byOutput.get(dataset.id) ?? [])
          .filter(isActive)
          .sort(inStableOrder),
      );
    }
  }

  private writingOf(row: DerivationRow, recipe: Recipe): Writing {
    const { index } = this;
    const idsOf = (names: readonly RecipeInput[]): Set<DatasetId> =>
      new Set(
        names
          .flatMap((name) => [...index.meantBy(name), ...index.shards.readBy(name)])
          .map(({ dataset }) => dataset.id),
      );
    return {
      ...{
        key: row.id,
        jobId: row.job_id,
        setId: row.set_id,
        layout: row.layout,
        recipe,
        revises: row.revises === 1,
      },
      output: this.index.named(recipe.output)?.id ?? 0,
      inputs: idsOf(recipe.inputs),
      traced: idsOf(recipe.inputs.filter(({ opaque }) => !opaque)),
      siblings: idsOf(recipe.siblings ?? []),
      firstSeen: row.first_seen,
      lastSeen: Math.min(row.last_seen, this.snapshot.at),
      succeededAt: row.succeeded_at ?? undefined,
      parentRun: row.parent_run || undefined,
    };
  }

  private async retiredInputs(writing: Writing): Promise<Set<DatasetId>> {
    const retired = new Set<DatasetId>();
    if ((await this.snapshot.retired()).size === 0) return retired;
    for (const input of this.index.withIds([...writing.inputs])) {
      if (lastActive(writing) <= ((await this.retiredAt(input)) ?? -Infinity)) retired.add(input.id);
    }
    return retired;
  }

  async retiredAt({ identity }: Dataset): Promise<number | undefined> {
    const retired = await this.snapshot.retired();
    const times = retired.size === 0 ? [] : identity.names.flatMap((name) => retired.get(nameId(name)) ?? []);
    return times.length > 0 ? Math.max(...times) : undefined;
  }
}

/** The datasets by the id of each name under which something may read them. */
async function inputIdsOf(
  index: DatasetIndex,
  datasets: readonly Dataset[],
): Promise<Map<string, Dataset[]>> {
  const byName = new Map<string, Dataset[]>();
  for (const dataset of datasets) {
    const { names, possibleNames } = dataset.identity;
    for (const name of [...names, ...possibleNames]) append(byName, nameId(name), dataset);
  }
  for (const [shard, wildcards] of await index.shards.wildcardsOver(datasets)) {
    for (const id of wildcards.map(nameId)) if (!byName.get(id)?.includes(shard)) append(byName, id, shard);
  }
  return byName;
}

export function inputsOf({ inputs, retired }: Derivation): DatasetId[] {
  return [...inputs].filter((input) => !retired.has(input));
}

function isDropped({ identity }: Dataset, writing: Writing): boolean {
  if (isObserved(writing)) return writing.lastSeen <= (droppedAt(identity) ?? -Infinity);
  const migration = droppedBy(identity.mentions);
  return migration !== undefined && migratesAfter(migration, writing.recipe.document);
}

function inStableOrder(left: Writing, right: Writing): number {
  const key = ({ recipe, setId }: Writing): string =>
    `${recipe.origin} ${recipe.document} ${nameKey(recipe.job)} ${setId}`;
  return compareText(key(left), key(right));
}
