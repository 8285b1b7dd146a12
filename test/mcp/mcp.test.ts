import { existsSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { PAGE_LENGTH } from "../../src/mcp/pages.js";
import { CLI, command } from "../support/command.js";
import { runEvent, scanned, scratchFolder } from "../support/workspace.js";

async function connect(cwd) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], cwd }));
  onTestFinished(() => client.close());
  const call = (name, input) => client.callTool({ name, arguments: input });
  const textOf = (isError) => async (name, input) => {
    const result = await call(name, input);
    expect(Boolean(result.isError), result.content[0].text).toBe(isError);
    return result.content[0].text;
  };
  return { client, ask: textOf(false), refusal: textOf(true) };
}

const readers = Object.fromEntries(
  Array.from({ length: 12 }, (_, n) => [
    `v${n}.sql`,
    `create view mart.v${n} as select amount from raw.orders`,
  ]),
);

test("every tool is read-only, and answers from the store", async () => {
  const { folder, knockon } = await scanned({
    "a.sql": "create table raw.orders (id int, amount int)",
    ...readers,
  });
  await knockon.ingest([runEvent("load", ["d.s.feed"], ["d.s.copy"], { type: "FAIL" })]);
  const { client, ask, refusal } = await connect(folder);

  const { tools } = await client.listTools();
  expect(tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name)).toEqual([
    "search",
    "show",
    "impact",
    "upstream",
    "why",
    "check",
    "sql",
  ]);
  expect(await ask("search", { text: "orders" })).toMatch(/raw\.orders/);
  expect(await ask("show", { asset: "orders" })).toMatch(/amount +int/);
  expect(await ask("upstream", { asset: "v1.amount" })).toMatch(/comes from 1 dataset/);
  expect(await ask("why", { asset: "d.s.copy" })).toMatch(/load.*failed|failed.*load/s);

  const broken = async (offset) =>
    (await ask("impact", { asset: "orders.amount", change: "drop", offset })).match(/breaks +mart\.v\d+/g);
  const [first, second] = [await broken(0), await broken(10)];
  expect([first.length, new Set([...first, ...second]).size]).toEqual([10, 12]);

  expect(await refusal("impact", { asset: "ordres" })).toMatch(/raw\.orders/);
  expect(await refusal("impact", { asset: "orders", change: "explode" })).toMatch(/change/);
  expect(await refusal("impact", { asset: "orders", kind_of_change: "drop" })).toMatch(/kind_of_change/);
});

test("check and sql need no store and make none, and a later scan is seen", async () => {
  const reader = "create view b as select x from a";
  const folder = scratchFolder({
    "old/a.sql": `create view a as select x, y from t; ${reader}`,
    "new/a.sql": `create view a as select y from t; ${reader}`,
  });
  const { ask, refusal } = await connect(folder);
  expect(await ask("check", { path: "new", base: "old", dialect: "postgres" })).toMatch(
    /breaks +(public\.)?b\b/,
  );
  expect(await ask("sql", { text: "select a + 1 as b from t" })).toMatch(/t\.a/);
  expect(await refusal("show", { asset: "a" })).toMatch(/knockon scan/);
  expect(existsSync(join(folder, ".knockon"))).toBe(false);

  await command(folder, ["scan", "old", "--dialect", "postgres"]);
  expect(await ask("upstream", { asset: "b.x" })).toMatch(/comes from 2 datasets/);
});

test("a long answer comes in pages that lose nothing and each warn of blind spots", async () => {
  const { ask, refusal } = await connect(scratchFolder());
  const names = Array.from({ length: 400 }, (_, n) => `column_${n}_x`);
  const input = { text: `select ${names.join(", ")} from t; selec oops`, dialect: "postgres" };
  const total = Number(/Page 1 of (\d+)\. Ask again with page 2/.exec(await ask("sql", input))[1]);
  const pages = await Promise.all(
    Array.from({ length: total }, (_, n) => ask("sql", { ...input, page: n + 1 })),
  );
  for (const page of pages) {
    expect(page.length).toBeLessThan(PAGE_LENGTH + 200);
    expect(page).toMatch(/has 1 blind spot/);
  }
  expect(names.filter((name) => !pages.join("").includes(`t.${name}`))).toEqual([]);
  expect(await refusal("sql", { ...input, page: total + 1 })).toMatch(`The last is page ${total}`);
});

test("it ends when its input does", async () => {
  expect(await command(scratchFolder(), ["mcp"])).toEqual({ stdout: "", stderr: "", code: 0 });
});
