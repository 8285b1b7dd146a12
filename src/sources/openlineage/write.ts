import type { QualifiedName } from "../../model/dataset.js";
import type {
  DatasetId,
  DatasetRecord,
  DerivationRecord,
  GraphNode,
  Link,
  ReadLink,
} from "../../model/graph.js";
import { groupBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Gap, type Ref } from "../../model/lineage.js";
import { eventOf, facet } from "../../model/openlineage.js";
import { present } from "../files/json.js";

type Datasets = ReadonlyMap<DatasetId, DatasetRecord>;

/** What one job does to one output, according to all of its sources. */
interface Making {
  readonly derivations: readonly DerivationRecord[];
  readonly links: readonly Link[];
  readonly reads: readonly ReadLink[];
}

/** Without repeats, and in an order that does not depend on the store's ids. */
function canonical<T>(items: readonly T[]): T[] {
  if (items.length < 2) return [...items];
  const byText = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...byText].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => item);
}

function nameOf(id: DatasetId, datasets: Datasets): QualifiedName {
  const record = datasets.get(id);
  if (!record) throw new Error(`The graph has no dataset ${id}.`);
  return { namespace: record.namespace, name: record.name };
}

function tagOf(tag: string, field?: string): object {
  const [, key = tag, value = "true"] = /^([^=]+)=(.+)$/s.exec(tag) ?? [];
  return { key, value, ...present({ field }) };
}

function datasetFacets(record: DatasetRecord): object {
  const {
    columns,
    aliases,
    owners = [],
    description,
    labels,
    tier,
    environment,
    freshWithinSeconds,
  } = record;
  const fields = columns.map(({ name, type, description }) => ({ name, ...present({ type, description }) }));
  const tags = [
    ...(record.tags ?? []).map((tag) => tagOf(tag)),
    ...columns.flatMap((column) => (column.tags ?? []).map((tag) => tagOf(tag, column.name))),
  ];
  const meta = columns.flatMap((column) => (column.meta ? [[column.name, column.meta]] : []));
  const columnMeta = meta.length > 0 ? Object.fromEntries(meta) : undefined;
  const measures = columns.flatMap(({ name, measure }) => (measure === undefined ? [] : [[name, measure]]));
  const columnMeasures = measures.length > 0 ? Object.fromEntries(measures) : undefined;
  const identifiers = aliases.map(({ namespace, name }) => ({ namespace, name, type: "ALIAS" }));
  return {
    datasetType: facet("datasetType", { datasetType: record.kind.toUpperCase() }),
    ...(fields.length > 0 && { schema: facet("schema", { fields }) }),
    ...(identifiers.length > 0 && { symlinks: facet("symlinks", { identifiers }) }),
    ...(owners.length > 0 && { ownership: facet("ownership", { owners: owners.map((name) => ({ name })) }) }),
    ...(tags.length > 0 && { tags: facet("tags", { tags }) }),
    ...(description && { documentation: facet("documentation", { description }) }),
    knockon_dataset: facet(
      "knockon_dataset",
      present({
        labels,
        tier,
        environment,
        freshWithinSeconds,
        columnMeta,
        columnMeasures,
        partial: record.partial || undefined,
      }),
    ),
  };
}

/** What other tools can read: the edges that leave a named column. */
function columnLineageFacet(links: readonly Link[], datasets: Datasets): object | undefined {
  const named = links.filter(
    ({ from, to }) => from.column !== null && from.column !== ANY_COLUMN && to.column !== ANY_COLUMN,
  );
  const inputFields = (into: readonly Link[] = []): object[] =>
    canonical(
      [...groupBy(into, ({ from }) => from.id).values()].map((same) => ({
        ...nameOf(same[0]?.from.dataset ?? -1, datasets),
        field: same[0]?.from.column,
        transformations: canonical(
          same.map(({ type, subtype, expression, masking = false }) => ({
            type,
            subtype,
            ...present({ description: expression }),
            masking,
          })),
        ),
      })),
    );
  const byColumn = groupBy(named, ({ to }) => to.column);
  const columns = canonical([...byColumn.keys()].filter((column) => column !== null));
  const fields = Object.fromEntries(
    columns.map((column) => [column, { inputFields: inputFields(byColumn.get(column)) }]),
  );
  return named.length > 0
    ? facet("columnLineage", { fields, ...present({ dataset: inputFields(byColumn.get(null)) }) })
    : undefined;
}

