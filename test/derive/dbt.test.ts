import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { scan } from "../../src/app/scan.js";
import { catalogOf, folderOf, manifestOf, node, write } from "../sources/support.js";
import { open, picture } from "../store/support.js";

const model = (name, sql, parents = [], config = {}) => node(`model.${name}`, { sql, parents, config });
const [dishes, wines] = ["source.raw.dishes", "source.raw.wines"];
const sources = [node(dishes), node(wines)];
const menu = model("menu", "select d.a, w.b from db.raw.dishes d, db.raw.wines w", [dishes, wines]);

async function project() {
  const [cwd, store] = [folderOf(), await open()];
  return {
    store,
    async build(nodes, catalog = {}) {
      write(cwd, {
        "target/manifest.json": manifestOf([...sources, ...nodes]),
        "target/catalog.json": catalogOf(catalog),
      });
      return { ...(await scan(store, ["target"], { cwd })), ...(await picture(store)) };
    },
  };
}

test.each([
  {
    name: "a ref that is removed",
    after: [model("menu", "select a from db.raw.dishes", [dishes])],
    tables: ["db.raw.dishes -> db.mart.menu"],
  },
  { name: "a model that is deleted", after: [], tables: [] },
  {
    name: "a model that is renamed",
    after: [model("card", "select b from db.raw.wines", [wines])],
    tables: ["db.raw.wines -> db.mart.card"],
  },
])("$name leaves the current graph, and stays in history", async ({ after, tables }) => {
  const { store, build } = await project();
  const before = await build([menu]);
  const asOf = new Date().toISOString();
  await sleep(5);
  expect(await build(after)).toMatchObject({ tables });
  expect((await picture(store, { asOf })).edges).toEqual(before.edges);
});

test("an ephemeral model is passed through once, though the catalog lacks it", async () => {
  const { build } = await project();
  const live = "select id as hive from db.raw.dishes";
  const { direct } = await build(
    [
      model("live", live, [dishes], { materialized: "ephemeral" }),
      model("honey", `with __dbt__cte__live as (${live}) select * from __dbt__cte__live`, ["model.live"]),
    ],
    { [dishes]: ["id"], "model.honey": ["hive"] },
  );
  expect(direct).toEqual([
    "db.mart.live.hive -> db.mart.honey.hive",
    "db.raw.dishes.id -> db.mart.live.hive",
  ]);
});

test("a late catalog expands stars, and only their models are analysed again", async () => {
  const { build } = await project();
  const models = [
    model("all", "select * from db.raw.dishes", [dishes]),
    model("some", "select b from db.raw.wines", [wines]),
  ];
  expect(await build(models)).toMatchObject({ columns: { "db.mart.all": "…" } });
  expect(await build(models, { [dishes]: ["a"] })).toMatchObject({
    columns: { "db.mart.all": "a" },
    analysed: 1,
  });
});

test("a parent that the SQL does not read gets a table-level edge", async () => {
  const { build } = await project();
  const { opaque } = await build([model("menu", "select a from db.raw.dishes", [dishes, wines])]);
  expect(opaque).toEqual(["db.raw.wines.* -> db.mart.menu.*"]);
});

test("a model that can no longer be read keeps its columns and edges, with a gap", async () => {
  const { build } = await project();
  const { direct, columns } = await build([menu]);
  expect(await build([{ ...menu, compiled_code: "select d.a, (( from" }])).toMatchObject({
    direct,
    columns,
    gaps: ["syntax"],
  });
});
