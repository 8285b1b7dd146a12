import { expect, test } from "vitest";
import { termSentence } from "../../src/report/glossary-text.js";
import { impactMarkdown } from "../../src/report/impact-markdown.js";
import { scanned, scratchFolder, writeInto } from "../support/workspace.js";

const FILES = {
  "a.sql": `create table raw.orders (id int, amount int, discount int, tax int);
    create table mart.orders as select id, amount - discount as net, tax from raw.orders;
    create table mart.total as select sum(net) as net, sum(tax) as tax from mart.orders;`,
  "knockon.yml": `dialect: postgres
consumers:
  - { name: filing, kind: report, tier: critical, reads: mart.total.net }
  - { name: tax_board, kind: dashboard, reads: mart.total.tax }
glossary:
  - { term: Net revenue, kind: metric, synonyms: Takings, columns: [mart.orders.net, mart.total.net] }
  - { term: "Tax <b>", columns: mart.orders.tax }
`,
};
const told = ({ terms }) => terms.map((term) => termSentence(term));
const view = (measures) => ({
  "bi/m.model.lkml": 'connection: "w"\ninclude: "*.view"\nexplore: sales {}',
  "bi/sales.view.lkml": `view: sales { sql_table_name: raw.orders ;; measure: count { type: count }\n${measures} }`,
});

test("impact is told in the terms that the change reaches, and where they are shown", async () => {
  const { knockon } = await scanned(FILES);
  expect(told(await knockon.impact("raw.orders.discount"))).toEqual([
    "affects Net revenue, in the report filing (critical)",
  ]);
  const dropped = await knockon.impact("raw.orders.discount", { change: "drop", limit: 1 });
  expect(told(dropped)).toEqual([
    "breaks Net revenue, in the report filing (critical)",
    "holds up Tax <b>, in the dashboard tax_board",
  ]);
  expect([...impactMarkdown(dropped)].join("")).not.toContain("Tax <b>");
  expect(told(await knockon.impact("raw.orders.id"))).toEqual([]);
  expect((await knockon.show("mart.orders.net")).terms).toEqual([{ term: "Net revenue", column: "net" }]);
});

test("a check is told in them too, even when it drops the term's own column", async () => {
  const { knockon, folder } = await scanned(FILES);
  const base = scratchFolder(FILES);
  writeInto(folder, { "a.sql": FILES["a.sql"].replace("amount - discount", "amount") });
  expect(told(await knockon.check({ base }))).toEqual([
    "affects Net revenue, in the report filing (critical)",
  ]);
  writeInto(folder, { "a.sql": FILES["a.sql"].replace("net, tax from", "net from") });
  expect((await knockon.check({ base })).terms).toContainEqual(
    expect.objectContaining({ term: "Tax <b>", effect: "breaks" }),
  );
});

test("a term works as an ASSET, by any spelling or synonym", async () => {
  const { knockon } = await scanned(FILES);
  for (const name of ["Net revenue", "net_revenue", "takings", "term:NetRevenue"])
    expect((await knockon.impact(name)).changes.map(({ dataset }) => dataset)).toEqual([
      "mart.orders",
      "mart.total",
    ]);
  const upstream = await knockon.upstream("Net revenue");
  expect(upstream.upstream).toMatchObject([{ dataset: "raw.orders", columns: ["amount", "discount"] }]);
  expect(upstream.gaps).toMatchObject([{ message: expect.stringContaining("also held in mart.total.net") }]);
  await expect(knockon.glossary({ term: "Net revenu" })).rejects.toThrow(/Did you mean Net revenue/);
});

test.each([
  ["the same formula", "type: sum sql: ${TABLE}.amount - ${TABLE}.discount ;;", undefined],
  ["another input", "type: sum sql: ${TABLE}.amount ;;", 2],
  ["another aggregate", "type: average sql: ${TABLE}.amount - ${TABLE}.discount ;;", 2],
])("a BI measure of a metric's name with %s", async (_, body, definitions) => {
  const { knockon } = await scanned({ ...FILES, ...view(`measure: net_revenue { ${body} }`) });
  const { terms } = await knockon.glossary();
  expect(terms.map(({ name }) => name)).toEqual(["Net revenue", "Tax <b>"]);
  expect(terms[0].columns).toHaveLength(3);
  expect(terms[0].definitions?.length).toBe(definitions);
  expect((await knockon.health({ require: "metric-conflicts=0" })).passed).toBe(!definitions);
});

test("two formulas over the same columns are two definitions, and a lost column is named", async () => {
  const { knockon } = await scanned({
    "a.sql": `${FILES["a.sql"]} create table mart.wrong as select amount + discount as net from raw.orders;`,
    "knockon.yml": FILES["knockon.yml"].replace("mart.total.net] }", "mart.wrong.net, mart.total.gone] }"),
  });
  const { terms, gaps } = await knockon.glossary({ term: "takings" });
  expect(terms[0].definitions.map(({ expression }) => expression)).toEqual([
    "amount - discount",
    "amount + discount",
  ]);
  expect(gaps).toMatchObject([{ code: "unmatched-term", at: { file: "knockon.yml", line: 6 } }]);
  const later = await knockon.glossary({ since: new Date(Date.now() + 60_000) });
  expect(later.terms.flatMap(({ definitions = [] }) => definitions)).toEqual([]);
  expect(later.gaps.map(({ code }) => code)).toContain("narrowed-view");
});

test("dbt gives its metrics, and the terms in its columns' meta", async () => {
  const { knockon } = await scanned({
    "dbt_project.yml": "name: shop\nprofile: shop",
    "models/orders.sql": "select id, amount, day from raw.orders",
    "models/schema.yml": `models:
  - name: orders
    columns: [{ name: id, meta: { term: Order number } }]
semantic_models:
  - name: orders
    model: ref('orders')
    defaults: { agg_time_dimension: day }
    entities: [{ name: id, type: primary }]
    dimensions: [{ name: day, type: time }]
    measures: [{ name: amount, agg: sum }]
metrics:
  - { name: gross_sales, label: Gross takings, type: simple, type_params: { measure: amount } }`,
  });
  expect((await knockon.glossary()).terms).toMatchObject([
    { name: "gross_sales", kind: "metric", synonyms: ["Gross takings"] },
    { name: "Order number", kind: "term" },
  ]);
  expect(told(await knockon.impact("raw.orders.amount"))).toEqual(["affects gross_sales"]);
  expect((await knockon.show("order number")).asset.column).toBe("id");
  expect((await knockon.show("Gross takings")).kind).toBe("metric");
});

test("a contract's business names and Tableau's calculated measures are terms", async () => {
  const { knockon } = await scanned({
    "a.sql": FILES["a.sql"],
    "orders.odcs.yaml": `apiVersion: v3.1.0
kind: DataContract
id: orders
domain: sales
schema: [{ name: total, properties: [{ name: tax, businessName: Sales tax }] }]`,
    "book.twb": `<workbook source-build='2023.1'><datasources><datasource name='s' caption='S'>
      <connection class='postgres' dbname='shop'><relation name='orders' table='[raw].[orders]' type='table'/></connection>
      <column caption='Margin' name='[Calculation_1]' role='measure'><calculation formula='SUM([amount])'/></column>
      <column caption='Band' name='[Calculation_2]' role='dimension'><calculation formula='[amount] > 9'/></column>
      </datasource></datasources></workbook>`,
  });
  expect((await knockon.glossary()).terms.map(({ name }) => name)).toEqual(["Margin", "Sales tax"]);
  expect((await knockon.health({ domain: "sales" })).assets).toBe(1);
});
