import type { QualifiedName } from "../../model/dataset.js";
import { KnockonError } from "../../model/errors.js";
import type { Gap } from "../../model/lineage.js";
import { findDialect } from "../../model/platform.js";
import type {
  EventType,
  Report,
  ReportedDataset,
  ReportedJob,
  ReportedLineage,
  ReportedRun,
} from "../../model/run.js";
import type { Identifiers } from "../../model/unread/types.js";
import { type JsonObject, objectOf, objectsOf, present, textOf, textsOf } from "../files/json.js";
import { tableOf } from "../stated.js";
import { readDataset } from "./dataset.js";
import { badField, facetIn, nameIn, oneOf, requireName, requireObject, timeOf } from "./fields.js";
import { JobLineage } from "./job-lineage.js";
import { columnLineage, explicitLineage, type JobInputs } from "./lineage.js";
import { assertionOf } from "./measures.js";
import { ownGaps, ownLineage } from "./own-facets.js";
import { asProducerMeans } from "./producers.js";
import { environmentIn, readStewardship, type Writable } from "./stewardship.js";
import { withSqlNames } from "./table-names.js";

const EVENT_TYPES: readonly EventType[] = ["START", "RUNNING", "COMPLETE", "FAIL", "ABORT", "OTHER"];

function isAbsent(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

/** Early Airflow integrations called it `parentRun`. */
function parentIn(runFacets: JsonObject): JsonObject {
  return objectOf(runFacets.parent ?? runFacets.parentRun);
}

function readRun(event: JsonObject, run: JsonObject, jobFacets: JsonObject): ReportedRun {
  const id = textOf(run.runId);
  if (!id) throw badField("run.runId", run.runId, "the run's id, such as a UUID");
  const type = isAbsent(event.eventType) ? "OTHER" : oneOf(EVENT_TYPES, event.eventType);
  if (!type) throw badField("eventType", event.eventType, `one of ${EVENT_TYPES.join(", ")}`);

  const facets = objectOf(run.facets);
  const nominal = objectOf(facets.nominalTime);
  const error = objectOf(facets.errorMessage);
  const message = textOf(error.message);
  const code = facetIn(jobFacets, "sourceCodeLocation");
  const source = textOf(facetIn(jobFacets, "sourceCode")?.knockon_digest);
  const details = present({
    parentRunId: textOf(objectOf(parentIn(facets).run).runId),
    nominalStart: timeOf(nominal.nominalStartTime),
    nominalEnd: timeOf(nominal.nominalEndTime),
    error:
      message === undefined ? undefined : { message, ...present({ stackTrace: textOf(error.stackTrace) }) },
    codeVersion: textOf(code?.version) ?? textOf(code?.tag) ?? (source && `source ${source}`),
    queryId: textOf(objectOf(facets.externalQuery).externalQueryId),
    tests: objectsOf(objectOf(facets.test).tests).map(assertionOf),
  });
  return { id, event: type, ...details };
}

function readJob(json: JsonObject, runFacets: JsonObject): ReportedJob {
  const job: Writable<ReportedJob> = requireName(json, "job");
  const facets = objectOf(json.facets);
  readStewardship(facets, job);
  const sql = facetIn(facets, "sql");
  if (sql)
    job.sql = {
      text: textsOf(sql.query).join(";\n"),
      ...present({ dialect: findDialect(textOf(sql.dialect) ?? "") }),
    };
  const type = facetIn(facets, "jobType");
  const code = facetIn(facets, "sourceCodeLocation");
  const details = present({
    processing: textOf(type?.processingType),
    integration: textOf(type?.integration),
    kind: textOf(type?.jobType),
    location: code && (textOf(code.url) ?? textOf(code.path) ?? ""),
    parent: nameIn(parentIn(runFacets).job),
  });
  return Object.assign(job, details);
}

function datasetsIn(event: JsonObject, key: "inputs" | "outputs"): JsonObject[] {
  const listed = event[key];
  if (isAbsent(listed)) return [];
  if (!Array.isArray(listed)) throw badField(key, listed, "a list of datasets");
  return listed.map((dataset, index) => requireObject(dataset, `${key}[${index}]`));
}

/** In order of precedence: our own facet, `lineage`, `columnLineage`. */
function lineageOf(
  output: QualifiedName,
  facets: JsonObject,
  entry: JsonObject | undefined,
  inputsOf: JobInputs,
): ReportedLineage | undefined {
  const own = facetIn(facets, "knockon_lineage");
  const restored = own && ownLineage(own, tableOf(output));
  if (restored) return restored;
  const explicit = entry ?? facetIn(facets, "lineage");
  if (explicit?.inputs || explicit?.fields) return explicitLineage(explicit, output, inputsOf);
  const columns = facetIn(facets, "columnLineage");
  if (columns) return columnLineage(columns, output);
  return objectOf(facets.lineage)._deleted === true ? { edges: [] } : undefined;
}

function readOutput(json: JsonObject, field: string, facet?: JobLineage): ReportedDataset {
  const dataset = readDataset(json, field);
  const lineage = lineageOf(
    dataset,
    objectOf(json.facets),
    facet?.entryFor(dataset),
    facet?.inputsOf ?? (() => undefined),
  );
  if (lineage) dataset.lineage = lineage;
  return dataset;
}

function readDatasets(
  event: JsonObject,
  job: ReportedJob,
  jobFacets: JsonObject,
): Pick<Report, "inputs" | "outputs"> {
  const listed = datasetsIn(event, "inputs").map((json, index) => readDataset(json, `inputs[${index}]`));
  const facet = new JobLineage(facetIn(jobFacets, "lineage"), job, listed, datasetsIn(event, "outputs"));
  const { inputs } = facet;
  const outputs = facet.outputs
    .map((json, index) => readOutput(json, `outputs[${index}]`, facet))
    .concat(facet.junctions);
  requireModest([...inputs, ...outputs]);
  const isFromSpark = /spark/i.test(job.integration ?? textOf(event.producer) ?? "");
  const respell = (dataset: ReportedDataset): ReportedDataset => withSqlNames(dataset, isFromSpark);
  return asProducerMeans(job, { inputs: inputs.map(respell), outputs: outputs.map(respell) });
}

const MOST_DATASETS = 20_000;
const MOST_COLUMNS_AND_EDGES = 200_000;

/** An event is stored in one transaction, for which all other senders wait. */
function requireModest(datasets: readonly ReportedDataset[]): void {
  const parts = datasets.reduce(
    (sum, { columns, documentedColumns, symlinks, lineage }) =>
      sum +
      [columns, documentedColumns, symlinks, lineage?.edges].reduce(
        (own, list) => own + (list?.length ?? 0),
        0,
      ),
    0,
  );
  const limit =
    datasets.length > MOST_DATASETS
      ? `${MOST_DATASETS} datasets`
      : parts > MOST_COLUMNS_AND_EDGES && `${MOST_COLUMNS_AND_EDGES} columns and edges`;
  if (limit)
    throw new KnockonError(
      "bad-event",
      `The event has more than the limit of ${limit}.`,
      "Report the work as several jobs.",
    );
}

function gapsOf(job: ReportedJob, jobFacets: JsonObject, runFacets: JsonObject): Gap[] {
  const gaps = ownGaps(facetIn(jobFacets, "knockon_gaps")?.gaps);
  const [error] = objectsOf(objectOf(runFacets.extractionError).errors);
  if (!error) return gaps;
  const cause = textOf(error.errorMessage)?.slice(0, 200) ?? "no reason given";
  const message = `The producer could not work out all the lineage of ${job.name}: ${cause}`;
  return [
    ...gaps,
    { code: "extraction-error", message, fix: "See the producer's log, or scan the job's SQL." },
  ];
}

/** `redactEvent` leaves these in place of the job's code. */
function readIdentifiers(jobFacets: JsonObject): Identifiers | undefined {
  const { hashes, uses } = objectOf(facetIn(jobFacets, "sourceCode")?.knockon_identifiers);
  const isPair = typeof hashes === "string" && typeof uses === "string" && hashes.length === uses.length;
  return isPair ? { hashes, uses } : undefined;
}

/**
 * Reads one OpenLineage event that `redactEvent` has cleaned.
 * It is refused, with a KnockonError that names the field, only when its time,
 * run, job or datasets cannot be told. A facet that cannot be read costs only that facet.
 */
export function readEvent(raw: unknown): Report {
  const event = requireObject(raw, "The event");
  const time = timeOf(event.eventTime);
  if (!time) throw badField("eventTime", event.eventTime, "a time such as 2024-05-01T06:00:00Z");
  if (isAbsent(event.job) && isAbsent(event.run) && !isAbsent(event.dataset)) {
    const output = readOutput(requireObject(event.dataset, "dataset"), "dataset");
    requireModest([output]);
    return { time, inputs: [], outputs: [withSqlNames(output, false)], raw };
  }

  const jobJson = requireObject(event.job, "job");
  const runJson = isAbsent(event.run) ? undefined : requireObject(event.run, "run");
  const jobFacets = objectOf(jobJson.facets);
  const runFacets = objectOf(runJson?.facets);
  const job = readJob(jobJson, runFacets);
  const contentMode = objectOf(facetIn(jobFacets, "jobType")?.emissionPattern).eventContentMode;
  const extras = present({
    run: runJson && readRun(event, runJson, jobFacets),
    environment: environmentIn(runFacets) ?? job.environment,
    snapshot: contentMode === "COMPLETE_SNAPSHOT" || undefined,
    gaps: gapsOf(job, jobFacets, runFacets),
  });
  const datasets = readDatasets(event, job, jobFacets);
  // Where no inputs are listed, the job's own code is all that can tell which tables it uses.
  const identifiers = datasets.inputs.length === 0 ? readIdentifiers(jobFacets) : undefined;
  return { time, job: identifiers ? { ...job, identifiers } : job, ...datasets, ...extras, raw };
}
