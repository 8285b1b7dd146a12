import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { folderOf } from "../sources/support.js";
import { ORDERS, odcs } from "./support.js";

/** The check of a folder that is `base` with `edits` made. A file of `null` is deleted. */
async function checked(base, edits) {
  const head = Object.entries({ ...base, ...edits }).filter(([, text]) => text !== null);
  const knockon = await open({ db: ":memory:", cwd: folderOf(Object.fromEntries(head)) });
  onTestFinished(() => knockon.close());
  return knockon.check({ base: join(folderOf(base)), dialect: "postgres" });
}

async function expectConcerns(base, edits, expected) {
  const { concerns } = await checked(base, edits);
  const found = concerns
    .filter(({ rule }) => rule === "contract")
    .map(({ level, message }) => `${level}: ${message}`);
  expect(found).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
}

describe("ODCS", () => {
  const raw = (total = "total numeric(10,2)") => `create table raw.orders (id integer, ${total}, note text);`;
  const mart = (columns) => `create table mart.orders as select ${columns} from raw.orders;`;
  const slaProperties = [{ property: "latency", value: 1, unit: "d" }];
  const quality = [{ metric: "rowCount", mustBeGreaterThan: 10 }];
  const contract = ({ object, ...fields } = {}) => ({
    "c.odcs.yaml": odcs({ slaProperties, ...fields, object: { quality, ...object } }),
  });
  const BASE = { "raw.sql": raw(), "mart.sql": mart("id, total, note"), ...contract() };
  const [ID, TOTAL] = ORDERS;
  const withoutTotal = { object: { properties: [ID] } };

  test.each([
    ["a promised column is dropped", { "mart.sql": mart("id, note") }, [/^block: .*total .* is missing/]],
    [
      "a promised column is renamed",
      { "mart.sql": mart("id, total as sum") },
      [/^block: .*total .* is missing/],
    ],
    ["another column is dropped", { "mart.sql": mart("id, total") }, []],
    ["a column is added", { "mart.sql": mart("id, total, note, 1 as one") }, []],
    [
      "a cast changes the type",
      { "mart.sql": mart("id, total::int as total") },
      [/^block: .*total .* is int/],
    ],
    ["a type changes upstream", { "raw.sql": raw("total float") }, [/^block: .*total .* is float/]],
    ["its job breaks", { "raw.sql": raw("amount numeric(10,2)") }, [/^block: .*promised fresh within 1 day/]],
    ["the table is deleted", { "mart.sql": null }, [/^block: .*removed or renamed/]],
    [
      "a migration drops the column",
      { "migrations/V2__x.sql": "alter table mart.orders drop column total;" },
      [/^block: .*total .* is missing/],
    ],
    ["the contract is deleted", { "c.odcs.yaml": null }, [/^block: The change removes/]],
    ["the contract moves", { "c.odcs.yaml": null, "d/e.yml": BASE["c.odcs.yaml"] }, []],
    [
      "both drop the column",
      { "mart.sql": mart("id"), ...contract(withoutTotal) },
      [/^block: .*no version bump: total is removed/],
    ],
    ["with a minor bump", contract({ ...withoutTotal, version: "1.1.0" }), [/^warn: .*minor/]],
    ["with a lower version", contract({ ...withoutTotal, version: "0.9.0" }), [/^block: /]],
    ["with a major bump", { "mart.sql": mart("id"), ...contract({ ...withoutTotal, version: "2.0.0" }) }, []],
    [
      "a bump alone excuses nothing",
      { "mart.sql": mart("id"), ...contract({ version: "2.0.0" }) },
      [/^block: .*is missing/],
    ],
    ["the contract gains a column", contract({ object: { properties: [...ORDERS, { name: "note" }] } }), []],
    [
      "the contract gains a column that the code lacks",
      contract({ object: { properties: [...ORDERS, { name: "x" }] } }),
      [/^block: .*x .* is missing/],
    ],
    [
      "a type is respelled",
      contract({ object: { properties: [{ ...ID, physicalType: "INT" }, TOTAL] } }),
      [],
    ],
    [
      "a column becomes optional",
      contract({ object: { properties: [{ ...ID, required: false }, TOTAL] } }),
      [/nullValues = 0 on id is no longer/],
    ],
    [
      "a rule is loosened",
      contract({ object: { quality: [{ metric: "rowCount", mustBeGreaterOrEqualTo: 10 }] } }),
      [/rowCount > 10 is no longer/],
    ],
    [
      "a rule is tightened",
      contract({ object: { quality: [{ metric: "rowCount", mustBeBetween: [20, 30] }] } }),
      [],
    ],
    [
      "freshness is loosened",
      contract({ slaProperties: [{ property: "latency", value: 25, unit: "h" }] }),
      [/freshness within 1 day/],
    ],
    [
      "freshness is tightened",
      contract({ slaProperties: [{ property: "latency", value: 2, unit: "h" }] }),
      [],
    ],
    [
      "it is made a draft to get by",
      { "mart.sql": mart("id"), ...contract({ status: "draft" }) },
      [/^block: .*now a draft/],
    ],
    [
      "it is given another id to get by",
      { "mart.sql": mart("id"), ...contract({ ...withoutTotal, id: "x" }) },
      [/^block: .*total is removed/],
    ],
  ])("%s", (_, edits, expected) => expectConcerns(BASE, edits, expected));

  test("a promise that was broken already holds up no other change", () =>
    expectConcerns({ ...BASE, "mart.sql": mart("id") }, { "mart.sql": mart("id, note") }, []));

  test("past its end of life, the table may go", () => {
    const ended = contract({ slaProperties: [{ property: "endOfLife", value: "2020-01-01" }] });
    return expectConcerns({ ...BASE, ...ended }, { "mart.sql": null, "c.odcs.yaml": null }, []);
  });

  test("the base's owner approves, and the base's policy sets the level", async () => {
    const edits = { "mart.sql": mart("id"), ...contract({ team: { name: "someone-else" } }) };
    const { verdict, concerns } = await checked(BASE, edits);
    expect(verdict).toBe("block");
    expect(concerns.find(({ rule }) => rule === "contract")).toMatchObject({
      approvers: ["sales"],
      at: { file: "mart.sql" },
    });
    await expectConcerns({ ...BASE, "knockon.yml": "policy: { contracts: warn }" }, edits, [/^warn/]);
  });
});

