import { join } from "node:path";
import { expect, test } from "vitest";
import { copyStore } from "../../src/store/copy.js";
import { day } from "./events.js";
import { onBothStores, open, scratchFolder } from "./support.js";

const ODD = `'; drop table plans; -- \u0000 \ud800 __proto__ ${"x".repeat(5000)}`;
const signOff = (digest, by, at) => ({ digest, owner: "finance", by, at, reason: ODD, via: "command" });
const defect = (plan, dataset, at) => ({
  plan,
  namespace: "postgres",
  dataset,
  through: { namespace: "postgres", name: "raw.orders" },
  evidence: [`failed at ${at}`],
  at,
});

onBothStores((newLocation) => {
  test("sign-offs are found by digest, oldest first, once each, and from another connection", async () => {
    const location = await newLocation();
    const store = await open(location);
    const [late, early, odd] = [
      signOff("a", "x", day(2)),
      signOff("a", ODD, day(1)),
      signOff(ODD, "x", day(2)),
    ];
    await store.records.addSignOffs([late, early, odd, late]);
    await store.records.addSignOffs([early]);
    const { records } = await open(location);
    expect(await records.signOffs("a")).toEqual([early, late]);
    expect(await records.signOffs(ODD)).toEqual([odd]);
    expect(await records.signOffs("b")).toEqual([]);
    expect(await store.revision()).toBe(0);
  });

  test("a saved plan never changes, and the newest is listed first", async () => {
    const { records } = await open(await newLocation());
    const [first, second] = [1, 2].map((number) => ({
      id: `p${number}`,
      createdAt: day(number),
      title: ODD,
    }));
    for (const plan of [first, second, { ...first, title: "other" }]) await records.addPlan(plan);
    expect(await records.plan("p1")).toEqual(first);
    expect(await records.plan(ODD)).toBeUndefined();
    expect(await records.plans()).toEqual({ items: [second, first], total: 2 });
    expect(await records.plans({ limit: 1, offset: 1 })).toEqual({ items: [first], total: 2 });
  });

  test("a defect is kept once for each plan and dataset", async () => {
    const { records } = await open(await newLocation());
    const [a, b, c] = [defect("p1", ODD, day(1)), defect("p1", "b", day(2)), defect("p2", "b", day(3))];
    for (const batch of [[a, b], [], [c, defect("p1", "b", day(4))]]) await records.addDefects(batch);
    expect(await records.defects()).toEqual({ items: [c, b, a], total: 3 });
    expect(await records.defects({ plan: "p1" })).toEqual({ items: [b, a], total: 2 });
  });

  test("a copy takes sign-offs, plans and defects along", async () => {
    const [from, to] = [join(scratchFolder(), "from.db"), await newLocation()];
    const source = (await open(from)).records;
    const signOffs = Array.from({ length: 600 }, (_, index) => signOff("a", `person ${index}`, day(1)));
    await source.addSignOffs(signOffs);
    await source.addPlan({ id: "p1", createdAt: day(1) });
    await source.addDefects([defect("p1", "b", day(2))]);
    await copyStore(from, to);
    const { records } = await open(to);
    expect(await records.signOffs("a")).toEqual(await source.signOffs("a"));
    expect(await records.signOffs("a")).toHaveLength(600);
    expect((await records.plans()).items).toEqual([{ id: "p1", createdAt: day(1) }]);
    expect((await records.defects()).items).toEqual([defect("p1", "b", day(2))]);
  });
});
