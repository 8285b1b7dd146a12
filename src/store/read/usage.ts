import { type Entry, nameIdsOf } from "../../graph/datasets.js";
import type { IndexedGraph } from "../../graph/indexed-graph.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { append, compareText, unique, uniqueBy, type Writable } from "../../model/knowledge/collections.js";
import { nameId } from "../../model/knowledge/names.js";
import { unpackRuns } from "../../model/knowledge/runs.js";
import { sumOver, totalOf } from "../../model/knowledge/tallies.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { ColumnUsage, Reading, Usage, UsageLog, UsageTotal } from "../../model/usage.js";
import { NOW } from "../database/schema.js";
import { unpackReading } from "../packed-rows.js";
import { Counts, HOURS_IN_WEEK } from "../tally.js";
import { Coverage, type Windows } from "./log-coverage.js";
import type { Snapshot } from "./snapshot.js";

const DATASETS_AT_ONCE = 2000;
const READINGS = "select name_id, fact_id, body from readings where name_id in ? order by fact_id, name_id";

/** What has been read of the logs. It lasts until they change. */
export interface UsageCache {
  readonly coverage: Coverage;
  /** By dataset. Each holds for as long as the dataset's record and wiring do. */
  readonly found: (Found | undefined)[];
}

interface Found extends Pick<Entry, "record" | "wiring"> {
  readonly windows: Windows;
  readonly readings: Reading[];
  /** Those of each reading. */
  readonly hours: ReadonlyMap<number, number>[];
  /** Each is worked out when it is first asked for, and is null if nothing is known. */
  total: UsageTotal | null | undefined;
  usage: Usage | null | undefined;
}

export class StoredUsage implements UsageLog {
  constructor(
    private readonly snapshot: Snapshot,
    private readonly graph: IndexedGraph,
    private readonly cache: { usage: UsageCache | undefined },
  ) {}

  of(ids: readonly DatasetId[]): Promise<(Usage | undefined)[]> {
    return this.each(ids, (found) => {
      if (found.usage === undefined) found.usage = withDetails(found);
      return found.usage;
    });
  }

  totals(ids: readonly DatasetId[]): Promise<(UsageTotal | undefined)[]> {
    return this.each(ids, totalIn);
  }

  async readings(ids: readonly DatasetId[]): Promise<Reading[]> {
    const found = await this.load(ids);
    const all: Reading[] = [];
    for (const id of new Set(ids.filter((each) => found[each]?.readings.length)))
      for (const reading of found[id]?.readings ?? []) all.push(reading);
    return all;
  }

  private async each<Result>(
    ids: readonly DatasetId[],
    take: (found: Found) => Result | null,
  ): Promise<(Result | Usage | undefined)[]> {
    const found = await this.load(ids);
    return ids.map((id) => {
      const own = found[id];
      return own ? (take(own) ?? undefined) : this.graph.datasets.entry(id).wiring.history.statedUsage;
    });
  }

  private async load(ids: readonly DatasetId[]): Promise<UsageCache["found"]> {
    const { snapshot, graph } = this;
    this.cache.usage ??= { coverage: await Coverage.read(snapshot), found: [] };
    const { coverage, found } = this.cache.usage;
    const due = new Set<Entry>();
    for (const id of coverage.logs.length > 0 ? ids : []) {
      const entry = graph.datasets.entry(id);
      while (found.length <= id) found.push(undefined);
      if (found[id]?.record !== entry.record || found[id].wiring !== entry.wiring) due.add(entry);
    }
    const entries = [...due];
    for (let start = 0; start < entries.length; start += DATASETS_AT_ONCE)
      for (const own of await this.read(entries.slice(start, start + DATASETS_AT_ONCE), coverage))
        found[own.record.id] = own;
    return found;
  }

