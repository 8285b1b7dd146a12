import { distance } from "fastest-levenshtein";
import { lastPart, suffixesOf } from "../graph/names.js";
import { compareText } from "../model/knowledge/collections.js";

const MOST_SUGGESTIONS = 5;

/** The dotted names that `text` may be a slip for, the likeliest first. */
export function nearest(text: string, names: Iterable<string>): string[] {
  const wanted = text.toLowerCase();
  const tolerance = Math.max(2, Math.floor(lastPart(wanted).length / 3));
  const near: { name: string; cost: number }[] = [];
  for (const name of new Set(names)) {
    const lower = name.toLowerCase();
    const alike = suffixesOf(lower).filter((suffix) => Math.abs(suffix.length - wanted.length) <= tolerance);
    const cost = Math.min(...alike.map((suffix) => distance(wanted, suffix)));
    if (cost <= tolerance) near.push({ name, cost });
    else if (lastPart(wanted).length > 2 && lastPart(lower).includes(lastPart(wanted))) {
      near.push({ name, cost: tolerance + (lastPart(lower) === lastPart(wanted) ? 1 : 2) });
    }
  }
  near.sort((a, b) => a.cost - b.cost || a.name.length - b.name.length || compareText(a.name, b.name));
  const closest = near[0]?.cost ?? 0;
  return near
    .filter(({ cost }) => cost <= closest + 1)
    .slice(0, MOST_SUGGESTIONS)
    .map(({ name }) => name);
}
