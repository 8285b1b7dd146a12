import { digest } from "../../model/knowledge/digest.js";
import type { DatasetSummary } from "../types.js";
import type { Affected, Impact } from "./types.js";

type Consumer = Pick<Affected, "effect" | "columns" | "rows"> & { readonly summary: DatasetSummary };

/** What an owner's sign-off is bound to. Filters, pages, ranks and places do not count. */
export function impactDigest(changes: Impact["changes"], consumers: readonly Consumer[]): string {
  const lines = consumers.map(
    ({ summary: { namespace, dataset, environment, tier }, effect, columns, rows }) =>
      JSON.stringify([namespace, dataset, environment, tier, effect, columns, rows]),
  );
  return digest([changes, lines.sort()]);
}
