import "./sources/files/heap.js";
import type { AnalyzeSqlOptions, SqlLineage } from "./sql/types.js";

export type { Deliveries, Incident, OpenedIncident } from "./analysis/cause/incident-types.js";
export type { Cause, Rerun, Reruns, Signal, Why } from "./analysis/cause/types.js";
export type { Edit, EditKind } from "./analysis/change/types.js";
export type { CheckedPromise, ContractStanding, Contracts } from "./analysis/contracts/types.js";
export type { DbtBuild, DbtSelection } from "./analysis/dbt/types.js";
export type { ExportedDataset, ExportedEdge, Graph } from "./analysis/export.js";
export type { Check, Concern } from "./analysis/gate/types.js";
export type { AffectedTerm, Glossary, Term } from "./analysis/glossary/types.js";
export type { Health, HealthFinding, Measure, Reviews } from "./analysis/health/types.js";
export type { Affected, ChangeKind, Effect, Impact } from "./analysis/impact/types.js";
export type { Plan, PlanBrief, PlanKind, PlanOutcome, Verification } from "./analysis/plan/types.js";
export type {
  Classification,
  Copy,
  Erasure,
  ErasureItem,
  ErasureSummary,
  Privacy,
  RetentionFinding,
  SensitiveSource,
} from "./analysis/privacy/types.js";
export type { Match, Search } from "./analysis/search.js";
export type { AssetDetail } from "./analysis/show.js";
export type { Status } from "./analysis/status.js";
export type { Ancestor, Upstream } from "./analysis/upstream.js";
export type { Unused, UnusedColumn, UnusedDataset, UnusedPipeline } from "./analysis/usage/types.js";
export type { NewToken, TokenOptions } from "./app/access/operations.js";
export type {
  MissedConsumerOptions,
  OpenIncidentOptions,
  RerunsOptions,
  WhyOptions,
} from "./app/cause/operations.js";
export type {
  ExportOptions,
  ImpactOptions,
  Retired,
  RetireOptions,
  RunsOptions,
  SearchOptions,
  ShowOptions,
  UpstreamOptions,
  ViewOptions,
} from "./app/contract.js";
export type { ContractsOptions } from "./app/contracts/operations.js";
export type { Approval, ApproveOptions, CheckOptions } from "./app/gate/operations.js";
export type { GlossaryOptions, HealthOptions, ReviewOptions } from "./app/health/operations.js";
export type { IngestResult } from "./app/ingest-result.js";
export { type Knockon, type OpenOptions, open, type ScanOptions } from "./app/knockon.js";
export type { PlanOptions, VerifyOptions } from "./app/plan/operations.js";
export type {
  ErasureReport,
  LabelOptions,
  OpenErasureOptions,
  PrivacyOptions,
  Provenance,
} from "./app/privacy/operations.js";
export type { ScanProgress, ScanResult } from "./app/scan-result.js";
export type { UnusedOptions } from "./app/usage/operations.js";
export * from "./emit/index.js";
export type { AuditEntry, AuditFilter, Caller, Grant, Mask, Role, Token } from "./model/access.js";
export type { Column, DatasetKind, QualifiedName, Tier } from "./model/dataset.js";
export { KnockonError } from "./model/errors.js";
export type { Page, RefusedEvent, RunRecord, RunState } from "./model/history.js";
export type { Edge, Exposure, Gap, Place, Read, Ref } from "./model/lineage.js";
export type { MeasureName } from "./model/measures.js";
export type { DialectName } from "./model/platform.js";
export type { LabelDecision } from "./model/privacy.js";
export type { LineageDefect } from "./model/records.js";
export type { EdgeReview } from "./model/trust.js";
export type { Usage } from "./model/usage.js";
export type { AnalyzeSqlOptions, SqlLineage };

/** A script's lineage, traced through its CTEs and temporary tables. SQL that cannot be read gives gaps. */
export async function analyzeSql(text: string, options?: AnalyzeSqlOptions): Promise<SqlLineage> {
  // Loaded here, so that a job that only emits events does not pay for the analyser.
  return (await import("./sql/index.js")).analyzeSql(text, options);
}
