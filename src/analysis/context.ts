import type { LineageGraph } from "../graph/graph.js";
import type { StatusAndUsage } from "../model/history.js";
import type { Stewards } from "./stewardship.js";

/** What every analysis works from. */
export interface Context {
  readonly graph: LineageGraph;
  readonly stewards: Stewards;
  /** A graph that is not in a store has none. */
  readonly history?: StatusAndUsage;
  /** The time that the question is about, as ISO. */
  readonly now?: string;
}
