import type { QualifiedName } from "../../model/dataset.js";
import type { JobFilter, JobRecord, JobSql, JobVersion, Page, Paging } from "../../model/history.js";
import { compareText, groupBy, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import { uuidOf } from "../../model/knowledge/digest.js";
import type { Claim, Fact } from "../../model/knowledge/fact.js";
import { jobId, type Name } from "../../model/knowledge/names.js";
import type { ReportedJob } from "../../model/run.js";
import { indexKey, storable } from "../database/database.js";
import { firstSighting, holds, lastSighting } from "../sightings.js";
import type { DatasetIndex } from "./datasets.js";
import { type Condition, mapPage, queryPage, when } from "./paging.js";
import { latestRunKey, runsWithKeys } from "./runs.js";
import { iso, type Snapshot } from "./snapshot.js";
import { inputsOf, type Writers } from "./writers.js";

const CODE = `from derivations d where d.job_id = j.id and d.valid_from > 0 and d.valid_from <= @at and d.valid_to > @at`;
const LAST_CLAIMED = `(select max(${lastSighting("f.id", "seen", "@at")}) from facts f where f.job_id = j.id)`;

/** The jobs that were there at the view's time. */
const JOBS = `(
  select j.*,
    (select min(d.valid_from) ${CODE}) as first_coded, (select max(d.valid_from) ${CODE}) as last_coded,
    (select min(${firstSighting("f.id")}) from facts f where f.job_id = j.id) as first_claimed,
    ${LAST_CLAIMED} as last_claimed,
    (select max(at) from retirements where subject = 'job:' || j.id and at <= @at) as retired_at,
    ${latestRunKey("job_id", "j.id")} as latest_run
  from jobs j) as j`;
const EXISTS = "(last_coded is not null or last_claimed is not null)";
const ACTIVE = "(retired_at is null or last_coded > retired_at or last_claimed > retired_at)";

interface JobRow {
  readonly id: string;
  readonly body: string;
  readonly first_coded: number | null;
  readonly last_coded: number | null;
  readonly first_claimed: number | null;
  readonly last_claimed: number | null;
  readonly retired_at: number | null;
  readonly latest_run: string | null;
}

export class Jobs {
  constructor(
    private readonly snapshot: Snapshot,
    private readonly index: DatasetIndex,
    private readonly writers: Writers,
  ) {}

  async find(filter: JobFilter & Paging): Promise<Page<JobRecord>> {
    const where: Condition[] = [
      [filter.includeRetired ? EXISTS : `${EXISTS} and ${ACTIVE}`],
      when(filter.namespace, (namespace) => ["namespace = ?", indexKey(namespace)]),
      when(filter.namespaces, (some) => ["namespace in ?", some.map(indexKey)]),
      when(filter.name, (name) => ["name = ?", indexKey(name)]),
      when(filter.containing || undefined, (text) => [
        "replace(folded_name, ?, '') <> folded_name",
        storable(text.toLowerCase()),
      ]),
    ];
    const query = { select: "*", from: JOBS, where, orderBy: "namespace, name" };
    const { items, total } = await queryPage<JobRow>(this.snapshot, query, filter);
    return { items: await this.recordsOf(items), total };
  }

  async named(names: readonly QualifiedName[]): Promise<JobRecord[]> {
    const sql = `select * from ${JOBS} where id in ? and ${EXISTS} order by namespace, name`;
    return this.recordsOf(await this.snapshot.ask<JobRow>(sql, names.map(jobId)));
  }

  /** Each job's namespace, with the times at which it was first and last seen. */
  async namespaces(): Promise<{ name: string; times: number[] }[]> {
    const rows = await this.snapshot.ask<JobRow>(`select * from ${JOBS} where ${EXISTS}`);
    return rows.map((row) => ({ name: JSON.parse(row.body).namespace, times: timesOf(row) }));
  }

  async sqlOf(job: QualifiedName): Promise<JobSql | undefined> {
    const id = jobId(job);
    const scanned = await this.snapshot.ask<{ body: string }>(
      `select body from facts where id in
         (select d.fact_id from derivations d where d.job_id = ? and d.valid_from > 0 and ${holds("d", "@at")})
       order by id`,
      id,
    );
    for (const { body } of scanned) {
      const { subject }: Fact = JSON.parse(body);
      if (subject.type === "job" && subject.sql) return subject.sql;
    }
    return (await this.latestClaims([id])).get(id)?.job?.sql;
  }

  async versions(job: QualifiedName, paging: Paging): Promise<Page<JobVersion>> {
    const first = firstSighting("f.id");
    const page = await queryPage<{ id: string; body: string; first: number; run: string | null }>(
      this.snapshot,
      {
        select: `f.id, f.body, ${first} as first, ${latestRunKey("fact_id", "f.id")} as run`,
        from: "facts f",
        where: [
          [`f.job_id = ? and ${lastSighting("f.id", "seen", "@at")} >= ?`, jobId(job), this.snapshot.since],
        ],
        orderBy: "3 desc, f.id",
      },
      paging,
    );
    const runs = await runsWithKeys(
      this.snapshot,
      page.items.map(({ run }) => run),
    );
    const plain = ({ namespace, name }: QualifiedName): QualifiedName => ({ namespace, name });
    return mapPage(page, ({ id, body, first, run }) => {
      const claim: Claim = JSON.parse(body).subject;
      return withoutBlanks({
        ...{ version: uuidOf(id), job: claim.job ?? job, createdAt: iso(first) },
        ...{
          inputs: claim.inputs.map(plain),
          outputs: claim.outputs.map(plain),
          latestRunId: runs.get(run)?.id,
        },
      });
    });
  }

  private async recordsOf(rows: readonly JobRow[]): Promise<JobRecord[]> {
    const { snapshot, index } = this;
    const ids = rows.map(({ id }) => id);
    const runs = await runsWithKeys(
      snapshot,
      rows.map((row) => row.latest_run),
    );
    const claims = await this.latestClaims(ids);
    const outputs = await snapshot.ask<{ output: string }>(
      `select distinct d.output from derivations d where d.job_id in ? and ${holds("d", "@at")} order by 1`,
      ids,
    );
    const names = outputs.map(({ output }): Name => JSON.parse(output));
    const readBy = (claim: Claim): Name[] =>
      claim.inputs.map(({ namespace, name, environment = claim.environment }) => ({
        namespace,
        name,
        environment,
      }));
    await index.load([...names, ...[...claims.values()].flatMap(readBy)]);
    const derivations = await this.writers.writing(names.flatMap((name) => index.named(name) ?? []));
    const byJob = groupBy(derivations, (derivation) => derivation.jobId);

    return rows.map((row) => {
      const claim = claims.get(row.id);
      const own = byJob.get(row.id) ?? [];
      const times = timesOf(row);
      const retiredAt =
        row.retired_at !== null && row.retired_at >= Math.max(...times) ? iso(row.retired_at) : undefined;
      // A job that only reads has no derivation.
      const onlyRead = claim?.outputs.length === 0 && !retiredAt ? readBy(claim) : [];
      const job: ReportedJob = claim?.job ?? JSON.parse(row.body);
      const claimed = claim ? [claim.ran ? ("run" as const) : ("declared" as const)] : [];
      return withoutBlanks({
        ...job,
        environment: job.environment ?? claim?.environment ?? own[0]?.recipe.output.environment,
        origins: unique([...own.map(({ recipe }) => recipe.origin), ...claimed]).sort(compareText),
        createdAt: iso(Math.min(...times)),
        updatedAt: iso(Math.max(...times)),
        inputs: unique([
          ...own.flatMap(inputsOf),
          ...onlyRead.flatMap((name) => index.named(name)?.id ?? []),
        ]),
        outputs: unique(own.map(({ output }) => output)),
        latestRun: runs.get(row.latest_run),
        retiredAt,
      });
    });
  }

  private async latestClaims(jobs: readonly string[]): Promise<Map<string, Claim>> {
    const seen = lastSighting("f.id", "seen", "@at");
    const rows = await this.snapshot.ask<{ id: string; body: string | null }>(
      `select j.id, (select f.body from facts f where f.job_id = j.id and ${seen} is not null
         order by ${seen} desc, f.id limit 1) as body
       from jobs j where j.id in ?`,
      jobs,
    );
    return new Map(rows.flatMap(({ id, body }) => (body ? [[id, JSON.parse(body).subject]] : [])));
  }
}

function timesOf(row: JobRow): number[] {
  const claimed = row.last_claimed === null ? [] : [row.first_claimed, row.last_claimed];
  return [row.first_coded, row.last_coded, ...claimed].filter((time) => time !== null);
}
