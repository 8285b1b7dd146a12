import type { Episode } from "./episode.js";
import type { SignalKind } from "./types.js";

type Odds = Partial<Record<SignalKind, number>>;

const DELAY: Odds = {
  missing: 40,
  late: 40,
  partition: 40,
  failed: 4,
  volume: 10,
  nulls: 8,
  values: 8,
  assertion: 6,
};

/**
 * When trouble of the outer kind comes just before trouble of the inner kind downstream, the odds that it is the
 * reason, against the later trouble being its own origin.
 */
const ODDS: Record<SignalKind, Odds> = {
  failed: { ...DELAY, failed: 10 },
  missing: DELAY,
  late: DELAY,
  partition: { ...DELAY, volume: 20, nulls: 15, values: 15, assertion: 10 },
  schema: { failed: 30, schema: 30, nulls: 25, values: 20, assertion: 15, volume: 5, missing: 2 },
  code: { failed: 1.5, schema: 1, nulls: 10, values: 10, assertion: 3, volume: 10, late: 0.3 },
  assertion: { assertion: 4, nulls: 8, values: 6, volume: 3, failed: 4, missing: 2, late: 1 },
  volume: { volume: 40, nulls: 6, values: 6, assertion: 4, failed: 2, late: 1, missing: 0.5 },
  nulls: { nulls: 40, assertion: 15, values: 20, volume: 8, failed: 5, missing: 0.5 },
  values: { values: 40, assertion: 8, nulls: 2, volume: 2, failed: 2 },
};

/** Within one dataset: a change explains what comes with it, and a job's trouble explains its absent data. */
const OWN_ODDS: Partial<Record<SignalKind, Odds>> = {
  code: { failed: 8, nulls: 12, values: 12, assertion: 8, volume: 12, late: 3 },
  schema: { failed: 4, nulls: 10, values: 10, assertion: 10 },
  failed: { partition: 100, missing: 100 },
  missing: { partition: 100 },
  late: { partition: 100 },
};

/** Within one dataset, each kind comes before those that can explain it. */
export const EFFECTS_FIRST: readonly SignalKind[] = [
  "assertion",
  "values",
  "nulls",
  "volume",
  "partition",
  "missing",
  "late",
  "failed",
  "schema",
  "code",
];

export function isChange({ kind }: Episode): boolean {
  return kind === "code" || kind === "schema";
}

export function isAboutRuns({ kind }: Episode): boolean {
  return kind === "failed" || kind === "missing" || kind === "late" || kind === "partition";
}

export function oddsOf(reason: Episode, effect: Episode, isOwn: boolean, cycle: number): number {
  const odds = (isOwn ? OWN_ODDS : ODDS)[reason.kind]?.[effect.kind];
  return odds
    ? odds * reason.strength ** 2 * fitInShape(reason, effect) * fitInTime(reason, effect, cycle)
    : 0;
}

function fitInShape(reason: Episode, effect: Episode): number {
  if (reason.kind === "assertion") {
    // One test that fails in two places is one trouble. A test of no column says little about what is wrong.
    if (reason.test === effect.test) return 10;
    return reason.column === undefined ? 0.4 : 1;
  }
  if (reason.shift === undefined) return 1;
  // Lost rows leave holes downstream. Extra ones seldom do.
  if (reason.kind !== effect.kind) return reason.kind === "volume" && reason.shift > 0 ? 0.15 : 1;
  if (effect.shift === undefined || reason.kind === "values") return 1;
  const ratio = reason.shift / effect.shift;
  return ratio < 0 ? 0.03 : Math.min(1, 2 * ratio) ** 2;
}

/** 1 when the effect showed at its first chance after the reason. */
function fitInTime(reason: Episode, effect: Episode, cycle: number): number {
  if (reason.earliest > effect.start) return 0;
  // Data that never came was held up by something that was still wrong when it was due.
  const needed =
    isAboutRuns(effect) && effect.kind !== "failed"
      ? Math.max(effect.earliest, effect.start - cycle / 24)
      : effect.earliest;
  if (reason.end !== undefined && reason.end <= needed) {
    // A pipeline takes time, so a delay that is over upstream may still be on its way down.
    const onItsWay = reason.kind === "late" && isAboutRuns(effect) && reason.end > needed - cycle / 2;
    return onItsWay ? 0.1 : 0;
  }
  if (effect.lastGood === undefined) return 0.6 ** Math.max(0, (effect.start - reason.start) / cycle - 1);
  if (effect.lastGood <= reason.start) return 1;
  const goodRunsSince = Math.ceil(
    (effect.lastGood - reason.start) / Math.max(effect.start - effect.lastGood, cycle),
  );
  return 0.05 ** goodRunsSince;
}
