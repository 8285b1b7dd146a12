import { nameIdsOf } from "../../graph/datasets.js";
import type { IndexedGraph } from "../../graph/indexed-graph.js";
import type { Activity, ActivityWindow, Touch } from "../../model/activity.js";
import type { QualifiedName } from "../../model/dataset.js";
import type { DatasetId } from "../../model/graph.js";
import type {
  DatasetStatus,
  DatasetVersion,
  DescribedAt,
  EventFilter,
  EventRecord,
  Facets,
  History,
  JobFilter,
  JobRecord,
  JobSql,
  JobVersion,
  NamespaceRecord,
  Page,
  Paging,
  QualityResult,
  RefusedEvent,
  RunFilter,
  RunRecord,
  SchemaVersion,
} from "../../model/history.js";
import type { Suspect } from "../../model/incident.js";
import { compareText, groupBy, unique } from "../../model/knowledge/collections.js";
import { uuidOf } from "../../model/knowledge/digest.js";
import { ofType } from "../../model/knowledge/mention.js";
import { jobId, nameKey } from "../../model/knowledge/names.js";
import type { EdgeReview, Intake } from "../../model/trust.js";
import { indexKey } from "../database/database.js";
import { NOW } from "../database/schema.js";
import { suspectsAt } from "../incidents.js";
import { activitiesOf, readsOf } from "./activity.js";
import { type Dataset, DatasetIndex } from "./datasets.js";
import { shownName } from "./describe.js";
import { eventsOfClaims, eventsOfRuns, mergeFacets } from "./facets.js";
import type { HistoryCache } from "./history-cache.js";
import { edgeReviews, intakeOf, lastHeardFrom } from "./intake.js";
import { Jobs } from "./jobs.js";
import { type Condition, mapPage, pageOf, queryPage, when } from "./paging.js";
import {
  claimsOn,
  claimsSaying,
  findRuns,
  isNameOf,
  runsWithKeys,
  stemsOfRunsWithoutOutput,
} from "./runs.js";
import { timelinesOf } from "./schema-versions.js";
import { iso, Snapshot, timeOf } from "./snapshot.js";
import { describedAt, measurementsOf, qualityIn, statusOf } from "./status.js";
import { StoredUsage } from "./usage.js";
import { Writers } from "./writers.js";

