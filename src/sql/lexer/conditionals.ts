/** More ways through a template than this are not tried. */
const MAX_VARIANTS = 16;
const TAG = /\{%[-+]?\s*(if|elif|else|endif|for|endfor)\b/g;

/** The text between two tags of a Jinja `if`. */
interface Arm {
  readonly start: number;
  end: number;
  readonly position: number;
  /** All the arms of its `if`. */
  readonly siblings: Arm[];
  readonly depth: number;
}

function armsIn(text: string): Arm[] {
  const arms: Arm[] = [];
  // The arm that is open at each level. A loop holds a place, as it may have an `else` too.
  const open: (Arm | undefined)[] = [];
  for (const { 1: word, index } of text.matchAll(TAG)) {
    const previous = word === "if" || word === "for" ? undefined : open.pop();
    if (previous) previous.end = index;
    if (word === "endif" || word === "endfor") continue;
    const siblings = previous?.siblings ?? [];
    const arm =
      word === "if" || previous
        ? { start: index, end: index, position: siblings.length, siblings, depth: open.length }
        : undefined;
    if (arm) for (const list of [arms, siblings]) list.push(arm);
    open.push(arm);
  }
  return arms.filter(({ siblings }) => siblings.length > 1);
}

/**
 * Copies of a template in which each `if` keeps one arm and the others are blank, so that places stay true.
 * Every arm is in some copy. There are none if nothing has an `else`, or if too many would be needed.
 */
export function conditionalVariants(text: string): string[] {
  const arms = armsIn(text);
  const widths = new Map<number, number>();
  for (const { depth, siblings } of arms)
    widths.set(depth, Math.max(widths.get(depth) ?? 0, siblings.length));
  // A variant's number has a digit for each depth, which says which arm to keep there.
  const units = new Map<number, number>();
  let count = 1;
  for (const [depth, width] of widths) {
    units.set(depth, count);
    count *= width;
  }
  if (count === 1 || count > MAX_VARIANTS) return [];
  return Array.from({ length: count }, (_, variant) => {
    let copy = "";
    for (const { start, end, position, siblings, depth } of arms) {
      const digit = Math.floor(variant / (units.get(depth) ?? 1)) % (widths.get(depth) ?? 1);
      if (start < copy.length || position === Math.min(digit, siblings.length - 1)) continue;
      copy += text.slice(copy.length, start) + " ".repeat(end - start);
    }
    return copy + text.slice(copy.length);
  });
}
