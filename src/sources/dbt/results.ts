import { eventOf, facet } from "../../model/openlineage.js";
import type { Freshness } from "../../model/run.js";
import type { SourceFile } from "../files/file.js";
import { type JsonObject, numberOf, objectOf, objectsOf, present, textOf } from "../files/json.js";
import { stableRunId } from "../openlineage/run-id.js";
import type { EventEntry, Notice } from "../types.js";
import { artifactKind, parseArtifact } from "./artifact.js";
import { secondsIn } from "./freshness.js";
import { type DbtNode, type DbtProject, isRelation } from "./project.js";
import { testedColumn, testedNode } from "./tests.js";

/** These commands report success without having run anything. */
const DRY_COMMANDS = new Set<unknown>([
  "compile",
  "generate",
  "docs.generate",
  "parse",
  "list",
  "ls",
  "show",
  "run-operation",
]);
const NOT_RUN = new Set<unknown>(["skipped", "no-op", "reused"]);

interface Outcome {
  readonly failed: boolean;
  readonly inputs?: readonly object[];
  readonly outputs?: readonly object[];
}

function buildOutcome(result: JsonObject, node: DbtNode, project: DbtProject): Outcome {
  const response = objectOf(result.adapter_response);
  const rows = numberOf(response.rows_affected) ?? -1;
  // Snowflake answers a CREATE with one row that says "success".
  const isStatusRow = response.code === "SUCCESS" && rows === 1;
  const isCounted =
    rows >= 0 && !isStatusRow && node.config.materialized !== "view" && result.status === "success";
  const outputFacets = isCounted ? { outputStatistics: facet("outputStatistics", { rowCount: rows }) } : {};
  const outputs = isRelation(node) ? [{ ...project.datasetOf(node), outputFacets }] : [];
  return { failed: result.status !== "success", outputs };
}

function testOutcome(result: JsonObject, test: DbtNode, project: DbtProject): Outcome {
  const assertion = {
    assertion: textOf(objectOf(test.json.test_metadata).name) ?? test.name,
    name: test.name,
    success: result.status === "pass" || result.status === "success",
    severity: result.status === "warn" ? "warn" : "error",
    ...present({
      column: testedColumn(test, project),
      failures: numberOf(result.failures),
      message: textOf(result.message),
    }),
    ...(result.status === "error" && { status: "error" }),
  };
  const tested = testedNode(test, project);
  const inputFacets = { dataQualityAssertions: facet("dataQualityAssertions", { assertions: [assertion] }) };
  const inputs = (tested ? [tested] : project.parentsOf(test)).map((node) => ({
    ...project.datasetOf(node),
    inputFacets,
  }));
  return { failed: result.status === "error" || result.status === "fail", inputs };
}

function freshnessOutcome(result: JsonObject, source: DbtNode, project: DbtProject): Outcome {
  const limit = (key: string): number | undefined => secondsIn(objectOf(result.criteria)[key]);
  const status = (["pass", "warn", "error"] as const).find(
    (known) => known === textOf(result.status)?.toLowerCase(),
  );
  const freshness: Freshness = {
    status: status ?? "unknown",
    ...present({
      loadedAt: textOf(result.max_loaded_at),
      warnAfterSeconds: limit("warn_after"),
      errorAfterSeconds: limit("error_after"),
    }),
  };
  const inputFacets = { knockon_freshness: facet("knockon_freshness", freshness) };
  return { failed: status === undefined, inputs: [{ ...project.datasetOf(source), inputFacets }] };
}

function eventsOf(result: JsonObject, node: DbtNode, metadata: JsonObject, project: DbtProject): object[] {
  const outcomeOf = { source: freshnessOutcome, test: testOutcome }[node.type] ?? buildOutcome;
  const { failed, inputs = [], outputs = [] } = outcomeOf(result, node, project);
  const steps = objectsOf(result.timing);
  const ended =
    textOf(steps.at(-1)?.completed_at) ??
    textOf(result.snapshotted_at) ??
    textOf(metadata.generated_at) ??
    "";
  const started = textOf(steps[0]?.started_at) ?? ended;
  const runId = stableRunId(`${metadata.invocation_id ?? metadata.generated_at}/${node.id}`);
  const { environment } = project.setting;
  const tags = environment && facet("runTags", { tags: [{ key: "environment", value: environment }] });
  const message = textOf(result.message) ?? textOf(result.error) ?? `dbt reported ${result.status}.`;
  const queryId = textOf(
    objectOf(result.adapter_response).query_id ?? objectOf(result.adapter_response).job_id,
  );
  const facets = present({
    tags,
    errorMessage: failed ? facet("errorMessage", { message, programmingLanguage: "SQL" }) : undefined,
    externalQuery:
      queryId && facet("externalQuery", { externalQueryId: queryId, source: project.setting.namespace }),
  });
  const jobType = facet("jobType", {
    processingType: "BATCH",
    integration: "DBT",
    jobType: node.type.toUpperCase(),
  });
  const job = { ...project.jobOf(node), facets: { jobType } };
  return [
    eventOf(started, { eventType: "START", run: { runId, facets: present({ tags }) }, job }),
    eventOf(ended, { eventType: failed ? "FAIL" : "COMPLETE", run: { runId, facets }, job, inputs, outputs }),
  ];
}

/** Turns run_results.json or sources.json into OpenLineage events about the manifest's own jobs. */
export async function readResults(
  file: SourceFile,
  shown: string,
  openProject: () => Promise<DbtProject>,
): Promise<{ entries: EventEntry[]; notices: Notice[] }> {
  const artifact = parseArtifact(file, artifactKind(file) ?? "run-results");
  const { which, rpc_method: method, empty } = objectOf(artifact.args);
  if (DRY_COMMANDS.has(which ?? method) || empty === true) return { entries: [], notices: [] };

  const project = await openProject();
  const at = { file: shown, line: 1, column: 1 };
  const results = objectsOf(artifact.results).filter(
    ({ status, unique_id: id }) => !NOT_RUN.has(status) && !/^unit_test\./.test(`${id}`),
  );
  const unknown = results.filter(({ unique_id: id }) => !project.nodes.has(`${id}`));
  const entries = results.flatMap((result) => {
    const node = project.nodes.get(`${result.unique_id}`);
    return node
      ? eventsOf(result, node, objectOf(artifact.metadata), project).map((event) => ({ at, event }))
      : [];
  });
  const message = `${shown}: ${unknown.length} of its results are left out, as the manifest lacks their nodes (${unknown[0]?.unique_id} is one). Scan it with the manifest of the same run.`;
  return { entries, notices: unknown.length > 0 ? [{ code: "unknown-dbt-nodes", message }] : [] };
}
