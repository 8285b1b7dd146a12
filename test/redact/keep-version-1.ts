// Has a release that writes version 1 stores scan the marked project, and keeps the store and its answers.
//   npx tsx test/redact/keep-version-1.ts PATH/TO/RELEASE/dist/index.js
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { writeInto } from "../support/workspace.js";
import { markedEvents } from "./marked-events.js";
import { MARKED_FILES } from "./marked-sources.js";
import { answersOf, VERSION_1 } from "./version-1.js";

const { open } = await import(resolve(process.argv[2]));
const cwd = mkdtempSync(join(tmpdir(), "knockon-"));
const config = JSON.parse(MARKED_FILES["knockon.yml"]);
// That release had no such setting.
delete config.sources[0].params;
writeInto(cwd, { ...MARKED_FILES, "knockon.yml": JSON.stringify(config) });
// It would double the size of the store, and its SQL is cleaned as that of any new event is.
rmSync(join(cwd, "dialects/ansi/events.jsonl"));
const knockon = await open({ cwd, db: "lineage.db" });
await knockon.scan();
const events = markedEvents(200, "version 1");
await knockon.ingest(events);
const past = new Date().toISOString();

const { datasets } = await knockon.export();
const asset = (start) =>
  datasets.flatMap(({ namespace, name }) => (name.startsWith(start) ? `${namespace}::${name}` : []))[0];
await knockon.plan(asset("orders.csv"), { title: "Move the file" });
await knockon.plan(`${asset("mart.secure")}.email`);
for (const start of ["dbo.returns", "mart.flaky"]) await knockon.openIncident(asset(start));
await knockon.review(asset("public.refunds"), asset("mart.gathered"), {
  decision: "confirm",
  owner: "finance",
});
// Each has two spellings. One of these datasets is retired under both, and the other under one.
for (const { namespace, name } of datasets.filter(({ name }) => name === "SHOP.STOCK"))
  await knockon.retire({ dataset: `${namespace}::${name}` });
await knockon.retire({ dataset: asset("rates") });
await knockon.retire({
  job: (await knockon.runs({ asset: asset("mart.gathered") })).items[0].job.name,
  at: "2001-01-01",
});

// What these files held is now only in history, and in free pages.
writeInto(cwd, { "warehouse/secure.sql": "create table mart.secure as select id from raw.orders" });
rmSync(join(cwd, "warehouse/load.sql"));
await knockon.scan();

writeFileSync(
  `${VERSION_1}.json.br`,
  brotliCompressSync(JSON.stringify({ events, past, answers: await answersOf(knockon, past) })),
);
await knockon.close();
writeFileSync(`${VERSION_1}.db.br`, brotliCompressSync(readFileSync(join(cwd, "lineage.db"))));
rmSync(cwd, { recursive: true });
