import { expect, test } from "vitest";
import { baseInPlace } from "../../src/app/gate/base-in-place.js";
import { discoverAny } from "../../src/app/gate/reading.js";
import { changedBetween } from "../../src/sources/changed-files.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { SQL } from "./projects.js";
import { checkEdits, checkIn, type Edits, edited, type Files, repository } from "./support.js";

const FILES = {
  "knockon.yml": "dialect: postgres",
  "a.sql": "create table a (id int);",
  "job.py": "print(1)",
};
const EDIT: Edits = { "a.sql": ["int", "bigint"] };

// biome-ignore format: one case to a row
const CASES: [name: string, more: Files, edits: Edits, isInPlace: boolean][] = [
  ["an edited script, a new one, a program and prose", {}, { ...EDIT, "b.sql": "select 1", "job.py": "print(2)", "README.md": "Hi." }, true],
  ["a removed script", {}, { "a.sql": null }, false],
  ["knockon.yml", {}, { "knockon.yml": "dialect: duckdb" }, false],
  ["a script that psql includes", { "all.sql": "set search_path to s;\n\\i a.sql" }, EDIT, false],
  ["a script that no longer includes another", { "all.sql": "\\i a.sql" }, { "all.sql": "select 1" }, false],
  ["a script that Jinja includes", { "all.sql": "{% include 'a.sql' %}" }, EDIT, false],
  ["the migration that another file undoes", { "b_down.sql": "drop table a;" }, { "b_up.sql": "select 1" }, false],
  ["a script among tests, which production may rely on", { "test/t.sql": "select 1" }, { "test/t.sql": "select 2" }, false],
  ["a file that hides its folder", {}, { "conda-meta/x.py": "print(1)" }, false],
];

test.each(CASES)("%s", async (_, more, edits, isInPlace) => {
  const files = { ...FILES, ...more };
  const [base, cwd] = [scratchFolder(files), scratchFolder(edited(files, edits))];
  const found = baseInPlace(await discoverAny([cwd], { cwd }), await changedBetween(base, cwd));
  expect(found !== undefined).toBe(isInPlace);
});

test("a base in place gives the answer of one in a folder", async () => {
  const files = {
    ...SQL,
    "seed.sql": "insert into raw.leads values (1, 'Ann', 'north', 'ann@example.com');",
  };
  const edits = {
    "stg/orders.sql": [", o.note", ""],
    "new.sql": "create view v as select id from raw.leads;",
  };
  const cwd = repository(files);
  writeInto(cwd, edited(files, edits));
  const { base: _, folder: __, ...expected } = await checkEdits(files, edits);
  expect(await checkIn(cwd, { base: "main" })).toMatchObject(expected);
});
