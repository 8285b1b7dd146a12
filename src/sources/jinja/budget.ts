/** The template needs something that is not at hand, or is wrong. */
export class Unrenderable extends Error {}

/** The template has had its share of work. Nothing more of it is tried. */
export class Exhausted extends Unrenderable {}

const MOST_STEPS = 2_000_000;
/** How many characters, or items of a list, cost as much as one step. */
export const CHARACTERS_A_STEP = 200;
export const ITEMS_A_STEP = 10;

// Rendering is synchronous, so one counter serves every filter and method without being passed to each.
let stepsLeft = Number.POSITIVE_INFINITY;

/** Work is counted and not timed, so that a template gives the same result on any machine. */
export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0)
    throw new Exhausted(`it loops or recurses for too long, past the limit of ${MOST_STEPS} steps`);
}

export function withOwnBudget<Result>(work: () => Result): Result {
  const outer = stepsLeft;
  stepsLeft = MOST_STEPS;
  try {
    return work();
  } finally {
    stepsLeft = outer;
  }
}
