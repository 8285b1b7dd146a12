import { type Entry, nameIdsOf, namesAsGiven } from "../../graph/datasets.js";
import type { IndexedGraph } from "../../graph/indexed-graph.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import {
  append,
  compareText,
  ensure,
  groupBy,
  unique,
  uniqueBy,
  withoutBlanks,
} from "../../model/knowledge/collections.js";
import { environmentKey, nameId, namespaceKey } from "../../model/knowledge/names.js";
import { unpackRuns } from "../../model/knowledge/runs.js";
import { totalOf } from "../../model/knowledge/tallies.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { LogCoverage } from "../../model/query-log.js";
import type { ColumnUsage, Reading, Usage, UsageLog, UsageWindow } from "../../model/usage.js";
import { bodies } from "../database/database.js";
import { NOW } from "../database/schema.js";
import { unpackReading } from "../packed-rows.js";
import { Counts, DAY, RECENT } from "../tally.js";
import { iso, type Snapshot } from "./snapshot.js";

const DATASETS_AT_ONCE = 2000;
const READINGS = "select name_id, fact_id, body from readings where name_id in ? order by fact_id, name_id";

/** What has been read of the logs. It lasts until they change. */
export interface UsageCache {
  readonly coverage: readonly LogCoverage[];
  /** By dataset. Each holds for as long as the dataset's record and wiring do. */
  readonly found: Map<DatasetId, Found>;
}

interface Found extends Pick<Entry, "record" | "wiring"> {
  readonly readings: readonly Reading[];
  usage?: Usage | null;
}

export class StoredUsage implements UsageLog {
  constructor(
    private readonly snapshot: Snapshot,
    private readonly graph: IndexedGraph,
    private readonly cache: { usage: UsageCache | undefined },
  ) {}

  async of(ids: readonly DatasetId[]): Promise<(Usage | undefined)[]> {
    const { coverage, found } = await this.load(ids);
    return ids.map((id) => {
      const own = found.get(id);
      if (!own) return this.graph.datasets.entry(id).wiring.history.statedUsage;
      if (own.usage === undefined) own.usage = usageOf(own, coverage) ?? null;
      return own.usage ?? undefined;
    });
  }

  async readings(ids: readonly DatasetId[]): Promise<Reading[]> {
    const { found } = await this.load(ids);
    return unique(ids.filter((id) => found.get(id)?.readings.length)).flatMap(
      (id) => found.get(id)?.readings ?? [],
    );
  }

  private async load(ids: readonly DatasetId[]): Promise<UsageCache> {
    const { snapshot, graph } = this;
    this.cache.usage ??= { coverage: await readCoverage(snapshot), found: new Map() };
    const { coverage, found } = this.cache.usage;
    const due = new Set<Entry>();
    for (const id of coverage.length > 0 ? ids : []) {
      const [entry, known] = [graph.datasets.entry(id), found.get(id)];
      if (known?.record !== entry.record || known.wiring !== entry.wiring) due.add(entry);
    }
    const entries = [...due];
    for (let start = 0; start < entries.length; start += DATASETS_AT_ONCE) {
      const some = entries.slice(start, start + DATASETS_AT_ONCE);
      const readings = await this.readingsOf(some, coverage);
      for (const { id, record, wiring } of some)
        found.set(id, { record, wiring, readings: readings.get(id) ?? [] });
    }
    return { coverage, found };
  }

  private async readingsOf(
    entries: readonly Entry[],
    coverage: readonly LogCoverage[],
  ): Promise<Map<DatasetId, Reading[]>> {
    const byName = new Map<string, { entry: Entry; isCertain: boolean }[]>();
    for (const entry of entries) {
      const own = [...nameIdsOf(entry), ...dashboardIds(entry.record)].map((id) => [id, true] as const);
      for (const [id, isCertain] of uniqueBy([...own, ...(entry.wiring.history.readAs ?? [])], ([id]) => id))
        append(byName, id, { entry, isCertain });
    }
    const rows = await this.snapshot.ask<{ name_id: string; fact_id: string; body: string }>(READINGS, [
      ...byName.keys(),
    ]);
    const counts = await this.countsOf(unique(rows.map((row) => row.fact_id)));
    const { nodes } = this.graph.adjacency;
    const ends = new Map<Entry, { end: number; recentFrom: string }>();
    const readings = new Map<DatasetId, Reading[]>();
    for (const { name_id, fact_id, body } of rows) {
      const { name: _, columns, ...rest } = unpackReading(body);
      for (const { entry, isCertain } of byName.get(name_id) ?? []) {
        const { end, recentFrom } = ensure(ends, entry, () => {
          const last = endOf(logsOf(entry, coverage, true));
          return { end: last, recentFrom: iso(last - RECENT) };
        });
        const tally = counts.get(fact_id)?.tally(end);
        if (!tally?.count) continue;
        append(readings, entry.id, {
          ...{ ...rest, dataset: entry.id, query: fact_id, tally, recentFrom },
          certainty: isCertain ? rest.certainty : "possible",
          columns: columns.map((each) => ({
            ...each,
            column: nodes.columnOf(nodes.spelled(entry.id, each.column)) ?? ANY_COLUMN,
          })),
        });
      }
    }
    return readings;
  }

