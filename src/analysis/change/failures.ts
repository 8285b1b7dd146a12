import { lastPart } from "../../graph/names.js";
import { startAt } from "../../graph/path.js";
import type { DatasetId, DerivationRecord, GraphNode, Link, ReadLink } from "../../model/graph.js";
import { ensure, groupBy } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { Fault } from "../impact/faults.js";
import type { Pair, Pairs } from "./pairs.js";
import { isLoss, type Shift, startsAt, through } from "./shifts.js";
import type { Revision } from "./types.js";
import { jobKey, type Version } from "./version.js";

const SIGNS_OF_FAILURE = new Set(["unknown-column", "column-count", "ambiguous-column"]);

/** What the analyser finds wrong with the new code and did not with the old. */
function newProblems({ base }: Pair, job: DerivationRecord): Gap[] {
  const topicOf = ({ code, message }: Gap): string =>
    code === "column-count" ? code : `${code} ${subjectOf(message)}`;
  const known = groupBy(base?.jobs.flatMap(({ gaps }) => gaps) ?? [], topicOf);
  return job.gaps.filter((gap) => SIGNS_OF_FAILURE.has(gap.code) && !known.has(topicOf(gap)));
}

const baseProblems = new WeakMap<Version, ReadonlySet<string>>();

function problemsInBase({ base }: Pairs): ReadonlySet<string> {
  const gaps = (): Gap[] => base.shapes.flatMap(({ jobs }) => jobs.flatMap((job) => job.gaps));
  return ensure(
    baseProblems,
    base,
    () => new Set(gaps().flatMap(({ message }) => (message.includes("known columns of") ? message : []))),
  );
}

/** The column that a gap is about. */
function subjectOf(message: string): string {
  const [, first, second, third] =
    /^(.+) is not among the known|has a column named (.+)\.$|^The column (.+) could belong/s.exec(message) ??
    [];
  return (first ?? second ?? third ?? "").toLowerCase();
}

export function linesUp(job: DerivationRecord, { pair }: Shift): boolean {
  const id = pair.head?.record.id;
  return job.alignments.some(({ sides }) => sides.flat().some(({ dataset }) => dataset === id));
}

function causeOf(
  gap: Gap,
  job: DerivationRecord,
  shifts: readonly Shift[],
  before: readonly Link[],
): Shift[] {
  if (gap.code === "column-count") {
    const resizing = shifts.filter(({ change, column }) => column !== null && /drop|add/.test(change));
    const lined = resizing.filter((shift) => linesUp(job, shift));
    return lined.length > 0 ? lined : resizing;
  }
  const parts = subjectOf(gap.message).split(".");
  const fitting = shifts.filter((shift) => (gap.code === "unknown-column") === isLoss(shift));
  const named = fitting.filter(({ column }) => column !== null && parts.includes(column.toLowerCase()));
  const used = named.filter((shift) => before.some((link) => startsAt(link, shift)));
  if (named.length > 0) return used.length > 0 ? used : named;
  return fitting.filter(({ column }) => column === "*");
}

function reasonFor(gap: Gap, { change, column }: Shift): string {
  if (gap.code === "ambiguous-column") return `names ${column}, which two of its tables now have`;
  if (gap.code === "unknown-column") return `names ${column === "*" ? subjectOf(gap.message) : column}`;
  return `its columns no longer line up: a * ${change === "add" ? "gains" : "loses"} ${column}`;
}

/** The same job in the base. Several migrations may each define a routine of one name. */
function earlierJob({ base }: Pair, job: DerivationRecord): DerivationRecord | undefined {
  const namesakes = base?.jobs.filter((each) => jobKey(each.job) === jobKey(job.job)) ?? [];
  return namesakes.find(({ at }) => at?.file === job.at?.file) ?? namesakes[0];
}

/** A place where a job of the base names a column that is lost. */
export interface Naming {
  readonly shift: Shift;
  readonly job: DerivationRecord;
  readonly read: ReadLink;
}

interface Circumstances {
  readonly shifts: readonly Shift[];
  /** The base's links into the job's output. */
  readonly before: readonly Link[];
  readonly isEdited: boolean;
  /** Given only where nothing is edited. */
  readonly namings: readonly Naming[];
  readonly mayGainColumns: Revision["mayGainColumns"];
}

