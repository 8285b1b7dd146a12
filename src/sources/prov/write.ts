import type { Column, QualifiedName } from "../../model/dataset.js";
import type { RunRecord } from "../../model/history.js";
import { append, ensure, groupBy } from "../../model/knowledge/collections.js";
import { nameIn, nameKey } from "../../model/knowledge/names.js";
import { ANY_COLUMN, type Edge, type Gap, type Ref } from "../../model/lineage.js";
import type { Stewardship } from "../../model/observation.js";
import { dateTime, iri, literal, PREFIXES, Triples } from "./turtle.js";

type End = Ref & { readonly environment?: string };
type Named = QualifiedName & { readonly environment?: string };

/** Owners and tiers are as the rules give them. */
type Dataset = QualifiedName &
  Stewardship & {
    readonly kind: string;
    readonly columns: readonly Column[];
    readonly aliases: readonly QualifiedName[];
  };
type JobEdge = Edge & { readonly from: End; readonly to: End; readonly jobs: readonly QualifiedName[] };

/** Beyond this, what is held is written out. Turtle lets a later block say more of the same subject. */
const MOST_SUBJECTS_HELD = 50_000;

const datasetIri = ({ namespace, name, environment }: Named): string =>
  iri("dataset", namespace, name, environment);
const columnIri = ({ namespace, name, environment }: Named, column: string): string =>
  iri("column", namespace, name, environment, column);
const jobIri = ({ namespace, name }: QualifiedName): string => iri("job", namespace, name);
const nameOf = ({ namespace = "", dataset, environment }: End): Named => ({
  namespace,
  name: dataset ?? "",
  environment,
});

/** Writes the graph and then its runs as W3C PROV-O, in pieces of Turtle. */
export class ProvWriter {
  readonly #triples = new Triples();
  readonly #described: Dataset[] = [];
  readonly #jobs = new Map<string, QualifiedName>();

