import type { LineageGraph } from "../../graph/graph.js";
import { isWithin, lastPart } from "../../graph/names.js";
import type { DatasetRecord, GraphNode, Link } from "../../model/graph.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { EdgeReview, ReviewedEnd } from "../../model/trust.js";
import type { ReviewStanding } from "../health/types.js";

/** A review, and what it is about in the graph as it is now. */
export interface PlacedReview {
  readonly review: EdgeReview;
  readonly from: DatasetRecord;
  readonly to: DatasetRecord;
  /** Every link between the two datasets. */
  readonly between: readonly Link[];
  /** The inferred links that it speaks of. */
  readonly links: readonly Link[];
  /** A certain link joins the same two ends. */
  readonly isCertain: boolean;
}

export function isInferred({ certainty, subtype }: Link): boolean {
  return certainty === "possible" || subtype === "OPAQUE";
}

export function endText({ dataset, column }: ReviewedEnd): string {
  return column === null ? dataset : `${dataset}.${column}`;
}

/** The latest about each pair of ends, newest first, and none that was reset. `reviews` come oldest first. */
export function currentReviews(reviews: readonly EdgeReview[]): EdgeReview[] {
  const keyOf = ({ from, to }: EdgeReview): string =>
    JSON.stringify(
      [from, to].map((end) => [end.namespace, end.dataset, end.environment, end.column]),
    ).toLowerCase();
  return uniqueBy(reviews.toReversed(), keyOf).filter(({ decision }) => decision !== "reset");
}

export function isEnd(record: DatasetRecord, end: ReviewedEnd): boolean {
  return (
    (end.environment ?? record.environment) === record.environment &&
    [record, ...record.aliases].some(
      ({ namespace, name }) => namespace === end.namespace && name === end.dataset,
    )
  );
}

export function covers({ column: wanted }: ReviewedEnd, { column }: GraphNode): boolean {
  return wanted === null || (column !== null && isWithin(column, wanted));
}

/** A link between unknown columns stands for any pair of them, and one pair cannot be cut out of it. */
function speaksOf({ from, to, decision }: EdgeReview, link: Link): boolean {
  if (covers(from, link.from) && covers(to, link.to)) return true;
  if (link.from.column !== ANY_COLUMN || from.column === null) return false;
  return decision !== "reject" || to.column === null;
}

export function placeReview(graph: LineageGraph, review: EdgeReview): PlacedReview | undefined {
  const find = (end: ReviewedEnd): DatasetRecord | undefined => {
    const found = graph.datasetsEndingIn(lastPart(end.dataset)).filter((each) => isEnd(each, end));
    return found.find(({ environment }) => environment === end.environment) ?? found[0];
  };
  const [from, to] = [find(review.from), find(review.to)];
  if (!from || !to) return undefined;
  const between = graph.linksIntoDataset(to.id).filter((link) => link.from.dataset === from.id);
  return {
    ...{ review, from, to, between },
    links: between.filter((link) => isInferred(link) && speaksOf(review, link)),
    isCertain: between.some(
      (link) => !isInferred(link) && covers(review.from, link.from) && covers(review.to, link.to),
    ),
  };
}

export function standingOf(placed: PlacedReview | undefined): ReviewStanding["standing"] {
  if (placed?.links.length) return "applies";
  return placed?.isCertain && placed.review.decision === "reject" ? "contradicted" : "gone";
}
