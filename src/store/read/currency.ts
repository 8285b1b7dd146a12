import type { DatasetId } from "../../model/graph.js";
import { compareText, groupBy, unique } from "../../model/knowledge/collections.js";
import type { Recipe } from "../../model/knowledge/fact.js";
import { migratesAfter } from "../../model/knowledge/migration.js";
import type { Origin } from "../../model/observation.js";

/** One way in which a dataset has been written. Times are milliseconds. */
export interface Writing {
  readonly key: string;
  readonly jobId: string;
  readonly setId: string;
  /** A hash of its recipe and its edges, with their positions. */
  readonly layout: string;
  readonly recipe: Recipe;
  readonly output: DatasetId;
  readonly inputs: ReadonlySet<DatasetId>;
  /** The inputs that it traces by column. */
  readonly traced: ReadonlySet<DatasetId>;
  readonly siblings: ReadonlySet<DatasetId>;
  /** It is a document's, and replaced an earlier form. */
  readonly revises: boolean;
  readonly firstSeen: number;
  readonly lastSeen: number;
  /** When a run that wrote this way last succeeded. */
  readonly succeededAt?: number;
  /** The parent of that run. */
  readonly parentRun?: string;
}

export interface CurrentWriting extends Writing {
  readonly confirmed: boolean;
  readonly origins: readonly Origin[];
  /** Inputs whose table-level edge finer lineage stands in for. */
  readonly explained: ReadonlySet<DatasetId>;
}

export function isObserved({ recipe }: Writing): boolean {
  return recipe.origin === "run" || recipe.origin === "log";
}

/** When it last gave a sign of life. For code that is its last change: being scanned again is none. */
export function lastActive(writing: Writing): number {
  return writing.recipe.document ? writing.firstSeen : writing.lastSeen;
}

/** Of all the ways in which one dataset has been written, those that nothing has superseded. */
export function standing(all: readonly Writing[]): Writing[] {
  const documents = all.filter(({ recipe }) => recipe.document);
  const views = documents.filter(({ recipe }) => recipe.definesView);
  const code = documents.filter(
    ({ recipe }) => !views.some((view) => migratesAfter(view.recipe.document, recipe.document)),
  );
  const byJob = groupBy(
    all.filter(({ recipe }) => !recipe.document),
    ({ jobId, recipe }) => `${recipe.origin} ${jobId}`,
  );
  const claimed = [...byJob.values()].flatMap(latestOfJob);
  const overwrites = all.filter(
    (each) => isObserved(each) && each.recipe.mode === "overwrite" && !each.recipe.silent,
  );
  const survives = (writing: Writing): boolean =>
    !isObserved(writing) || !overwrites.some((overwrite) => supersedes(overwrite, writing));
  return withoutStandIns([...code, ...claimed.filter(survives)]);
}

/** The tables that a log shows beneath a view count only while nothing says more exactly what the view reads. */
function withoutStandIns(writings: Writing[]): Writing[] {
  if (!writings.some(({ recipe }) => recipe.beneathView)) return writings;
  const stated = writings.filter(({ recipe }) => !recipe.beneathView);
  if (stated.some(({ inputs }) => inputs.size > 0)) return stated;
  const hasExact = writings.some(({ recipe }) => recipe.beneathView === "exact");
  return writings.filter(({ recipe }) => !hasExact || recipe.beneathView !== "possible");
}

/** A job's last success replaces its earlier ones. Runs since then only add, so a failed one erases nothing. */
function latestOfJob(all: readonly Writing[]): Writing[] {
  const settledAt = (each: Writing): number | undefined =>
    isObserved(each) ? each.succeededAt : each.lastSeen;
  const writings = [...groupBy(all, ({ setId }) => setId).values()].map(mergeEqual);
  const telling = writings.filter(({ recipe }) => !recipe.silent);
  if (telling.length === 0) return writings;
  const settled = telling
    .filter((each) => settledAt(each) !== undefined)
    .sort((a, b) => (settledAt(b) ?? 0) - (settledAt(a) ?? 0) || compareText(a.setId, b.setId));
  const [latest] = settled;
  if (!latest) return telling;
  // A run whose SQL could not be read names the same tables as before, and must not erase their columns.
  const finer =
    latest.traced.size === 0 &&
    settled.find((each) => each.traced.size > 0 && isSame(each.inputs, latest.inputs));
  // Spark gives one job name to all of an application's inserts into a table.
  const isAlongside = ({ parentRun }: Writing): boolean =>
    parentRun !== undefined && parentRun === latest.parentRun && latest.recipe.mode === "append";
  return telling.filter(
    (each) => each === finer || isAlongside(each) || each.lastSeen >= (settledAt(latest) ?? 0),
  );
}

/** Claims that differ in something other than lineage, as one. */
function mergeEqual(group: readonly Writing[]): Writing {
  const best = (time: (each: Writing) => number): Writing =>
    group.reduce((a, b) => ((time(b) - time(a) || compareText(a.key, b.key)) > 0 ? b : a));
  const latest = best((each) => each.lastSeen);
  const succeeded = best((each) => each.succeededAt ?? Number.MIN_SAFE_INTEGER);
  return {
    ...(succeeded.succeededAt === undefined ? latest : succeeded),
    firstSeen: best((each) => -each.firstSeen).firstSeen,
    lastSeen: latest.lastSeen,
  };
}

