import { digestText } from "../../model/knowledge/digest.js";
import type { Card } from "./cards.js";
import type { Affected, Impact } from "./types.js";

type Consumer = Pick<Affected, "effect" | "rows"> & {
  readonly card: Card;
  readonly columns: readonly string[];
};

/** What an owner's sign-off is bound to. Filters, pages, ranks and places do not count. */
export function impactDigest(changes: Impact["changes"], consumers: readonly Consumer[]): string {
  const words = [JSON.stringify(changes)];
  for (const { card, effect, rows, columns } of inOrder(consumers)) {
    words.push(card.seal, effect, rows ? "rows" : "");
    for (const column of columns) words.push(column);
  }
  return digestText(words.join("\0"));
}

/** Cards' hashes are spread evenly, so dealing them into buckets leaves almost nothing to sort. */
function inOrder(consumers: readonly Consumer[]): Consumer[] {
  const shift = Math.min(30, Math.max(0, Math.clz32(consumers.length) - 2));
  const starts = new Int32Array(2 ** (30 - shift) + 1);
  const add = (bucket: number, count: number): number => {
    const before = starts[bucket] ?? 0;
    starts[bucket] = before + count;
    return before;
  };
  for (const { card } of consumers) add((card.order >> shift) + 1, 1);
  for (let bucket = 1; bucket < starts.length; bucket++) add(bucket, starts[bucket - 1] ?? 0);
  const dealt = consumers.slice();
  for (const consumer of consumers) dealt[add(consumer.card.order >> shift, 1)] = consumer;
  dealt.forEach((consumer, index) => {
    let at = index;
    for (let before = at > 0 ? dealt[at - 1] : undefined; before && follows(before, consumer); ) {
      dealt[at--] = before;
      before = at > 0 ? dealt[at - 1] : undefined;
    }
    dealt[at] = consumer;
  });
  return dealt;
}

function follows(a: Consumer, b: Consumer): boolean {
  if (a.card.order !== b.card.order) return a.card.order > b.card.order;
  const text = ({ card, effect, rows, columns }: Consumer): string =>
    JSON.stringify([card.seal, effect, rows, columns]);
  return text(a) > text(b);
}
