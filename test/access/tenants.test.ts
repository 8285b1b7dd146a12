import { expect, test } from "vitest";
import { namespaceTest } from "../../src/model/access.js";
import { impactText } from "../../src/report/impact-text.js";
import { render } from "../../src/report/terminal.js";
import { onBothStores } from "../store/support.js";
import { runId, scratchFolder } from "../support/workspace.js";
import { event, HR, OWN, RUNS, SHOP, sharedServer } from "./estate.js";

const TENANT = { role: "editor", namespaces: OWN, owners: ["sales"] };
const mine = { namespace: SHOP, name: "mart.mine" };
const theirs = { namespace: HR, name: "zq.pay" };
const verdicts = ({ affected }) =>
  affected.map(({ dataset, effect, columns }) => `${dataset} ${effect} ${columns}`).sort();

onBothStores((newLocation) => {
  test("an impact counts hidden consumers, and is right about those behind them", async () => {
    const { direct, clientFor } = await sharedServer({ db: await newLocation() });
    const tenant = await clientFor(TENANT);
    for (const change of ["values", "drop", "late"]) {
      const whole = await direct.impact("raw.orders.amount", { change });
      const seen = await tenant.impact("raw.orders.amount", { change });
      const own = whole.affected.filter(({ namespace }) => namespace === SHOP);
      expect(verdicts(seen)).toEqual(verdicts({ affected: own }));
      expect(seen.affected.find(({ dataset }) => dataset === "mart.back")).toMatchObject({ path: [] });
      expect(seen.hidden.byAccess).toBe(2);
      expect(seen.notify.map(({ owner }) => owner)).toEqual(["sales"]);
      expect([...render(impactText(seen, true), false)].join("")).toContain(
        "Your access hides 2 affected assets.",
      );
    }
    // A filter must not tell the tier of what is hidden.
    for (const tier of ["critical", "informational"])
      expect((await tenant.impact("raw.orders.amount", { tier })).hidden.byAccess).toBe(2);
    const spared = await tenant.impact("raw.orders.spare");
    expect([spared.hidden.byAccess, spared.gaps.some(({ code }) => code === "hidden-by-access")]).toEqual([
      0,
      false,
    ]);
    expect((await tenant.upstream("mart.back")).gaps.map(({ code }) => code)).toContain("hidden-by-access");
    const { items, total } = await tenant.runs({ limit: 2 });
    expect([items.length, total]).toEqual([2, 6]);
  });

  test("a tenant's events cannot touch another's datasets, jobs or runs", async () => {
    const { direct, clientFor } = await sharedServer({ db: await newLocation() });
    const tenant = await clientFor(TENANT);
    const state = async () => [await direct.export(), (await direct.runs()).total];
    const before = await state();
    const own = (facets, options = {}) => event(60, "shop-jobs/j", [], [{ ...mine, facets }], options);
    const parent = (job, run) => ({ facets: { parent: { job, run: { runId: run } } } });
    const attempts = {
      output: event(60, "shop-jobs/j", [], [theirs]),
      input: event(60, "shop-jobs/j", [theirs], [mine]),
      job: event(60, "zqjobs/zqpayroll", [], [mine]),
      symlink: own({ symlinks: { identifiers: [{ ...theirs, type: "TABLE" }] } }),
      rename: own({ lifecycleStateChange: { lifecycleStateChange: "RENAME", previousIdentifier: theirs } }),
      lineage: own({ columnLineage: { fields: { a: { inputFields: [{ ...theirs, field: "zqwage" }] } } } }),
      "parent job": own({}, parent({ namespace: "zqjobs", name: "zqpayroll" }, runId(70))),
      "parent run": own({}, parent({ namespace: "shop-jobs", name: "load" }, RUNS.hidden)),
      "run id": event(2, "shop-jobs/j", [], [mine], { type: "FAIL" }),
    };
    // Sent together, so that they share a commit with one that is in order.
    const outcomes = await Promise.all(
      Object.entries(attempts).map(([name, attempt]) =>
        tenant.ingest([own({}), attempt]).then(
          () => `${name} was taken`,
          ({ code }) => code,
        ),
      ),
    );
    expect(new Set(outcomes)).toEqual(new Set(["forbidden"]));
    expect(await state()).toEqual(before);
    const [bad, good] = await Promise.allSettled([tenant.ingest(attempts.output), tenant.ingest(own({}))]);
    expect([bad.status, good.value.accepted]).toEqual(["rejected", 1]);
    await expect(tenant.retire({ dataset: "zq.pay" })).rejects.toMatchObject({ code: "unknown-asset" });
    await expect(tenant.retire({ job: "zqpayroll" })).rejects.toMatchObject({ code: "unknown-job" });
  });
});

