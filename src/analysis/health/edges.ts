import type { LineageGraph } from "../../graph/graph.js";
import { refOf } from "../../graph/path.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText, groupBy, unique } from "../../model/knowledge/collections.js";
import type { Ref } from "../../model/lineage.js";
import type { EdgeReview } from "../../model/trust.js";
import type { Term } from "../glossary/types.js";
import { currentReviews, endText, isInferred, placeReview, standingOf } from "../trust/review.js";
import { type Estate, found, listed, type Mark } from "./estate.js";

/** Counted between datasets, as people declare them. One that a run or a log bears out is no longer only said. */
export function declaredEdges(estate: Estate): Mark[] {
  return [...estate.values()].flatMap((asset) => {
    const declared = asset.writers.filter(({ origins }) => origins.every((origin) => origin === "declared"));
    const names = unique(declared.flatMap(({ inputs }) => inputs)).flatMap(
      (id) => estate.get(id)?.name ?? [],
    );
    if (names.length === 0) return [];
    const message = `Only a declaration says that ${asset.name} reads ${listed(names.sort(compareText))}.`;
    const fix = "Nothing will notice when that changes. Scan its code, or have it send OpenLineage events.";
    return { ...found("declared-edges", asset, message, fix, declared[0]?.at), part: names.length };
  });
}

/** Of the pairs of datasets with inferred edges between them. `unreviewed` is the graph before any review. */
export function reviewedEdges(
  graph: LineageGraph,
  estate: Estate,
  unreviewed: LineageGraph,
  reviews: readonly EdgeReview[],
): Mark[] {
  const marks: Mark[] = [];
  const reviewed = new Map<string, DatasetId>();
  const settled = new Set<string>();
  for (const review of currentReviews(reviews)) {
    const placed = placeReview(unreviewed, review);
    if (!placed) continue;
    const key = `${placed.from.id} ${placed.to.id}`;
    if (placed.links.length > 0) reviewed.set(key, placed.to.id);
    if (placed.links.length > 0 && review.from.column === null && review.to.column === null) settled.add(key);
    if (standingOf(placed) !== "contradicted") continue;
    const message = `${review.owner} rejected the edge from ${endText(review.from)} to ${endText(review.to)}, but it has become certain, so it counts.`;
    const mark = found(
      "reviewed-edges",
      estate.get(placed.to.id),
      message,
      "Withdraw that with `knockon review FROM TO reset`.",
    );
    marks.push({ ...mark, part: 0, whole: 0 });
  }
  for (const asset of estate.values()) {
    for (const [source, links] of groupBy(
      asset.doubtfulLinks.filter(isInferred),
      ({ from }) => from.dataset,
    )) {
      const key = `${source} ${asset.id}`;
      if (source === asset.id || settled.has(key)) continue;
      reviewed.delete(key);
      const { name } = graph.dataset(source);
      const how = links.every(({ subtype }) => subtype === "OPAQUE")
        ? "known only at table level"
        : "uncertain";
      const message = `The edge from ${name} to ${asset.name} is ${how}, and awaits an owner's review.`;
      const fix = `knockon review ${quoted(name)} ${quoted(asset.name)} confirm|reject --owner ${quoted(asset.owners[0] ?? "TEAM")}`;
      const whole = (dataset: DatasetId): Ref => refOf(graph, { dataset, column: null });
      const finding = { message, fix, at: links[0]?.at, edge: { from: whole(source), to: whole(asset.id) } };
      marks.push({ measure: "reviewed-edges", asset, part: 0, whole: 1, finding });
    }
  }
  for (const id of reviewed.values())
    marks.push({ measure: "reviewed-edges", asset: estate.get(id), part: 1, whole: 1 });
  return marks;
}

/** People paste a fix into a shell. */
function quoted(word: string): string {
  return /^\w[\w.:/-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function metricConflicts(estate: Estate, terms: readonly Term[]): Mark[] {
  if (terms.length === 0) return [];
  const byName = new Map([...estate.values()].map((asset) => [`${asset.namespace} ${asset.name}`, asset]));
  const text = ({ dataset, column }: Ref): string =>
    column === null ? `${dataset}` : `${dataset}.${column}`;
  return terms.flatMap(({ name, definitions = [] }) => {
    const holders = definitions.flatMap(({ columns }) => columns[0] ?? []);
    const last = holders.at(-1);
    if (!last) return [];
    const message = `The metric ${name} has ${definitions.length} definitions: ${listed(holders.map(text))}.`;
    const fix = `Make one from the other, or rename one. \`knockon glossary ${quoted(name)}\` shows how they differ.`;
    return found(
      "metric-conflicts",
      byName.get(`${last.namespace} ${last.dataset}`),
      message,
      fix,
      definitions.at(-1)?.at,
    );
  });
}
