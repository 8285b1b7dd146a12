import type { Globals } from "../connect.js";
import { type Commands, FULL, formatOption } from "../define.js";

const commands = (): Promise<typeof import("../commands/cause.js")> => import("../commands/cause.js");

/** Given a run, a partition or a version, `impact` follows runs and not lineage. */
export async function impactOrReruns(operands: string[], options: object, globals: Globals): Promise<void> {
  const followsRuns = ["run", "partition", "datasetVersion"].some((key) => key in options);
  const action = followsRuns ? (await commands()).reruns : (await import("../commands/questions.js")).impact;
  return action(operands, options, globals);
}

export function defineCauseCommands({ addOperation, group }: Commands): void {
  addOperation("why <asset>", "why", async () => (await commands()).why)
    .addOption(formatOption("text", "markdown", "json"))
    .option(...FULL);
  addOperation("incidents", "incidents", async () => (await commands()).incidents);
  const { addOperation: add } = group("incident", "Open, follow and resolve an incident");
  add("open <asset>", "openIncident", async () => (await commands()).open).option(...FULL);
  add("show <id>", "incident", async () => (await commands()).show)
    .addOption(formatOption("text", "markdown", "json"))
    .option(...FULL);
  add("ack <id>", "acknowledgeIncident", async () => (await commands()).acknowledge);
  add("missed <id> <consumer>", "addMissedConsumer", async () => (await commands()).missed);
  add("resolve <id>", "resolveIncident", async () => (await commands()).resolve);
  add("deliver", "deliverNotifications", async () => (await commands()).deliver);
}
