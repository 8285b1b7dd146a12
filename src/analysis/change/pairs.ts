import type { DatasetId, DatasetRecord, DerivationRecord } from "../../model/graph.js";
import { groupBy } from "../../model/knowledge/collections.js";
import type { DdlMention } from "../../model/knowledge/mention.js";
import type { Name } from "../../model/knowledge/names.js";
import type { Place } from "../../model/lineage.js";
import { isBareQuery, jobKey, keyOf, type Shape, type Version } from "./version.js";

/** One dataset on both sides. */
export interface Pair {
  /** Absent if it is new. */
  readonly base?: Shape;
  /** Absent if it is removed. */
  readonly head?: Shape;
  /** What the new code still names, of a dataset that is removed or renamed. */
  readonly remains?: Shape;
  readonly isRenamed?: boolean;
  /** The ALTER and DROP statements about it that the base does not have. */
  readonly steps: readonly DdlMention[];
}

/** No dataset has this id. */
const UNSEEN = 0;

export class Pairs {
  readonly all: Pair[] = [];
  readonly #byBase = new Map<DatasetId, Pair>();
  readonly #byHead = new Map<DatasetId, Pair>();

  constructor(
    readonly base: Version,
    readonly head: Version,
  ) {
    const steps = newSteps(base, head);
    const stepsAt = groupBy(steps, ({ name }) => head.named(name) ?? base.named(name));
    const queries = sameQueries(base, head);
    const taken = new Set(queries.values());
    const matched = new Set<Shape>();
    const gone: Pair[] = [];
    for (const before of base.shapes) {
      const namesake = head.like(before.record);
      const after = queries.get(before) ?? (namesake && taken.has(namesake) ? undefined : namesake);
      if (after) matched.add(after);
      const own = stepsAt.get(after ?? before) ?? [];
      if (isRemoved(before, after, own)) gone.push({ base: before, remains: after, steps: own });
      else if (after) this.#add({ base: before, head: after, steps: own });
    }
    const fresh = new Set<Shape>();
    for (const after of head.shapes.filter((shape) => !matched.has(shape))) {
      const own = stepsAt.get(after) ?? [];
      // A migration may alter a table that nothing else in the code names.
      const unseen = { ...after, jobs: [], ddl: [], columns: [], record: { ...after.record, id: UNSEEN } };
      if (isDropped(own)) gone.push({ base: unseen, remains: after, steps: own });
      else if (after.isDefined) fresh.add(after);
      else this.#add({ base: unseen, head: after, steps: own });
    }
    for (const pair of gone) {
      const successor = successorOf(pair, gone, [...fresh]);
      if (successor) fresh.delete(successor);
      this.#add(successor ? renamed(pair, successor, stepsAt.get(successor) ?? []) : pair);
    }
    for (const after of fresh) this.#add({ head: after, steps: [] });
  }

  ofBase(id: DatasetId): Pair | undefined {
    return this.#byBase.get(id);
  }

  ofHead(id: DatasetId): Pair | undefined {
    return this.#byHead.get(id);
  }

  named(name: Name): Pair | undefined {
    const [after, before] = [this.head.named(name), this.base.named(name)];
    return after ? this.ofHead(after.record.id) : before && this.ofBase(before.record.id);
  }

  /** The base's record of one of the new code's datasets, if the base knows of it. */
  recordBefore(id: DatasetId): DatasetRecord | undefined {
    return this.base.withId(this.ofHead(id)?.base?.record.id ?? UNSEEN)?.record;
  }

  #add(pair: Pair): void {
    this.all.push(pair);
    if (pair.base) this.#byBase.set(pair.base.record.id, pair);
    for (const shape of [pair.head, pair.remains]) if (shape) this.#byHead.set(shape.record.id, pair);
  }
}

