import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import pg from "pg";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { gapsOf, storeOf } from "../bi/support.js";
import { hasMariadb, startMariadb } from "../support/mariadb.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { writeInto } from "../support/workspace.js";

const PASSWORD = "p@ss/w#rd?9";
const SLOW = 120_000;
afterEach(() => vi.unstubAllEnvs());

async function effects(knockon, asset, change = "drop") {
  const { affected } = await knockon.impact(asset, { change });
  return Object.fromEntries(affected.map(({ dataset, effect }) => [dataset.split(".").at(-1), effect]));
}

async function datasetNamed(knockon, ending) {
  return (await knockon.export()).datasets.find(({ name }) => name.endsWith(ending));
}

function expectNoPassword(folder) {
  const stored = ["lineage.db", "lineage.db-wal"]
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join();
  expect(stored).toContain("paid_orders");
  expect(stored).not.toMatch(/w(#|%23)rd/);
}

async function expectRefusal(scan, message) {
  const error = await scan.catch((thrown) => thrown);
  expect(error).toMatchObject({ name: "KnockonError", message: expect.stringMatching(message) });
  expect(inspect(error, { depth: 9 })).not.toMatch(/w(#|%23)rd|wr0ng/);
}

describe.skipIf(!hasPostgres)("PostgreSQL", { timeout: SLOW }, () => {
  let server = null;
  let place = "";
  async function run(sql) {
    const client = new pg.Client(`postgres://postgres@${place}`);
    await client.connect();
    await client.query(sql).finally(() => client.end());
  }
  const url = () => `postgres://reader:${PASSWORD}@${place}`;

  beforeAll(async () => {
    server = await startPostgres();
    place = (await server.createDatabase()).split("@")[1];
    await run(`
      create role reader login password '${PASSWORD}';
      do $$ begin execute format($f$copy (values ('host all reader 127.0.0.1/32 scram-sha-256'), ('host all all 127.0.0.1/32 trust')) to %L$f$,
        current_setting('hba_file')); end $$;
      select pg_reload_conf();
      create schema mart;
      create table customers (id int primary key, "Full Name" text, email text unique);
      create table orders (id int primary key, customer_id int references customers, amount numeric(12, 2),
        tax numeric generated always as (amount * 0.2) stored, status text, note text);
      create unique index on orders (note) where status = 'open';
      comment on table orders is 'One row for each order.';
      comment on column orders.amount is 'In euros.';
      create table events (at date, kind text) partition by range (at);
      create table events_2024 partition of events for values from ('2024-01-01') to ('2025-01-01');
      create view early as select kind from events_2024;
      create view mart.paid_orders as select o.id, o.amount, c."Full Name" as who
        from orders o join customers c on c.id = o.customer_id where o.status = 'paid';
      create materialized view mart.totals as select who, sum(amount) as total from mart.paid_orders group by who;
      create table mart.notes (text text);
      create procedure mart.copy_notes() language plpgsql as $$ begin insert into mart.notes select note from orders; end $$;
      create table audit (email text);
      create function keep_email() returns trigger language plpgsql as $$ begin insert into audit values (new.email); return new; end $$;
      create trigger keep after insert on customers for each row execute function keep_email();`);
  }, SLOW);
  afterAll(() => server?.stop());

  test("a user with no grants gets schemas, comments, keys, views and routines", async () => {
    const { knockon, folder } = await storeOf({}, [url()]);
    const orders = await datasetNamed(knockon, "public.orders");
    expect(orders).toMatchObject({
      namespace: `postgres://${place.split("/")[0]}`,
      description: "One row for each order.",
      partial: false,
    });
    expect(orders.columns[2]).toEqual({ name: "amount", type: "numeric(12,2)", description: "In euros." });
    expect(JSON.stringify(await knockon.show("public.orders"))).toContain(
      '"foreignKeys":[{"columns":["customer_id"],"table":"public.customers","references":["id"]}]',
    );
    expect(await effects(knockon, "public.orders.status")).toEqual({
      paid_orders: "breaks",
      totals: "blocked",
    });
    expect(await effects(knockon, "customers.Full Name", "values")).toEqual({
      paid_orders: "changes",
      totals: "changes",
    });
    expect(await effects(knockon, "public.orders.note")).toEqual({ notes: "breaks" });
    expect(await effects(knockon, "public.orders.amount", "values")).toMatchObject({ orders: "changes" });
    expect(await effects(knockon, "customers.email")).toEqual({ audit: "breaks" });
    expect(await effects(knockon, "events.kind")).toEqual({ early: "breaks" });
    expect(await gapsOf(knockon)).toEqual([]);
    expectNoPassword(folder);
  });

  test("it gives its columns to SQL files and BI files, in either order", async () => {
    const files = {
      "knockon.yml": "dialect: postgres",
      "code/a.sql": "create table mart.copy as select * from customers",
      "code/a.lkml": "view: people { sql_table_name: public.customers ;; dimension: email {} }",
    };
    for (const order of [
      [url(), "code"],
      ["code", url()],
    ]) {
      const { knockon } = await storeOf(files, order);
      expect((await datasetNamed(knockon, "mart.copy")).columns.map(({ name }) => name)).toEqual([
        "id",
        "Full Name",
        "email",
      ]);
      expect(await effects(knockon, "customers.email")).toEqual({
        audit: "breaks",
        copy: "changes",
        "view:people": "breaks",
      });
    }
  });

  test("a configured source takes its password from the environment, and follows the database", async () => {
    const config = `sources:\n  - { url: "postgres://reader@${place}", password_env: SHOP_PASSWORD, namespace: shop }`;
    const { knockon, folder } = await storeOf({ "knockon.yml": config }, []);
    vi.stubEnv("SHOP_PASSWORD", PASSWORD);
    await run("create view passing as select id from orders");
    await knockon.scan();
    expect(await datasetNamed(knockon, "passing")).toMatchObject({ namespace: "shop", kind: "view" });
    expect((await knockon.scan()).documents).toMatchObject({ changed: 0, added: 0 });
    await run("drop view passing");
    await knockon.scan();
    expect(await datasetNamed(knockon, "passing")).toBeUndefined();
    expectNoPassword(folder);
  });

  test("a refusal or an outage shows no password and leaves the lineage as it was", async () => {
    const { knockon } = await storeOf({}, [url()]);
    const before = await knockon.export();
    await expectRefusal(knockon.scan([`postgres://reader:wr0ng@${place}`]), /password authentication failed/);
    await expectRefusal(
      knockon.scan([`postgresql://${place}_gone?user=reader&password=${encodeURIComponent(PASSWORD)}`]),
      /does not exist/,
    );
    await expectRefusal(
      knockon.scan([`postgres://reader:${PASSWORD}@127.0.0.1:port/x`]),
      /address is not valid/,
    );
    await server.halt();
    await expectRefusal(
      knockon.scan([url()]),
      /Cannot read postgres:\/\/127.0.0.1:\d+\/test_\w+: connect ECONNREFUSED/,
    );
    expect(await knockon.export()).toEqual(before);
  });
});

describe.skipIf(!hasMariadb)("MariaDB", { timeout: SLOW }, () => {
  let server = null;
  const url = (login) => `mysql://${login}@127.0.0.1:${server.port}/shop`;

  beforeAll(async () => {
    server = await startMariadb();
    await server.run(`
      create database shop; use shop;
      create table customers (id int primary key, email varchar(80) unique);
      create table orders (id int primary key, customer_id int references customers (id), amount decimal(12, 2) comment 'In euros.',
        status text, note text) comment 'One row for each order.';
      create view paid_orders as select o.id, o.amount from orders o join customers c on c.id = o.customer_id where o.status = 'paid';
      create table notes (text text);
      create procedure copy_notes(in least int) begin insert into notes select note from orders where id > least; end;
      create table audit (email text);
      create trigger keep after insert on customers for each row insert into audit values (new.email);
      create table counts (n int);
      create event nightly on schedule every 1 day do insert into counts select count(text) from notes;
      create user scanner@localhost identified by '${PASSWORD}';
      grant select, show view, trigger, event on shop.* to scanner@localhost;
      grant select on mysql.proc to scanner@localhost;
      create user viewer@localhost;
      grant select, execute on shop.* to viewer@localhost;`);
  }, SLOW);
  afterAll(() => server?.stop());

  test("schemas, comments, views, routines, triggers and events", async () => {
    const { knockon, folder } = await storeOf({}, [url(`scanner:${PASSWORD}`)]);
    const orders = await datasetNamed(knockon, "shop.orders");
    expect(orders).toMatchObject({
      namespace: `mysql://127.0.0.1:${server.port}`,
      description: "One row for each order.",
    });
    expect(orders.columns[2]).toEqual({ name: "amount", type: "decimal(12,2)", description: "In euros." });
    expect(await effects(knockon, "shop.orders.status")).toEqual({ paid_orders: "breaks" });
    expect(await effects(knockon, "shop.orders.note")).toEqual({ notes: "breaks", counts: "blocked" });
    expect(await effects(knockon, "customers.email")).toEqual({ audit: "breaks" });
    expect(await gapsOf(knockon)).toEqual([]);
    expectNoPassword(folder);
  });

  test("what the user may not see is a blind spot", async () => {
    const { knockon } = await storeOf({}, [url("viewer")]);
    const { affected, gaps } = await knockon.impact("shop.orders.status", { change: "drop" });
    expect(affected).toEqual([]);
    expect(gaps.map(({ message }) => message).join()).toMatch(
      /copy_notes\(\) is hidden.*view shop.paid_orders/,
    );
    expect(gaps.map(({ message }) => message).join()).toMatch(/triggers/);
  });

  test("a refusal or an outage shows no password and leaves the lineage as it was", async () => {
    const { knockon, folder } = await storeOf({}, []);
    writeInto(folder, { "knockon.yml": `sources: ["${url("scanner")}"]` });
    vi.stubEnv("MYSQL_PWD", PASSWORD);
    await knockon.scan();
    const before = await knockon.export();
    expect(before.edges).not.toEqual([]);
    await expectRefusal(knockon.scan([url("scanner:wr0ng")]), /Access denied/);
    await server.stop();
    await expectRefusal(knockon.scan(), /ECONNREFUSED/);
    expect(await knockon.export()).toEqual(before);
  });
});
