import { createHash } from "node:crypto";
import { rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { effectsOf, scanned } from "../sources/scanned.js";
import { catalogOf, describeEdge, folderOf, manifestOf, node, write } from "../sources/support.js";

const PROJECT = {
  "dbt_project.yml": "name: shop\nprofile: shop\nvars: { rate: 2, methods: [card, cash] }\n",
  "profiles.yml":
    "shop: { target: dev, outputs: { dev: { type: postgres, dbname: db, schema: mart, password: hunter2 } } }",
  "models/sources.yml": "sources: [{ name: raw, tables: [{ name: orders }] }]",
  "models/base.sql": "select id, amount, method from {{ source('raw', 'orders') }}",
};

async function lineage(knockon, name = "m") {
  const { edges, gaps } = await knockon.export();
  const isOwn = (dataset) => dataset?.split(".").at(-1) === name;
  return {
    edges: edges
      .filter(({ to, subtype }) => isOwn(to.dataset) && subtype !== "ROWS")
      .map((edge) => describeEdge(edge).replace(/db\.\w+\./, "")),
    gaps: gaps.filter(({ dataset }) => isOwn(dataset)),
  };
}

async function model(sql, files = {}) {
  return lineage(await scanned(folderOf({ ...PROJECT, "models/m.sql": sql, ...files })));
}

describe("a project with no manifest", () => {
  test.each([
    [
      "variables and loops",
      "select {% for m in var('methods') %}amount * {{ var('rate') }} as {{ m }}{{ ',' if not loop.last }} {% endfor %} from {{ ref('base') }}",
      ["card <- base.amount TRANSFORMATION", "cash <- base.amount TRANSFORMATION"],
    ],
    [
      "the default of an environment variable, and never its value",
      "select {{ env_var('PATH', 'id') }} as x from {{ ref('base') }}",
      ["x <- base.id IDENTITY"],
    ],
    [
      "both branches of an incremental model",
      "{{ config(materialized='incremental') }} select id from {{ ref('base') }} {% if is_incremental() %} where amount > (select max(id) from {{ this }}) {% endif %}",
      ["(rows) <- base.amount FILTER", "(rows) <- m.id FILTER", "id <- base.id IDENTITY"],
    ],
    [
      "an empty object, which is no placeholder",
      "select coalesce(amount, {}) as x from {{ ref('base') }} where '{}' > ''",
      ["x <- base.amount TRANSFORMATION"],
    ],
    [
      "a name in the adapter's quotes",
      "select {{ adapter.quote_as_configured('id', 'identifier') }} as x from {{ ref('base') }}",
      ["x <- base.id IDENTITY"],
    ],
    [
      "dbt_utils that is not installed",
      "select {{ dbt_utils.star(ref('base'), except=['METHOD', 'amount']) }}, {{ dbt_utils.safe_divide('amount', 2) }} as half from {{ ref('base') }}",
      ["half <- base.amount TRANSFORMATION", "id <- base.id IDENTITY"],
    ],
    [
      "a star in a join, and in GROUP BY",
      "{% set star = dbt_utils.star(ref('base'), except=['method', 'amount']) %} select {{ star }} from {{ ref('base') }} b cross join (values (1)) t (one) group by {{ star }}",
      ["(rows) <- base.id GROUP_BY", "id <- base.id IDENTITY"],
    ],
    [
      "the columns of another model",
      "select {% for c in adapter.get_columns_in_relation(ref('base')) if c.name != 'method' %}{{ c.name }} as old_{{ c.name }}, {% endfor %} 1 as one from {{ ref('base') }}",
      ["old_amount <- base.amount IDENTITY", "old_id <- base.id IDENTITY"],
    ],
  ])("renders %s", async (_, sql, edges) => {
    const found = await model(sql);
    expect({ ...found, edges: found.edges.sort() }).toEqual({ edges, gaps: [] });
  });

  test("a source is where the project's own `source` macro reads it", async () => {
    const found = await model(
      "select id, rate from {{ source('raw', 'orders') }} cross join {{ source('raw', 'fx') }}",
      {
        "macros/source.sql":
          "{% macro source(a, b) %}{% set t = builtins.source(a, b) %}{{ return(t.replace_path(identifier=t.identifier ~ '_v2')) }}{% endmacro %}",
        "models/sources.yml":
          "sources: [{ name: raw, tables: [{ name: orders, columns: [{ name: id }] }, { name: fx, columns: [{ name: rate }] }] }]",
      },
    );
    expect(found).toEqual({
      edges: ["id <- orders_v2.id IDENTITY", "rate <- fx_v2.rate IDENTITY"],
      gaps: [],
    });
  });

  const latest = "{% set result = run_query('select max(id), min(amount) from ' ~ ref('base')) %}";
  const listed = "adapter.get_columns_in_relation(source('raw', 'orders'))";
  test.each([
    [
      "a query's result in quotes",
      `${latest} select timestamp '{{ result.columns[1].values()[0] }}' as low`,
      "low <- base.amount AGGREGATION",
    ],
    [
      "a query's result after an operator",
      `${latest} select method from {{ ref('base') }} where 5 < {{ result.rows[0][0] + 1 }}`,
      "(rows) <- base.id FILTER",
    ],
    [
      "both sides of a branch on a query's result",
      `${latest} select {{ 'method' if result[0][0] is none else 'id' }} as x from {{ ref('base') }}`,
      "x <- base.method IDENTITY",
      "x <- base.id IDENTITY",
      "(rows) <- base.id FILTER",
    ],
    [
      "a column's values in a list",
      `select id from {{ ref('base') }} where 'a' in ('{{ dbt_utils.get_column_values(ref('base'), 'method') | join("','") }}')`,
      "(rows) <- base.method FILTER",
    ],
    [
      "a statement block",
      "{% call statement('top', fetch_result=true) %}select max(amount) from {{ ref('base') }}{% endcall %} select '{{ load_result('top')['data'][0][0] }}' as top",
      "top <- base.amount AGGREGATION",
    ],
    [
      "columns that a source may have, where one hides another",
      `{% set names = ${listed} | map(attribute='name') | map('lower') | list %} select {% if 'a' in names %} a {% elif 'b' in names %} b {% else %} null {% endif %} as x from {{ source('raw', 'orders') }}`,
      "x <- orders.a IDENTITY",
      "x <- orders.b IDENTITY",
    ],
    [
      "a branch on a type that is not known",
      "select {% for c in adapter.get_columns_in_relation(ref('base')) if c.name == 'id' %}{{ 'method' if 'char' in c.dtype | lower else 'amount' }}{% endfor %} as x from {{ ref('base') }}",
      "x <- base.method IDENTITY",
      "x <- base.amount IDENTITY",
    ],
    [
      "the tags that a model takes from its config",
      "{{ config(tags='amount') }} select {{ graph.nodes['model.shop.m'].tags[0] if execute }} as x from {{ ref('base') }}",
      "x <- base.amount IDENTITY",
    ],
  ])("has no gap for %s", async (_, sql, ...edges) => {
    expect(await model(sql)).toEqual({ edges: expect.arrayContaining(edges), gaps: [] });
  });

  test.each([
    ["a result that may be a name", `${latest} select {{ result[0][0] }} as x from {{ ref('base') }}`],
    [
      "a result that is looked up",
      `${latest} select {{ {1: 'id'}.get(result[0][0], 0) }} as x from {{ ref('base') }}`,
    ],
    [
      "a pivot",
      "select {{ dbt_utils.pivot('method', dbt_utils.get_column_values(ref('base'), 'method')) }} from {{ ref('base') }}",
    ],
    [
      "a choice among unknown columns",
      `select 1 as x{% for c in ${listed} if c.name.startswith('is_') %}, {{ c.name }}{% endfor %} from {{ ref('base') }}`,
    ],
  ])("keeps its gap for %s", async (_, sql) => {
    expect((await model(sql)).gaps).toMatchObject([{ code: "jinja" }]);
  });

  test("a star with a prefix over documented columns leaves room for the others", async () => {
    const knockon = await scanned(
      folderOf({
        ...PROJECT,
        "models/sources.yml":
          "sources: [{ name: raw, tables: [{ name: orders, columns: [{ name: note }] }] }]",
        "models/wide.sql":
          "select {{ dbt_utils.star(source('raw', 'orders'), prefix='order_') }} from {{ source('raw', 'orders') }}",
        "models/m.sql": "select order_id from {{ ref('wide') }}",
      }),
    );
    expect(await lineage(knockon)).toEqual({ edges: ["order_id <- wide.order_id IDENTITY"], gaps: [] });
  });

  test.each([
    [
      "indexes columns that are not known",
      `{% if execute %}{% for c in ${listed} %}create index {{ c.name | truncate(60) }} on {{ this }} ({{ c.name }});{% endfor %}{% endif %}`,
    ],
    ["logs a query's result", `${latest}{{ log(result[0][0] if result else 0) }} delete from {{ this }}`],
  ])("a hook that %s is no gap", async (_, body) => {
    const files = { "macros/after.sql": `{% macro after() %}${body}{% endmacro %}` };
    expect((await model("{{ config(post_hook='{{ after() }}') }} select 1 as x", files)).gaps).toEqual([]);
  });

  test("a hook loads from a Snowflake location that has no quotes", async () => {
    const sql = "{{ config(post_hook='copy into {{ this }} from s3://lake/orders/') }} select 1 as x";
    const files = { ...PROJECT, "knockon.yml": "dialect: snowflake", "models/m.sql": sql };
    const { edges } = await (await scanned(folderOf(files))).export();
    expect(edges.map(({ from }) => from.namespace)).toContain("s3://lake");
  });

  test("models of one name in many schemas get their columns from each other", async () => {
    const files = Array.from({ length: 70 }, (_, index) => [
      `models/t${index}.sql`,
      `{{ config(schema='s${index}', alias='trades') }} select * from {{ ref('${index === 69 ? "base" : `t${index + 1}`}') }}`,
    ]);
    const { edges, gaps } = await model("select * from {{ ref('t0') }}", Object.fromEntries(files));
    expect([edges.length, gaps]).toEqual([3, []]);
  });

  test("a union of relations lines its columns up by name", async () => {
    const { edges, gaps } = await model(
      "{{ dbt_utils.union_relations([ref('base'), ref('other')], exclude=['method']) }}",
      { "models/other.sql": "select amount, id from {{ ref('base') }}" },
    );
    expect(gaps).toEqual([]);
    expect(edges.sort()).toEqual([
      ...["amount <- base.amount IDENTITY", "amount <- other.amount IDENTITY"],
      ...["id <- base.id IDENTITY", "id <- other.id IDENTITY"],
    ]);
  });

  test("a package's macro dispatches to the adapter's, and the project's outranks both", async () => {
    const macro = (name, body) => `{% macro ${name}() %}${body}{% endmacro %}`;
    const files = {
      "dbt_packages/kit/dbt_project.yml": "name: kit",
      "dbt_packages/kit/macros/pick.sql":
        macro("pick", "{{ return(adapter.dispatch('pick', 'kit')()) }}") +
        macro("default__pick", "id") +
        macro("postgres__pick", "amount"),
    };
    const sql = "select {{ kit.pick() }} as x from {{ ref('base') }}";
    expect((await model(sql, files)).edges).toEqual(["x <- base.amount IDENTITY"]);
    const own = { "macros/own.sql": macro("default__pick", "method") };
    expect((await model(sql, { ...files, ...own })).edges).toEqual(["x <- base.method IDENTITY"]);
  });

  test.each([
    [
      "a query",
      "select id\n{% for v in run_query('select 1') %}, {{ v }}{% endfor %} from {{ ref('base') }}",
      /run_query needs the warehouse/,
      2,
    ],
    [
      "a missing macro",
      "select id,\n\n{{ kit.pick() }} as x from {{ ref('base') }}",
      /kit\.pick is not defined/,
      3,
    ],
    [
      "a password",
      "select {{ target.password }} as x from {{ ref('base') }}",
      /target\.password is not known/,
      1,
    ],
    ["broken Jinja", "select {% if %} from {{ ref('base') }}", /does not parse/, 1],
    ["a variable that holds itself", "select {{ var('loop') }} from {{ ref('base') }}", /too deeply/, 1],
  ])("%s is a gap, and any column of a parent may matter", async (_, sql, message, line) => {
    const settings = "name: shop\nprofile: shop\nvars: { loop: \"{{ var('loop') }}\" }";
    const knockon = await scanned(folderOf({ ...PROJECT, "dbt_project.yml": settings, "models/m.sql": sql }));
    const { affected, gaps } = await knockon.impact("base.method", { change: "drop" });
    expect(affected).toMatchObject([{ dataset: "db.mart.m", effect: "possible" }]);
    expect(gaps).toContainEqual(
      expect.objectContaining({
        message: expect.stringMatching(message),
        at: expect.objectContaining({ line }),
      }),
    );
  });

  test.each([
    ["a value in quotes", "where method = '{{ env_var('METHOD') }}' limit {{ var('most') }}"],
    ["dates", "where id > {{ run_started_at.year - 1 }} and method < '{{ modules.datetime.date.today() }}'"],
    [
      "a table of the project that must exist",
      "{% if load_relation(ref('base')) %} where method = 'a' {% endif %}",
    ],
    [
      "a hook that only grants",
      "{{ config(post_hook='grant select on {{ this }} to {{ env_var(\"R\") }}') }}",
    ],
  ])("%s is no gap", async (_, rest) => {
    expect((await model(`select id from {{ ref('base') }} ${rest}`)).gaps).toEqual([]);
  });

  test.each([
    ["(d.date(2024, 3, 1) - d.timedelta(days=1)).strftime('%d_%m')", "29_02"],
    [
      "d.datetime.strptime('05/01/2024', '%d/%m/%Y').replace(day=9).isoformat()[:10] | replace('-', '')",
      "20240109",
    ],
    ["(d.date.fromisoformat('2024-01-31') - d.date(2024, 1, 1)).days", "30"],
    ["d.datetime(2024, 1, 1, 3).astimezone(modules.pytz.timezone('America/Chicago')).year", "2023"],
  ])("%s is %s", async (expression, value) => {
    const sql = `{% set d = modules.datetime %} select id as c{{ ${expression} }} from {{ ref('base') }}`;
    expect((await model(sql)).edges).toEqual([`c${value} <- base.id IDENTITY`]);
  });

  // The expected values are Python's.
  test.each([
    ["modules.re.sub('(?P<a>[a-z]+?)(\\d{1,2})', '\\g<2>\\g<a>', 'ab123c4')", "12ab34c"],
    ["modules.re.match('(a|ab)(c)?$', 'AB', modules.re.I).groups() | join('_') | lower", "ab_none"],
    ["modules.re.compile('(?<!x)\\d+(?=b)').findall('x1b22b3') | join('_')", "22"],
    ["modules.re.split('[-.]', 'a-b.c', 1) | length", "2"],
    ["modules.itertools.product('ab', [1, 2]) | map('join') | join('_')", "a1_a2_b1_b2"],
    ["modules.itertools.combinations('abc', 2) | map('join') | join('_')", "ab_ac_bc"],
  ])("%s is %s", async (expression, value) => {
    const { edges } = await model(`select id as "x{{ ${expression} }}" from {{ ref('base') }}`);
    expect(edges).toEqual([`x${value} <- base.id IDENTITY`]);
  });

  test("a regular expression that would run for ever is stopped", async () => {
    const { gaps } = await model("select {{ modules.re.match('(a+)+b', 'a' * 60) }} as x");
    expect(gaps).toMatchObject([{ message: expect.stringMatching(/too long/) }]);
  });

  test("the macros that stand in for dbt's call no unknown function", async () => {
    const calls = [
      ...["any_value", "bool_or", "hash", "length", "listagg"].map((name) => `dbt.${name}('id')`),
      ...["array_append", "array_concat", "last_day", "position", "right"].map(
        (name) => `dbt.${name}('id', 'method')`,
      ),
      ...["datediff", "replace", "split_part"].map((name) => `dbt.${name}('id', 'id', 'amount')`),
      ...["get_url_host", "get_url_path", "get_url_parameter"].map((name) => `dbt_utils.${name}('id', 'a')`),
      ...["haversine_distance", "width_bucket"].map((name) => `dbt_utils.${name}('id', 1, 2, 3)`),
      "dbt.array_construct(['id'])",
    ];
    const list = calls.map((call, index) => `{{ ${call} }} as c${index}`).join(", ");
    expect((await model(`select ${list} from {{ ref('base') }}`)).gaps).toEqual([]);
  });

  test("dbt_utils.unpivot turns the other columns into rows", async () => {
    const { edges } = await model("{{ dbt_utils.unpivot(ref('base'), exclude=['id'], remove=['method']) }}");
    expect(edges.sort()).toEqual(["id <- base.id IDENTITY", "value <- base.amount TRANSFORMATION"]);
  });

  test("what is switched off, and a hook that cannot be rendered, count once and only where they could matter", async () => {
    const off = "{{ config(enabled=var('old', false)) }} select id from {{ ref('m') }}";
    const knockon = await scanned(
      folderOf({
        ...PROJECT,
        "dbt_project.yml": "name: shop\nprofile: shop\nmodels: { +post-hook: '{{ kit.mask() }}' }",
        "models/m.sql":
          "select id from {{ ref('base') }} {% if var('cash', false) %} where method = 'cash' {% endif %}",
        "models/a.sql": off,
        "models/b.sql": off,
      }),
    );
    expect(await effectsOf(knockon, "base.method")).toEqual({ m: "possible" });
    expect(await effectsOf(knockon, "base.amount")).toEqual({});
    expect((await knockon.impact("base.amount")).gaps).toMatchObject([{ code: "dbt-hook" }]);
    expect((await knockon.impact("base.id")).gaps).toMatchObject([
      { message: expect.stringContaining("2 dbt models are disabled by the variable old") },
      { code: "dbt-hook" },
    ]);
  });

  test("a description has the text of its docs block", async () => {
    const docs = {
      "models/docs.md": "{% docs base %}\nAll orders.\n{% enddocs %}",
      "models/m.yml": `models: [{ name: base, description: "{{ doc('base') }}" }]`,
    };
    expect(await (await scanned(folderOf({ ...PROJECT, ...docs }))).show("base")).toMatchObject({
      description: "All orders.",
    });
  });

  test("a missing ref is a gap", async () => {
    expect((await model("select id from {{ ref('gone') }}")).gaps).toMatchObject([{ code: "unknown-ref" }]);
  });

  test("a source's documented columns are used, and said to be", async () => {
    const sources = "sources: [{ name: raw, tables: [{ name: orders, columns: [{ name: id }] }] }]";
    const sql =
      "{% set from = source('raw', 'orders') %} select {{ adapter.get_columns_in_relation(from) | join(',', 'name') }} from {{ from }}";
    expect(await model(sql, { "models/sources.yml": sources })).toMatchObject({
      edges: ["* <- orders.* OPAQUE", "id <- orders.id IDENTITY"],
      gaps: [{ code: "jinja-assumption" }],
    });
  });

  test("settings, properties, seeds, snapshots, tests and exposures", async () => {
    const knockon = await scanned(
      folderOf({
        ...PROJECT,
        "dbt_project.yml":
          "name: shop\nprofile: shop\nmodels: { shop: { marts: { +schema: finance, +meta: { owner: finance } }, old: { +enabled: false } } }",
        "models/marts/revenue.sql":
          "{{ config(alias='income') }}\nselect\n  amount * rate as eur\nfrom {{ ref('base') }}, {{ ref('rates') }}",
        "models/old/legacy.sql": "select amount from {{ ref('base') }}",
        "models/marts/schema.yml":
          "models: [{ name: revenue, columns: [{ name: eur, data_tests: [not_null] }] }]\nexposures: [{ name: board, type: dashboard, depends_on: [\"ref('revenue')\"] }]",
        "seeds/rates.csv": "currency,rate\nEUR,1\n",
        "snapshots/s.sql":
          "{% snapshot history %}{{ config(unique_key='id', strategy='check', check_cols=['amount']) }} select * from {{ ref('base') }} {% endsnapshot %}",
        "tests/positive.sql": "select * from {{ ref('base') }} where amount < 0",
      }),
    );
    expect(await effectsOf(knockon, "base.amount")).toMatchObject({
      income: "breaks",
      history: "breaks",
      "test:positive": "breaks",
      board: expect.stringMatching(/blocked|possible/),
    });
    const { affected, tests } = await knockon.impact("rates.rate");
    expect(affected[0]).toMatchObject({ dataset: "db.mart_finance.income", owners: ["finance"] });
    expect(affected[0].path[0].at).toMatchObject({ file: expect.stringMatching(/revenue\.sql$/), line: 3 });
    expect(tests.map(({ dataset }) => dataset)).toEqual(["test:not_null_revenue_eur"]);
    await expect(knockon.show("legacy")).rejects.toThrow();
  });

  test("a rescan follows an edited macro", async () => {
    const macro = (column) => ({ "macros/pick.sql": `{% macro pick() %}${column}{% endmacro %}` });
    const root = folderOf({
      ...PROJECT,
      ...macro("id"),
      "models/m.sql": "select {{ pick() }} as x from {{ ref('base') }}",
    });
    const knockon = await scanned(root);
    write(root, macro("amount"));
    await knockon.scan([root]);
    expect((await lineage(knockon)).edges).toEqual(["x <- base.amount IDENTITY"]);
  });
});

describe("a manifest that the files have left behind", () => {
  const QUERY = "select {{ run_query('x') }} from {{ ref('base') }}";
  function compiledProject() {
    const { "profiles.yml": _, ...files } = PROJECT;
    const compiled = (id, raw_code, sql, parents) =>
      node(id, { raw_code, sql, parents, config: { materialized: "view" } });
    return folderOf({
      ...files,
      "models/m.sql": "select id from {{ ref('base') }}",
      "models/asks.sql": QUERY,
      "target/catalog.json": catalogOf({ "model.m": ["id"] }),
      "target/manifest.json": manifestOf([
        node("source.raw.orders"),
        compiled("model.base", PROJECT["models/base.sql"], "select id, amount, method from db.raw.orders", [
          "source.raw.orders",
        ]),
        compiled("model.m", "select id from {{ ref('base') }}", "select id from db.mart.base", [
          "model.base",
        ]),
        compiled("model.asks", QUERY, "select method from db.mart.base", ["model.base"]),
      ]),
    });
  }

  test("an edited model is rendered, whatever its time, and the others keep their compiled SQL", async () => {
    const root = compiledProject();
    write(root, { "models/m.sql": "select amount from {{ ref('base') }}" });
    utimesSync(join(root, "models/m.sql"), 1, 1);
    const knockon = await scanned(root);
    expect((await knockon.show("db.mart.m")).columns).toEqual([{ name: "amount" }]);
    expect(await lineage(knockon, "asks")).toEqual({ edges: ["method <- base.method IDENTITY"], gaps: [] });
  });

  test("a new model comes, and a deleted one goes", async () => {
    const root = compiledProject();
    rmSync(join(root, "models/m.sql"));
    write(root, { "models/new.sql": "select id from {{ ref('base') }}" });
    expect(await effectsOf(await scanned(root), "db.mart.base.id")).toEqual({ new: "breaks" });
  });
});

describe("a check against a compiled manifest", () => {
  const KEYED = "select {{ dbt_utils.generate_surrogate_key(['id']) }} as key from {{ ref('base') }}";
  const RATED = "select amount * {{ var('rate') }} as eur, {{ pick() }} as x from {{ ref('base') }}";
  const pick = (column) => `{% macro pick() %}${column}{% endmacro %}`;
  const SEED = "a\n1\n";
  const compiled = (id, raw_code, sql, parent = "model.base") =>
    node(id, { raw_code, sql, parents: [parent], config: { materialized: "view" } });
  const manifest = {
    ...manifestOf([
      node("source.raw.orders"),
      node("seed.rates", { checksum: { checksum: createHash("sha256").update(SEED.trim()).digest("hex") } }),
      compiled(
        "model.base",
        PROJECT["models/base.sql"],
        "select id, amount, method from db.raw.orders",
        "source.raw.orders",
      ),
      compiled("model.keyed", KEYED, "select md5(coalesce(id::text, 'null')) as key from db.mart.base"),
      compiled("model.rated", RATED, "select amount * 2 as eur, id as x from db.mart.base"),
    ]),
    macros: { "macro.shop.pick": { name: "pick", package_name: "shop", macro_sql: pick("id") } },
  };

  test.each([
    ["nothing", {}, []],
    [
      "a parent",
      { "models/base.sql": PROJECT["models/base.sql"].replace("method", "1 as method") },
      ["base.method"],
    ],
    [
      "a variable",
      { "dbt_project.yml": PROJECT["dbt_project.yml"].replace("rate: 2", "rate: 3") },
      ["rated.eur"],
    ],
    ["a macro", { "macros/pick.sql": pick("method") }, ["rated.x"]],
    [
      "a branch that is not taken",
      { "models/keyed.sql": `${KEYED} {% if var('few', false) %} limit 5 {% endif %}` },
      ["keyed.null"],
    ],
    ["a seed", { "seeds/rates.csv": "a\n2\n" }, ["rates.null"]],
    ["an ignored file", { ".dbtignore": "scratch*\n", "models/scratch_1.sql": "select 1 as a" }, []],
  ])("finds just the edit to %s", async (_, edits, expected) => {
    const files = {
      ...PROJECT,
      "models/keyed.sql": KEYED,
      "models/rated.sql": RATED,
      "macros/pick.sql": pick("id"),
    };
    const path = folderOf({ ...files, "seeds/rates.csv": SEED, ...edits });
    const base = join(folderOf({ "manifest.json": manifest }), "manifest.json");
    const { changes } = await (await scanned()).check({ path, base });
    expect(changes.map(({ dataset, column }) => `${dataset.split(".").at(-1)}.${column}`)).toEqual(expected);
  });

  test("an operation that only dbt could render keeps its SQL until it is edited", async () => {
    const code = "{{ kit.tidy(7) }}";
    const operation = node("operation.shop-on-run-end-0", {
      raw_code: code,
      sql: "delete from audit where age > 7",
    });
    const base = join(
      folderOf({
        "manifest.json": manifestOf([operation, compiled("model.one", "select 1 as a", "select 1 as a")]),
      }),
      "manifest.json",
    );
    const verdictFor = async (hook: string) => {
      const path = folderOf({
        "dbt_project.yml": `name: shop\non-run-end: ["${hook}"]`,
        "models/one.sql": "select 1 as a",
      });
      return (await (await scanned()).check({ path, base })).verdict;
    };
    expect([await verdictFor(code), await verdictFor("{{ kit.tidy(9) }}")]).toEqual(["pass", "warn"]);
  });
});
