import { readdirSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { describe, expect, test } from "vitest";
import { createEmitter } from "../../src/emit/index.js";
import { corpusPath, corpusText, hasCorpus } from "../support/corpus.js";
import { effectsOf, scanned } from "./scanned.js";
import { folderOf } from "./support.js";

const SHOP = join(import.meta.dirname, "../../examples/shop");
const AWKWARD = {
  "knockon.yml": "dialect: postgres",
  "a.sql": `create table t (a int, b int, "__proto__" int); create table u (c int, d int, e int);
    create table both_sides as select * from t union all select * from u;
    create table unused as with x as (select b from t) select md5("__proto__"::text) as "__proto__" from t;
    create table open_ended as select * from unknown;`,
  "first.sql": "truncate u; insert into u (c) select a from t; update u set d = c + 1 where e > 0",
  "second.sql": "truncate u; insert into u (e) select b from t; select c from u",
  "broken.sql": "create table lost as select a from t where (",
};

const ENVIRONMENTS = {
  "knockon.yml": `dialect: postgres
sources: [prod, { path: dev, environment: dev }]
consumers: [{ name: board, reads: only_dev.b }, { name: draft, environment: dev, reads: v.a }]`,
  "prod/a.sql": "create view v as select a from t; create view w as select a from only_prod",
  "dev/a.sql": "create view v as select b as a from t; create view w as select b from only_dev",
};

test.each([
  { name: "two environments", path: () => folderOf(ENVIRONMENTS), assets: ["only_dev.b", "only_prod.a"] },
  { name: "the demo", path: () => SHOP, assets: ["raw.orders.discount_amount", "raw.orders.is_test"] },
  {
    name: "stars, unions and gaps",
    path: () => folderOf(AWKWARD),
    assets: ["t.a", "t.b", "t.__proto__", "unknown.x"],
  },
  ...(hasCorpus
    ? [
        {
          name: "a dbt project",
          path: () => corpusPath("dbt/jaffle-duckdb-v12"),
          assets: ["stg_orders.subtotal"],
        },
      ]
    : []),
  {
    name: "a BI model, whose fields break one by one",
    path: () =>
      folderOf({
        "a.model.lkml": "explore: t {}\nview: t { sql_table_name: s.t ;; dimension: a {} dimension: b {} }",
      }),
    assets: ["s.t.a"],
  },
  ...(hasCorpus
    ? [{ name: "recorded events", path: () => corpusPath("openlineage/events"), assets: ["cll_source1.a"] }]
    : []),
])("exported events rebuild $name", { timeout: 60_000 }, async ({ path, assets }) => {
  const original = await scanned(path());
  const copy = await scanned(folderOf({ "events.json": await original.exportEvents() }));
  const [before, after] = [await original.export(), await copy.export()];
  const shapeOf = ({ datasets, edges, gaps }) => ({
    datasets: datasets.map(({ namespace, name, kind, tier, owners, columns, freshWithinSeconds }) => ({
      freshWithinSeconds,
      namespace,
      name,
      kind,
      tier,
      owners,
      columns,
    })),
    edges: edges.map(({ from, to, subtype, certainty, star, masking, at }) => ({
      from,
      to,
      subtype,
      certainty,
      star,
      masking,
      at,
    })),
    gaps,
  });
  expect(shapeOf(after)).toEqual(shapeOf(before));
  for (const asset of assets) {
    // Events carry lineage and not usage, so the frequent readers of a log stay behind.
    const all = Object.entries(await effectsOf(original, asset));
    const effects = Object.fromEntries(all.filter(([name]) => !name.startsWith("reader:")));
    expect(effects).not.toEqual({});
    expect(await effectsOf(copy, asset)).toEqual(effects);
  }
});

describe.skipIf(!hasCorpus)("the published schema", () => {
  function faultsIn(events) {
    const ajv = addFormats(new Ajv({ strict: false }));
    const files = [
      "OpenLineage.json",
      ...readdirSync(corpusPath("openlineage/schema/facets")).map((name) => `facets/${name}`),
    ];
    for (const file of files) ajv.addSchema(JSON.parse(corpusText(`openlineage/schema/${file}`)));
    const faults = (url, value) => (ajv.validate(url, value) ? [] : [`${url}: ${ajv.errorsText()}`]);
    return events.flatMap((event) => {
      const holders = [event.run, event.job, event.dataset, event.inputs, event.outputs]
        .flat()
        .filter(Boolean);
      const facets = holders.flatMap((holder) =>
        Object.values({ ...holder.facets, ...holder.inputFacets, ...holder.outputFacets }),
      );
      return [
        ...faults(event.schemaURL, event),
        ...faults(event.schemaURL.split("#")[0], event),
        ...facets.flatMap((facet) => faults(facet._schemaURL, facet)),
      ];
    });
  }

  test("accepts every exported event and facet", { timeout: 60_000 }, async () => {
    const knockon = await scanned(
      SHOP,
      folderOf(AWKWARD),
      corpusPath("dbt/jaffle-duckdb-v12"),
      corpusPath("openlineage/events"),
    );
    const events = JSON.parse(JSON.stringify(await knockon.exportEvents()));
    expect(events.length).toBeGreaterThan(100);
    expect(faultsIn(events)).toEqual([]);
    expect(faultsIn([{ ...events[0], eventTime: "now" }])).not.toEqual([]);
  });

  test("accepts the emitter's events", async () => {
    const events = [];
    const emitter = createEmitter({
      url: "",
      onUndelivered: ({ event }) => events.push(JSON.parse(JSON.stringify(event))),
    });
    const failing = emitter.run({ name: "load", sql: "select 1" }, (run) => {
      run.output({ namespace: "n", name: "t" }, { rows: 1 });
      throw new Error("boom");
    });
    await expect(failing).rejects.toThrow("boom");
    await emitter.flush();
    expect([events.length, faultsIn(events)]).toEqual([2, []]);
  });
});
