import type { Activity, ActivityWindow, Touch } from "./activity.js";
import type { Column, QualifiedName } from "./dataset.js";
import type { DatasetId } from "./graph.js";
import type { Suspect } from "./incident.js";
import type { Origin, SqlText } from "./observation.js";
import type { Assertion, Freshness, Lifecycle, Measures, ReportedJob, RunDetails } from "./run.js";
import type { EdgeReview, Intake } from "./trust.js";
import type { UsageLog } from "./usage.js";

export interface Paging {
  /** 100 by default. */
  readonly limit?: number;
  readonly offset?: number;
}

export interface Page<Item> {
  readonly items: Item[];
  readonly total: number;
}

/** NEW: only events of type OTHER have come. */
export type RunState = "NEW" | "RUNNING" | "COMPLETE" | "FAIL" | "ABORT";

/** A dataset of a run, by the name that the run gave it. */
export interface RunDataset extends QualifiedName, Measures {
  readonly lifecycle?: Lifecycle;
}

export interface RunRecord extends RunDetails {
  readonly id: string;
  readonly job: QualifiedName;
  readonly state: RunState;
  /** The times of its first and last events. */
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly startedAt?: string;
  readonly endedAt?: string;
  readonly environment?: string;
  /** The `version` of the job that ran. */
  readonly jobVersion: string;
  readonly inputs: readonly RunDataset[];
  readonly outputs: readonly RunDataset[];
}

/** A job from scanned code or from events. `inputs` and `outputs` are those of its current lineage. */
export interface JobRecord extends ReportedJob {
  readonly origins: readonly Origin[];
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly inputs: readonly DatasetId[];
  readonly outputs: readonly DatasetId[];
  readonly latestRun?: RunRecord;
  readonly retiredAt?: string;
}

export type JobSql = Pick<SqlText, "text" | "file" | "writtenAs">;

/** One form that a job's code and datasets have had in events. */
export interface JobVersion {
  /** A UUID. */
  readonly version: string;
  readonly job: ReportedJob;
  readonly createdAt: string;
  readonly inputs: readonly QualifiedName[];
  readonly outputs: readonly QualifiedName[];
  readonly latestRunId?: string;
}

export interface ColumnDifference {
  readonly column: string;
  readonly change: "added" | "removed" | "retyped";
  /** Types. */
  readonly before?: string;
  readonly after?: string;
}

export interface SchemaVersion {
  /** Counts from 1. */
  readonly version: number;
  readonly since: string;
  readonly columns: readonly Column[];
  /** From the version before. Empty for the first. */
  readonly differences: readonly ColumnDifference[];
}

/** What one successful run left in a dataset. */
export interface DatasetVersion extends Measures {
  /** A UUID. `version`, if present, is the one that the dataset's own system gave. */
  readonly id: string;
  readonly createdAt: string;
  readonly run: RunRecord;
  readonly lifecycle?: Lifecycle;
  readonly columns: readonly Column[];
}

export interface QualityResult extends Assertion {
  readonly at: string;
  readonly runId?: string;
}

/** How a dataset is doing. */
export interface DatasetStatus {
  readonly dataset: DatasetId;
  /** Of the runs that write it. */
  readonly lastRun?: RunRecord;
  readonly lastSuccess?: RunRecord;
  /** The latest result of each test. */
  readonly quality: readonly QualityResult[];
  readonly freshness?: Freshness & { readonly at: string };
  readonly schemaVersion?: number;
}

/** When a source first and last described a dataset. */
export interface DescribedAt {
  readonly createdAt?: string;
  readonly updatedAt?: string;
}

export interface EventRecord {
  readonly time: string;
  readonly receivedAt: string;
  readonly event: unknown;
}

export interface RefusedEvent {
  readonly receivedAt: string;
  readonly reason: string;
  /** Cut short when it is long. */
  readonly text: string;
}

export interface NamespaceRecord {
  readonly name: string;
  readonly createdAt: string;
  readonly updatedAt: string;
}

export type Facets = Record<string, unknown>;

