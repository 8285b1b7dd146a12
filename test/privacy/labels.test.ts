import { describe, expect, test } from "vitest";
import { labelsOfMeta, labelsOfTag, suggestedLabel } from "../../src/analysis/privacy/vocabulary.js";
import { runEvent, scanned, writeInto } from "../support/workspace.js";

const SHOP = {
  "users.sql": "create table raw.users (id int, email text, nickname text, phone text);",
  "stage.sql": "create table stage.users as select id, lower(email) as email, nickname from raw.users;",
  "list.sql": "create table mart.list as select email as contact from stage.users;",
  "keys.sql": "create table mart.keys as select md5(email) as key from stage.users;",
};
const CLASSIFIED = "classifications:\n  - { match: raw.users, columns: email, label: PII }\n";
const shop = (config = CLASSIFIED, files = {}) => scanned({ ...SHOP, ...files, "knockon.yml": config });
const statuses = ({ copies }) => Object.fromEntries(copies.map((copy) => [copy.dataset, copy.status]));
const sourcesOf = ({ sources }) =>
  sources.map(
    ({ dataset, column, classifications }) =>
      `${dataset}.${column} ${classifications.map((each) => `${each.label}/${each.from}`)}`,
  );
const OWNER = { by: "marketing", reason: "consent is on file" };

test.each([
  ["pii", ["pii"]],
  ["contains_pii", ["pii"]],
  ["PII.Email", ["pii"]],
  ["classification=Restricted", ["restricted"]],
  ["pii=false", ["public"]],
  ["non-pii", ["public"]],
  ["no_pii", ["public"]],
  ["daily", []],
  ["graphics", []],
  ["domain=sales", []],
])("the tag %s", (tag, labels) => expect(labelsOfTag(tag)).toEqual(labels));

test.each([
  [{ contains_pii: true }, ["pii"]],
  [{ pii: false }, ["public"]],
  [{ pii_type: "email" }, ["pii"]],
  [{ dataClassification: ["Confidential", "gdpr"] }, ["confidential", "gdpr"]],
  [{ knockon: { classification: "c4" } }, ["c4"]],
  [{ sensitivity: null, owner: "finance", pii: {} }, []],
])("the meta %j", (meta, labels) => expect(labelsOfMeta(meta)).toEqual(labels));

test("names suggest a label for a value, and not for a fact about one", () => {
  const values = ["EMAIL", "customerEmail", "email_address", "phone_2", "last_name", "contact.email", "iban"];
  const others = ["has_email", "email_count", "email_id", "product_name", "name", "microphone", "email_hash"];
  expect([...values, ...others].filter(suggestedLabel)).toEqual(values);
});

