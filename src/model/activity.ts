import type { QualifiedName } from "./dataset.js";
import type { RunDataset, RunRecord, SchemaVersion } from "./history.js";
import type { LogicHashes, Place } from "./lineage.js";
import type { Measures } from "./run.js";

/** A run that reads or writes a dataset, and what it said of that dataset. */
export interface Touch {
  readonly run: RunRecord;
  readonly data: Omit<RunDataset, keyof QualifiedName>;
}

export interface Write extends Touch {
  readonly sql?: string;
  readonly logic?: LogicHashes;
  /** Its SQL or lineage says that it keeps earlier rows. */
  readonly appends?: boolean;
}

/** What any event found in a dataset, whether its job writes the dataset or only inspects it. */
export interface Reading extends Pick<Measures, "metrics" | "assertions" | "freshness"> {
  readonly at: string;
  readonly runId?: string;
}

/** A scan found that the code which makes a dataset had changed. */
export interface Revision {
  readonly at: string;
  readonly job: QualifiedName;
  readonly place?: Place;
  readonly before?: LogicHashes;
  readonly after?: LogicHashes;
}

/** What has happened to one dataset lately. Each list comes oldest first. */
export interface Activity {
  /** Runs of its jobs that list no output count too, since a run that fails early often lists none. */
  readonly writes: readonly Write[];
  readonly readings: readonly Reading[];
  readonly schemas: readonly SchemaVersion[];
  readonly revisions: readonly Revision[];
}

export interface ActivityWindow {
  /** The latest runs, this many. */
  readonly limit: number;
  /** In place of the view's own time. */
  readonly until?: string;
  readonly since?: string;
}