export interface RunFilter {
  /** Only runs of jobs in these. */
  readonly namespaces?: readonly string[];
  readonly job?: QualifiedName;
  /** Runs that write this dataset, or that read it. */
  readonly writing?: DatasetId;
  readonly reading?: DatasetId;
  readonly parentRunId?: string;
  readonly state?: RunState;
}

export interface JobFilter {
  readonly namespaces?: readonly string[];
  readonly namespace?: string;
  readonly name?: string;
  /** Part of the name, in any letter case. */
  readonly containing?: string;
  readonly includeRetired?: boolean;
}

export interface EventFilter {
  readonly runId?: string;
  /** At or after, and strictly before. */
  readonly after?: string;
  readonly before?: string;
  readonly oldestFirst?: boolean;
}

/**
 * What has happened, up to the view's `asOf`. Lists of runs, versions, events and results honour its `since`
 * too, and come newest first; jobs and namespaces come by name. Times are ISO.
 */
export interface History {
  readonly usage: UsageLog;
  /** Those of datasets and those of jobs. */
  namespaces(): Promise<NamespaceRecord[]>;
  jobs(filter?: JobFilter & Paging): Promise<Page<JobRecord>>;
  /** Retired ones too. */
  jobsNamed(names: readonly QualifiedName[]): Promise<JobRecord[]>;
  /** Of scanned code, only the latest text is kept, whatever the view's time. */
  sqlOf(job: QualifiedName): Promise<JobSql | undefined>;
  jobVersions(job: QualifiedName, paging?: Paging): Promise<Page<JobVersion>>;
  runs(filter?: RunFilter & Paging): Promise<Page<RunRecord>>;
  run(id: string): Promise<RunRecord | undefined>;
  /** One for each id, in order. */
  statusOf(datasets: readonly DatasetId[]): Promise<DatasetStatus[]>;
  /** Likewise. */
  describedAt(datasets: readonly DatasetId[]): Promise<DescribedAt[]>;
  schemaVersions(dataset: DatasetId, paging?: Paging): Promise<Page<SchemaVersion>>;
  /** Oldest first, by events and catalogs: a dropped column is gone even if the scanned code still has it. */
  observedSchemas(id: DatasetId): Promise<readonly SchemaVersion[]>;
  datasetVersions(dataset: DatasetId, paging?: Paging): Promise<Page<DatasetVersion>>;
  qualityResults(dataset: DatasetId, paging?: Paging): Promise<Page<QualityResult>>;
  /** One for each id, in order. */
  activitiesOf(datasets: readonly DatasetId[], window: ActivityWindow): Promise<Activity[]>;
  /** The runs that read it, oldest first. */
  readsOf(dataset: DatasetId, window: ActivityWindow): Promise<Touch[]>;
  /** At least those of these datasets that were read by a run which names no output. */
  mayBeReadWithoutOutput(datasets: readonly DatasetId[]): Promise<readonly DatasetId[]>;
  /** Runs that ended before this time may have been pruned. */
  prunedBefore(): Promise<string | undefined>;
  /** When the latest event of all happened. */
  lastEventTime(): Promise<string | undefined>;
  suspects(): Promise<Suspect[]>;
  /** Oldest first. */
  edgeReviews(): Promise<EdgeReview[]>;
  /** For each chosen namespace of jobs, when the latest run in it last sent an event. */
  lastHeardFrom(isWanted: (namespace: string) => boolean): Promise<Map<string, string>>;
  intake(): Promise<Intake>;
  /** OpenLineage facets, known to us or not: the latest under each key. */
  runFacets(id: string): Promise<{ readonly run: Facets; readonly job: Facets }>;
  jobFacets(job: QualifiedName): Promise<Facets>;
  datasetFacets(dataset: DatasetId): Promise<Facets>;
  events(filter?: EventFilter & Paging): Promise<Page<EventRecord>>;
  refusedEvents(paging?: Paging): Promise<Page<RefusedEvent>>;
}

/** The part of history that lists show beside each dataset. */
export type StatusAndUsage = Pick<History, "statusOf" | "usage">;
