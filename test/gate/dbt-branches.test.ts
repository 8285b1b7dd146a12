import { expect, test } from "vitest";
import { checkEdits, outline } from "./support.js";

const MODEL = "models/m.sql";
const MACROS = "macros/all.sql";
const CHOICE = "{% if target.name == 'prod' %}x * 2{% else %}x * 3{% endif %}";
const project = (sql: string) => ({
  "dbt_project.yml": "name: shop\nprofile: shop",
  "profiles.yml": "shop: { outputs: { prod: { type: postgres, schema: s }, ci: { type: duckdb } } }",
  [MACROS]: `{% macro scaled() %}${CHOICE}{% endmacro %}
    {% macro sample() %}{% if target.name != 'prod' %}limit 9{% endif %}{% endmacro %}
    {% macro default__half() %}x / 2{% endmacro %}{% macro duckdb__half() %}x // 2{% endmacro %}`,
  [MODEL]: sql,
});
const query = (column: string, end = "") => `select ${column} as a from t ${end}`;
const [CHANGED, UNREAD] = ["values m.a", "unreadable m"];

// biome-ignore format: one case to a row
test.each([
  ["starts to call a macro with a branch for another target", query("x"), { [MODEL]: query("{{ scaled() }}") }, [CHANGED]],
  ["stops calling it", query("{{ scaled() }}"), { [MODEL]: query("x") }, [CHANGED]],
  ["starts to call one with a form for another adapter", query("x"), { [MODEL]: query("{{ adapter.dispatch('half')() }}") }, [CHANGED]],
  ["starts to call one, and only another target's SQL changes", query("x * 2"), { [MODEL]: query("{{ scaled() }}") }, [UNREAD]],
  ["also starts to call one that writes nothing here", query("x"), { [MODEL]: query("{{ scaled() }}", "{{ sample() }}") }, [UNREAD, CHANGED]],
  ["gains such a branch of its own", query("x"), { [MODEL]: query(CHOICE) }, [UNREAD, CHANGED]],
  ["calls a macro of which both branches are edited", query("{{ scaled() }}"), { [MACROS]: ["* 2", "* 4", "* 3", "* 5"] }, [UNREAD, CHANGED]],
])("a model that %s", async (_, sql, edits, changes) => {
  expect(outline(await checkEdits(project(sql), edits)).changes).toEqual(changes);
});

const HOLED = `{{ config(tags=['x']) }}
with early as (select id, x * 2 as twice, y from t),
holed as (select id, y + 1 as next, y - 1 as given, {{ kit.f('given') }} as made from early where id > 0),
late as (select id, next, made from holed where next > 5)
select id, next * 10 as a, made from late {% if var('few', false) %} limit 1 {% endif %}`;

// biome-ignore format: one case to a row
test.each([
  ["a later query's column", ["* 10", "* 20"], [CHANGED]],
  ["a later query's filter", ["> 5", "> 6"], ["rows m"]],
  ["a later query that loses a column", [", made from late", " from late"], ["drop m.made"]],
  ["a later query that gains one", ["as a,", "as a, id + 1 as b,"], ["add m.b"]],
  ["a column beside the macro", ["y + 1", "y + 2"], ["rows m", CHANGED]],
  ["its tags", ["'x'", "'y'"], []],
  ["a column that the macro is given", ["y - 1", "y - 2"], [UNREAD]],
  ["a column that the macro could read", ["x * 2", "x * 3"], [UNREAD]],
  ["the macro's argument", ["'given'", "'id'"], [UNREAD]],
  ["a branch that is not taken", ["limit 1", "limit 2"], [UNREAD]],
])("in a model that calls a missing macro, an edit to %s", async (_, edit, changes) => {
  const files = { ...project(HOLED), "packages.yml": "packages: [{ package: acme/kit, version: 1.0.0 }]" };
  expect(outline(await checkEdits(files, { [MODEL]: edit })).changes).toEqual(changes);
});
