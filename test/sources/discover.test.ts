import { symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { discover } from "../../src/sources/discover.js";
import { decodeText } from "../../src/sources/files/decode.js";
import { catalogOf, discoverIn, folderOf, manifestOf, node, observe, write } from "./support.js";

const SQL = "create table b as select x from a";
const MANIFEST = manifestOf([node("model.orders", { sql: "select 1 as id" })]);
const DBT = {
  "dbt_project.yml": "name: shop",
  "models/orders.sql": "select {{ 1 }}",
  "target/manifest.json": MANIFEST,
};
const pathsOf = ({ documents }) => documents.map(({ path }) => path);
const formatsOf = ({ documents }) => documents.map(({ format }) => format);

describe("what a folder yields", () => {
  test.each([
    {
      name: "SQL by extension, in any case",
      files: { "a.SQL": SQL, "b.ddl": SQL },
      found: ["a.SQL", "b.ddl"],
    },
    {
      name: "SQL by content, and not prose",
      files: { a: SQL, "b.txt": "Create a table for each day." },
      found: ["a"],
      passedOver: 1,
    },
    {
      name: "nothing from tools' folders or a virtualenv",
      files: {
        "a.sql": SQL,
        ".git/b.sql": SQL,
        "node_modules/c.sql": SQL,
        "env/pyvenv.cfg": "",
        "env/d.sql": SQL,
        "._a.sql": "\0",
      },
      found: ["a.sql"],
    },
    {
      name: "no web app's manifest",
      files: { "a.sql": SQL, "manifest.json": { name: "app" } },
      found: ["a.sql"],
      passedOver: 1,
    },
    {
      name: "a dbt project as its manifest alone",
      files: {
        ...DBT,
        "target/compiled/shop/orders.sql": SQL,
        "dbt_packages/p/dbt_project.yml": "",
        "prod/manifest.json": MANIFEST,
      },
      found: ["target/manifest.json"],
    },
    {
      name: "plain SQL that lives beside dbt's folders",
      files: { ...DBT, "ddl/raw.sql": SQL },
      found: ["ddl/raw.sql", "target/manifest.json"],
    },
    {
      name: "dbt's folders under other names",
      files: {
        "dbt_project.yml":
          'model-paths:\n  - transform # ours\nmacro-paths: ["m", \'n\']\ntarget-path: "out"\n',
        "transform/a.sql": SQL,
        "n/a.sql": SQL,
        "out/manifest.json": MANIFEST,
      },
      found: ["out/manifest.json"],
    },
    {
      name: "a target folder copied out of its project",
      files: { "x/manifest.json": MANIFEST, "x/compiled/a.sql": SQL },
      found: ["x/manifest.json"],
    },
    {
      name: "a manifest under any name, with sorted keys",
      files: { "prod.json": { child_map: { pad: "x".repeat(40_000) }, ...MANIFEST } },
      found: ["prod.json"],
    },
    {
      name: "one manifest, plain and gzipped",
      files: { "manifest.json": MANIFEST, "manifest.json.gz": gzipSync(JSON.stringify(MANIFEST)) },
      found: ["manifest.json"],
    },
    {
      name: "nothing that is excluded",
      files: {
        "knockon.yml": "exclude: old\nsources:\n  - { path: m, exclude: ['*_tmp.sql', m/x] }",
        "m/old/a.sql": SQL,
        "m/a_tmp.sql": SQL,
        "m/x/a.sql": SQL,
        "m/a.sql": SQL,
        "b_tmp.sql": SQL,
      },
      found: ["b_tmp.sql", "knockon.yml", "m/a.sql"],
    },
  ])("$name", async ({ files, found, passedOver = 0 }) => {
    const discovery = await discoverIn(folderOf(files), ["."], { dialect: "postgres" });
    expect(pathsOf(discovery)).toEqual(found.map((path) => `./${path}`));
    expect(discovery.passedOver).toBe(passedOver);
  });

  test("each file once, through looping, doubled and broken links", async () => {
    const root = folderOf({ "p/m/a.sql": SQL, "shared/b.sql": SQL, "other.sql": SQL });
    const links = { "m/loop": "..", again: "m", broken: "none", self: "self", up: "..", shared: "../shared" };
    for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, "p", path));
    const project = join(root, "p");
    expect(pathsOf(await discoverIn(project))).toEqual(["./m/a.sql", "./shared/b.sql"]);
    expect(pathsOf(await discoverIn(project, ["again", "shared"]))).toEqual(["./m/a.sql", "./shared/b.sql"]);
  });

  test("another manifest in a dbt project, when its own folder is scanned", async () => {
    const root = folderOf({ ...DBT, "prod/manifest.json": MANIFEST });
    expect(pathsOf(await discoverIn(root, ["prod"]))).toEqual(["./prod/manifest.json"]);
  });

  test("a warning when a model is newer than its manifest", async () => {
    const root = folderOf(DBT);
    expect((await discoverIn(root)).notices).toEqual([]);
    utimesSync(join(root, "target/manifest.json"), 0, 0);
    expect((await discoverIn(root)).notices).toMatchObject([{ code: "stale-dbt-manifest" }]);
  });

  test("with no path, the configured sources, globs included", async () => {
    const config = "sources: [m, 'q/*/v*.sql']";
    const root = folderOf({
      "knockon.yml": config,
      "m/a.sql": SQL,
      "q/x/v1.sql": SQL,
      "q/x/old.sql": SQL,
      "n/b.sql": SQL,
    });
    expect(pathsOf(await discoverIn(root, [], { cwd: join(root, "n") }))).toEqual([
      "./knockon.yml",
      "./m/a.sql",
      "./q/x/v1.sql",
    ]);
  });
});

