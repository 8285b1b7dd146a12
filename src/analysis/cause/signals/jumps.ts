import { DAY, HOUR, median, type Sight, type Streak, spreadOf } from "../episode.js";

export interface Point extends Sight {
  readonly value: number;
}

/** How one kind of measure is compared with its past. */
export interface Scale {
  /** Into the space in which its noise is even. */
  place(value: number): number;
  /** The least distance there that is a jump, however steady the past. */
  floor(usual: number): number;
}

export interface Jump extends Streak<Point> {
  readonly usual: number;
  /** How many looks `usual` rests on. */
  readonly basis: number;
  /** In multiples of what counts as a jump. */
  readonly size: number;
}

export const FEWEST_POINTS = 3;
const POINTS_IN_BASELINE = 21;
const DEVIATIONS = 4;

function distance(value: number, past: readonly Point[], scale: Scale): number {
  const values = past.slice(-POINTS_IN_BASELINE).map((point) => point.value);
  const placed = values.map(scale.place);
  const [x, floor] = [scale.place(value), scale.floor(median(values))];
  // What has been seen before, or nearly, is no jump.
  const beyond = Math.max(x - Math.max(...placed), Math.min(...placed) - x);
  if (beyond < floor / 2) return 0;
  const limit = Math.max(floor, DEVIATIONS * (1 + 2 / values.length) * spreadOf(placed));
  return Math.max(
    Math.abs(x - median(placed)) / limit,
    beyond / (8 * floor + Math.max(...placed) - Math.min(...placed)),
  );
}

/** Stretches in which a measure left its own past. Bad values never join the baseline, so the first is found. */
export function jumpsIn(points: readonly Point[], scale: Scale): Jump[] {
  const normal = points.slice(0, FEWEST_POINTS);
  const jumps: Jump[] = [];
  let current: Jump | undefined;
  const close = (after: Point | undefined): void => {
    if (current) jumps.push({ ...current, after });
    current = undefined;
  };
  for (const [index, point] of points.entries()) {
    if (index < FEWEST_POINTS) continue;
    const size = distance(point.value, normal, scale);
    if (size <= 1) {
      close(point);
      normal.push(point);
      continue;
    }
    // A new level that has held for a while is itself a past to jump from.
    const level = current && current.items.length >= FEWEST_POINTS ? current.items : undefined;
    const fromLevel = level ? distance(point.value, level, scale) : 0;
    const usual = median(normal.slice(-POINTS_IN_BASELINE).map(({ value }) => value));
    const turned = current !== undefined && current.first.value > usual !== point.value > usual;
    if (current && !turned && fromLevel <= 1) current.items.push(point);
    else {
      close(point);
      const past = (level ?? normal).slice(-POINTS_IN_BASELINE).map(({ value }) => value);
      const streak = { first: point, items: [point], before: points[index - 1], after: undefined };
      current = {
        ...streak,
        usual: median(past),
        basis: past.length,
        size: level ? Math.max(fromLevel, turned ? size : 0) : size,
      };
    }
  }
  close(undefined);
  return jumps.filter((jump) => !isSeasonal(jump, jumps, points, scale));
}

/** The same happened a day or a week before or after, with normal values in between. */
function isSeasonal(jump: Jump, all: readonly Jump[], points: readonly Point[], scale: Scale): boolean {
  const step = (jump.first.at - (jump.before?.at ?? 0)) / 2;
  const elsewhere = [
    ...points.slice(0, FEWEST_POINTS),
    ...all.flatMap((other) => (other === jump ? [] : other.items)),
  ];
  const recurs = (point: Point): boolean =>
    elsewhere.some(
      (other) =>
        [DAY, 7 * DAY].some(
          (cycle) =>
            cycle > 4 * step && Math.abs(Math.abs(other.at - point.at) - cycle) <= Math.min(step, 6 * HOUR),
        ) &&
        Math.abs(scale.place(other.value) - scale.place(point.value)) <= 1.5 * scale.floor(jump.usual) &&
        Math.abs(scale.place(other.value) - scale.place(point.value)) <
          Math.abs(scale.place(jump.usual) - scale.place(point.value)) / 1.5,
    );
  return jump.items.every(recurs);
}
