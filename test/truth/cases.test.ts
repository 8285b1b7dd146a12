/** Pipelines written by hand, and judged by the engine as the generated ones are. */
import { beforeAll, describe, expect, test } from "vitest";
import { hasPostgres } from "../support/postgres.js";
import { CASES, SOURCES } from "./cases.js";
import { startEngine } from "./engines.js";
import { examine } from "./examine.js";
import { generateData } from "./generate/data.js";
import { disagreements, observe } from "./judge.js";
import { assetOf, type Step } from "./pipeline.js";
import { Random } from "./random.js";
import { Warehouse } from "./warehouse.js";

/** Step n makes `tn`, unless it makes a function. A bare query is stored as a table. */
function stepOf(text: string, at: number): Step {
  const name = `t${at + 1}`;
  const routine = text.match(/^create function (\w+)/)?.[1];
  if (routine) return { name: routine, kind: "function", job: text };
  return { name, kind: "table", job: text.startsWith("create") ? text : `create table ${name} as ${text};` };
}

const random = new Random(5);
const dataSets = [generateData(random, SOURCES), generateData(random, SOURCES)];

for (const dialect of ["postgres", "duckdb"] as const) {
  describe.skipIf(dialect === "postgres" && !hasPostgres)(dialect, () => {
    const pipelineOf = (texts) => ({ dialect, sources: SOURCES, steps: texts.map(stepOf) });
    let warehouse: Warehouse;

    beforeAll(async () => {
      const engine = await startEngine(dialect);
      warehouse = new Warehouse(engine);
      return () => engine.stop();
    });

    async function agrees(texts) {
      const { findings, trials } = await examine(
        1,
        { pipeline: pipelineOf(texts), dataSets, refusals: [] },
        warehouse,
      );
      expect(trials).toBeGreaterThan(0);
      expect(
        findings
          .filter(({ deliberate }) => !deliberate)
          .map(
            ({ kind, trial, table, detail }) =>
              `${kind}, ${trial.change.kind} ${assetOf(trial.change)}, ${table}: ${detail}`,
          ),
      ).toEqual([]);
    }

    for (const [name, texts] of Object.entries(CASES[dialect])) {
      test(name, () => agrees(texts));
    }

    const other = { ...dataSets[0], s1: dataSets[0].s1.map(([id, , b]) => [id, 9, b]) };
    test.each([
      { kind: "missed change", change: "values", column: "a", said: { effect: "changes", columns: ["id"] } },
      { kind: "missed break", change: "drop", column: "a", said: { effect: "blocked", rows: true } },
      { kind: "false break", change: "rename", column: "b", said: { effect: "breaks", columns: [] } },
    ])("the judge sees a $kind", async ({ kind, change, column, said }) => {
      const pipeline = pipelineOf(["select id, a from s1"]);
      const trial = {
        pipeline,
        data: dataSets[0],
        change: { kind: change, table: "s1", column },
        changed: change === "values" ? other : undefined,
      };
      const prediction = new Map([["t1", { columns: [], ...said }]]);
      expect(disagreements(trial, await observe(warehouse, trial), prediction, true)).toMatchObject([
        { kind, table: "t1" },
      ]);
    });
  });
}