describe("a document's identity", () => {
  test.each([
    { name: "with no config", files: {}, path: "./models/a.sql" },
    { name: "in a named project", files: { "knockon.yml": "project: shop" }, path: "shop:models/a.sql" },
  ])("is the same however it is reached, $name", async ({ files, path }) => {
    const root = folderOf({ ...files, "models/a.sql": SQL });
    const ways = [
      [root, "."],
      [root, "models/"],
      [root, "models/../models/a.sql"],
      [join(root, "models"), "."],
      [folderOf(), join(root, "models/a.sql")],
    ];
    const seen = new Set();
    for (const [cwd, given] of ways) {
      const { documents } = await discover([given], { cwd, home: root, dialect: "postgres" });
      seen.add(
        documents
          .filter(({ format }) => format !== "config")
          .map((found) => `${found.path} ${found.fingerprint}`)
          .join(),
      );
    }
    expect([...seen]).toEqual([expect.stringContaining(`${path} `)]);
  });

  test.each([
    ".",
    "target",
    "target/manifest.json",
    "target/catalog.json",
    "models",
    "models/orders.sql",
    "dbt_project.yml",
  ])("of a dbt project reached by %s is its manifest", async (given) => {
    const root = folderOf({ ...DBT, "target/catalog.json": catalogOf({ "model.orders": ["id"] }) });
    const [{ fingerprint }] = (await discoverIn(root)).documents;
    expect((await discoverIn(root, [given])).documents).toMatchObject([
      { path: "./target/manifest.json", fingerprint },
    ]);
  });

  test("of another project is outside this one's scopes", async () => {
    const root = folderOf({ "a/knockon.yml": "", "a/x.sql": SQL, "ab/knockon.yml": "", "ab/x.sql": SQL });
    const [first, second] = [await discoverIn(root, ["a"]), await discoverIn(root, ["ab"])];
    const within = (paths) => paths.filter((path) => first.scopes.some((scope) => path.startsWith(scope)));
    expect(within(pathsOf(first))).toEqual(["./a/knockon.yml", "./a/x.sql"]);
    expect(within(pathsOf(second))).toEqual([]);
  });

  test("from before its project had a name is in scope", async () => {
    const root = folderOf({ "knockon.yml": "project: shop", "m/a.sql": SQL });
    expect((await discoverIn(root, ["m"])).scopes).toEqual(["./m/", "shop:m/"]);
  });

  test("keeps, while its fingerprint follows the text and the settings", async () => {
    const root = folderOf({ "a.sql": SQL });
    const prints = new Set();
    for (const files of [
      {},
      { "a.sql": `${SQL} ` },
      { "knockon.yml": "default_schema: x" },
      { "knockon.yml": "default_schema: x # same" },
    ]) {
      write(root, files);
      prints.add((await discoverIn(root, ["a.sql"], { dialect: "pg" })).documents[0].fingerprint);
    }
    expect(prints.size).toBe(3);
  });
});

