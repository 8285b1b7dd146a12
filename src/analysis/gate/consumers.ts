import type { LineageGraph } from "../../graph/graph.js";
import type { DerivationId, DerivationRecord } from "../../model/graph.js";
import type { Compared } from "../change/compare.js";
import { isInMigration, runsOnlyBefore } from "../change/one-off.js";
import { newSteps, type Pairs } from "../change/pairs.js";
import type { Revision } from "../change/types.js";
import { ChosenJobs } from "./chosen-jobs.js";
import { isEcho, isOwnJob, unmarked } from "./outside.js";

/** The new code's graph with only the jobs that a change can be felt by. */
export function consumersIn(
  compared: Compared & { readonly revision: Revision },
  failing: ReadonlySet<DerivationId>,
): { graph: LineageGraph; hidden: ReadonlySet<DerivationId> } {
  const { pairs } = compared;
  const { graph, shapes } = pairs.head;
  const steps = newSteps(pairs.base, pairs.head).map(({ name, at }) => ({
    dataset: pairs.head.named(name)?.record.id,
    at,
  }));
  const fresh = new Set(pairs.all.flatMap(({ base, head }) => (!base && head ? head.record.id : [])));
  const hidden = new Set<DerivationId>();
  for (const { record } of shapes) {
    // Nobody relies on a new table yet, and SQL that now reads it shows as edited.
    const isNew =
      fresh.has(record.id) && graph.readers(record.id).every((job) => isOwnJob(job) && job.hashes);
    const isRemoved = pairs.ofHead(record.id)?.remains?.record.id === record.id;
    for (const job of graph.writers(record.id)) {
      const isIdle = isNew ? job.hashes && !failing.has(job.id) : isRemoved && job.mode === "overwrite";
      // A migration runs once, but a routine that it defines lasts, as a view does.
      const routine = isOwnJob(job) && isInMigration(job) ? compared.revision.routineState(job) : undefined;
      const lasts = record.kind === "view" || routine === "live";
      const isPast = routine === "retired" || (isOwnJob(job) && runsOnlyBefore(job, steps, lasts));
      if (isIdle || isPast || isEcho(pairs, job)) hidden.add(job.id);
    }
  }
  return { graph: new ChosenJobs(graph, hidden, (job) => amended(compared, job)), hidden };
}

/** The base has no jobs from a store, so a judge would take them for new. */
export function ownCode({ head: { graph, shapes } }: Pairs): LineageGraph {
  const others = shapes.flatMap(({ record }) => graph.writers(record.id)).filter((job) => !isOwnJob(job));
  if (others.length === 0) return graph;
  return new ChosenJobs(graph, new Set(others.map(({ id }) => id)), unmarked);
}

/** A contract whose types the change brings into line does not break. */
function amended({ pairs, differences }: Compared, job: DerivationRecord): DerivationRecord {
  const pair = job.traits.fixedTypes ? pairs.ofHead(job.output) : undefined;
  const promised = pair?.head?.profiles.some(({ contract }) => contract);
  const isRetyped = pair && promised && differences.get(pair)?.some(({ change }) => change === "type");
  return unmarked(isRetyped ? { ...job, traits: { ...job.traits, fixedTypes: false } } : job);
}
