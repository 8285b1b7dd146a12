/**
 * Generated pipelines, run on real engines and compared with what knockon says.
 *
 *   TRUTH_PIPELINES=200 TRUTH_SEED=1000 npx vitest run test/truth
 *
 * Pipeline n has the seed TRUTH_SEED + n, so `TRUTH_PIPELINES=1` with a failure's seed repeats it.
 */
import { beforeAll, describe, expect, test } from "vitest";
import { hasPostgres } from "../support/postgres.js";
import { startEngine } from "./engines.js";
import { examineSeed, explain, type Finding } from "./examine.js";
import { Precision } from "./precision.js";
import { Warehouse } from "./warehouse.js";

function setting(name: string, fallback: number) {
  const value = Number(process.env[name] || fallback);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number above 0.`);
  return value;
}

const PIPELINES = setting("TRUTH_PIPELINES", 8);
const FIRST_SEED = setting("TRUTH_SEED", 1);
/** Fewer pipelines than this say too little about precision. */
const ENOUGH_FOR_PRECISION = 8;
const FLOORS = { datasets: 0.6, columns: 0.5, breaks: 0.85 };
/** Of the false alarms that table lineage raises. */
const MOST_FALSE_ALARMS = 2 / 3;
const MOST_EXPLAINED = 3;

const PROPERTIES = [
  { name: "every change that other values cause is predicted", changes: ["values"] },
  { name: "every change that other rows cause is predicted", changes: ["rows"] },
  { name: "a drop fails exactly the jobs marked `breaks`, and its changes are predicted", changes: ["drop"] },
  {
    name: "a rename fails exactly the jobs marked `breaks`, and its changes are predicted",
    changes: ["rename"],
  },
  { name: "without the sources' DDL, all that changes or fails is still listed", changes: [] },
];

const propertyOf = ({ kind, trial }: Finding) =>
  PROPERTIES.find(({ changes }) =>
    kind === "missed without DDL" ? changes.length === 0 : changes.includes(trial.change.kind),
  );

for (const dialect of ["postgres", "duckdb"] as const) {
  describe.skipIf(dialect === "postgres" && !hasPostgres)(dialect, () => {
    const precision = new Precision();
    const results = [];
    let warehouse: Warehouse;

    beforeAll(
      async () => {
        const engine = await startEngine(dialect);
        warehouse = new Warehouse(engine);
        try {
          for (let seed = FIRST_SEED; seed < FIRST_SEED + PIPELINES; seed++) {
            results.push(
              await examineSeed(seed, dialect, warehouse, precision).catch((cause) => {
                throw new Error(`Seed ${seed}: ${cause.message}`, { cause });
              }),
            );
          }
        } catch (error) {
          await engine.stop();
          throw error;
        }
        console.info(summary(dialect, results, precision));
        return () => engine.stop();
      },
      180_000 + PIPELINES * 30_000,
    );

    test.each(PROPERTIES)("$name", async (property) => {
      const faults = results
        .flatMap(({ findings }) => findings)
        .filter((found) => !found.deliberate && propertyOf(found) === property);
      const onePerSeed = [...new Map(faults.map((fault) => [fault.seed, fault])).values()];
      const cases = [];
      for (const fault of onePerSeed.slice(0, MOST_EXPLAINED)) cases.push(await explain(fault, warehouse));
      expect(
        onePerSeed.map(({ seed }) => seed),
        `${cases.join("\n\n")}\n\nSeeds`,
      ).toEqual([]);
    });

    test("with the DDL, nothing is left as a gap", () => {
      const unread = results.flatMap(({ seed, gaps }) =>
        gaps.map(({ message }) => `Seed ${seed}: ${message}`),
      );
      expect(unread).toEqual([]);
    });

    test.skipIf(PIPELINES < ENOUGH_FOR_PRECISION).each(Object.entries(FLOORS))(
      "precision of %s is above %d, and far above that of table lineage",
      (level, floor) => {
        const { knockon, tableLineage } = precision[level];
        expect(knockon.precision).toBeGreaterThan(floor);
        expect(knockon.falseAlarms).toBeLessThan(MOST_FALSE_ALARMS * tableLineage.falseAlarms);
      },
    );
  });
}

function summary(dialect: string, results, precision: Precision) {
  const total = (count) => results.reduce((sum, result) => sum + count(result), 0);
  const deliberate = results.flatMap(({ findings }) => findings.flatMap((found) => found.deliberate ?? []));
  return [
    `${dialect}: ${PIPELINES} pipelines from seed ${FIRST_SEED}, ${total(({ trials }) => trials)} changes run`,
    `  drawn jobs that the engine refused: ${total(({ refusals }) => refusals.length)}`,
    precision,
    ...[...new Set(deliberate)].map(
      (name) => `  ${name} (${deliberate.filter((each) => each === name).length})`,
    ),
  ].join("\n");
}
