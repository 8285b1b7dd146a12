import type { Tier } from "./dataset.js";

export const VERDICTS = ["pass", "warn", "block"] as const;
export type Verdict = (typeof VERDICTS)[number];

/** One verdict for any effect, or one for each. An effect that is left out keeps the tier's default. */
export type TierPolicy =
  Verdict | Readonly<Partial<Record<"breaks" | "blocked" | "changes" | "possible", Verdict>>>;

/** The `policy` of a knockon.yml. */
export interface Policy extends Readonly<Partial<Record<Tier, TierPolicy>>> {
  readonly contracts?: Verdict;
  /** For a new readable copy of a classified column. */
  readonly privacy?: Verdict;
  /** A change that affects more consumers than this blocks. */
  readonly maxAffected?: number;
  /** Owners who may sign off what has no owner. */
  readonly approvers?: readonly string[];
}
