import { request } from "node:http";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { launchBrowser, settled } from "../support/browser.js";
import { post } from "../support/command.js";
import { expectAccessible, submit } from "../web/visit.js";
import { OWN, sharedServer } from "./estate.js";
import { CLIENT_SECRET, listening, startProvider } from "./provider.js";

const API = "/api/knockon/v1";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

/** Two servers behind a balancer that takes turns, so that no step of a login meets the server of the last. */
async function site({ planted = false, provider = {} } = {}) {
  const replicas = [];
  let turn = 0;
  const url = await listening((incoming, outgoing) => {
    const { method, headers } = incoming;
    const relay = request(replicas[turn++ % 2] + incoming.url, { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(relay.on("error", () => outgoing.destroy()));
  });
  vi.stubEnv("KNOCKON_OIDC_SECRET", CLIENT_SECRET);
  const access = `
public_url: ${url}
oidc: { issuer: "${await startProvider(`${url}/auth/callback`, provider)}", client_id: knockon, login_lasts: 1h }
grants:
  - { users: [admin@example.com], role: admin }
  - { groups: [shop], role: editor, namespaces: ${JSON.stringify(OWN)}, owners: [sales] }`;
  const first = await sharedServer({ access, planted });
  replicas.push(first.url, (await first.start()).url);
  return { url, direct: first.direct, routes: first.routes };
}

/** As much of a browser as a login needs. */
function visitor() {
  const jar = new Map();
  const cookie = () => [...jar].map((pair) => pair.join("=")).join("; ");
  async function go(url, options = {}, stopAt = /^$/) {
    const reply = await fetch(url, { ...options, redirect: "manual", headers: { cookie: cookie() } });
    for (const line of reply.headers.getSetCookie()) jar.set(.../^([^=]+)=([^;]*)/.exec(line).slice(1));
    const next = reply.headers.get("location");
    return next && !stopAt.test(next) ? go(new URL(next, url), {}, stopAt) : reply;
  }
  async function upToCallback(url, account, to = "") {
    const form = await go(`${url}/auth/login?${new URLSearchParams({ to })}`);
    const body = new URLSearchParams({ account });
    return (await go(form.url, { method: "POST", body }, /callback/)).headers.get("location");
  }
  return { go, cookie, upToCallback };
}

test("a login holds on every replica, writes only from knockon's pages, and ends", async () => {
  const { url, direct, routes } = await site();
  expect([...routes].filter(([route, hasRule]) => !hasRule || /^(GET|POST) \/auth/.test(route))).toEqual([
    ["GET /auth/login", true],
    ["GET /auth/callback", true],
    ["POST /auth/logout", true],
  ]);
  const { go, cookie, upToCallback } = visitor();
  const back = await go(await upToCallback(url, "seller", "//example.org/elsewhere"), {}, /./);
  expect(back.headers.get("location")).toBe(`${url}/#//example.org/elsewhere`);
  expect(back.headers.getSetCookie().at(-1)).toMatch(/^knockon-login=.*HttpOnly; SameSite=Lax$/);
  const whoami = () => go(`${url}${API}/whoami`);
  for (const reply of [await whoami(), await whoami()]) {
    expect(await reply.json()).toMatchObject({
      ...{ name: "seller@example.com", via: "login", role: "editor", namespaces: OWN },
      owners: ["sales", "seller@example.com"],
    });
  }

  const signOff = { digest: "d".repeat(20), owner: "sales", reason: "r", via: "command" };
  const write = async (headers) =>
    (await post(`${url}${API}/sign-off`, signOff, { cookie: cookie(), ...headers })).status;
  const page = { "x-knockon-page": "1" };
  expect(await write({})).toBe(403);
  expect(await write({ origin: url })).toBe(403);
  expect(await write({ ...page, origin: "https://example.org" })).toBe(403);
  expect(await write({ ...page, origin: url })).toBe(200);
  for (const digest of ["d".repeat(19), "d".repeat(21), `${"d".repeat(19)}…`]) {
    const reply = await post(`${url}${API}/sign-off`, { ...signOff, digest }, { cookie: cookie(), ...page });
    expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining("not a whole digest")]);
  }

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_601_000 });
  expect((await whoami()).status).toBe(401);
  vi.useRealTimers();
  expect((await post(`${url}/auth/logout`, "", { cookie: cookie(), ...page })).status).toBe(200);
  expect([(await whoami()).status, (await whoami()).status]).toEqual([401, 401]);
  const logins = await direct.audit({ kind: "login", who: "seller@example.com" });
  expect(logins.items.map(({ action }) => action)).toEqual(["logout", "login"]);
});

test.each([
  [["basic", "post"], "basic", ["post"]],
  [["basic", "post"], "post", ["post", "basic"]],
  [["basic"], "post", ["basic"]],
])(
  "a provider that offers %j and refuses %s is sent the secret by %j",
  async (methods, refused, expected) => {
    const used = [];
    const { url } = await site({ provider: { methods, refused, used } });
    const { go, upToCallback } = visitor();
    await go(await upToCallback(url, "seller"));
    expect([(await go(`${url}${API}/whoami`)).status, used]).toEqual([200, expected]);
  },
);

test("nobody gets in without a grant, by an unverified address, or on another's attempt", async () => {
  const { url } = await site();
  for (const account of ["outsider", "unverified"]) {
    const { go, upToCallback } = visitor();
    const reply = await go(await upToCallback(url, account));
    expect([reply.status, await reply.text()]).toEqual([403, expect.stringContaining("No grant gives")]);
    expect((await go(`${url}${API}/whoami`)).status).toBe(401);
  }
  const [starter, other] = [visitor(), visitor()];
  const callback = await starter.upToCallback(url, "seller");
  expect((await other.go(callback)).status).toBe(401);
  await other.go(`${url}/auth/login`);
  expect((await other.go(callback)).status).toBe(401);
  expect((await starter.go(callback)).status).toBe(200);
  expect((await starter.go(callback)).status).toBe(401);
});

test("in a browser, a person signs in, comes back to the page, signs off and signs out", async () => {
  const { url } = await site({ planted: true });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(90_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  await page.goto(`${url}/#/impact?asset=raw.orders.amount&change=drop`);
  await expectAccessible(page);
  await page.getByRole("link", { name: "Sign in with your company account" }).click();
  await page.getByLabel("Account").fill("seller");
  await page.keyboard.press("Enter");
  await page.getByText("Your access hides 2 affected assets.").waitFor();
  await settled(page);
  expect(await page.content()).toContain("mart.back");
  expect(await page.locator("body").innerText()).not.toMatch(/zq/);

  await page.getByRole("button", { name: "Sign off" }).click();
  await submit(page, { Reason: "agreed" });
  await page.getByText("Signed off by seller@example.com").waitFor();
  await page.getByRole("button", { name: "Signed in as seller@example.com" }).click();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  expect(errors).toEqual([]);
}, 180_000);
