import type { ExportedEdge, GraphStream } from "../analysis/export.js";
import type { Affected, Impact } from "../analysis/impact/types.js";
import { csvRow, oneLine } from "./escape.js";
import { endText, pathStops } from "./words.js";

type Columns<Row> = Record<string, (row: Row) => string | number | boolean | null | undefined>;

function* csv<Row>(columns: Columns<Row>, rows: Iterable<Row>): Generator<string> {
  yield csvRow(Object.keys(columns));
  const cells = Object.values(columns);
  for (const row of rows) yield csvRow(cells.map((cell) => cell(row)));
}

export function impactCsv({ affected }: Pick<Impact, "affected">): Generator<string> {
  const pathOf = ({ path }: Affected): string => pathStops(path, endText).join(" > ");
  return csv<Affected>(
    {
      namespace: (row) => row.namespace,
      dataset: (row) => row.dataset,
      kind: (row) => row.kind,
      environment: (row) => row.environment,
      effect: (row) => row.effect,
      would_be: (row) => row.wouldBe,
      tier: (row) => row.tier,
      owners: (row) => row.owners.join("; "),
      columns: (row) => row.columns.join("; "),
      rows: (row) => row.rows,
      reason: (row) => row.reason,
      file: (row) => row.at?.file,
      line: (row) => row.at?.line,
      depth: (row) => row.depth,
      score: (row) => row.score,
      last_success: (row) => row.status?.lastSuccess?.at,
      quality: (row) => row.status?.quality?.result,
      schema_version: (row) => row.status?.schemaVersion,
      path: pathOf,
    },
    affected,
  );
}

/** One row for each edge. An empty column is the dataset's rows. */
export function graphCsv({ edges }: GraphStream): Generator<string> {
  return csv<ExportedEdge>(
    {
      from_namespace: (edge) => edge.from.namespace,
      from_dataset: (edge) => edge.from.dataset,
      from_column: (edge) => edge.from.column,
      to_namespace: (edge) => edge.to.namespace,
      to_dataset: (edge) => edge.to.dataset,
      to_column: (edge) => edge.to.column,
      type: (edge) => edge.type,
      subtype: (edge) => edge.subtype,
      certainty: (edge) => edge.certainty,
      environment: (edge) => edge.to.environment,
      origins: (edge) => edge.origins.join("; "),
      jobs: (edge) => edge.jobs.map((job) => job.name).join("; "),
      file: (edge) => edge.at?.file,
      line: (edge) => edge.at?.line,
      expression: (edge) => oneLine(edge.expression ?? ""),
    },
    edges,
  );
}
