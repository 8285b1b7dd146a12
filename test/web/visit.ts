import axe from "axe-core";
import { expect, onTestFinished } from "vitest";
import { startServer } from "../../src/server/server.js";
import { settled } from "../support/browser.js";
import { scanned } from "../support/workspace.js";

/** A page that fails its test on any console error, uncaught exception or request to another host. */
export async function visit(browser, url: string, { expectedErrors = /^$/, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(90_000);
  const faults = [];
  page.on("console", (message) => {
    if (message.type() === "error" && !expectedErrors.test(message.text())) faults.push(message.text());
  });
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`A script showed "${dialog.message()}"`) && dialog.dismiss());
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin && !request.url().startsWith("data:"))
      faults.push(request.url());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  await settled(page);
  return page;
}

export async function expectAccessible(page) {
  await settled(page);
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    ),
  ).toEqual([]);
}

export function serveStore(cwd: string, db: string, port = 0) {
  return startServer({ cwd, db, host: "127.0.0.1", port, logLevel: "error" });
}

/** A server on a store that holds these files. */
export async function serveFiles(files: Record<string, string>) {
  const { knockon, folder } = await scanned(files);
  const server = await serveStore(folder, ".knockon/lineage.db");
  onTestFinished(() => server.close());
  return { url: server.url, knockon, folder };
}

/** Fills in the open dialog by its labels, and submits it by keyboard. */
export async function submit(page, values: Record<string, string>) {
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(values)) await dialog.getByLabel(label).fill(value);
  await page.keyboard.press("Enter");
  await dialog.waitFor({ state: "detached" });
}

export async function downloaded(page, button: string) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: button }).click(),
  ]);
  return Buffer.concat(await (await file.createReadStream()).toArray());
}
