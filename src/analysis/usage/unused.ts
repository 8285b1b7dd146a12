import type { LineageGraph } from "../../graph/graph.js";
import { dependencyOrder, neighbours } from "../../graph/order.js";
import type { DatasetId, DatasetRecord, DerivationId } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import {
  append,
  compareText,
  groupBy,
  reachable,
  unique,
  uniqueBy,
} from "../../model/knowledge/collections.js";
import { dialectOfNamespace, nameKey } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import { flatMapGivingWay, forEachGivingWay } from "../../model/pace.js";
import type { Omission, Usage, UsageWindow } from "../../model/usage.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { pageOf } from "../filters.js";
import { doubtsFromUnknownFilters } from "../unknown-filters.js";
import { type Doubt, isLookml, type Liveness, readLiveness } from "./liveness.js";
import type {
  DoubtfulDataset,
  Unused,
  UnusedColumn,
  UnusedDataset,
  UnusedFilters,
  UnusedPipeline,
} from "./types.js";
import { doubtsFromUnknownViews } from "./unknown-views.js";
import { doubtsFromUnreadCode } from "./unread-code.js";

/** Less than this many days of logs can miss what runs once a month. */
const SHORT_WINDOW = 32;
const OMISSION_FIXES: Readonly<Record<Omission, string>> = {
  "quick-queries": "The log holds only slow queries. Scan one that was written with log_statement = 'all'.",
  "other-users":
    "The log holds the queries of one user only. Export it as a superuser, or as a user with SYSLOG ACCESS UNRESTRICTED.",
};

/** What nothing reads, in an order in which it can be retired. */
export async function unusedIn(
  context: Context & { readonly history: History },
  filters: UnusedFilters = {},
): Promise<Unused> {
  const { graph, stewards, history } = context;
  // A test only checks its table, and an explore only offers its views. Neither keeps anything in use.
  const records = graph
    .allDatasets()
    .filter((record) => record.kind !== "test" && !(isLookml(record) && record.kind === "report"));
  const sources = await sourcesAmong(graph, records);
  const sourcesOf = (id: DatasetId): readonly DatasetId[] => sources.get(id) ?? [];
  const ordered = dependencyOrder(records.map(({ id }) => id).reverse(), sourcesOf).map((id) =>
    graph.dataset(id),
  );
  const livenessWith = await readLiveness(graph, history, ordered, sourcesOf, filters);
  const logged = await livenessWith([]);
  const assuming = (some: readonly Doubt[]): Promise<Liveness> =>
    livenessWith(some.flatMap(({ reads }) => reads));
  // Unread code comes first, since what it names may be a view whose definition is unknown.
  const ofCode = await doubtsFromUnreadCode(
    graph,
    records.filter(({ id }) => logged.usage.has(id)),
  );
  const withCode = ofCode.length > 0 ? await assuming(ofCode) : logged;
  const doubts = [
    ...ofCode,
    ...doubtsFromUnknownViews(graph, records, withCode),
    ...doubtsFromUnknownFilters(graph, withCode.live),
  ];
  const liveness = doubts.length > ofCode.length ? await assuming(doubts) : withCode;
  const { live, usage } = liveness;
  const listed = ordered.filter(
    ({ namespace, dropped }) => !dropped && (filters.namespace ?? namespace) === namespace,
  );

  const dead = listed.filter(({ id }) => !live.has(id));
  const datasets = dead.filter(({ id }) => usage.has(id));
  const judged = listed.filter(({ id }) => live.has(id) && usage.has(id));
  const idle = await flatMapGivingWay(judged, (record) => {
    const isLive = liveness.liveColumns(record.id);
    const names = record.columns.map(({ name }) => name).filter((name) => !isLive(name));
    return names.length > 0 ? [{ record, names }] : [];
  });
  const pipelines = pipelinesOf(graph, dead, sourcesOf, records);
  const unjudged = listed.filter(
    ({ id, kind, namespace }) =>
      !usage.has(id) && (kind === "table" || kind === "view") && dialectOfNamespace(namespace),
  );
  const inDoubt = await doubtfulAmong(context, doubts.length > 0 ? judged : [], logged, liveness);
  const doubtful = [...inDoubt.values()];
  const walked = [...dead, ...judged].map(({ id }) => id);
  const windows = [...datasets, ...idle.map(({ record }) => record)].flatMap(({ id, namespace }) => {
    const window = usage.get(id)?.window;
    return window ? { namespace, window } : [];
  });
  const shown = pageOfColumns(idle, filters);
  const usages = await history.usage.of(shown.map(({ record }) => record.id));
  const jobsWithGaps = await readersWithGaps(graph, walked);
  const columns = idle.reduce((sum, { names }) => sum + names.length, 0);
  return {
    summary: {
      ...{ datasets: datasets.length, columns, pipelines: pipelines.length },
      doubtful: doubtful.length,
      ...{
        used: judged.filter(({ id }) => logged.live.has(id)).length,
        unjudged: listed.length - dead.length - judged.length,
      },
    },
    datasets: await flatMapGivingWay(pageOf(datasets, filters), (record) =>
      describeDataset(context, record, liveness),
    ),
    columns: await flatMapGivingWay(shown.entries(), ([index, each]) =>
      describeColumns(context, each, usages[index]),
    ),
    pipelines: pageOf(pipelines, filters),
    doubtful: pageOf(doubtful, filters),
    gaps: [
      ...(await explained(doubts, new Set(inDoubt.keys()))),
      ...missingUsage(unjudged, liveness, filters.idleSince),
      ...partialHistories(windows),
      ...shortWindows(windows),
      ...blindSpots(graph, stewards, {
        direction: "downstream",
        datasets: dead.map(({ id }) => id),
        alsoAbout: walked,
        derivations: jobsWithGaps,
        met: liveness.readings.flatMap(({ gaps }) => gaps),
      }),
    ],
  };
}