test("a tenant's scan cannot join, relabel or remove what is another's", async () => {
  const { direct, clientFor } = await sharedServer();
  const scan = async (config, files = {}, namespace = SHOP) => {
    const folder = scratchFolder({
      "knockon.yml": `project: same\nnamespace: "${namespace}"\ndialect: snowflake\n${config}`,
      ...files,
    });
    return (await clientFor({ ...TENANT, namespaces: [namespace] }, folder)).scan();
  };
  await scan("", { "a.sql": "create table zq.kept as select 1 as x" }, HR);
  const theirView = async () => [await direct.show("zq.pay"), await direct.show("zq.kept")];
  const before = await theirView();

  for (const [config, files] of [
    [`aliases: [[${JSON.stringify(mine)}, ${JSON.stringify(theirs)}]]`],
    ["aliases: [[mart.copy, zq.pay]]"],
    ["edges: [{ from: zq.pay, to: mart.copy }]"],
    [`assets: [{ match: "*", namespace: "${HR}", tier: informational }]`],
    [`assets: [{ match: "*", namespace: "postgres*", tier: informational }]`],
    ["", { "a.sql": "copy into 's3://zqlake/zqalias' from mart.copy" }],
  ])
    await expect(scan(config, files), config).rejects.toMatchObject({ code: "forbidden" });

  const config = `assets: [{ match: "*", owner: usurper, tags: mine }]\nowners: { zqpeople: { email: me@example.com } }`;
  const result = await scan(config, { "a.sql": "create table mart.mine as select 1 as x" });
  expect([result.documents.added, result.notices]).toEqual([
    2,
    [expect.stringContaining("zqpeople were left out")],
  ]);
  expect((await direct.show("mart.mine")).tags).toEqual(["mine"]);
  expect((await scan("")).documents).toMatchObject({ changed: 1, removed: 1 });
  expect(await theirView()).toEqual(before);
});

test("an incident that a tenant opens reaches the owners of hidden consumers", async () => {
  const { direct, clientFor } = await sharedServer();
  const tenant = await clientFor(TENANT);
  const seen = await tenant.openIncident("raw.orders.amount");
  expect(seen.tell.map(({ owner }) => owner)).toEqual(["sales"]);
  expect(seen.gaps.at(-1).message).toContain("2 assets");
  expect((await direct.incident(seen.id)).tell.map(({ owner }) => owner)).toEqual(["sales", "zqpeople"]);
  const { tell } = await tenant.acknowledgeIncident(seen.id, { owner: "sales", by: "another" });
  expect(tell[0].acknowledged.by).toBe("token:editor");
  const { id } = await direct.openIncident("zq.pay");
  await expect(tenant.resolveIncident(id)).rejects.toMatchObject({ code: "unknown-incident" });
});

