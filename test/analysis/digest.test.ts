import { expect, test } from "vitest";
import { scanned } from "../support/workspace.js";

const TABLE = "create table raw.t (x int, y int);";
const view = (name, list) => `create view ${name} as select ${list} from raw.t;`;

async function digestOf(sql, options = {}, config = {}) {
  const { knockon } = await scanned({ "a.sql": TABLE + sql, ...config });
  return (await knockon.impact("raw.t.x", options)).digest;
}

test("an impact's digest ignores order, places, filters and pages", async () => {
  const [a, b] = [view("a", "x as p, x as q"), view("b", "x as r, y")];
  const digest = await digestOf(a + b);
  expect(await digestOf(`\n${b}\n${view("a", "x as q, x + 1 as p")}`)).toBe(digest);
  expect(await digestOf(a + b, { limit: 1, tier: "critical" })).toBe(digest);
});

test("it changes with any consumer's name, tier, effect, columns or rows, and when two swap theirs", async () => {
  const [a, b] = [view("a", "x as p"), view("b", "x as q")];
  const digests = [
    await digestOf(a + b),
    await digestOf(a),
    await digestOf(a + view("c", "x as q")),
    await digestOf(a + view("b", "x as q, x as r")),
    await digestOf(view("a", "x as q") + view("b", "x as p")),
    await digestOf(`${a}create view b as select x as q from raw.t where x > 0`),
    await digestOf(a + b, {}, { "knockon.yml": "assets: [{ match: b, tier: critical }]" }),
    await digestOf(a + view("b", "x"), { change: "drop" }),
    await digestOf(a + view("b", "*"), { change: "drop" }),
  ];
  expect(new Set(digests).size).toBe(digests.length);
});
