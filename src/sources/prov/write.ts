import type { Column, QualifiedName } from "../../model/dataset.js";
import type { RunRecord } from "../../model/history.js";
import { nameIn, nameKey } from "../../model/knowledge/names.js";
import { ANY_COLUMN, type Edge, type Gap, type Ref } from "../../model/lineage.js";
import type { Stewardship } from "../../model/observation.js";
import { dateTime, iri, literal, Triples } from "./turtle.js";

type End = Ref & { readonly environment?: string };
type Named = QualifiedName & { readonly environment?: string };

/** What is written. Owners and tiers are as the rules give them. */
export interface ProvenanceInput {
  readonly datasets: readonly (QualifiedName &
    Stewardship & {
      readonly kind: string;
      readonly columns: readonly Column[];
      readonly aliases: readonly QualifiedName[];
    })[];
  readonly edges: readonly (Edge & {
    readonly from: End;
    readonly to: End;
    readonly jobs: readonly QualifiedName[];
  })[];
  readonly jobs: readonly (QualifiedName & Stewardship)[];
  readonly runs: readonly RunRecord[];
  readonly gaps: readonly Gap[];
}

const datasetIri = ({ namespace, name, environment }: Named): string =>
  iri("dataset", namespace, name, environment);
const jobIri = ({ namespace, name }: QualifiedName): string => iri("job", namespace, name);
const nameOf = ({ namespace = "", dataset, environment }: End): Named => ({
  namespace,
  name: dataset ?? "",
  environment,
});

/** The graph and its runs as W3C PROV-O, in Turtle. */
export function provTurtle(input: ProvenanceInput): string {
  const triples = new Triples();
  const knockon = iri("software");
  triples.add(knockon, { a: ["prov:Agent", "prov:SoftwareAgent"], "rdfs:label": literal("knockon") });
  triples.add(iri("export"), {
    a: "prov:Entity",
    "prov:wasAttributedTo": knockon,
    "knockon:blindSpot": input.gaps.map(({ message }) => literal(message)),
  });
  addDatasets(triples, input);
  addLineage(triples, input);
  addRuns(triples, input);
  return triples.turtle();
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
  const column = iri("column", dataset.namespace, dataset.name, dataset.environment, name);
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

function addDatasets(triples: Triples, { datasets }: ProvenanceInput): void {
  for (const dataset of datasets) {
    triples.add(addDataset(triples, dataset), {
      "rdfs:comment": literal(dataset.description),
      "knockon:kind": literal(dataset.kind),
      "knockon:tier": literal(dataset.tier),
      "knockon:tag": dataset.tags?.map(literal),
      "prov:wasAttributedTo": addOwners(triples, dataset.owners),
    });
    for (const column of dataset.columns) addColumn(triples, dataset, column);
  }
}

function addLineage(triples: Triples, { edges, jobs }: ProvenanceInput): void {
  const entityOf = (end: End): string =>
    end.column === null || end.column === ANY_COLUMN
      ? datasetIri(nameOf(end))
      : addColumn(triples, nameOf(end), { name: end.column });
  for (const { from, to, type, certainty, inert, jobs: makers } of edges) {
    const [input, output] = [datasetIri(nameOf(from)), datasetIri(nameOf(to))];
    for (const job of makers) {
      triples.add(addJob(triples, job), { "prov:used": input });
      triples.add(output, { "prov:wasGeneratedBy": jobIri(job) });
    }
    if (inert) continue;
    // PROV has no doubt to offer, so what is only possible is not stated in its terms.
    const relation = (certain: string): string => (certainty === "exact" ? certain : "knockon:mayDependOn");
    if (input !== output) triples.add(output, { [relation("prov:wasDerivedFrom")]: input });
    const [source, target] = [entityOf(from), entityOf(to)];
    if (source === target || (source === input && target === output)) continue;
    triples.add(target, {
      [relation(type === "DIRECT" ? "prov:wasDerivedFrom" : "prov:wasInfluencedBy")]: source,
    });
  }
  for (const job of jobs) {
    triples.add(addJob(triples, job), { "prov:wasAssociatedWith": addOwners(triples, job.owners) });
  }
}

function addRuns(triples: Triples, { datasets, runs }: ProvenanceInput): void {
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
