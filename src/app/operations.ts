import { CHANGE_KINDS, EFFECTS } from "../analysis/impact/types.js";
import { ACCESS_OPERATIONS } from "./access/operations.js";
import { CAUSE_OPERATIONS } from "./cause/operations.js";
import { asset, filters, kind, needed, paging, period, place, text, view } from "./common-parameters.js";
import type { OperationName } from "./contract.js";
import { CONTRACT_OPERATIONS } from "./contracts/operations.js";
import { EXPLORE_OPERATIONS } from "./explore/operations.js";
import { GATE_OPERATIONS } from "./gate/operations.js";
import { HEALTH_OPERATIONS } from "./health/operations.js";
import type { Operation } from "./operation.js";
import { PLAN_OPERATIONS } from "./plan/operations.js";
import { PRIVACY_OPERATIONS } from "./privacy/operations.js";
import { USAGE_OPERATIONS } from "./usage/operations.js";

export const API_ROOT = "/api/knockon/v1";

export const OPERATIONS: Readonly<Record<OperationName, Operation>> = {
  impact: {
    method: "GET",
    path: "/impact",
    summary: "What a change does downstream, and whom to tell",
    parameters: {
      asset,
      change: {
        type: "choice",
        choices: CHANGE_KINDS,
        description: "the kind of change (values by default)",
      },
      effect: { type: "list", choices: EFFECTS, description: "only these effects" },
      ...filters,
      ...place,
      ...paging,
      ...view,
    },
  },
  upstream: {
    method: "GET",
    path: "/upstream",
    summary: "Where a dataset or column comes from",
    parameters: {
      asset,
      direct: { type: "flag", description: "follow only values, and not conditions, joins or filters" },
      rows: { type: "flag", description: "for a column, also follow what decides its dataset's rows" },
      ...filters,
      ...place,
      ...paging,
      ...view,
    },
  },
  show: {
    method: "GET",
    path: "/show",
    summary: "One dataset or column: owners, columns, jobs and state",
    parameters: { asset, ...place, ...view },
  },
  search: {
    method: "GET",
    path: "/search",
    summary: "Find datasets and columns by name, description, tag or owner",
    parameters: {
      text: needed("the words to find"),
      kind,
      namespace: text("only this namespace"),
      ...paging,
      ...view,
    },
  },
  export: {
    method: "GET",
    path: "/export",
    summary: "The whole graph, or the part around one dataset",
    parameters: {
      asset: text("only this dataset, and all upstream and downstream of it"),
      ...place,
      ...view,
    },
  },
  exportEvents: {
    method: "GET",
    path: "/export/openlineage",
    summary: "The graph as OpenLineage events",
    parameters: view,
  },
  runs: {
    method: "GET",
    path: "/runs",
    summary: "Runs, newest first",
    parameters: {
      asset: text("only runs that write this dataset"),
      job: text("only runs of this job"),
      run: text("only the run with this id"),
      state: {
        type: "choice",
        choices: ["NEW", "RUNNING", "COMPLETE", "FAIL", "ABORT"],
        description: "only runs in this state",
      },
      namespace: text("the namespace of the job or dataset"),
      environment: text("the dataset's environment"),
      ...paging,
      ...period,
    },
  },
  refusedEvents: {
    method: "GET",
    path: "/refused-events",
    summary: "Events that were refused, and why",
    parameters: paging,
  },
  documents: {
    method: "GET",
    path: "/documents",
    summary: "The files and manifests that have been scanned",
    parameters: {},
  },
  retire: {
    method: "POST",
    path: "/retire",
    summary: "Take a job or dataset out of the current graph, and keep its past",
    parameters: {
      job: text("the job to retire"),
      dataset: text("the dataset to retire"),
      at: { type: "time", description: "when it was retired, now by default" },
      namespace: text("the namespace of the job or dataset"),
      environment: text("the dataset's environment"),
    },
  },
  sql: {
    method: "POST",
    path: "/sql",
    summary: "One script's lineage, with nothing stored",
    body: "SqlRequest",
  },
  ingest: { method: "POST", path: "/ingest", summary: "Take in OpenLineage events", body: "IngestRequest" },
  scan: {
    method: "POST",
    path: "/scan",
    summary: "Store what a client found in its files",
    body: "ScanUpload",
  },
  ...ACCESS_OPERATIONS,
  ...EXPLORE_OPERATIONS,
  ...GATE_OPERATIONS,
  ...PRIVACY_OPERATIONS,
  ...USAGE_OPERATIONS,
  ...PLAN_OPERATIONS,
  ...CONTRACT_OPERATIONS,
  ...CAUSE_OPERATIONS,
  ...HEALTH_OPERATIONS,
};