  private async countsOf(facts: readonly string[]): Promise<Map<string, Counts>> {
    const { snapshot } = this;
    const counts = new Map<string, Counts>();
    type Stored = { fact_id: string; body: string };
    for (const row of await snapshot.ask<Stored>("select * from tallies where fact_id in ?", facts)) {
      const stored = new Counts(row.body);
      counts.set(row.fact_id, snapshot.at === NOW ? stored : stored.undated());
    }
    if (snapshot.at === NOW) return counts;
    const past = "select fact_id, body from executions where fact_id in ? and period <= @at";
    for (const { fact_id, body } of await snapshot.ask<Stored>(past, facts)) {
      for (const run of unpackRuns(JSON.parse(body)))
        if (run.at <= snapshot.at) counts.get(fact_id)?.add(run);
    }
    return counts;
  }
}

async function readCoverage(snapshot: Snapshot): Promise<LogCoverage[]> {
  return bodies<LogCoverage>(await snapshot.ask("select body from coverage"))
    .filter(({ from, to }) => (from ?? to) <= snapshot.at)
    .map((log) => ({ ...log, to: Math.min(log.to, snapshot.at) }));
}

function usageOf(found: Found, coverage: readonly LogCoverage[]): Usage | undefined {
  const { readings, record, wiring } = found;
  const { statedUsage: stated, createdAt } = wiring.history;
  const covering = windowOf(logsOf(found, coverage, false));
  const sampled = readings.length > 0 ? windowOf(logsOf(found, coverage, true)) : undefined;
  // Only some queries say which dashboard ran them, but those of one dashboard all do.
  const isTagged = record.kind === "dashboard" || record.kind === "report";
  const omits = covering ? undefined : logsOf(found, coverage, true).find((log) => log.omits)?.omits;
  const window =
    covering || isTagged
      ? (sampled ?? covering)
      : sampled && withoutBlanks({ ...sampled, sample: true, omits });
  if (!window || (stated && readings.length === 0)) return stated;
  const logged = {
    ...{ source: "log" as const, ...totalOf(readings), window, columns: columnsOf(readings) },
    ...(createdAt && { createdAt }),
  };
  return stated && (stated.lastAt ?? "") > (logged.lastAt ?? "") ? stated : logged;
}

/** The exports in which a read of it would show. */
function logsOf(
  entry: Pick<Entry, "record" | "wiring">,
  coverage: readonly LogCoverage[],
  wasRead: boolean,
): LogCoverage[] {
  const [{ record }, names] = [entry, namesAsGiven(entry)];
  const all = coverage.filter(({ sample }) => wasRead || !sample);
  if (!wasRead && record.kind !== "table" && record.kind !== "view") return [];
  const qualified = names.filter(({ name }) => name.split(".").length > 2);
  const own = all.filter(({ namespace, environment, databases }) =>
    (qualified.length > 0 ? qualified : names).some(
      (name) =>
        namespaceKey(name.namespace) === namespaceKey(namespace) &&
        environmentKey(name.environment) === environmentKey(environment) &&
        (qualified.length === 0 ||
          databases.length === 0 ||
          databases.includes(name.name.toLowerCase().split(".")[0] ?? "")),
    ),
  );
  return own.length === 0 && wasRead ? all : own;
}

/** A query's tag names a dashboard by its name, its id or its title. */
function dashboardIds(record: DatasetRecord): string[] {
  if (record.kind !== "dashboard" && record.kind !== "report") return [];
  const names = [record.name, ...record.labels].map((name) =>
    name.toLowerCase().replace(/^.*dashboard[:.]/, ""),
  );
  return unique(names).map((name) => nameId({ namespace: "", name }));
}

function endOf(logs: readonly LogCoverage[]): number {
  return logs.reduce((end, { to }) => Math.max(end, to), 0);
}

/** A short export that sees beneath views says little of a long one that does not. Their ends may differ by a day. */
function windowOf(logs: readonly LogCoverage[]): UsageWindow | undefined {
  const [all, seeing] = [spanOf(logs), spanOf(logs.filter((log) => log.beneathViews))];
  return all && seeing && (seeing.days ?? 0) >= (all.days ?? 0) - 1 ? { ...all, beneathViews: true } : all;
}

function spanOf(logs: readonly LogCoverage[]): UsageWindow | undefined {
  if (logs.length === 0) return undefined;
  const spans = logs
    .flatMap(({ from, to }) => (from === undefined ? [] : { from, to }))
    .sort((a, b) => a.from - b.from);
  const to = iso(endOf(logs));
  if (!spans[0]) return { to };
  let [days, counted] = [0, -Infinity];
  for (const span of spans) {
    const last = Math.floor(span.to / DAY);
    days += Math.max(0, last - Math.max(counted, Math.floor(span.from / DAY) - 1));
    counted = Math.max(counted, last);
  }
  return { from: iso(spans[0].from), to, days };
}

function columnsOf(readings: readonly Reading[]): ColumnUsage[] {
  const reads = readings.flatMap((reading) =>
    unique(reading.columns.map(({ column }) => column)).map((column) => ({ column, reading })),
  );
  return [...groupBy(reads, ({ column }) => column)]
    .map(([column, group]) => {
      const { byHour: _, users, ...total } = totalOf(group.map(({ reading }) => reading));
      return { column, ...total, users: users.map(({ user }) => user) };
    })
    .sort((a, b) => b.count - a.count || compareText(a.column, b.column));
}