function ownLineageFacet({ derivations, links, reads }: Making, datasets: Datasets): object {
  const refOf = ({ dataset, column }: GraphNode): Ref => {
    const { namespace, name } = nameOf(dataset, datasets);
    return { namespace, dataset: name, column };
  };
  const alignments = derivations.flatMap((derivation) => derivation.alignments);
  return facet("knockon_lineage", {
    mode: derivations.every(({ mode }) => mode === "append") ? "append" : "overwrite",
    traits: Object.assign({}, ...derivations.map(({ traits }) => traits)),
    edges: canonical(
      links.map(({ from, to, derivation: _, ...edge }) => ({
        column: to.column,
        from: refOf(from),
        ...edge,
      })),
    ),
    reads: canonical(
      reads.map(({ node, certainty, written, at }) => ({
        ...refOf(node),
        certainty,
        ...present({ written: written || undefined, at }),
      })),
    ),
    alignments: canonical(
      alignments.map((alignment) => ({
        ...alignment,
        sides: alignment.sides.map((side) => side.map(refOf)),
      })),
    ),
    gaps: canonical(derivations.flatMap(({ gaps }) => gaps)),
  });
}

function latest(derivations: readonly DerivationRecord[]): string {
  return (
    derivations
      .map(({ lastSeen }) => lastSeen)
      .sort()
      .at(-1) ?? ""
  );
}

/** What an export reads of the graph. */
interface ExportedGraph {
  allDatasets(): readonly DatasetRecord[];
  writers(dataset: DatasetId): readonly DerivationRecord[];
  readLinksInto(dataset: DatasetId): readonly Link[];
  readsByWriters(dataset: DatasetId): readonly ReadLink[];
  looseGaps(): readonly Gap[];
}

/**
 * The graph as OpenLineage: a dataset event for each dataset, then a job event for each job. No run is
 * made up. Each event is made when it is asked for. `describe` can add what rules say of a dataset.
 */
export function* graphToEvents(
  graph: ExportedGraph,
  describe: (record: DatasetRecord) => DatasetRecord = (record) => record,
): Generator<object> {
  const datasets = new Map(graph.allDatasets().map((record) => [record.id, record]));
  const environmentOf = (id: DatasetId): string | undefined => datasets.get(id)?.environment;
  const derivations = [...datasets.keys()].flatMap((id) => graph.writers(id));
  const exportedAt = latest(derivations) || new Date().toISOString();

  function jobEvent(own: readonly DerivationRecord[]): object {
    const inputsOf = (some: readonly DerivationRecord[]): QualifiedName[] =>
      canonical(some.flatMap(({ inputs }) => inputs).map((id) => nameOf(id, datasets)));
    const byOutput = [...groupBy(own, ({ output }) => output)];
    const outputs = byOutput.map(([id, makers]) => {
      const jobs = new Set(makers.map((maker) => maker.id));
      const links = graph.readLinksInto(id).filter(({ derivation }) => jobs.has(derivation));
      const reads = graph.readsByWriters(id).filter(({ derivation }) => jobs.has(derivation));
      const knockon_lineage = ownLineageFacet({ derivations: makers, links, reads }, datasets);
      return {
        ...nameOf(id, datasets),
        facets: { ...present({ columnLineage: columnLineageFacet(links, datasets) }), knockon_lineage },
      };
    });
    // Without it, a reader would pair every input with every output.
    const entries = byOutput.map(([id, makers]) => {
      const inputs = inputsOf(makers).map((input) => ({ ...input, type: "DATASET" }));
      return { ...nameOf(id, datasets), type: "DATASET", inputs };
    });
    const environment = environmentOf(own[0]?.output ?? -1);
    const facets = present({
      lineage: entries.length > 1 ? facet("lineage", { entries: canonical(entries) }) : undefined,
      tags: environment && facet("jobTags", { tags: [{ key: "environment", value: environment }] }),
    });
    const inputs = own
      .flatMap((derivation) => derivation.inputs)
      .map((id) => {
        const elsewhere = environmentOf(id) !== environment && {
          environment: environmentOf(id) ?? "production",
        };
        return {
          ...nameOf(id, datasets),
          ...(elsewhere && { facets: { knockon_dataset: facet("knockon_dataset", elsewhere) } }),
        };
      });
    return eventOf(latest(own), {
      job: { ...own[0]?.job, facets },
      inputs: canonical(inputs),
      outputs: canonical(outputs),
    });
  }

  const datasetEvent = (record: DatasetRecord): object =>
    eventOf(exportedAt, {
      dataset: {
        ...nameOf(record.id, datasets),
        facets: datasetFacets({ ...describe(record), environment: record.environment }),
      },
    });
  const byName = groupBy(datasets.values(), ({ id }) => JSON.stringify(nameOf(id, datasets)));
  for (const key of [...byName.keys()].sort()) yield* canonical((byName.get(key) ?? []).map(datasetEvent));
  const jobs = groupBy(derivations, ({ job, output }) =>
    JSON.stringify([job.namespace, job.name, environmentOf(output)]),
  );
  for (const key of [...jobs.keys()].sort()) yield jobEvent(jobs.get(key) ?? []);
  const gaps = canonical(graph.looseGaps());
  const gapsJob = {
    namespace: "knockon",
    name: "gaps",
    facets: { knockon_gaps: facet("knockon_gaps", { gaps }) },
  };
  if (gaps.length > 0) yield eventOf(exportedAt, { job: gapsJob });
}
