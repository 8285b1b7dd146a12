import { join } from "node:path";
import { onTestFinished } from "vitest";
import { open } from "../../src/index.js";
import { startServer } from "../../src/server/server.js";
import { runEvent, runId, scratchFolder } from "../support/workspace.js";

export const SHOP = "postgres://shop";
export const HR = "postgres://zqhr";
export const OWN = [SHOP, "shop-jobs"];

/** Everything outside the shop has `zq` in it, SQL text has `sqlmark`, and a classified column `piimark`. */
const FILES = {
  "knockon.yml": `
sources:
  - { path: shop, namespace: "${SHOP}", dialect: postgres }
  - { path: zqcode, namespace: "${HR}", dialect: postgres }
assets:
  - { match: "*", namespace: "${SHOP}", owner: sales }
  - { match: "*", namespace: "${HR}", owner: zqpeople, tier: critical, tags: zqtag, description: zqwords }
  - { match: "{mart.sales,zq.pay}", tier: important }
owners:
  sales: { email: sales@example.com }
  zqpeople: { email: zqmail@example.com }
classifications:
  - { match: raw.orders, columns: piimark, label: pii }
  - { match: zq.pay, columns: zqwage, label: zqlabel }
  - { match: zq.missing, label: zqlabel }
glossary:
  - { term: zqterm, columns: zq.pay.zqwage }
  - { term: Takings, columns: [mart.sales.total, zq.pay.zqwage] }
aliases:
  - [{ namespace: "${SHOP}", name: raw.orders }, { namespace: "s3://zqlake", name: zqalias }]
`,
  "shop/a.sql": `
create table raw.orders (id int, amount int, spare int, piimark text);
create table mart.sales as select id, amount + length('sqlmark') as total, lower(piimark) as piimark from raw.orders;
create table mart.copy as select * from mart.sales;`,
  "shop/broken.sql": "create table mart.odd as select id from raw.orders where sqlmark piimark ((( ;",
  "zqcode/zqfile.sql": `
create table zq.own as select zqcolumn from zq.source;
create table mart.sales as select zqcolumn from zq.own;
do $$ begin execute zqdynamic; end $$;
create table zq.odd as select zqbroken from from;`,
};

const shop = (name: string) => ({ namespace: SHOP, name });
const hr = (name: string) => ({ namespace: HR, name });

function made(output, column: string, input, field: string) {
  const inputFields = [{ ...input, field, transformations: [{ type: "DIRECT", subtype: "TRANSFORMATION" }] }];
  const schema = { fields: [{ name: column, type: "int" }] };
  return { ...output, facets: { schema, columnLineage: { fields: { [column]: { inputFields } } } } };
}

export function event(run: number, job: string, inputs, outputs, { sql = "", ...options } = {}) {
  const [namespace, name] = job.split("/");
  const facets = sql ? { sql: { query: sql } } : {};
  const time = new Date(Date.now() - 3_600_000 + run * 1000).toJSON();
  return { ...runEvent(name, inputs, outputs, { run, time, ...options }), job: { namespace, name, facets } };
}

const failure = (message: string) => ({ errorMessage: { message, stackTrace: message } });
const BACK = made(shop("mart.back"), "cost", hr("zq.pay"), "zqwage");
const TESTED = {
  ...shop("mart.sales"),
  facets: {
    dataQualityAssertions: { assertions: [{ assertion: "not_null", column: "piimark", success: false }] },
  },
  inputFacets: { dataQualityMetrics: { rowCount: 3, columnMetrics: { piimark: { nullCount: 1 } } } },
};
const EVENTS = [
  event(1, "shop-jobs/load", [], [shop("raw.orders")], {
    sql: "insert into raw.orders (piimark) values ('sqlmark')",
  }),
  event(
    2,
    "zqjobs/zqpayroll",
    [shop("raw.orders")],
    [made(hr("zq.pay"), "zqwage", shop("raw.orders"), "amount")],
  ),
  event(3, "shop-jobs/back", [hr("zq.pay")], [BACK], {
    sql: "insert into mart.back select zqwage from zq.pay",
  }),
  event(4, "shop-jobs/back", [hr("zq.pay")], [BACK], { type: "FAIL", facets: failure("no zq.pay") }),
  event(5, "zqjobs/zqfeed", [hr("zq.own")], [made(shop("mart.fed"), "n", hr("zq.own"), "zqcolumn")]),
  event(6, "zqjobs/zqfeed", [hr("zq.own")], [shop("mart.fed")], { type: "FAIL", facets: failure("zqerror") }),
  event(7, "shop-jobs/load", [], [shop("raw.orders")], {
    type: "FAIL",
    facets: failure("near sqlmark, piimark"),
  }),
  event(8, "zqjobs/zqreport", [hr("zq.pay")], [made(hr("zq.report"), "zqsum", hr("zq.pay"), "zqwage")]),
  event(9, "shop-jobs/test", [TESTED], []),
  event(10, "shop-jobs/old", [], [shop("mart.old")]),
  { zqrefused: "sqlmark piimark" },
];
export const RUNS = { own: runId(1), hidden: runId(2), mixed: runId(4), failed: runId(7) };

export async function plantEstate(cwd: string, db: string) {
  const knockon = await open({ cwd, db });
  onTestFinished(() => knockon.close());
  await knockon.scan();
  await knockon.ingest(EVENTS);
  return knockon;
}

/** A server that requires credentials, on a store that a shop shares with another tenant. */
export async function sharedServer({ db = undefined, access = "limits: {}", planted = true } = {}) {
  const cwd = scratchFolder({ ...(planted && FILES), "access.yml": access });
  const location = db ?? join(cwd, ".knockon/lineage.db");
  const direct = planted ? await plantEstate(cwd, location) : await open({ cwd, db: location });
  onTestFinished(() => direct.close());
  const admin = await direct.createToken("root", { role: "admin" });
  const start = async (port = 0) => {
    const options = { cwd, db: location, host: "127.0.0.1", port, logLevel: "error" };
    const server = await startServer({ ...options, access: join(cwd, "access.yml") });
    onTestFinished(() => server.close());
    return server;
  };
  const server = await start();
  const tokenFor = async (grant, name = grant.role) => (await direct.createToken(name, grant)).secret;
  const clientFor = async (grant, folder = cwd) =>
    open({ server: server.url, token: await tokenFor(grant), cwd: folder });
  return { ...server, cwd, direct, admin, tokenFor, clientFor, start };
}

export function bearer(token: string | undefined) {
  return token ? { authorization: `Bearer ${token}` } : {};
}
