import type { Edge } from "../../model/lineage.js";
import type { Report, ReportedDataset, ReportedJob } from "../../model/run.js";

type Datasets = Pick<Report, "inputs" | "outputs">;

/** Some producers mean less by a facet than the specification says. */
export function asProducerMeans({ integration, sql }: ReportedJob, { inputs, outputs }: Datasets): Datasets {
  switch (integration?.toUpperCase()) {
    case "DBT":
      return { inputs: inputs.map(asDocumented), outputs: outputs.map(asDocumented) };
    case "TRINO": {
      // It lists only the columns that the query reads or fills.
      const creates = CREATES.test(sql?.text ?? "");
      const written = outputs.map((output) => withoutScans(creates ? output : asPartial(output)));
      return { inputs: inputs.map(asPartial), outputs: written };
    }
    default:
      return { inputs, outputs };
  }
}

const CREATES = /^(?:\s|--[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*create\b/i;

function asPartial(dataset: ReportedDataset): ReportedDataset {
  return dataset.columns ? { ...dataset, partial: true } : dataset;
}

/** With no catalog, dbt's integration lists the columns that people documented. Missing types give it away. */
function asDocumented(dataset: ReportedDataset): ReportedDataset {
  return dataset.columns?.some(({ type }) => type === undefined) ? asPartial(dataset) : dataset;
}

/**
 * Trino lists every column that it scans as bearing on the whole output. For one that gives a value, the SQL
 * tells whether it also decides the rows.
 */
function withoutScans(output: ReportedDataset): ReportedDataset {
  const { lineage } = output;
  if (!lineage) return output;
  const keyOf = ({ from }: Edge): string => `${from.dataset}\n${from.column}`;
  const values = new Set(lineage.edges.filter(({ to }) => to.column !== null).map(keyOf));
  const edges = lineage.edges.filter((edge) => edge.to.column !== null || !values.has(keyOf(edge)));
  return { ...output, lineage: { ...lineage, edges } };
}
