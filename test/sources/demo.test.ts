import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { effectsOf, scanned } from "./scanned.js";

const SHOP = join(import.meta.dirname, "../../examples/shop");
const BUILD_ORDER = [
  "staging/orders",
  "staging/customers",
  "staging/payments",
  "marts/order_revenue",
  "marts/daily_revenue",
  "marts/customer_lifetime_value",
  "marts/mailing_list",
  "ml/churn_features",
  "reports/vat_by_country",
];
const sqlOf = (name) => readFileSync(join(SHOP, `${name}.sql`), "utf8");
const tableOf = (name) => /create table (\S+)/.exec(sqlOf(name))[1];

test("dropping the discount passes a star, breaks a mart, blocks finance and spares the rest", async () => {
  const knockon = await scanned(SHOP);
  expect((await knockon.export()).gaps).toEqual([]);
  expect(await effectsOf(knockon, "raw.orders.discount_amount")).toEqual({
    orders: "changes",
    order_revenue: "breaks",
    "reader:looker": "blocked",
    daily_revenue: "blocked",
    vat_by_country: "blocked",
    vat_return: "blocked",
    finance_dashboard: "blocked",
    "view:sales": "blocked",
    "explore:sales": "blocked",
    "dashboard:sales_overview": "blocked",
    "dashboard:spring_campaign": "blocked",
  });
});

test("a mart's column breaks the dashboard that shows it, through LookML, and spares the other", async () => {
  const effects = await effectsOf(await scanned(SHOP), "mart.order_revenue.discount_eur");
  expect(effects["dashboard:spring_campaign"]).toBe("breaks");
  expect(effects).not.toHaveProperty("dashboard:sales_overview");
});

test("a column that only filters reaches every consumer of the orders", async () => {
  const effects = await effectsOf(await scanned(SHOP), "raw.orders.is_test", "values");
  expect(effects).toMatchObject({
    vat_return: "changes",
    finance_dashboard: "changes",
    churn_model: "changes",
  });
  expect(effects).not.toHaveProperty("mailing_list");
});

test.each([
  ["discounts", { finance_dashboard: "breaks" }],
  ["gross_revenue", {}],
])("a declared consumer breaks only for a column that it lists: %s", async (column, effects) => {
  expect(await effectsOf(await scanned(SHOP), `mart.daily_revenue.${column}`)).toEqual(effects);
});

test.skipIf(!hasPostgres)(
  "the shop runs on PostgreSQL, and each drop fails just what is said to break",
  { timeout: 120_000 },
  async () => {
    const server = await startPostgres();
    const client = new pg.Client(await server.createDatabase());
    onTestFinished(() => client.end().finally(server.stop));
    await client.connect();
    await client.query(`${sqlOf("raw/tables")};
    insert into raw.customers values (1, 'a@example.com', null, 'de', '2024-01-01');
    insert into raw.orders values (1, 1, '2024-02-01', 'completed', 100, 10, 'USD', false);
    insert into raw.exchange_rates values ('USD', 0.5);
    ${BUILD_ORDER.map(sqlOf).join("\n")}`);
    const { rows } = await client.query("select country, taxable_sales::int from report.vat_by_country");
    expect(rows).toEqual([{ country: "DE", taxable_sales: 45 }]);

    const knockon = await scanned(SHOP);
    const raw = await client.query(
      "select 'raw.' || table_name as table, column_name as column from information_schema.columns where table_schema = 'raw'",
    );
    expect(raw.rows).toHaveLength(20);
    for (const { table, column } of raw.rows) {
      await client.query(`begin; alter table ${table} drop column ${column}`);
      const failed = [];
      for (const name of BUILD_ORDER) {
        await client.query(`savepoint job; drop table ${tableOf(name)}; ${sqlOf(name)}`).catch(() => {
          failed.push(tableOf(name));
          return client.query("rollback to job");
        });
      }
      await client.query("rollback");
      const { affected } = await knockon.impact(`${table}.${column}`, { change: "drop" });
      const broken = affected.filter(({ effect }) => effect === "breaks").map(({ dataset }) => dataset);
      expect(broken.sort(), `${table}.${column}`).toEqual(failed.sort());
    }
  },
);
