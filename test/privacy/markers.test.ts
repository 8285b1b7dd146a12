/**
 * Marker values are planted in one column, pipelines run on real engines, and every cell is searched.
 *
 *   MARKER_PIPELINES=200 MARKER_SEED=1 npx vitest run test/privacy/markers
 */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasPostgres } from "../support/postgres.js";
import { scanned } from "../support/workspace.js";
import { type Contents, type Engine, startEngine } from "../truth/engines.js";
import { growPipeline } from "../truth/generate/grow.js";
import { filesOf, holdsData, type Pipeline } from "../truth/pipeline.js";
import { Random } from "../truth/random.js";
import { render } from "../truth/sql.js";
import { Warehouse } from "../truth/warehouse.js";
import { SCRAMBLE, showsMarker, textPipeline } from "./text-pipelines.js";

const FIRST_SEED = Number(process.env.MARKER_SEED || 1);
const seeds = (fallback: number) =>
  Array.from({ length: Number(process.env.MARKER_PIPELINES || fallback) }, (_, at) => FIRST_SEED + at);
const TIMEOUT = { timeout: process.env.MARKER_PIPELINES ? 3_600_000 : 120_000 };

/** What the engine showed of each column, beside what knockon said. */
class Tally {
  readonly columns: { name: string; shows: boolean; exposure: string; isWarned: boolean }[] = [];

  add(
    prefix: string,
    tables: Iterable<[string, Contents]>,
    { copies, gaps },
    shows: (cell: string) => boolean,
  ) {
    for (const [table, { columns, rows }] of tables) {
      for (const [at, column] of columns.entries()) {
        // The most exposed come first.
        const copy = copies.find(
          (each) => each.dataset === table && each.column?.split(".")[0] === column.toLowerCase(),
        );
        this.columns.push({
          name: `${prefix} ${table}.${column}`,
          shows: rows.some((row) => row[at] !== null && shows(row[at])),
          exposure: copy?.exposure ?? "none",
          isWarned: gaps.some(({ message }) => message.includes("a group of one row")),
        });
      }
    }
  }

  get missed() {
    return this.columns.filter(({ shows, exposure }) => shows && !["readable", "unknown"].includes(exposure));
  }

  report(title: string) {
    const count = (...exposures) => this.columns.filter(({ exposure }) => exposures.includes(exposure));
    const shown = (columns) => columns.filter(({ shows }) => shows).length;
    const [flagged, readable] = [count("readable", "unknown"), count("readable")];
    const figures = {
      columns: this.columns.length,
      showing: shown(this.columns),
      missed: this.missed.length,
      precision: shown(flagged) / flagged.length,
      readableShare: shown(readable) / shown(this.columns),
      allUnknownPrecision: shown(this.columns) / this.columns.length,
    };
    console.info(
      title,
      JSON.stringify(figures, (_, value) => (typeof value === "number" ? +value.toFixed(3) : value)),
    );
    return figures;
  }
}

const NUMBER_MARKERS = [3, 5, 7, 11, 13, 17, 19, 23].map((prime) => 700_000 + prime * 1009);
/** A marker with a small number added or taken away is still read. */
const showsNumber = (cell: string) =>
  (cell.match(/\d+/g) ?? []).some((digits) =>
    NUMBER_MARKERS.some((marker) => Math.abs(digits - marker) < 100),
  );

/** The sum of a group of one row is that row's value, which no reading of code can tell from a real sum. */
function withMaxForSum(pipeline: Pipeline): Pipeline {
  const steps = pipeline.steps.map((step) => ({
    ...step,
    job: render(step.job).replace(/\bsum\(/g, "max("),
  }));
  return { ...pipeline, steps };
}

for (const dialect of ["postgres", "duckdb"] as const) {
  describe.skipIf(dialect === "postgres" && !hasPostgres)(dialect, () => {
    let engine: Engine;
    beforeAll(async () => {
      engine = await startEngine(dialect);
    });
    afterAll(() => engine?.stop());

    test("an email address that can be read is reported, and little else is", TIMEOUT, async () => {
      await engine.run(SCRAMBLE[dialect]);
      const pipelines = seeds(40).map((seed) => ({
        seed,
        ...textPipeline(new Random(seed), dialect, `p${seed}`),
      }));
      const files = pipelines.flatMap(({ seed, statements }) =>
        statements.map((sql, at) => [`p${seed}_${at}.sql`, sql]),
      );
      const { knockon } = await scanned(Object.fromEntries(files), dialect);
      const tally = new Tally();
      for (const { seed, statements, data, tables } of pipelines) {
        await engine.run(statements.toSpliced(1, 0, data).join("\n"));
        const contents = [];
        for (const table of tables) contents.push([table, await engine.run(`select * from ${table}`)]);
        tally.add(`seed ${seed}`, contents, await knockon.privacy(`p${seed}_0.a`), showsMarker);
      }
      const { precision, readableShare, showing } = tally.report(`${dialect}, text:`);
      expect(tally.missed).toEqual([]);
      expect(showing).toBeGreaterThan(pipelines.length);
      expect(precision).toBeGreaterThan(0.8);
      expect(readableShare).toBeGreaterThan(0.8);
    });

    test("so is a number, in the pipelines that judge impact", TIMEOUT, async () => {
      const warehouse = new Warehouse(engine);
      const [withoutSums, withSums] = [new Tally(), new Tally()];
      for (const seed of seeds(12)) {
        const random = new Random(seed);
        const { pipeline: grown, dataSets } = await growPipeline(random, dialect, warehouse);
        for (const [tally, pipeline] of [
          [withoutSums, withMaxForSum(grown)],
          [withSums, grown],
        ] as const) {
          const { knockon } = await scanned(Object.fromEntries(filesOf(pipeline)), dialect);
          for (const { name, columns } of pipeline.sources) {
            const at = 1 + (seed % (columns.length - 1));
            // Some rows keep their small values, so that joins and filters on the column still give rows.
            const rows = dataSets[0][name].map((row, index) =>
              index % 3 ? row.with(at, NUMBER_MARKERS[index]) : row,
            );
            const { tables } = await warehouse.run(pipeline, { ...dataSets[0], [name]: rows });
            const made = [...tables].filter(([table]) =>
              pipeline.steps.some((step) => step.name === table && holdsData(step)),
            );
            tally.add(
              `seed ${seed} ${name}.${columns[at]}`,
              made,
              await knockon.privacy(`${name}.${columns[at]}`),
              showsNumber,
            );
          }
          await knockon.close();
        }
      }
      const { precision, readableShare, allUnknownPrecision } = withoutSums.report(`${dialect}, numbers:`);
      withSums.report(`${dialect}, numbers with sums:`);
      expect(withoutSums.missed).toEqual([]);
      // The one exception to the property, which the answer must then own up to.
      const isOwnedUp = ({ exposure, isWarned }) => exposure === "aggregated" && isWarned;
      expect(withSums.missed.filter((column) => !isOwnedUp(column))).toEqual([]);
      expect(precision).toBeGreaterThan(Math.max(0.4, 3 * allUnknownPrecision));
      expect(readableShare).toBeGreaterThan(0.8);
    });
  });
}
