import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { open as openStore, scanTexts } from "../store/support.js";
import { command, post, serveCommand } from "../support/command.js";
import { runEvent, scratchFolder } from "../support/workspace.js";

const heapOf = (megabytes) => ({ NODE_OPTIONS: `--max-old-space-size=${megabytes} --max-semi-space-size=1` });

/** 100,000 edges, with little else. */
async function wideEstate() {
  const cwd = scratchFolder();
  const store = await openStore(`${cwd}/lineage.db`);
  const columns = Array.from({ length: 10 }, (_, index) => `c${index}`);
  const sum = columns.join(" + ");
  const views = Array.from({ length: 1000 }, (_, index) => [
    `v${index}.sql`,
    `create view v${index} as select ${columns.map((column) => `${sum} as ${column}`)} from ${index ? `v${(index - 1) >> 3}` : "t"}`,
  ]);
  await scanTexts(store, Object.fromEntries(views));
  return cwd;
}

test("a question that would not fit in memory is refused with the fix, and the server goes on", async () => {
  const cwd = await wideEstate();
  const { url } = await serveCommand(cwd, ["--db", "lineage.db"], heapOf(80));
  const remote = await open({ server: url });
  const refusal = { code: "not-enough-memory", fix: expect.stringContaining("--max-old-space-size=1024") };
  for (const question of ["health", "unused", "export", "exportEvents", "exportProv"])
    await expect(remote[question](), question).rejects.toMatchObject(refusal);
  // Nothing says beforehand how far this one goes.
  await expect(remote.export({ asset: "t" })).rejects.toMatchObject(refusal);

  expect((await post(`${url}/api/v1/lineage`, runEvent("load", ["p"], ["q"]))).status).toBe(201);
  expect((await remote.impact("v2.c1", { limit: 1 })).summary.total).toBe(72);
  expect(await command(cwd, ["health", "--db", "lineage.db"], { env: heapOf(1024) })).toMatchObject({
    code: 0,
  });
});
