import { isWithin } from "../../graph/names.js";
import type { GraphReader } from "../../graph/reader.js";
import { refOf, startAt } from "../../graph/trail.js";
import { startEverywhere, valuesDownstream } from "../../graph/values.js";
import { type DatasetKind, TIERS } from "../../model/dataset.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText, groupBy, unique, uniqueBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Context } from "../context.js";
import { type Change, EFFECTS, type Effect } from "../impact/types.js";
import type { DatasetSummary } from "../types.js";
import { termKey, type Tie, tiesOf } from "./terms.js";
import type { AffectedTerm } from "./types.js";

/** A consumer of a change. Its id is negative if it is no dataset. */
export interface Reached {
  readonly id: DatasetId;
  readonly summary: DatasetSummary;
  readonly effect: Effect;
  readonly columns: readonly string[];
  readonly rows: boolean;
}

type Hit = Tie & { readonly effect: Effect };

/** Steps on the way to people, rather than something that they look at. */
const PLUMBING: readonly DatasetKind[] = ["table", "view", "file", "topic", "query", "metric", "test"];
/** Each costs a walk over the part of the answer that lies beyond it. */
const MOST_FOLLOWED = 25;

/** The terms that a change reaches, those of knockon.yml first. `consumers` come most urgent first. */
export async function affectedTerms(
  { reader, stewards }: Pick<Context, "reader" | "stewards">,
  changes: readonly Change[],
  consumers: readonly Reached[],
): Promise<AffectedTerm[]> {
  const holding = consumers.flatMap((consumer) => {
    const ties = consumer.id < 0 ? [] : tiesOf(stewards, reader.dataset(consumer.id));
    return ties.length > 0 ? { consumer, ties } : [];
  });
  await reader.writers.load(holding.map(({ consumer }) => consumer.id));
  const hits: Hit[] = [
    ...changes.flatMap((change) =>
      tiesOf(stewards, reader.dataset(change.dataset)).flatMap((tie) =>
        change.kind === "rows" || change.kind === "late" || overlaps(tie.column, change.column)
          ? { ...tie, effect: OWN_EFFECTS[change.kind] }
          : [],
      ),
    ),
    ...holding.flatMap(({ consumer, ties }) =>
      ties.flatMap((tie) => {
        const effect = effectOn(reader, tie, consumer);
        return effect ? { ...tie, effect } : [];
      }),
    ),
  ];
  if (hits.length === 0) return [];

  const ranks = new Map(consumers.map(({ id }, rank) => [id, rank]));
  const groups = [...groupBy(hits, ({ name }) => termKey(name)).values()];
  const isConfigured = (own: readonly Hit[]): boolean => stewards.termCalled(own[0]?.name ?? "") !== undefined;
  const terms: (AffectedTerm & { readonly order: number })[] = [];
  for (const own of [...groups.filter(isConfigured), ...groups.filter((each) => !isConfigured(each))]) {
    const beyond = terms.length < MOST_FOLLOWED ? await datasetsBeyond(reader, own) : undefined;
    const shownIn = beyond
      ?.flatMap((id) => ranks.get(id) ?? [])
      .sort((a, b) => a - b)
      .flatMap((rank) => consumers[rank]?.summary ?? [])
      .filter(({ kind, tier }) => tier === "critical" || !PLUMBING.includes(kind))
      .map(({ namespace, dataset, kind, tier }) => ({ namespace, dataset, kind, tier }));
    const tier = shownIn?.[0] ? TIERS.indexOf(shownIn[0].tier) : TIERS.length;
    terms.push({
      term: own[0]?.name ?? "",
      kind: own.some(({ kind }) => kind === "metric") ? "metric" : "term",
      effect: EFFECTS.find((effect) => own.some((hit) => hit.effect === effect)) ?? "possible",
      columns: uniqueBy(own, ({ dataset, column }) => `${dataset} ${column}`).map((hit) => refOf(reader, hit)),
      ...(shownIn && { shownIn }),
      order: isConfigured(own) ? tier : tier + TIERS.length + 1,
    });
  }
  return terms.sort((a, b) => a.order - b.order || compareText(a.term, b.term)).map(({ order: _, ...term }) => term);
}

const OWN_EFFECTS: Record<Change["kind"], Effect> = {
  ...{ drop: "breaks", rename: "breaks", late: "blocked" },
  ...{ values: "changes", type: "changes", rows: "changes" },
};

function overlaps(a: string | null, b: string | null): boolean {
  return a === null || b === null || isWithin(a, b) || isWithin(b, a);
}

function effectOn(reader: GraphReader, tie: Tie, { id, effect, columns, rows }: Reached): Effect | undefined {
  if (tie.column === null || columns.some((column) => overlaps(column, tie.column))) return effect;
  // All of a table goes stale when its job fails, but each field of a BI model stands alone.
  const isHeldUp = effect === "blocked" || (effect === "breaks" && !reader.writers.of(id).some(isFieldwise));
  if (isHeldUp) return "blocked";
  if (rows) return effect;
  return columns.includes(ANY_COLUMN) ? "possible" : undefined;
}

function isFieldwise({ traits }: { readonly traits: { readonly fieldwise?: boolean } }): boolean {
  return traits.fieldwise === true;
}

async function datasetsBeyond(reader: GraphReader, ties: readonly Tie[]): Promise<DatasetId[]> {
  await reader.open(ties.map(({ dataset }) => dataset));
  const seeds = ties.flatMap(({ dataset, column }) =>
    column === null ? startEverywhere(reader, dataset) : startAt({ dataset, column }),
  );
  return unique([...seeds, ...(await valuesDownstream(reader, seeds))].map(({ dataset }) => dataset));
}
