import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { withDemo } from "../../src/app/demo.js";
import { STORIES } from "../../src/cli/demo/stories.js";
import { open } from "../../src/index.js";
import { impactCsv } from "../../src/report/csv.js";
import { impactMarkdown } from "../../src/report/impact-markdown.js";
import { launchBrowser, settled } from "../support/browser.js";
import { command } from "../support/command.js";
import { copying, runEvent, scanned, scratchFolder } from "../support/workspace.js";
import { downloaded, expectAccessible, serveFiles, serveStore, submit, visit } from "./visit.js";

let browser = null;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name, exact: true });
const textsOf = (page, selector) => page.locator(selector).allTextContents();

describe("on the example", () => {
  const scratch = mkdtempSync(join(tmpdir(), "knockon-test-"));
  let [server, knockon] = [null, null];
  beforeAll(async () => {
    const db = join(scratch, "shop.db");
    const folder = await withDemo(db, async (shop) => {
      for (const story of STORIES) await story.tell(shop);
      return shop.folder;
    });
    server = await serveStore(folder, db);
    knockon = await open({ server: server.url });
  });
  afterAll(async () => {
    await server?.close();
    rmSync(scratch, { recursive: true, force: true });
  });

  test("search by keyboard, trace a column both ways, and read an edge's SQL", async () => {
    const page = await visit(browser, server.url);
    await link(page, "vat_return").waitFor();
    await expectAccessible(page);
    await page.keyboard.press("/");
    await page.keyboard.type("mart.order_revenue");
    await page.getByRole("option", { selected: true, name: /^mart.order_revenue [^.]*$/ }).waitFor();
    await settled(page);
    await page.keyboard.press("Enter");
    await page.getByRole("figure", { name: /SQL of/ }).waitFor();
    await expectAccessible(page);

    await page.getByRole("navigation").getByRole("link", { name: "Lineage" }).click();
    await button(page, "mart.order_revenue.net_eur").click();
    await link(page, "See its impact").waitFor();
    const lit = await page
      .locator("button.column.lit")
      .evaluateAll((rows) => rows.map((row) => row.ariaLabel));
    expect(lit).toEqual(expect.arrayContaining(["raw.orders.discount_amount", "vat_return.taxable_sales"]));
    expect(lit.join()).not.toContain("payments");

    await button(page, "staging.orders.discount_amount to mart.order_revenue.net_eur, direct edge").press(
      "Enter",
    );
    expect(await page.locator(".panel mark").textContent()).toBe(
      "(o.amount - o.discount_amount) * r.rate_to_eur",
    );
    expect(await page.locator(".panel").textContent()).toMatch(/transformation.*Scanned code.*Last seen/);
    await expectAccessible(page);

    await page.reload();
    expect(await page.locator(".panel mark").textContent()).toContain("o.discount_amount");
    await page.keyboard.press("Escape");
    await page.getByLabel("Jobs").click();
    await page.locator(".box.job", { hasText: "order_revenue.sql" }).waitFor();
    expect(String(await downloaded(page, "Save as SVG"))).toMatch(/^<svg xmlns.*>net_eur</s);
    expect((await downloaded(page, "Save as PNG")).subarray(1, 4).toString()).toBe("PNG");
  });

  test("get an impact, export it, sign it off and save it as a plan", async () => {
    const page = await visit(browser, `${server.url}/#/impact?asset=raw.orders`, {
      colorScheme: "dark",
      permissions: ["clipboard-read", "clipboard-write"],
    });
    await page.getByLabel("Column", { exact: true }).selectOption("discount_amount");
    await page.getByLabel("Kind of change").selectOption("drop");
    await page.getByText("If raw.orders.discount_amount is dropped").waitFor();
    const impact = await knockon.impact("raw.orders.discount_amount", { change: "drop" });
    expect((await textsOf(page, ".consumers .name")).sort()).toEqual(
      impact.affected.map(({ dataset }) => dataset).sort(),
    );
    await page.locator(".consumers button", { hasText: "vat_return" }).click();
    await page.locator(".line.lit").first().waitFor({ state: "attached" });
    await expectAccessible(page);

    expect(String(await downloaded(page, "CSV"))).toBe([...impactCsv(impact)].join(""));
    await button(page, "Copy as Markdown").click();
    await button(page, "Copied").waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
      [...impactMarkdown(impact)].join(""),
    );

    await page.getByTitle("Sign off for compliance").click();
    await submit(page, { "Your name": "tax team", Reason: "The return no longer needs it" });
    await page.getByText("Signed off by tax team").waitFor();
    const stored = await fetch(`${server.url}/api/knockon/v1/sign-offs?digest=${impact.digest}`);
    expect(await stored.json()).toMatchObject([{ owner: "compliance", by: "tax team" }]);

    await button(page, "Save as a plan").click();
    await submit(page, { "What the change is for": "Retire discounts" });
    await page.getByRole("heading", { name: "Retire discounts" }).waitFor();
    await page.getByText("Signed off by tax team").waitFor();
    await button(page, "Compare with what happened").click();
    await page.getByRole("heading", { name: "What happened" }).waitFor();
    await expectAccessible(page);

    await page.goto(`${server.url}/#/impact?asset=raw.orders.discount_amount&change=type`);
    await page.getByTitle("Sign off for compliance").waitFor();
  });

  test("find a cause, open an incident, acknowledge it and resolve it", async () => {
    const asset = "mart.daily_revenue.net_revenue";
    const page = await visit(browser, `${server.url}/#/why?asset=${asset}`);
    const { causes } = await knockon.why(asset);
    expect(await page.locator(".candidate .name").first().textContent()).toBe(causes[0].dataset);
    await page.locator(".box .badge", { hasText: "candidate" }).first().waitFor();
    await expectAccessible(page);

    await button(page, "Open an incident").click();
    await submit(page, { "What is wrong": "Revenue collapsed" });
    await page.getByTitle("Acknowledge for finance").click();
    await submit(page, { "Your name": "on call" });
    await page
      .getByText("Acknowledged for finance.")
      .or(page.locator(".badge", { hasText: "on call" }))
      .first()
      .waitFor();
    await expectAccessible(page);
    const [{ id, tell }] = (await knockon.incidents()).items;
    expect(tell.find(({ owner }) => owner === "finance").acknowledged.by).toBe("on call");

    await link(page, "finance_dashboard").click();
    await link(page, "Suspect").click();
    await button(page, "Resolve").click();
    await submit(page, { "What was done": "Reloaded" });
    expect(await knockon.incident(id)).toMatchObject({ status: "resolved", resolution: "Reloaded" });
  });

  test("confirm a label and tick off an erasure item, at a phone's width", async () => {
    const page = await visit(browser, `${server.url}/#/privacy?asset=raw.customers.email`, {
      viewport: { width: 390, height: 800 },
    });
    await page.getByTitle("Confirm the labels of staging.customers.email", { exact: true }).click();
    await submit(page, { "Your name": "privacy office", Reason: "Checked" });
    await page.locator(".badge", { hasText: "confirmed" }).waitFor();
    await expectAccessible(page);
    await button(page, "Start an erasure").click();
    await submit(page, { Ticket: "DSR-9" });
    await page.getByTitle("Report on raw.customers").click();
    await submit(page, { Evidence: "query 17" });
    await page.getByText("reported erased").waitFor();
    expect((await knockon.erasure("DSR-9")).items[0]).toMatchObject({
      outcome: "erased",
      evidence: [{ by: "privacy office" }],
    });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  });

  test("no count runs out of its tile at a phone's width, and no schema is squeezed out of a box", async () => {
    const page = await visit(browser, `${server.url}/#/privacy`, { viewport: { width: 390, height: 800 } });
    const cut = (selector) =>
      page.locator(selector).evaluateAll((all) => all.map((each) => each.scrollWidth > each.clientWidth));
    expect(await cut(".tile")).toEqual(Array(5).fill(false));
    const { id } = await knockon.openIncident("mart.daily_revenue");
    onTestFinished(async () => void (await knockon.resolveIncident(id)));
    await page.goto(`${server.url}/#/lineage?asset=mart.daily_revenue`);
    await page.locator(".box.root .badge").waitFor();
    expect(await cut(".box.root .subtitle .clipped")).toEqual([false]);
  });

  test("a link to a missing asset suggests the nearest, and keeps its question", async () => {
    const page = await visit(browser, `${server.url}/#/impact?asset=raw.orders.discont_amount&change=drop`, {
      expectedErrors: /404/,
    });
    await page.getByRole("alert").getByRole("link", { name: "raw.orders.discount_amount" }).click();
    await page.getByText("If raw.orders.discount_amount is dropped").waitFor();
  });
});

