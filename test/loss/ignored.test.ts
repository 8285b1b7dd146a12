import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { discover } from "../../src/sources/discover.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { commit, copies, git, repository, sharedStore } from "./support.js";

const SQL = "select 1;";
const scripts = (...paths) => Object.fromEntries(paths.map((path) => [path, SQL]));
const MANIFEST = JSON.stringify({
  metadata: {
    dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
    adapter_type: "postgres",
  },
  nodes: {},
});

async function documentsIn(cwd, paths = ["."]) {
  const { documents } = await discover(paths, { cwd, home: cwd, dialect: "postgres", byLocation: true });
  return documents.map(({ path }) => path.slice(2));
}

test("what git ignores is left out, unless it is tracked, named or a dbt artifact", async () => {
  const folder = repository(scratchFolder(), scripts("a.sql", "tracked.bak.sql"));
  repository(join(folder, "clone"), { ".gitignore": "old.sql", ...scripts("old.sql", "c.sql") });
  writeInto(folder, {
    ".gitignore": "*.bak.sql\n!kept.bak.sql\n.history/\ntarget/\nmade/*\n!made/.gitkeep\n",
    "sub/.gitignore": "local.sql",
    ".git/info/exclude": "mine.sql",
    "target/manifest.json": MANIFEST,
    "made/.gitkeep": "",
    ...scripts("x.bak.sql", "kept.bak.sql", ".history/h.sql", "sub/local.sql", "mine.sql", "local.sql"),
    ...scripts("made/m.sql", "target/t.sql"),
  });
  git(folder, "add", "made/.gitkeep");
  const live = [
    "a.sql",
    "clone/c.sql",
    "kept.bak.sql",
    "local.sql",
    "target/manifest.json",
    "tracked.bak.sql",
  ];
  expect(await documentsIn(folder)).toEqual(live);
  const named = await documentsIn(folder, [".history", "x.bak.sql", "made"]);
  expect(named).toEqual([".history/h.sql", "made/m.sql", "x.bak.sql"]);
});

test.each([
  { ignore: "build/", named: "build/out/sql" },
  { ignore: "build/*", named: "build" },
  { ignore: "build/**", named: "build/out" },
  { ignore: "*", named: "build/out" },
])("all of the named folder $named is read, though git ignores $ignore", async ({ ignore, named }) => {
  const folder = repository(scratchFolder(), scripts("a.sql", "build/.gitkeep"));
  writeInto(folder, { ".gitignore": ignore, ...scripts("build/out/sql/a.sql", "build/out/sql/more/b.sql") });
  expect(await documentsIn(folder, [named])).toEqual(["build/out/sql/a.sql", "build/out/sql/more/b.sql"]);
});

test("a .gitignore counts without a repository too", async () => {
  expect(
    await documentsIn(scratchFolder({ ".gitignore": "old/", ...scripts("a.sql", "old/a.sql") })),
  ).toEqual(["a.sql"]);
});

test("a scan says when it drops what git has come to ignore, and a question does not ask for it back", async () => {
  const [store, folder] = [sharedStore(), repository(scratchFolder(), { "a.sql": copies("a", "a") })];
  writeInto(folder, { "old/b.sql": copies("a", "b") });
  await store.scan(folder);
  writeInto(folder, { ".gitignore": "old/" });
  expect((await store.scan(folder)).notices.join()).toMatch(/Left out because git ignores them: \S*old\./);
  writeInto(folder, { "old/c.sql": copies("a", "c") });
  const impact = await (await store.from(folder)).impact("raw.a");
  expect(impact).toMatchObject({ affected: [{ dataset: "mart.a" }], gaps: [] });
});

test.each([{ config: {} }, { config: { "knockon.yml": "dialect: postgres" } }])(
  "a check leaves the same files out of both sides, with $config",
  async ({ config }) => {
    const table = (columns) => ({ "t.gen.sql": `create table raw.t (${columns});` });
    const folder = repository(scratchFolder(), {
      ...table("id int, v int"),
      "a.sql": copies("t", "a"),
      ...config,
    });
    writeInto(folder, { ".gitignore": ".history/\n*.gen.sql", ".history/old.sql": copies("t", "gone") });
    commit(folder);
    const copy = scratchFolder();
    cpSync(folder, copy, { recursive: true });
    rmSync(join(copy, ".git"), { recursive: true });
    writeInto(copy, { ".history/older.sql": copies("t", "older") });
    const knockon = await sharedStore().from(folder);
    for (const base of ["main", copy])
      expect(await knockon.check({ base, dialect: "postgres" })).toMatchObject({
        verdict: "pass",
        changes: [],
        files: [],
      });
    writeInto(folder, table("id int"));
    for (const base of ["main", copy]) {
      const { affected } = await knockon.check({ base, dialect: "postgres" });
      expect(affected.map(({ dataset }) => dataset)).toEqual(["mart.a"]);
    }
  },
);