test("a tenant's check does not pass while a hidden consumer may break", async () => {
  const { clientFor } = await sharedServer();
  const project = (columns) => ({
    "knockon.yml": `namespace: "${SHOP}"\ndialect: postgres`,
    "a.sql": `create table raw.orders (${columns}, spare int, piimark text)`,
  });
  const app = scratchFolder({
    "knockon.yml": "project: zqapp",
    "zqreport.py": 'run("select amount from raw.orders")',
  });
  const editor = await clientFor({ role: "editor" }, app);
  await editor.scan(".");
  expect(JSON.stringify((await editor.impact("raw.orders.amount")).gaps)).toContain("zqreport.py");
  const [base, head] = [scratchFolder(project("id int, amount int")), scratchFolder(project("id int"))];
  const check = await (await clientFor({ role: "viewer", namespaces: OWN }, head)).check({ base });
  expect(check.verdict).not.toBe("pass");
  expect(check.affected.find(({ dataset }) => dataset === "mart.sales")).toMatchObject({
    tier: "important",
    owners: ["sales"],
  });
  expect(check.gaps.map(({ code }) => code)).toEqual(
    expect.arrayContaining(["hidden-by-access", "unread-file"]),
  );
  expect(JSON.stringify(check)).not.toMatch(/zq/);
});

test("only an owner of a column decides on its labels", async () => {
  const { clientFor } = await sharedServer();
  const decision = { decision: "exception", reason: "r", by: "sales" };
  const stranger = await clientFor({ role: "editor", owners: ["finance"] });
  await expect(stranger.label("mart.copy.piimark", decision)).rejects.toThrow("Only sales can do this.");
  expect((await (await clientFor(TENANT)).label("mart.copy.piimark", decision)).by).toBe("token:editor");
});

test("a role's masks hide a column's name, and its impact stays whole under the stand-in", async () => {
  const { direct, clientFor } = await sharedServer({ access: "mask: { viewer: [columns] }" });
  const viewer = await clientFor({ role: "viewer" });
  const columns = (await viewer.show("raw.orders")).columns.map(({ name }) => name);
  expect(columns).toEqual(["id", "amount", "spare", expect.stringMatching(/^masked_[0-9a-f]{10}$/)]);
  const whole = verdicts(await direct.impact("raw.orders.piimark"));
  expect(whole).toContain("mart.copy changes piimark");
  expect(verdicts(await viewer.impact(`raw.orders.${columns[3]}`))).toEqual(
    whole.map((line) => line.replace("piimark", columns[3])),
  );
  expect((await viewer.search("piimark")).matches).toEqual([]);
  await expect(viewer.show("raw.orders.piimark")).rejects.toMatchObject({ code: "unknown-asset" });
  expect((await (await clientFor({ role: "editor" })).show("raw.orders.piimark")).column.name).toBe(
    "piimark",
  );
});

test("the columns mask covers copies under other names, and spares what only counts or filters", async () => {
  const { clientFor } = await sharedServer({ access: "mask: { viewer: [columns] }", planted: false });
  const folder = scratchFolder({
    "knockon.yml": "dialect: postgres\nclassifications: [{ match: people, columns: zqsecret, label: pii }]",
    "a.sql": `create table people (id int, zqsecret text);
      create table a as select id, zqsecret as zqrenamed, md5(zqsecret) as zqhash from people;
      create table b as select id, upper(zqrenamed) as zqagain from a where zqhash > '';
      create table c as select count(zqagain) as known from b;`,
  });
  await (await clientFor({ role: "editor" }, folder)).scan();
  const viewer = await clientFor({ role: "viewer" });
  const graph = JSON.stringify(await viewer.export());
  expect([graph.includes("zq"), graph.includes('"known"'), graph.includes('"id"')]).toEqual([
    false,
    true,
    true,
  ]);
  expect((await viewer.search("zqagain")).matches).toEqual([]);
});

test.each([
  ["postgres://db", "postgresql://DB:5432", true],
  ["postgres://db", "postgres://db2", false],
  ["postgres://db", "postgres", false],
  ["postgres", "postgres://db", false],
  ["s3://team-*", "s3a://team-a", true],
  ["s3://lake/a/*", "s3://lake/ab", false],
  ["team-*", "other-team-a", false],
  ["team", "", false],
])("the namespace %s covers %j: %s", (pattern, namespace, expected) => {
  expect(namespaceTest([pattern])(namespace)).toBe(expected);
});
