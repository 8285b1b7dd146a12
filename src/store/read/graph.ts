import type {
  DatasetId,
  DatasetRecord,
  DerivationId,
  DerivationRecord,
  GraphNode,
  LineageGraph,
  Link,
  NodeId,
  ReadLink,
} from "../../model/graph.js";
import { append, compareText, groupBy, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Slice } from "../../model/knowledge/fact.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import { holds } from "../sightings.js";
import { unpackSlice } from "../write/edge-sets.js";
import { type Dataset, DatasetIndex } from "./datasets.js";
import { distinctGaps, looseGaps, owners, rules } from "./notes.js";
import { iso, type Snapshot } from "./snapshot.js";
import { type Derivation, inputIdsOf, Writers } from "./writers.js";

interface SliceRow {
  readonly set_id: string;
  readonly input_id: string;
  readonly body: string;
}

const SLICES_READING = `
  select e.set_id, e.input_id, e.body from edges e
  where e.input_id in ? and exists (select 1 from derivations d where d.set_id = e.set_id and ${holds("d", "@at")})
  order by e.set_id, e.input_id`;
const SLICES_OF_SETS = "select set_id, input_id, body from edges where set_id in ? order by set_id, input_id";

/** The graph as the store's indexes give it. Edges are fetched a dataset at a time, and once for each read. */
export class StoredGraph implements LineageGraph {
  readonly datasetIndex: DatasetIndex;
  readonly writers: Writers;
  private readonly outgoing = new Map<NodeId, Link[]>();
  private readonly incoming = new Map<NodeId, Link[]>();
  private readonly reads = new Map<NodeId, ReadLink[]>();
  private readonly left = new Set<Dataset>();
  private readonly entered = new Set<Dataset>();

  constructor(private readonly snapshot: Snapshot) {
    this.datasetIndex = new DatasetIndex(snapshot);
    this.writers = new Writers(snapshot, this.datasetIndex);
  }

  datasetsEndingIn(lastPart: string): Promise<DatasetRecord[]> {
    return this.snapshot.turns.take(async () => {
      const ending = lastPart.toLowerCase();
      return (await this.present(await this.datasetIndex.find(ending))).filter(({ name, aliases, labels }) =>
        [name, ...aliases.map((alias) => alias.name), ...labels].some((text) => endingOf(text) === ending),
      );
    });
  }

  datasets(ids: readonly DatasetId[]): Promise<DatasetRecord[]> {
    return this.snapshot.turns.take(async () => {
      const datasets = this.datasetIndex.withIds(ids);
      await this.present(datasets);
      return datasets.flatMap(({ record }) => record ?? []);
    });
  }

  allDatasets(): Promise<DatasetRecord[]> {
    return this.snapshot.turns.take(async () => this.present(await this.datasetIndex.find()));
  }

  nodesOf(ids: readonly DatasetId[]): Promise<GraphNode[]> {
    return this.snapshot.turns.take(async () => {
      const { datasetIndex: index } = this;
      const datasets = index.withIds(unique(ids));
      await this.loadReaders(datasets);
      for (const { output, recipe } of await this.writers.writing(datasets)) {
        for (const dataset of index.withIds([output]))
          for (const column of recipe.targets) index.node(dataset, column);
      }
      return datasets.flatMap(({ nodes }) => unique(nodes.values()));
    });
  }

  linksFrom(nodes: readonly NodeId[]): Promise<Link[]> {
    return this.lookUp(nodes, this.outgoing, (datasets) => this.loadReaders(datasets));
  }

  linksInto(nodes: readonly NodeId[]): Promise<Link[]> {
    return this.lookUp(nodes, this.incoming, (datasets) => this.loadWriters(datasets));
  }

  readsOf(nodes: readonly NodeId[]): Promise<ReadLink[]> {
    return this.lookUp(nodes, this.reads, (datasets) => this.loadReaders(datasets));
  }

  derivations(ids: readonly DerivationId[]): Promise<DerivationRecord[]> {
    return this.snapshot.turns.take(() => this.recordsOf(this.writers.withIds(ids)));
  }

  derivationsReading(ids: readonly DatasetId[]): Promise<DerivationRecord[]> {
    return this.snapshot.turns.take(async () => {
      const wanted = new Set(ids);
      const near = await this.writers.near(this.datasetIndex.withIds(ids));
      return this.recordsOf(
        near.filter((derivation) => inputsOf(derivation).some((input) => wanted.has(input))),
      );
    });
  }

  derivationsWriting(ids: readonly DatasetId[]): Promise<DerivationRecord[]> {
    return this.snapshot.turns.take(async () =>
      this.recordsOf(await this.writers.writing(this.datasetIndex.withIds(ids))),
    );
  }

  looseGaps(): Promise<Gap[]> {
    return this.snapshot.turns.take(() => looseGaps(this.snapshot, this.datasetIndex));
  }

  rules(): ReturnType<LineageGraph["rules"]> {
    return rules(this.snapshot);
  }

  owners(): ReturnType<LineageGraph["owners"]> {
    return owners(this.snapshot);
  }

  private lookUp<Item>(
    nodes: readonly NodeId[],
    items: ReadonlyMap<NodeId, Item[]>,
    load: (datasets: Dataset[]) => Promise<void>,
  ): Promise<Item[]> {
    return this.snapshot.turns.take(async () => {
      await load(this.datasetIndex.owning(nodes));
      return unique(nodes).flatMap((node) => items.get(node) ?? []);
    });
  }