/** Why a job of the new code will fail. */
export function failuresOf(
  pairs: Pairs,
  pair: Pair,
  job: DerivationRecord,
  { shifts, before, isEdited, namings, mayGainColumns }: Circumstances,
): Fault[] {
  const faults: Fault[] = [];
  for (const shift of shifts) {
    const { remains } = shift.pair;
    const isNeeded = (id: DatasetId): boolean => job.inputs.includes(id) && !job.spareShards?.includes(id);
    if (shift.column === null && remains && isNeeded(remains.record.id)) {
      const path = { ...through(shift, job, null), certain: job.hashes !== undefined };
      faults.push({ path, reason: `reads ${lastPart(remains.record.name)}` });
    }
  }
  for (const gap of newProblems(pair, job)) {
    const causes = causeOf(gap, job, shifts, before);
    const cause = causes.find(({ isMoot }) => !isMoot);
    // An engine may never bind a name, as DuckDB does not in an unused CTE. The base then has no read of it.
    const isUnbound =
      !isEdited && gap.code === "unknown-column" && cause?.column !== "*" && namings.length === 0;
    if (isUnbound) continue;
    if (cause) {
      const like = before.find((link) => isLoss(cause) && startsAt(link, cause));
      const path = through(cause, job, like?.to.column ?? null, like, gap.at);
      faults.push({ path, reason: reasonFor(gap, cause), at: gap.at });
    } else if (causes.length === 0 && isEdited && gap.code !== "ambiguous-column") {
      const isUnknown = gap.code === "unknown-column";
      // The base uses that column too, so something that we do not see must add it.
      if (isUnknown && problemsInBase(pairs).has(gap.message)) continue;
      const mayHaveIt = (id: DatasetId): boolean => {
        const record = pairs.head.withId(id)?.record;
        return isUnknown && !!record && gap.message.includes(record.name) && mayGainColumns(record);
      };
      // A catalog may just be older than the column. The project's own definitions cannot be.
      const starred = job.alignments.flatMap(({ sides }) => sides.flat().map(({ dataset }) => dataset));
      const relied = gap.code === "column-count" && pair.head?.isDefined ? starred : job.inputs;
      // The Jinja that was not rendered may be what gives the column.
      const isPartial = pair.head?.jobs.some(({ gaps }) => gaps.some(({ code }) => code === "jinja"));
      const certain =
        !isPartial &&
        relied.every((id) => pairs.head.withId(id)?.isDefined) &&
        ![...job.inputs, job.output].some(mayHaveIt);
      const start = { path: startAt({ dataset: job.inputs[0] ?? job.output, column: null }) };
      const path = { ...through(start, job, null, undefined, gap.at), certain };
      faults.push({ path, reason: gap.message.replace(/\.$/, ""), at: gap.at });
    }
  }
  if (faults.length > 0 || isEdited) return faults;
  return [
    ...stillNamed(
      job,
      namings.filter((each) => each.job === earlierJob(pair, job)),
      shifts,
      before,
    ),
    ...misalignments(pair, job, shifts, before),
  ];
}

/**
 * The new code shows no fault where a dropped column's name falls to another table's column, or where `INSERT *`
 * fills a table of unknown columns. Neither job does what it did, unless the column has only moved.
 */
function stillNamed(
  job: DerivationRecord,
  namings: readonly Naming[],
  shifts: readonly Shift[],
  before: readonly Link[],
): Fault[] {
  return namings.flatMap(({ shift, read }) => {
    const isMoved = shifts.some(({ change, column }) => change === "add" && column === shift.column);
    if (isMoved || shift.isMoot || shift.change !== "drop" || read.certainty !== "exact" || read.written)
      return [];
    if (read.node.column !== shift.column || job.traits.fieldwise) return [];
    const like = before.find((link) => startsAt(link, shift));
    const path = through(shift, job, like?.to.column ?? null, like, read.at);
    return { path, reason: `names ${shift.column}`, at: read.at };
  });
}

/**
 * Where a star of an unedited job now gives more or fewer columns than what it must line up with. The new code
 * alone does not show that if the table that it fills has unknown columns.
 */
function misalignments(
  pair: Pair,
  job: DerivationRecord,
  shifts: readonly Shift[],
  before: readonly Link[],
): Fault[] {
  const earlier = earlierJob(pair, job)?.alignments ?? [];
  const resizing = shifts.filter(
    ({ change, column, isMoot }) => column !== null && !isMoot && /drop|add/.test(change),
  );
  const among = (side: readonly GraphNode[] = [], change: Shift["change"]): Shift[] =>
    side.flatMap(({ dataset, column }) =>
      resizing.filter((shift) => {
        const shape = change === "drop" ? shift.pair.base : shift.pair.head;
        return shift.change === change && shape?.record.id === dataset && shift.column === column;
      }),
    );
  if (earlier.length !== job.alignments.length) return [];
  return job.alignments.flatMap(({ construct, sides, at }, index) => {
    const lost = sides.map((_, side) => among(earlier[index]?.sides[side], "drop"));
    const gained = sides.map((side) => among(side, "add"));
    const [cause] = [...lost, ...gained].flat();
    const growth = gained.map(({ length }, side) => length - (lost[side]?.length ?? 0));
    if (!cause || new Set(growth).size < 2) return [];
    const like = before.find((link) => isLoss(cause) && startsAt(link, cause));
    const reason = `its ${construct.replace(/^an? /, "")} no longer lines up: a * ${isLoss(cause) ? "loses" : "gains"} ${cause.column}`;
    return { path: through(cause, job, like?.to.column ?? null, like, at), reason, at };
  });
}
