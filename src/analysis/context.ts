import type { GraphReader } from "../graph/reader.js";
import type { Vitals } from "../model/history.js";
import type { Stewards } from "./stewardship.js";

/** What every analysis works from. */
export interface Context {
  readonly reader: GraphReader;
  readonly stewards: Stewards;
  /** A graph that is not in a store has none. */
  readonly history?: Vitals;
  /** The time that the question is about, as ISO. */
  readonly now?: string;
}
