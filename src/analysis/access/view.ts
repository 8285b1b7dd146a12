import type { LineageGraph } from "../../graph/graph.js";
import type { History } from "../../model/history.js";
import type { Context } from "../context.js";
import { Stewards } from "../stewardship.js";
import { RestrictedGraph } from "./graph.js";
import { restrictedHistory } from "./history.js";
import { type Lens, Sight } from "./sight.js";

type Stored = Context & {
  readonly history: History;
  readonly now: string;
  readonly unreviewed: LineageGraph;
};

/** One snapshot, as it is and as a caller may see it. Their ids are the same. */
export interface Views {
  readonly whole: Stored;
  readonly seen: Stored;
  readonly sight: Sight;
}

export async function viewsOf(whole: Stored, lens: Lens): Promise<Views> {
  const sight = new Sight(whole.graph, lens);
  const history = restrictedHistory(whole.history, sight);
  const { rules, owners } = whole.stewards;
  const stewards = new Stewards(lens.show(rules), owners, await history.suspects(), !lens.allows(""));
  const graph = new RestrictedGraph(sight);
  const unreviewed = new RestrictedGraph(new Sight(whole.unreviewed, lens));
  return { whole, sight, seen: { graph, stewards, history, unreviewed, now: whole.now } };
}