test("a table past its freshness promise is shown as stale, though its last run succeeded", async () => {
  const { url, knockon } = await serveFiles({
    "knockon.yml": "assets:\n  - { match: late, tier: critical, freshness: 1d }\n",
  });
  await knockon.ingest(runEvent("load", ["d.s.early"], ["d.s.late"]));
  const page = await visit(browser, url);
  expect(await textsOf(page, "main .badge:has-text('Stale')")).toHaveLength(1);
  await link(page, "d.s.late").click();
  await page.locator(".facts .badge", { hasText: "Stale" }).waitFor();
  const { affected } = await knockon.impact("early");
  expect(affected[0].status).toMatchObject({ lastRun: { state: "COMPLETE" }, overdue: true });
});

test("the sign-off link of a pull request's comment leads to a passing check", async () => {
  const files = {
    "a.sql": "create table a (x int, y int)",
    "b.sql": "create table b as select x from a",
    "knockon.yml": "dialect: postgres\nassets:\n  - { match: b, owner: finance, tier: critical }\n",
  };
  const { url, folder } = await serveFiles(files);
  const check = (edit: string) =>
    command(
      scratchFolder({ ...files, "a.sql": edit }),
      ["check", "--base", folder, "--server", url, "--format", "markdown"],
      { env: { KNOCKON_PUBLIC_URL: url } },
    );
  const blocked = await check("create table a (y int)");
  expect(blocked.code).toBe(1);
  const page = await visit(browser, blocked.stdout.match(/\((http[^)]+sign-off[^)]+)\)/)[1]);
  await expectAccessible(page);
  await button(page, "Sign off").click();
  await submit(page, { "Your name": "Ada", Reason: "b is being retired" });
  await page.getByText("Signed off by Ada").waitFor();
  const passed = await check("create table a (y int)");
  expect([passed.code, passed.stdout]).toEqual([0, expect.stringContaining("b is being retired")]);
  expect((await check("create table a (z int)")).code).toBe(1);
});

