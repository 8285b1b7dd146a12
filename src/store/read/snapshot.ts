import { KnockonError } from "../../model/errors.js";
import type { GraphView } from "../../model/graph.js";
import { giveWay } from "../../model/pace.js";
import { type Parameter, type Session, Turns } from "../database/database.js";
import { NOW } from "../database/schema.js";

const KEYS_AT_ONCE = 1000;

/** One read transaction, and the view that it answers for. Times are milliseconds. */
export class Snapshot {
  readonly at: number;
  readonly since: number;
  readonly confirmedOnly: boolean;
  readonly isCurrent: boolean;
  /** Callers may ask several things at once, and the caches behind the answers are filled one step at a time. */
  readonly turns = new Turns();
  private retirements?: Map<string, number>;

  constructor(
    readonly session: Session,
    view: GraphView,
  ) {
    this.at = view.asOf === undefined ? NOW : timeOf(view.asOf);
    this.since = view.since === undefined ? -NOW : timeOf(view.since);
    this.confirmedOnly = view.confirmedOnly ?? false;
    this.isCurrent = isCurrent(view);
  }

  /** Runs a query in which each `@at` is the view's time. */
  async ask<Result>(sql: string, ...parameters: Parameter[]): Promise<Result[]> {
    const all: typeof parameters = [];
    const rest = [...parameters];
    const text = sql.replace(/@at\b|\?/g, (mark) => {
      all.push(mark === "?" ? (rest.shift() ?? "") : this.at);
      return "?";
    });
    await giveWay();
    return this.session.all<Result>(text, ...all);
  }

  /** Runs a query for a long list a part at a time, so that nothing else has to wait for all of it. */
  async *inParts<Result>(sql: string, keys: readonly string[]): AsyncGenerator<Result[]> {
    for (let start = 0; start < keys.length; start += KEYS_AT_ONCE)
      yield await this.ask<Result>(sql, keys.slice(start, start + KEYS_AT_ONCE));
  }

  /** When each job (as `job:ID`) and each name was last retired. */
  async retired(): Promise<ReadonlyMap<string, number>> {
    if (this.retirements) return this.retirements;
    const rows = await this.ask<{ subject: string; at: number }>(
      "select subject, max(at) as at from retirements where at <= @at group by subject",
    );
    this.retirements = new Map(rows.map(({ subject, at }) => [subject, at]));
    return this.retirements;
  }
}

/** It is about all lineage that is current, which is what the stored index holds. */
export function isCurrent({ asOf, since, confirmedOnly }: GraphView): boolean {
  return asOf === undefined && since === undefined && !confirmedOnly;
}

export function timeOf(text: string): number {
  const time = Date.parse(text);
  if (!Number.isNaN(time)) return time;
  throw new KnockonError("bad-time", `"${text}" is not a time.`, "Write it as 2025-03-01T08:00:00Z.");
}

export function iso(time: number): string {
  return new Date(time).toISOString();
}
