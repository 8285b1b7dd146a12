import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { createEmitter, open } from "../../src/index.js";
import { RateLimit } from "../../src/server/access/rate-limit.js";
import { startServer } from "../../src/server/server.js";
import { onBothStores } from "../store/support.js";
import { command, post, serveCommand } from "../support/command.js";
import { runEvent, scratchFolder } from "../support/workspace.js";
import { bearer, sharedServer } from "./estate.js";

const WHOAMI = "/api/knockon/v1/whoami";
const statusAt = async (url, token) => (await fetch(url + WHOAMI, { headers: bearer(token) })).status;

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

onBothStores((newLocation) => {
  test("a token holds on every server until it expires or is revoked", async () => {
    const { url, start, direct } = await sharedServer({ db: await newLocation(), planted: false });
    const other = await start();
    const brief = await direct.createToken("brief", { role: "viewer", expires: "1h" });
    const lasting = await direct.createToken("lasting", { role: "viewer", expires: "never" });
    expect([await statusAt(url, brief.secret), await statusAt(other.url, brief.secret)]).toEqual([200, 200]);

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_601_000 });
    await expect((await open({ server: url, token: brief.secret })).whoami()).rejects.toThrow(
      /brief.*expired/,
    );
    expect(await statusAt(other.url, lasting.secret)).toBe(200);
    await direct.revokeToken("lasting");
    expect([await statusAt(url, lasting.secret), await statusAt(other.url, lasting.secret)]).toEqual([
      401, 401,
    ]);
    expect(await statusAt(url, `${brief.secret}x`)).toBe(401);
  });

  test("the audit log has each write, sign-off, privacy query and refusal, by the credential's name", async () => {
    const { url, admin, clientFor, tokenFor } = await sharedServer({ db: await newLocation() });
    const editor = await clientFor({ role: "editor", owners: ["sales"] });
    const digest = "a".repeat(20);
    await editor.impact("raw.orders");
    await post(
      `${url}/api/v1/lineage`,
      runEvent("j", ["a"], ["b"], { run: 90 }),
      bearer(await tokenFor({ role: "ingest" })),
    );
    const { signOff } = await editor.approve({ digest, owner: "sales", by: "someone else", reason: "fine" });
    await expect(editor.approve({ digest, owner: "finance", reason: "fine" })).rejects.toThrow(
      "Only finance can do this. You speak for sales.",
    );
    await editor.privacy("raw.orders.piimark");
    await fetch(url + WHOAMI, { headers: bearer("knockon_wrong") });

    expect(signOff.by).toBe("token:editor");
    const root = await open({ server: url, token: admin.secret });
    await expect(root.approve({ digest, owner: "sales", reason: "I am the admin" })).rejects.toThrow(
      /no owner/,
    );
    const { items } = await root.audit();
    const remote = items.filter(({ who }) => who !== "local").reverse();
    expect(remote.map(({ kind, who, action, error }) => [kind, who, action, error])).toEqual([
      ["write", "token:ingest", "ingest", undefined],
      ["sign-off", "token:editor", "signOff", undefined],
      ["refusal", "token:editor", "signOff", "forbidden"],
      ["privacy", "token:editor", "privacy", undefined],
      ["refusal", undefined, "whoami", "unauthenticated"],
      ["refusal", "token:root", "signOff", "forbidden"],
    ]);
    expect(remote[3]).toMatchObject({ address: "127.0.0.1", details: { asset: "raw.orders.piimark" } });
    expect(items.filter(({ who }) => who === "local").map(({ action }) => action)).toEqual(
      Array(3).fill("createToken"),
    );
    expect(JSON.stringify(items)).not.toContain("knockon_");
    expect((await root.audit({ kind: "refusal", who: "token:editor", since: "1h" })).total).toBe(1);
  });
});

test("no secret is stored or listed", async () => {
  const { cwd, url, admin } = await sharedServer({ planted: false });
  const root = await open({ server: url, token: admin.secret });
  const { secret } = await root.createToken("findable", { role: "viewer" });
  const files = readdirSync(join(cwd, ".knockon")).map((name) =>
    readFileSync(join(cwd, ".knockon", name), "latin1"),
  );
  const kept = files.join() + JSON.stringify([await root.tokens(), await root.audit()]);
  expect(files.join()).toContain("findable");
  for (const each of [secret, admin.secret]) expect(kept).not.toContain(each.slice(8));
});

test("an admin of some namespaces makes, sees and revokes only tokens within them", async () => {
  const { clientFor } = await sharedServer({ planted: false });
  const admin = await clientFor({ role: "admin", namespaces: ["a", "team-*"], owners: ["sales"] });
  for (const wider of [
    {},
    { namespaces: ["b"] },
    { namespaces: ["a*"] },
    { namespaces: ["team*"] },
    { namespaces: ["a"], owners: ["hr"] },
  ])
    await expect(admin.createToken("t", { role: "viewer", ...wider })).rejects.toMatchObject({
      code: "forbidden",
    });
  await admin.createToken("t", { role: "editor", namespaces: ["a", "team-x", "team-y*"], owners: ["sales"] });
  expect((await admin.tokens()).map(({ name }) => name).sort()).toEqual(["admin", "t"]);
  await expect(admin.revokeToken("root")).rejects.toMatchObject({ code: "unknown-token" });
});

