import type { LineageGraph } from "../../graph/graph.js";
import { dependencyOrder } from "../../graph/order.js";
import { type ColumnRef, keyOf, type Path, startAt } from "../../graph/path.js";
import { waitingDownstream } from "../../graph/tables.js";
import { walk } from "../../graph/walk.js";
import type { DatasetKind } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { compareText, groupBy, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Exposure, type Gap } from "../../model/lineage.js";
import { columnNames } from "../asset/resolve.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { sortedGaps } from "../gaps/order.js";
import { compareExposures, followDown, followUp, holdsValues, type Seed } from "./follow.js";
import { gapsOfTraces } from "./privacy.js";
import { HOLDS_NOTHING } from "./retention.js";
import type { ErasureGroup, ErasureTask } from "./types.js";

const ERASE = "Delete or anonymise the person's rows.";
const RECALL = "Remove the person from it, and tell whoever received it.";
const REFRESH = "Refresh its extracts and caches, and check what was sent from it.";

const BY_KIND: Partial<Record<DatasetKind, readonly [ErasureGroup, string]>> = {
  feature: ["learned", "Delete the person's features, online and offline."],
  training_set: ["learned", "Remove the person's examples from every version."],
  model: ["learned", "Retrain without the person, or record why not."],
  prediction: ["learned", "Delete the predictions about the person."],
  index: ["learned", "Delete the person's documents and embeddings."],
  prompt: ["learned", "Delete logged prompts about the person, at the provider too."],
  tool_call: ["learned", "Delete logged calls about the person."],
  export: ["export", RECALL],
  file: ["export", "Rewrite the files without the person, and delete their old versions."],
  topic: ["export", "Send a tombstone, or wait for the messages to expire."],
  api: ["export", RECALL],
  application: ["export", RECALL],
  spreadsheet: ["export", RECALL],
  notebook: ["export", "Clear its saved output."],
  dashboard: ["export", REFRESH],
  report: ["export", REFRESH],
};

const UNSEEN: readonly (readonly [id: string, action: string])[] = [
  ["backups", "Backups, snapshots, replicas and time travel: erase, or record when they expire."],
  ["logs", "Query, application and event logs, which may quote the value."],
  ["downloads", "Downloads, emails and spreadsheets that people made by hand."],
  ["old-copies", "Copies made by jobs that are retired, changed or never scanned."],
  ["linked-records", "Records tied to the person by an id, which do not hold this value."],
  ["third-parties", "Processors and partners that get the data from outside this graph."],
];

interface Holding extends ColumnRef {
  readonly exposure: Exposure;
}

export interface Checklist {
  readonly tasks: ErasureTask[];
  /** For each task, the nearest that feed it. */
  readonly feeders: ReadonlyMap<ErasureTask, readonly ErasureTask[]>;
  readonly gaps: Gap[];
}

