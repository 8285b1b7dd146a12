import type { Activity, Write } from "../../../model/activity.js";
import type { ColumnDifference } from "../../../model/history.js";
import type { LogicHashes } from "../../../model/lineage.js";
import { byJob, type Episode, endOf, novelty, quoted, startOf, successes } from "../episode.js";

const SCHEMA_STRENGTHS = { removed: 0.85, retyped: 0.7, added: 0.12 } as const;
const CODE_STRENGTH = 0.5;

export function schemaEpisodes({ schemas, writes }: Activity): Episode[] {
  const done = successes(writes);
  return schemas.flatMap(({ since, differences }, index) => {
    const at = Date.parse(since);
    // A reader or a catalog may be the first to tell of what a write did.
    const write = writes.findLast((each) => startOf(each) <= at);
    const isOwn = write !== undefined && at <= endOf(write);
    const previous = done.findLast((each) => each !== write && endOf(each) < at);
    const earliest = write ? startOf(write) : Date.parse(schemas[index - 1]?.since ?? since) + 1;
    return differences.map((difference): Episode => {
      const { column, change } = difference;
      const undone = schemas
        .slice(index + 1)
        .find((later) => later.differences.some((other) => undoes(other, difference)));
      return {
        kind: "schema",
        text: schemaText(difference, differences),
        strength: SCHEMA_STRENGTHS[change],
        start: at,
        earliest,
        lastGood: previous && startOf(previous),
        end: undone && Date.parse(undone.since),
        run: isOwn || write?.run.state === "COMPLETE" ? write?.run : undefined,
        column,
        columnGone: change === "removed",
      };
    });
  });
}

function undoes(later: ColumnDifference, earlier: ColumnDifference): boolean {
  if (later.column !== earlier.column) return false;
  return earlier.change === "retyped" ? later.after === earlier.before : later.change !== "retyped";
}

function schemaText(
  { column, change, before, after }: ColumnDifference,
  all: readonly ColumnDifference[],
): string {
  if (change === "retyped") return `The schema changed: ${column} went from ${before} to ${after}.`;
  const added = all.filter((other) => other.change === "added");
  const successor = change === "removed" && added.length === 1 ? `, and ${added[0]?.column} was added` : "";
  return `The schema changed: ${column} was ${change}${successor}.`;
}

/** Changes that runs report, and those that scans found. */
export function codeEpisodes({ writes, revisions }: Activity): Episode[] {
  const scanned = revisions.flatMap(({ at, job, place, before, after }): Episode[] => {
    const change = logicChange(before, after);
    const time = Date.parse(at);
    const file = place?.file && place.file !== job.name ? ` in ${place.file}` : "";
    const text = `The code of ${job.name} changed${file}${change.text}.`;
    const run = writes.find((write) => startOf(write) >= time)?.run;
    const { onlyColumns } = change;
    return change.same
      ? []
      : [
          {
            kind: "code",
            text,
            strength: CODE_STRENGTH,
            start: time,
            earliest: time,
            run,
            job,
            sqlChanged: true,
            onlyColumns,
          },
        ];
  });
  return [...byJob(writes).flatMap(deployments), ...scanned];
}

function deployments(runs: readonly Write[]): Episode[] {
  const episodes: Episode[] = [];
  let withSql: Write | undefined;
  let withVersion: Write | undefined;
  for (const write of runs) {
    const { run, sql } = write;
    const [from, to] = [withVersion?.run.codeVersion, run.codeVersion];
    const change = logicChange(withSql?.logic, write.logic);
    const sqlChanged = sql && withSql?.sql && essenceOf(sql) !== essenceOf(withSql.sql) && !change.same;
    const versions = from && to && from !== to ? ` from ${quoted(from)} to ${quoted(to)}` : "";
    if (sqlChanged || versions) {
      // A version may be that of a whole repository, which changes far more often than this job.
      const weight = sqlChanged ? 1.2 : sql && withSql ? 0.5 : 1;
      episodes.push({
        kind: "code",
        text: `The ${sqlChanged ? "SQL" : "code"} of ${run.job.name} changed${versions}${sqlChanged ? change.text : ""}.`,
        strength: CODE_STRENGTH * weight * novelty(episodes.length / 3),
        start: startOf(write),
        earliest: startOf(write),
        run,
        sqlChanged: Boolean(sqlChanged),
        onlyColumns: sqlChanged ? change.onlyColumns : undefined,
      });
    }
    if (sql) withSql = write;
    if (to) withVersion = write;
  }
  return episodes;
}

/** Schedulers write each run's dates and ids into its SQL. */
function essenceOf(sql: string): string {
  return sql
    .replace(/--.*|\/\*[\s\S]*?(?:\*\/|$)/g, " ")
    .replace(
      /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|20\d{6,}|1\d{9,}/gi,
      "?",
    )
    .replace(/\s+/g, " ")
    .trim();
}

function logicChange(
  before: LogicHashes | undefined,
  after: LogicHashes | undefined,
): { same: boolean; text: string; onlyColumns?: string[] } {
  if (!before || !after) return { same: false, text: "" };
  const [old, fresh] = [new Map(before.columns), new Map(after.columns)];
  const columns = [...new Set([...old.keys(), ...fresh.keys()])].filter(
    (name) => old.get(name) !== fresh.get(name),
  );
  if (before.rows !== after.rows) return { same: false, text: ", and with it which rows there are" };
  const named = columns.slice(0, 5).join(", ") + (columns.length > 5 ? " and more" : "");
  return {
    same: columns.length === 0,
    text: `, and with it how ${named} ${columns.length > 1 ? "are" : "is"} worked out`,
    onlyColumns: columns,
  };
}