  /** Those of the edges that have been written. */
  get jobs(): QualifiedName[] {
    return [...this.#jobs.values()];
  }

  *graph(datasets: Iterable<Dataset>, edges: Iterable<JobEdge>): Generator<string> {
    const triples = this.#triples;
    yield PREFIXES;
    triples.add(iri("software"), {
      a: ["prov:Agent", "prov:SoftwareAgent"],
      "rdfs:label": literal("knockon"),
    });
    triples.add(iri("export"), { a: "prov:Entity", "prov:wasAttributedTo": iri("software") });
    for (const dataset of datasets) {
      describeDataset(triples, dataset);
      this.#described.push(dataset);
      if (triples.subjectCount > MOST_SUBJECTS_HELD) yield* triples.flush();
    }
    const listed = groupBy(this.#described, datasetIri);
    let ends = new Ends(triples, listed);
    for (const edge of edges) {
      this.#addEdge(edge, ends);
      if (triples.subjectCount <= MOST_SUBJECTS_HELD) continue;
      yield* triples.flush();
      ends = new Ends(triples, listed);
    }
  }

  *runs(
    jobs: readonly (QualifiedName & Stewardship)[],
    runs: readonly RunRecord[],
    gaps: readonly Gap[],
  ): Generator<string> {
    const triples = this.#triples;
    triples.add(iri("export"), { "knockon:blindSpot": gaps.map(({ message }) => literal(message)) });
    for (const job of jobs)
      triples.add(addJob(triples, job), { "prov:wasAssociatedWith": addOwners(triples, job.owners) });
    addRuns(triples, this.#described, runs);
    yield* triples.flush();
  }

  #addEdge({ from, to, type, certainty, inert, jobs }: JobEdge, ends: Ends): void {
    const triples = this.#triples;
    const [input, output] = [ends.dataset(from), ends.dataset(to)];
    for (const job of jobs) {
      const activity = ends.job(job);
      this.#jobs.set(activity, job);
      triples.addOne(activity, "prov:used", input.iri);
      triples.addOne(output.iri, "prov:wasGeneratedBy", activity);
    }
    if (inert) return;
    // PROV has no doubt to offer, so what is only possible is not stated in its terms.
    const relation = (certain: string): string => (certainty === "exact" ? certain : "knockon:mayDependOn");
    if (input.iri !== output.iri) triples.addOne(output.iri, relation("prov:wasDerivedFrom"), input.iri);
    const [source, target] = [input.entity(from.column), output.entity(to.column)];
    if (source === target || (source === input.iri && target === output.iri)) return;
    triples.addOne(
      target,
      relation(type === "DIRECT" ? "prov:wasDerivedFrom" : "prov:wasInfluencedBy"),
      source,
    );
  }
}

interface DatasetEnd extends Named {
  readonly iri: string;
  /** The IRI of a column, or of the dataset for its rows and its unknown columns. */
  entity(column: string | null): string;
}

/** The IRIs of what edges join. Many edges share each, so it is made, and described if need be, only once. */
class Ends {
  readonly #datasets = new Map<string, DatasetEnd[]>();
  readonly #jobs = new Map<QualifiedName, string>();

  constructor(
    private readonly triples: Triples,
    private readonly listed: ReadonlyMap<string, readonly Dataset[]>,
  ) {}

  job(job: QualifiedName): string {
    return ensure(this.#jobs, job, () => addJob(this.triples, job));
  }

  dataset(end: End): DatasetEnd {
    const name = nameOf(end);
    const known = this.#datasets
      .get(name.name)
      ?.find((each) => each.namespace === name.namespace && each.environment === name.environment);
    if (known) return known;
    const [own, columns] = [datasetIri(name), new Map<string, string>()];
    const listed = new Set(
      this.listed.get(own)?.flatMap((each) => each.columns.map((column) => column.name)),
    );
    const entity = (column: string | null): string =>
      column === null || column === ANY_COLUMN
        ? own
        : ensure(columns, column, () =>
            listed.has(column) ? columnIri(name, column) : addColumn(this.triples, name, { name: column }),
          );
    const made = { ...name, iri: own, entity };
    append(this.#datasets, name.name, made);
    return made;
  }
}

function addOwners(triples: Triples, owners: readonly string[] = []): string[] {
  return owners.map((owner) => {
    triples.add(iri("owner", owner), { a: "prov:Agent", "rdfs:label": literal(owner) });
    return iri("owner", owner);
  });
}

function addDataset(triples: Triples, dataset: Named): string {
  triples.add(datasetIri(dataset), {
    a: ["prov:Entity", "knockon:Dataset"],
    "rdfs:label": literal(dataset.name),
    "knockon:namespace": literal(dataset.namespace),
    "knockon:environment": literal(dataset.environment),
  });
  return datasetIri(dataset);
}

function addColumn(triples: Triples, dataset: Named, { name, type, description, tags }: Column): string {
  const column = columnIri(dataset, name);
  triples.add(datasetIri(dataset), { a: "prov:Collection", "prov:hadMember": column });
  triples.add(column, {
    a: ["prov:Entity", "knockon:Column"],
    "rdfs:label": literal(`${dataset.name}.${name}`),
    "rdfs:comment": literal(description),
    "knockon:type": literal(type),
    "knockon:tag": tags?.map(literal),
  });
  return column;
}

function addJob(triples: Triples, job: QualifiedName): string {
  triples.add(jobIri(job), {
    a: ["prov:Activity", "knockon:Job"],
    "rdfs:label": literal(job.name),
    "knockon:namespace": literal(job.namespace),
  });
  return jobIri(job);
}

function describeDataset(triples: Triples, dataset: Dataset): void {
  triples.add(addDataset(triples, dataset), {
    "rdfs:comment": literal(dataset.description),
    "knockon:kind": literal(dataset.kind),
    "knockon:tier": literal(dataset.tier),
    "knockon:tag": dataset.tags?.map(literal),
    "prov:wasAttributedTo": addOwners(triples, dataset.owners),
  });
  for (const column of dataset.columns) addColumn(triples, dataset, column);
}

function addRuns(triples: Triples, datasets: readonly Dataset[], runs: readonly RunRecord[]): void {
  const keyOf = ({ namespace, name }: QualifiedName, environment: string | undefined): string =>
    nameKey(nameIn({ namespace, name }, environment)).toLowerCase();
  const known = new Map(
    datasets.flatMap((dataset) =>
      [...dataset.aliases, dataset].map((name) => [keyOf(name, dataset.environment), dataset]),
    ),
  );
  for (const run of runs) {
    const { id, environment, state, parentRunId } = run;
    const find = ({ namespace, name }: QualifiedName): Named =>
      known.get(keyOf({ namespace, name }, environment)) ??
      known.get(keyOf({ namespace, name }, undefined)) ?? { namespace, name, environment };
    triples.add(iri("run", id), {
      a: ["prov:Activity", "knockon:Run"],
      "rdfs:label": literal(`${run.job.name} ${id}`),
      "knockon:runOf": addJob(triples, run.job),
      "knockon:state": literal(state),
      "prov:startedAtTime": dateTime(run.startedAt),
      "prov:endedAtTime": dateTime(run.endedAt),
      "prov:wasInformedBy": parentRunId && iri("run", parentRunId),
      "prov:used": run.inputs.map((each) => addDataset(triples, find(each))),
    });
    for (const output of state === "COMPLETE" ? run.outputs : []) {
      const dataset = find(output);
      triples.add(iri("version", dataset.namespace, dataset.name, id), {
        a: ["prov:Entity", "knockon:Version"],
        "prov:specializationOf": addDataset(triples, dataset),
        "prov:wasGeneratedBy": iri("run", id),
        "prov:generatedAtTime": dateTime(run.endedAt),
        "knockon:version": literal(output.version),
      });
    }
  }
}
