import { digest } from "../../model/knowledge/digest.js";
import { scramble } from "../../model/knowledge/fingerprint.js";
import type { AffectedConsumers } from "./consumers.js";
import { EFFECT, NAME_HASH, NAME_HASH_SIZE } from "./layout.js";
import type { Impact } from "./types.js";

/**
 * A sign-off of an impact lapses when this changes. Filters, pages, ranks and places do not count. It sums a hash of
 * each consumer, so it needs no sorting. A sum is weaker than one hash of all, which is what the gate uses.
 */
export function impactDigest(
  changes: Impact["changes"],
  consumers: AffectedConsumers,
  rows: readonly number[],
): string {
  const sums = new Int32Array(NAME_HASH_SIZE);
  const contents = new Int32Array(2);
  for (const row of rows) {
    if (consumers.readerAt(row)) contents.fill(0);
    else consumers.effects.hashContents(row, contents);
    const effect = consumers.at(row, EFFECT);
    for (let word = 0; word < NAME_HASH_SIZE; word++) {
      const judged = scramble(consumers.at(row, NAME_HASH + word) + effect);
      sums[word] = (sums[word] ?? 0) + scramble(judged ^ (contents[word & 1] ?? 0));
    }
  }
  return digest([changes.map(({ dbtName: _, ...change }) => change), rows.length, ...sums]);
}
