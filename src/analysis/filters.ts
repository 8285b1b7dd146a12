import { TIERS } from "../model/dataset.js";
import type { DatasetSummary, Filters, Paging } from "./types.js";

export function passes(filters: Filters, dataset: DatasetSummary, depth: number, certain: boolean): boolean {
  const { tier, kind, environment, certainty } = filters;
  return (
    depth <= (filters.depth ?? Number.POSITIVE_INFINITY) &&
    (!tier || TIERS.indexOf(dataset.tier) <= TIERS.indexOf(tier)) &&
    (!kind?.length || kind.includes(dataset.kind)) &&
    (!environment || dataset.environment?.toLowerCase() === environment.toLowerCase()) &&
    (!certainty || certain === (certainty === "exact"))
  );
}

export function pageOf<T>(items: readonly T[], { limit, offset = 0 }: Paging): T[] {
  return items.slice(offset, limit === undefined ? undefined : offset + limit);
}
