// Writes a small store of today's version, which every later release must open. It replaces none that is kept.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { open } from "../../src/index.js";
import { backUp } from "../../src/store/backup.js";
import { MIGRATIONS } from "../../src/store/migrations/versions.js";
import { contentsOf, FILES, STORES } from "./stores.js";

const exported = (day, input) => ({
  eventType: "COMPLETE",
  eventTime: `2024-05-0${day}T06:00:00Z`,
  producer: "https://example.com/producer",
  run: { runId: `00000000-0000-4000-8000-00000000000${day}` },
  job: { namespace: "scheduler", name: "export" },
  inputs: [{ namespace: "postgres", name: input }],
  outputs: [{ namespace: "s3://exports", name: "finance.csv" }],
});

const cwd = mkdtempSync(join(tmpdir(), "knockon-release-"));
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
const knockon = await open({ cwd, db: "lineage.db" });
await knockon.scan(["raw.sql", "revenue.sql", "knockon.yml"], { dialect: "postgres" });
await knockon.scan("queries.csv");
await knockon.ingest([exported(1, "raw.orders"), exported(2, "mart.revenue"), { eventType: "NONSENSE" }]);
await knockon.plan("raw.orders.amount", { change: "drop", title: "Drop the amount" });
await knockon.openIncident("raw.orders.amount", { title: "Amounts are doubled" });
await knockon.label("raw.orders.email", { decision: "confirm", by: "finance", reason: "It is an address." });
await knockon.openErasure("raw.orders.email", { reference: "REQUEST-1" });
await knockon.review("mart.revenue", "finance.csv", { decision: "confirm", owner: "finance" });
await knockon.revokeToken((await knockon.createToken("scheduler", { role: "ingest" })).id);
await backUp(join(cwd, "lineage.db"), join(cwd, "backup.db"));

const kept = join(STORES, String(MIGRATIONS.length));
mkdirSync(STORES, { recursive: true });
writeFileSync(`${kept}.db.br`, brotliCompressSync(readFileSync(join(cwd, "backup.db"))), { flag: "wx" });
writeFileSync(`${kept}.json`, JSON.stringify(await contentsOf(knockon)));
await knockon.close();
rmSync(cwd, { recursive: true });