test("an empty store says how to fill it, and the scratchpad works without one", async () => {
  const page = await visit(browser, (await serveFiles({})).url);
  await page.getByText("knockon scan . --server").waitFor();
  await link(page, "paste a query").click();
  await page.getByRole("textbox").fill("select a + 1 as b from t where c > 0;\nselect from from");
  await page.getByText("1 blind spot").first().waitFor();
  const dashes = async (name) => button(page, name).locator("xpath=../*[1]").getAttribute("stroke-dasharray");
  expect(await dashes("t.a to Result.b, direct edge")).toBe(null);
  expect(await dashes("t.c to Result, indirect edge")).toBe("6 5");
  await button(page, "t.a to Result.b, direct edge").press("Enter");
  expect(await page.locator(".panel mark").textContent()).toBe("a + 1");
  await expectAccessible(page);
});

test("a large fan folds with its count, a gap is drawn, and the list is complete", async () => {
  const readers = Array.from({ length: 130 }, (_, index) => `create table r${index} as select x from hub;`);
  const { url } = await serveFiles({
    "a.sql": `create table hub as select x from one, two;\n${readers.join("\n")}`,
  });
  const page = await visit(browser, `${url}/#/lineage?asset=hub`);
  await page.locator(".box.root .gap").waitFor();
  await button(page, "+124 consumers").click();
  await button(page, "Draw 12 of them").click();
  await button(page, "+112 consumers").waitFor({ state: "attached" });

  await link(page, "Impact").click();
  await page.getByText("The 100 most urgent of 130 consumers").waitFor();
  expect(
    String(await downloaded(page, "CSV"))
      .trim()
      .split("\n"),
  ).toHaveLength(131);
  await button(page, "List all").click();
  await button(page, "Show all 130").click();
  expect(new Set(await textsOf(page, ".consumers .name")).size).toBe(130);
});

test("an as-of time shows the graph as it was", async () => {
  const { url, knockon } = await serveFiles({});
  const writing = (name, run) =>
    runEvent(name, ["d.s.p"], [copying(`d.s.${name}`, { v: "d.s.p.w" })], {
      run,
      time: `2024-05-0${run}T06:00:00Z`,
    });
  await knockon.ingest([writing("older", 1), writing("newer", 3)]);
  const page = await visit(browser, `${url}/#/lineage?asset=d.s.p`);
  expect((await textsOf(page, ".box .title")).sort()).toEqual(["newer", "older", "p"]);
  await page.getByLabel("As of (UTC)").fill("2024-05-02T00:00");
  await page.getByTitle("d.s.newer").waitFor({ state: "detached" });
  expect((await textsOf(page, ".box .title")).sort()).toEqual(["older", "p"]);
});

test("an owner reviews inferred edges, from the health page and from the graph", async () => {
  const { url, knockon } = await serveFiles({
    "knockon.yml": "assets:\n  - { match: out, owner: finance, tier: critical }\n",
  });
  await knockon.ingest(runEvent("opaque", ["d.s.one", "d.s.two"], ["d.s.out"]));
  const page = await visit(browser, `${url}/#/health`);
  await expectAccessible(page);
  await page.getByTitle("Reject: d.s.one → d.s.out").click();
  await submit(page, { Reason: "It only waits for it" });
  await page.locator(".badge", { hasText: "rejected" }).waitFor();
  await link(page, "d.s.out").first().click();
  await button(page, "d.s.two to d.s.out, possible indirect edge").press("Enter");
  await button(page, "Confirm").click();
  await submit(page, { Reason: "Checked" });
  const { reviews } = await knockon.reviews();
  expect(reviews.map(({ from, decision, owner }) => `${from.dataset} ${decision} ${owner}`)).toEqual([
    "d.s.two confirm finance",
    "d.s.one reject finance",
  ]);
});

