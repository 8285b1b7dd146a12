import { execFileSync, spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connectTo } from "../../src/store/database/connect.js";
import { command, serveCommand } from "../support/command.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { runId, scratchFolder } from "../support/workspace.js";
import { hasKcat, metric, mockKafka } from "./kafka.js";
import { eventOf, expectOnceEach, load, PATIENTLY } from "./load.js";

const hasPrlimit = spawnSync("prlimit", ["--version"]).status === 0;

async function postgresDatabase() {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  return { postgres, db: await postgres.createDatabase() };
}

function twoServers(db, env = {}) {
  const folder = scratchFolder();
  return Promise.all([1, 2].map(() => serveCommand(folder, ["--db", db], env)));
}

const runCount = async ({ url }) => (await (await fetch(`${url}/api/knockon/v1/runs?limit=1`)).json()).total;
const kindsOf = (failures) => new Set(failures.map(({ status, code }) => `${status ?? ""} ${code}`.trim()));

test.skipIf(!hasPostgres)(
  "two servers under load: PostgreSQL crashes and returns, and one is killed",
  async () => {
    const { postgres, db } = await postgresDatabase();
    const [first, second] = await twoServers(db);
    const sending = load([first.url, second.url]);
    await sending.more(60);
    await postgres.halt();
    await sending.moreFailures(12);
    await postgres.resume();
    await sending.more(60);
    expect(kindsOf(sending.failures)).toEqual(new Set(["503 store-unavailable"]));
    for (const server of [first, second]) expect(await runCount(server)).toBeGreaterThan(120);

    first.child.kill("SIGKILL");
    await sending.more(60);
    await sending.stop();
    await expectOnceEach(db, sending.acknowledged);
    expect(await runCount(second)).toBe(sending.acknowledged.length);
  },
);

test.skipIf(!hasPostgres || !hasKcat)(
  "two consumers share a topic, and one is killed between storing a batch and committing it",
  async () => {
    const [{ db }, { produce, env, gateway, committed }] = [await postgresDatabase(), await mockKafka()];
    let sent = 0;
    const produceToEach = (count) =>
      Promise.all(
        [0, 1, 2, 3].map((partition) =>
          produce(
            Array.from({ length: count }, () => eventOf(sent++)),
            { partition },
          ),
        ),
      );
    await produceToEach(10);
    const servers = await twoServers(db, env);
    const partitionsOf = async ({ url }) =>
      (await (await fetch(`${url}/metrics`)).text()).match(/(?<=^knockon_kafka_lag.*partition=")\d/gm) ?? [];
    const shares = () => Promise.all(servers.map(partitionsOf));
    await expect.poll(async () => (await shares()).map(({ length }) => length), PATIENTLY).toEqual([2, 2]);
    await expect.poll(committed, PATIENTLY).toBe(40);

    const [[doomed], [victim, survivor]] = [await shares(), servers];
    const duplicates = () => metric(survivor.url, 'knockon_kafka_messages_total{outcome="duplicate"}');
    const duplicatesBefore = await duplicates();
    gateway.before = async (api, request) => {
      const isVictims = ({ index }) => doomed.includes(String(index));
      if (api !== "OffsetCommit" || victim.child.killed || !request.topics[0].partitions.some(isVictims))
        return;
      victim.child.kill("SIGKILL");
      throw new Error("The commit never arrives.");
    };
    await produceToEach(50);
    await victim.exited;
    await produceToEach(10);
    await expect.poll(committed, PATIENTLY).toBe(sent);
    expect(await duplicates()).toBeGreaterThan(duplicatesBefore);
    await expectOnceEach(
      db,
      Array.from({ length: sent }, (_, run) => runId(run)),
    );
    survivor.child.kill("SIGTERM");
    expect(await survivor.exited).toEqual([0, null]);
  },
);

test.skipIf(!hasPostgres)("PostgreSQL is told to drop a writer whose machine has gone silent", async () => {
  const database = await connectTo((await postgresDatabase()).db, true);
  const sql = "select name, setting::int from pg_settings where name like 'tcp_keepalives%' order by 1";
  const [count, idle, interval] = await database.write(1000, (session) => session.all(sql));
  await database.close();
  expect(idle.setting + count.setting * interval.setting).toBe(25);
});

test("two servers write one SQLite file under load, and one is killed", async () => {
  const db = join(scratchFolder(), "lineage.db");
  const [first, second] = await twoServers(db);
  const sending = load([first.url, second.url]);
  await sending.more(150);
  for (const { url } of [first, second]) expect(await metric(url, "knockon_events_total")).toBeGreaterThan(0);
  first.child.kill("SIGKILL");
  await sending.more(60);
  await sending.stop();
  expect([...kindsOf(sending.failures)].filter((kind) => kind !== "503 overloaded")).toEqual(["no reply"]);
  await expectOnceEach(db, sending.acknowledged);
  expect(await runCount(second)).toBe(sending.acknowledged.length);
});

// A limit on the size of the server's files stands in for a small disk, which only root could mount.
test.skipIf(!hasPrlimit)(
  "while SQLite cannot grow, events are turned away and questions answered",
  async () => {
    const folder = scratchFolder();
    const db = join(folder, "lineage.db");
    const server = await serveCommand(folder, ["--db", db]);
    const limit = (size) => execFileSync("prlimit", [`--pid=${server.child.pid}`, `--fsize=${size}:`]);
    const sending = load([server.url]);
    await sending.more(20);
    limit(statSync(`${db}-wal`).size + 100_000);
    await sending.moreFailures(20);
    expect(kindsOf(sending.failures)).toEqual(new Set(["503 store-unavailable"]));
    expect(sending.failures[0].fix).toContain("the disk has room");
    const health = async () => (await fetch(`${server.url}/healthz`)).status;
    expect(await health()).toBe(503);
    const promised = sending.acknowledged.length;
    expect(await runCount(server)).toBeGreaterThanOrEqual(promised);
    expect((await command(folder, ["impact", "d.s.in1", "--server", server.url])).stdout).toContain("out1");

    limit("unlimited");
    await expect.poll(health, { timeout: 10_000 }).toBe(200);
    await sending.more(40);
    await sending.stop();
    await expectOnceEach(db, sending.acknowledged);
  },
);
