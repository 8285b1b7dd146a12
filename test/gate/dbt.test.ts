import { describe, expect, test } from "vitest";
import { checkEdits } from "./support.js";

const PROJECT = "dbt_project.yml";
const BASE = "models/base.sql";
const REPORT = "models/report.sql";
const YAML = "models/schema.yml";
const MACROS = "macros/all.sql";
const macro = (name: string, body: string) => `{% macro ${name}() %}${body}{% endmacro %}\n`;
const configured = (settings: string) => ({ [BASE]: ["select", `{{ config(${settings}) }} select`] });

const SHOP = {
  [PROJECT]: "name: shop\nprofile: shop\nvars: { rate: 2 }\n",
  "profiles.yml":
    "shop: { target: dev, outputs: { dev: { type: postgres, dbname: db, schema: me }, prod: { type: postgres, dbname: db, schema: mart } } }",
  [YAML]: "sources: [{ name: raw, tables: [{ name: orders }] }]\n",
  [BASE]: "select id, amount, note from {{ source('raw', 'orders') }}",
  [REPORT]: "select sum(amount) as total from {{ ref('base') }}",
};
const withBase = (settings: string, files = {}) => ({
  [BASE]: `{{ config(${settings}) }} ${SHOP[BASE]}`,
  ...files,
});

const SWITCHED_OFF = {
  "models/extra.sql": "{{ config(enabled=var('extras', false)) }} select note from {{ ref('base') }}",
};
const UNSURE = "{{ config(enabled=kit.isOn()) }} select 1 as a";
const HOOKED = withBase("post_hook='{{ purge() }}'", {
  [MACROS]: macro("purge", "delete from {{ this }} where amount < 0"),
});
const PACKAGES = { "packages.yml": "packages: [{ package: acme/ads, version: 1.0.0 }]" };
const SEED = {
  "seeds/rates.csv": "code,rate\n01,2\n",
  [PROJECT]: `${SHOP[PROJECT]}seeds: { +column_types: { code: text } }`,
};
const SCORE = "models/score.py";
const BROKEN_YAML = `${SHOP[YAML]}models:\n  - name: base\n description: a\n`;
const PYTHON = {
  [SCORE]: 'def model(dbt, session):\n    dbt.config(alias="scores")\n    return dbt.ref("base")\n',
};
const tested = (column: string) => ({
  [YAML]: `${SHOP[YAML]}models: [{ name: base, columns: [${column}] }]`,
});
const on = (adapter: string) => ({ "profiles.yml": SHOP["profiles.yml"].replaceAll("postgres", adapter) });
const added = (sql: string) => ({ "models/new.sql": sql.replace("BASE", "{{ ref('base') }}") });
const namesakes = (database: string, parent: string) => ({
  "profiles.yml": SHOP["profiles.yml"].replaceAll("db,", `"{{ env_var('DB') }}",`),
  [YAML]: `sources: [{ name: raw, database: ${database}, schema: mart, tables: [{ name: orders }] }]`,
  "models/orders.sql": `select id from {{ ${parent} }}`,
});
const READS_SOURCE = { "models/new.sql": "select day from {{ source('raw', 'orders') }}" };
const INTEGRATION = {
  "trial/dbt_project.yml": "name: trial\nprofile: shop\n",
  "trial/packages.yml": "packages: [{ local: ../ }]",
  "trial/models/notes.sql": "select note from {{ ref('base') }}",
};
const LOSES_NOTE = { [BASE]: [", note", ""] };

