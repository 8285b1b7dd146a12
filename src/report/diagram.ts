import type { ExportedEdge, Graph } from "../analysis/export.js";
import { dotLabel, mermaidLabel } from "./escape.js";

interface Box {
  readonly id: string;
  readonly label: string;
  /** The ids of its columns, by label. */
  readonly columns: Map<string, string>;
}

interface Arrow {
  readonly from: string;
  readonly to: string;
  dashed: boolean;
}

/** Ids are our own, so a name appears only inside a quoted label. */
function layOut({ datasets, edges }: Graph, withColumns: boolean): { boxes: Box[]; arrows: Arrow[] } {
  const boxes = new Map<string, Box>();
  const keyOf = (...parts: (string | null | undefined)[]): string => JSON.stringify(parts);
  const uses = new Map<string, number>();
  for (const { name } of datasets) uses.set(name, (uses.get(name) ?? 0) + 1);
  for (const { namespace, name, environment } of datasets) {
    const label =
      uses.get(name) === 1 ? name : `${name} (${[namespace, environment].filter(Boolean).join(", ")})`;
    const box = { id: `d${boxes.size}`, label, columns: new Map() };
    boxes.set(keyOf(namespace, name, environment), box);
    // An environment that only a rule gives is not on the edges.
    if (!boxes.has(keyOf(namespace, name, undefined))) boxes.set(keyOf(namespace, name, undefined), box);
  }
  const idOf = ({ namespace, dataset, environment, column }: ExportedEdge["from"]): string => {
    const box =
      boxes.get(keyOf(namespace, dataset, environment)) ?? boxes.get(keyOf(namespace, dataset, undefined));
    if (!box) throw new Error(`An edge leads to ${dataset}, which is not in the graph.`);
    if (!withColumns) return box.id;
    const label = column ?? "(rows)";
    const id = box.columns.get(label) ?? `${box.id}c${box.columns.size}`;
    box.columns.set(label, id);
    return id;
  };
  const arrows = new Map<string, Arrow>();
  for (const edge of edges) {
    const [from, to] = [idOf(edge.from), idOf(edge.to)];
    const arrow = arrows.get(keyOf(from, to)) ?? { from, to, dashed: true };
    const weak = withColumns ? edge.type === "INDIRECT" : edge.subtype === "OPAQUE";
    if (!weak && edge.certainty === "exact") arrow.dashed = false;
    arrows.set(keyOf(from, to), arrow);
  }
  return { boxes: [...new Set(boxes.values())], arrows: [...arrows.values()] };
}

export function* graphMermaid(graph: Graph, withColumns: boolean): Generator<string> {
  const { boxes, arrows } = layOut(graph, withColumns);
  yield "flowchart LR\n";
  for (const { id, label, columns } of boxes) {
    yield `  ${columns.size > 0 ? "subgraph " : ""}${id}[${mermaidLabel(label)}]\n`;
    for (const [column, columnId] of columns) yield `    ${columnId}[${mermaidLabel(column)}]\n`;
    if (columns.size > 0) yield "  end\n";
  }
  for (const { from, to, dashed } of arrows) yield `  ${from} ${dashed ? "-.->" : "-->"} ${to}\n`;
}

export function* graphDot(graph: Graph, withColumns: boolean): Generator<string> {
  const { boxes, arrows } = layOut(graph, withColumns);
  yield "digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n";
  for (const { id, label, columns } of boxes) {
    if (columns.size === 0) {
      yield `  ${id} [label=${dotLabel(label)}];\n`;
      continue;
    }
    yield `  subgraph cluster_${id} {\n    label=${dotLabel(label)};\n`;
    for (const [column, columnId] of columns) yield `    ${columnId} [label=${dotLabel(column)}];\n`;
    yield "  }\n";
  }
  for (const { from, to, dashed } of arrows) yield `  ${from} -> ${to}${dashed ? " [style=dashed]" : ""};\n`;
  yield "}\n";
}