/** Every place that may hold a value: where it came from, and all that was copied from there. */
export function checklistFor(context: Context, asset: ColumnRef): Checklist {
  const { graph, stewards } = context;
  const record = graph.dataset(asset.dataset);
  const columns =
    asset.column === null
      ? [...columnNames(graph, record), ...(record.partial ? [ANY_COLUMN] : [])]
      : [asset.column];
  const own = columns.map((column): Seed => ({ dataset: asset.dataset, column, classifications: [] }));
  const origins = followUp(graph, own);
  const upstream = origins.map(
    ({ dataset, column, certain }): Seed => ({
      dataset,
      column: column ?? ANY_COLUMN,
      classifications: [],
      exposure: certain ? "readable" : "unknown",
    }),
  );
  const seeds = uniqueBy([...own, ...upstream], keyOf);
  const values = followDown(graph, seeds, { valuesOnly: true, nameOf: () => "" });
  // A model learns from the person's row, whichever of its columns it reads.
  const holders = unique([...seeds, ...values].map(({ dataset }) => dataset));
  const starts = holders.map((dataset) => startAt({ dataset, column: null }));
  // A holder may also be built from another, and only a walk of objects lists each arrival at it.
  const built = walk(graph, starts, { ...waitingDownstream(graph), plainEdges: undefined }).arrivals.slice(
    starts.length,
  );
  const traces: (Path & Holding)[] = [
    ...values,
    ...built.flatMap((path) =>
      graph.dataset(path.dataset).kind === "test" ? [] : { ...path, exposure: "influence" as const },
    ),
  ];
  const holdings = [
    ...seeds.map((seed): Holding => ({ ...seed, exposure: seed.exposure ?? "readable" })),
    ...traces,
  ];

  const isListed = ({ dataset, exposure }: Holding): boolean =>
    holdsValues(exposure) || BY_KIND[graph.dataset(dataset).kind]?.[0] === "learned";
  const byDataset = groupBy(holdings.filter(isListed), ({ dataset }) => dataset);
  const steps = traces.flatMap(({ step }) => (step && step.from.dataset !== step.to.dataset ? [step] : []));
  const onward = groupBy(steps, ({ from }) => from.dataset);
  const inward = groupBy(
    traces.filter((trace) => trace.step?.from.dataset !== trace.dataset && isListed(trace)),
    ({ dataset }) => dataset,
  );
  const order = dependencyOrder(unique(seeds.map(({ dataset }) => dataset)), (id) =>
    (onward.get(id) ?? []).map(({ to }) => to.dataset).reverse(),
  ).filter((id) => byDataset.has(id));
  const tasks = new Map(
    order.map((id) => [id, taskOf(context, id, byDataset.get(id) ?? [], !inward.has(id))]),
  );
  const feedersOf = (id: DatasetId): ErasureTask[] => {
    const feeding = new Set([id]);
    for (const each of feeding) {
      if (each !== id && !HOLDS_NOTHING.includes(graph.dataset(each).kind)) continue;
      for (const { step } of inward.get(each) ?? []) if (step) feeding.add(step.from.dataset);
    }
    return [...feeding].slice(1).flatMap((each) => tasks.get(each) ?? []);
  };

  const summed = unique(traces.map(({ dataset }) => dataset)).filter((id) => !byDataset.has(id));
  const sourceOwners = unique(
    [...tasks.values()].flatMap(({ group, owners }) => (group === "source" ? owners : [])),
  );
  return {
    tasks: [
      ...tasks.values(),
      ...derivedTask(context, summed),
      ...UNSEEN.map(
        ([id, action]): ErasureTask => ({ id, group: "unseen", action, owners: sourceOwners, columns: [] }),
      ),
    ],
    feeders: new Map([...tasks].map(([id, task]) => [task, feedersOf(id)])),
    gaps: sortedGaps([
      ...gapsOfTraces(context, seeds, values),
      ...blindSpots(graph, stewards, {
        direction: "upstream",
        datasets: seeds.map(({ dataset }) => dataset),
        derivations: writersOf(graph, seeds),
      }),
    ]),
  };
}

function writersOf(graph: LineageGraph, refs: readonly ColumnRef[]): number[] {
  const datasets = unique(refs.map(({ dataset }) => dataset));
  return datasets.flatMap((id) => graph.writers(id)).map(({ id }) => id);
}

function taskOf(
  { graph, stewards }: Context,
  id: DatasetId,
  held: readonly Holding[],
  isSource: boolean,
): ErasureTask {
  const record = graph.dataset(id);
  const { namespace, dataset, environment, kind, owners } = stewards.summarise(record);
  const [group, action] = BY_KIND[kind] ?? ["copy", actionOf(record)];
  return withoutBlanks({
    id: dataset,
    group: isSource ? "source" : group,
    action,
    ...{ owners, namespace, dataset, environment, kind },
    columns: unique(held.flatMap(({ column, exposure }) => (holdsValues(exposure) && column) || [])).sort(
      compareText,
    ),
    exposure: held.map(({ exposure }) => exposure).sort(compareExposures)[0],
  });
}

function actionOf({ kind }: DatasetRecord): string {
  return HOLDS_NOTHING.includes(kind)
    ? "Check that it no longer shows the person. Refresh it if it is materialised."
    : ERASE;
}

/** One item for all of them, since none holds the value and there may be hundreds. */
function derivedTask({ graph, stewards }: Context, datasets: readonly DatasetId[]): ErasureTask[] {
  if (datasets.length === 0) return [];
  const summaries = datasets.map((id) => stewards.summarise(graph.dataset(id)));
  return [
    {
      id: "derived",
      group: "derived",
      action:
        "These are built from the person's rows, without this value. Check whether a row is still about them.",
      owners: unique(summaries.flatMap(({ owners }) => owners)).sort(compareText),
      columns: [],
      datasets: summaries.map(({ dataset }) => dataset).sort(compareText),
    },
  ];
}
