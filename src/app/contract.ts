import type { AssetOptions } from "../analysis/asset/resolve.js";
import type { Graph } from "../analysis/export.js";
import type { ChangeKind, Impact, ImpactFilters } from "../analysis/impact/types.js";
import type { Search, SearchFilters } from "../analysis/search.js";
import type { AssetDetail } from "../analysis/show.js";
import type { Paging } from "../analysis/types.js";
import type { Upstream, UpstreamFilters } from "../analysis/upstream.js";
import type { QualifiedName } from "../model/dataset.js";
import type { Page, RefusedEvent, RunRecord, RunState } from "../model/history.js";
import type { Observation, StandIn } from "../model/observation.js";
import type { LogPart } from "../model/query-log.js";
import type { UnreadFolder } from "../model/unread/types.js";
import type { EventEntry, FormerCopy, LogContents, Notice } from "../sources/types.js";
import type { AnalyzeSqlOptions, SqlLineage } from "../sql/types.js";
import type { AccessInputs, AccessResults } from "./access/operations.js";
import type { CauseInputs, CauseResults } from "./cause/operations.js";
import type { ContractInputs, ContractResults } from "./contracts/operations.js";
import type { ExploreInputs, ExploreResults } from "./explore/operations.js";
import type { GateInputs, GateResults } from "./gate/operations.js";
import type { HealthInputs, HealthResults } from "./health/operations.js";
import type { IngestResult } from "./ingest-result.js";
import type { PlanInputs, PlanResults } from "./plan/operations.js";
import type { PrivacyInputs, PrivacyResults } from "./privacy/operations.js";
import type { ScanResult } from "./scan-result.js";
import type { UsageInputs, UsageResults } from "./usage/operations.js";

/** Which lineage a question is about. A time is ISO 8601, or a span before now such as `7d`. */
export interface ViewOptions {
  readonly asOf?: string | Date;
  /** Only lineage seen at or after this time. */
  readonly since?: string | Date;
  /** Only lineage that a successful run confirmed. */
  readonly confirmedOnly?: boolean;
}

export interface ImpactOptions extends ViewOptions, AssetOptions, ImpactFilters {
  /** `values` by default. */
  readonly change?: ChangeKind;
}
export interface UpstreamOptions extends ViewOptions, AssetOptions, UpstreamFilters {}
export interface ShowOptions extends ViewOptions, AssetOptions {}
export interface SearchOptions extends ViewOptions, SearchFilters {}

export interface ExportOptions extends ViewOptions, AssetOptions {
  /** Only this dataset, and all that is upstream or downstream of it. */
  readonly asset?: string;
}

export interface RunsOptions extends Omit<ViewOptions, "confirmedOnly">, AssetOptions, Paging {
  /** Only runs that write this dataset. */
  readonly asset?: string;
  /** Only runs of this job: its name, or a unique dotted suffix of it. */
  readonly job?: string;
  /** Only the run with this id. */
  readonly run?: string;
  readonly state?: RunState;
}

/** Give `job` or `dataset`. */
export interface RetireOptions extends AssetOptions {
  readonly job?: string;
  readonly dataset?: string;
  /** Now, by default. */
  readonly at?: string | Date;
}

export interface Retired extends QualifiedName {
  readonly retired: "job" | "dataset";
  readonly at: string;
}

export interface StoredDocument {
  readonly path: string;
  readonly format: string;
}

/** What a client found on its own disk. A path in it is only a name: a server never opens one. */
export interface ScanUpload {
  readonly documents: readonly (StoredDocument & {
    readonly fingerprint: string;
    readonly observations: readonly Observation[];
    readonly ifEmptied?: StandIn;
  })[];
  readonly eventFiles: readonly {
    readonly file: string;
    readonly format: string;
    readonly entries: readonly EventEntry[];
  }[];
  readonly logs?: readonly { readonly parts: readonly LogPart[]; readonly counts: LogContents["counts"] }[];
  /** The ids of the logged queries that earlier requests of this scan brought, to count in its result. */
  readonly sentQueries?: readonly string[];
  /** A stored document whose path starts with one of these, and that is not in `documents`, is gone. */
  readonly scopes: readonly string[];
  /** So is one with exactly one of these paths. */
  readonly gone?: readonly string[];
  readonly formerCopies?: readonly FormerCopy[];
  readonly notices: readonly Notice[];
  readonly passedOver: number;
  /** The files that no reader took, as hashes of their identifiers. */
  readonly unreadFiles?: {
    readonly unread: number;
    readonly irrelevant: number;
    readonly scopes: readonly string[];
    readonly folders: readonly UnreadFolder[];
  };
}

export interface SqlRequest extends AnalyzeSqlOptions {
  readonly text: string;
}

export interface IngestRequest {
  readonly events: readonly unknown[];
}

export interface Inputs
  extends ContractInputs,
    HealthInputs,
    AccessInputs,
    CauseInputs,
    PrivacyInputs,
    UsageInputs,
    ExploreInputs,
    GateInputs,
    PlanInputs {
  impact: ImpactOptions & { readonly asset: string };
  upstream: UpstreamOptions & { readonly asset: string };
  show: ShowOptions & { readonly asset: string };
  search: SearchOptions & { readonly text: string };
  export: ExportOptions;
  exportEvents: ViewOptions;
  runs: RunsOptions;
  refusedEvents: Paging;
  documents: Record<string, never>;
  retire: RetireOptions;
  sql: SqlRequest;
  ingest: IngestRequest;
  scan: ScanUpload;
}

export interface Results
  extends ContractResults,
    HealthResults,
    AccessResults,
    CauseResults,
    PrivacyResults,
    UsageResults,
    ExploreResults,
    GateResults,
    PlanResults {
  impact: Impact;
  upstream: Upstream;
  show: AssetDetail;
  search: Search;
  export: Graph;
  exportEvents: object[];
  runs: Page<RunRecord>;
  refusedEvents: Page<RefusedEvent>;
  documents: StoredDocument[];
  retire: Retired;
  sql: SqlLineage;
  ingest: IngestResult;
  scan: ScanResult;
}

export type OperationName = keyof Inputs;

/** Runs an operation, on a store or on a server. */
export type Call = <Name extends OperationName>(name: Name, input: Inputs[Name]) => Promise<Results[Name]>;
