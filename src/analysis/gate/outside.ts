import type { QualifiedName } from "../../model/dataset.js";
import type { DerivationRecord } from "../../model/graph.js";
import { ANY_COLUMN, type Ref } from "../../model/lineage.js";
import type { JobObservation, Observation } from "../../model/observation.js";
import type { Pairs } from "../change/pairs.js";
import type { ExternalLineage } from "./external-lineage.js";

/** Two repositories may each have a job of one name, so those from a store are marked while they are here. */
const MARK = "outside ";

export function isOwnJob({ job, origin }: DerivationRecord): boolean {
  return !job.namespace.startsWith(MARK) && (origin === "code" || origin === "declared");
}

export function unmarked(job: DerivationRecord): DerivationRecord {
  const { namespace, name } = job.job;
  return namespace.startsWith(MARK)
    ? { ...job, job: { namespace: namespace.slice(MARK.length), name } }
    : job;
}

/** Owners, tiers and columns are left out: the store's may be older or newer than either side's. */
export function observationsOf({ jobs, datasets, gaps }: ExternalLineage, pairs: Pairs): Observation[] {
  const { base, head } = pairs;
  const isOwnName = (name: QualifiedName): boolean => !!(base.named(name) ?? head.named(name));
  const isRemoved = (name: QualifiedName): boolean => !!base.named(name) && !head.named(name);
  const written = new Set(jobs.flatMap(({ stated = [] }) => stated.map(({ output }) => output.name)));
  return [
    ...jobs
      .filter((job) => !addsNothing(job, pairs))
      .map((each) => ({ ...each, job: { ...each.job, namespace: MARK + each.job.namespace } })),
    ...datasets.flatMap(
      ({ namespace, name, aliases, kind, labels, environment, at, readings }): Observation[] => {
        const dataset = { namespace, name };
        const names = [dataset, ...aliases].sort((a, b) => Number(isOwnName(b)) - Number(isOwnName(a)));
        const isNews = written.has(name) && !names.some(isOwnName);
        // A logged query or a wildcard reads a table with no job naming it, so a removed one would vanish unfelt.
        const stillRead = jobs.length + readings.length > 0 ? names.filter(isRemoved) : [];
        return [
          ...stillRead.map((name) => ({ type: "dataset", dataset: name, environment }) as const),
          ...(isNews ? [{ type: "dataset", dataset, kind, labels, environment, at } as const] : []),
          ...(aliases.length > 0 ? [{ type: "alias", names } as const] : []),
        ];
      },
    ),
    ...gaps.map((gap) => ({ type: "gap", gap }) as const),
  ];
}

/**
 * An orchestrator reports a run of each model, with just the tables that the model's code reads. `isEcho` would hide every
 * such job, and where there are no others, leaving them out saves a check from comparing its sides once more.
 */
function addsNothing({ origin, stated = [], environment }: JobObservation, { base, head }: Pairs): boolean {
  const [lineage, other] = stated;
  if (origin !== "run" || !lineage || other || lineage.gaps.length + lineage.alignments.length > 0)
    return false;
  if (lineage.edges.some(({ subtype }) => subtype !== "OPAQUE")) return false;
  const sources = [...lineage.edges.map(({ from }) => from), ...lineage.reads];
  if (sources.some(({ column }) => column !== null && column !== ANY_COLUMN)) return false;
  return [base, head].every((side) => {
    const made = side.named({ ...lineage.output, environment });
    const inputs = made?.jobs.flatMap((job) => (job.origin === "code" ? job.inputs : [])) ?? [];
    const isRead = ({ namespace = "", dataset }: Ref): boolean =>
      inputs.includes(side.named({ namespace, name: dataset ?? "", environment })?.record.id ?? 0);
    return made?.isDefined && made.record.aliases.length === 0 && inputs.length > 0 && sources.every(isRead);
  });
}

/**
 * Whether a job from the store is only the repository's own code, as a run, a log or an earlier scan saw it.
 * It would go on naming what the change has mended. One that reads anything more is another writer.
 */
export function isEcho(pairs: Pairs, job: DerivationRecord): boolean {
  const pair = pairs.ofHead(job.output);
  const made = pair?.base?.jobs.filter(({ origin }) => origin === "code" || origin === job.origin) ?? [];
  if (!pair || made.length === 0 || isOwnJob(job)) return false;
  if (job.inputs.length === 0 && job.origin === "code") return false;
  const read = new Set([
    pair,
    ...made.flatMap(({ inputs }) => inputs.map((id) => pairs.ofBase(id))),
    ...(pair.head?.jobs ?? []).flatMap(({ inputs }) => inputs.map((id) => pairs.ofHead(id))),
  ]);
  // A run names the tables behind an ephemeral model.
  for (const input of read) {
    for (const { traits, inputs } of input?.base?.jobs ?? [])
      if (traits.ephemeral) for (const id of inputs) read.add(pairs.ofBase(id));
  }
  read.delete(undefined);
  return job.inputs.every((id) => read.has(pairs.ofHead(id)));
}