// Each row has the files that both sides have, the edit, and the verdict with all that the check says of it.
// biome-ignore format: one case to a row
describe.each([
  ["what is switched off", [
    ["a disabled model edited", SWITCHED_OFF, { "models/extra.sql": ["note", "id"] }, /^warn.*the disabled model extra changed/],
    ["a disabled model given a comment", SWITCHED_OFF, { "models/extra.sql": ["select", "/* Notes. */ select"] }, /^pass$/],
    ["one of two disabled models of one name", { ...SWITCHED_OFF, "models/z/extra.sql": SWITCHED_OFF["models/extra.sql"] }, { "models/extra.sql": ["note", "id"] }, /^warn/],
    ["one of two models of one name that may be disabled", { "models/a/x.sql": UNSURE, "models/b/x.sql": UNSURE }, { "models/a/x.sql": ["1", "2"] }, /^warn/],
    ["a disabled model removed", SWITCHED_OFF, { "models/extra.sql": null }, /^warn.*the variable extras disables, is removed/],
    ["a column lost that a disabled model names", SWITCHED_OFF, LOSES_NOTE, /^warn.*note of .* is still named by the model extra/],
    ["a model that knockon.yml switches on", { ...SWITCHED_OFF, "knockon.yml": "vars: { extras: true }" }, LOSES_NOTE, /^block.*breaks extra/],
    ["a column lost that only production reads", { [REPORT]: `${SHOP[REPORT]} {% if target.name == 'prod' %} where note > '' {% endif %}` }, LOSES_NOTE, /^block.*breaks report/],
    ["a column lost that only another target reads", { [REPORT]: `${SHOP[REPORT]} {% if target.name == 'ci' %} where note > '' {% endif %}` }, LOSES_NOTE, /^warn.*still named by a branch of report/],
    ["a column lost that only a nested condition has in quotes", { [REPORT]: `${SHOP[REPORT]} {% if target.name == 'ci' %}{% if var('mode', '') == 'note' %} limit 1 {% endif %}{% endif %}` }, LOSES_NOTE, /^(?!.*still named)(?!.*possible)/],
    ["a branch under a variable that a macro is given", { [MACROS]: "{% macro cut(on) %}{% if on %} / 2{% endif %}{% endmacro %}", [REPORT]: SHOP[REPORT].replace(")", "){{ cut(var('cuts', false)) }}") }, { [MACROS]: ["2", "3"] }, /^warn.*a Jinja branch changed/],
    ["a branch of a model that cannot be rendered", { "models/a.sql": "{{ kit.all() }} {% if var('few', false) %} limit 1 {% endif %}", "models/b.sql": "{{ kit.all() }}" }, { "models/a.sql": ["1", "2"] }, /^warn unreadable a: (?!.*unreadable b)/],
    ["another adapter's macro, with no profile", { "profiles.yml": "", [MACROS]: macro("default__n", "1") + macro("oracle__n", "2"), [REPORT]: "select {{ adapter.dispatch('n')() }} as n" }, { [MACROS]: ["2", "3"] }, /^warn.*a Jinja branch changed/],
    ["another target's value in YAML", { [YAML]: `sources: [{ name: raw, schema: "{{ 'raw' if target.name == 'prod' else 'a' }}", tables: [{ name: orders }] }]` }, { [YAML]: ["'a'", "'b'"] }, /^warn.*the setting schema changed/],
  ]],
  ["macros that no query names", [
    ["a hook given as a macro's result", { ...HOOKED, ...withBase("post_hook=purge()") }, { [MACROS]: ["< 0", "< 9"] }, /^warn rows base.*changes report/],
    ["a hook's that cannot be rendered", { ...HOOKED, [MACROS]: macro("purge", "{{ kit.purge(7) }}") }, { [MACROS]: ["7", "9"] }, /^warn.*a hook changed.*possible report/],
    ["a hook's that grants more", { ...HOOKED, [MACROS]: macro("purge", "grant select on {{ this }} to a") }, { [MACROS]: ["to a", "to a, b"] }, /^pass$/],
    ["a hook's that grants less", { ...HOOKED, [MACROS]: macro("purge", "grant select on {{ this }} to a, b") }, { [MACROS]: [", b", ""] }, /^warn.*no longer grants select on it to b/],
    ["one in the target's database, with no profile", { "profiles.yml": "", "knockon.yml": "dialect: postgres", [PROJECT]: `${SHOP[PROJECT]}on-run-start: ["{{ net() }}"]`, [MACROS]: macro("net", "create function {{ target.database }}.shop.net(x int) returns int as 'select x * 2' language sql"), [REPORT]: SHOP[REPORT].replace("sum", "shop.net") }, { [MACROS]: ["2", "3"] }, /values report.total/],
    ["another target's schema", { [MACROS]: macro("generate_schema_name", "{{ 'mart' if target.name == 'prod' else 'a' }}") }, { [MACROS]: ["'a'", "'b'"] }, /^warn.*names the project's tables/],
    ["a materialization that no model has here", { [MACROS]: "{% materialization copy, default %}drop a{% endmaterialization %}" }, { [MACROS]: ["drop a", "drop b"] }, /^warn.*builds no model under these vars/],
    ["an operation", { [MACROS]: macro("tidy", "{% do run_query('drop table a') %}") }, { [MACROS]: ["table a", "table b"] }, /^warn.*run-operation/],
  ]],
  ["settings", [
    ["one that we do not know", {}, configured("hours_to_expiration=1"), /^warn.*hours_to_expiration changed.*possible report/],
    ["one in dbt_project.yml", {}, { [PROJECT]: `${SHOP[PROJECT]}models: { shop: { report: { +secure: true } } }` }, /^warn unreadable report: the setting secure/],
    ["harmless ones", {}, configured("tags=['a'], meta={'b': 1}, cluster_by='id', persist_docs={'relation': true}, grants={'select': ['c']}"), /^pass$/],
    ["a new model's", {}, { "models/new.sql": "{{ config(secure=true) }} select 1 as a" }, /^pass add new: added$/],
    ["a column's policy", {}, { [YAML]: `${SHOP[YAML]}models: [{ name: base, columns: [{ name: note, policy_tags: [pii] }] }]` }, /^warn.*a setting of one of its columns/],
    ["a seed's type changed", SEED, { [PROJECT]: ["text", "integer"] }, /^pass type rates.code/],
    ["a seed's type no longer given", SEED, { [PROJECT]: ["code: text", ""] }, /^warn.*column_types/],
    ["a variable in vars.yml", { "vars.yml": "vars: { cut: 1 }", [REPORT]: `${SHOP[REPORT]} where id > {{ var('cut') }}` }, { "vars.yml": ["1", "2"] }, /rows report/],
    ["another environment variable", { [REPORT]: `${SHOP[REPORT]} where note = '{{ env_var("A") }}'` }, { [REPORT]: ['"A"', '"B"'] }, /^warn.*environment variable/],
    ["a longer span of days", { [REPORT]: `${SHOP[REPORT]} where note > '{{ run_started_at - modules.datetime.timedelta(days=7) }}'` }, { [REPORT]: ["7", "8"] }, /^pass rows report/],
    ["an uninstalled package's version", PACKAGES, { "packages.yml": ["1.0", "2.0"] }, /^warn.*the uninstalled package ads changed/],
    ["an uninstalled package's variable", PACKAGES, { [PROJECT]: ["rate: 2", "rate: 2, ads_enabled: false"] }, /^warn.*the variable ads_enabled/],
    ["another unit of datediff", { [REPORT]: "select {{ dbt.datediff('id', 'note', 'day') }} as n from {{ ref('base') }}" }, { [REPORT]: ["day", "hour"] }, /^pass values report.n: computed differently$/],
    ["the newer macro for keys", { [REPORT]: "select {{ dbt_utils.surrogate_key(['id']) }} as k from {{ ref('base') }}" }, { [REPORT]: ["utils.", "utils.generate_"] }, /values report.k/],
    ["a Python model's comment", PYTHON, { "models/score.py": ["    return", "    # All of it.\n    return"] }, /^pass$/],
    ["a Python model's parent", PYTHON, LOSES_NOTE, /possible scores/],
    ["a model whose name ends in .sql.j2", { "models/x.sql.j2": "select 1 as a" }, { "models/x.sql.j2": ["1", "2"] }, /^pass values x.a/],
    ["a new one, without dbt's flag for it", {}, { "models/x.sql.j2": "select 1 as a" }, /^warn.*allow_jinja_file_extensions/],
    ["a docs block in a .md.j2", { "models/d.md.j2": "{% docs id %}A key.{% enddocs %}" }, tested(`{ name: id, description: "{{ doc('id') }}" }`), /^pass$/],
  ]],
  ["a package's integration tests", [
    ["read a column that is dropped", INTEGRATION, LOSES_NOTE, /^block.*breaks notes/],
    ["are given a ref to the package", INTEGRATION, { "trial/models/ids.sql": "select id from {{ ref('shop', 'base') }}" }, /^pass/],
  ]],
  ["a table that is not there", [
    ["a star of an ephemeral model", added("select {{ dbt_utils.star(ref('base')) }} from BASE"), configured("materialized='ephemeral'"), /^block.*new lists the columns of base, which is ephemeral/],
    ["the values of an ephemeral model", added("select 1 as a where 'a' in ('{{ dbt_utils.get_column_values(ref('base'), 'note') | join }}')"), configured("materialized='ephemeral'"), /^block.*new runs a query on base/],
    ["a model's own, under is_incremental()", {}, added("{{ config(materialized='incremental') }} select id from BASE {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"), /^pass/],
    ["a model's own, if it exists", {}, added("select id from BASE {% if load_relation(this) %} where id > (select max(id) from {{ this }}) {% endif %}"), /^pass/],
    ["a model's own, only as a text", {}, added("select 'from {{ this }}' as origin"), /^pass/],
  ]],
  ["a snapshot", [
    ["that is moved", { "snapshots/s.yml": "snapshots: [{ name: past, relation: ref('base'), config: { unique_key: id, strategy: check, check_cols: all } }]" }, { "snapshots/s.yml": ["unique_key", "schema: kept, unique_key"] }, /^warn.*starts with no history/],
  ]],
  ["an incremental model", [
    ["loses a column", withBase("materialized='incremental'"), LOSES_NOTE, /^block.*drops note, so it fails until it is built with --full-refresh/],
    ["gains one that nobody reads", withBase("materialized='incremental'"), { [BASE]: ["note", "note, day"] }, /^pass/],
    ["gains one that is read", withBase("materialized='incremental'"), { [BASE]: ["note", "note, tax"], [REPORT]: ["total", "total, sum(tax) as tax"] }, /^block.*breaks report/],
    ["gains one and may not", withBase("materialized='incremental', on_schema_change='fail'"), { [BASE]: ["note", "note, day"] }, /^block/],
  ]],
  ["a test", [
    ["whose expression does", tested("{ name: id, tests: [{ dbt_utils.expression_is_true: { expression: '> length(note)' } }] }"), LOSES_NOTE, /^block.*The test .* breaks/],
    ["that is new, of a column that is not there", {}, tested("{ name: key, tests: [unique] }"), /^warn A new test is of the column key.* `dbt build` skips report\.$/],
    ["that only asks whether a lost column exists", { ...tested("{ name: note, tests: [exists] }"), [MACROS]: "{% test exists(model, column_name) %}select 1 where {{ adapter.get_columns_in_relation(model) | length }} = 0{% endtest %}" }, LOSES_NOTE, /^block.*The test .* breaks/],
    ["that breaks, and so skips what follows", tested("{ name: note, tests: [unique] }"), LOSES_NOTE, /^block.*Because a test fails, `dbt build` skips report\.$/],
    ["of a column that is only documented", tested("{ name: note }"), LOSES_NOTE, /^warn.*YAML documents note, which db.mart.base does not have/],
    ["of one that the base lacked too", tested("{ name: key }"), LOSES_NOTE, /^pass/],
  ]],
  ["a lost column", [
    ["that a metric on the model reads", { [YAML]: `${SHOP[YAML]}models: [{ name: base, semantic_model: true, metrics: [{ name: notes, type: simple, agg: count, expr: note }] }]` }, LOSES_NOTE, /^block.*breaks notes/],
    ["that is read through the view of the latest version", { [YAML]: `${SHOP[YAML]}models: [{ name: base, config: { latest_version_pointer: { enabled: true } }, versions: [{ v: 1 }] }]`, "knockon.yml": "dialect: postgres", "notes.sql": "create view notes as select note from db.mart.base" }, LOSES_NOTE, /^block.*breaks notes/],
    ["that another project of the repository reads", { "fin/dbt_project.yml": "name: fin", "fin/profiles.yml": "", "knockon.yml": "dialect: postgres", "fin/dependencies.yml": "projects: [{ name: shop }]", "fin/models/notes.sql": "select note from {{ ref('shop', 'base') }}" }, LOSES_NOTE, /^block.*breaks notes/],
  ]],
  ["code that dbt builds, though it looks broken", [
    ["a select alias in a Snowflake join", on("snowflake"), added("select id + 1 as k from BASE join {{ ref('report') }} on k = total"), /^pass/],
    ["but not an alias that is only its own definition", on("snowflake"), added("select k + 1 as k from BASE join {{ ref('report') }} on k = total"), /^block/],
    ["dbt's variable for the last partition", on("bigquery"), added("select id from BASE where note > _dbt_max_partition"), /^pass/],
    ["a variable of the sql_header", on("bigquery"), added("{{ config(sql_header='declare a, cut int64;') }} select cut, count(*) as n from BASE"), /^pass/],
    ["but not a column that is missing beside it", on("bigquery"), added("{{ config(sql_header='declare cut int64;') }} select cut, gone from BASE"), /^block/],
    ["an uninstalled macro after an alias", PACKAGES, added("select b.id, j.x from BASE b {{ ads.joins() }}"), /^(?!block)/],
    ["but not a misspelt column beside one", PACKAGES, added("select amont, {{ ads.cost() }} as c from BASE"), /^(warn|block)/],
    ["a new analysis that names a missing column", {}, { "analyses/look.sql": "select gone from {{ ref('base') }}" }, /^warn.*breaks analysis:look/],
    ["a column lost that an analysis names", { "analyses/look.sql": "select note from {{ ref('base') }}" }, LOSES_NOTE, /^warn.*breaks analysis:look/],
    ["a source's column that a model of its name lacks", namesakes("lake", "ref('base')"), READS_SOURCE, /^pass/],
    ["the same, with the source's database from the environment", { ...namesakes(`"{{ env_var('LAKE') }}"`, "ref('base')"), "profiles.yml": SHOP["profiles.yml"] }, READS_SOURCE, /^pass/],
    ["the same, where only another pair shows the databases to differ", { ...namesakes("lake", "ref('base')"), [YAML]: "sources: [{ name: raw, database: lake, schema: mart, tables: [{ name: orders }, { name: report }] }]" }, { [REPORT]: ["total", "sum"], "models/new.sql": "select total from {{ source('raw', 'report') }}" }, /^(?!block)(?!.*possible)/],
    ["a column lost by a model that a source may point at", { ...namesakes("lake", "ref('ones')"), "models/ones.sql": "select 1 as id" }, { "models/orders.sql": ["id", "id as k"] }, /^warn.*possible base/],
    ["a function in the target's unknown database", namesakes("lake", "ref('base')"), added("select id, {{ target.database }}.util.f(gone) as x from BASE"), /^block.*breaks new/],
    ["a model with the schema and name of its source", { "profiles.yml": "", "knockon.yml": "dialect: snowflake", [YAML]: SHOP[YAML].replace("raw,", "raw, database: lake,") }, { "models/orders.sql": "{{ config(schema='raw') }} select id as k from {{ source('raw', 'orders') }}" }, /^pass/],
    ["YAML with a comment straight after a quote or bracket", {}, { [YAML]: `${SHOP[YAML]}models:\n  - name: "base"# ours\n    columns: [{ name: key, tests: [unique] }]# all\n` }, /^warn A new test is of the column key/],
    ["YAML whose quotes and brackets go on unindented", {}, { [YAML]: `${SHOP[YAML]}models:\n  - name: base\n    description: 'a\nb'\n    columns: [\n{ name: key, tests: [unique] }\n]\n` }, /^warn A new test is of the column key/],
  ]],
  ["a project that dbt would refuse", [
    ["a misspelt ref", {}, { "models/new.sql": "select 1 as a from {{ ref('bse') }}" }, /^block.*new depends on ref\('bse'\), which was not found/],
    ["one that the base had", { "models/old.sql": "select 1 as a from {{ ref('bse') }}" }, { [REPORT]: ["total", "total, 1 as one"] }, /^pass/],
    ["one that a package may have", PACKAGES, { "models/new.sql": "select 1 as a from {{ ref('clicks') }}" }, /^warn.*Only a package that is not installed \(ads\)/],
    ["a source removed beside a package", PACKAGES, { [YAML]: ["orders", "sales"] }, /^block.*source\('raw', 'orders'\), which was not found/],
    ["an exposure's model removed", { [YAML]: `${SHOP[YAML]}exposures: [{ name: board, depends_on: ["ref('report')"] }]` }, { [REPORT]: null }, /^block.*the exposure board depends on/],
    ["a misspelt macro", {}, { [REPORT]: ["sum(amount)", "{{ totl() }}"] }, /^block.*calls the macro totl, which was not found/],
    ["a macro of dbt's that we lack", {}, { [REPORT]: ["sum(amount)", "{{ get_batch_size() }}"] }, /^(?!block)/],
    ["a variable that holds one", {}, { [REPORT]: ["sum(amount)", "{% set size = get_batch_size %}{{ size() }}"] }, /^(?!block)/],
    ["SQL that this dialect refuses", {}, { [BASE]: ["') }}", "') }} qualify row_number() over () = 1"] }, /^block.*base uses QUALIFY, which postgres does not have/],
    ["SQL that only a stand-in for a macro writes", PACKAGES, { "models/new.sql": "select {{ dbt_utils.star(ref('base'), except=['id']) }}, id, {{ dbt.datediff('id', 'id', 'day') }} as n from {{ ref('base') }}" }, /^pass/],
    ["a test's meta, which is no argument", { [MACROS]: "{% test any(model, column_name) %}select 1{% endtest %}" }, tested("{ name: id, tests: [{ any: { meta: { a: 1 } } }] }"), /^pass$/],
    ["invalid YAML", {}, { [YAML]: BROKEN_YAML }, /^block.*schema.yml is not valid YAML/],
    ["invalid YAML mended", { [YAML]: BROKEN_YAML }, { [YAML]: SHOP[YAML] }, /^warn unreadable yml: the invalid YAML in models.schema.yml is removed(?!.*(base|report))/],
    ["invalid YAML that the base had", { [YAML]: BROKEN_YAML }, { [REPORT]: ["as total", "as total, 1 as one"] }, /^pass/],
    ["Python with a ref that is no literal", PYTHON, { [SCORE]: ['ref("base")', 'ref(f"{name}")'] }, /^block.*gives dbt.ref something that is not a literal/],
    ["Python with a config that is no literal", PYTHON, { [SCORE]: ['"scores")', '"scores", schema=name)'] }, /^block.*gives dbt.config something/],
    ["Python with no session", PYTHON, { [SCORE]: [", session", ""] }, /^block.*two parameters/],
    ["Python that returns nothing", PYTHON, { [SCORE]: ["return ", ""] }, /^block.*returns no data frame/],
    ["Python with Jinja", PYTHON, { [SCORE]: ["    return", "    # {{ x }}\n    return"] }, /^block.*no Jinja is allowed/],
    ["Python that is no model", {}, { "models/tools.py": "x = 1" }, /^block.*one function named model/],
    ["Python that is only a comment", {}, { "models/__init__.py": "# Empty." }, /^(?!block)/],
    ["Python with a ref that is not dbt's", PYTHON, { [SCORE]: ["    return", `    session.ref("gone", "dbt.ref('lost')")\n    return`] }, /^(?!block)/],
    ["Python with a second config", PYTHON, { [SCORE]: ["    return", '    dbt.config(enabled=False, meta={"k": (1e3, r"a", None)})\n    return'] }, /^(?!.*refuse).*drop scores/],
    ["a cycle", {}, { [BASE]: ["select", "-- {{ ref('report') }}\nselect"] }, /^block.*cycle: base → report → base/],
    ["a twin that may be disabled", {}, { "models/old/report.sql": `{{ config(enabled=kit.isOld()) }} ${SHOP[REPORT]}` }, /^(?!.*would refuse)/],
    ["a private model", {}, configured("access='private', group='ops'"), /^block.*private to the group ops/],
  ]],
])("%s", (_, cases) => {
  test.each(cases)("%s", async (_, files, edits, outcome) => {
    const { verdict, changes, affected, concerns } = await checkEdits({ ...SHOP, ...files }, edits);
    const short = (dataset: string) => dataset.split(".").at(-1);
    const said = [
      verdict,
      ...changes.map(({ change, dataset, column, detail }) => `${change} ${short(dataset)}${column ? `.${column}` : ""}: ${detail}`),
      ...affected.map(({ effect, dataset }) => `${effect} ${short(dataset)}`),
      ...concerns.map(({ message }) => message),
    ];
    expect(said.join(" ")).toMatch(outcome);
  });
});
