import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { corpusPath, corpusText, hasCorpus } from "../support/corpus.js";
import { scanned } from "../support/workspace.js";

const PROJECT = "dbt/zendesk-postgres-v12";

test.skipIf(!hasCorpus)("a drop breaks the Zendesk models that PostgreSQL really fails", async () => {
  const { built, incremental, drops } = JSON.parse(corpusText(`${PROJECT}/drops.json`));
  const { knockon, folder } = await scanned({});
  await knockon.scan([corpusPath(PROJECT, "manifest.json.gz")]);
  const kept = await open({ cwd: folder, keepInMemory: true });
  onTestFinished(() => kept.close());

  const missed = [];
  const falseAlarms = [];
  let alarms = 0;
  for (const [index, [column, failed]] of Object.entries(drops).entries()) {
    const options = { change: "drop", effect: ["breaks"] };
    const { affected } = await kept.impact(column, options);
    // The store takes several times as long, so it is asked about a sample.
    if (index % 16 === 0) expect((await knockon.impact(column, options)).affected).toEqual(affected);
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
