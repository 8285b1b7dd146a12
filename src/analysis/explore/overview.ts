import { TIERS } from "../../model/dataset.js";
import type { StatusAndUsage } from "../../model/history.js";
import { compareText } from "../../model/knowledge/collections.js";
import type { Context } from "../context.js";
import { judgeStatus } from "../status.js";
import type { Overview } from "./types.js";

/** With fewer critical datasets than this, others fill the list, to give a reader somewhere to start. */
const FEWEST_WATCHED = 8;

export async function overviewOf(
  { graph, stewards, now }: Context,
  history: StatusAndUsage,
): Promise<Overview> {
  const all = graph
    .allDatasets()
    .filter(({ kind }) => kind !== "test")
    .map((record) => ({ record, summary: stewards.summarise(record) }))
    .sort(
      (a, b) =>
        TIERS.indexOf(a.summary.tier) - TIERS.indexOf(b.summary.tier) ||
        b.record.columns.length - a.record.columns.length ||
        compareText(a.record.name, b.record.name),
    );
  const critical = all.filter(({ summary }) => summary.tier === "critical").length;
  const chosen = all.slice(0, Math.max(critical, FEWEST_WATCHED));
  const statuses = await history.statusOf(chosen.map(({ record }) => record.id));
  const watched = chosen.map(({ record, summary }, index) => {
    const { description } = stewards.apply(record);
    const status = statuses[index];
    return {
      ...summary,
      ...(description && { description }),
      status: status ? judgeStatus(status, summary, now) : {},
    };
  });
  return {
    datasets: all.length,
    columns: all.reduce((sum, { record }) => sum + record.columns.length, 0),
    critical,
    watched: watched.sort(
      (a, b) =>
        TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier) || Number(isInTrouble(b)) - Number(isInTrouble(a)),
    ),
  };
}

function isInTrouble({
  suspect,
  status: { lastRun, quality, freshness, overdue },
}: Overview["watched"][number]): boolean {
  return (
    suspect !== undefined ||
    overdue === true ||
    [lastRun?.state, quality?.result, freshness?.status].some((state) =>
      /^(fail|abort|error|warn)$/i.test(state ?? ""),
    )
  );
}
