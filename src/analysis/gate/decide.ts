import { GraphReader } from "../../graph/reader.js";
import type { DatasetRecord, DerivationId, DerivationRecord } from "../../model/graph.js";
import { compareText, groupBy, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Policy } from "../../model/policy.js";
import { Attribution } from "../change/attribution.js";
import type { Compared } from "../change/compare.js";
import { runsOnlyBefore } from "../change/one-off.js";
import { newSteps, type Pair, type Pairs } from "../change/pairs.js";
import { premisesOf } from "../change/premises.js";
import { type Difference, EDIT_KINDS, type Edit, type Revision } from "../change/types.js";
import { impactOf } from "../impact/impact.js";
import { Stewards } from "../stewardship.js";
import { withJobs } from "./chosen-jobs.js";
import { consumerConcerns, editConcerns, unreadConcerns } from "./concerns.js";
import { dependenciesAmong } from "./dependencies.js";
import { digestOf } from "./digest.js";
import { GuardedStewards } from "./guarded-stewards.js";
import type { Comparison } from "./judge.js";
import { JUDGES } from "./judges.js";
import { isEcho, isOwnJob, unmarked } from "./outside.js";
import type { Surroundings } from "./surroundings.js";
import type { Check } from "./types.js";

export interface Case extends Compared {
  readonly revision: Revision;
  readonly around: readonly Surroundings[];
  readonly policy: Policy;
}

type Found = { readonly pair: Pair; readonly difference: Difference };

/** The check before any sign-off, and so with no verdict yet. */
export async function decide(
  given: Case,
): Promise<Omit<Check, "verdict" | "base" | "signOffs" | "awaiting" | "notices">> {
  const { pairs, differences, revision, around, policy } = given;
  const attribution = new Attribution(pairs, differences, revision);
  await attribution.run();
  const hidden = await hiddenJobs(pairs, attribution);
  const reader = new GraphReader(withJobs(pairs.head.reader.graph, hidden, (job) => amended(given, job)));
  const stewardsOf = async ({ graph }: GraphReader): Promise<Stewards> =>
    new Stewards(await graph.rules(), await graph.owners());
  const before = await stewardsOf(pairs.base.reader);
  const stewards = new GuardedStewards(pairs, before, await stewardsOf(reader), around);
  stewards.trust(policy.approvers ?? []);

  const unread = unreadEdits(given);
  const doubtful = unread.flatMap(({ pair }) => (pair?.head ?? pair?.remains)?.record.id ?? []);
  const { changes: seeds, premises } = await premisesOf(
    reader,
    attribution,
    doubtful,
    (job) => job.hashes !== undefined,
  );
  const faults = premises.faults.filter(({ job }) => !hidden.has(job.id));
  await reader.open(
    [...faults.map(({ fault }) => fault.trail), ...premises.altered, ...premises.losses].flatMap(datasetsOn),
  );
  const impact = await impactOf({ reader, stewards }, seeds, {}, { ...premises, faults });

  // Where code cannot be read, what else seems to differ is only our ignorance.
  const unreadPairs = new Set(unread.filter(({ isWhole }) => isWhole).map(({ pair }) => pair));
  const found = attribution.edits.filter(
    ({ pair }) => !unreadPairs.has(pair) && recordOf(pair).kind !== "test",
  );
  const listed = [
    ...found
      .filter(({ difference }) => !difference.followsRows)
      .map((each) => ({ ...each, edit: editOf(each) })),
    ...unread,
  ].sort((a, b) => inOrder(a.edit, b.edit));
  const changes = listed.map(({ edit }) => edit);

  const comparison: Comparison = {
    base: { reader: pairs.base.reader, stewards: before, observations: pairs.base.code.observations },
    head: { reader: ownCode(pairs), stewards, observations: pairs.head.code.observations },
    changes,
    impact,
    policy,
    before: async ({ id }) => pairs.base.withId(pairs.ofHead(id)?.base?.record.id ?? 0)?.record,
    approversFor: (owners) => [...(owners.length > 0 ? owners : (policy.approvers ?? []))],
  };
  const plain = new Stewards([], []);
  const edited = [...groupBy(listed, ({ pair }) => pair)].flatMap(([pair, own]) => {
    if (!pair?.base) return [];
    const after = pair.head ?? pair.remains;
    const record = after ? stewards.apply(after.record) : stewards.applyAtBase(pair.base.record);
    return {
      asset: { ...plain.summarise(record), dataset: recordOf(pair).name },
      edits: own.map(({ edit }) => edit),
    };
  });
  const further = [];
  for (const judge of JUDGES) further.push(...(await judge(comparison)));
  const concerns = [
    ...editConcerns(comparison, edited),
    ...consumerConcerns(comparison),
    ...further,
    ...unreadConcerns(comparison),
  ]
    .map(withoutBlanks)
    .sort((a, b) => Number(b.level === "block") - Number(a.level === "block"));

  const logic = [
    ...found.flatMap(({ difference }) => difference.logic ?? []),
    ...revision.unread.map(({ digest }) => digest),
    ...further.map(({ rule, level, message }) => `${rule} ${level} ${message}`),
  ];
  const affected = impact.affected.map((consumer) => {
    const status = stewards.stored({ ...consumer, name: consumer.dataset, aliases: [] })?.status;
    return status ? { ...consumer, status } : consumer;
  });
  const owners = unique(concerns.flatMap(({ approvers }) => approvers)).sort(compareText);
  return {
    changes,
    dependencies: dependenciesAmong(pairs, listed, affected),
    concerns,
    digest: digestOf(changes, logic, affected),
    approvers: owners.map((owner) => ({ owner, contacts: stewards.contactsOf(owner) })),
    ...{ summary: impact.summary, affected, tests: impact.tests, writers: impact.writers },
    ...{ notify: impact.notify, hidden: impact.hidden },
    gaps: uniqueBy([...revision.unread.flatMap(({ gaps }) => gaps), ...impact.gaps], ({ message, at }) =>
      JSON.stringify([message, at]),
    ),
  };
}

