import { cpSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scanDiscovered } from "../../src/app/scan.js";
import { open } from "../../src/index.js";
import { discover } from "../../src/sources/discover.js";
import { nameRemote } from "../../src/sources/git/repository.js";
import { openStore } from "../../src/store/open.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { commit, copies, git, repository, sharedStore, tablesIn } from "./support.js";

const SHOP = "https://git.example.com/acme/shop.git";
const OTHER = "https://git.example.com/acme/other.git";
const remove = (path) => rmSync(path, { recursive: true });

test.each([
  ["https://github.com/Acme/Shop.git", "github.com/acme/shop"],
  ["git@github.com:acme/shop", "github.com/acme/shop"],
  ["git@github.com-work:acme/shop.git", "github.com/acme/shop"],
  ["ssh://git@ssh.github.com:443/acme/shop.git/", "github.com/acme/shop"],
  ["https://gitlab-ci-token:se/s@me@git.example.com:8443/a/b/c.git?token=sesame", "git.example.com/a/b/c"],
  ["https://acme@dev.azure.com/acme/data/_git/shop", "dev.azure.com/acme/data/shop"],
  ["git@ssh.dev.azure.com:v3/acme/data/shop", "dev.azure.com/acme/data/shop"],
  ["https://git.example.com/scm/data/shop.git", "git.example.com/data/shop"],
  ["ssh://git@git.example.com:7999/data/shop.git", "git.example.com/data/shop"],
  ["file:///srv/shop.git", undefined],
  ["../shop", undefined],
  ["C:\\code\\shop", undefined],
])("the remote %s is %s", (address, name) => {
  expect(nameRemote(address)).toBe(name);
});

test.each([
  { name: "remotes", remotes: ["https://ci:sesame@git.example.com/acme/shop.git", OTHER] },
  { name: "no remote", remotes: [undefined, undefined] },
])("two repositories at one path keep their lineage, with $name", async ({ remotes }) => {
  const [store, path] = [sharedStore(), join(scratchFolder(), "app")];
  for (const [index, name] of ["a", "b"].entries()) {
    const { notices } = await store.scan(
      repository(path, { "model.sql": copies(name, name) }, remotes[index]),
    );
    expect(notices).toEqual([]);
    remove(path);
  }
  expect(await store.tables()).toEqual(["raw.a -> mart.a", "raw.b -> mart.b"]);
  for (const ending of ["", "-wal"])
    expect(readFileSync(store.db + ending, "latin1")).not.toContain("sesame");
});

test.each([
  {
    name: "a copy with an ssh remote",
    remote: SHOP,
    make: ["remote", "set-url", "origin", "git@git.example.com:acme/shop"],
  },
  { name: "a copy with no remote", make: ["status"] },
  { name: "a worktree", remote: SHOP, from: (_, to) => ["worktree", "add", "-q", to] },
  {
    name: "a shallow clone of a folder",
    from: (first, to) => ["clone", "-q", "--depth=1", `file://${first}`, to],
  },
])("one repository at two paths leaves nothing stale: $name", async ({ remote, make, from }) => {
  const [store, second] = [sharedStore(), join(scratchFolder(), "second")];
  const files = {
    "etl/a.sql": copies("old", "a"),
    "etl/b.sql": copies("b", "b"),
    "bi/c.sql": copies("c", "c"),
  };
  const first = repository(scratchFolder(), files, remote);
  await store.scan(join(first, "etl"));
  await store.scan(first, ["bi"]);
  if (from) git(first, ...from(first, second));
  else {
    cpSync(first, second, { recursive: true });
    git(second, ...make);
  }
  writeInto(second, { "etl/a.sql": copies("new", "a") });
  remove(join(second, "etl/b.sql"));
  await store.scan(second, ["etl"]);
  expect(await store.tables()).toEqual(["raw.c -> mart.c", "raw.new -> mart.a"]);
});

test("a fork is another repository, and one that has moved can be said to be gone", async () => {
  const store = sharedStore();
  const path = repository(scratchFolder(), { "a.sql": copies("a", "a") }, SHOP);
  await store.scan(path);
  git(path, "remote", "set-url", "origin", OTHER);
  writeInto(path, { "a.sql": copies("b", "a") });
  expect((await store.scan(path)).notices.join()).toContain("--gone git.example.com/acme/shop");
  expect(await store.tables()).toHaveLength(2);
  await store.scan(path, ["."], { gone: ["git.example.com/acme/shop"] });
  expect(await store.tables()).toEqual(["raw.b -> mart.a"]);
});

