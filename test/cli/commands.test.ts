import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { CLI, command, spawnCommand } from "../support/command.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { runEvent, scanned, scratchFolder } from "../support/workspace.js";

const FILES = {
  "models/raw.sql": "create table raw.orders (id int, amount int, note text)",
  "models/sales.sql": "create table stg.sales as\nselect id, amount from raw.orders",
  "models/revenue.sql": "create table mart.revenue as select sum(amount) as net from stg.sales",
  "knockon.yml": "assets:\n  - { match: mart.*, owner: finance, tier: critical }\n",
};

test("the demo ends in a ranked impact, and leaves nothing behind", async () => {
  const [folder, temporary] = [scratchFolder(), scratchFolder()];
  const { stdout, code } = await command(folder, ["demo"], {
    env: { TMPDIR: temporary, KNOCKON_DB: "kept.db" },
  });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /is dropped: \d+ consumers? break.*\n\nIn business terms\n[\s\S]*\nCRITICAL\n[\s\S]*\.sql:\d+[\s\S]*Who to tell/,
  );
  expect([...readdirSync(folder), ...readdirSync(temporary)]).toEqual([]);
});

test("the demo can be kept, to ask it more", async () => {
  const folder = scratchFolder();
  await command(folder, ["demo", "--db", "shop.db"]);
  expect((await command(folder, ["show", "vat_by_country", "--db", "shop.db"])).stdout).toMatch(
    /tier +critical/,
  );
});

test.skipIf(process.platform !== "linux").each([
  [{ TERM: "xterm" }, true],
  [{ TERM: "xterm", NO_COLOR: "1" }, false],
])("on a terminal with %j, colour is %s", (env, coloured) => {
  const line = `"${process.execPath}" "${CLI}" demo`;
  const output = execFileSync("script", ["-qec", line, "/dev/null"], {
    env: { PATH: process.env.PATH, ...env },
    encoding: "utf8",
  });
  expect([output.includes("CRITICAL"), output.includes("\x1b[31m")]).toEqual([true, coloured]);
});

test("init, scan and impact take a folder of SQL to an answer, from any of its folders", async () => {
  const { "knockon.yml": _, ...sql } = FILES;
  const folder = scratchFolder(sql);
  expect((await command(folder, ["init"])).code).toBe(0);
  expect((await command(folder, ["init"])).stderr).toMatch(/already exists/);
  expect((await command(folder, ["scan"])).stdout).toMatch(/3 datasets/);
  expect((await command(join(folder, "models"), ["impact", "orders.amount"])).stdout).toMatch(
    /change: 2 consumers change\./,
  );
});

test("impact is a triage list", async () => {
  const { folder } = await scanned(FILES);
  const { stdout, stderr } = await command(folder, ["impact", "orders.amount", "--change", "drop"]);
  expect(stderr).toBe("");
  expect(stdout).toMatchInlineSnapshot(`
    "If raw.orders.amount is dropped: 1 consumer breaks, 1 is blocked (1 critical).

    CRITICAL
      blocked   mart.revenue  table · finance
                waits for sales, which breaks
                affects  net
                path     orders.amount
                         → sales.amount  identity     models/sales.sql:2
                         → revenue.net   aggregation  models/revenue.sql:1

    INFORMATIONAL
      breaks    stg.sales  table · no owner
                names amount at models/sales.sql:2
                affects  amount
                path     orders.amount
                         → sales.amount  identity  models/sales.sql:2

    Who to tell
      finance     critical       1 is blocked
      (no owner)  informational  1 breaks      set owners in knockon.yml
    "
  `);
});

test.each([
  [["impact", "sales", "--tier", "critical"], (knockon) => knockon.impact("sales", { tier: "critical" })],
  [["upstream", "net", "--direct"], (knockon) => knockon.upstream("net", { direct: true })],
  [["show", "sales.amount"], (knockon) => knockon.show("sales.amount")],
  [["search", "sales", "id"], (knockon) => knockon.search("sales id")],
  [["export"], (knockon) => knockon.export()],
])("%j --json prints what the library returns", async (args, call) => {
  const { folder, knockon } = await scanned(FILES);
  expect(JSON.parse((await command(folder, [...args, "--json"])).stdout)).toEqual(await call(knockon));
});

test("sql reads standard input, and stores nothing", async () => {
  const folder = scratchFolder();
  const { stdout } = await command(folder, ["sql", "-", "--dialect", "duckdb"], {
    input: "select a + 1 as b from t",
  });
  expect(stdout).toMatch(/b +← \S*t\.a +transformation/);
  expect(readdirSync(folder)).toEqual([]);
});

