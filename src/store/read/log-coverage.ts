/** Which exports of query logs could show a read of a dataset, and what time they cover together. */
import { type Entry, namesAsGiven } from "../../graph/datasets.js";
import { ensure, withoutBlanks } from "../../model/knowledge/collections.js";
import { environmentKey, type Name, namespaceKey } from "../../model/knowledge/names.js";
import type { LogCoverage } from "../../model/query-log.js";
import type { UsageWindow } from "../../model/usage.js";
import { bodies } from "../database/database.js";
import { DAY, RECENT } from "../tally.js";
import { iso, type Snapshot } from "./snapshot.js";

/** What the logs can say of all datasets in one place. */
export interface Windows {
  /** That of the logs that hold every read. Absent if there are none, so that silence means nothing. */
  readonly complete: UsageWindow | undefined;
  /** That of a dataset of which some read was logged. Samples count too. */
  readonly sampled: UsageWindow | undefined;
  /** The same, marked as a sample. */
  readonly asSample: UsageWindow | undefined;
  readonly end: number;
  readonly recentFrom: string;
}

/** A name's database is known only if the name has three parts. */
type Scope = readonly [namespace: string, environment: string, database: string | null];

export class Coverage {
  readonly #byScopes = new Map<string, Windows>();

  private constructor(readonly logs: readonly LogCoverage[]) {}

  static async read(snapshot: Snapshot): Promise<Coverage> {
    return new Coverage(
      bodies<LogCoverage>(await snapshot.ask("select body from coverage"))
        .filter(({ from, to }) => (from ?? to) <= snapshot.at)
        .map((log) => ({ ...log, to: Math.min(log.to, snapshot.at) })),
    );
  }

  windowsFor(entry: Entry): Windows {
    const all = namesAsGiven(entry).map(scopeOf);
    const qualified = all.filter(([, , database]) => database !== null);
    const scopes = qualified.length > 0 ? qualified : all;
    const isQueried = entry.record.kind === "table" || entry.record.kind === "view";
    return ensure(this.#byScopes, `${isQueried} ${JSON.stringify(scopes)}`, () => {
      const own = this.logs.filter((log) => scopes.some((scope) => covers(log, scope)));
      const showing = own.length > 0 ? own : this.logs;
      const [sampled, end] = [windowOf(showing), endOf(showing)];
      const omits = showing.find((log) => log.omits)?.omits;
      return {
        complete: isQueried ? windowOf(own.filter(({ sample }) => !sample)) : undefined,
        sampled,
        asSample: sampled && withoutBlanks({ ...sampled, sample: true, omits }),
        end,
        recentFrom: iso(end - RECENT),
      };
    });
  }
}

function scopeOf({ namespace, environment, name }: Name): Scope {
  const [database = "", , table] = name.split(".", 3);
  return [
    namespaceKey(namespace),
    environmentKey(environment),
    table === undefined ? null : database.toLowerCase(),
  ];
}

function covers(log: LogCoverage, [namespace, environment, database]: Scope): boolean {
  return (
    namespaceKey(log.namespace) === namespace &&
    environmentKey(log.environment) === environment &&
    (database === null || log.databases.length === 0 || log.databases.includes(database))
  );
}

function endOf(logs: readonly LogCoverage[]): number {
  return logs.reduce((end, { to }) => Math.max(end, to), 0);
}

/** A short export that sees beneath views says little of a long one that does not. Their ends may differ by a day. */
function windowOf(logs: readonly LogCoverage[]): UsageWindow | undefined {
  const [all, seeing] = [spanOf(logs), spanOf(logs.filter((log) => log.beneathViews))];
  return all && seeing && (seeing.days ?? 0) >= (all.days ?? 0) - 1 ? { ...all, beneathViews: true } : all;
}

function spanOf(logs: readonly LogCoverage[]): UsageWindow | undefined {
  if (logs.length === 0) return undefined;
  const spans = logs
    .flatMap(({ from, to }) => (from === undefined ? [] : { from, to }))
    .sort((a, b) => a.from - b.from);
  const to = iso(endOf(logs));
  if (!spans[0]) return { to };
  let [days, counted] = [0, -Infinity];
  for (const span of spans) {
    const last = Math.floor(span.to / DAY);
    days += Math.max(0, last - Math.max(counted, Math.floor(span.from / DAY) - 1));
    counted = Math.max(counted, last);
  }
  return { from: iso(spans[0].from), to, days };
}
