export type Overlap = "yes" | "no" | "unknown";

type Bound = readonly [key: string, comparison: string, value: string];

const BOUND = /^([\w.]+)\s*(>=|<=|=|>|<)\s*(.*)$/;

function boundsOf(partition: string): Bound[] {
  if (partition.includes(" OR ")) return [];
  return partition.split(/\/| AND /).flatMap((part): Bound[] => {
    const [, key, comparison, value] = BOUND.exec(part.trim()) ?? [];
    return key && comparison
      ? [[key.toLowerCase(), comparison, (value ?? "").replace(/^['"]|['"]$/g, "")]]
      : [];
  });
}

function satisfies(value: string, [, comparison, limit]: Bound): boolean {
  const numeric = [value, limit].every((text) => text !== "" && Number.isFinite(Number(text)));
  const [left, right] = numeric ? [Number(value), Number(limit)] : [value, limit];
  if (left === right) return comparison.includes("=");
  // A day holds the times within it.
  if (!numeric && /^\d{4}-\d\d-\d\d$/.test(value) && limit.startsWith(value))
    return comparison !== "<" || /[1-9]/.test(limit.slice(10));
  return comparison.startsWith(left > right ? ">" : "<");
}

/** Whether two partitions, conditions or locations share any rows. */
function overlapOf(a: string, b: string): Overlap {
  const isInside = (inner: string, outer: string): boolean =>
    `/${inner}/`.includes(`/${outer.replace(/^\/|\/$/g, "")}/`);
  if (isInside(a, b) || isInside(b, a)) return "yes";
  const [left, right] = [boundsOf(a), boundsOf(b)];
  if (left.length === 0 || right.length === 0) {
    const [bare, bounds] = left.length === 0 ? [a, right] : [b, left];
    if (bounds.some(([, comparison, value]) => comparison === "=" && value === bare)) return "yes";
    const alike = (text: string): boolean => shapeOf(text) === shapeOf(bare);
    const comparable =
      bounds.length === 0
        ? shapeOf(a) === shapeOf(b)
        : bounds.some(([, op, value]) => op === "=" && alike(value));
    return comparable ? "no" : "unknown";
  }
  const verdicts = left.flatMap((one) =>
    right.flatMap((other) => {
      if (one[0] !== other[0]) return [];
      if (one[1] === "=" && other[1] === "=") return satisfies(one[2], other) || satisfies(other[2], one);
      if (one[1] === "=") return satisfies(one[2], other);
      return other[1] === "=" ? satisfies(other[2], one) : [];
    }),
  );
  if (verdicts.length === 0) return "unknown";
  return verdicts.every(Boolean) ? "yes" : "no";
}

function shapeOf(text: string): string {
  return text.replace(/[\p{L}\p{N}]+/gu, "x");
}

/** An empty list is a run that did not say which parts it used. */
export function overlap(left: readonly string[] = [], right: readonly string[] = []): Overlap {
  const verdicts = left.flatMap((a) => right.map((b) => overlapOf(a, b)));
  if (verdicts.includes("yes")) return "yes";
  return verdicts.length === 0 || verdicts.includes("unknown") ? "unknown" : "no";
}

/** Whether writing `outer` replaces all of `inner`: a day does an hour of it, and not the other way round. */
export function covers(outer: string, inner: string): boolean {
  if (outer === inner) return true;
  const [wide, narrow] = [boundsOf(outer), boundsOf(inner)];
  const holds = (bound: Bound): boolean =>
    narrow.some(
      ([key, comparison, value]) => key === bound[0] && comparison === "=" && satisfies(value, bound),
    );
  return wide.length > 0 && wide.every(holds);
}

/** One partition by its values, and not a range. */
export function isSingle(partition: string): boolean {
  return !/[<>]| OR /.test(partition);
}
