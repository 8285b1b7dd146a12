import type { Activity, Revision, Touch, Write } from "../../model/activity.js";
import type { RunRecord } from "../../model/history.js";
import { compareText, groupBy, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { uuidOf } from "../../model/knowledge/digest.js";
import type { Fact, Recipe } from "../../model/knowledge/fact.js";
import { jobId, nameId } from "../../model/knowledge/names.js";
import type { Dataset } from "./datasets.js";
import { claimsOn, claimsSaying, findRuns, isNameOf, mentionsAs } from "./runs.js";
import { timelinesOf } from "./schema-versions.js";
import { iso, type Snapshot } from "./snapshot.js";
import { measurementsOf } from "./status.js";

/** Each test of a dataset may come in an event of its own. */
const READINGS_FOR_EACH_RUN = 10;

/** One for each dataset, in order. What can be asked of all at once is, since a cone may have thousands. */
export async function activitiesOf(
  snapshot: Snapshot,
  datasets: readonly Dataset[],
  limit: number,
): Promise<Activity[]> {
  const nameIds = ({ identity }: Dataset): string[] => identity.names.map(nameId);
  const idsFrom = async (sql: string): Promise<Set<string>> =>
    new Set((await snapshot.ask<{ id: string }>(sql, unique(datasets.flatMap(nameIds)))).map(({ id }) => id));
  const measured = await idsFrom("select distinct name_id as id from measurements where name_id in ?");
  const revised = await idsFrom(
    `select output_id as id from derivations where output_id in ? and valid_from > 0
     group by output_id, fact_id having count(*) > 1`,
  );
  const timelines = await timelinesOf(snapshot, unique(datasets), "observed");
  const sayings = await claimsSaying(
    snapshot,
    datasets.flatMap((dataset) => mentionsAs("writing", dataset)),
  );
  const byMention = groupBy(sayings, ({ mention }) => mention);
  const activities: Activity[] = [];
  for (const dataset of datasets) {
    const ids = nameIds(dataset);
    const readings = ids.some((id) => measured.has(id))
      ? await measurementsOf(snapshot, ids, limit * READINGS_FOR_EACH_RUN)
      : [];
    const claims = mentionsAs("writing", dataset)
      .flatMap((mention) => byMention.get(mention) ?? [])
      .map(({ claim }) => claim);
    // A revision may also have moved the dataset from one of its names to another.
    const mayBeRevised = ids.length > 1 || ids.some((id) => revised.has(id));
    activities.push({
      writes: claims.length > 0 ? await writesOf(snapshot, dataset, unique(claims), limit) : [],
      readings: readings.reverse().map(({ at, ...reading }) => ({ ...reading, at: iso(at) })),
      schemas: timelines.get(dataset)?.versions ?? [],
      revisions: mayBeRevised ? await revisionsOf(snapshot, dataset, limit) : [],
    });
  }
  return activities;
}

export async function readsOf(snapshot: Snapshot, dataset: Dataset, limit: number): Promise<Touch[]> {
  const { items } = await findRuns(snapshot, { limit }, [await claimsOn(snapshot, "reading", [dataset])]);
  return items.reverse().map((run) => touchOf(run, "inputs", dataset));
}

function touchOf(run: RunRecord, side: "inputs" | "outputs", dataset: Dataset): Touch {
  const { namespace: _, name: __, ...data } = run[side].find(isNameOf([dataset])) ?? {};
  return { run, data };
}

async function writesOf(
  snapshot: Snapshot,
  dataset: Dataset,
  claims: readonly string[],
  limit: number,
): Promise<Write[]> {
  const runs = (await findRuns(snapshot, { limit }, [claims])).items;
  const oldest = runs.length < limit ? "" : (runs.at(-1)?.createdAt ?? "");
  for (const { job } of uniqueBy(runs, (run) => jobId(run.job))) {
    const { items } = await findRuns(snapshot, { job, limit }, []);
    runs.push(...items.filter((run) => isSilentAttempt(run) && run.createdAt >= oldest));
  }
  const versions = new Set(runs.map((run) => run.jobVersion));
  const code = await codeOf(
    snapshot,
    dataset,
    claims.filter((claim) => versions.has(uuidOf(claim))),
  );
  return uniqueBy(runs, ({ id }) => id)
    .sort((a, b) => compareText(a.createdAt, b.createdAt) || compareText(a.id, b.id))
    .map((run) => ({ ...touchOf(run, "outputs", dataset), ...code.get(run.jobVersion) }));
}

function isSilentAttempt({ outputs, state }: RunRecord): boolean {
  return outputs.length === 0 && state !== "COMPLETE" && state !== "NEW";
}

/** By job version. */
async function codeOf(
  snapshot: Snapshot,
  { identity }: Dataset,
  claims: readonly string[],
): Promise<Map<string, Omit<Write, keyof Touch>>> {
  const facts = await snapshot.ask<{ id: string; body: string }>(
    "select id, body from facts where id in ?",
    claims,
  );
  const derivations = await snapshot.ask<{ fact_id: string; body: string }>(
    "select fact_id, body from derivations where fact_id in ? and output_id in ?",
    claims,
    unique(identity.names.map(nameId)),
  );
  const recipes = new Map(
    derivations.map(({ fact_id, body }): [string, Recipe] => [fact_id, JSON.parse(body)]),
  );
  return new Map(
    facts.map(({ id, body }) => {
      const { subject }: Fact = JSON.parse(body);
      const recipe = recipes.get(id);
      const sql = subject.type === "claim" ? subject.job?.sql?.text : undefined;
      const appends = (recipe?.modeKnown && recipe.mode === "append") || recipe?.traits?.accumulates;
      return [uuidOf(id), withoutBlanks({ sql, logic: recipe?.hashes, appends })];
    }),
  );
}

async function revisionsOf(snapshot: Snapshot, { identity }: Dataset, limit: number): Promise<Revision[]> {
  const rows = await snapshot.ask<{ fact_id: string; valid_from: number; body: string }>(
    `select fact_id, valid_from, body from derivations
     where output_id in ? and valid_from > 0 and valid_from <= @at order by valid_from desc, id limit ?`,
    unique(identity.names.map(nameId)),
    limit,
  );
  return [...groupBy(rows.reverse(), (row) => row.fact_id).values()]
    .flatMap((forms) =>
      forms.flatMap(({ valid_from, body }, index) => {
        const earlier = forms[index - 1];
        if (!earlier) return [];
        const { job, at: place, hashes: after, origin }: Recipe = JSON.parse(body);
        const { hashes: before }: Recipe = JSON.parse(earlier.body);
        return origin === "code" ? withoutBlanks({ at: iso(valid_from), job, place, before, after }) : [];
      }),
    )
    .sort((a, b) => compareText(a.at, b.at));
}