describe("markup stays text", () => {
  const NAME = "<img src=x onerror=alert(1)>";
  const COLUMN = "</script><b>c";
  const table = (column) => `create table "${NAME}" (id int, "${column}" int);`;
  const FILES = {
    "a.sql": table(COLUMN),
    "b.sql": `create table b as select "${COLUMN}" from "${NAME}" -- <script>alert(2)</script> <!--`,
    "knockon.yml": `assets:\n  - { match: b, owner: "<i>team</i>", tier: critical, description: "<a href=//example.com>x</a>" }\n`,
  };
  const expectInert = async (page, ...texts) => {
    for (const text of texts) await page.getByText(text).filter({ visible: true }).first().waitFor();
    expect(await page.locator("#app :is(img, b, script, a[href*='example.com'])").count()).toBe(0);
  };

  test("in the app and its image", async () => {
    const { url } = await serveFiles(FILES);
    const page = await visit(browser, `${url}/#/asset?asset=b`);
    await expectInert(
      page,
      NAME,
      COLUMN,
      "<i>team</i>",
      "<a href=//example.com>x</a>",
      "<script>alert(2)</script>",
    );
    await link(page, NAME).click();
    await page.getByRole("heading", { name: NAME }).waitFor();
    await page.getByRole("navigation").getByRole("link", { name: "Lineage" }).click();
    await expectInert(page, COLUMN);
    expect(String(await downloaded(page, "Save as SVG"))).not.toMatch(/<(img|b|script)\b/);
    expect((await fetch(url)).headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'self';/,
    );
  });

  test("in the HTML files of impact and check, which open with no server", async () => {
    const { folder } = await scanned(FILES);
    const edited = scratchFolder({ ...FILES, "a.sql": table("other") });
    for (const [cwd, args, code, heading] of [
      [folder, ["impact", `${NAME}.${COLUMN}`, "--change", "drop"], 0, /1 consumer breaks/],
      [edited, ["check", "--base", folder, "--dialect", "postgres"], 1, /^Blocked$/],
    ]) {
      const result = await command(cwd, [...args, "--format", "html"]);
      expect(result.code, result.stderr).toBe(code);
      writeFileSync(join(cwd, "report.html"), result.stdout);
      const page = await visit(browser, pathToFileURL(join(cwd, "report.html")).href, { offline: true });
      await page.getByRole("heading", { name: heading }).waitFor();
      await page.locator(".grip").first().press("Enter");
      await page.locator(".panel").waitFor();
      await expectInert(page, COLUMN, "<i>team</i>");
      await expectAccessible(page);
    }
  });
});

test("a lost server gives a message and a retry", async () => {
  const { folder } = await scanned({ "a.sql": "create table b as select x from a" });
  let server = await serveStore(folder, ".knockon/lineage.db");
  onTestFinished(() => server.close());
  const page = await visit(browser, server.url, { expectedErrors: /ERR_CONNECTION/ });
  await server.close();
  await link(page, "b").click();
  await page.getByText("The server did not answer.").waitFor();
  server = await serveStore(folder, ".knockon/lineage.db", Number(new URL(server.url).port));
  await button(page, "Try again").click();
  await page.getByRole("table", { name: "Columns" }).waitFor();
});

test("under a proxy's path, a 401 asks for a token and a 403 says so", async () => {
  const { url } = await serveFiles({ "a.sql": "create table b as select x from a" });
  const proxy = createServer(async (request, response) => {
    const path = request.url.replace(/^\/lineage/, "");
    const isOpen = !path.startsWith("/api/") || request.headers.authorization === "Bearer secret";
    if (!isOpen || path.includes("/plans")) return response.writeHead(isOpen ? 403 : 401).end();
    const reply = await fetch(url + path);
    response
      .writeHead(reply.status, { "content-type": reply.headers.get("content-type") })
      .end(await reply.text());
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void proxy.close());
  const page = await visit(browser, `http://127.0.0.1:${proxy.address().port}/lineage/`, {
    expectedErrors: /40[13]/,
  });
  await page.getByLabel("API token").fill("secret");
  await page.keyboard.press("Enter");
  await link(page, "b").waitFor();
  await settled(page);
  await link(page, "Plans").click();
  await page.getByText("Your role does not allow this.").waitFor();
});
