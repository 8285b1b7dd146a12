import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { MIGRATIONS } from "../../src/store/migrations/versions.js";
import { complete, day, table } from "../store/events.js";
import { post, serveCommand } from "../support/command.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { scratchFolder, writeInto } from "../support/workspace.js";

test.skipIf(!hasPostgres)(
  "servers that start together migrate once, and each answers with all that any has acknowledged",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const db = await postgres.createDatabase();
    const client = new pg.Client(db);
    await client.connect();
    onTestFinished(() => client.end());
    // Holding the writers' lock makes all three find an empty database before any can migrate it.
    await client.query("select pg_advisory_lock($1)", [0x6b6e6f636b]);
    const cwd = scratchFolder();
    const starting = Promise.all([1, 2, 3].map(() => serveCommand(cwd, ["--db", db])));
    while (
      (await client.query("select 1 from pg_locks where locktype = 'advisory' and not granted")).rowCount < 3
    )
      await sleep(50);
    await client.query("select pg_advisory_unlock_all()");
    const servers = await starting;
    expect((await client.query("select version::int from knockon.state")).rows).toEqual([
      { version: MIGRATIONS.length },
    ]);

    const direct = await open({ cwd, db });
    onTestFinished(() => direct.close());
    const clients = await Promise.all(servers.map(({ url }) => open({ server: url })));
    const expectEverywhere = async (total) => {
      const [stored, ...served] = await Promise.all([direct, ...clients].map((each) => each.impact("t0.x")));
      expect(stored.summary.total).toBe(total);
      for (const answer of served) expect(answer).toEqual(stored);
    };
    for (let step = 1; step <= 9; step++) {
      const output = table(`t${step}`, { from: { x: `t${step - 1}.x` } });
      const event = complete(`step ${step}`, day(step), [`t${step - 1}`], [output]);
      expect((await post(`${servers[step % 3].url}/api/v1/lineage`, event)).status).toBe(201);
      await expectEverywhere(step);
    }
    await clients[0].retire({ job: "step 8" });
    await expectEverywhere(7);
    writeInto(cwd, { "knockon.yml": "aliases: [[t3, t8]]" });
    await direct.scan(["knockon.yml"]);
    await expectEverywhere(8);

    for (const { child, log } of servers) {
      child.kill();
      expect(await log).toContain("the graph is in memory");
      expect(await log).not.toContain("cannot keep");
    }
  },
);
