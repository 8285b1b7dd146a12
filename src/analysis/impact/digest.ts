import { digestText } from "../../model/knowledge/digest.js";
import type { Card } from "./cards.js";
import type { Affected, Impact } from "./types.js";

type Consumer = Pick<Affected, "effect" | "columns" | "rows"> & { readonly card: Card };

/** A number holds a card's 32 bits above a position. */
const POSITIONS = 2 ** 21;

/** What an owner's sign-off is bound to. Filters, pages, ranks and places do not count. */
export function impactDigest(changes: Impact["changes"], consumers: readonly Consumer[]): string {
  const order = new Float64Array(consumers.length);
  for (let index = 0; index < order.length; index++)
    order[index] = (consumers[index]?.card.order ?? 0) * POSITIONS + index;
  const lines: string[] = [];
  let [previous, tiedFrom] = [-1, 0];
  for (const key of order.sort()) {
    const consumer = consumers[key % POSITIONS];
    if (!consumer) continue;
    const { card, effect, rows, columns } = consumer;
    lines.push(`${card.seal}${effect}${rows ? "+" : "-"}${columns.length}:${columns.join("\0")}`);
    if (card.order === previous) lines.push(...lines.splice(tiedFrom).sort());
    else [previous, tiedFrom] = [card.order, lines.length - 1];
  }
  return digestText(`${JSON.stringify(changes)}${lines.join("\n")}`);
}
