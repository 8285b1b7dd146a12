import { KnockonError } from "../../model/errors.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import type { Check } from "../gate/types.js";
import { keyOf, nameOf } from "./names.js";
import type { Prediction } from "./types.js";

export function predictionOf(check: Check, title?: string): Prediction {
  const { base, digest, dependencies, summary, affected, tests, notify, gaps } = check;
  if (check.changes.length === 0) {
    throw new KnockonError(
      "nothing-to-plan",
      `Nothing has changed in meaning since ${base.name}.`,
      "Make the plan before the change is merged, or give an earlier base.",
    );
  }
  // An edit names no environment, and must be one dataset with the consumer that it may also be.
  const consumers = new Map(affected.map((each) => [keyOf({ ...each, environment: undefined }), each]));
  const changes = uniqueBy(
    check.changes.map((edit) => ({
      ...nameOf(consumers.get(keyOf(edit)) ?? edit),
      column: edit.column,
      change: edit.change,
    })),
    (change) => JSON.stringify([keyOf(change), change.column, change.change]),
  );
  return { title, base: base.name, digest, changes, dependencies, summary, affected, tests, notify, gaps };
}
