import type { QualifiedName } from "../../model/dataset.js";
import { append, ensure, withoutBlanks } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Ref } from "../../model/lineage.js";
import type { JobObservation, StatedLineage } from "../../model/observation.js";
import { type ExternalLineage, NOWHERE, type StoredDataset } from "../gate/external-lineage.js";
import type { Stewards } from "../stewardship.js";
import { bareGap, HIDDEN, type Sight } from "./sight.js";

/**
 * Adds the hidden jobs and datasets downstream of a change to what a limited caller may see, under numbers in place
 * of their names. A check can then tell which of them the change reaches. Only their lineage, kind and tier are given,
 * and each is written out member by member, so that nothing new passes unseen.
 */
export function withStandIns(
  visible: ExternalLineage,
  all: ExternalLineage,
  sight: Sight,
  stewards: Stewards,
  clientColumns: readonly string[],
): ExternalLineage {
  const names = new StandInNames(all, sight, clientColumns);
  const crossing = all.jobs.filter(({ stated = [] }) => stated.some((each) => names.touchesHidden(each)));
  const replaced = new Set(crossing.map(jobKey));
  const jobs = crossing.map(
    ({ job, origin, environment, stated = [], traits = {}, borrowsNames }, index): JobObservation => {
      const { ephemeral, fieldwise, fixedColumns, fixedTypes, accumulates } = traits;
      const isInView = stated.every(({ output }) => sight.seesName(output));
      return withoutBlanks({
        type: "job",
        job: isInView && sight.seesName(job) ? job : { namespace: HIDDEN, name: `(hidden job ${index + 1})` },
        origin,
        environment: isInView ? environment : undefined,
        stated: stated.map((each) => anonymise(each, names)),
        traits: withoutBlanks({ ephemeral, fieldwise, fixedColumns, fixedTypes, accumulates }),
        borrowsNames,
      });
    },
  );
  const datasets = all.datasets
    .filter((dataset) => names.isStandIn(dataset))
    .map((dataset): StoredDataset => {
      const { kind, tier = "informational" } = stewards.apply({ ...dataset, id: 0 });
      return {
        ...names.dataset(dataset),
        kind,
        tier,
        labels: [],
        aliases: [],
        columns: [],
        partial: true,
        readings: [],
      };
    });
  return {
    ...visible,
    jobs: [...visible.jobs.filter((job) => !replaced.has(jobKey(job))), ...jobs],
    datasets: [...visible.datasets, ...datasets],
  };
}

function anonymise(
  { output, mode, edges, reads, alignments, gaps }: StatedLineage,
  names: StandInNames,
): StatedLineage {
  return {
    output: names.dataset(output),
    mode,
    edges: edges
      .filter(({ from }) => names.isShown(from))
      .map(({ from, to, type, subtype, certainty, star, except, inert }) =>
        withoutBlanks({
          ...{ from: names.ref(from), to: names.ref(to), type, subtype, certainty, star, inert },
          except: except?.flatMap((column) => names.ref({ ...from, column }).column ?? []),
        }),
      ),
    reads: reads
      .filter((read) => names.isShown(read))
      .map((read) =>
        withoutBlanks({ ...names.ref(read), certainty: read.certainty, written: read.written, at: NOWHERE }),
      ),
    alignments: alignments.map(({ construct, sides }) => ({
      construct,
      sides: sides.map((side) => side.filter((ref) => names.isShown(ref)).map((ref) => names.ref(ref))),
      at: NOWHERE,
    })),
    gaps: gaps.map(bareGap),
  };
}

function nameKey({ namespace, name }: QualifiedName): string {
  return JSON.stringify([namespace, name]);
}

function tableOf({ namespace = "", dataset }: Ref): QualifiedName {
  return { namespace, name: dataset ?? "" };
}

function jobKey({ job, stated = [] }: JobObservation): string {
  return [job, ...stated.map(({ output }) => output)].map(nameKey).join();
}

/** Numbers the hidden datasets that the change may reach, and their columns. The numbers hold for one answer. */
class StandInNames {
  readonly #datasets = new Map<string, string>();
  readonly #columns = new Map<string, string>();
  /** In lower case: the column names that the caller knows. */
  readonly #known: Set<string>;
  /** Datasets that share their columns' names with one in view, through a `*` that could not be expanded. */
  readonly #behindStar: Set<string>;

  constructor(
    { jobs, datasets }: ExternalLineage,
    private readonly sight: Sight,
    clientColumns: readonly string[],
  ) {
    const stated = jobs.flatMap((job) => job.stated ?? []);
    for (const { output } of stated)
      if (!sight.seesName(output))
        ensure(this.#datasets, nameKey(output), () => `(hidden ${this.#datasets.size + 1})`);

    const inView = datasets.filter(sight.seesName);
    const ends = stated.flatMap(({ edges, reads }) => [
      ...reads,
      ...edges.flatMap(({ from, to }) => [from, to]),
    ]);
    const known = [
      ...clientColumns,
      ...inView.flatMap(({ columns }) => columns.map(({ name }) => name)),
      ...ends.flatMap((end) => (sight.seesName(tableOf(end)) ? (end.column ?? []) : [])),
    ];
    this.#known = new Set(known.flatMap((column) => column.toLowerCase().split(".")));

    const byStar = new Map<string, string[]>();
    for (const { from, to } of stated.flatMap(({ edges }) => edges))
      if (from.column === ANY_COLUMN && to.column === ANY_COLUMN)
        append(byStar, nameKey(tableOf(from)), nameKey(tableOf(to)));
    this.#behindStar = new Set(inView.map(nameKey));
    for (const key of this.#behindStar) for (const next of byStar.get(key) ?? []) this.#behindStar.add(next);
  }

  isStandIn(name: QualifiedName): boolean {
    return this.#datasets.has(nameKey(name));
  }

  /** A hidden input that the change cannot reach is left out altogether. */
  isShown(ref: Ref): boolean {
    return this.sight.seesName(tableOf(ref)) || this.isStandIn(tableOf(ref));
  }

  touchesHidden({ output, edges }: StatedLineage): boolean {
    return this.isStandIn(output) || edges.some(({ from }) => this.isStandIn(tableOf(from)));
  }

  dataset({ namespace, name }: QualifiedName): QualifiedName {
    const standIn = this.#datasets.get(nameKey({ namespace, name }));
    return standIn === undefined ? { namespace, name } : { namespace: HIDDEN, name: standIn };
  }

  ref(ref: Ref): Ref {
    const [table, { column }] = [tableOf(ref), ref];
    const { namespace, name: dataset } = this.dataset(table);
    if (!this.isStandIn(table) || column === null || column === ANY_COLUMN)
      return { namespace, dataset, column };
    const keepsNames = this.#behindStar.has(nameKey(table));
    const parts = column.split(".").map((part, index) => {
      const name = part.toLowerCase();
      // A change follows a column through a star, and a field into a copy of its struct, by name.
      if ((keepsNames || index > 0) && this.#known.has(name)) return part;
      return ensure(this.#columns, name, () => `hidden_${this.#columns.size + 1}`);
    });
    return { namespace, dataset, column: parts.join(".") };
  }
}
