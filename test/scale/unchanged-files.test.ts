import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scanDiscovered } from "../../src/app/scan.js";
import { discover } from "../../src/sources/discover.js";
import { open } from "../store/support.js";
import { runEvent, scratchFolder, writeInto } from "../support/workspace.js";

const log = (...queries) =>
  [
    "query_id,query_text,user_name,start_time",
    ...queries.map((query, index) => `${query.length}${index},${query},ann,2024-05-01 06:00:0${index}`),
  ].join("\n");
const events = (...runs) =>
  runs.map((run) => JSON.stringify(runEvent("load", ["a"], ["b"], { run }))).join("\n");
const FILES = {
  "knockon.yml": "dialect: postgres",
  "t.sql": "create table t (a int, b int)",
  "queries.csv": log("select a from t", "set x = 1", "insert into u select a from t"),
  "events.jsonl": events(1, 2),
};

/** Gives the scan's result, and which kinds of file it read. */
async function scanFolder(store, cwd, { forgets = false } = {}) {
  const discovery = await discover(["."], { cwd, stored: await store.documents() });
  const read = [];
  const watched = (kind) => (source) => ({
    ...source,
    version: forgets ? undefined : source.version,
    read: () => read.push(kind) && source.read(),
  });
  const result = await scanDiscovered(store, {
    ...discovery,
    logs: discovery.logs.map(watched("log")),
    eventFiles: discovery.eventFiles.map(watched("events")),
  });
  return { read, result };
}

test.each([
  { name: "nothing", read: [] },
  { name: "a script", edit: { "t.sql": "create table t (b int)" }, read: [] },
  {
    name: "an event, but not the file's size or time",
    edit: { "events.jsonl": events(1, 3) },
    read: ["events"],
  },
  { name: "a query", edit: { "queries.csv": log("select b from t") }, read: ["log"] },
  {
    name: "a setting",
    edit: { "knockon.yml": "dialect: postgres\nenvironment: dev" },
    read: ["log", "events"],
  },
  {
    name: "nothing, with a bad event",
    first: { "events.jsonl": `${events(1)}\n{"job": 1` },
    read: ["events"],
  },
  {
    name: "nothing, with a bad row",
    first: { "queries.csv": `${log("select 1")}\n2,select a from t,ann,x` },
    read: ["log"],
  },
])("a scan reads a log or an event file again only if it must: $name", async ({ first, edit = {}, read }) => {
  const cwd = scratchFolder({ ...FILES, ...first });
  const keepTimes = () => {
    for (const file of Object.keys(FILES)) utimesSync(join(cwd, file), 1e9, 1e9);
  };
  const [store, forgetful] = [await open(), await open()];
  keepTimes();
  await scanFolder(store, cwd);
  await scanFolder(forgetful, cwd, { forgets: true });
  writeInto(cwd, edit);
  keepTimes();
  const { result } = await scanFolder(forgetful, cwd, { forgets: true });
  expect(await scanFolder(store, cwd)).toEqual({ read, result });
});
