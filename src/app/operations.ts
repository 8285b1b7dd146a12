import { CHANGE_KINDS, EFFECTS } from "../analysis/impact/types.js";
import { DATASET_KINDS, TIERS } from "../model/dataset.js";
import type { OperationName } from "./contract.js";
import type { Parameter, Parameters } from "./parameters.js";

export const API_ROOT = "/api/knockon/v1";

/** The routes, the OpenAPI document, the client and the CLI's options are all made from this table. */
export interface Operation {
  readonly method: "GET" | "POST";
  readonly path: string;
  readonly summary: string;
  /** The query of a GET, or the body of a POST. */
  readonly parameters?: Parameters;
  /** For a body too rich for `parameters`: the name of its type in contract.ts. */
  readonly body?: string;
}

const text = (description: string): Parameter => ({ type: "text", description });
const needed = (description: string): Parameter => ({ ...text(description), required: true });
const asset = needed("a dataset or dataset.column, by any unique suffix");
const place: Parameters = {
  namespace: text("the asset's namespace, as namespace::asset also gives it"),
  environment: text("only this environment"),
};
const period: Parameters = {
  asOf: { type: "time", description: "as things stood at this time (ISO 8601, or a span ago such as 7d)" },
  since: { type: "time", description: "only what was seen at or after this time" },
};
const view: Parameters = {
  ...period,
  confirmedOnly: { type: "flag", description: "only lineage that a successful run confirmed" },
};
const paging: Parameters = {
  limit: { type: "count", description: "list at most this many" },
  offset: { type: "count", description: "skip this many" },
};
const kind: Parameter = { type: "list", choices: DATASET_KINDS, description: "only these kinds of dataset" };
const filters: Parameters = {
  depth: { type: "count", description: "only datasets at most this many steps away" },
  tier: { type: "choice", choices: TIERS, description: "only this tier and those above it" },
  kind,
  certainty: { type: "choice", choices: ["exact", "possible"], description: "only what is this certain" },
};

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
  signOff: {
    method: "POST",
    path: "/sign-off",
    summary: "Record an owner's consent to one impact",
    parameters: {
      digest: needed("the digest of the impact"),
      owner: needed("the owner for whom it is given"),
      by: needed("who gives it"),
      at: { type: "time", description: "when it was given", required: true },
      reason: needed("why"),
      // A review is read from its host each time, so that nobody can claim one here.
      via: { type: "choice", choices: ["command"], description: "how it was given", required: true },
    },
  },
  signOffs: {
    method: "GET",
    path: "/sign-offs",
    summary: "The recorded sign-offs of one impact, oldest first",
    parameters: { digest: needed("the digest of the impact") },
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
};
