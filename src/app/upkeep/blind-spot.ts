import type { History } from "../../model/history.js";
import type { Gap } from "../../model/lineage.js";

/** For an answer that rests on the runs since `since`, or on all runs. */
export async function prunedRuns(history: History, since = ""): Promise<Gap[]> {
  const horizon = await history.prunedBefore();
  if (horizon === undefined || since >= horizon) return [];
  return [
    {
      code: "pruned-history",
      message: `Runs that ended before ${horizon} have been pruned, so this answer may lack them.`,
      fix: "To see them, ask a backup from that time with --db.",
    },
  ];
}
