import type { QualifiedName } from "../../model/dataset.js";
import { ANY_COLUMN, type Edge, type EdgeSubtype, type Gap, type Ref } from "../../model/lineage.js";
import type { ReportedLineage } from "../../model/run.js";
import { isObject, type JsonObject, listOf, objectOf, objectsOf, present, textOf } from "../files/json.js";
import { opaqueEdge, rowsEdge, type Table, tableOf } from "../stated.js";
import { nameIn, oneOf } from "./fields.js";
import { DIRECT_SUBTYPES } from "./own-facets.js";

const ROW_SUBTYPES: readonly EdgeSubtype[] = ["JOIN", "FILTER", "GROUP_BY", "SORT"];
const INDIRECT_SUBTYPES: readonly EdgeSubtype[] = [...ROW_SUBTYPES, "WINDOW", "CONDITIONAL"];
const EXPRESSION_LENGTH = 300;
const UNSTATED: readonly JsonObject[] = [{}];

function edgeOf(from: Ref, to: Ref, transformation: JsonObject, field: JsonObject): Edge {
  const stated = transformation.subtype ?? transformation.type ?? field.transformationType;
  const indirect = oneOf(INDIRECT_SUBTYPES, stated);
  const isDirect = to.column !== null && !indirect && !oneOf(["INDIRECT"], transformation.type);
  const subtype = isDirect
    ? (oneOf(DIRECT_SUBTYPES, stated) ?? "TRANSFORMATION")
    : (indirect ?? (to.column === null ? "FILTER" : "CONDITIONAL"));
  const edge: Edge = { from, to, type: isDirect ? "DIRECT" : "INDIRECT", subtype, certainty: "exact" };
  const masking =
    transformation.masking === true || oneOf(["MASKED"], field.transformationType) !== undefined;
  const expression = textOf(transformation.description ?? field.transformationDescription)?.slice(
    0,
    EXPRESSION_LENGTH,
  );
  return masking || expression
    ? { ...edge, ...present({ masking: masking || undefined, expression }) }
    : edge;
}

/** Gathers the edges into one output, and notes what it cannot read. */
class EdgeList {
  readonly edges: Edge[] = [];
  readonly gaps: Gap[] = [];
  readonly to: Table;

  constructor(
    private readonly output: QualifiedName,
    private readonly facet: string,
  ) {
    this.to = tableOf(output);
  }

  /** `column` is null for an input that affects the whole output. */
  add(input: unknown, column: string | null, field: JsonObject = {}): void {
    const source = nameIn(input);
    if (!source || !isObject(input)) {
      this.unreadable(column);
      return;
    }
    const name = textOf(input.field);
    if (name === undefined || name === ANY_COLUMN || column === ANY_COLUMN) {
      this.edges.push(opaqueEdge(tableOf(source), this.to));
      return;
    }
    const from = { namespace: source.namespace, dataset: source.name, column: name };
    const to = { ...this.to, column };
    const transformations = objectsOf(input.transformations);
    for (const transformation of transformations.length > 0 ? transformations : UNSTATED) {
      this.edges.push(edgeOf(from, to, transformation, field));
    }
  }

  addFields(fields: unknown, key: string, addInput = this.add.bind(this)): number {
    if (fields !== undefined && fields !== null && !isObject(fields)) this.unreadable(null);
    const entries = Object.entries(objectOf(fields));
    for (const [column, field] of entries) {
      if (!isObject(field) || !Array.isArray(field[key] ?? [])) this.unreadable(column);
      else for (const input of listOf(field[key])) addInput(input, column, field);
    }
    return entries.length;
  }

  unreadable(column: string | null): void {
    const whose = column === null ? this.output.name : `${this.output.name}.${column}`;
    this.gap(
      `Part of the ${this.facet} facet of ${whose} cannot be read.`,
      "Give each input a namespace, a name and a field.",
    );
  }

  gap(message: string, fix: string): void {
    if (this.gaps.length < 20)
      this.gaps.push({ code: "unreadable-facet", message, fix, dataset: this.output.name });
  }
}

function sourceKey({ from, subtype }: Edge): string {
  return `${subtype}\n${from.namespace}\n${from.dataset}\n${from.column}`;
}