describe("sources", () => {
  test("a suggestion is marked, and a copy of a source is no source itself", async () => {
    const { knockon } = await shop();
    const all = await knockon.privacy();
    expect(sourcesOf(all)).toEqual(["raw.users.email pii/rule", "raw.users.phone pii/name"]);
    expect(all.sources.map(({ suggested }) => suggested)).toEqual([false, true]);
    expect(statuses(all)).toEqual({
      "stage.users": "inferred",
      "mart.list": "inferred",
      "mart.keys": "inferred",
    });
    expect(sourcesOf(await knockon.privacy(undefined, { declaredOnly: true }))).toEqual([
      "raw.users.email pii/rule",
    ]);
    expect(await knockon.privacy(undefined, { exposure: ["hashed"] })).toMatchObject({
      hidden: 2,
      copies: [{ column: "key" }],
    });
  });

  test("with no config, copies are only suggested, and any column can be traced by name", async () => {
    const { knockon } = await scanned(SHOP);
    expect(statuses(await knockon.privacy())["mart.list"]).toBe("suggested");
    expect(statuses(await knockon.privacy("raw.users.nickname"))).toEqual({ "stage.users": "unclassified" });
  });

  test("a dataset gives the columns that inherit a label", async () => {
    const { knockon } = await shop();
    const { sources, copies } = await knockon.privacy("stage.users");
    expect(sources).toMatchObject([
      { column: "email", classifications: [{ label: "pii", inherited: true }] },
    ]);
    expect(copies).toHaveLength(2);
  });

  test("an empty answer says why, and a misspelt rule is pointed out", async () => {
    const config =
      "classifications:\n  - { match: raw.users, columns: emial, label: pii }\n  - { match: raw.usres, label: pii }\nretention: [{ match: row.*, keep: 1y }]\n";
    const { knockon } = await shop(config);
    const { gaps } = await knockon.privacy(undefined, { declaredOnly: true });
    expect(gaps.map(({ code, at }) => [code, at?.line])).toEqual([
      ["nothing-classified", undefined],
      ["idle-rule", 2],
      ["idle-rule", 3],
      ["idle-rule", 4],
    ]);
  });

  test("globs, whole tables, and `public`", async () => {
    const { knockon } = await shop(`classifications:
      - { match: raw.*, columns: "*name", label: phi }
      - { match: raw.users, columns: [phone, email], label: public }
      - { match: [stage.users], columns: email, label: public }
      - { match: mart.keys, label: secret }`);
    expect(sourcesOf(await knockon.privacy())).toEqual([
      "mart.keys.key secret/rule",
      "raw.users.nickname phi/rule",
    ]);
  });

  test("tags in events, with a schema or without, do not hide each other", async () => {
    const { knockon } = await scanned({});
    const tags = (field) => ({ tags: [{ key: "pii", value: "true", field }] });
    const schema = { fields: [{ name: "a" }, { name: "b" }] };
    await knockon.ingest([
      runEvent(
        "load",
        [],
        [
          { name: "one", facets: { schema, tags: tags("a") } },
          { name: "two", facets: { schema } },
        ],
      ),
      runEvent("classify", [{ name: "two", facets: { tags: tags("b") } }], [], {
        run: 2,
        time: "2024-05-02T00:00:00Z",
      }),
    ]);
    expect(sourcesOf(await knockon.privacy())).toEqual(["one.a pii/tag", "two.b pii/tag"]);
  });

  test("dbt's meta and tags", async () => {
    const model = (name, sql, rest) => ({
      ...{
        resource_type: "model",
        unique_id: `model.p.${name}`,
        name,
        alias: name,
        schema: "s",
        database: "d",
      },
      ...{ compiled_code: sql, config: { materialized: "table" }, ...rest },
    });
    const columns = {
      a: { name: "a", meta: { contains_pii: true } },
      b: { name: "b", config: { tags: ["phi"] } },
    };
    const nodes = {
      "model.p.one": model("one", "select 1 as a, 2 as b, 3 as c", {
        columns,
        tags: ["pii"],
        meta: { retention_days: 30 },
      }),
      "model.p.two": model("two", "select a, c from d.s.one", { meta: { retention: "1y" } }),
    };
    const metadata = {
      dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
      adapter_type: "postgres",
    };
    const { knockon } = await scanned({
      "target/manifest.json": JSON.stringify({ metadata, nodes, sources: {} }),
    });
    const privacy = await knockon.privacy();
    expect(sourcesOf(privacy)).toEqual(["d.s.one.a pii/meta", "d.s.one.b phi/tag"]);
    expect(privacy.retention).toMatchObject([
      { dataset: "d.s.two", columns: ["a"], retention: "1y", sourceRetention: "30d" },
    ]);
  });
});

