import fc from "fast-check";
import { expect, test } from "vitest";
import { impactOf } from "../../src/analysis/impact/impact.js";
import { search } from "../../src/analysis/search.js";
import { Stewards } from "../../src/analysis/stewardship.js";
import { localCall } from "../../src/app/local.js";
import { ask } from "../../src/app/questions.js";
import { isBetter, startAt } from "../../src/graph/path.js";
import { waitingDownstream } from "../../src/graph/tables.js";
import { startEverywhere, valuesDownstream } from "../../src/graph/values.js";
import { walk } from "../../src/graph/walk.js";
import { openStore } from "../../src/store/open.js";
import { onBothStores, open, SEARCH, scanTexts, scratchFolder } from "../store/support.js";
import { step, take } from "./histories.js";

function afterAnyHistory(check) {
  const cwd = scratchFolder();
  const property = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 12 }), async (steps) => {
    const store = await openStore(":memory:");
    try {
      for (const each of steps) await take(store, each);
      await ask({ store, cwd }, {}, async (context) => {
        for (const { id } of context.graph.allDatasets()) await check(context, id);
      });
    } finally {
      await store.close();
    }
  });
  return fc.assert(property, SEARCH);
}

test("edges taken as integers give the paths that the rules do, and any page is a part of the whole list", () =>
  afterAnyHistory(async (context, dataset) => {
    const { graph } = context;
    for (const [seeds, rules] of [
      [startEverywhere(graph, dataset), valuesDownstream(graph)],
      [[startAt({ dataset, column: "x" })], valuesDownstream(graph)],
      [[startAt({ dataset, column: null })], waitingDownstream(graph)],
    ]) {
      const best = new Map();
      for (const path of walk(graph, seeds, { ...rules, plainEdges: undefined }).arrivals)
        if (path.dataset !== dataset && isBetter(path, best.get(path.dataset))) best.set(path.dataset, path);
      const fast = walk(graph, seeds, rules);
      const paths = Array.from({ length: fast.reached.length }, (_, index) =>
        fast.pathTo(fast.reached.arrivalAt(index)),
      );
      expect(new Map(paths.map((path) => [path.dataset, path]))).toEqual(best);
    }

    const impact = (paging) => impactOf(context, [{ dataset, column: null, kind: "drop" }], paging);
    const [whole, first] = [await impact({}), await impact({ limit: 1 })];
    expect(first).toEqual({ ...whole, affected: whole.affected.slice(0, 1), hidden: first.hidden });
  }));

const described = (name, description, columns = []) => ({
  ...{ type: "dataset", dataset: { namespace: "postgres", name }, description },
  schema: { columns: columns.map((column) => ({ name: column, description: `About ${column}` })) },
});

onBothStores((newLocation) => {
  test("search through the index of words finds all that reading every dataset does", async () => {
    const store = await open(await newLocation());
    const texts = [
      "net_revenue_2024",
      "ΟΔΟΣ-Straße İl",
      "顧客の注文",
      `${"long".repeat(60)}tail_end`,
      "a\u0000b 𝒳𝒴z",
      "100%_x'y",
    ];
    const docs = texts.map((text, index) =>
      described(`shop.raw.t${index}_orders`, text, [`${text}_col`, "id"]),
    );
    await scanTexts(store, {
      docs,
      rules: [{ type: "rule", match: "t1_*", owners: ["finance"] }],
      view: "create view by_region as select (address).city_name, netRevenue from unlisted",
    });
    const all = [...texts, "shop.raw.t3_orders.id", "t1 finance", "address.city_name", "unlisted.netrevenue"];
    const piece = fc.tuple(fc.constantFrom(...all), fc.nat(30), fc.nat(30)).map(([text, fromEnd, length]) =>
      [...text]
        .slice(-1 - fromEnd)
        .slice(0, 1 + length)
        .join(""),
    );
    await store.read({}, async (graph) => {
      const stewards = new Stewards(graph.rules(), []);
      const plain = new Proxy(graph, {
        get: (_, key) =>
          key === "datasetsHolding" ? async () => graph.allDatasets() : graph[key]?.bind(graph),
      });
      const find = (each, text) => search({ graph: each, stewards }, text);
      const property = fc.asyncProperty(fc.array(piece, { minLength: 1, maxLength: 2 }), async (pieces) => {
        expect(await find(graph, pieces.join(" "))).toEqual(await find(plain, pieces.join(" ")));
      });
      await fc.assert(property, { ...SEARCH, numRuns: SEARCH.numRuns * 8 });
      expect((await graph.datasetsHolding(["venue_20"])).map(({ name }) => name)).toEqual([
        "shop.raw.t0_orders",
      ]);
    });
  });
});

test("in a large store, a slip is met with near names, and nothing claims that the store is empty", async () => {
  const store = await open();
  const docs = Array.from({ length: 1100 }, (_, index) => described(`t${index}`, ""));
  await scanTexts(store, { docs: [...docs, described("shop.customers", "", ["postcode"])] });
  const call = localCall({ store, cwd: scratchFolder() });
  const { matches, total } = await call("search", { text: "t", limit: 2000 });
  expect(await call("search", { text: "t", offset: 300, limit: 5 })).toMatchObject({
    total,
    matches: matches.slice(300, 305),
  });
  expect((await call("search", { text: "custmoers" })).suggestions).toContain("shop.customers");
  await expect(call("impact", { asset: "custmoers" })).rejects.toMatchObject({
    fix: "Did you mean shop.customers?",
  });
  await expect(call("impact", { asset: "zzz" })).rejects.toMatchObject({
    fix: "Look for it with `knockon search`.",
  });
  expect((await call("impact", { asset: "postcode" })).changes[0].dataset).toBe("shop.customers");
});