/** Older Spark repeats under every field the joins and filters that decide the rows. */
function liftToRows(edges: Edge[], fieldCount: number): Edge[] {
  const decidesRows = (edge: Edge): boolean =>
    edge.type === "INDIRECT" && edge.to.column !== null && ROW_SUBTYPES.includes(edge.subtype);
  const targets = new Map<string, Set<string | null>>();
  for (const edge of edges.filter(decidesRows)) {
    const key = sourceKey(edge);
    targets.set(key, (targets.get(key) ?? new Set()).add(edge.to.column));
  }
  if (targets.size === 0) return edges;
  const lifted = new Set(edges.filter((edge) => edge.to.column === null).map(sourceKey));
  return edges.flatMap((edge) => {
    const key = decidesRows(edge) ? sourceKey(edge) : undefined;
    if (key === undefined || targets.get(key)?.size !== fieldCount) return [edge];
    if (lifted.has(key)) return [];
    lifted.add(key);
    return [{ ...edge, to: { ...edge.to, column: null } }];
  });
}

export function columnLineage(facet: JsonObject, output: QualifiedName): ReportedLineage {
  const list = new EdgeList(output, "columnLineage");
  const fieldCount = list.addFields(facet.fields, "inputFields");
  for (const input of listOf(facet.dataset)) list.add(input, null);
  const traits = listsOnlyValues(facet, list.edges) ? { valuesOnly: true } : undefined;
  return { edges: liftToRows(list.edges, fieldCount), ...present({ gaps: list.gaps, traits }) };
}

/** These integrations list the columns that decide the rows, in the versions that also say how each value is made. */
const LISTS_FILTERS = /\/integration\/(spark|hive)\b/;

/** With no indirect edge, a job that has no filter looks the same as a producer that does not report filters. */
function listsOnlyValues(facet: JsonObject, edges: readonly Edge[]): boolean {
  const traced = edges.filter(({ subtype }) => subtype !== "OPAQUE");
  if (traced.length === 0 || traced.some(({ type }) => type === "INDIRECT")) return false;
  const isDetailed = Object.values(objectOf(facet.fields)).some((field) =>
    objectsOf(objectOf(field).inputFields).some((input) => listOf(input.transformations).length > 0),
  );
  return !(isDetailed && LISTS_FILTERS.test(textOf(facet._producer) ?? ""));
}

/** The datasets that flow into a job which a `lineage` facet names as a source, if the event tells. */
export type JobInputs = (job: JsonObject) => readonly QualifiedName[] | undefined;

/** Reads a dataset's `lineage` facet, or its entry in a job's. It is the whole truth about the output. */
export function explicitLineage(
  entry: JsonObject,
  output: QualifiedName,
  inputsOf: JobInputs,
): ReportedLineage {
  const list = new EdgeList(output, "lineage");
  const isJob = (input: unknown): input is JsonObject => !!oneOf(["JOB"], objectOf(input).type);
  const followed = new Set<unknown>();
  const add = (input: unknown, column: string | null): void => {
    const sources = isJob(input) ? inputsOf(input) : [input];
    // A job gives the same table-level edges, however many fields name it.
    if (sources && followed.has(sources)) return;
    followed.add(sources);
    for (const source of sources ?? []) list.add(source, column);
    if (sources) return;
    const message = `${output.name} is fed by the job ${textOf(objectOf(input).name)}, whose datasets the event does not list.`;
    list.gap(message, "Add that job's inputs to the facet, or declare them under `edges` in knockon.yml.");
  };
  list.addFields(entry.fields, "inputs", add);
  const wholeTables = listOf(entry.inputs).filter((input) => !isJob(input) && !textOf(objectOf(input).field));
  const isWhole = new Set(wholeTables);
  for (const input of listOf(entry.inputs)) if (!isWhole.has(input)) add(input, null);

  // A table that is listed whole, and whose columns are listed too, is known beyond table level.
  const keyOf = ({ namespace, dataset }: Table): string => `${namespace}\n${dataset}`;
  const cited = new Map(
    list.edges.filter(({ subtype }) => subtype !== "OPAQUE").map(({ from }) => [keyOf(from), from]),
  );
  for (const input of wholeTables) {
    const name = nameIn(input);
    if (!name || !cited.has(keyOf(tableOf(name)))) list.add(input, null);
  }
  const rows = [...cited.values()].map((from) => rowsEdge(from, list.to));
  return { edges: [...list.edges, ...rows], complete: true, ...present({ gaps: list.gaps }) };
}
