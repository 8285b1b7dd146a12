import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { copies, denyAccess, tablesIn } from "./support.js";

const listing = (...sources) => ({ "knockon.yml": `dialect: postgres\nsources: ${JSON.stringify(sources)}` });
const model = { "ext/m.sql": copies("x", "x") };
const dbt = {
  "ext/dbt_project.yml": "name: shop",
  "ext/models/x.sql": "select v from raw.x",
  "ext/models/y.sql": "select 1 as one",
};
const node = {
  ...{ unique_id: "model.shop.x", resource_type: "model", name: "x", package_name: "shop", schema: "mart" },
  ...{ compiled_code: "select v from raw.x", config: { materialized: "table" } },
};
const manifest = (nodes) => ({
  "manifest.json": JSON.stringify({
    metadata: {
      dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
      adapter_type: "postgres",
    },
    nodes,
  }),
});
const listedManifest = { ...listing("a.sql", "manifest.json"), ...manifest({ [node.unique_id]: node }) };

const remove = (path) => (folder) => rmSync(join(folder, path), { recursive: true });
const write = (files) => (folder) => writeInto(folder, files);
const forbid = (path) => (folder) => denyAccess(join(folder, path));
const dangle = (path) => (folder) => {
  remove(path)(folder);
  symlinkSync("unmounted", join(folder, path));
};

async function project(files) {
  const folder = scratchFolder({ "a.sql": "create table raw.x (v int);", ...files });
  const knockon = await open({ cwd: folder });
  onTestFinished(() => knockon.close());
  await knockon.scan();
  return { folder, knockon, gaps: async () => (await knockon.impact("raw.x.v")).gaps };
}

test.each([
  ["an empty folder", { ...listing("a.sql", "ext"), ...model }, remove("ext/m.sql")],
  ["a missing folder", { ...listing("a.sql", "ext"), ...model }, remove("ext")],
  ["a glob", { ...listing("a.sql", "ext/**/*.sql"), ...model, "ext/README.md": "" }, remove("ext/m.sql")],
  ["an empty file", { ...listing("a.sql", "ext/m.sql"), ...model }, write({ "ext/m.sql": "" })],
  ["a missing manifest", listedManifest, remove("manifest.json")],
  ["a manifest of no bytes", listedManifest, write({ "manifest.json": "" })],
  ["a manifest with no nodes", listedManifest, write(manifest({}))],
  ["a dangling link to a file", { ...listing(), ...model }, dangle("ext/m.sql")],
  ["a dangling link to a folder", { ...listing(), ...model }, dangle("ext")],
  ["an unreadable file", { ...listing(), ...model }, forbid("ext/m.sql")],
  ["an unreadable folder", { ...listing(), ...model }, forbid("ext")],
  ["a submodule", { ...listing(), ...model, ".gitmodules": "\tpath = ext\n" }, remove("ext/m.sql")],
])("%s keeps its lineage, with a gap, until it is said to be gone", async (_, files, lose) => {
  const { folder, knockon, gaps } = await project(files);
  lose(folder);
  for (let scans = 0; scans < 2; scans++) {
    const { documents, gaps: told } = await knockon.scan();
    expect([documents.added, documents.removed, told.map(({ code }) => code)]).toEqual([
      0,
      0,
      ["missing-source"],
    ]);
  }
  expect(await tablesIn(knockon)).toEqual(["raw.x -> mart.x"]);
  const [gap, ...others] = await gaps();
  expect([gap.code, others]).toEqual(["missing-source", []]);

  await knockon.scan([], { gone: [/--gone (\S+)\.$/.exec(gap.fix)[1]] });
  expect([await tablesIn(knockon), await gaps()]).toEqual([[], []]);
});

test("the gap goes when the source is back, and the lineage too when the source is no longer listed", async () => {
  const { folder, knockon, gaps } = await project({ ...listing("a.sql", "ext"), ...model });
  renameSync(join(folder, "ext"), join(folder, ".git"));
  await knockon.scan();
  renameSync(join(folder, ".git"), join(folder, "ext"));
  await knockon.scan();
  expect([await tablesIn(knockon), await gaps()]).toEqual([["raw.x -> mart.x"], []]);
  remove("ext")(folder);
  await knockon.scan();
  writeInto(folder, listing("a.sql"));
  await knockon.scan();
  expect([await tablesIn(knockon), await gaps()]).toEqual([[], []]);
});

test.skipIf(!hasPostgres)("so does a database that shows no tables any more", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const url = await postgres.createDatabase();
  const client = new pg.Client(url);
  await client.connect();
  await client.query("create schema raw; create table raw.x (v int); create view raw.y as table raw.x");
  const { knockon, gaps } = await project(listing(url));
  await client.query("drop schema raw cascade").finally(() => client.end());
  await knockon.scan();
  const [gap] = await gaps();
  expect([(await tablesIn(knockon)).length, gap.code]).toEqual([1, "missing-source"]);
  await knockon.scan([], { gone: [/--gone (\S+)\.$/.exec(gap.fix)[1]] });
  expect(await knockon.export()).toMatchObject({ edges: [], gaps: [] });
});

test("a dbt model behind a dangling link is kept until the link is deleted", async () => {
  const { folder, knockon, gaps } = await project({ ...listing(), ...dbt });
  dangle("ext/models/x.sql")(folder);
  await knockon.scan();
  expect(await tablesIn(knockon)).toHaveLength(1);
  expect(await gaps()).toMatchObject([{ code: "missing-source", fix: expect.stringContaining("delete it") }]);
  rmSync(join(folder, "ext/models/x.sql"), { force: true, recursive: true });
  await knockon.scan();
  expect([await tablesIn(knockon), await gaps()]).toEqual([[], []]);
});

test("a source that never held anything is no gap, and a misspelt one is still an error", async () => {
  const { folder, knockon, gaps } = await project({ ...listing("a.sql", "b.sql"), "b.sql": "" });
  mkdirSync(join(folder, "new"));
  writeInto(folder, { ...listing("a.sql", "b.sql", "new"), "b.sql": "\n" });
  await knockon.scan();
  expect(await gaps()).toEqual([]);
  await expect(knockon.scan([], { gone: ["nwe"] })).rejects.toThrow("The store holds nothing from nwe.");
  writeInto(folder, listing("a.sql", "nwe"));
  await expect(knockon.scan()).rejects.toThrow(/there is no file or folder/);
});