/** By dataset, the others among these that it is made from. */
async function sourcesAmong(
  graph: LineageGraph,
  records: readonly DatasetRecord[],
): Promise<Map<DatasetId, DatasetId[]>> {
  const sources = new Map(records.map(({ id }): [DatasetId, DatasetId[]] => [id, []]));
  await forEachGivingWay(records, ({ id }) => {
    const inputs = unique(neighbours(graph, id, "upstream"));
    sources.set(
      id,
      inputs.filter((input) => input !== id && sources.has(input)),
    );
  });
  return sources;
}

/** Found from the side of the jobs, which saves gathering the readers of every dataset. */
function readersWithGaps(graph: LineageGraph, datasets: readonly DatasetId[]): Promise<DerivationId[]> {
  const read = new Set(datasets);
  return flatMapGivingWay(read.size > 0 ? graph.allDatasets() : [], ({ id }) =>
    graph
      .writers(id)
      .filter(({ gaps, inputs }) => gaps.length > 0 && inputs.some((input) => read.has(input)))
      .map((job) => job.id),
  );
}

/** What the logs alone would call unused, and is in use if the doubts are right. */
async function doubtfulAmong(
  { stewards }: Context,
  records: readonly DatasetRecord[],
  logged: Liveness,
  assumed: Liveness,
): Promise<Map<DatasetId, DoubtfulDataset>> {
  const doubtful = new Map<DatasetId, DoubtfulDataset>();
  await forEachGivingWay(records, (record) => {
    const { id } = record;
    const [isAssumed, isLogged] = [assumed.liveColumns(id), logged.liveColumns(id)];
    const columns = record.columns.flatMap(({ name }) => (isAssumed(name) && !isLogged(name) ? name : []));
    if (!logged.live.has(id)) doubtful.set(id, stewards.summarise(record));
    else if (columns.length > 0) doubtful.set(id, { ...stewards.summarise(record), columns });
  });
  return doubtful;
}