function supersedes(overwrite: Writing, earlier: Writing): boolean {
  if (overwrite.succeededAt === undefined || overwrite.succeededAt <= earlier.lastSeen) return false;
  if (overwrite.jobId === earlier.jobId || wraps(overwrite, earlier)) return false;
  // A log does not know who sent a query, so it may well be the job that an orchestrator reports.
  const mayBeItsQuery =
    overwrite.recipe.origin === "log" && earlier.recipe.origin === "run" && earlier.traced.size === 0;
  if (mayBeItsQuery && explainedInputs(earlier, [overwrite]).size > 0) return false;
  return !(earlier.traced.size > 0 && explainedInputs(overwrite, [earlier]).size > 0);
}

function wraps(outer: Writing, inner: Writing): boolean {
  const { parentJob } = inner.recipe;
  return parentJob?.name === outer.recipe.job.name && parentJob.namespace === outer.recipe.job.namespace;
}

/**
 * The inputs of a table-level report that `others` account for. An orchestrator, a parent run or a wrapper tells
 * of the same write as the code that it runs, and its vaguer edges would only raise false alarms. A job that
 * reads something that none of the others reads is another writer, and keeps all its edges.
 */
function explainedInputs(report: Writing, others: readonly Writing[]): Set<DatasetId> {
  const opaque = [...report.inputs].filter((input) => !report.traced.has(input));
  if (opaque.length === 0 || report.recipe.document) return new Set();
  const children = others.filter((other) => wraps(report, other) && !other.recipe.silent);
  const finer = others.filter((other) => other !== report && other.traced.size > 0);
  const isWithin = ({ inputs }: Writing): boolean =>
    [...inputs].every(
      (input) => report.inputs.has(input) || report.siblings.has(input) || input === report.output,
    );
  if (children.length > 0 && report.traced.size === 0) {
    const read = new Set(children.flatMap(({ inputs }) => [...inputs]));
    return new Set(report.siblings.size > 0 ? opaque : opaque.filter((input) => read.has(input)));
  }
  if (report.siblings.size > 0 && finer.some(isWithin)) return new Set(opaque);

  const ownJob = finer.filter(({ jobId }) => jobId === report.jobId);
  const disagrees = ({ recipe }: Writing): boolean =>
    report.recipe.modeKnown === true && report.recipe.mode === "append" && recipe.mode === "overwrite";
  const sameWrite = report.traced.size === 0 ? finer.filter((other) => !disagrees(other)) : [];
  const isCovered = opaque.every((input) => sameWrite.some(({ inputs }) => inputs.has(input)));
  const explainers = isCovered ? [...sameWrite, ...ownJob] : ownJob;
  return new Set(opaque.filter((input) => explainers.some(({ traced }) => traced.has(input))));
}

/** Weighs the standing writings of one dataset against each other, and keeps those that `isInView`. */
export function weighed(
  writings: readonly Writing[],
  isInView: (writing: Writing, confirmed: boolean) => boolean,
): CurrentWriting[] {
  const witnessesOf = (writing: Writing): Writing[] =>
    writings.filter((run) => run !== writing && isObserved(run) && bearsOut(run, writing));
  const current = writings.flatMap((writing) => {
    const witnesses = witnessesOf(writing);
    const isSinceEdit = ({ succeededAt }: Writing): boolean =>
      succeededAt !== undefined && (!writing.revises || succeededAt >= writing.firstSeen);
    const confirmed =
      writing.succeededAt !== undefined || (!isObserved(writing) && witnesses.some(isSinceEdit));
    const lastSeen = Math.max(writing.lastSeen, ...witnesses.map((run) => run.lastSeen));
    const origins = unique([writing.recipe.origin, ...witnesses.map(({ recipe }) => recipe.origin)]);
    const weighty = { ...writing, lastSeen, confirmed, origins };
    // A run that says nothing of its inputs is only evidence for the lineage that its job has from elsewhere.
    const isOnlyEvidence =
      writing.recipe.silent &&
      writings.some((other) => !other.recipe.silent && other.jobId === writing.jobId);
    return !isOnlyEvidence && isInView(weighty, confirmed) ? [weighty] : [];
  });
  return current.map((writing) => ({ ...writing, explained: explainedInputs(writing, current) }));
}

/** Whether a run shows that this lineage is what really happens. */
function bearsOut(run: Writing, writing: Writing): boolean {
  if (run.recipe.silent) return run.jobId === writing.jobId && !isObserved(writing);
  if (isObserved(writing)) return explainedInputs(run, [writing]).size > 0;
  const needed = [...writing.inputs].filter((input) => input !== writing.output);
  return run.jobId === writing.jobId || (needed.length > 0 && needed.every((input) => run.inputs.has(input)));
}

function isSame(left: ReadonlySet<DatasetId>, right: ReadonlySet<DatasetId>): boolean {
  return left.size === right.size && [...left].every((each) => right.has(each));
}