/** A bare SELECT is named after its file and its place there, so only its logic can tell which one it is. */
function sameQueries(base: Version, head: Version): Map<Shape, Shape> {
  const [had = [], has = []] = [base, head].map(({ shapes }) => shapes.filter(isBareQuery));
  const byLogic = groupBy(has, logicOf);
  const pairs = new Map<Shape, Shape>();
  for (const byName of [true, false]) {
    for (const before of had.filter((shape) => !pairs.has(shape))) {
      const alike = byLogic.get(logicOf(before) ?? "") ?? [];
      const index = alike.findIndex(({ record }) => !byName || record.name === before.record.name);
      for (const after of index < 0 ? [] : alike.splice(index, 1)) pairs.set(before, after);
    }
  }
  return pairs;
}

/** By what they say and not where, so that a moved migration is not a new one. */
export function newSteps(base: Version, head: Version): DdlMention[] {
  const textOf = ({ name, ddl }: DdlMention): string => keyOf(name) + JSON.stringify(ddl);
  const isStep = ({ ddl }: DdlMention): boolean => ddl.action !== "define" && ddl.action !== "addKey";
  const known = groupBy(base.code.ddl.filter(isStep), textOf);
  return [...groupBy(head.code.ddl.filter(isStep), textOf)].flatMap(([text, steps]) => {
    const earlier = known.get(text) ?? [];
    const isOld = ({ document }: DdlMention): number =>
      Number(earlier.some((old) => old.document === document));
    return steps.toSorted((a, b) => isOld(b) - isOld(a)).slice(earlier.length);
  });
}

function isDropped(steps: readonly DdlMention[]): boolean {
  return steps.some(({ ddl }) => ddl.action === "drop");
}

function isRemoved(before: Shape, after: Shape | undefined, steps: readonly DdlMention[]): boolean {
  if (before.isDefined && !after?.isDefined) return true;
  if (!after) return isDropped(steps) || before.jobs.length > 0;
  // A drop beside a new definition is a rebuild.
  const definitions = ({ ddl }: Shape): number => ddl.filter((each) => each.ddl.action === "define").length;
  return isDropped(steps) && definitions(after) <= definitions(before);
}

function isSamePlace(first: Place | undefined, second: Place | undefined): boolean {
  return !!first && JSON.stringify(first) === JSON.stringify(second);
}

/** The analyser takes RENAME TO for a copy under the new name and a drop of the old, at one place. */
function isRenaming({ steps }: Pair, { at }: DerivationRecord | DdlMention): boolean {
  return steps.some((step) => step.ddl.action === "drop" && isSamePlace(step.at, at));
}

function renamed(pair: Pair, successor: Shape, steps: readonly DdlMention[]): Pair {
  const jobs = successor.jobs.filter((job) => !isRenaming(pair, job));
  return { ...pair, head: { ...successor, jobs }, isRenamed: true, steps };
}

/** The new dataset that is this one under another name, if only one can be. */
function successorOf(pair: Pair, gone: readonly Pair[], fresh: readonly Shape[]): Shape | undefined {
  const moved = fresh.find(({ ddl }) => ddl.some((mention) => isRenaming(pair, mention)));
  if (moved || !pair.base?.isDefined) return moved;
  for (const signOf of [logicOf, modelOf]) {
    const sign = signOf(pair.base);
    if (!sign) continue;
    const matches = fresh.filter((shape) => signOf(shape) === sign);
    const rivals = gone.filter(({ base }) => base && signOf(base) === sign);
    if (matches.length === 1 && rivals.length === 1) return matches[0];
  }
  return undefined;
}

function logicOf({ jobs, columns, profiles }: Shape): string | undefined {
  if (jobs.some(({ hashes }) => !hashes) || jobs.length + columns.length === 0) return undefined;
  const made = jobs.map(({ hashes }) => JSON.stringify(hashes)).sort();
  return JSON.stringify([made, jobs.length === 0 && columns, profiles.map((each) => each.contentDigest)]);
}

/** A dbt model keeps its id when its alias or schema changes. */
function modelOf({ models: [model] }: Shape): string | undefined {
  return model && jobKey(model.job);
}
