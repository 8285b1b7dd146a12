import type { QualifiedName } from "../../model/dataset.js";
import type { Page, Paging, RunFilter, RunRecord } from "../../model/history.js";
import { unique } from "../../model/knowledge/collections.js";
import { ofType } from "../../model/knowledge/mention.js";
import { jobId } from "../../model/knowledge/names.js";
import { indexKey } from "../database/database.js";
import { FOREVER } from "../database/schema.js";
import { RunLog } from "../run-log.js";
import type { Dataset } from "./datasets.js";
import { type Condition, mapPage, queryPage, when } from "./paging.js";
import type { Snapshot } from "./snapshot.js";

export type Side = "writing" | "reading";

/** The ids of the mentions by which events list a dataset as an output, or as an input. */
export function mentionsAs(side: Side, { identity }: Dataset): string[] {
  const reports = ofType(identity.mentions, "report").filter(
    ({ mention }) => !!mention.planned === (side === "writing"),
  );
  const uses = ofType(identity.mentions, "use").filter(
    ({ mention }) => !!mention.written === (side === "writing"),
  );
  return [...reports, ...uses].map(({ id }) => id);
}

/** For each of these mentions, the claims that say it. */
export async function claimsSaying(
  snapshot: Snapshot,
  mentions: readonly string[],
): Promise<{ mention: string; claim: string }[]> {
  const sql =
    "select mention_id as mention, fact_id as claim from sayings where mention_id in ? and valid_from = 0";
  return snapshot.ask(sql, mentions);
}

export async function claimsOn(
  snapshot: Snapshot,
  side: Side,
  datasets: readonly Dataset[],
): Promise<string[]> {
  const mentions = datasets.flatMap((dataset) => mentionsAs(side, dataset));
  return unique((await claimsSaying(snapshot, mentions)).map(({ claim }) => claim));
}

export async function findRuns(
  snapshot: Snapshot,
  filter: Omit<RunFilter, Side> & Paging,
  claimLists: readonly (readonly string[])[],
  order?: string,
): Promise<Page<RunRecord>> {
  // Few runs are under way, so finding them reads every run. That is far faster in the table's order than by time.
  const isScan = filter.state === "RUNNING" && !filter.job && claimLists.length === 0;
  const createdAt = isScan ? "created_at + 0" : "created_at";
  const orderBy = order ?? `${createdAt} desc, id desc`;
  const where: Condition[] = [
    [`${createdAt} <= @at and updated_at >= ?`, snapshot.since],
    when(filter.job, (job) => ["job_id = ?", jobId(job)]),
    when(filter.namespaces, (some) => [
      "job_id in (select id from jobs where namespace in ?)",
      some.map(indexKey),
    ]),
    when(filter.parentRunId, (id) => ["parent_id = ? and parent_id <> ''", indexKey(id)]),
    when(filter.state, (state) => [
      `case when ended_at > @at and ended_at < ${FOREVER} then 'RUNNING' else state end = ?`,
      state,
    ]),
    ...claimLists.map((claims): Condition => ["fact_id in ?", claims]),
  ];
  const page = await queryPage<{ body: string }>(
    snapshot,
    { select: "body", from: "runs", where, orderBy },
    filter,
  );
  return mapPage(page, ({ body }) => RunLog.parse(body).record(snapshot.at));
}

/** By key. */
export async function runsWithKeys(
  snapshot: Snapshot,
  keys: readonly (string | null)[],
): Promise<Map<string | null, RunRecord>> {
  const rows = await snapshot.ask<{ id: string; body: string }>(
    "select id, body from runs where id in ? and created_at + 0 <= @at",
    keys.filter((key) => key !== null),
  );
  return new Map(rows.map(({ id, body }) => [id, RunLog.parse(body).record(snapshot.at)]));
}

/** The stems of the names in runs that list no output. Runs of one claim list the same datasets, so one stands for all. */
export async function stemsOfRunsWithoutOutput(snapshot: Snapshot): Promise<Set<string>> {
  const claims = await snapshot.ask<{ fact_id: string }>("select distinct fact_id from runs");
  const latest = `select fact_id, body from runs
    where id in (select ${latestRunKey("fact_id", "f.id")} from facts f where f.id in ?)`;
  const withoutOutput: string[] = [];
  for await (const runs of snapshot.inParts<{ fact_id: string; body: string }>(
    latest,
    claims.map((row) => row.fact_id),
  ))
    for (const { fact_id, body } of runs)
      if (RunLog.parse(body).record(snapshot.at).outputs.length === 0) withoutOutput.push(fact_id);
  const named = await snapshot.ask<{ stem: string }>(
    "select distinct m.stem from sayings s join mentions m on m.id = s.mention_id where s.fact_id in ?",
    withoutOutput,
  );
  return new Set(named.map(({ stem }) => stem));
}

/** SQL for the key of the latest run whose `column` is `value`. */
export function latestRunKey(column: "fact_id" | "job_id", value: string): string {
  return `(select r.id from runs r where r.${column} = ${value} and r.created_at <= @at
    order by r.created_at desc, r.id desc limit 1)`;
}

export function isNameOf(
  datasets: readonly Dataset[],
): (given: Partial<QualifiedName> | null | undefined) => boolean {
  const names = datasets.flatMap(({ identity }) => identity.names);
  return (given) =>
    names.some(({ namespace, name }) => given?.namespace === namespace && given.name === name);
}
