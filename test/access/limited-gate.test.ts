import { expect, test } from "vitest";
import { checkText } from "../../src/report/check-text.js";
import { render } from "../../src/report/terminal.js";
import { scratchFolder } from "../support/workspace.js";
import { event, HR, OWN, SHOP, sharedServer } from "./estate.js";

const orders = (columns: string) => ({
  "knockon.yml": `namespace: "${SHOP}"\ndialect: postgres\nassets: [{ match: "*", owner: sales, tier: informational }]`,
  "a.sql": `create table raw.orders as select ${columns} from landing.orders`,
});
const ALL = "id, amount, spare, other";

/** Column lineage from each of `sources`, given as `namespace|table|column`, into the column of that key. */
function job(run: number, [namespace, name]: string[], sources: Record<string, string>) {
  const inputs = Object.values(sources)
    .map((source) => source.split("|"))
    .map(([namespace, name, field]) => ({ namespace, name, field }));
  const fields = Object.fromEntries(
    Object.keys(sources).map((column, index) => [column, { inputFields: [inputs[index]] }]),
  );
  return event(run, `${namespace === SHOP ? "shop-jobs/j" : "zqjobs/zq"}${run}`, inputs, [
    { namespace, name, facets: { columnLineage: { fields } } },
  ]);
}

async function estate() {
  const server = await sharedServer({ planted: false });
  const rules = `assets: [{ match: "{zq.pay,zq.far,mart.back}", tier: critical, owner: ops }]`;
  await (await server.clientFor({ role: "editor" }, scratchFolder({ "knockon.yml": rules }))).scan();
  await server.direct.ingest([
    job(1, [HR, "zq.pay"], { zqwage: `${SHOP}|raw.orders|amount`, zqother: `${HR}|zq.own|zqcolumn` }),
    job(2, [HR, "zq.report"], { zqsum: `${HR}|zq.pay|zqwage` }),
    job(3, [SHOP, "mart.back"], { cost: `${HR}|zq.pay|zqwage` }),
    event(4, "zqjobs/zq4", [{ namespace: SHOP, name: "raw.orders" }], [{ namespace: HR, name: "zq.star" }], {
      sql: "create table zq.star as select * from raw.orders",
    }),
    job(5, [HR, "zq.far"], { zqtotal: `${HR}|zq.star|other` }),
  ]);
  return server;
}

test("a gate that is limited to namespaces gives the verdict of one that sees everything", async () => {
  const { clientFor } = await estate();
  const base = scratchFolder(orders(ALL));
  for (const [columns, verdict, message] of [
    ["id, spare, other", "block", "1 critical consumer that your access does not show would break."],
    [
      "id, amount * 2 as amount, spare, other",
      "block",
      "1 critical consumer that your access does not show would change.",
    ],
    [
      "id, amount, spare, other + 1 as other",
      "block",
      "1 critical consumer that your access does not show would change.",
    ],
    [
      "id, amount, spare + 1 as spare, other",
      "warn",
      "1 informational consumer that your access does not show would change.",
    ],
  ]) {
    const head = scratchFolder(orders(columns));
    const whole = await (await clientFor({ role: "viewer" }, head)).check({ base });
    const limited = await (await clientFor({ role: "viewer", namespaces: OWN }, head)).check({ base });
    const inView = ({ affected }) =>
      affected
        .filter(({ namespace }) => namespace !== HR)
        .map(({ dataset, effect, tier }) => [dataset, effect, tier]);
    expect([limited.verdict, whole.verdict], columns).toEqual([verdict, verdict]);
    expect(inView(limited)).toEqual(inView(whole));
    expect(limited.summary.total + (limited.hidden.byAccess ?? 0)).toBe(whole.summary.total);
    expect(JSON.stringify(limited)).not.toMatch(/zq/);
    // The repository's own owners cannot sign for another team's tables.
    expect(limited.concerns).toContainEqual(
      expect.objectContaining({ message, approvers: verdict === "block" ? ["any-reviewer"] : [] }),
    );
    expect([...render(checkText(limited, false), false)].join("")).toContain("your access hides");
  }
});
