import { isWithin } from "../../graph/names.js";
import { dependencyOrder } from "../../graph/order.js";
import { type Path, startAt } from "../../graph/path.js";
import type { DerivationRecord, Link } from "../../model/graph.js";
import { append, unique } from "../../model/knowledge/collections.js";
import type { Fault } from "../impact/faults.js";
import type { Loss } from "../impact/losses.js";
import { failuresOf, linesUp, type Naming } from "./failures.js";
import type { Pair, Pairs } from "./pairs.js";
import { isLoss, type Shift, startsAt, through } from "./shifts.js";
import type { Difference, Revision } from "./types.js";
import { columnOf, documentedColumn, jobKey, type Shape } from "./version.js";

/** What a dataset's jobs meet, and how they were and are linked to it. */
interface Setting {
  readonly pair: Pair;
  readonly shifts: readonly Shift[];
  readonly before: readonly Link[];
  readonly after: readonly Link[];
  readonly isEdited: boolean;
  readonly isBroken: boolean;
}

interface Cause {
  readonly shift: Shift;
  readonly link?: Link;
}

/**
 * Tells what someone edited from what only follows, through a star or a position, from an edit upstream.
 * Datasets are taken in the order in which they are built, as a job that fails passes nothing on.
 */
export class Attribution {
  readonly edits: { readonly pair: Pair; readonly difference: Difference }[] = [];
  readonly faults: { readonly job: DerivationRecord; readonly fault: Fault }[] = [];
  readonly losses: Loss[] = [];
  readonly altered: Path[] = [];
  readonly shifts = new Map<Pair, Shift[]>();

  constructor(
    private readonly pairs: Pairs,
    private readonly differences: ReadonlyMap<Pair, readonly Difference[]>,
    private readonly revision: Revision,
  ) {}

  async run(): Promise<void> {
    const readers = new Map<Pair, Pair[]>();
    for (const pair of this.pairs.all) for (const input of this.#inputsOf(pair)) append(readers, input, pair);
    for (const pair of dependencyOrder(this.pairs.all, (each) => readers.get(each) ?? []))
      await this.#take(pair);
  }

  #inputsOf({ base, head }: Pair): Pair[] {
    const { pairs } = this;
    const ids = (shape?: Shape): number[] => shape?.jobs.flatMap(({ inputs }) => inputs) ?? [];
    const all = [...ids(base).map((id) => pairs.ofBase(id)), ...ids(head).map((id) => pairs.ofHead(id))];
    return unique(all.filter((pair) => pair !== undefined));
  }

