import { check } from "./check.js";
import { contract } from "./contract.js";
import { currency } from "./currency.js";
import { drop } from "./drop.js";
import { erasure } from "./erasure.js";
import { partition } from "./partition.js";
import type { Story } from "./story.js";
import { usage } from "./usage.js";

/** Plain `knockon demo` tells the first whole, and gives the outcome of the others. */
export const STORIES: readonly [Story, ...Story[]] = [
  // In the order in which a team meets them.
  drop,
  usage,
  currency,
  partition,
  check,
  contract,
  erasure,
];
