import type { ActivityWindow, Write } from "../../model/activity.js";
import type { DatasetId } from "../../model/graph.js";
import type { History } from "../../model/history.js";

export async function writesTo(
  history: History,
  dataset: DatasetId,
  window: ActivityWindow,
): Promise<readonly Write[]> {
  const [activity] = await history.activitiesOf([dataset], window);
  return activity?.writes ?? [];
}
