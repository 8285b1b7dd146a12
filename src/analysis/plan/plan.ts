import { TIERS } from "../../model/dataset.js";
import type { DatasetId } from "../../model/graph.js";
import type { History, RunRecord } from "../../model/history.js";
import { append, compareText, ensure, unique, uniqueBy } from "../../model/knowledge/collections.js";
import type { Ref } from "../../model/lineage.js";
import type { Context } from "../context.js";
import { type Status, summariseStatus } from "../status.js";
import { checklistOf } from "./checklist.js";
import { findDataset, keyOf, nameOf } from "./names.js";
import { ordersOf } from "./order.js";
import { runsSince } from "./runs.js";
import type { Plan, PlannedName, Prediction, QuietWindow } from "./types.js";
import { quietestWindow, WINDOW_HISTORY_MS } from "./window.js";

export type Observing = Context & { readonly history: History };

/** Adds to a prediction what the store knows: how each dataset stands, what it reads, and when it runs. */
export async function planOf(
  context: Observing,
  prediction: Prediction,
  { id, createdAt }: Pick<Plan, "id" | "createdAt">,
): Promise<Plan> {
  const { title, base, digest, summary, notify, gaps, affected } = prediction;
  // Somebody who runs queries is to be told, and has nothing to rebuild.
  const built = affected.filter(({ kind }) => kind !== "query");
  const members = uniqueBy([...prediction.changes, ...built].map(nameOf), keyOf);
  const stored = new Map<DatasetId, PlannedName>();
  for (const member of members) {
    const record = findDataset(context, member);
    if (record) stored.set(record.id, member);
  }
  const statuses = new Map<string, Status>();
  for (const status of await context.history.statusOf([...stored.keys()])) {
    const member = stored.get(status.dataset);
    if (member) statuses.set(keyOf(member), summariseStatus(status));
  }
  const statusOf = (name: PlannedName): { status?: Status } => {
    const status = statuses.get(keyOf(name));
    return status ? { status } : {};
  };

  const { inputs, unaffected } = readersOf(context, stored);
  addLinks(inputs, members, [...(prediction.dependencies ?? []), ...affected.flatMap(({ path }) => path)]);
  const readsOf = (name: PlannedName): PlannedName[] =>
    uniqueBy(inputs.get(keyOf(name)) ?? [], keyOf)
      .filter((input) => keyOf(input) !== keyOf(name))
      .sort(byName);
  const changes = prediction.changes.map((change) => ({ ...change, ...statusOf(change) }));
  const consumers = affected
    .toSorted((a, b) => TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier))
    .map((consumer) => ({
      ...consumer,
      ...statusOf(consumer),
      reads: readsOf(consumer),
    }));
  const ordered = members.map((member) => ({ ...member, reads: readsOf(member) }));
  return {
    id,
    createdAt,
    ...(title !== undefined && { title }),
    ...(base !== undefined && { base }),
    ...(digest !== undefined && { digest }),
    changes,
    summary,
    consumers,
    unaffected,
    notify,
    window: await windowFor(context.history, [...stored.keys()], members.length, createdAt),
    ...ordersOf(changes, ordered),
    checklist: checklistOf(id, prediction, changes, consumers),
    gaps,
  };
}

function byName(a: PlannedName, b: PlannedName): number {
  return compareText(keyOf(a), keyOf(b));
}

/** Which members each member reads, and who else reads one. */
function readersOf(
  { graph, stewards }: Context,
  stored: ReadonlyMap<DatasetId, PlannedName>,
): { inputs: Map<string, PlannedName[]>; unaffected: PlannedName[] } {
  const inputs = new Map<string, PlannedName[]>();
  const others: DatasetId[] = [];
  for (const [id, input] of stored) {
    for (const { output } of graph.readers(id)) {
      const member = stored.get(output);
      if (member) append(inputs, keyOf(member), input);
      else others.push(output);
    }
  }
  const summaries = unique(others).map((id) => stewards.summarise(graph.dataset(id)));
  const unaffected = summaries.filter(({ kind }) => kind !== "test").map(nameOf);
  return { inputs, unaffected: unaffected.sort(byName) };
}

/** The store may not have the code that a check read. */
function addLinks(
  inputs: Map<string, PlannedName[]>,
  members: readonly PlannedName[],
  links: readonly Record<"from" | "to", Omit<Ref, "column">>[],
): void {
  const refKey = ({ namespace, dataset }: Omit<Ref, "column">): string =>
    JSON.stringify([namespace, dataset]);
  const byRef = new Map<string, PlannedName>();
  for (const member of members) ensure(byRef, refKey(member), () => member);
  for (const { from, to } of links) {
    const [input, member] = [byRef.get(refKey(from)), byRef.get(refKey(to))];
    if (input && member) append(inputs, keyOf(member), input);
  }
}

async function windowFor(
  history: History,
  datasets: readonly DatasetId[],
  members: number,
  now: string,
): Promise<QuietWindow> {
  // Counted back from the store's latest run, so that a store fed from old files still has a history.
  const [latest] = (await history.runs({ limit: 1 })).items;
  const end = Math.min(Date.parse(latest?.createdAt ?? now), Date.parse(now));
  const since = new Date(end - WINDOW_HISTORY_MS).toISOString();
  const runs = new Map<string, RunRecord>();
  const usages = await history.usage.of(datasets);
  let observed = 0;
  for (const [index, id] of datasets.entries()) {
    const own = [
      ...(await runsSince(history, { writing: id }, since)),
      ...(await runsSince(history, { reading: id }, since)),
    ];
    for (const run of own) runs.set(run.id, run);
    if (own.length > 0 || usages[index]?.byHour) observed++;
  }
  return quietestWindow(
    [...runs.values()],
    usages.flatMap((usage) => usage ?? []),
    members - observed,
    now,
  );
}