describe("decisions", () => {
  test("a label is inferred until it is confirmed, which survives a rescan and can be withdrawn", async () => {
    const { knockon, folder } = await shop();
    await knockon.label("mart.list.contact", { decision: "confirm", ...OWNER });
    writeInto(folder, {
      "list.sql": "create table mart.list as select trim(email) as contact from stage.users;",
    });
    await knockon.scan(["."], { dialect: "postgres" });
    expect(statuses(await knockon.privacy())).toMatchObject({
      "stage.users": "inferred",
      "mart.list": "confirmed",
    });
    await knockon.label("mart.list.contact", { decision: "withdraw", ...OWNER });
    expect(statuses(await knockon.privacy())["mart.list"]).toBe("inferred");
  });

  test("an exception covers one column unless it says more", async () => {
    const { knockon } = await shop();
    await knockon.label("stage.users.email", { decision: "exception", ...OWNER });
    expect(statuses(await knockon.privacy())).toMatchObject({
      "stage.users": "exception",
      "mart.list": "inferred",
    });
    await knockon.label("stage.users.email", { decision: "exception", downstream: true, ...OWNER });
    expect(statuses(await knockon.privacy())["mart.list"]).toBe("exception");
  });

  test("an exception lapses when the copy comes to show more, or its date passes", async () => {
    const config = `${CLASSIFIED}exceptions:\n  - { match: mart.list, reason: a trial, until: 2020-01-01 }\n`;
    const { knockon, folder } = await shop(config);
    await knockon.label("mart.keys.key", { decision: "exception", ...OWNER });
    writeInto(folder, { "keys.sql": "create table mart.keys as select email as key from stage.users;" });
    await knockon.scan(["."], { dialect: "postgres" });
    expect(
      (await knockon.privacy()).copies.slice(1).map(({ status, decision }) => [status, decision.lapsed]),
    ).toEqual([
      ["inferred", "it was given while the copy was hashed"],
      ["inferred", "it ran out on 2020-01-01"],
    ]);
  });

  test("a suggestion can be confirmed or turned down", async () => {
    const { knockon } = await scanned(SHOP);
    await knockon.label("raw.users.email", { decision: "confirm", ...OWNER });
    await knockon.label("raw.users.phone", { decision: "exception", ...OWNER });
    expect(sourcesOf(await knockon.privacy())).toEqual(["raw.users.email pii/owner"]);
  });

  test.each([
    ["raw.users.id", { decision: "confirm" }, /holds no value of a classified column/],
    ["mart.list", { decision: "confirm" }, /is a dataset/],
    ["mart.list.contact", { decision: "exception", until: "2020-01-01" }, /run out already/],
    ["mart.list.contact", { decision: "maybe" }, /confirm, exception, withdraw/],
  ])("%s %j is refused", async (asset, options, message) => {
    await expect((await shop()).knockon.label(asset, { ...OWNER, ...options })).rejects.toThrow(message);
  });
});

test("copies that outlive their source are shown, hashed ones too, but not views", async () => {
  const { knockon } = await shop(
    `${CLASSIFIED}retention:
      - { match: raw.users, keep: 90d }
      - { match: stage.*, keep: P3M }
      - { match: mart.keys, keep: forever }`,
    { "view.sql": "create view mart.shown as select email from raw.users;" },
  );
  const { retention } = await knockon.privacy();
  expect(retention.map(({ dataset, finding }) => `${dataset} ${finding}`)).toEqual([
    "mart.keys longer",
    "mart.list unstated",
  ]);
  await expect(shop("retention:\n  - { match: a, keep: soon }\n")).rejects.toThrow(
    /knockon.yml:2.*length of time/,
  );
});

test("among equals, impact puts first the consumer that holds sensitive data", async () => {
  const { knockon } = await shop(CLASSIFIED, {
    "a.sql": "create table mart.a as select length(email) n from stage.users;",
  });
  const { affected } = await knockon.impact("stage.users.email");
  expect(affected.map(({ dataset, scoreReasons }) => [dataset, scoreReasons[2]?.reason])).toEqual([
    ["mart.keys", "holds hashed pii"],
    ["mart.list", "holds readable pii"],
    ["mart.a", undefined],
  ]);
});
