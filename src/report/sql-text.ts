import type { Edge } from "../model/lineage.js";
import type { SqlLineage } from "../sql/types.js";
import { edgeRow } from "./asset-text.js";
import { gapLines } from "./gaps.js";
import { dim, heading, type Line, table } from "./terminal.js";

export function* sqlText({
  dialect,
  dialectGuessed,
  inputs,
  outputs,
  edges,
  gaps,
}: SqlLineage): Generator<Line> {
  yield* table(
    [
      [dim("dialect"), dialectGuessed ? `${dialect} (a guess: set it with --dialect)` : dialect],
      [dim("reads"), inputs.join(", ") || "nothing"],
      [dim("writes"), outputs.join(", ") || "nothing"],
    ],
    "",
  );
  const targets = new Map<string | null, Map<string | null, Edge[]>>();
  for (const edge of edges) {
    const columns = targets.get(edge.to.dataset) ?? new Map<string | null, Edge[]>();
    const sources = columns.get(edge.to.column) ?? [];
    sources.push({ ...edge, at: edge.at && { ...edge.at, file: undefined } });
    targets.set(edge.to.dataset, columns.set(edge.to.column, sources));
  }
  for (const [dataset, columns] of targets) {
    yield* heading(dataset ?? "(result)");
    const rowsLast = [...columns].sort(([a], [b]) => Number(a === null) - Number(b === null));
    yield* table(
      rowsLast.flatMap(([column, sources]) =>
        sources.map((edge, index) => [index === 0 ? (column ?? "(rows)") : "", ...edgeRow(edge, "from")]),
      ),
    );
  }
  yield* gapLines(gaps, true);
}