  /** The records of those that are not gone, by name. */
  private async present(datasets: readonly Dataset[]): Promise<DatasetRecord[]> {
    await this.datasetIndex.describe(datasets);
    const records: DatasetRecord[] = [];
    for (const dataset of datasets) {
      const fate = await this.writers.fateOf(dataset);
      if (dataset.record && fate === "dropped") dataset.record = { ...dataset.record, dropped: true };
      if (dataset.record && fate !== "gone") records.push(dataset.record);
    }
    return records.sort(
      (a, b) =>
        compareText(a.namespace, b.namespace) ||
        compareText(a.name, b.name) ||
        compareText(a.environment ?? "", b.environment ?? ""),
    );
  }

  private async loadReaders(datasets: readonly Dataset[]): Promise<void> {
    const { datasetIndex: index } = this;
    const due = datasets.filter((dataset) => !this.left.has(dataset));
    if (due.length === 0) return;
    const near = await this.writers.near(due);
    await index.describe([...due, ...index.withIds(near.map(({ output }) => output))]);
    const byName = inputIdsOf(due);
    const rows = groupBy(
      await this.snapshot.ask<SliceRow>(SLICES_READING, [...byName.keys()]),
      (row) => row.set_id,
    );
    for (const dataset of due) this.left.add(dataset);
    for (const derivation of near) {
      for (const { input_id, body } of rows.get(derivation.setId) ?? []) {
        const slice = unpackSlice(body);
        for (const source of byName.get(input_id) ?? []) {
          const certain = index.named(slice.name) === source;
          for (const link of this.linksOf(derivation, slice, source, certain))
            append(this.outgoing, link.from.id, link);
          this.addReads(derivation, slice, source, certain);
        }
      }
    }
  }

  private async loadWriters(datasets: readonly Dataset[]): Promise<void> {
    const { datasetIndex: index } = this;
    const due = datasets.filter((dataset) => !this.entered.has(dataset));
    const derivations = await this.writers.writing(due);
    await index.describe([...due, ...index.withIds(derivations.flatMap(inputsOf))]);
    const sets = derivations.map(({ setId }) => setId);
    const rows = groupBy(await this.snapshot.ask<SliceRow>(SLICES_OF_SETS, sets), (row) => row.set_id);
    for (const dataset of due) this.entered.add(dataset);
    for (const derivation of derivations) {
      for (const slice of (rows.get(derivation.setId) ?? []).map(({ body }) => unpackSlice(body))) {
        for (const { dataset, certain } of slice.edges.length > 0 ? index.meantBy(slice.name) : []) {
          for (const link of this.linksOf(derivation, slice, dataset, certain))
            append(this.incoming, link.to.id, link);
        }
      }
    }
  }

  private linksOf(derivation: Derivation, { edges }: Slice, source: Dataset, certain: boolean): Link[] {
    const { datasetIndex: index } = this;
    const [output] = index.withIds([derivation.output]);
    if (!output || derivation.retired.has(source.id) || derivation.explained.has(source.id)) return [];
    return edges.map((edge) => ({
      ...edge,
      from: index.node(source, edge.from),
      to: index.node(output, edge.to),
      certainty: certain ? edge.certainty : "possible",
      derivation: derivation.id,
    }));
  }

  private addReads(derivation: Derivation, { name, reads }: Slice, source: Dataset, certain: boolean): void {
    const { datasetIndex: index } = this;
    if (derivation.retired.has(source.id)) return;
    for (const { column, certainty, written = false, at } of reads) {
      const node = index.node(source, column);
      const read = {
        node,
        derivation: derivation.id,
        certainty: certain ? certainty : "possible",
        written,
      } as const;
      append(this.reads, node.id, at ? { ...read, at } : read);
    }
    for (const side of derivation.recipe.alignments.flatMap(({ sides }) => sides)) {
      for (const each of side) if (each.name.name === name.name) index.node(source, each.column);
    }
  }

  private async recordsOf(derivations: readonly Derivation[]): Promise<DerivationRecord[]> {
    const { datasetIndex: index } = this;
    const aligned = derivations.flatMap(({ recipe }) =>
      recipe.alignments.flatMap(({ sides }) => sides.flat()),
    );
    await index.load(aligned.map(({ name }) => name));
    await index.describe([
      ...aligned.flatMap(({ name }) => index.named(name) ?? []),
      ...index.withIds(derivations.map(({ output }) => output)),
    ]);
    return derivations.map((derivation) => {
      const { id, output, origins, confirmed, recipe } = derivation;
      const { job, origin, mode, traits = {}, hashes, at } = recipe;
      const alignments = recipe.alignments.map((alignment) => ({
        ...alignment,
        sides: alignment.sides.map((side) =>
          side.flatMap(({ name, column }) => {
            const dataset = index.named(name);
            return dataset ? [index.node(dataset, column)] : [];
          }),
        ),
      }));
      return withoutBlanks({
        ...{
          id,
          job,
          output,
          inputs: inputsOf(derivation),
          origin,
          origins,
          mode,
          traits,
          alignments,
          hashes,
        },
        gaps: this.gapsOf(derivation),
        ...{ firstSeen: iso(derivation.firstSeen), lastSeen: iso(derivation.lastSeen), confirmed, at },
      });
    });
  }

  private gapsOf({ recipe, output }: Derivation): Gap[] {
    const { datasetIndex: index } = this;
    const dataset = index.withIds([output])[0]?.record?.name;
    const doubts = [...recipe.inputs, recipe.output].flatMap((name) => {
      const gap = index.meaningOf(name)?.gap;
      return gap ? [withoutBlanks({ ...gap, at: recipe.at })] : [];
    });
    return distinctGaps([...recipe.gaps, ...doubts]).map((gap) => ({ ...gap, dataset }));
  }
}

export function inputsOf({ inputs, retired }: Derivation): DatasetId[] {
  return [...inputs].filter((input) => !retired.has(input));
}
