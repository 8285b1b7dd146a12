import { join } from "node:path";
import { expect, test } from "vitest";
import { open } from "../store/support.js";
import { post } from "../support/command.js";
import { bearer, event, OWN, SHOP, sharedServer } from "./estate.js";
import { PROBES, requestsFor } from "./requests.js";

const MARKERS = { n: /zq/i, s: /sqlmark/i, c: /piimark/i };
const limited = { namespaces: OWN };
const CALLERS = [
  ...["ingest", "viewer", "editor", "admin"].map((role) => ({ grant: { role }, under: "" })),
  ...["ingest", "viewer", "editor", "admin"].map((role) => ({ grant: { role, ...limited }, under: "n" })),
  { grant: { role: "editor", mask: ["sql"] }, under: "s" },
  { grant: { role: "admin", mask: ["columns"] }, under: "sc" },
  { grant: { role: "editor", mask: ["columns"], ...limited }, under: "nsc" },
];

function send(url: string, route: string, input, token: string | undefined) {
  const [method, pattern] = route.split(" ");
  if (method === "POST") return post(url + pattern, input, bearer(token));
  const query = Object.entries(input).filter(([key]) => !pattern.includes(`:${key}`));
  const path = pattern.replace(/:(\w+)/g, (_, key) => encodeURIComponent(input[key]));
  return fetch(`${url}${path}?${new URLSearchParams(query)}`, { headers: bearer(token) });
}

async function withRecords() {
  const server = await sharedServer({ access: "limits: { refusals: 1000 }" });
  const { direct, url, admin, cwd } = server;
  // Masked names go into an impact's digest, which with a random salt now and then spells a marker.
  await (await open(join(cwd, ".knockon/lineage.db"))).access.salt("a fixed salt");
  const get = async (path) => (await fetch(url + path, { headers: bearer(admin.secret) })).json();
  const named = (name) => [{ namespace: SHOP, name }];
  await direct.ingest(event(11, "shop-jobs/loose", named("mart.back"), named("mart.loose")));

  const digest = "a".repeat(20);
  await direct.approve({ digest, owner: "zqpeople", by: "zqperson", reason: "zqreason" });
  for (const asset of ["raw.orders", "zq.pay", "mart.fed"]) await direct.openIncident(asset);
  await direct.label("zq.report.zqsum", { decision: "exception", by: "zqperson", reason: "zqreason" });
  await direct.review("zq.own", "mart.fed", { decision: "confirm", owner: "zqpeople" }).catch(() => {});
  await direct.openErasure("raw.orders.piimark", { reference: "DSR-1" });
  await direct.createToken("zqtoken", { role: "viewer" });
  const plan = await direct.plan("raw.orders", { title: "zqtitle" });
  const versions = await get(`/api/v1/namespaces/${encodeURIComponent(SHOP)}/datasets/mart.fed/versions`);
  const requests = requestsFor({
    ...{ plan: plan.id, digest, datasetVersion: versions.versions[0].version },
    prediction: { ...(await direct.impact("mart.old")), changes: plan.changes },
    jobVersion: (await get("/api/v1/namespaces/shop-jobs/jobs/back/versions")).versions[0].version,
  });
  return { ...server, requests };
}

test("every route has a rule, keeps to it under every role, and shows nothing that is hidden", async () => {
  const { url, routes, requests, tokenFor } = await withRecords();
  expect([...routes].filter(([, hasRule]) => !hasRule)).toEqual([]);
  const served = [...routes.keys()].filter((route) => !route.startsWith("HEAD "));
  expect(Object.keys(requests).sort(), "a new route needs a line in requests.ts").toEqual(served.sort());

  const faults = [];
  const leaksWhenOpen = new Set();
  for (const { grant, under } of [{ grant: { role: "nobody" }, under: "" }, ...CALLERS]) {
    const token = grant.role === "nobody" ? undefined : await tokenFor({ ...grant, owners: ["sales"] });
    for (const [route, expected] of Object.entries(requests)) {
      const isAllowed =
        expected.roles.includes(grant.role) && [...under].every((each) => expected.under.includes(each));
      // An editor and an admin see what a viewer does.
      const isThorough = isAllowed && (route.startsWith("POST") || grant.role === "viewer" || grant.mask);
      const statuses = [];
      for (const input of expected.inputs.slice(0, !isThorough ? 1 : under.includes("n") ? undefined : 3)) {
        const reply = await send(url, route, input, token);
        // A new token's secret is random, and now and then spells a marker.
        const text = (await reply.text()).replace(/"secret":"knockon_[^"]*"/g, '"secret":""');
        statuses.push(reply.status);
        if (/\/web\/|openapi/.test(route)) continue;
        for (const [restriction, marker] of Object.entries(MARKERS)) {
          const at = text.search(marker);
          if (at >= 0 && under === "") leaksWhenOpen.add(`${restriction} ${route}`);
          if (at >= 0 && under.includes(restriction))
            faults.push(
              `${under} ${route} ${JSON.stringify(input)}: ${text.slice(Math.max(0, at - 90), at + 40)}`,
            );
        }
        if (
          isAllowed &&
          (reply.status >= 500 || reply.status === 403 || (statuses[0] > 201 && statuses.length === 1))
        )
          faults.push(
            `${grant.role} ${under} ${route} ${JSON.stringify(input).slice(0, 80)}: ${text.slice(0, 200)}`,
          );
      }
      if (!isAllowed && statuses[0] !== (token ? 403 : 401))
        faults.push(`${grant.role} ${under} ${route} gave ${statuses}`);
    }
  }
  expect(faults).toEqual([]);
  // The markers are there to be found.
  const finding = (restriction) => [...leaksWhenOpen].filter((each) => each.startsWith(restriction)).length;
  expect(finding("n")).toBeGreaterThan(40);
  expect(finding("s")).toBeGreaterThan(15);
  expect(finding("c")).toBeGreaterThan(20);
}, 300_000);

test("a hidden thing gets the same reply as one that does not exist", async () => {
  const { url, tokenFor, admin } = await sharedServer();
  const token = await tokenFor({ role: "viewer", ...limited });
  const ask = async (path, secret) => {
    const reply = await fetch(url + path, { headers: bearer(secret) });
    return `${reply.status} ${await reply.text()}`.replaceAll("zq", "xq");
  };
  for (const path of PROBES) {
    const absent = path.replaceAll("zq", "xq");
    expect(await ask(path, token), path).toBe(await ask(absent, token));
    expect(await ask(path, admin.secret), path).not.toBe(await ask(absent, admin.secret));
  }
});
