import { UNKNOWN_TIME } from "../model/clock.js";
import type { QualifiedName } from "../model/dataset.js";
import type { RunDataset, RunRecord, RunState } from "../model/history.js";
import { compareText, ensure, type Writable } from "../model/knowledge/collections.js";
import { digestText, uuidOf } from "../model/knowledge/digest.js";
import type { EventType, ReportedDataset } from "../model/run.js";
import type { Arrival } from "./write/arrival.js";

/** Orders a run's events: by time, then by type, then by content. */
type Stamp = string;
type Registers = Map<string, readonly [Stamp, unknown]>;

interface RunLogFields {
  readonly id: string;
  readonly first: number;
  readonly last: number;
  readonly started?: number;
  readonly undatedUntil?: number;
  readonly registers: Iterable<readonly [key: string, readonly [Stamp, unknown]]>;
}

/**
 * One event sets most of the registers, so they are stored under their stamps. They are lists, because objects whose
 * keys never repeat are slow to make and to parse.
 */
type PackedRunLog = readonly [
  id: string,
  first: number,
  duration: number,
  started: number | null,
  undatedUntil: number | null,
  values: readonly (readonly [Stamp, keys: string[], values: unknown[]])[],
];

export function packRunLog({ id, first, last, started, undatedUntil, registers }: RunLogFields): string {
  const byStamp = new Map<Stamp, PackedRunLog[5][number]>();
  for (const [key, [stamp, value]] of registers) {
    const [, keys, own] = ensure(byStamp, stamp, () => [stamp, [], []]);
    keys.push(key);
    own.push(value);
  }
  const values = [...byStamp.values()];
  const packed: PackedRunLog = [id, first, last - first, started ?? null, undatedUntil ?? null, values];
  return JSON.stringify(packed);
}

const RANKS: Record<EventType, number> = { START: 0, RUNNING: 1, OTHER: 2, COMPLETE: 3, ABORT: 4, FAIL: 5 };

export interface Sighting {
  readonly confirmed: 0 | 1;
  readonly at: number;
}

/**
 * A run, as far as its events have come. Each thing said is a register that the latest stamp wins, so neither
 * the order of events nor their repetition can matter.
 */
export class RunLog {
  /** Of the events that have a believable time. Both are `UNKNOWN_TIME` while there is none. */
  first = UNKNOWN_TIME;
  last = UNKNOWN_TIME;
  private started?: number;
  /** When the last of its events that are dated far in the future came. */
  private undatedUntil?: number;
  private registers: Registers = new Map();

  constructor(readonly id: string) {}

  static parse(body: string): RunLog {
    const [id, first, duration, started, undatedUntil, values]: PackedRunLog = JSON.parse(body);
    const log = new RunLog(id);
    log.first = first;
    log.last = first + duration;
    log.started = started ?? undefined;
    log.undatedUntil = undatedUntil ?? undefined;
    for (const [stamp, keys, own] of values)
      keys.forEach((key, index) => void log.registers.set(key, [stamp, own[index]]));
    return log;
  }

  serialise(): string {
    const { id, first, last, started, undatedUntil, registers } = this;
    return packRunLog({ id, first, last, started, undatedUntil, registers });
  }

  add({ report, id, happenedAt: at, undatedUntil, partId }: Arrival): void {
    if (!report.run || !report.job) return;
    const { id: _, event, startedAt, ...details } = report.run;
    // The leading zero sorts an undated event before those with a real time.
    const stamp = `${undatedUntil === undefined ? "" : "0"}${report.time}${RANKS[event]}${id.slice(0, 8)}`;
    const set = (key: string, value: unknown): void => {
      if (value !== undefined && stamp > (this.registers.get(key)?.[0] ?? ""))
        this.registers.set(key, [stamp, value]);
    };

    if (undatedUntil !== undefined) this.undatedUntil = Math.max(this.undatedUntil ?? 0, undatedUntil);
    else if (startedAt) this.addTime(at, Date.parse(startedAt) - (Date.parse(report.time) - at));
    else this.addTime(at, event === "START" || event === "RUNNING" ? at : undefined);
    if (RANKS[event] >= RANKS.COMPLETE) set("end", { state: event, at });
    set("job", { namespace: report.job.namespace, name: report.job.name });
    set(`part ${partId}`, 1);
    for (const [key, value] of Object.entries({ ...details, environment: report.environment }))
      set(`run ${key}`, value);
    const setDataset = (side: string, { namespace, name, lifecycle, measures }: ReportedDataset): void => {
      const key = `${side} ${JSON.stringify([namespace, name])}`;
      set(`${key} name`, 1);
      for (const [field, value] of Object.entries({ ...measures, lifecycle })) set(`${key} ${field}`, value);
    };
    for (const input of report.inputs) setDataset("in", input);
    for (const output of report.outputs) setDataset("out", output);
  }

