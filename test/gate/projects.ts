/** A pipeline in plain SQL. Only `revenue` and the `board` that reads it are critical. */
export const SQL = {
  "knockon.yml": `dialect: postgres
assets:
  - { match: mart.revenue, owner: finance, tier: critical }
  - { match: mart.regions, owner: sales, tier: important }
owners:
  finance: { email: finance@example.com }
consumers:
  - name: board
    kind: dashboard
    owner: finance
    tier: critical
    reads:
      - { dataset: mart.revenue, columns: [day, net] }
`,
  "migrations/V1__tables.sql": `create table raw.orders (
  id int primary key, customer_id int, day date, status text, amount numeric(10,2), discount int, note varchar(20)
);
create table raw.customers (id int primary key, name text, region text, email text);
create table raw.leads (id int, name text, region text, email text);`,
  "stg/orders.sql": `create table stg.orders as
select o.id, o.customer_id, o.day, o.amount, o.discount, o.amount - o.discount as net, o.note
from raw.orders o
where o.status = 'paid';`,
  "stg/customers.sql": "create view stg.customers as select * from raw.customers;",
  "stg/prospects.sql": "create view stg.prospects as select id, name, region, email from raw.leads;",
  "mart/revenue.sql": `create table mart.revenue as
select day, sum(net) as net, count(*) as orders from stg.orders group by day;`,
  "mart/regions.sql": `create table mart.regions as
select c.region, sum(amount) as gross
from stg.orders o join stg.customers c on c.id = o.customer_id
group by c.region;`,
  "mart/notes.sql": "create table mart.notes as with o as (select * from stg.orders) select id, note from o;",
  "mart/people.sql":
    "create table mart.people as select * from stg.customers union select * from stg.prospects;",
  "mart/mailing.sql": "create table mart.mailing as select email from mart.people;",
};

/** A dbt project that was never compiled. Only `revenue` and the exposure that reads it are critical. */
export const DBT = {
  "knockon.yml": "dialect: postgres\n",
  "dbt_project.yml": `name: shop
profile: shop
vars:
  paid_status: paid
`,
  "macros/net.sql": "{% macro net(amount, discount) %}{{ amount }} - {{ discount }}{% endmacro %}",
  "seeds/rates.csv": "currency,rate\nEUR,1\nUSD,0.9\n",
  "models/schema.yml": `version: 2
sources:
  - name: raw
    tables: [{ name: orders }, { name: customers }]
models:
  - name: revenue
    meta: { owner: finance, tier: critical }
  - name: stg_customers
    description: One row for each customer.
    columns:
      - name: email
        data_tests: [not_null]
exposures:
  - name: board
    type: dashboard
    owner: { name: finance }
    meta: { tier: critical }
    depends_on: ["ref('revenue')"]
`,
  "models/stg_orders.sql": `select id, customer_id, day, currency, amount, note, {{ net('amount', 'discount') }} as net
from {{ source('raw', 'orders') }}
where status = '{{ var("paid_status") }}'`,
  "models/stg_customers.sql": "select id, region, email from {{ source('raw', 'customers') }}",
  "models/converted.sql": `{{ config(materialized='ephemeral') }}
select o.day, o.net * r.rate as net from {{ ref('stg_orders') }} o join {{ ref('rates') }} r on r.currency = o.currency`,
  "models/revenue.sql": "select day, sum(net) as net from {{ ref('converted') }} group by day",
  "models/contacts.sql": "select * from {{ ref('stg_customers') }}",
  "models/mailing.sql": "select email from {{ ref('contacts') }}",
  "models/order_log.sql": `{{ config(materialized='incremental', unique_key='id') }}
select id, day, note from {{ ref('stg_orders') }}
{% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}`,
  "models/scores.py": `def model(dbt, session):
    return dbt.ref("mailing").limit(10)
`,
};
