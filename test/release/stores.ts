import { join } from "node:path";

/** For each version of the store: a backup that it wrote, and what `contentsOf` gave for it then. */
export const STORES = join(import.meta.dirname, "stores");

export const FILES = {
  "raw.sql": "create table raw.orders (id int, amount numeric, email text)",
  "revenue.sql":
    "create table mart.revenue as select email, sum(amount) as total from raw.orders group by email",
  "knockon.yml": "assets:\n  - { match: mart.*, owner: finance, tier: critical }\n",
  "queries.csv": [
    "QUERY_ID,QUERY_TEXT,USER_NAME,START_TIME,EXECUTION_STATUS,DATABASE_NAME,SCHEMA_NAME",
    "q1,select clicks from web.events.daily,analyst,2024-05-01T08:00:00Z,SUCCESS,WEB,EVENTS",
  ].join("\n"),
};

const picked = (items, ...keys) =>
  items.map((item) => Object.fromEntries(keys.map((key) => [key, item[key]])));

/** What users stored, less the wording and ranking that a later release may improve. */
export async function contentsOf(knockon) {
  const { datasets, edges } = await knockon.export();
  const before = await knockon.export({ asOf: "2024-05-01T12:00:00Z" });
  return JSON.parse(
    JSON.stringify({
      datasets: picked(datasets, "namespace", "name", "columns", "owners", "tier"),
      edges: picked(edges, "from", "to", "type", "subtype", "at"),
      edgesBefore: picked(before.edges, "from", "to"),
      runs: (await knockon.runs()).items,
      refused: (await knockon.refusedEvents()).items,
      usage: (await knockon.show("events.daily")).usage?.count,
      plan: picked([await knockon.savedPlan()], "id", "title", "summary"),
      incidents: picked((await knockon.incidents()).items, "id", "title", "openedAt"),
      erasures: (await knockon.erasures()).items,
      reviews: (await knockon.reviews()).reviews.length,
      labels: (await knockon.privacy()).sources.map(({ column, classifications }) => [
        column,
        classifications,
      ]),
      tokens: await knockon.tokens(),
      audit: (await knockon.audit()).items.slice(-1),
    }),
  );
}
