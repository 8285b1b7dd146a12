import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { csv, graphOf, project } from "./support.js";

const PIPELINE = {
  "1_raw.sql": `
    create schema raw; create schema mart;
    create table raw.customers (id int primary key, email text, country text, profile jsonb);
    create table raw.orders (id int primary key, customer_id int, amount numeric(10, 2), status text, day date);`,
  "2_paid.sql": `
    -- Only what was paid counts; it's "net" of tax.
    create view mart.paid as select o.*, o.amount / 1.2 as net from raw.orders o where status in ('paid', 'sent');`,
  "3_customers.sql": `
    create temp table totals as select customer_id, sum(net) as total, count(*) as orders from mart.paid group by 1;
    create table mart.customers as
    select c.id, md5(c.email) as email_hash, c.profile ->> 'segment' as segment, coalesce(t.total, 0) as total,
      case when t.orders > 10 then E'loyal\\'s' else $$new$$ end as standing,
      rank() over (partition by c.country order by t.total desc) as place
    from raw.customers c left join totals t on t.customer_id = c.id;
    drop table totals;`,
  "4_daily.sql": `
    set search_path to mart;
    create table daily (day date primary key, net numeric);
    insert into daily select day, sum(net) from paid where day > current_date - interval '30 days' group by day
    on conflict (day) do update set net = excluded.net;`,
  "5_top.sql": `
    begin;
    create table mart.top (id int, total numeric);
    create table mart.top_new as select id, total from mart.customers order by 2 desc limit 10;
    alter table mart.top rename to top_old;
    alter table mart.top_new rename to top;
    drop table mart.top_old;
    commit;`,
  "6_countries.sql": `
    create table mart.countries (country text, customers int);
    merge into mart.countries t using (select country, count(*) as n from raw.customers group by country) s
    on s.country = t.country
    when matched then update set customers = s.n when not matched then insert values (s.country, s.n);`,
};

const NO_EFFECT = [
  ["insert into mart.top (id) select customer_id / 0 from raw.orders"],
  ["insert into mart.top (id) selec broken"],
  ["begin", "insert into mart.top (total) select amount from raw.orders", "rollback"],
  ["begin", "create table mart.never as select email from raw.customers", "select 1 / 0", "commit"],
];

describe.skipIf(!hasPostgres)("a real PostgreSQL's log", () => {
  let server = null;
  const logs = {};
  let database = "";

  beforeAll(async () => {
    server = await startPostgres();
    const url = await server.createDatabase();
    database = url.split("/").at(-1);
    const session = async (statements) => {
      const client = new pg.Client(url);
      await client.connect();
      const results = [];
      for (const statement of statements) results.push(await client.query(statement).catch((error) => error));
      await client.end();
      return results;
    };
    const mustWork = async (statements) => {
      const results = await session(statements);
      expect(results.filter((result) => result instanceof Error)).toEqual([]);
      return results;
    };
    await mustWork([
      "alter system set logging_collector = on",
      "alter system set log_destination = 'csvlog,jsonlog'",
      "alter system set log_statement = 'all'",
      "alter system set shared_preload_libraries = 'pg_stat_statements'",
    ]);
    await server.halt();
    await server.resume();

    for (const text of Object.values(PIPELINE))
      await mustWork(text.split(/;$/m).filter((each) => each.trim()));
    await mustWork([
      "insert into raw.customers values (1, 'secret-one@example.com', 'FR', '{}')",
      { text: "insert into raw.orders values ($1, 1, 10, 'paid', current_date)", values: [7] },
      ...[1, 2, 3].map((id) => ({ text: "select total from mart.customers where id = $1", values: [id] })),
      "select total from mart.customers where id = 4",
    ]);
    for (const statements of NO_EFFECT) await session(statements);
    const [, statistics, folder] = await mustWork([
      "create extension pg_stat_statements",
      "select s.*, d.datname from pg_stat_statements s join pg_database d on d.oid = s.dbid order by queryid",
      "show data_directory",
      "select 'the end'",
    ]);
    logs.statistics = csv(statistics.rows);
    const logFolder = join(folder.rows[0].data_directory, "log");
    await vi.waitFor(() => {
      for (const ending of ["csv", "json"]) {
        const name = readdirSync(logFolder).find((each) => each.endsWith(ending));
        logs[ending] = readFileSync(join(logFolder, name), "utf8");
        expect(logs[ending]).toContain("the end");
      }
    }, 20_000);
  }, 120_000);
  afterAll(() => server?.stop());

  const lineageOf = async (files, options) => {
    const { knockon, scan } = await project();
    await scan(files, options);
    const { all, datasets, gaps } = await graphOf(knockon);
    const plain = (text) => text.replaceAll(`${database}.`, "");
    return { knockon, graph: { edges: all.map(plain).sort(), datasets: datasets.map(plain).sort(), gaps } };
  };

  test.each(["csv", "json"])("the %slog gives the lineage of the SQL files", async (ending) => {
    const fromFiles = await lineageOf(PIPELINE, { dialect: "postgres" });
    const fromLog = await lineageOf({ [`postgresql.${ending}`]: logs[ending] });
    expect(fromFiles.graph.edges.length).toBeGreaterThan(35);
    expect(fromLog.graph).toEqual(fromFiles.graph);
    expect((await fromLog.knockon.show("mart.customers")).usage).toMatchObject({
      count: 4,
      users: [{ user: "postgres" }],
      columns: [{ column: "id" }, { column: "total" }],
    });
  });

  test("pg_stat_statements gives lineage and counts, without an order", async () => {
    const { knockon, graph } = await lineageOf({ "statements.csv": logs.statistics });
    expect(graph.edges).toContain("mart.paid.net > mart.customers.total AGGREGATION exact");
    expect(graph.datasets).not.toContain("public.totals");
    expect((await knockon.show("mart.customers")).usage).toMatchObject({ count: 4, recent: 4 });
  });
});