describe("settings", () => {
  const config = `dialect: postgres
sources:
  - { path: m, namespace: "snowflake://acme", dialect: snowflake, default_database: dw, default_schema: core, environment: dev }
  - { path: m/bare, dialect: snowflake, default_schema: mart, select_defines_table: true }`;

  test.each([
    [
      "m/x/a.sql",
      {
        environment: "dev",
        sql: {
          dialect: "snowflake",
          namespace: "snowflake://acme",
          defaultDatabase: "dw",
          defaultSchema: "core",
          file: "m/x/a.sql",
        },
      },
    ],
    ["m/bare/orders.sql", { sql: { target: { namespace: "snowflake", name: "MART.ORDERS" } } }],
    ["m/bare/fin.orders.sql", { sql: { target: { name: "FIN.ORDERS" } } }],
    ["elsewhere/a.sql", { sql: { dialect: "postgres", namespace: "postgres" } }],
  ])("of %s come from the source that holds it", async (path, expected) => {
    const root = folderOf({ "knockon.yml": config, [path]: "select 1" });
    expect(await observe(folderOf(), [join(root, path)])).toMatchObject([expected]);
  });
});

describe("with no dialect", () => {
  const SNOWFLAKE =
    "create or replace transient table t as select v:a::string from s, lateral flatten(input => v) qualify iff(a, 1, 0) = 1";

  test("one guess serves all the files, and is announced", async () => {
    const discovery = await discoverIn(folderOf({ "a.sql": SQL, "b.sql": SNOWFLAKE }));
    expect(formatsOf(discovery)).toEqual(["sql:snowflake", "sql:snowflake"]);
    expect(discovery.notices).toMatchObject([
      { code: "dialect-guessed", message: expect.stringContaining("snowflake") },
    ]);
  });

  test.each([
    { name: "a file scanned again", path: "m/a.sql", sql: SNOWFLAKE },
    { name: "a new file among known ones", path: "m/new.sql", sql: SNOWFLAKE },
    { name: "a file elsewhere that shows no dialect", path: "n/new.sql", sql: SQL },
  ])("$name stays in the stored one", async ({ path, sql }) => {
    const stored = [{ path: "./m/a.sql", format: "sql:redshift" }];
    expect(formatsOf(await discoverIn(folderOf({ [path]: sql }), [path], { stored }))).toEqual([
      "sql:redshift",
    ]);
  });

  test.each([
    [".", ["sql:snowflake", "sql:snowflake"]],
    ["b.sql", ["sql:ansi"]],
  ])("files that showed none move with new evidence only when all are scanned: %s", async (path, formats) => {
    const stored = [{ path: "./a.sql", format: "sql:ansi" }];
    expect(
      formatsOf(await discoverIn(folderOf({ "a.sql": SQL, "b.sql": SNOWFLAKE }), [path], { stored })),
    ).toEqual(formats);
  });

  test("plain SQL joins the dbt project beside it", async () => {
    expect(formatsOf(await discoverIn(folderOf({ ...DBT, "ddl/a.sql": SQL })))).toEqual([
      "sql:postgres",
      "dbt:postgres",
    ]);
  });
});

