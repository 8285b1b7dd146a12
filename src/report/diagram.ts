import type { ExportedEdge, GraphStream } from "../analysis/export.js";
import { ensure, groupBy } from "../model/knowledge/collections.js";
import { IntList } from "../model/knowledge/int-list.js";
import { dotLabel, mermaidLabel } from "./escape.js";

interface Box {
  readonly number: number;
  readonly name: string;
  readonly namespace: string;
  readonly environment: string | undefined;
  /** The numbers of its columns, by label. */
  readonly columns: Map<string, number>;
}

interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly dashed: boolean;
}

/** An arrow is the box and the column (or -1) at each end, and whether it is dashed. An estate has millions. */
const ARROW_SIZE = 5;

function idOf(box: number, column = -1): string {
  return column < 0 ? `d${box}` : `d${box}c${column}`;
}

/** Ids are our own, so a name appears only inside a quoted label. */
function layOut(
  { datasets, edges }: GraphStream,
  withColumns: boolean,
): { boxes: (Box & { readonly label: string })[]; arrows: Iterable<Arrow> } {
  const boxes = Array.from(
    datasets,
    ({ name, namespace, environment }, number): Box => ({
      number,
      name,
      namespace,
      environment,
      columns: new Map(),
    }),
  );
  const byName = groupBy(boxes, ({ name }) => name);
  const boxAt = ({ namespace, dataset, environment }: ExportedEdge["from"]): Box => {
    const named = byName.get(dataset ?? "") ?? [];
    // An environment that only a rule gives is not on the edges.
    const box =
      named.findLast((each) => each.namespace === namespace && each.environment === environment) ??
      named.find((each) => each.namespace === namespace);
    if (!box) throw new Error(`An edge leads to ${dataset}, which is not in the graph.`);
    return box;
  };
  const columnAt = ({ columns }: Box, { column }: ExportedEdge["from"]): number =>
    withColumns ? ensure(columns, column ?? "(rows)", () => columns.size) : -1;
  const arrows = new IntList();
  // Edges come sorted by the dataset that they enter, so only the arrows into the latest can repeat.
  let [latest, positions] = [-1, new Map<string, number>()];
  for (const edge of edges) {
    const [from, to] = [boxAt(edge.from), boxAt(edge.to)];
    const [fromColumn, toColumn] = [columnAt(from, edge.from), columnAt(to, edge.to)];
    if (to.number !== latest) [latest, positions] = [to.number, new Map()];
    const arrow = ensure(positions, `${from.number} ${fromColumn} ${toColumn}`, () => {
      const position = arrows.extend(ARROW_SIZE);
      arrows.data.set([from.number, fromColumn, to.number, toColumn, 1], position);
      return position;
    });
    const weak = withColumns ? edge.type === "INDIRECT" : edge.subtype === "OPAQUE";
    if (!weak && edge.certainty === "exact") arrows.data[arrow + ARROW_SIZE - 1] = 0;
  }
  const labelOf = ({ name, namespace, environment }: Box): string =>
    byName.get(name)?.length === 1
      ? name
      : `${name} (${[namespace, environment].filter(Boolean).join(", ")})`;
  return { boxes: boxes.map((box) => ({ ...box, label: labelOf(box) })), arrows: readArrows(arrows) };
}

function* readArrows(arrows: IntList): Generator<Arrow> {
  for (let at = 0; at < arrows.length; at += ARROW_SIZE) {
    const [from = 0, fromColumn, to = 0, toColumn, dashed] = arrows.data.subarray(at, at + ARROW_SIZE);
    yield { from: idOf(from, fromColumn), to: idOf(to, toColumn), dashed: dashed === 1 };
  }
}

export function* graphMermaid(graph: GraphStream, withColumns: boolean): Generator<string> {
  const { boxes, arrows } = layOut(graph, withColumns);
  yield "flowchart LR\n";
  for (const { number, label, columns } of boxes) {
    const id = idOf(number);
    yield `  ${columns.size > 0 ? "subgraph " : ""}${id}[${mermaidLabel(label)}]\n`;
    for (const [column, position] of columns)
      yield `    ${idOf(number, position)}[${mermaidLabel(column)}]\n`;
    if (columns.size > 0) yield "  end\n";
  }
  for (const { from, to, dashed } of arrows) yield `  ${from} ${dashed ? "-.->" : "-->"} ${to}\n`;
}

export function* graphDot(graph: GraphStream, withColumns: boolean): Generator<string> {
  const { boxes, arrows } = layOut(graph, withColumns);
  yield "digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n";
  for (const { number, label, columns } of boxes) {
    const id = idOf(number);
    if (columns.size === 0) {
      yield `  ${id} [label=${dotLabel(label)}];\n`;
      continue;
    }
    yield `  subgraph cluster_${id} {\n    label=${dotLabel(label)};\n`;
    for (const [column, position] of columns)
      yield `    ${idOf(number, position)} [label=${dotLabel(column)}];\n`;
    yield "  }\n";
  }
  for (const { from, to, dashed } of arrows) yield `  ${from} -> ${to}${dashed ? " [style=dashed]" : ""};\n`;
  yield "}\n";
}
