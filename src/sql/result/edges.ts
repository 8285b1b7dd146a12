import { ANY_COLUMN, type Edge, type EdgeSubtype, type Ref } from "../../model/lineage.js";
import { watchMemory } from "../../model/memory.js";
import { EXPOSURES, impliedExposure } from "../../model/privacy.js";
import { type Problem, unexpandedStar } from "../bind/problems.js";
import { fieldOf } from "../flow/fields.js";
import { anyOf, type Flow, Role, rowsFrom } from "../flow/flow.js";
import { type Column, flowsOf } from "../flow/relation.js";
import type { Dataset } from "../flow/source.js";
import { type Hit, trace } from "../flow/trace.js";
import type { Output } from "../script/output.js";
import type { Span } from "../tree/expression.js";
import type { Places } from "./places.js";

const SUBTYPES: Readonly<Record<Role, EdgeSubtype>> = {
  [Role.copy]: "IDENTITY",
  [Role.transform]: "TRANSFORMATION",
  [Role.aggregate]: "AGGREGATION",
  [Role.mask]: "TRANSFORMATION",
  [Role.count]: "AGGREGATION",
  [Role.rows]: "ROWS",
  [Role.join]: "JOIN",
  [Role.filter]: "FILTER",
  [Role.groupBy]: "GROUP_BY",
  [Role.sort]: "SORT",
  [Role.window]: "WINDOW",
  [Role.conditional]: "CONDITIONAL",
  [Role.opaque]: "OPAQUE",
  [Role.possible]: "IDENTITY",
};

// Structs nested deeper than this are treated as one value.
const DEEPEST_FIELD = 6;

/** What an edge needs later, as it is copied and written out. */
const BYTES_TO_STORE = 1000;

type Draft = { -readonly [Field in keyof Edge]: Edge[Field] };

/** The fields of a struct that a query builds, each under its dotted name. None for any other value. */
export function builtFields(name: string, flow: Flow, depth: number): [name: string, flow: Flow][] {
  const { shape } = flow;
  if (!shape || shape.json || shape.open.length > 0 || name === ANY_COLUMN || depth >= DEEPEST_FIELD)
    return [];
  return shape.columns.map((field) => [`${name}.${field.name}`, fieldOf(flow, { label: field })]);
}

/** Works out the edges into one output. */
export class EdgeMaker {
  readonly edges: Edge[] = [];
  readonly problems: Problem[] = [];
  private readonly linked = new Set<Dataset>();
  private readonly opaque = new Set<Dataset>();
  private readonly unexpanded = new Set<Dataset>();

  constructor(
    private readonly output: Output,
    private readonly inputs: ReadonlyMap<Dataset, Span>,
    private readonly places: Places,
  ) {
    for (const [name, writes] of output.columns) this.addColumn(name, anyOf(flowsOf(writes)), writes, 0);
    const rows: Ref = { dataset: output.dataset, column: null };
    this.addRows(rows);

    for (const [dataset, site] of inputs) {
      if (this.linked.has(dataset) || dataset.name === output.dataset) continue;
      const hit: Hit = { source: dataset.rows, role: Role.rows, possible: false, site, next: undefined };
      const edge = this.addEdge(hit, rows, undefined);
      if (edge) edge.inert = true;
    }
  }

  private addRows(to: Ref): void {
    const { rows, effectiveRows } = this.output;
    const hits = trace(rowsFrom(effectiveRows));
    for (const hit of hits) this.addEdge(hit, to, undefined);
    if (effectiveRows.every((flow, position) => flow === rows[position])) return;

    const sorting = new Set(hits.filter((hit) => hit.role === Role.sort).map((hit) => hit.source));
    for (const hit of trace(rowsFrom(rows))) {
      const edge = hit.role === Role.sort && !sorting.has(hit.source) && this.addEdge(hit, to, undefined);
      if (edge) edge.inert = true;
    }
  }

  private addColumn(name: string, flow: Flow, writes: readonly Column[], depth: number): void {
    const fields = builtFields(name, flow, depth);
    for (const [field, value] of fields) this.addColumn(field, value, [], depth + 1);
    if (fields.length > 0) return;
    const to: Ref = { dataset: this.output.dataset, column: name };
    const passing = writes.some((write) => write.via)
      ? new Map(writes.map((write) => [write.via, write]))
      : undefined;
    for (const hit of trace(flow)) {
      const passed = hit.role < Role.rows ? passing?.get(hit.source) : undefined;
      this.addEdge(hit, to, passed);
      // Unknown columns that are paired by position probably keep their names, but any could become any.
      if (!passed && hit.role === Role.copy && name === ANY_COLUMN && hit.source.column === ANY_COLUMN) {
        this.addEdge({ ...hit, role: Role.opaque, possible: true }, to, undefined);
      }
    }
  }

  /** `passed` is the output column, when it is the hit's source come through a star. */
  private addEdge(hit: Hit, to: Ref, passed: Column | undefined): Draft | undefined {
    const { source, role } = hit;
    const { dataset } = source;
    const site =
      (source.column === null ? undefined : hit.site) ??
      this.inputs.get(dataset) ??
      hit.site ??
      this.output.span;
    const isOpaque = role === Role.opaque;
    if (isOpaque && this.opaque.has(dataset)) return undefined;
    if (isOpaque) this.opaque.add(dataset);
    else if (source.column === ANY_COLUMN && !this.unexpanded.has(dataset)) {
      this.unexpanded.add(dataset);
      this.problems.push(unexpandedStar(dataset.name, site));
    }
    this.linked.add(dataset);

    const { at, expression } = this.places.cite(site);
    const edge: Draft = {
      from: isOpaque ? dataset.column(ANY_COLUMN).ref : source.ref,
      to: isOpaque ? { dataset: to.dataset, column: ANY_COLUMN } : to,
      type: role < Role.rows ? "DIRECT" : "INDIRECT",
      subtype: SUBTYPES[role],
      certainty: hit.possible ? "possible" : "exact",
      expression,
      at,
    };
    if (role === Role.mask || role === Role.count) edge.masking = true;
    const exposure = role < Role.rows ? EXPOSURES[hit.veil ?? 0] : undefined;
    if (exposure && exposure !== impliedExposure(edge)) edge.exposure = exposure;
    if (passed) edge.star = true;
    if (passed?.except?.length) edge.except = [...new Set(passed.except.map((label) => label.name))];
    watchMemory(this.edges.length, 4096, BYTES_TO_STORE);
    this.edges.push(edge);
    return edge;
  }
}