describe("bad input", () => {
  const cut = (json) => JSON.stringify(json).slice(0, -20);
  test.each([
    { name: "a missing path", files: {}, paths: ["x"], error: /no file or folder at x/ },
    {
      name: "an address, without its password",
      files: {},
      paths: ["oracle://me:secret@db/x"],
      error: /^Cannot scan an address that starts oracle:\/\/\. knockon connects/,
    },
    {
      name: "a file of another kind",
      files: { "a.csv": "a,b" },
      paths: ["a.csv"],
      error: /a\.csv is of no kind.*knockon reads/,
    },
    {
      name: "a folder with nothing to read",
      files: { "a.csv": "a,b" },
      error: /Found nothing to read in this folder/,
    },
    { name: "no path and no config", files: {}, paths: [], error: /knockon init/ },
    {
      name: "a configured source that is missing",
      files: { "knockon.yml": "sources:\n  - gone" },
      paths: [],
      error: /knockon\.yml:2: there is no file/,
    },
    {
      name: "a dbt project whose YAML is broken",
      files: { "dbt_project.yml": "name: [a", "models/a.sql": SQL },
      error: /dbt_project\.yml is not valid YAML/,
    },
    {
      name: "a cut-off manifest",
      files: { "manifest.json": cut(MANIFEST) },
      error: /manifest\.json is cut off.*dbt compile/,
    },
    {
      name: "an empty manifest",
      files: { ...DBT, "target/manifest.json": "" },
      error: /manifest\.json is cut off/,
    },
    {
      name: "a cut-off gzip",
      files: { "manifest.json.gz": gzipSync(JSON.stringify(MANIFEST)).subarray(0, -12) },
      error: /cannot be unzipped/,
    },
    {
      name: "a cut-off catalog",
      files: { "manifest.json": MANIFEST, "catalog.json": '{"meta' },
      error: /catalog\.json is cut off.*dbt docs generate/,
    },
    { name: "a catalog alone", files: { "catalog.json": catalogOf({}) }, error: /without the dbt manifest/ },
    {
      name: "a binary file called .sql",
      files: { "a.sql": Buffer.from("PGDMP\x01\x0e\0\x04\b\x01\x01\0\0\0\0") },
      paths: ["a.sql"],
      error: /a\.sql is of no kind/,
    },
  ])("$name", async ({ files, paths, error }) => {
    await expect(observe(folderOf(files), paths)).rejects.toMatchObject({
      name: "KnockonError",
      message: expect.stringMatching(error),
    });
  });

  test("an emptied folder is scanned, so that what it held goes", async () => {
    const stored = [{ path: "./a.sql", format: "sql:postgres" }];
    expect(await discoverIn(folderOf(), ["."], { stored })).toMatchObject({ documents: [], scopes: ["./"] });
  });
});

describe("encodings", () => {
  const utf16 = (text) => Buffer.from(text, "utf16le");
  const ENCODINGS = {
    "UTF-8 with a BOM": (text) => Buffer.from(`\uFEFF${text}`),
    "UTF-16LE with a BOM": (text) => utf16(`\uFEFF${text}`),
    "UTF-16BE with a BOM": (text) => utf16(`\uFEFF${text}`).swap16(),
    "UTF-16LE": utf16,
    "UTF-16BE": (text) => utf16(text).swap16(),
    "Windows-1252": (text) => Buffer.from(text.replaceAll("€", "\x80"), "latin1"),
    CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    "gzipped UTF-16": (text) => gzipSync(utf16(text)),
  };
  const texts = {
    "größe.sql": 'select "größe €"\nfrom café\n',
    "knockon.yml": "dialect: postgres\nassets:\n  - match: café\n    owner: größe €\n",
    "manifest.json": JSON.stringify(
      manifestOf([node("model.café", { sql: 'select 1 as "größe €"' })]),
      null,
      1,
    ),
  };

  test.each(Object.entries(ENCODINGS))(
    "SQL, YAML and JSON in %s read like clean files",
    async (_, encode) => {
      const encoded = Object.fromEntries(Object.entries(texts).map(([path, text]) => [path, encode(text)]));
      const clean = await observe(folderOf(texts));
      expect(clean.map(({ type }) => type)).toEqual(["job", "rule", "dataset", "job"]);
      expect(await observe(folderOf(encoded))).toEqual(clean);
    },
  );

  test("a stray Windows byte leaves UTF-8 names whole", () => {
    expect(decodeText(Buffer.concat([Buffer.from([0x92]), Buffer.from(" größe")]))).toBe("’ größe");
  });
});