test.each([
  [{ namespaces: [] }, /not a list of namespaces/],
  [{ namespaces: [""] }, /not a valid namespaces/],
  [{ namespaces: ["*"] }, /not a list of namespaces/],
  [{ namespaces: ["a*b"] }, /not a list of namespaces/],
  [{ expires: "2001-01-01" }, /cannot expire/],
  [{ expires: "soon" }, /cannot expire/],
  [{ role: "root" }, /not a valid role/],
])("a token with %j is refused", async (options, message) => {
  const knockon = await open({ db: ":memory:" });
  onTestFinished(() => knockon.close());
  await expect(knockon.createToken("t", { role: "viewer", ...options })).rejects.toThrow(message);
  expect(await knockon.tokens()).toEqual([]);
});

test("any address but loopback needs credentials, whatever the request says of itself", async () => {
  const cwd = scratchFolder();
  const options = { cwd, db: "lineage.db", host: "0.0.0.0", port: 0, logLevel: "error" };
  await expect(startServer(options)).rejects.toThrow(/not loopback.*knockon token create/);
  const direct = await open({ cwd, db: "lineage.db" });
  const { secret } = await direct.createToken("t", { role: "viewer" });
  await direct.close();
  const server = await startServer(options);
  onTestFinished(() => server.close());
  const ask = (headers) =>
    new Promise((resolve) => {
      const target = { host: "127.0.0.1", port: new URL(server.url).port, path: WHOAMI, headers };
      request(target, (reply) =>
        resolve([reply.resume().statusCode, reply.headers["www-authenticate"]]),
      ).end();
    });
  expect(await ask({ "x-forwarded-for": "127.0.0.1" })).toEqual([401, 'Bearer realm="knockon"']);
  expect(await ask({ host: "lineage.example.com", ...bearer(secret) })).toEqual([200, undefined]);
});

test("each credential has its own rate, and bad ones lock nobody out", async () => {
  const access = "limits: { requests: 2, refusals: 1 }";
  const { url, tokenFor, admin } = await sharedServer({ planted: false, access });
  const busy = await tokenFor({ role: "editor" });
  const statuses = [];
  for (const token of [busy, busy, busy, busy, "bad", "bad", "bad", admin.secret])
    statuses.push(await statusAt(url, token));
  expect(statuses).toEqual([200, 200, 429, 429, 401, 429, 429, 200]);
  const reply = await fetch(url + WHOAMI, { headers: bearer(busy) });
  expect(Number(reply.headers.get("retry-after"))).toBeGreaterThan(0);
  expect((await post(`${url}/api/v1/lineage`, runEvent("j", ["a"], ["b"]), bearer(busy))).status).toBe(201);
  const { items } = await (await open({ server: url, token: admin.secret })).audit({ kind: "refusal" });
  expect(items.map(({ error }) => error)).toEqual(["rate-limited", "unauthenticated", "rate-limited"]);
});

test("a bucket refills evenly, up to a minute's worth", () => {
  let now = 0;
  const limit = new RateLimit(2, () => now);
  const waitsAt = (time, count) => {
    now = time;
    return Array.from({ length: count }, () => limit.take("a")?.retryAfterSeconds ?? 0);
  };
  expect([waitsAt(0, 3), waitsAt(15_000, 1), waitsAt(30_000, 2), waitsAt(900_000, 3)]).toEqual([
    [0, 0, 30],
    [15],
    [0, 30],
    [0, 0, 30],
  ]);
});

test("the command line and the emitter send KNOCKON_TOKEN", async () => {
  const cwd = scratchFolder();
  const made = await command(cwd, ["token", "create", "ci", "--role", "editor", "--namespaces", "jobs,db"]);
  expect(made.stdout).toMatch(/^knockon_[\w-]{43}\n$/);
  const { url } = await serveCommand(cwd, ["--auth"]);
  const refused = await command(cwd, ["--server", url, "runs"], { env: { KNOCKON_TOKEN: "" } });
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("Set KNOCKON_TOKEN")]);

  vi.stubEnv("KNOCKON_TOKEN", made.stdout);
  const emitter = createEmitter({ url, namespace: "jobs" });
  await emitter.run({ name: "nightly", outputs: [{ namespace: "db", name: "t" }] }, () => {});
  await emitter.flush();
  expect((await command(cwd, ["--server", url, "runs"])).stdout).toContain("nightly");
});

test.each([
  ["grants: [{ groups: [a], role: boss }]", /access.yml:1: .*role/],
  ["", /is empty/],
  ["grants: [{ role: admin }]", /users or groups/],
  ["grants:\n  - { groups: [a], role: viewer, namespace: [x] }", /access.yml:2: unknown key/],
  ["grants: [{ groups: [a], role: viewer, namespaces: [] }]", /namespaces/],
  ["grants:\n  - groups: [a]\n    role: viewer\n    namespaces:\n", /namespaces/],
  ["oidc: { issuer: 'http://id.example.com', client_id: k }", /https/],
  ["oidc: { issuer: 'https://id.example.com', client_id: k }", /public_url/],
])("the access file %j is refused", async (access, message) => {
  await expect(sharedServer({ planted: false, access })).rejects.toThrow(message);
});