  private async read(entries: readonly Entry[], coverage: Coverage): Promise<Found[]> {
    const byName = new Map<string, { found: Found; isCertain: boolean }[]>();
    const all = entries.map((entry) => {
      const { record, wiring } = entry;
      const windows = coverage.windowsFor(entry);
      const found: Found = {
        record,
        wiring,
        windows,
        readings: [],
        hours: [],
        total: undefined,
        usage: undefined,
      };
      const own = [...nameIdsOf(entry), ...dashboardIds(record)].map((id) => [id, true] as const);
      for (const [id, isCertain] of uniqueBy([...own, ...(wiring.history.readAs ?? [])], ([id]) => id))
        append(byName, id, { found, isCertain });
      return found;
    });
    const rows = await this.snapshot.ask<{ name_id: string; fact_id: string; body: string }>(READINGS, [
      ...byName.keys(),
    ]);
    const countsByQuery = await this.countsOf(unique(rows.map((row) => row.fact_id)));
    const { nodes } = this.graph.adjacency;
    for (const { name_id, fact_id: query, body } of rows) {
      const counts = countsByQuery.get(query);
      const stored = unpackReading(body);
      for (const { found, isCertain } of byName.get(name_id) ?? []) {
        const { end, recentFrom } = found.windows;
        const tally = counts?.tally(end);
        if (!counts || !tally?.count) continue;
        const dataset = found.record.id;
        const columns = stored.columns.map(({ column, certainty, named }) => ({
          column: nodes.columnOf(nodes.spelled(dataset, column)) ?? ANY_COLUMN,
          certainty,
          named,
        }));
        const { gaps, stated, at } = stored;
        const certainty = isCertain ? stored.certainty : "possible";
        found.readings.push({ certainty, gaps, stated, at, dataset, query, tally, recentFrom, columns });
        found.hours.push(counts.hours);
      }
    }
    return all;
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

function totalIn(found: Found): UsageTotal | null {
  if (found.total === undefined) found.total = addUp(found) ?? null;
  return found.total;
}

function addUp({ readings, record, wiring, windows }: Found): UsageTotal | undefined {
  const { statedUsage: stated, createdAt } = wiring.history;
  // Only some queries say which dashboard ran them, but those of one dashboard all do.
  const isTagged = record.kind === "dashboard" || record.kind === "report";
  const isWhole = windows.complete !== undefined || isTagged;
  const window = readings.length === 0 ? windows.complete : isWhole ? windows.sampled : windows.asSample;
  if (!window || (stated && readings.length === 0)) return stated;
  const { count, recent, lastAt, users } = totalOf(readings);
  if (stated && (stated.lastAt ?? "") > (lastAt ?? "")) return stated;
  const total: Writable<UsageTotal> = { source: "log", count, recent, users, window };
  if (lastAt) total.lastAt = lastAt;
  if (createdAt) total.createdAt = createdAt;
  return total;
}

function withDetails(found: Found): Usage | null {
  const { readings, hours, wiring } = found;
  const total = totalIn(found);
  if (total?.source !== "log") return total && (wiring.history.statedUsage ?? null);
  const usage: Writable<Usage> = { ...total, columns: columnsOf(readings) };
  const timed = readings.flatMap(({ stated }, index) =>
    hours[index]?.size ? { stated, hours: hours[index] } : [],
  );
  if (timed.length > 0)
    usage.byHour = Array.from({ length: HOURS_IN_WEEK }, (_, hour) =>
      sumOver(timed, (each) => each.hours.get(hour) ?? 0),
    );
  return usage;
}

/** A query's tag names a dashboard by its name, its id or its title. */
function dashboardIds(record: DatasetRecord): string[] {
  if (record.kind !== "dashboard" && record.kind !== "report") return [];
  const names = [record.name, ...record.labels].map((name) =>
    name.toLowerCase().replace(/^.*dashboard[:.]/, ""),
  );
  return unique(names).map((name) => nameId({ namespace: "", name }));
}

function columnsOf(readings: readonly Reading[]): ColumnUsage[] {
  const byColumn = new Map<string, Reading[]>();
  for (const reading of readings)
    for (const column of new Set(reading.columns.map((each) => each.column)))
      append(byColumn, column, reading);
  return Array.from(byColumn, ([column, group]) => {
    const total = totalOf(group);
    return { column, ...total, users: total.users.map(({ user }) => user) };
  }).sort((a, b) => b.count - a.count || compareText(a.column, b.column));
}