export class StoredHistory implements History {
  readonly usage: StoredUsage;
  private readonly index: DatasetIndex;
  private readonly jobIndex: Jobs;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly graph: IndexedGraph,
    private readonly cache: HistoryCache,
  ) {
    this.index = new DatasetIndex(snapshot, (key) => graph.datasets.idOf(key));
    this.usage = new StoredUsage(snapshot, graph, cache);
    this.jobIndex = new Jobs(snapshot, this.index, new Writers(snapshot, this.index));
  }

  namespaces(): Promise<NamespaceRecord[]> {
    return this.snapshot.turns.take(async () => {
      const { at } = this.snapshot;
      const ofDatasets = (await this.index.all()).map(({ identity }) => ({
        name: shownName(identity, at).namespace,
        times: identity.mentions.map(({ seen }) => seen).filter((time) => time > 0 && time <= at),
      }));
      const all = [...ofDatasets, ...(await this.jobIndex.namespaces())].filter(({ name }) => name !== "");
      return [...groupBy(all, ({ name }) => name)]
        .map(([name, members]) => {
          const times = members.flatMap((member) => member.times).sort((a, b) => a - b);
          return { name, createdAt: iso(times[0] ?? 0), updatedAt: iso(times.at(-1) ?? 0) };
        })
        .sort((left, right) => compareText(left.name, right.name));
    });
  }

  jobs(filter: JobFilter & Paging = {}): Promise<Page<JobRecord>> {
    return this.snapshot.turns.take(() => this.jobIndex.find(filter));
  }

  jobsNamed(names: readonly QualifiedName[]): Promise<JobRecord[]> {
    return this.snapshot.turns.take(() => this.jobIndex.named(names));
  }

  sqlOf(job: QualifiedName): Promise<JobSql | undefined> {
    return this.jobIndex.sqlOf(job);
  }

  jobVersions(job: QualifiedName, paging: Paging = {}): Promise<Page<JobVersion>> {
    return this.jobIndex.versions(job, paging);
  }

  async runs(filter: RunFilter & Paging = {}): Promise<Page<RunRecord>> {
    const claimLists: string[][] = [];
    for (const side of ["writing", "reading"] as const) {
      const id = filter[side];
      if (id !== undefined) claimLists.push(await claimsOn(this.snapshot, side, await this.resolve([id])));
    }
    return findRuns(this.snapshot, filter, claimLists);
  }

  async run(id: string): Promise<RunRecord | undefined> {
    return (await runsWithKeys(this.snapshot, [indexKey(id)])).get(indexKey(id));
  }

  statusOf(datasets: readonly DatasetId[]): Promise<DatasetStatus[]> {
    return statusOf(
      this.snapshot,
      datasets.map((id) => this.graph.datasets.entry(id)),
      this.cache.statuses,
    );
  }

  async describedAt(datasets: readonly DatasetId[]): Promise<DescribedAt[]> {
    return describedAt(this.snapshot, await this.resolve(datasets));
  }

  async schemaVersions(id: DatasetId, paging: Paging = {}): Promise<Page<SchemaVersion>> {
    const versions = await this.versionsOf(await this.resolve([id]));
    // The version in force when the window opens belongs to it.
    const inWindow = versions.filter((_, index) => {
      const next = versions[index + 1];
      return !next || timeOf(next.since) > this.snapshot.since;
    });
    return pageOf(inWindow.reverse(), paging);
  }

  async observedSchemas(id: DatasetId): Promise<readonly SchemaVersion[]> {
    const [timeline] = (await timelinesOf(this.snapshot, await this.resolve([id]), "observed")).values();
    return timeline?.versions ?? [];
  }

  async datasetVersions(id: DatasetId, paging: Paging = {}): Promise<Page<DatasetVersion>> {
    const datasets = await this.resolve([id]);
    const isOwn = isNameOf(datasets);
    const schemas = await this.versionsOf(datasets);
    const claims = await claimsOn(this.snapshot, "writing", datasets);
    const runs = await findRuns(
      this.snapshot,
      { ...paging, state: "COMPLETE" },
      [claims],
      "ended_at desc, id desc",
    );
    return mapPage(runs, (run) => {
      const { namespace = "", name = "", ...measures } = run.outputs.find(isOwn) ?? {};
      const createdAt = run.endedAt ?? run.updatedAt;
      const columns = schemas.findLast(({ since }) => since <= createdAt)?.columns ?? [];
      return { id: uuidOf(run.id + nameKey({ namespace, name })), createdAt, run, columns, ...measures };
    });
  }

  async qualityResults(id: DatasetId, paging: Paging = {}): Promise<Page<QualityResult>> {
    const names = nameIdsOf(this.graph.datasets.entry(id));
    const measurements = await measurementsOf(this.snapshot, names, Number.MAX_SAFE_INTEGER);
    return pageOf(qualityIn(measurements.filter(({ at }) => at >= this.snapshot.since)), paging);
  }

  async activitiesOf(ids: readonly DatasetId[], window: ActivityWindow): Promise<Activity[]> {
    await this.resolve(ids);
    const known = ids.filter((id) => this.index.withIds([id]).length > 0);
    const found = await activitiesOf(this.within(window), this.index.withIds(known), window.limit);
    const byId = new Map(known.map((id, index) => [id, found[index]]));
    return ids.map((id) => byId.get(id) ?? { writes: [], readings: [], schemas: [], revisions: [] });
  }

  async readsOf(id: DatasetId, window: ActivityWindow): Promise<Touch[]> {
    const [dataset] = await this.resolve([id]);
    return dataset ? readsOf(this.within(window), dataset, window.limit) : [];
  }

  async mayBeReadWithoutOutput(ids: readonly DatasetId[]): Promise<readonly DatasetId[]> {
    if (ids.length === 0) return ids;
    const stems = await stemsOfRunsWithoutOutput(this.snapshot);
    return ids.filter((id) =>
      this.graph.datasets.entry(id).wiring.stems.some((stem) => stems.has(indexKey(stem))),
    );
  }

  async prunedBefore(): Promise<string | undefined> {
    const sql = "select horizon from prunings order by horizon desc limit 1";
    const [last] = await this.snapshot.ask<{ horizon: number }>(sql);
    return last && iso(last.horizon);
  }

  async lastEventTime(): Promise<string | undefined> {
    const sql = "select at from events where at <= @at order by at desc limit 1";
    const [last] = await this.snapshot.ask<{ at: number }>(sql);
    return last && iso(last.at);
  }

  suspects(): Promise<Suspect[]> {
    return suspectsAt(this.snapshot);
  }

  edgeReviews(): Promise<EdgeReview[]> {
    return edgeReviews(this.snapshot);
  }

  lastHeardFrom(isWanted: (namespace: string) => boolean): Promise<Map<string, string>> {
    return lastHeardFrom(this.snapshot, isWanted);
  }

  intake(): Promise<Intake> {
    return intakeOf(this.snapshot);
  }

  async runFacets(id: string): Promise<{ readonly run: Facets; readonly job: Facets }> {
    const events = await eventsOfRuns(this.snapshot, [indexKey(id)]);
    return { run: mergeFacets(events.map(({ run }) => run)), job: mergeFacets(events.map(({ job }) => job)) };
  }

  async jobFacets(job: QualifiedName): Promise<Facets> {
    const claims = await this.snapshot.ask<{ id: string }>(
      "select id from facts where job_id = ?",
      jobId(job),
    );
    const events = await eventsOfClaims(
      this.snapshot,
      claims.map(({ id }) => id),
    );
    return mergeFacets(events.map((event) => event.job));
  }

  async datasetFacets(id: DatasetId): Promise<Facets> {
    const datasets = await this.resolve([id]);
    const reports = datasets.flatMap(({ identity }) =>
      ofType(identity.mentions, "report").map((each) => each.id),
    );
    const claims = unique((await claimsSaying(this.snapshot, reports)).map(({ claim }) => claim));
    const events = await eventsOfClaims(this.snapshot, claims);
    const all = events.flatMap(({ dataset, inputs, outputs }) => [dataset, inputs, outputs].flat());
    return mergeFacets(all.filter(isNameOf(datasets)));
  }

  async events(filter: EventFilter & Paging = {}): Promise<Page<EventRecord>> {
    const where: Condition[] = [
      ["at <= @at and at >= ?", this.snapshot.since],
      when(filter.runId, (id) => ["run_id = ?", indexKey(id)]),
      when(filter.after, (time) => ["at >= ?", timeOf(time)]),
      when(filter.before, (time) => ["at < ?", timeOf(time)]),
    ];
    const orderBy = filter.oldestFirst ? "at, id" : "at desc, id desc";
    const query = { select: "at, received_at, body", from: "events", where, orderBy };
    const page = await queryPage<{ at: number; received_at: number; body: string }>(
      this.snapshot,
      query,
      filter,
    );
    return mapPage(page, (row) => ({
      time: iso(row.at),
      receivedAt: iso(row.received_at),
      event: JSON.parse(row.body),
    }));
  }

  async refusedEvents(paging: Paging = {}): Promise<Page<RefusedEvent>> {
    const query = {
      select: "received_at, body",
      from: "refusals",
      where: [],
      orderBy: "received_at desc, id",
    };
    const page = await queryPage<{ received_at: number; body: string }>(this.snapshot, query, paging);
    return mapPage(page, (row) => ({ receivedAt: iso(row.received_at), ...JSON.parse(row.body) }));
  }

  /** The graph's datasets, with all that is said of them. */
  private resolve(ids: readonly DatasetId[]): Promise<Dataset[]> {
    return this.snapshot.turns.take(async () => {
      await this.index.inFamilies(ids.flatMap((id) => this.graph.datasets.entry(id).wiring.stems));
      return this.index.withIds(ids);
    });
  }

  private within({ until, since }: ActivityWindow): Snapshot {
    const { session, at } = this.snapshot;
    return new Snapshot(session, { asOf: until ?? (at === NOW ? undefined : iso(at)), since });
  }

  private async versionsOf(datasets: readonly Dataset[]): Promise<readonly SchemaVersion[]> {
    const [timeline] = (await timelinesOf(this.snapshot, datasets)).values();
    return timeline?.versions ?? [];
  }
}