function datasetsOn(trail: { dataset: number; previous?: Parameters<typeof datasetsOn>[0] }): number[] {
  return trail.previous ? [trail.dataset, ...datasetsOn(trail.previous)] : [trail.dataset];
}

/** An edit goes by the name that the base knows. */
function recordOf({ base, head }: Pair): DatasetRecord {
  const record = (base ?? head)?.record;
  if (!record) throw new Error("A dataset is on neither side.");
  return record;
}

function editOf({ pair, difference }: Found): Edit {
  const { namespace, name } = recordOf(pair);
  const { column, change, detail, from, to, width, at } = difference;
  return withoutBlanks({ namespace, dataset: name, column, change, detail, from, to, width, at });
}

function inOrder(a: Edit, b: Edit): number {
  return (
    EDIT_KINDS.indexOf(a.change) - EDIT_KINDS.indexOf(b.change) ||
    compareText(a.dataset, b.dataset) ||
    compareText(a.column ?? "", b.column ?? "")
  );
}

function unreadEdits({ pairs, revision }: Case): { pair?: Pair; edit: Edit; isWhole?: boolean }[] {
  const edits = revision.unread.flatMap(({ at, datasets, detail, isWhole }) => {
    const edit = withoutBlanks({ column: null, change: "unreadable", detail, at } as const);
    const known = datasets.flatMap((name) => {
      const [after, before] = [pairs.head.named(name), pairs.base.named(name)];
      return (after ? pairs.ofHead(after.record.id) : before && pairs.ofBase(before.record.id)) ?? [];
    });
    if (known.length === 0) return [{ edit: { namespace: "file", dataset: at?.file ?? "", ...edit } }];
    return known.map((pair) => {
      const { namespace, name } = recordOf(pair);
      return { pair, edit: { namespace, dataset: name, ...edit }, isWhole };
    });
  });
  return uniqueBy(edits, ({ edit }) => `${edit.namespace} ${edit.dataset}`);
}

/** Jobs that the graph of the new code holds and that are no consumers of the change. */
async function hiddenJobs(pairs: Pairs, { faults }: Attribution): Promise<Set<DerivationId>> {
  const { reader } = pairs.head;
  const steps = newSteps(pairs.base, pairs.head);
  const failing = new Set(faults.map(({ job }) => job.id));
  const fresh = pairs.all.flatMap(({ base, head }) => (!base && head ? head.record.id : []));
  await reader.readers.load(fresh);
  const hidden = new Set<DerivationId>();
  for (const { record } of pairs.head.shapes) {
    const pair = pairs.ofHead(record.id);
    // Nobody relies on a new table yet, and whoever now reads it shows as edited.
    const isNew =
      !pair?.base &&
      fresh.includes(record.id) &&
      reader.readers.of(record.id).every((job) => isOwnJob(job) && job.hashes !== undefined);
    const isRemoved = pair?.remains?.record.id === record.id;
    for (const job of reader.writers.of(record.id)) {
      const isIdle = isNew
        ? job.hashes !== undefined && !failing.has(job.id)
        : isRemoved && job.mode === "overwrite";
      const isPast = isOwnJob(job) && runsOnlyBefore(job, steps, record.kind === "view");
      if (isIdle || isPast || isEcho(pairs, job)) hidden.add(job.id);
    }
  }
  return hidden;
}

/** The base has no jobs from a store, so a judge would take them for new. */
function ownCode({ head: { reader, shapes } }: Pairs): GraphReader {
  const others = shapes.flatMap(({ record }) => reader.writers.of(record.id)).filter((job) => !isOwnJob(job));
  if (others.length === 0) return reader;
  return new GraphReader(withJobs(reader.graph, new Set(others.map(({ id }) => id)), unmarked));
}

/** A contract whose types the change brings into line does not break. */
function amended({ pairs, differences }: Case, job: DerivationRecord): DerivationRecord {
  const pair = job.traits.fixedTypes ? pairs.ofHead(job.output) : undefined;
  const promised = pair?.head?.profiles.some(({ contract }) => contract);
  const isRetyped = pair && promised && differences.get(pair)?.some(({ change }) => change === "type");
  return unmarked(isRetyped ? { ...job, traits: { ...job.traits, fixedTypes: false } } : job);
}