describe("dbt", () => {
  const COLUMNS =
    "{ name: id, data_type: int, constraints: [{ type: not_null }] }, { name: total, data_type: numeric }";
  const properties = ({ columns = COLUMNS, more = "", enforced = true } = {}) => ({
    "models/schema.yml": `models: [{ name: orders, config: { contract: { enforced: ${enforced} } }, columns: [${columns}], ${more} }]`,
  });
  const model = (columns, file = "orders") => ({
    [`models/${file}.sql`]: `select ${columns} from raw.orders`,
  });
  const BASE = { "dbt_project.yml": "name: shop", ...model("id, total"), ...properties() };
  const ONLY_ID = COLUMNS.slice(0, COLUMNS.indexOf(", { name: total"));

  test.each([
    ["a column is dropped", model("id"), [/^block: .*total .* is missing/]],
    ["a column is added", model("id, total, note"), [/^block: .*does not list note/]],
    [
      "both gain a column",
      {
        ...model("id, total, note"),
        ...properties({ columns: `${COLUMNS}, { name: note, data_type: text }` }),
      },
      [],
    ],
    [
      "both lose a column",
      { ...model("id"), ...properties({ columns: ONLY_ID }) },
      [/^block: .*no version bump: total is removed/],
    ],
    ["a size changes", properties({ columns: COLUMNS.replace("numeric", "'numeric(12,2)'") }), []],
    [
      "a constraint goes",
      properties({ columns: COLUMNS.replace("{ type: not_null }", "") }),
      [/nullValues = 0 on id/],
    ],
    ["it is no longer enforced", properties({ enforced: false }), [/^block: The change removes/]],
    [
      "a new version loses the column",
      {
        ...model("id", "orders_v2"),
        ...properties({
          more: "latest_version: 1, versions: [{ v: 1, config: { alias: orders } }, { v: 2, columns: [{ include: all, exclude: [total] }] }]",
        }),
      },
      [],
    ],
  ])("%s", (_, edits, expected) => expectConcerns(BASE, edits, expected));

  test("a deprecated model gains a reader, or goes too early", async () => {
    const base = { ...BASE, ...properties({ more: "deprecation_date: 2999-01-01" }) };
    await expectConcerns(base, { "models/new.sql": "select id from {{ ref('orders') }}" }, [
      /^warn: .*new starts to read/,
    ]);
    await expectConcerns(base, { "models/orders.sql": null }, [/^block: The change removes/]);
    await expectConcerns(base, properties({ more: "deprecation_date: 2998-01-01" }), [/comes forward/]);
  });
});
