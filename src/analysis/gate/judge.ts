import type { DatasetRecord } from "../../model/graph.js";
import type { Observation } from "../../model/observation.js";
import type { Policy } from "../../model/policy.js";
import type { Edit } from "../change/types.js";
import type { Context } from "../context.js";
import type { Impact } from "../impact/types.js";
import type { Concern } from "./types.js";

/** One side of a check. Its ids mean nothing on the other side: names do. */
export interface Side extends Context {
  /** All that its files say. */
  readonly observations: readonly Observation[];
}

/** All that is known about a change when it comes to be judged. */
export interface Comparison {
  readonly base: Side;
  /** The new code. Only `impact` holds consumers outside the repository. Its stewards are no laxer than the base's. */
  readonly head: Side;
  readonly changes: readonly Edit[];
  readonly impact: Impact;
  /** The base's. */
  readonly policy: Policy;
  /** The same dataset at the base, across a rename. */
  before(dataset: DatasetRecord): Promise<DatasetRecord | undefined>;
  /** These owners or, if there are none, the policy's approvers. */
  approversFor(owners: readonly string[]): string[];
}

/** A message is part of the digest, so it must hold no line number: that goes in `at`. */
export type Judge = (comparison: Comparison) => Promise<Concern[]> | Concern[];
