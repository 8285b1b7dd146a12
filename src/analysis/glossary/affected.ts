import type { LineageGraph } from "../../graph/graph.js";
import { sharesFields } from "../../graph/names.js";
import { refOf, startAt } from "../../graph/path.js";
import { startEverywhere, valuesDownstream } from "../../graph/values.js";
import { walk } from "../../graph/walk.js";
import { type DatasetKind, TIERS } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { compareText, groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { termKey } from "../../model/trust.js";
import type { Context } from "../context.js";
import type { Consumer } from "../impact/consumers.js";
import { type Change, EFFECTS, type Effect } from "../impact/types.js";
import type { DatasetSummary } from "../types.js";
import { type Tie, tiesOf } from "./terms.js";
import type { AffectedTerm } from "./types.js";

type Hit = Tie & { readonly effect: Effect };

interface Member {
  readonly id: DatasetId;
  readonly summary: DatasetSummary;
}

interface Consumers {
  /** Those that are tied to a term. */
  readonly holding: readonly Consumer[];
  /** Most urgent first. */
  inOrder(keep: (summary: DatasetSummary) => boolean): Member[];
}

/** Steps on the way to people, rather than something that they look at. */
const PLUMBING: readonly DatasetKind[] = ["table", "view", "file", "topic", "query", "metric", "test"];
/** Each costs a walk over the part of the answer that lies beyond it. */
const MOST_FOLLOWED = 25;

/** The terms that a change reaches, those of knockon.yml first. */
export function affectedTerms(
  { graph, stewards }: Pick<Context, "graph" | "stewards">,
  changes: readonly Change[],
  { holding, inOrder }: Consumers,
): AffectedTerm[] {
  const hits: Hit[] = [
    ...changes.flatMap((change) =>
      tiesOf(stewards, withColumn(graph.dataset(change.dataset), change.column)).flatMap((tie) =>
        change.kind === "rows" || change.kind === "late" || overlaps(tie.column, change.column)
          ? { ...tie, effect: OWN_EFFECTS[change.kind] }
          : [],
      ),
    ),
    ...holding.flatMap((consumer) =>
      consumer.ties.flatMap((tie) => {
        const effect = effectOn(graph, tie, consumer);
        return effect ? { ...tie, effect } : [];
      }),
    ),
  ];
  if (hits.length === 0) return [];

  const audience = inOrder(({ tier, kind }) => tier === "critical" || !PLUMBING.includes(kind));
  const groups = [...groupBy(hits, ({ name }) => termKey(name)).values()];
  const isConfigured = (own: readonly Hit[]): boolean =>
    stewards.termCalled(own[0]?.name ?? "") !== undefined;
  const terms: (AffectedTerm & { readonly order: number })[] = [];
  for (const own of [...groups.filter(isConfigured), ...groups.filter((each) => !isConfigured(each))]) {
    const shownIn = terms.length < MOST_FOLLOWED ? showing(graph, own, audience) : undefined;
    const tier = shownIn?.[0] ? TIERS.indexOf(shownIn[0].tier) : TIERS.length;
    terms.push({
      term: own[0]?.name ?? "",
      kind: own.some(({ kind }) => kind === "metric") ? "metric" : "term",
      effect: EFFECTS.find((effect) => own.some((hit) => hit.effect === effect)) ?? "possible",
      columns: uniqueBy(own, ({ dataset, column }) => `${dataset} ${column}`).map((hit) => refOf(graph, hit)),
      ...(shownIn && { shownIn }),
      order: isConfigured(own) ? tier : tier + TIERS.length + 1,
    });
  }
  return terms
    .sort((a, b) => a.order - b.order || compareText(a.term, b.term))
    .map(({ order: _, ...term }) => term);
}

const OWN_EFFECTS: Record<Change["kind"], Effect> = {
  ...{ drop: "breaks", rename: "breaks", late: "blocked" },
  ...{ values: "changes", type: "changes", rows: "changes" },
};

/** In a check, a dropped column is already gone. */
function withColumn(record: DatasetRecord, name: string | null): DatasetRecord {
  return name === null ? record : { ...record, columns: [...record.columns, { name }] };
}

function overlaps(a: string | null, b: string | null): boolean {
  return a === null || b === null || sharesFields(a, b);
}

function effectOn(
  graph: LineageGraph,
  tie: Tie,
  { dataset: id, effect, columns, rows }: Consumer,
): Effect | undefined {
  if (tie.column === null || columns.some((column) => overlaps(column, tie.column))) return effect;
  // All of a table goes stale when its job fails, but each field of a BI model stands alone.
  const isHeldUp = effect === "blocked" || (effect === "breaks" && !graph.writers(id).some(isFieldwise));
  if (isHeldUp) return "blocked";
  if (rows) return effect;
  return columns.includes(ANY_COLUMN) ? "possible" : undefined;
}

function isFieldwise({ traits }: { readonly traits: { readonly fieldwise?: boolean } }): boolean {
  return traits.fieldwise === true;
}

function showing(
  graph: LineageGraph,
  ties: readonly Tie[],
  audience: readonly Member[],
): AffectedTerm["shownIn"] {
  if (audience.length === 0) return [];
  const seeds = ties.flatMap(({ dataset, column }) =>
    column === null ? startEverywhere(graph, dataset) : startAt({ dataset, column }),
  );
  const { reached } = walk(graph, seeds, valuesDownstream(graph));
  const beyond = new Set(ties.map(({ dataset }) => dataset));
  for (let index = 0; index < reached.length; index++) beyond.add(reached.datasetAt(index));
  const shown = audience.flatMap(({ id, summary: { namespace, dataset, kind, tier } }) => {
    return beyond.has(id) ? { namespace, dataset, kind, tier } : [];
  });
  // A critical table is worth naming only until something critical that people look at is.
  const seen = shown.filter(({ kind }) => !PLUMBING.includes(kind));
  return seen.some(({ tier }) => tier === "critical") ? seen : shown;
}