test("no consumer, with a blind spot, is not an all-clear", async () => {
  const { folder } = await scanned({ ...FILES, "ext.sql": "create table b as select a from ext" });
  expect((await command(folder, ["impact", "ext.other"])).stdout).toMatch(
    /^If .*This is not an all-clear\.\n/,
  );
  expect((await command(folder, ["impact", "ext.other", "--format", "csv"])).stderr).toMatch(
    /not an all-clear/,
  );
  expect((await command(folder, ["impact", "orders.note"])).stdout).toMatch(
    /nothing in the graph is affected\.\n$/,
  );
});

test.each([
  [["impact", "nothing\x1b[2J"], /Unknown asset "nothing\\u001b\[2J"/],
  [["impact", "sales", "--change", "x"], /Use one of: values, drop/],
  [["impact"], /No asset was given/],
  [["upstream"], /missing required argument 'asset'/],
  [["impact", "sales", "--chnage\x1b"], /unknown option '--chnage\\u001b'/],
  [["impakt"], /Did you mean impact/],
  [["impact", "sales", "--db", "absent.db"], /absent\.db/],
  [["export", "--format", "xml"], /json, csv, mermaid/],
  [["scan", ".", "--dialect", "klingon"], /Unknown dialect/],
  [["sql", "absent.sql"], /no such file/],
  [["serve", "--host", "0.0.0.0"], /loopback/],
  [["serve", "--port", "http"], /not a port/],
])("%j gets one line and exit 2", async (args, message) => {
  const { folder } = await scanned(FILES);
  const { stdout, stderr, code } = await command(folder, args);
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/^knockon: [^\n]+\n$/);
  expect(stderr).toMatch(message);
});

test("hostile names stay text in every format", async () => {
  const name = '"=a""]\x1b[2J\u202e|<b>\nEND"';
  const { folder } = await scanned({ "a.sql": `create table ${name} as select x as ${name} from src` });
  const formats = [
    ...["text", "markdown", "csv", "json"].map((format) => ["impact", "src.x", "--format", format]),
    ...["csv", "mermaid", "dot"].map((format) => ["export", "--columns", "--format", format]),
    ["search", "END"],
    ["show", "src.x"],
  ];
  for (const args of formats) {
    const { stdout, code } = await command(folder, args);
    expect([code, stdout.includes("END")], args.join(" ")).toEqual([0, true]);
    for (const raw of ["\x1b", "\u202e", "\nEND"]) expect(stdout, args.join(" ")).not.toContain(raw);
  }
});

describe("a large output", () => {
  const columns = Array.from({ length: 1500 }, (_, n) => `c${n}`).join(", ");
  const wide = { "a.sql": `create table a as select ${columns} from src` };

  test("reaches a slow reader whole", async () => {
    const child = spawnCommand((await scanned(wide)).folder, ["export"]);
    await once(child.stdout, "readable");
    await sleep(200);
    expect(JSON.parse(await text(child.stdout)).edges).toHaveLength(1501);
  });

  test("ends quietly when the reader leaves", async () => {
    const child = spawnCommand((await scanned(wide)).folder, ["export"]);
    child.stdout.once("data", () => child.stdout.destroy());
    const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
    expect([stderr, code]).toEqual(["", 0]);
  });
});

test("events from a file show in runs and refused, and export as OpenLineage", async () => {
  const events = [runEvent("load", ["d.s.a"], ["d.s.b"]), { ...runEvent("bad", [], []), eventTime: "soon" }];
  const folder = scratchFolder({ "events.jsonl": events.map((event) => JSON.stringify(event)).join("\n") });
  expect((await command(folder, ["scan", "events.jsonl"])).stdout).toMatch(/Took in 1 event\. Refused 1/);
  expect((await command(folder, ["runs", "b"])).stdout).toMatch(/^2024-05-01 06:00 UTC +COMPLETE +load/);
  expect((await command(folder, ["refused"])).stdout).toMatch(/eventTime/);
  const exported = (await command(folder, ["export", "--format", "openlineage"])).stdout;
  const other = scratchFolder({ "back.jsonl": exported });
  await command(other, ["scan", "back.jsonl"]);
  expect((await command(other, ["impact", "a", "--change", "late"])).stdout).toMatch(/possible +d\.s\.b/);
});

test.skipIf(!hasPostgres)("copy moves a store to PostgreSQL", async ({ onTestFinished }) => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const [{ folder }, url] = [await scanned(FILES), await postgres.createDatabase()];
  expect((await command(folder, ["copy", url])).stdout).toMatch(/^Copied \d/);
  const ask = async (...args) =>
    (await command(folder, ["impact", "orders.amount", "--json", ...args])).stdout;
  expect(JSON.parse(await ask("--db", url))).toEqual(JSON.parse(await ask()));
});