  #isEdited(pair: Pair): boolean {
    const { base, head } = pair;
    if (!base || !head || pair.isRenamed || head.jobs.length === 0) return true;
    const { editedJobs, editedDocuments } = this.revision;
    // Its text may be the same while a name in it has come to mean another table.
    const isRewired = this.#inputsOf({ ...pair, base: undefined }).length < this.#inputsOf(pair).length;
    const gainsShard = head.jobs.some(({ spareShards }) =>
      spareShards?.some((id) => !this.pairs.ofHead(id)?.base),
    );
    return (
      isRewired ||
      gainsShard ||
      base.jobs.length !== head.jobs.length ||
      [...base.jobs, ...head.jobs].some(({ job }) => editedJobs.has(jobKey(job))) ||
      (head.models.length === 0 &&
        [...base.ddl, ...head.ddl].some(({ document }) => editedDocuments.has(document)))
    );
  }

  async #take(pair: Pair): Promise<void> {
    const { pairs } = this;
    const { base, head } = pair;
    const differences = this.differences.get(pair) ?? [];
    const shifts = this.#inputsOf(pair).flatMap((input) =>
      input === pair ? [] : (this.shifts.get(input) ?? []),
    );
    const isEdited = this.#isEdited(pair);
    if (differences.length + shifts.length === 0 && !isEdited) return;
    const before = base && shifts.length > 0 ? await pairs.base.linksInto(base) : [];
    const after = head && shifts.length + differences.length > 0 ? await pairs.head.linksInto(head) : [];
    const namings = base && !isEdited ? this.#namingsOf(base, shifts) : [];
    const faults = (head?.jobs ?? []).flatMap((job) =>
      failuresOf(pairs, pair, job, {
        shifts,
        before,
        isEdited,
        namings,
        mayGainColumns: this.revision.mayGainColumns,
      }).map((fault) => ({ job, fault })),
    );
    let setting: Setting = { pair, shifts, before, after, isEdited, isBroken: faults.length > 0 };

    const following: [Difference, Cause][] = [];
    for (const difference of differences) {
      const cause = difference.isOwn ? undefined : this.#causeOf(difference, setting);
      if (cause) following.push([difference, cause]);
      else if (this.#isEdit(difference, setting)) this.#noteEdit(pair, difference);
    }
    faults.push(...following.flatMap(([difference, cause]) => againstFixedShape(pair, difference, cause)));
    this.faults.push(...faults);
    setting = { ...setting, isBroken: faults.some(({ fault }) => fault.path.certain) };
    for (const [difference, cause] of following) this.#follow(difference, cause, setting);
    if (setting.isBroken) this.#noteUses(setting);
  }

  /** Where the base's jobs name the columns that are lost. */
  #namingsOf({ jobs }: Shape, shifts: readonly Shift[]): Naming[] {
    const { graph } = this.pairs.base;
    const namings: Naming[] = [];
    for (const shift of shifts.filter(isLoss)) {
      const id = shift.pair.base?.record.id;
      if (id === undefined || shift.column === null || !this.pairs.base.withId(id)) continue;
      const nodes = graph.nodesAt(id, shift.column).map((node) => node.id);
      for (const read of nodes.flatMap((node) => graph.reads(node))) {
        const job = jobs.find((each) => each.id === read.derivation);
        if (job) namings.push({ shift, job, read });
      }
    }
    return namings;
  }

  /** What is left differs because more is known, such as a key or a table's columns, and that alters no data. */
  #isEdit(difference: Difference, { after, isEdited, pair }: Setting): boolean {
    if (difference.isOwn) return true;
    if (!difference.keepsLogic) return isEdited;
    const isPromised = pair.head?.jobs.some(({ traits }) => traits.fixedTypes);
    const isInherited = after.some(({ from, to, type }) => {
      const source = type === "DIRECT" && to.column === difference.column && this.pairs.ofHead(from.dataset);
      if (!source || source === pair || from.column === null) return false;
      const [had, has] = [source.base, source.head].map(
        (shape) => shape && columnOf(shape.record, from.column ?? ""),
      );
      return had?.type !== has?.type;
    });
    return !isInherited && (isEdited || !!isPromised);
  }

  #noteEdit(pair: Pair, difference: Difference): void {
    const { change, column } = difference;
    // The order of a file's columns always matters. That of a table's does only if some reader goes by it.
    let isListed = change !== "reorder" || pair.head?.record.kind === "file";
    if (isListed) this.edits.push({ pair, difference });
    const onFelt = (): void => {
      if (!isListed) this.edits.push({ pair, difference });
      isListed = true;
    };
    const shape = column === null && change !== "reorder" ? pair.remains : pair.head;
    if (!shape || !isShift(change)) return;
    const path = startAt({ dataset: shape.record.id, column });
    append(this.shifts, pair, { pair, change, column, path, isMoot: false, onFelt });
  }

  #causeOf(difference: Difference, setting: Setting): Cause | undefined {
    const { change, column } = difference;
    const { shifts, before, after, isEdited, isBroken, pair } = setting;
    if (!pair.base || !pair.head || change === "type") return undefined;
    const isInto = ({ to }: Link): boolean =>
      column === null || to.column === null ? to.column === column : isWithin(to.column, column);
    const causes = shifts.flatMap((shift): Cause[] =>
      (isLoss(shift) ? before : shift.change === "add" ? after : [])
        .filter((link) => isInto(link) && startsAt(link, shift))
        .map((link) => ({ shift, link })),
    );
    const lined = shifts.filter(
      (shift) => shift.change !== "rename" && pair.head?.jobs.some((job) => linesUp(job, shift)),
    );
    const fitting: Cause[] = [];
    if (change === "reorder") {
      const isStarred = ({ pair: input }: Shift): boolean =>
        after.some(({ from, star }) => star && from.dataset === input.head?.record.id);
      fitting.push(
        ...shifts.filter((shift) => shift.change === change && isStarred(shift)).map((shift) => ({ shift })),
      );
    } else if (isShift(change)) {
      fitting.push(...causes.filter(({ shift, link }) => link?.star && shift.column !== null));
    } else {
      for (const cause of causes) if (isBroken || !this.#isNamed(cause)) fitting.push(cause);
      fitting.push(...lined.map((shift) => ({ shift })));
    }
    if (!isEdited) fitting.push(...causes, ...shifts.map((shift) => ({ shift })));
    return fitting.find(({ shift }) => !shift.isMoot && fitting[0]?.link === undefined) ?? fitting[0];
  }

  /** Code that names a column and yet works without it must have been edited. */
  #isNamed({ shift, link }: Cause): boolean {
    if (!link || shift.column === null) return true;
    const { graph } = isLoss(shift) ? this.pairs.base : this.pairs.head;
    return (
      !shift.isMoot && graph.reads(link.from.id).some(({ derivation }) => derivation === link.derivation)
    );
  }

  #follow({ change, column }: Difference, { shift, link }: Cause, { pair, isBroken }: Setting): void {
    const job = jobMeeting(pair, shift);
    if (!job) return;
    const path = through(shift, job, column, link, link && !isLoss(shift) ? link.at : undefined);
    const isMoot = isBroken || shift.isMoot;
    if (isShift(change)) {
      append(this.shifts, pair, { pair, change, column, path, isMoot, onFelt: shift.onFelt });
      if (!isMoot && column !== null && (change === "drop" || change === "rename"))
        this.losses.push({ ...path, column, kind: change });
    } else if (!isMoot) {
      this.altered.push(path);
      shift.onFelt?.();
    }
  }

  /** The new code cannot say what a column that is gone would have fed. The base can. */
  #noteUses({ pair, shifts, before }: Setting): void {
    for (const shift of shifts.filter((each) => isLoss(each) && !each.isMoot && each.column !== "*")) {
      const job = jobMeeting(pair, shift);
      if (!job) continue;
      const isStillThere = shift.column !== null || job.inputs.includes(shift.path.dataset);
      for (const link of before.filter((each) => isStillThere && !each.inert && startsAt(each, shift)))
        this.altered.push(through(shift, job, link.to.column, link));
    }
  }
}

function isShift(change: Difference["change"]): change is Shift["change"] {
  return change === "drop" || change === "rename" || change === "add" || change === "reorder";
}

function jobMeeting({ head }: Pair, { path }: Shift): DerivationRecord | undefined {
  return head?.jobs.find(({ inputs }) => inputs.includes(path.dataset)) ?? head?.jobs[0];
}

/** A contract that the same change brings into line is no obstacle. */
function againstFixedShape(
  pair: Pair,
  { change, column }: Difference,
  { shift, link }: Cause,
): { job: DerivationRecord; fault: Fault }[] {
  const job = jobMeeting(pair, shift);
  const { base, head } = pair;
  if (!job || !base || !head || column === null || shift.isMoot || !isShift(change)) return [];
  const isFixed = change === "add" ? job.traits.fixedTypes : job.traits.fixedColumns;
  if (
    !isFixed ||
    (job.traits.fixedTypes && !documentedColumn(base, column) !== !documentedColumn(head, column))
  )
    return [];
  const reason = `its columns are fixed, and it ${change === "add" ? "gains" : "loses"} ${column} through a *`;
  return [{ job, fault: { path: through(shift, job, column, link), reason, at: job.at } }];
}
