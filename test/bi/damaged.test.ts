import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { serving } from "../server/serving.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { effects, storeOf } from "./support.js";

const view = (name) => `view: ${name} { sql_table_name: mart.${name} ;; dimension: id {} }`;
const FILES = { "bi/a.view.lkml": view("a"), "bi/b.view.lkml": view("b"), "t.sql": "create table t (x int)" };
const gapsOf = async (knockon, asset) =>
  (await knockon.impact(asset)).gaps.map(
    ({ code, at }) => `${code} ${at.file.replace(/^\/.*\/(?=bi)/, "")}:${at.line}`,
  );

test.each(["a store", "a server"])("in %s, a damaged file keeps its lineage and is a gap", async (door) => {
  const folder = scratchFolder(FILES);
  const where = door === "a server" ? { server: (await serving()).url } : { db: ".knockon/lineage.db" };
  const knockon = await open({ cwd: folder, ...where });
  await knockon.scan(["."]);
  writeInto(folder, { "bi/b.view.lkml": "\nview: b {", "u.sql": "create table u as select x from t" });
  for (const _ of ["first", "again"]) {
    const { notices } = await knockon.scan(["."]);
    expect(notices).toContainEqual(expect.stringMatching(/b.view.lkml:2: .* last scan is kept/));
    expect(await effects(knockon, "t.x")).toEqual({ u: "breaks" });
    expect(await effects(knockon, "mart.b.id")).toEqual({ "view:b": "breaks" });
    expect(await gapsOf(knockon, "t.x")).toEqual(["unreadable-file bi/b.view.lkml:2"]);
  }
  writeInto(folder, { "bi/b.view.lkml": view("b") });
  await knockon.scan(["bi/b.view.lkml"]);
  expect(await gapsOf(knockon, "t.x")).toEqual([]);
  await knockon.close();
});

test("a first scan reads all but the damaged files", async () => {
  const damaged = {
    "bi/b.view.lkml": "view: b {",
    "bi/c.view.lkml": "view: c {",
    "book.twb": "<workbook>",
    "r.Report/definition.pbir": "{",
  };
  const { knockon } = await storeOf({ ...FILES, ...damaged });
  expect(await effects(knockon, "mart.a.id")).toEqual({ "view:a": "breaks" });
  expect(await gapsOf(knockon, "mart.a.id")).toEqual(
    Object.keys(damaged).map((file) => `unreadable-file ${file}:1`),
  );
});

test("a check goes on beside a damaged file, and does not pass a change that damages one", async () => {
  const old = { ...FILES, "book.twb": "<workbook>" };
  const { knockon } = await storeOf({}, []);
  const check = (files) => knockon.check({ path: scratchFolder(files), base: scratchFolder(old) });
  expect((await check(old)).changes).toEqual([]);
  await expect(check({ ...old, "bi/b.view.lkml": "view: b {" })).rejects.toThrow(
    /b.view.lkml:1: .* not valid LookML/,
  );
});
