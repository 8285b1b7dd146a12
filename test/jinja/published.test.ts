import { describe, expect, test } from "vitest";
import { hasCorpus } from "../support/corpus.js";
import { artifactsOf, asFolder, compared, lineageOf, PUBLISHED, stripped, VARS } from "./published.js";

/** How many models get just the edges of their compiled SQL: from `dbt parse` and a catalog, and from files alone. */
const SAME = [
  [34, 34],
  [13, 13],
  [5, 5],
  [22, 22],
  [35, 71],
  [91, 59],
];

/** Differences from the compiled SQL that are no fault, by the model's name and the edge. */
const EXPLAINED = [
  // These take their range of dates from a query while dbt compiles, and the compiled SQL holds only its result.
  /^(int_quickbooks__general_ledger_date_spine|int_zendesk__calendar_spine) (extra|missing .* OPAQUE)/,
  // A staging model takes these undocumented columns if its source has them, and that warehouse's did not.
  /^stg_\w+ extra (\w+) <- .*_tmp\.\1 IDENTITY/,
  // PostgreSQL's own datediff also uses its two columns in a CASE. Ours uses them once.
  /^int_zendesk__schedule_holiday missing .* CONDITIONAL/,
];

function unexplained(silent) {
  return silent
    .flatMap(({ model, missing, extra }) => [
      ...missing.map((edge) => `${model} missing ${edge}`),
      ...extra.map((edge) => `${model} extra ${edge}`),
    ])
    .filter((difference) => !EXPLAINED.some((pattern) => pattern.test(difference)));
}

describe.skipIf(!hasCorpus).each(PUBLISHED.map((path, index) => [path, ...SAME[index]]))(
  "%s",
  (path, parsed, files) => {
    test("without its compiled SQL, a model has the same edges or a gap", async () => {
      const { manifest, catalog } = artifactsOf(path);
      const { same, silent } = compared(
        manifest,
        await lineageOf({ "manifest.json": manifest, "catalog.json": catalog }),
        await lineageOf({ "manifest.json": stripped(manifest), "catalog.json": catalog }),
      );
      expect(unexplained(silent)).toEqual([]);
      expect(same.length).toBeGreaterThanOrEqual(parsed);
    }, 60_000);

    test("and so it has from its files alone", async () => {
      const { manifest } = artifactsOf(path);
      const { same, silent } = compared(
        manifest,
        await lineageOf({ "manifest.json": manifest }),
        await lineageOf(asFolder(manifest, VARS[path])),
      );
      expect(unexplained(silent)).toEqual([]);
      expect(same.length).toBeGreaterThanOrEqual(files);
    }, 60_000);
  },
);
