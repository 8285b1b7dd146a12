import type { RunRecord } from "../model/history.js";
import { compareText, unique } from "../model/knowledge/collections.js";
import { digest } from "../model/knowledge/digest.js";
import type { Session } from "./database/database.js";
import { latestRunKey, runsWithKeys } from "./read/runs.js";
import { Snapshot } from "./read/snapshot.js";
import { lastWitness } from "./sightings.js";

const CLAIMS_AT_ONCE = 500;

export interface Kept {
  readonly ids: ReadonlySet<string>;
  /** What arrived later was not weighed, and is left for the next time. */
  readonly asOf: number;
}

/**
 * However old: the last run and the last success of each job on each set of datasets, and the last job or
 * dataset event to say each thing. Statuses and facets are read from these.
 */
export async function latestWitnesses(session: Session): Promise<Kept> {
  const asOf = Date.now();
  const snapshot = new Snapshot(session, {});
  const lone: string[] = [];
  const latest = new Map<string, { key: string; order: string }>();
  for (let after: string | undefined = ""; after !== undefined; ) {
    const claims: Record<"id" | "seen" | "confirmed" | "created", string>[] = await snapshot.ask(
      `select f.id, ${lastWitness("f.id", "seen")} as seen, ${lastWitness("f.id", "confirmed")} as confirmed,
         ${latestRunKey("fact_id", "f.id")} as created
       from facts f where f.document_id = '' and f.id > ? order by f.id limit ${CLAIMS_AT_ONCE}`,
      after,
    );
    const keys = unique(claims.flatMap(({ seen, confirmed, created }) => [seen, confirmed, created]));
    const runs = await runsWithKeys(snapshot, keys);
    for (const key of keys.filter(Boolean)) {
      const run = runs.get(key);
      if (!run) lone.push(key);
      for (const [role, time] of run ? rolesOf(run) : []) {
        const order = `${time} ${key}`;
        if (order > (latest.get(role)?.order ?? "")) latest.set(role, { key, order });
      }
    }
    after = claims[CLAIMS_AT_ONCE - 1]?.id;
  }
  return { ids: new Set([...lone, ...[...latest.values()].map(({ key }) => key)]), asOf };
}

function rolesOf(run: RunRecord): [role: string, time: string][] {
  const names = [run.inputs, run.outputs].map((side) =>
    side.map(({ namespace, name }) => `${namespace} ${name}`).sort(compareText),
  );
  const work = digest([run.job, run.environment, names]);
  const success: [string, string][] =
    run.state === "COMPLETE" ? [[`${work} success`, run.endedAt ?? ""]] : [];
  return [[`${work} start`, run.createdAt], [`${work} event`, run.updatedAt], ...success];
}
