import { expect, test } from "vitest";
import { corpusPath, corpusText, hasCorpus } from "../support/corpus.js";
import { scanned } from "../support/workspace.js";

const PROJECT = "dbt/zendesk-postgres-v12";

test.skipIf(!hasCorpus)("a drop breaks the Zendesk models that PostgreSQL really fails", async () => {
  const { built, incremental, drops } = JSON.parse(corpusText(`${PROJECT}/drops.json`));
  const { knockon } = await scanned({});
  await knockon.scan([corpusPath(PROJECT, "manifest.json.gz")]);

  const missed = [];
  const falseAlarms = [];
  let alarms = 0;
  for (const [column, failed] of Object.entries(drops)) {
    const { affected } = await knockon.impact(column, { change: "drop", effect: ["breaks"] });
    const models = affected.map(({ dataset }) => dataset.split(".").slice(-2).join("."));
    const judged = models.filter((model) => built.includes(model) && !incremental.includes(model));
    alarms += judged.length;
    missed.push(...failed.filter((model) => !models.includes(model)).map((model) => `${column}: ${model}`));
    falseAlarms.push(
      ...judged.filter((model) => !failed.includes(model)).map((model) => `${column}: ${model}`),
    );
  }
  expect(Object.keys(drops)).toHaveLength(1312);
  expect(missed).toEqual([]);
  expect(falseAlarms.length / alarms, falseAlarms.join("\n")).toBeLessThanOrEqual(0.01);
});
