import { GraphReader } from "../../graph/reader.js";
import type { LineageGraph } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import type { Context } from "../context.js";
import { Stewards } from "../stewardship.js";
import { restrictedGraph } from "./graph.js";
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
  const sight = new Sight(whole.reader.graph, lens);
  const history = restrictedHistory(whole.history, sight);
  const { rules, owners } = whole.stewards;
  const stewards = new Stewards(lens.show(rules), owners, await history.suspects(), !lens.allows(""));
  const amend = whole.reader.amend ?? (async (jobs) => jobs);
  const reader = new GraphReader(restrictedGraph(sight, amend));
  const unreviewed = restrictedGraph(new Sight(whole.unreviewed, lens), amend);
  return { whole, sight, seen: { reader, stewards, history, unreviewed, now: whole.now } };
}
