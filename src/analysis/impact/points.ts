// Each factor of a score outweighs all later ones together, so the sum orders as the factors do.

export const CRITICAL_POINTS = 300_000,
  IMPORTANT_POINTS = 200_000,
  INFORMATIONAL_POINTS = 100_000,
  MAY_BREAK_POINTS = 20_000,
  /** For each doubling of recent reads. What lies idle loses one step. */
  USAGE_STEP = 1000,
  MOST_USAGE_STEPS = 18,
  SENSITIVE_POINTS = 100,
  FEEDS_CRITICAL_POINTS = 60,
  FEEDS_IMPORTANT_POINTS = 30,
  MOST_DEPENDENT_POINTS = 29;

/** In the order of `EFFECTS`. */
export const EFFECT_POINTS: readonly number[] = [80_000, 60_000, 40_000, 0];

/** The tighter a promise of freshness, the sooner it is broken. */
export function promisePoints(seconds: number | undefined): number {
  if (!seconds) return 0;
  return seconds <= 3600 ? 600 : seconds <= 86_400 ? 400 : 200;
}
