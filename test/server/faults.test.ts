import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { command, post, serveCommand } from "../support/command.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { runEvent, runId, scratchFolder } from "../support/workspace.js";

const PATIENTLY = { timeout: 120_000 };
const eventOf = (run) => runEvent(`job${run % 7}`, [`d.s.in${run % 7}`], [`d.s.out${run % 7}`], { run });

let postgres = null;
beforeAll(async () => {
  if (hasPostgres) postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

/** Sends events from several clients at once, until it is stopped or the server is gone. */
function load(url) {
  const acknowledged = [];
  const refusals = [];
  let next = 0;
  let stopped = false;
  const clients = Array.from({ length: 8 }, async () => {
    while (!stopped) {
      const run = next++;
      const response = await post(`${url}/api/v1/lineage`, eventOf(run)).catch(() => undefined);
      if (!response) return;
      if (response.ok) acknowledged.push(runId(run));
      else refusals.push(`${response.status} ${response.headers.get("retry-after")}`);
      await response.text().catch(() => "");
    }
  });
  const more = (count) => {
    const wanted = acknowledged.length + count;
    return expect.poll(() => acknowledged.length, PATIENTLY).toBeGreaterThan(wanted);
  };
  const stop = async () => {
    stopped = true;
    await Promise.all(clients);
  };
  return { acknowledged, refusals, more, stop };
}

async function expectStored(folder, db, acknowledged) {
  const { stdout } = await command(folder, ["runs", "--json", "--limit", "1000000", "--db", db]);
  const stored = new Set(JSON.parse(stdout).items.map(({ id }) => id));
  expect(acknowledged.filter((id) => !stored.has(id))).toEqual([]);
}

describe.each(["SQLite", ...(hasPostgres ? ["PostgreSQL"] : [])])("on %s", (store) => {
  async function started(files = {}) {
    const folder = scratchFolder(files);
    const db = store === "SQLite" ? "lineage.db" : await postgres.createDatabase();
    return { folder, db, server: await serveCommand(folder, ["--db", db]) };
  }

  test("a server killed under load has lost no acknowledged event", async () => {
    const { folder, db, server } = await started();
    const sending = load(server.url);
    await sending.more(200);
    server.child.kill("SIGKILL");
    await Promise.all([server.exited, sending.stop()]);
    await expectStored(folder, db, sending.acknowledged);
  });

  test("the server sees a scan that is made while it takes events", async () => {
    const { folder, db, server } = await started({ "a.sql": "create table mart.b as select x from raw.a" });
    const sending = load(server.url);
    await sending.more(20);
    expect(await command(folder, ["scan", "a.sql", "--dialect", "postgres", "--db", db])).toMatchObject({
      code: 0,
    });
    const { stdout } = await command(folder, [
      "impact",
      "raw.a.x",
      "--change",
      "drop",
      "--server",
      server.url,
    ]);
    await sending.stop();
    expect(stdout).toMatch(/breaks +mart\.b/);
    expect(sending.refusals).toEqual([]);
  });
});

test.skipIf(!hasPostgres)(
  "while PostgreSQL is down, senders are told to retry, and then service returns",
  async () => {
    const [folder, db] = [scratchFolder(), await postgres.createDatabase()];
    const { url } = await serveCommand(folder, ["--db", db]);
    const sending = load(url);
    await sending.more(50);
    await postgres.halt();
    await expect.poll(() => sending.refusals.length, PATIENTLY).toBeGreaterThan(10);
    const statuses = [
      (await fetch(`${url}/healthz`)).status,
      (await fetch(`${url}/api/knockon/v1/runs`)).status,
    ];
    await postgres.resume();
    await sending.more(50);
    await sending.stop();
    expect([...statuses, (await fetch(`${url}/healthz`)).status]).toEqual([503, 503, 200]);
    expect(new Set(sending.refusals)).toEqual(new Set(["503 1"]));
    await expectStored(folder, db, sending.acknowledged);
  },
);

test("a shutdown finishes the request that is under way, and logs JSON", async () => {
  const folder = scratchFolder();
  const { url, child, exited, log } = await serveCommand(folder, ["--db", "lineage.db"]);
  const headers = { "content-type": "application/json", expect: "100-continue" };
  const upload = request(`${url}/api/v1/lineage`, { method: "POST", headers });
  await once(upload, "continue");
  child.kill("SIGTERM");
  await expect
    .poll(
      () =>
        fetch(`${url}/healthz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      PATIENTLY,
    )
    .toBe(false);
  const [response] = await once(upload.end(JSON.stringify(eventOf(1))), "response");
  expect([response.resume().statusCode, await exited]).toEqual([201, [0, null]]);
  await expectStored(folder, "lineage.db", [runId(1)]);
  expect(
    (await log)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).msg),
  ).toContain("draining");
});

test("a port in use, and a server that is gone, each get a clear message", async () => {
  const folder = scratchFolder();
  const { url, child, exited } = await serveCommand(folder);
  const second = await command(folder, ["serve", "--port", new URL(url).port]);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringMatching(/^knockon: .*in use/) });
  child.kill("SIGTERM");
  await exited;
  expect(await command(folder, ["runs", "--server", url])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Cannot reach/),
  });
});
