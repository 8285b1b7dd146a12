import { readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { DBT, SQL } from "./projects.js";
import { checkIn, commit, edited, expected, git, outline, repository } from "./support.js";

const NET = { "stg/orders.sql": ["o.amount - o.discount", "o.amount + o.discount"] };
const NET_BLOCKS = expected("block", ["values orders.net"], { changes: "revenue board" });
const MACRO = { "macros/net.sql": [" - ", " + "] };
const MACRO_BLOCKS = expected("block", ["values stg_orders.net"], {
  changes: "converted revenue",
  possible: "board",
});

const under = (folder: string, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const against = async (cwd: string, base = "main", path?: string) =>
  outline(await checkIn(cwd, { base, path }));
const refusal = (cwd: string, options) =>
  checkIn(cwd, options).then(
    ({ verdict }) => verdict,
    ({ code, message }) => `${code}: ${message}`,
  );

function stateOf(folder: string) {
  return readdirSync(folder, { recursive: true }).map((path) => [
    path,
    statSync(join(folder, String(path))).mtimeMs,
  ]);
}

describe("a git ref", () => {
  test("committed, staged, unstaged and untracked work all count, and nothing is touched", async () => {
    const folder = repository(SQL);
    git(folder, "switch", "-qc", "work");
    writeInto(folder, edited(SQL, NET));
    commit(folder);
    git(folder, "rm", "-q", "mart/mailing.sql");
    writeInto(folder, {
      "mart/notes.sql": "create table mart.notes as select id from stg.orders;",
      "migrations/V2__more.sql": "alter table raw.orders add column coupon text;",
    });
    const before = stateOf(folder);
    expect((await against(folder)).changes).toEqual([
      "add orders.coupon",
      "drop mailing",
      "drop notes.note",
      "values orders.net",
    ]);
    expect(stateOf(folder)).toEqual(before);
  });

  test("what main has gained since the branch left it is no part of the change", async () => {
    const folder = repository(SQL);
    git(folder, "branch", "work");
    writeInto(folder, edited(SQL, NET));
    commit(folder);
    git(folder, "switch", "-q", "work");
    expect(await against(folder)).toEqual(expected("pass"));
  });

  test("a project in a subfolder is read whole, from wherever the check starts", async () => {
    const folder = repository({
      ...under("data/shop", SQL),
      "app/schema.sql": "create table users (id int)",
    });
    writeInto(join(folder, "data/shop"), edited(SQL, NET));
    expect(await against(folder, "main", "data/shop")).toEqual(NET_BLOCKS);
    expect(await against(folder, "main", "data/shop/stg/orders.sql")).toEqual(NET_BLOCKS);
    const check = await checkIn(join(folder, "data/shop/stg"), { base: "main" });
    expect([outline(check), check.folder, check.changes[0].at.file]).toEqual([
      NET_BLOCKS,
      "data/shop",
      "stg/orders.sql",
    ]);
  });

  test("from above several projects, each is read by its own knockon.yml, and the strictest policy holds", async () => {
    const config = `project: shop\nnamespace: warehouse\n${SQL["knockon.yml"]}policy: { important: block }`;
    const other = {
      "knockon.yml": "dialect: mysql\npolicy: { important: pass }",
      "a.sql": "create table a (id int)",
    };
    const folder = repository({
      ...under("shop", { ...SQL, "knockon.yml": config }),
      ...under("app", other),
    });
    expect(await against(folder)).toEqual(expected("pass"));
    writeInto(folder, {
      "shop/migrations/V2__more.sql": "alter table raw.customers alter column region type char(2);",
    });
    expect(await against(folder)).toEqual(
      expected("block", ["type customers.region"], { changes: "customers regions people mailing" }),
    );
  });

  test("from above its one project, places start from that project's folder", async () => {
    const folder = repository(under("shop", SQL));
    expect((await checkIn(folder, { base: "main" })).folder).toBe("shop");
  });

  test("with no knockon.yml, SQL outside the folder that was read is named", async () => {
    const { "knockon.yml": _, ...files } = SQL;
    const folder = repository(files);
    writeInto(folder, edited(files, NET));
    const { changes, notices } = await checkIn(folder, { base: "main", path: "stg", dialect: "postgres" });
    expect(changes).toHaveLength(1);
    expect(notices.join()).toMatch(/Only stg was read.*mart\/mailing.sql/);
  });

  test("a source outside the project's folder is compared too", async () => {
    const { "migrations/V1__tables.sql": tables, ...rest } = SQL;
    const config = `sources: [., ../db]\n${SQL["knockon.yml"]}`;
    const folder = repository({
      ...under("shop", { ...rest, "knockon.yml": config }),
      "db/tables.sql": tables,
    });
    writeInto(folder, { "db/tables.sql": tables.replace("varchar(20)", "text") });
    expect(await against(join(folder, "shop"))).toEqual(
      expected("warn", ["type orders.note"], { changes: "orders notes" }),
    );
  });

  test("a project's first commit adds everything", async () => {
    const folder = repository({ "README.md": "Soon." });
    writeInto(folder, SQL);
    const { verdict, changes } = await checkIn(folder, { base: "main" });
    expect([verdict, new Set(changes.map(({ change }) => change))]).toEqual(["pass", new Set(["add"])]);
  });

  test("a knockon.yml that the change brings in is no change of meaning", async () => {
    const { "knockon.yml": config, ...files } = SQL;
    const folder = repository(files);
    writeInto(folder, { "knockon.yml": `namespace: postgres://warehouse:5432\n${config}` });
    expect(await against(folder)).toEqual(expected("pass"));
    writeInto(folder, { "stg/orders.sql": edited(SQL, NET)["stg/orders.sql"] });
    expect(await against(folder)).toEqual(NET_BLOCKS);
  });

  test("a new version of a submodule does not pass for no change", async () => {
    const { "stg/orders.sql": orders, ...rest } = SQL;
    const folder = repository(rest);
    git(folder, "submodule", "add", "-q", repository({ "orders.sql": orders }), "shared");
    commit(folder);
    expect(await against(folder)).toEqual(expected("pass"));
    writeInto(folder, { "shared/orders.sql": orders.replace("'paid'", "'sent'") });
    commit(join(folder, "shared"));
    expect(await against(folder)).toEqual(
      expected("block", ["unreadable orders"], { possible: "revenue board regions notes" }),
    );
  });
});

describe("bad input never passes", () => {
  test("a missing ref", async () => {
    expect(await refusal(repository(SQL), { base: "mian" })).toMatch(/^no-such-ref: "mian".*git fetch/);
  });

  test("a shallow clone", async () => {
    const origin = repository(SQL);
    writeInto(origin, edited(SQL, NET));
    commit(origin);
    const clone = scratchFolder();
    git(clone, "clone", "-q", "--depth=1", `file://${origin}`, ".");
    expect(await refusal(clone, { base: "HEAD~1" })).toMatch(/^shallow-clone: .*--unshallow/);
  });

  test("no repository", async () => {
    expect(await refusal(scratchFolder(SQL), { base: "main" })).toMatch(/^no-repository: .*give a folder/);
  });

  test("a name that is both a ref and a folder", async () => {
    const folder = repository(SQL);
    git(folder, "branch", "stg");
    expect(await refusal(folder, { base: "stg" })).toMatch(/^ambiguous-base: .*\.\/stg/);
    expect(await refusal(folder, { base: "stg^0" })).toBe("pass");
  });

  test("code that git ignores", async () => {
    const folder = repository({ ".gitignore": "built", ...under("built", SQL) });
    expect(await refusal(folder, { base: "main", path: "built" })).toMatch(/^empty-base: git ignores built/);
  });

  test("a project that has moved", async () => {
    const folder = repository(under("old", SQL));
    renameSync(join(folder, "old"), join(folder, "new"));
    expect(await refusal(folder, { base: "main", path: "new" })).toMatch(/^empty-base: .*may have moved/);
  });

  test.each([
    ["an empty folder", {}, ".", /^empty-base/],
    [
      "a folder whose SQL does not parse",
      { "a.sql": "create table a as select from from (" },
      ".",
      /^unparsed-base: .*a\.sql:1/,
    ],
    [
      "a broken knockon.yml",
      { ...SQL, "knockon.yml": "assets: [" },
      ".",
      /^bad-config: The base .* cannot be read/,
    ],
    [
      "a manifest that is cut off",
      {
        "manifest.json":
          '{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"}, "nodes": {',
      },
      "manifest.json",
      /^[a-z-]+: The base .* cannot be read/,
    ],
    [
      "a file that is no manifest",
      { "manifest.json": "<html>" },
      "manifest.json",
      /^[a-z-]+: The base .* cannot be read/,
    ],
  ])("%s as the base", async (_, files, path, message) => {
    expect(await refusal(scratchFolder(SQL), { base: join(scratchFolder(files), path) })).toMatch(message);
  });

  test("the code itself as the base, no base, and no such code", async () => {
    const folder = scratchFolder(SQL);
    expect(await refusal(folder, { base: "." })).toMatch(/^bad-option: .*very code/);
    expect(await refusal(folder, {})).toMatch(/^bad-option: No base/);
    expect(await refusal(folder, { base: "main", path: "nowhere" })).toMatch(/^no-such-path/);
  });
});

describe("a folder", () => {
  test("inside the project is not read as part of it", async () => {
    expect(await against(scratchFolder({ ...edited(SQL, NET), ...under("before", SQL) }), "before")).toEqual(
      NET_BLOCKS,
    );
  });

  test("shares the knockon.yml that is above both", async () => {
    const { "knockon.yml": config, ...files } = SQL;
    const folder = scratchFolder({
      "knockon.yml": config,
      ...under("old", files),
      ...under("new", edited(files, NET)),
    });
    expect(await against(folder, "old", "new")).toEqual(NET_BLOCKS);
  });

  test("may be one file, for one file", async () => {
    const folder = scratchFolder({ ...edited(SQL, NET), "orders.old.sql": SQL["stg/orders.sql"] });
    expect(await against(folder, "orders.old.sql", "stg/orders.sql")).toEqual(NET_BLOCKS);
  });

  test("is read in the dialect that is guessed for the new code", async () => {
    const files = {
      "a.sql": "create table a as select x from t;",
      "b.sql": "create table b as select x from a;",
    };
    const next = edited(files, {
      "b.sql": ["select x", "select x, x::variant:id as id, iff(x > 0, 1, 0) as y"],
    });
    expect(await against(scratchFolder(next), scratchFolder(files))).toMatchObject({
      changes: [expect.stringMatching(/^add b.id/i), expect.stringMatching(/^add b.y/i)],
    });
  });
});

/** As dbt would have compiled a project of `stg_orders` and `revenue`. */
function manifestOf(net: string, columns = "day") {
  const model = (name: string, raw: string, code: string, parents: string[], meta = {}) => ({
    ...{ resource_type: "model", name, package_name: "shop", original_file_path: `models/${name}.sql`, meta },
    ...{
      database: "db",
      schema: "prod",
      relation_name: `"db"."prod"."${name}"`,
      raw_code: raw,
      compiled_code: code,
    },
    ...{ config: { materialized: "table" }, depends_on: { nodes: parents } },
  });
  const staged = `select ${columns}, ${net} as net from db.raw.orders`;
  const summed = (table: string) => `select day, sum(net) as net from ${table} group by day`;
  const nodes = {
    "model.shop.stg_orders": model("stg_orders", staged, staged, []),
    "model.shop.revenue": model(
      "revenue",
      summed("{{ ref('stg_orders') }}"),
      summed('"db"."prod"."stg_orders"'),
      ["model.shop.stg_orders"],
      { owner: "finance", tier: "critical" },
    ),
  };
  const metadata = {
    dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
    adapter_type: "postgres",
    project_name: "shop",
  };
  const files = Object.fromEntries(
    Object.values(nodes).map((node) => [node.original_file_path, node.raw_code]),
  );
  files["models/schema.yml"] = "models: [{ name: revenue, meta: { owner: finance, tier: critical } }]";
  return {
    manifest: JSON.stringify({ metadata, nodes }),
    files: { ...files, "dbt_project.yml": "name: shop" },
  };
}

describe("dbt", () => {
  const [old, next] = [manifestOf("amount - discount"), manifestOf("amount + discount")];
  const BLOCKS = expected("block", ["values stg_orders.net"], { changes: "revenue" });

  test.each([
    ["ignored by git", { ".gitignore": "target" }],
    ["committed", {}],
  ])("a stale manifest that is %s hides no edit", async (_, more) => {
    const folder = repository({ ...old.files, ...more, "target/manifest.json": old.manifest });
    writeInto(folder, next.files);
    expect(await against(folder)).toEqual(BLOCKS);
  });

  test("a fresh manifest that git ignores is not taken for the base's", async () => {
    const folder = repository({ ...old.files, ".gitignore": "target" });
    writeInto(folder, { ...next.files, "target/manifest.json": next.manifest });
    expect(await against(folder)).toEqual(BLOCKS);
  });

  test.each([
    ["was never compiled", next.files, "state/manifest.json"],
    ["has been compiled", { ...next.files, "target/manifest.json": next.manifest }, "state"],
    [
      "has the base as its own manifest",
      { ...next.files, "target/manifest.json": old.manifest },
      "target/manifest.json",
    ],
  ])("an earlier manifest is the base of a project that %s", async (_, files, base) => {
    expect(await against(scratchFolder({ ...files, "state/manifest.json": old.manifest }), base)).toEqual(
      BLOCKS,
    );
  });

  test("one manifest is the base of another", async () => {
    const folder = scratchFolder({ "old.json": old.manifest, "new.json": next.manifest });
    expect(await against(folder, "old.json", "new.json")).toEqual(BLOCKS);
  });

  test("a catalog from before the change does not keep a dropped column alive", async () => {
    const columns = Object.fromEntries(
      ["day", "net"].map((name, index) => [name, { name, index, type: "integer" }]),
    );
    const metadata = { dbt_schema_version: "https://schemas.getdbt.com/dbt/catalog/v1.json" };
    const catalog = JSON.stringify({
      metadata,
      nodes: { "model.shop.stg_orders": { metadata: {}, columns } },
      sources: {},
    });
    const folder = scratchFolder({
      ...under("old", { "manifest.json": old.manifest, "catalog.json": catalog }),
      ...under("new", {
        "manifest.json": manifestOf("amount - discount", "id").manifest,
        "catalog.json": catalog,
      }),
    });
    expect(await against(folder, "old", "new")).toEqual(
      expected("block", ["add stg_orders.id", "drop stg_orders.day"], { breaks: "revenue" }),
    );
  });

  test("a macro changed in a repository, checked from a folder of models", async () => {
    const { "knockon.yml": _, ...files } = DBT;
    const folder = repository(under("dbt", files));
    writeInto(join(folder, "dbt"), edited(files, MACRO));
    expect(outline(await checkIn(join(folder, "dbt/models"), { base: "main", dialect: "postgres" }))).toEqual(
      MACRO_BLOCKS,
    );
  });

  test("another version of a package does not pass for no change", async () => {
    const packages = "packages:\n  - { package: example/tools, version: 1.0.0 }\n";
    const folder = repository({ ...DBT, "packages.yml": packages, ".gitignore": "dbt_packages" });
    writeInto(folder, { "packages.yml": packages.replace("1.0.0", "2.0.0") });
    const { verdict, gaps } = await checkIn(folder, { base: "main" });
    expect([verdict, gaps.map(({ code }) => code)]).toEqual([
      "warn",
      expect.arrayContaining(["unseen-change"]),
    ]);
  });
});
