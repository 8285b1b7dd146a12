import type { DatasetId } from "../../model/graph.js";
import {
  append,
  compareText,
  ensure,
  groupBy,
  unique,
  withoutBlanks,
} from "../../model/knowledge/collections.js";
import { ofType } from "../../model/knowledge/mention.js";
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
import type { Dataset, DatasetIndex } from "./datasets.js";
import { droppedAt } from "./describe.js";
import { iso, type Snapshot } from "./snapshot.js";
import { inputIdsOf } from "./writers.js";

const READINGS = "select name_id, fact_id, body from readings where name_id in ? order by fact_id, name_id";

export class StoredUsage implements UsageLog {
  private coverage?: LogCoverage[];
  private readonly counts = new Map<string, Counts>();
  private readonly found = new Map<Dataset, Reading[]>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly index: DatasetIndex,
  ) {}

  of(ids: readonly DatasetId[]): Promise<(Usage | undefined)[]> {
    return this.snapshot.turns.take(async () => {
      await this.load(this.index.withIds(ids));
      return ids.map((id) => this.index.withIds([id]).map((dataset) => this.usageOf(dataset))[0]);
    });
  }

  readings(ids: readonly DatasetId[]): Promise<Reading[]> {
    return this.snapshot.turns.take(async () => {
      const datasets = this.index.withIds(unique(ids));
      await this.load(datasets);
      return datasets.flatMap((dataset) => this.found.get(dataset) ?? []);
    });
  }

  private usageOf(dataset: Dataset): Usage | undefined {
    const readings = this.found.get(dataset) ?? [];
    const covering = windowOf(this.logsOf(dataset, false));
    const sampled = readings.length > 0 ? windowOf(this.logsOf(dataset, true)) : undefined;
    // Only some queries say which dashboard ran them, but those of one dashboard all do.
    const isTagged = dataset.record?.kind === "dashboard" || dataset.record?.kind === "report";
    const omits = covering ? undefined : this.logsOf(dataset, true).find((log) => log.omits)?.omits;
    const window =
      covering || isTagged
        ? (sampled ?? covering)
        : sampled && withoutBlanks({ ...sampled, sample: true, omits });
    const stated = statedUsage(dataset);
    if (!window || (stated && readings.length === 0)) return stated;
    const createdAt = creationTime(dataset);
    const logged = {
      ...{ source: "log" as const, ...totalOf(readings), window, columns: columnsOf(readings) },
      ...(createdAt && { createdAt }),
    };
    return stated && (stated.lastAt ?? "") > (logged.lastAt ?? "") ? stated : logged;
  }

  /** The exports in which a read of it would show. */
  private logsOf({ identity, record }: Dataset, wasRead: boolean): LogCoverage[] {
    const all = (this.coverage ?? []).filter(({ sample }) => wasRead || !sample);
    if (!wasRead && record?.kind !== "table" && record?.kind !== "view") return [];
    const qualified = identity.names.filter(({ name }) => name.split(".").length > 2);
    const own = all.filter(({ namespace, environment, databases }) =>
      (qualified.length > 0 ? qualified : identity.names).some(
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

  private async load(datasets: readonly Dataset[]): Promise<void> {
    const { snapshot, index } = this;
    this.coverage ??= bodies<LogCoverage>(await snapshot.ask("select body from coverage"))
      .filter(({ from, to }) => (from ?? to) <= snapshot.at)
      .map((log) => ({ ...log, to: Math.min(log.to, snapshot.at) }));
    const due = unique(datasets).filter((dataset) => !this.found.has(dataset));
    if (due.length === 0 || this.coverage.length === 0) return;
    await index.describe(due);
    const byName = await inputIdsOf(index, due);
    for (const dataset of due) for (const id of dashboardIds(dataset)) append(byName, id, dataset);
    const rows = await snapshot.ask<{ name_id: string; fact_id: string; body: string }>(READINGS, [
      ...byName.keys(),
    ]);
    await this.loadCounts(unique(rows.map((row) => row.fact_id)).filter((id) => !this.counts.has(id)));
    for (const dataset of due) this.found.set(dataset, []);
    const ends = new Map<Dataset, number>();
    for (const { name_id, fact_id, body } of rows) {
      const { name, columns, ...rest } = unpackReading(body);
      for (const dataset of unique(byName.get(name_id) ?? [])) {
        const end = ensure(ends, dataset, () => endOf(this.logsOf(dataset, true)));
        const tally = this.counts.get(fact_id)?.tally(end);
        if (!tally?.count) continue;
        const isCertain = name.namespace === "" || index.surelyMeans(name, dataset);
        append(this.found, dataset, {
          ...{ ...rest, dataset: dataset.id, query: fact_id, tally, recentFrom: iso(end - RECENT) },
          certainty: isCertain ? rest.certainty : "possible",
          columns: columns.map((each) => ({
            ...each,
            column: index.node(dataset, each.column).column ?? ANY_COLUMN,
          })),
        });
      }
    }
  }

  private async loadCounts(facts: readonly string[]): Promise<void> {
    const { snapshot, counts } = this;
    type Stored = { fact_id: string; body: string };
    for (const row of await snapshot.ask<Stored>("select * from tallies where fact_id in ?", facts)) {
      const stored = new Counts(row.body);
      counts.set(row.fact_id, snapshot.at === NOW ? stored : stored.undated());
    }
    if (snapshot.at === NOW) return;
    const past = "select fact_id, body from executions where fact_id in ? and period <= @at";
    for (const { fact_id, body } of await snapshot.ask<Stored>(past, facts)) {
      for (const run of unpackRuns(JSON.parse(body)))
        if (run.at <= snapshot.at) counts.get(fact_id)?.add(run);
    }
  }
}

/** A query's tag names a dashboard by its name, its id or its title. */
function dashboardIds({ record }: Dataset): string[] {
  if (record?.kind !== "dashboard" && record?.kind !== "report") return [];
  const names = [record.name, ...record.labels].map((name) =>
    name.toLowerCase().replace(/^.*dashboard[:.]/, ""),
  );
  return unique(names).map((name) => nameId({ namespace: "", name }));
}

function endOf(logs: readonly LogCoverage[]): number {
  return logs.reduce((end, { to }) => Math.max(end, to), 0);
}

function creationTime({ identity }: Dataset): string | undefined {
  const times = ofType(identity.mentions, "report").flatMap(({ mention, confirmed }) =>
    mention.inferred && mention.lifecycle === "CREATE" ? (confirmed ?? []) : [],
  );
  return times.length > 0 && droppedAt(identity) === undefined ? iso(Math.min(...times)) : undefined;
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

function statedUsage({ identity }: Dataset): Usage | undefined {
  const said = ofType(identity.mentions, "profile").filter(({ mention }) => mention.usage);
  const [latest] = said.sort((a, b) => b.seen - a.seen || compareText(a.id, b.id));
  if (!latest?.mention.usage) return undefined;
  const { count, lastAt, since, until = iso(latest.seen) } = latest.mention.usage;
  const [from, to] = [Date.parse(since ?? ""), Date.parse(until)];
  // A total says little of lately, so it is spread evenly over its time.
  const share = to - from > RECENT ? RECENT / (to - from) : 1;
  const isIdle = Date.parse(lastAt ?? until) <= to - RECENT;
  return withoutBlanks({
    ...{ source: "stated" as const, count, recent: isIdle ? 0 : Math.ceil(count * share), lastAt, users: [] },
    window: withoutBlanks({ from: since, to: until, days: Math.ceil((to - from) / DAY) || undefined }),
    columns: [],
  });
}
