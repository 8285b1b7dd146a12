import { MACROS, macro, PROFILE, PROJECT, type Project, YAML } from "../project.js";

const STAGED = "models/staging/staged.sql";
const PEOPLE = "models/staging/people.sql";
const LOADED = "models/loaded.sql";
const WIDE = "models/wide.sql";
const BOTH = "models/stacked.sql";
const DIRECT = "models/direct.sql";
const LATEST = "models/latest.sql";
const SNAPSHOT = "snapshots/history.yml";
const table = "{{ config(materialized='table') }} ";

/** Edits that reach a model by a way other than a `ref` and a column's name in its SQL. */
// biome-ignore format: one edit to a row
export const indirect: Project = {
  name: "indirect",
  load: [
    "create schema raw; create table raw.orders as select n as id, n % 3 as person_id, n * 10 as amount, n * 2 as fee, 'n' || n as note from generate_series(1, 5) n; create table raw.people as select n as person_id, 'p' || n as name, 'x' || n as city from generate_series(0, 2) n",
    "insert into raw.orders values (6, 1, 60, 12, 'n6')",
  ],
  files: {
    ...PROFILE,
    [PROJECT]: "name: shop\nprofile: shop\nvars: { parent: staged, kept: [id, amount] }\nmodels: { shop: { staging: { +materialized: table } } }\n",
    [YAML]: "sources: [{ name: raw, tables: [{ name: orders }, { name: people }] }]\nmodels: [{ name: people, config: { meta: { weight: 1 } } }]\n",
    [MACROS]:
      macro("names(relation)", "{{ adapter.get_columns_in_relation(relation) | map(attribute='name') | join(', ') }}") +
      macro("top()", "{% if execute %}{{ run_query('select max(fee) from ' ~ ref('staged')).columns[0].values()[0] }}{% else %}0{% endif %}"),
    [STAGED]: "select id, person_id, amount, fee, note from {{ source('raw', 'orders') }}",
    [PEOPLE]: "select person_id, name, city from {{ source('raw', 'people') }}",
    [LOADED]: "{{ config(materialized='incremental') }} select * from {{ ref('staged') }} {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}",
    [WIDE]: `${table}select {{ names(ref('people')) }} from {{ ref('people') }}`,
    [BOTH]: `${table}select * from {{ ref('people') }} union all select 9, 'nobody', 'nowhere'`,
    [DIRECT]: `${table}-- depends_on: {{ ref('people') }}\nselect city from {{ target.schema }}.people`,
    [LATEST]: `${table}select {{ var('kept') | join(', ') }} from {{ ref(var('parent')) }} where amount > {{ top() }}`,
    "models/joined.sql": `${table}select * from {{ ref('staged') }} join {{ ref('people') }} using (person_id)`,
    "models/weighed.sql": `${table}select {% if execute %}{{ graph.nodes['model.shop.people'].config.meta.weight }}{% else %}0{% endif %} as weight`,
    [SNAPSHOT]: "snapshots: [{ name: history, relation: ref('people'), config: { unique_key: person_id, strategy: check, check_cols: all } }]\n",
    "models/current.sql": `${table}select person_id from {{ ref('history') }} where dbt_valid_to is null`,
  },
  edits: [
    ["a column dropped under an incremental star", { [STAGED]: [", note", ""] }],
    ["a column added under a union's star", { [PEOPLE]: ["city", "city, 1 as extra"] }, "Two tables are selected and not listed. They only gain a column by a star, and that is no effect."],
    ["columns reordered under a union's star", { [PEOPLE]: ["name, city", "city, name"] }],
    ["a column added that a joined star has too", { [STAGED]: ["note", "note, note as city"] }],
    ["a value that only run_query reads", { [STAGED]: ["fee", "fee * 3 as fee"] }],
    ["a column dropped that only run_query reads", { [STAGED]: [" fee,", ""] }],
    ["an alias under a reader that spells the table", { [PEOPLE]: ["select", "{{ config(alias='folk') }} select"] }],
    ["a parent made ephemeral under a listing of its columns", { [PEOPLE]: ["select", "{{ config(materialized='ephemeral') }} select"] }],
    ["a parent made ephemeral under run_query", { [STAGED]: ["select", "{{ config(materialized='ephemeral') }} select"] }],
    ["meta that another model reads from the graph", { [YAML]: ["weight: 1", "weight: 2"] }],
    ["a variable that names the parent", { [PROJECT]: ["parent: staged", "parent: people"] }],
    ["a variable that lists columns", { [PROJECT]: ["[id, amount]", "[id, total]"] }],
    ["a snapshot's own column renamed", { [SNAPSHOT]: ["check_cols: all", "check_cols: all, snapshot_meta_column_names: { dbt_valid_to: ended }"] }],
    ["a snapshot's end for current rows", { [SNAPSHOT]: ["check_cols: all", `check_cols: all, dbt_valid_to_current: "cast('2999-01-01' as timestamp)"`] }],
    ["a snapshot that records deletes", { [SNAPSHOT]: ["check_cols: all", "check_cols: all, hard_deletes: new_record"] }],
    ["a table that reads itself", { [BOTH]: ["select 9, 'nobody', 'nowhere'", "select * from {{ this }}"] }],
    ["an incremental model given an alias", { [LOADED]: ["config(", "config(alias='arrived', "] }],
    ["a new incremental model that always reads itself", { "models/eager.sql": "{{ config(materialized='incremental') }} select id from {{ ref('staged') }} where id > (select coalesce(max(id), 0) from {{ this }})" }],
    ["whitespace control that joins two words", { [LATEST]: ["select {{ var", "select {{- var"] }],
    ["whitespace control that comments out a filter", { [LOADED]: [" {% if is_incremental() %} where", " -- only what is new\n{%- if is_incremental() %} where"] }],
    ["a folder left out of model-paths", { [PROJECT]: ["vars:", "model-paths: [models/staging]\nvars:"] }],
    ["a parent in .dbtignore", { ".dbtignore": "people.sql\n" }],
    ["a macro's file given another extension", { [MACROS]: null, "macros/all.txt": "" }],
    ["a model's extension in capitals", { [STAGED]: null, "models/staging/staged.SQL": "select id, person_id, amount, fee, note from {{ source('raw', 'orders') }}" }],
    ["a model's extension that needs a flag", { [STAGED]: null, "models/staging/staged.sql.j2": "select id, person_id, amount, fee, note from {{ source('raw', 'orders') }}" }],
    ["the project renamed without its settings", { [PROJECT]: ["name: shop", "name: store"] }],
    ["a setting's value misspelt", { [LOADED]: ["config(", "config(full_refresh='never', "] }, "The check warns of the model. It takes a value that is no flag for one that it could not render."],
    ["a config call after a set", { [WIDE]: ["{{ config(materialized='table') }}", "{% set kind = 'tabel' %}{{ config(materialized=kind) }}"] }],
    ["a name too long for PostgreSQL", { [`models/${"long_".repeat(13)}name.sql`]: `${table}select 1 as one` }],
    ["a ref in quotes", { [BOTH]: ["{{ ref('people') }}", "'{{ ref('people') }}'"] }],
    ["a ref with single braces", { [BOTH]: ["{{ ref('people') }}", "{ ref('people') }"] }],
    ["a ref with no braces", { [BOTH]: ["{{ ref('people') }}", "ref('people')"] }],
    ["a ref in nested braces", { [LATEST]: ["var('parent')", `"{{ var('parent') }}"`] }],
    ["a misspelt Jinja variable", { [WIDE]: ["{{ names(ref('people')) }}", "{% set picked = 'name' %} person_id, {{ pickd }}"] }],
    ["a query's result read with no test of execute", { [MACROS]: ["{% if execute %}", "{% if true %}"] }],
    ["a conflict marker", { [PEOPLE]: ["select", "<<<<<<< HEAD\nselect"] }],
  ],
};