/** The blind spots of the doubts that made a difference to the answer. */
async function explained(doubts: readonly Doubt[], doubtful: ReadonlySet<DatasetId>): Promise<Gap[]> {
  const gaps: Gap[] = [];
  for (const { reads, explain } of doubts)
    if (reads.some(({ dataset }) => doubtful.has(dataset))) gaps.push(...(await explain(doubtful)));
  return gaps;
}

function windowText({ from, to }: UsageWindow): string {
  return from === undefined ? `up to ${to.slice(0, 10)}` : `from ${from.slice(0, 10)} to ${to.slice(0, 10)}`;
}

/** Where there were reads, the filters have left them out. */
function silenceOf(
  window: UsageWindow,
  last: { readonly lastAt?: string } | undefined,
  source: Usage["source"],
): string {
  const what = source === "log" ? "No logged query read it" : "Nobody viewed it";
  if (!last) return `${what} ${windowText(window)}.`;
  return `Its only reads ${windowText(window)} are old or ignored${last.lastAt ? `: the last was on ${last.lastAt.slice(0, 10)}` : ""}.`;
}

function describeDataset(
  { graph, stewards }: Context,
  record: DatasetRecord,
  { usage }: Liveness,
): UnusedDataset[] {
  const own = usage.get(record.id);
  if (!own) return [];
  const writers = graph.writers(record.id);
  const outputs = graph
    .readers(record.id)
    .flatMap(({ output }) =>
      output !== record.id && (usage.has(output) || isLookml(graph.dataset(output))) ? output : [],
    );
  const after = unique(outputs.map((id) => graph.dataset(id).name)).sort();
  const written = writers
    .flatMap(({ origins, lastSeen }) =>
      origins.some((origin) => origin === "log" || origin === "run") ? lastSeen : [],
    )
    .sort()
    .at(-1);
  const evidence = [
    silenceOf(own.window, own.count > 0 ? own : undefined, own.source),
    after.length === 0 ? "Nothing is made from it." : "All that is made from it is unused too.",
    ...(written ? [`It was last written on ${written.slice(0, 10)}.`] : []),
  ];
  const jobs = uniqueBy(
    writers.map(({ job }) => job),
    nameKey,
  );
  const at = writers.find(({ origin }) => origin === "code")?.at ?? record.at;
  return [{ ...stewards.summarise(record), after, jobs, evidence, window: own.window, ...(at && { at }) }];
}

/** The unused columns of one dataset that is in use. */
interface IdleColumns {
  readonly record: DatasetRecord;
  readonly names: readonly string[];
}

/** A page counts columns, and may begin and end within a dataset. */
function pageOfColumns(
  idle: readonly IdleColumns[],
  { offset = 0, limit = Number.POSITIVE_INFINITY }: UnusedFilters,
): IdleColumns[] {
  let before = 0;
  return idle.flatMap(({ record, names }) => {
    const shown = names.slice(Math.max(offset - before, 0), Math.max(offset + limit - before, 0));
    before += names.length;
    return shown.length > 0 ? { record, names: shown } : [];
  });
}

function describeColumns(
  { graph, stewards }: Context,
  { record, names }: IdleColumns,
  own: Usage | undefined,
): UnusedColumn[] {
  if (!own) return [];
  const summary = stewards.summarise(record);
  return names.map((name) => {
    const reads = graph.nodesAt(record.id, name).flatMap(({ id }) => graph.reads(id));
    const naming = reads.filter(
      ({ derivation }) => graph.dataset(graph.derivation(derivation).output).kind !== "test",
    );
    const namedBy = uniqueBy(
      naming.map(({ derivation, at }) => ({ job: graph.derivation(derivation).job, ...(at && { at }) })),
      ({ job }) => nameKey(job),
    ).sort((a, b) => compareText(a.job.name, b.job.name));
    const evidence = [
      silenceOf(
        own.window,
        own.columns.find(({ column }) => column === name),
        own.source,
      ),
      "Nothing that is in use depends on it.",
    ];
    return { ...summary, column: name, namedBy, evidence, window: own.window };
  });
}

