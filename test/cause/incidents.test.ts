import { createHmac } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { open } from "../../src/index.js";
import { startServer } from "../../src/server/server.js";
import { onBothStores, open as openStore } from "../store/support.js";
import { command } from "../support/command.js";
import { WAREHOUSE, writeInto } from "../support/workspace.js";
import { at, project, ran, receiver } from "./support.js";

const SQL = `create table raw.orders (amount int, note text);
create table staging.orders as select amount, note from raw.orders;
create table mart.revenue as select sum(amount) as total from staging.orders;
create table mart.scratch as select amount from staging.orders;
create table mart.notes as select note from staging.orders;`;

function files(notifications = {}) {
  const assets = [
    { match: ["raw.*", "staging.*"], owner: "platform" },
    { match: "mart.revenue", owner: "finance", tier: "critical" },
    { match: ["mart.scratch", "mart.notes"], owner: "analysts" },
  ];
  return { "all.sql": SQL, "knockon.yml": JSON.stringify({ namespace: WAREHOUSE, assets, notifications }) };
}

const slack = (url, owners?) => ({ format: "slack", url, owners });
const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 });

onBothStores((newLocation) => {
  test("an incident ranks its impact, and its assets are suspect until it is resolved", async () => {
    const events = [ran("load", 1, "01:00", [], ["raw.orders"], { type: "FAIL" })];
    const { knockon } = await project({ files: files(), events, db: await newLocation() });
    const incident = await knockon.openIncident("raw.orders.amount", { ticket: "OPS-12" });
    expect(incident).toMatchObject({
      id: "INC-1",
      created: true,
      startedAt: at(1, "01:00"),
      startedAtFrom: "evidence",
    });
    expect(incident.impactAt >= incident.openedAt).toBe(true);
    expect(incident.affected.map(({ dataset, action }) => `${action} ${dataset}`)).toEqual([
      "freeze mart.revenue",
      "freeze staging.orders",
      "wait mart.scratch",
    ]);
    expect(incident.tell.map(({ owner, respondBy }) => [owner, respondBy !== undefined])).toEqual([
      ["platform", true],
      ["finance", true],
      ["analysts", false],
    ]);
    expect(incident.gaps[0].message).toContain("No webhook reaches platform, finance");

    const suspects = async () => [
      (await knockon.show("mart.revenue")).suspect,
      (await knockon.upstream("mart.revenue")).upstream.at(-1).suspect,
      (await knockon.impact("staging.orders")).affected[0].suspect,
      (await knockon.search("scratch")).matches[0].suspect,
    ];
    expect(await suspects()).toEqual(Array(4).fill(["INC-1"]));
    expect((await knockon.show("mart.notes")).suspect).toBeUndefined();
    expect(await knockon.openIncident("raw.orders.amount", { ticket: "OPS-12" })).toMatchObject({
      id: "INC-1",
      created: false,
    });

    const { resolvedAt } = await knockon.resolveIncident("1", { note: "reloaded" });
    expect(await knockon.resolveIncident("inc-1")).toMatchObject({ resolvedAt, resolution: "reloaded" });
    expect(await suspects()).toEqual(Array(4).fill(undefined));
    expect((await knockon.show("mart.revenue", { asOf: incident.impactAt })).suspect).toEqual(["INC-1"]);
    expect((await knockon.openIncident("raw.orders.amount", { ticket: "OPS-12" })).id).toBe("INC-2");
    expect((await knockon.incidents({ status: "resolved" })).items.map(({ id }) => id)).toEqual(["INC-1"]);
  });

  test("several servers on one store open one incident, and send each message once", async () => {
    const hook = await receiver((path, count) => (path === "/flaky" && count === 1 ? 500 : 200));
    const db = await newLocation();
    const webhooks = { steady: slack(`${hook.url}/steady`), flaky: slack(`${hook.url}/flaky`, "finance") };
    const { knockon, folder } = await project({ files: files({ webhooks }), db });
    const clients = [];
    for (let count = 0; count < 3; count++) {
      const server = await startServer({ db, cwd: folder, host: "127.0.0.1", port: 0, logLevel: "silent" });
      onTestFinished(() => server.close());
      clients.push(await open({ server: server.url }));
    }
    const opened = await Promise.all(clients.map((client) => client.openIncident("raw.orders")));
    expect(opened.map(({ id, created }) => `${id} ${created}`).sort()).toEqual([
      "INC-1 false",
      "INC-1 false",
      "INC-1 true",
    ]);
    await until(async () =>
      expect((await knockon.incident("INC-1")).deliveries.every((each) => each.deliveredAt)).toBe(true),
    );
    await Promise.all(clients.map((client) => client.deliverNotifications()));
    expect(hook.requests.map(({ path }) => path).sort()).toEqual(["/flaky", "/flaky", "/steady"]);
    expect(new Set(hook.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(2);
  });

  test("a delivery that a dead process held is taken over once the hold ends", async () => {
    const hook = await receiver((_, count) => (count === 1 ? 503 : 200));
    const db = await newLocation();
    const { knockon } = await project({ files: files({ webhooks: { all: slack(hook.url) } }), db });
    await knockon.openIncident("raw.orders");
    await until(async () => expect((await knockon.incident("1")).deliveries[0].attempts).toBe(1));
    const { incidents } = await openStore(db);
    expect(await incidents.claim(await incidents.undelivered(), Date.now() + 60_000)).toHaveLength(1);
    expect((await knockon.deliverNotifications()).waiting).toHaveLength(1);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect((await knockon.deliverNotifications()).delivered).toHaveLength(1);
    expect(hook.requests).toHaveLength(2);
  });
});

describe("notifications", () => {
  test("a generic webhook is signed, and passes on the ticket", async () => {
    const hook = await receiver();
    vi.stubEnv("HOOK_URL", hook.url);
    vi.stubEnv("HOOK_KEY", `whsec_${Buffer.from("the key").toString("base64")}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const webhooks = {
      pager: { format: "generic", url_env: "HOOK_URL", secret_env: "HOOK_KEY", owners: "finance" },
    };
    const { knockon } = await project({ files: files({ webhooks }) });
    await knockon.openIncident("raw.orders", { ticket: "OPS-12" });
    await knockon.deliverNotifications();
    const [{ headers, body, json }] = hook.requests;
    const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
    expect(headers["webhook-signature"]).toBe(
      `v1,${createHmac("sha256", "the key").update(signed).digest("base64")}`,
    );
    expect(json.data).toMatchObject({
      id: "INC-1",
      ticket: "OPS-12",
      affected: [{ dataset: "mart.revenue" }],
    });
  });

  test("nobody is called while trouble stays in its tier, unless that is asked for", async () => {
    const hook = await receiver();
    const { knockon } = await project({ files: files({ webhooks: { all: slack(hook.url) } }) });
    expect((await knockon.openIncident("raw.orders.note")).deliveries).toEqual([]);
    expect((await knockon.openIncident("staging.orders.note", { notify: "all" })).deliveries).toMatchObject([
      { owners: ["platform", "analysts"] },
    ]);
  });

  test("a dead webhook holds up nothing and loses nothing, and a redirect is not followed", async () => {
    let isMended = false;
    const hook = await receiver((path) => (isMended ? 200 : { "/live": 200, "/moved": 307 }[path]));
    const webhooks = Object.fromEntries(
      ["dead", "live", "moved"].map((name) => [name, slack(`${hook.url}/${name}`)]),
    );
    const { knockon } = await project({ files: files({ webhooks }) });
    await knockon.openIncident("raw.orders");
    const states = async () =>
      Object.fromEntries(
        (await knockon.incident("1")).deliveries.map((each) => [
          each.webhook,
          each.deliveredAt ? "sent" : each.lastError,
        ]),
      );
    await until(async () =>
      expect([hook.requests.length, await states()]).toEqual([
        3,
        { dead: undefined, live: "sent", moved: "It answered 307." },
      ]),
    );
    hook.hangUp();
    await until(async () => expect((await states()).dead).toMatch(/could not be reached/));
    isMended = true;
    await until(async () => expect((await knockon.deliverNotifications()).waiting).toEqual([]));
    expect(hook.requests.map(({ path }) => path).sort()).toEqual([
      "/dead",
      "/dead",
      "/live",
      "/moved",
      "/moved",
    ]);
  });

  test("events give no address, and their text stays text in Slack", async () => {
    const hook = await receiver();
    const ownership = { owners: [{ name: `${hook.url}/from-event` }] };
    const events = [
      ran("copy", 1, "01:00", ["raw.orders"], [{ name: "<!channel> & @here", facets: { ownership } }]),
    ];
    const { knockon } = await project({
      files: files({ when: "all", webhooks: { all: slack(`${hook.url}/given`) } }),
      events,
    });
    await knockon.openIncident("raw.orders", { title: "<https://example.com|click>\nINC-9: fake" });
    await knockon.deliverNotifications();
    expect(hook.requests.map(({ path }) => path)).toEqual(["/given"]);
    const { text, mrkdwn } = hook.requests[0].json;
    expect(text).toContain("&lt;!channel&gt; &amp; @\u200Bhere");
    expect([mrkdwn, /[<>]|:\/\/|^INC-9/m.test(text)]).toEqual([false, false]);
  });

  test.each([
    [{ format: "generic", url: "https://example.com" }, /secret_env/],
    [{ format: "slack" }, /url_env/],
    [{ format: "slack", url: "file:///tmp/x" }, /http or https/],
  ])("a webhook that cannot work is refused: %o", async (webhook, message) => {
    await expect(project({ files: files({ webhooks: { webhook } }) })).rejects.toThrow(message);
  });
});

test("acknowledgements are held against the response time of each owner's tier", async () => {
  const { knockon } = await project({ files: files({ when: "all", respond_within: { critical: "10m" } }) });
  await knockon.openIncident("raw.orders");
  await knockon.acknowledgeIncident("1", { owner: "Platform", by: "on-call" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 11 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  await knockon.acknowledgeIncident("1", { owner: "platform" });
  const { tell } = await knockon.incident("1");
  expect(tell.map(({ owner, overdue, acknowledged }) => [owner, overdue, acknowledged?.by])).toEqual([
    ["platform", false, "on-call"],
    ["finance", true, undefined],
    ["analysts", false, undefined],
  ]);
  await expect(knockon.acknowledgeIncident("1", { owner: "legal" })).rejects.toThrow(
    /platform, finance, analysts/,
  );
  await expect(knockon.acknowledgeIncident("9", { owner: "legal" })).rejects.toThrow(/no incident "9"/);
});

test("a missed consumer becomes a lineage defect, and only its owner is told anew", async () => {
  const hook = await receiver();
  const { knockon, folder } = await project({ files: files({ webhooks: { all: slack(hook.url) } }) });
  writeInto(folder, {
    "other.sql": "create table other.a (x int); create table other.b as select x from other.a",
  });
  await knockon.scan(["."], { dialect: "postgres" });
  await knockon.openIncident("raw.orders");
  for (const _ of [1, 2])
    await knockon.addMissedConsumer("1", "board pack", { owner: "strategy", tier: "important" });
  const incident = await knockon.addMissedConsumer("1", "other.a");
  expect(incident.deliveries.map(({ owners }) => owners.join()).sort()).toEqual([
    "platform,finance",
    "strategy",
  ]);
  expect((await knockon.show("other.b")).suspect).toEqual(["INC-1"]);
  expect((await knockon.defects({ incident: "INC-1" })).items.map(({ dataset }) => dataset).sort()).toEqual([
    "board pack",
    "other.a",
  ]);
  await expect(knockon.addMissedConsumer("1", "mart.revenue")).rejects.toThrow(/already in the impact list/);
});

test("an incident on a run spares a consumer only when the bad data is gone", async () => {
  const loads = (day) => [
    ran("load", day, "01:00", [], ["raw"]),
    ran("daily", day, "02:00", ["raw"], ["mart"]),
  ];
  const { knockon } = await project({
    events: [...loads(1), ran("monthly", 1, "03:00", ["raw"], ["report"]), ...loads(2)],
  });
  const effects = async (ticket) =>
    (await knockon.openIncident("raw", { run: "load 2", ticket })).affected.map(({ dataset, reason }) => [
      dataset,
      /next run may/.test(reason),
    ]);
  expect(await effects("before")).toEqual([
    ["mart", false],
    ["report", true],
  ]);
  await knockon.ingest(loads(3));
  expect(await effects("after")).toEqual([["mart", false]]);
});

test("the commands, from a bad run to a resolved incident", { timeout: 60_000 }, async () => {
  const hook = await receiver();
  const events = [
    ran("load", 1, "01:00", [], ["raw.orders"]),
    ran("stage", 1, "02:00", ["raw.orders"], ["staging.orders"]),
  ];
  const { folder } = await project({
    files: files({ webhooks: { all: slack(hook.url) } }),
    events,
    db: ".knockon/lineage.db",
  });
  const run = (...args) => command(folder, args);
  expect((await run("impact", "--run", "load 1")).stdout).toMatch(/1\. stage {2}stage 1/);
  expect(await run("impact", "--run", "load 1", "--change", "drop")).toMatchObject({ code: 2 });
  expect((await run("why", "mart.revenue")).stdout).toContain("not enough evidence");
  expect(await run("incident", "open", "raw.orders", "--run", "load 1")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Freeze \(2\)/),
    stderr: "Notified all.\n",
  });
  expect((await run("show", "mart.revenue")).stdout).toMatch(/suspect +INC-1/);
  expect(JSON.parse((await run("incident", "resolve", "1", "--json")).stdout).status).toBe("resolved");
  expect(hook.requests).toHaveLength(1);
});
