import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { storeOf } from "./support.js";

const SHOP = join(import.meta.dirname, "../../examples/shop/bi");

test.each([
  ["a constant in a measure", "nullif(", "100 * nullif(", { "dashboard:sales_overview": "changes" }],
  ["a tile's filter", "2023/06/01", "2023/07/01", {}, "dashboard:spring_campaign"],
  ["a measure's name", "measure: discounts", "measure: rebates", { "dashboard:spring_campaign": "breaks" }],
  ["a label", "type: count", 'type: count label: "All orders"', {}],
])("check sees what follows from editing %s", async (_, before, after, dashboards, edited) => {
  const files = readdirSync(SHOP).flatMap((name) => {
    const text = readFileSync(join(SHOP, name), "utf8");
    return [
      [`base/${name}`, text],
      [`head/${name}`, text.replace(before, after)],
    ];
  });
  const { knockon } = await storeOf(Object.fromEntries(files), []);
  const { affected, changes } = await knockon.check({ path: "head", base: "base" });
  const reached = affected.filter(({ kind }) => kind === "dashboard");
  expect(Object.fromEntries(reached.map(({ dataset, effect }) => [dataset, effect]))).toEqual(dashboards);
  if (reached.length === 0) expect(changes.map(({ dataset }) => dataset)).toEqual(edited ? [edited] : []);
});
