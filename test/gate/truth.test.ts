/**
 * Generated pipelines are edited, built on a real engine before and after, and compared with what `check` says.
 *
 *   GATE_PIPELINES=100 GATE_SEED=1000 npx vitest run test/gate/truth
 */
import { beforeAll, describe, expect, test } from "vitest";
import { hasPostgres } from "../support/postgres.js";
import { startEngine } from "../truth/engines.js";
import { growPipeline } from "../truth/generate/grow.js";
import { differ } from "../truth/judge.js";
import { filesOf, holdsData } from "../truth/pipeline.js";
import { Random } from "../truth/random.js";
import { Warehouse } from "../truth/warehouse.js";
import { checkFiles } from "./truth-check.js";
import { editOf, refactorOf } from "./truth-edits.js";

const PIPELINES = Number(process.env.GATE_PIPELINES || 3);
const FIRST_SEED = Number(process.env.GATE_SEED || 1);
const EDITS = 6;
const REFACTORS = 2;

const filesIn = (pipeline) => Object.fromEntries(filesOf(pipeline));

/** What the check says of one table, or of a statement in its file that feeds nothing. */
function saidOf({ changes, affected }, table) {
  const own = ({ dataset }) => new RegExp(`^${table}(\\.sql(#\\d+)?)?$`).test(dataset);
  const isTable = ({ dataset }) => dataset === table;
  const edits = changes.filter(isTable);
  const consumer = affected.find(isTable);
  return {
    effect: consumer?.effect,
    breaks: affected.some((each) => own(each) && each.effect === "breaks"),
    isListed: edits.length > 0 || affected.some(own),
    isWhole: consumer?.rows || edits.some(({ column, change }) => column === null && change !== "reorder"),
    columns: [...edits.map(({ column }) => column), ...(consumer?.columns ?? [])],
  };
}

/** What the engine saw and the check did not say. */
function missed(pipeline, before, after, check) {
  return pipeline.steps.filter(holdsData).flatMap(({ name }) => {
    const said = saidOf(check, name);
    if (after.failures.has(name)) return said.isListed ? [] : `${name} fails: ${after.failures.get(name)}`;
    if (said.isWhole || said.columns.includes("*") || said.effect === "breaks" || said.effect === "blocked")
      return [];
    const [was, is] = [before.tables.get(name), after.tables.get(name)];
    const unlisted = was.columns.filter((column) => !said.columns.includes(column));
    return differ(was, is, unlisted) ? `${name} differs in its rows or in ${unlisted}` : [];
  });
}

function account(seed, what, problems, before, after) {
  const texts = Object.entries(after).map(([file, text]) =>
    before[file] === text ? text : `-- Before:\n${before[file]}\n-- After:\n${text}`,
  );
  return [`-- Seed ${seed}, ${what}: ${problems.join("; ")}`, ...texts].join("\n");
}

async function examine(seed, dialect, warehouse, tally) {
  const random = new Random(seed);
  const { pipeline, dataSets } = await growPipeline(random, dialect, warehouse);
  const files = filesIn(pipeline);
  const built = [];
  for (const data of dataSets) built.push(await warehouse.run(pipeline, data));
  const outcomesOf = async (edited) => {
    const outcomes = [];
    for (const [index, before] of built.entries()) {
      if (before.failures.size > 0) continue;
      // A new warehouse state, since replacing a view takes the views on it too.
      await warehouse.run({ ...pipeline, steps: [] }, dataSets[index]);
      outcomes.push({ before, after: await warehouse.run(edited, dataSets[index], before) });
    }
    return outcomes;
  };
  const changedIn = ({ before, after }) =>
    [...before.tables].filter(
      ([name, was]) =>
        was.columns.length > 0 &&
        /^t\d/.test(name) &&
        (after.failures.has(name) || differ(was, after.tables.get(name))),
    );

  for (let made = 0, tries = 0; made < EDITS && tries < EDITS * 8; tries++) {
    const edit = editOf(random, pipeline);
    const outcomes = edit && (await outcomesOf(edit.pipeline));
    // The edited job itself must still be valid SQL.
    if (!outcomes?.length || outcomes.some(({ after }) => after.failures.has(edit.step))) continue;
    made++;
    const check = await checkFiles(files, filesIn(edit.pipeline), dialect);
    const problems = outcomes.flatMap(({ before, after }) => missed(pipeline, before, after, check));
    if (problems.length > 0)
      tally.missed.push(account(seed, edit.kind, problems, files, filesIn(edit.pipeline)));
    tally.edits++;
    tally.changed += new Set(outcomes.flatMap(changedIn).map(([name]) => name)).size;
    const failed = [...outcomes[0].after.failures.keys()].filter((name) => /^t\d/.test(name));
    tally.failed += failed.length;
    tally.foreseen += failed.filter((name) => saidOf(check, name).breaks).length;
  }

  for (let made = 0; made < REFACTORS; made++) {
    const refactor = refactorOf(random, pipeline);
    // The engine is the judge of whether it is one.
    if ((await outcomesOf(refactor.pipeline)).flatMap(changedIn).length > 0) continue;
    const check = await checkFiles(files, refactor.files, dialect);
    const problems = [...check.changes, ...check.affected].map(
      (each) => `${each.dataset}.${each.column} ${each.detail ?? each.reason}`,
    );
    if (problems.length > 0 || check.verdict !== "pass")
      tally.alarms.push(account(seed, "refactor", problems, files, filesIn(refactor.pipeline)));
    tally.refactors++;
  }
}

for (const dialect of ["postgres", "duckdb"] as const) {
  describe.skipIf(dialect === "postgres" && !hasPostgres)(dialect, () => {
    const tally = { edits: 0, changed: 0, failed: 0, foreseen: 0, refactors: 0, missed: [], alarms: [] };

    beforeAll(async () => {
      const engine = await startEngine(dialect);
      try {
        const warehouse = new Warehouse(engine);
        for (let seed = FIRST_SEED; seed < FIRST_SEED + PIPELINES; seed++)
          await examine(seed, dialect, warehouse, tally);
      } finally {
        await engine.stop();
      }
      const { edits, changed, failed, foreseen, refactors, missed, alarms } = tally;
      console.info(
        `${dialect}: ${edits} edits changed ${changed} outputs, and ${missed.length} edits had one that was not reported. ` +
          `${failed} jobs failed, ${foreseen} of them marked as breaking. ${refactors} refactors raised ${alarms.length} alarms.`,
      );
    }, 60_000 * PIPELINES);

    test("every output whose data changed was reported", () => {
      expect(tally.changed).toBeGreaterThan(PIPELINES);
      expect(tally.missed.join("\n\n")).toBe("");
    });

    test("a refactor reports nothing", () => {
      expect(tally.refactors).toBeGreaterThanOrEqual(PIPELINES);
      expect(tally.alarms.join("\n\n")).toBe("");
    });
  });
}