  /** Changes what its events said of its error, as if they had said that from the start. */
  replaceError(replace: (error: unknown) => unknown): void {
    const [stamp, error] = this.registers.get("run error") ?? [];
    if (stamp !== undefined) this.registers.set("run error", [stamp, replace(error)]);
  }

  /** Takes its times afresh from its events, for a run that was stored when every time was believed. */
  redate(events: readonly Pick<Arrival, "at" | "happenedAt" | "undatedUntil">[]): void {
    const { started } = this;
    [this.first, this.last, this.started] = [UNKNOWN_TIME, UNKNOWN_TIME, undefined];
    const [stamp = "", end] = this.registers.get("end") ?? [];
    const ending = end as RunLog["end"];
    for (const { at, happenedAt, undatedUntil } of events) {
      if (undatedUntil !== undefined) this.undatedUntil = Math.max(this.undatedUntil ?? 0, undatedUntil);
      else this.addTime(happenedAt, at === started ? happenedAt : undefined);
      if (at === ending?.at) this.registers.set("end", [stamp, { ...ending, at: happenedAt }]);
    }
  }

  private addTime(at: number, started: number | undefined): void {
    const [first, last] = this.isDated ? [this.first, this.last] : [at, at];
    if (started !== undefined) this.started = Math.min(this.started ?? started, started);
    this.first = Math.min(first, at, started ?? at);
    this.last = Math.max(last, at);
  }

  private get isDated(): boolean {
    return this.first !== UNKNOWN_TIME || this.last !== UNKNOWN_TIME;
  }

  get job(): QualifiedName {
    return this.value<QualifiedName>("job") ?? { namespace: "", name: "" };
  }

  get parentRunId(): string | undefined {
    return this.value("run parentRunId");
  }

  get end(): { readonly state: RunState; readonly at: number } | undefined {
    const end = this.value<{ state: RunState; at: number }>("end");
    return end?.at === UNKNOWN_TIME ? { ...end, at: this.last } : end;
  }

  get state(): RunState {
    return this.end?.state ?? (this.started === undefined ? "NEW" : "RUNNING");
  }

  /** The ids of the distinct things that its events said, in the order in which each was last said. */
  get parts(): string[] {
    return this.under("part ")
      .sort(([, left], [, right]) => compareText(left[0], right[0]))
      .map(([key]) => key);
  }

  get claimId(): string {
    return claimIdOf(this.parts);
  }

  /** When it made its claim. Only the first and last times are kept, however many events a stream sends. */
  get sightings(): Sighting[] {
    // A run with no believable time may be the latest or not. So it replaces no lineage, and its own stands until
    // a run succeeds after it came.
    if (!this.isDated && this.undatedUntil !== undefined) return [{ confirmed: 0, at: this.undatedUntil }];
    const sightings: Sighting[] = [...new Set([this.first, this.last])].map((at) => ({ confirmed: 0, at }));
    return this.end?.state === "COMPLETE" ? [...sightings, { confirmed: 1, at: this.end.at }] : sightings;
  }

  /** A run that ended after `at` was still running then. */
  record(at: number): RunRecord {
    const end = this.end && this.end.at <= at ? this.end : undefined;
    const record: Writable<RunRecord> = {
      id: this.id,
      job: this.job,
      state: this.end && !end ? "RUNNING" : this.state,
      createdAt: new Date(this.first).toISOString(),
      updatedAt: new Date(Math.min(this.last, at)).toISOString(),
      jobVersion: uuidOf(this.claimId),
      inputs: this.datasets("in "),
      outputs: this.datasets("out "),
    };
    if (this.started !== undefined) record.startedAt = new Date(this.started).toISOString();
    if (end) record.endedAt = new Date(end.at).toISOString();
    for (const [key, [, value]] of this.under("run "))
      if (key !== "error" || end || !this.end) Object.assign(record, { [key]: value });
    return record;
  }

  private datasets(side: string): RunDataset[] {
    const datasets = new Map<string, RunDataset>();
    for (const [key, [, value]] of this.under(side)) {
      const space = key.lastIndexOf(" ");
      const [nameText, field] = [key.slice(0, space), key.slice(space + 1)];
      const [namespace, name] = JSON.parse(nameText);
      const dataset = ensure(datasets, nameText, () => ({ namespace, name }));
      if (field !== "name") Object.assign(dataset, { [field]: value });
    }
    return [...datasets.values()];
  }

  private under(prefix: string): [string, readonly [Stamp, unknown]][] {
    const found: [string, readonly [Stamp, unknown]][] = [];
    for (const [key, register] of this.registers) {
      if (key.startsWith(prefix)) found.push([key.slice(prefix.length), register]);
    }
    return found.sort(([left], [right]) => compareText(left, right));
  }

  private value<Value>(key: string): Value | undefined {
    return this.registers.get(key)?.[1] as Value | undefined;
  }
}

export function claimIdOf(parts: readonly string[]): string {
  return digestText(parts.join());
}