function pipelinesOf(
  graph: LineageGraph,
  dead: readonly DatasetRecord[],
  sourcesOf: (id: DatasetId) => readonly DatasetId[],
  all: readonly DatasetRecord[],
): UnusedPipeline[] {
  const ids = new Set(dead.map(({ id }) => id));
  const joined = new Map<DatasetId, DatasetId[]>();
  for (const id of ids) {
    for (const source of sourcesOf(id).filter((each) => ids.has(each))) {
      append(joined, id, source);
      append(joined, source, id);
    }
  }
  if (joined.size === 0) return [];
  const groupOf = new Map<DatasetId, DatasetId>();
  for (const first of ids)
    if (!groupOf.has(first))
      for (const id of reachable([first], (each) => joined.get(each) ?? [])) groupOf.set(id, first);
  const jobsOf = (records: readonly DatasetRecord[]): UnusedPipeline["jobs"] =>
    uniqueBy(
      records.flatMap(({ id }) => graph.writers(id).map(({ job }) => job)),
      nameKey,
    );
  const needed = new Set(jobsOf(all.filter(({ id }) => !ids.has(id))).map(nameKey));
  return [...groupBy(dead, ({ id }) => groupOf.get(id)).values()]
    .filter((group) => group.length > 1)
    .sort((a, b) => b.length - a.length)
    .map((group) => ({
      datasets: group.map(({ namespace, name }) => ({ namespace, name })),
      jobs: jobsOf(group).filter((job) => !needed.has(nameKey(job))),
    }));
}

function missingUsage(
  unjudged: readonly DatasetRecord[],
  { usage, omissions }: Liveness,
  since: string | undefined,
): Gap[] {
  const period = since ? ` since ${since.slice(0, 10)}` : "";
  const fixFor = (omits: Omission | undefined): string =>
    omits
      ? OMISSION_FIXES[omits]
      : "Scan a query log that holds the warehouse's SELECTs, with the same namespace.";
  if (usage.size === 0) {
    const [omits] = omissions.values();
    const message = `There is no ${omits ? "complete " : ""}usage data${period}, so nothing can be called unused.`;
    return [{ code: "no-usage", message, fix: fixFor(omits) }];
  }
  return [...groupBy(unjudged, ({ namespace }) => namespace)].map(([namespace, { length }]) => ({
    code: "no-usage",
    message: `No log covers ${length} ${length === 1 ? "table" : "tables"} in ${namespace}, so ${length === 1 ? "it" : "they"} and all upstream count as used.`,
    fix: fixFor(omissions.get(namespace)),
  }));
}

/** Only Databricks's lineage tables, which also see beneath views, have the reads of every kind of compute. */
function partialHistories(
  items: readonly { readonly namespace: string; readonly window: UsageWindow }[],
): Gap[] {
  const partial = items.filter(
    ({ namespace, window }) => dialectOfNamespace(namespace) === "databricks" && !window.beneathViews,
  );
  return uniqueBy(partial, ({ namespace }) => namespace).map(({ namespace }) => ({
    code: "partial-log",
    message: `The query history of ${namespace} leaves out notebooks and jobs that run on classic clusters.`,
    fix: "Scan system.access.column_lineage for the same days before you retire anything.",
  }));
}

function shortWindows(items: readonly { readonly namespace: string; readonly window: UsageWindow }[]): Gap[] {
  const short = items.filter(({ window }) => (window.days ?? 0) < SHORT_WINDOW);
  return uniqueBy(short, ({ namespace }) => namespace).map(({ namespace, window: { days } }) => ({
    code: "short-window",
    message: `The usage data of ${namespace} covers ${days === undefined ? "an unknown time" : `only ${days} ${days === 1 ? "day" : "days"}`}, so it may miss what runs monthly or yearly.`,
    fix: "Scan a longer log before you retire anything.",
  }));
}
