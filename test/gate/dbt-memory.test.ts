/** A check renders the new code first, and then only so much of the base as may differ. */
import { expect, test } from "vitest";
import { withSides } from "../../src/app/gate/sides.js";
import { scratchFolder } from "../support/workspace.js";
import { DBT } from "./projects.js";
import { type Edits, edited } from "./support.js";

const listing = (table: string) =>
  `select {{ adapter.get_columns_in_relation(${table}) | map(attribute='name') | join(', ') }} from {{ ${table} }}`;

const FILES = {
  ...DBT,
  "models/listed.sql": listing("ref('contacts')"),
  "models/by_name.sql": "select * from shop.stg_customers",
  "models/listed_by_name.sql": listing("ref('by_name')"),
  "models/counted.sql": "select {{ graph.nodes | length if execute else 0 }} as nodes",
  "models/waiting.sql": "select id from {{ ref('fre' ~ 'sh') if execute else 'nothing' }}",
  "models/switched.sql":
    "select id from {% if var('on', false) %}{{ ref('fresh') }}{% else %}nothing{% endif %}",
  "models/hooked.sql": `{{ config(post_hook="insert into log select id from {{ ref('stg_orders') }}") }} select 1 as id`,
};

// biome-ignore format: one case to a row
const CASES: [name: string, edits: Edits][] = [
  ["columns that others list", { "models/stg_customers.sql": ["region, ", ""] }],
  ["a new model", { "models/fresh.sql": "select 1 as id" }],
  ["another name for a table", { "models/stg_orders.sql": ["select", "{{ config(alias='paid') }} select"] }],
  ["blank lines before the code", { "models/waiting.sql": ["select", "\n\nselect"] }],
  ["a macro", { "macros/net.sql": [" - ", " + "] }],
  ["a variable", { "dbt_project.yml": ["paid_status: paid", "paid_status: done"] }],
];

test.each(CASES)("%s", async (_, edits) => {
  const [one, other] = [scratchFolder(FILES), scratchFolder(edited(FILES, edits))];
  const read = (cwd: string, base: string) =>
    withSides(cwd, { base }, async ({ before, after }) =>
      [before, after].map((side) => side.flatMap(({ observations }) => observations)),
    );
  const [forwards, backwards] = [await read(other, one), await read(one, other)];
  expect(forwards).toEqual(backwards.toReversed());
});