test("a repository keeps its documents when it gets its first commit, and then a remote", async () => {
  const [store, path] = [
    sharedStore(),
    scratchFolder({ "a.sql": copies("a", "a"), "b.sql": copies("b", "b") }),
  ];
  await store.scan(path);
  await store.scan(repository(path, {}));
  git(path, "remote", "add", "origin", SHOP);
  remove(join(path, "b.sql"));
  await store.scan(path);
  expect(await store.tables()).toEqual(["raw.a -> mart.a"]);
});

test("a project's own store minds neither a new remote nor a scan from a worktree", async () => {
  const path = repository(scratchFolder(), { "a.sql": copies("a", "a") }, SHOP);
  const knockon = await open({ cwd: path });
  await knockon.scan(["."], { dialect: "postgres" });
  git(path, "remote", "set-url", "origin", OTHER);
  const tree = join(scratchFolder(), "tree");
  git(path, "worktree", "add", "-q", tree);
  writeInto(tree, { "a.sql": copies("b", "a") });
  expect((await knockon.scan([tree])).documents).toMatchObject({ changed: 1, added: 0 });
  expect(await tablesIn(knockon)).toEqual(["raw.b -> mart.a"]);
  await knockon.close();
});

test("a check from another checkout knows its own jobs, and not another repository's of the same name", async () => {
  const store = sharedStore();
  const files = { "raw.sql": "create table raw.t (id int, v int);", "orders.sql": copies("t", "orders") };
  await store.scan(repository(scratchFolder(), files, SHOP));
  const finance = { "orders.sql": "create table finance.orders as select v from raw.t;" };
  await store.scan(repository(scratchFolder(), finance, OTHER));
  const laptop = repository(scratchFolder(), files, SHOP);
  writeInto(laptop, {
    "raw.sql": "create table raw.t (id int);",
    "orders.sql": "create table mart.orders as select 1 as v from raw.t;",
  });
  const { affected } = await (await store.from(laptop)).check({ base: "main", dialect: "postgres" });
  expect(affected.flatMap(({ dataset, effect }) => (effect === "breaks" ? dataset : []))).toEqual([
    "finance.orders",
  ]);
});

/** As the first release did, which knew a project only by where it lay. */
async function scanByLocation({ db }, cwd) {
  const store = await openStore(db, { create: true });
  await scanDiscovered(store, await discover(["."], { cwd, dialect: "snowflake", byLocation: true }));
  await store.close();
}

test("what a store holds under two paths is taken over, with its dialect and its history", async () => {
  const store = sharedStore();
  const files = { "a.sql": copies("a", "a"), "b.sql": copies("b", "b"), "c.sql": copies("c", "c") };
  const [first, second] = [repository(scratchFolder(), files, SHOP), join(scratchFolder(), "job-17")];
  cpSync(first, second, { recursive: true });
  writeInto(second, { "a.sql": copies("stale", "a") });
  for (const path of [first, second]) await scanByLocation(store, path);
  remove(second);
  const knockon = await store.from(first);
  await knockon.retire({ job: join(first, "c.sql") });
  renameSync(join(first, "b.sql"), join(first, "d.sql"));
  writeInto(first, { "d.sql": copies("d", "d") });
  commit(first);
  expect((await knockon.scan(["."])).notices.join()).not.toMatch(/another repository/);
  expect(await store.tables()).toEqual(["RAW.A -> MART.A", "RAW.D -> MART.D"]);
});

test("a retired table stays retired when the file that defines it is taken over", async () => {
  const store = sharedStore();
  const path = repository(
    scratchFolder(),
    { "a.sql": "create table old (v int); create table live (v int);" },
    SHOP,
  );
  await scanByLocation(store, path);
  const knockon = await store.from(path);
  await knockon.retire({ dataset: "old" });
  expect((await knockon.scan(["."])).documents).toMatchObject({ added: 1, removed: 1 });
  expect((await knockon.export()).datasets.map(({ name }) => name)).toEqual(["LIVE"]);
});

test("what another repository left at the same path waits for that repository", async () => {
  const [store, path] = [sharedStore(), join(scratchFolder(), "app")];
  const checkOut = (name, remote) => {
    rmSync(path, { recursive: true, force: true });
    return repository(path, { "model.sql": copies(name, name[0]) }, remote);
  };
  await scanByLocation(store, checkOut("a1", SHOP));
  const { notices } = await store.scan(checkOut("b", OTHER), ["."], { dialect: "snowflake" });
  expect(notices.join()).toContain(`--gone ${path}/`.replace(`${path}/`, `'${path}/'`));
  expect(await store.tables()).toEqual(["RAW.A1 -> MART.A", "RAW.B -> MART.B"]);
  await store.scan(checkOut("a2", SHOP), ["."], { dialect: "snowflake" });
  expect(await store.tables()).toEqual(["RAW.A2 -> MART.A", "RAW.B -> MART.B"]);
});
