import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { onBothStores } from "../store/support.js";
import { runEvent, scanned, scratchFolder, WAREHOUSE, writeInto } from "../support/workspace.js";
import { effects, findingsOf, gapsOf, measured } from "./support.js";

const FILES = {
  "a.sql": `create table m.mixed as select r.id, rate from ext.rates r join ext.fees f on r.id = f.id;
    create table m.later as select rate from m.mixed;`,
  "knockon.yml": "dialect: postgres\nassets: [{ match: m.*, owner: finance }]",
};
const REJECT = { decision: "reject", owner: "finance", reason: "fees have no rate" } as const;
const CONFIRM = { decision: "confirm", owner: "finance" } as const;
const DROP = { change: "drop" } as const;

onBothStores((newLocation) => {
  test("reviews change what impact says, survive rescans, and can be withdrawn", async () => {
    const cwd = scratchFolder(FILES);
    const knockon = await open({ cwd, db: await newLocation() });
    onTestFinished(() => knockon.close());
    await knockon.scan(["."]);
    const doubtful = { "m.mixed": "possible", "m.later": "possible" };
    expect(effects(await knockon.impact("ext.rates.rate", DROP))).toEqual(doubtful);
    expect(measured(await knockon.health(), "reviewed-edges")).toBe(0);

    await knockon.review("ext.rates.rate", "m.mixed", CONFIRM);
    await knockon.review("ext.fees.rate", "m.mixed.rate", REJECT);
    writeInto(cwd, {
      "a.sql": `-- moved\n\n${FILES["a.sql"].replace("r.id, rate", "r.id, 1 as one, rate")}`,
    });
    await knockon.scan(["."]);
    expect(effects(await knockon.impact("ext.rates.rate", DROP))).toEqual({
      "m.mixed": "breaks",
      "m.later": "blocked",
    });
    const rejected = await knockon.impact("ext.fees.rate", DROP);
    expect(rejected.affected).toEqual([]);
    for (const answer of [
      rejected,
      await knockon.upstream("m.later.rate"),
      await knockon.show("m.mixed"),
      await knockon.export(),
    ])
      expect(gapsOf(answer, "rejected-edge")).toEqual([
        expect.stringMatching(/finance rejected it .*fees have no rate/),
      ]);
    expect(effects(await knockon.impact("ext.fees.id", DROP))["m.mixed"]).toBe("breaks");
    expect(measured(await knockon.health(), "reviewed-edges")).toBe(1);

    await knockon.review("ext.fees.rate", "m.mixed.rate", { decision: "reset", owner: "finance" });
    expect(effects(await knockon.impact("ext.fees.rate", DROP))).toEqual(doubtful);
    expect((await knockon.reviews()).reviews).toMatchObject([{ decision: "confirm", standing: "applies" }]);
  });
});

test("a rejection does not hide an edge that has become certain", async () => {
  const { knockon, folder } = await scanned(FILES);
  await knockon.review("ext.fees.rate", "m.mixed", REJECT);
  writeInto(folder, { "a.sql": FILES["a.sql"].replace("r.id, rate", "r.id, f.rate") });
  await knockon.scan(["."]);
  expect(effects(await knockon.impact("ext.fees.rate", DROP))["m.mixed"]).toBe("breaks");
  expect((await knockon.reviews()).reviews).toMatchObject([{ standing: "contradicted" }]);
  expect(findingsOf(await knockon.health(), "reviewed-edges")[0].message).toMatch(/has become certain/);
});

test("only an owner reviews, only an inferred edge, and a rejection says why", async () => {
  const { knockon } = await scanned(FILES);
  await expect(knockon.review("ext.fees", "m.mixed", { ...REJECT, owner: "sales" })).rejects.toThrow(
    /for finance/,
  );
  await expect(knockon.review("m.mixed", "m.later", REJECT)).rejects.toThrow(/is certain/);
  await expect(knockon.review("ext.fees", "m.later", REJECT)).rejects.toThrow(/no inferred edge/);
  await expect(knockon.review("ext.fees", "m.mixed", { ...REJECT, reason: undefined })).rejects.toThrow(
    /say why/,
  );
  await expect(knockon.review("ext.fees", "m.mixed", { ...CONFIRM, decision: "reset" })).rejects.toThrow(
    /no review/,
  );
  expect((await knockon.reviews()).reviews).toEqual([]);
});

const TABLES = {
  "knockon.yml": `namespace: "${WAREHOUSE}"\ndialect: postgres`,
  "raw.sql": "create table raw.a (x int, y int, z int); create table raw.b (x int);",
};

async function tableLevel() {
  const project = await scanned(TABLES);
  await project.knockon.ingest(runEvent("job", ["raw.a", "raw.b"], ["out.c"]));
  return project;
}

test("of table-level lineage, just what the owner said becomes certain", async () => {
  const { knockon } = await tableLevel();
  const effect = async (asset, change = "drop") => effects(await knockon.impact(asset, { change }))["out.c"];
  expect(await effect("raw.a", "late")).toBe("possible");
  await knockon.review("raw.a", "out.c", CONFIRM);
  expect([await effect("raw.a", "late"), await effect("raw.a"), await effect("raw.a.x")]).toEqual([
    "blocked",
    "breaks",
    "possible",
  ]);
  await knockon.review("raw.a.x", "out.c.total", CONFIRM);
  await knockon.review("raw.a.y", "out.c", REJECT);
  expect([await effect("raw.a.x"), await effect("raw.a.x", "values")]).toEqual(["breaks", "changes"]);
  expect([await effect("raw.a.y"), await effect("raw.a.y", "values"), await effect("raw.a.z")]).toEqual([
    undefined,
    undefined,
    "possible",
  ]);
  await knockon.review("raw.b", "out.c", REJECT);
  expect([await effect("raw.b"), await effect("raw.b", "late")]).toEqual([undefined, undefined]);
  expect((await knockon.upstream("out.c")).upstream.map(({ dataset }) => dataset)).toEqual(["raw.a"]);
});

test("a check says so when a rejected edge keeps a consumer out of it", async () => {
  const { knockon, folder } = await tableLevel();
  await knockon.review("raw.b", "out.c", REJECT);
  await knockon.review("raw.a.y", "out.c", REJECT);
  writeInto(folder, { "raw.sql": "create table raw.a (x int, z int); create table raw.b (w text, v text);" });
  const check = await knockon.check({ base: scratchFolder(TABLES) });
  expect(check.affected).toEqual([]);
  expect(gapsOf(check, "rejected-edge")).toHaveLength(2);
});
