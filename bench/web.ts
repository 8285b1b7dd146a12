// How long the web app takes from opening a link until the answer and its graph can be used.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Browser } from "playwright-core";
import { open } from "../src/index.js";
import { launchBrowser } from "../test/support/browser.js";
import { CLI, inScratchFolder, median, report } from "./measure.js";

const SMALL = 20;
const LARGE = Number(process.env.KNOCKON_BENCH_WEB ?? 5000);
const ROUNDS = 5;
const PATIENCE_MS = 180_000;
/** Each estate, with how many tables read each one. */
const ESTATES = [
  { schema: "small", size: SMALL, fan: 12, words: "" },
  { schema: "large", size: LARGE, fan: 12, words: ", as a tree" },
  { schema: "hub", size: LARGE, fan: LARGE, words: ", all direct" },
];
const USABLE = {
  impact: 'main:has(.verdict):has(.consumers li):has(.canvas[aria-busy="false"] .box)',
  lineage: 'main:has(.canvas[aria-busy="false"] .box)',
};

function treeOf({ schema, size, fan }: (typeof ESTATES)[number]): string[] {
  const tables = Array.from({ length: size }, (_, index) => {
    const source = `${schema}.${schema}_${Math.floor(index / fan)}`;
    return `create table ${schema}.${schema}_${index + 1} as select id, amount * 2 as amount from ${source} where id > 0;`;
  });
  return [`create table ${schema}.${schema}_0 (id int, amount int);`, ...tables];
}

/** In a new browser context each time, so that nothing is cached but what the server itself keeps. */
async function usableAfter(browser: Browser, url: string, selector: string): Promise<number> {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  try {
    await page.goto(url, { waitUntil: "commit" });
    const moment = await page.waitForFunction(
      (wanted) => document.querySelector(wanted) && performance.now(),
      selector,
    );
    const time = Number(await moment.jsonValue());
    // What this page still asks of the server must not slow the next.
    await page.waitForLoadState("networkidle");
    return time;
  } finally {
    await page.close();
  }
}

async function checkList(browser: Browser, url: string): Promise<void> {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(url);
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "CSV" }).click(),
  ]);
  const inFile =
    readFileSync(await file.path(), "utf8")
      .trimEnd()
      .split("\n").length - 1;
  await page.getByRole("button", { name: "List all" }).click();
  await page.getByRole("button", { name: `Show all ${LARGE.toLocaleString("en-US")}` }).click();
  const onPage = new Set(await page.locator(".consumers .name").allTextContents()).size;
  await page.close();
  report("consumers on the page, and in the CSV", `${onPage}, ${inFile}`, `of ${LARGE}`);
  if (onPage !== LARGE || inFile !== LARGE) throw new Error("The list is not complete.");
}

async function measure(browser: Browser, server: string): Promise<void> {
  const linkTo = (view: string, schema: string): string =>
    `${server}/#/${view}?asset=${schema}_0${view === "impact" ? ".amount" : ""}`;
  for (const [view, selector] of Object.entries(USABLE)) {
    const runs = ESTATES.map((estate) => ({ ...estate, times: [] as number[] }));
    for (let round = 0; round < ROUNDS; round++) {
      for (const { schema, times } of runs)
        times.push(await usableAfter(browser, linkTo(view, schema), selector));
    }
    const small = median(runs[0]?.times ?? []);
    for (const { size, words, times } of runs) {
      const ratios = `${(median(times) / small).toFixed(1)}x (first visit ${((times[0] ?? 0) / small).toFixed(1)}x)`;
      report(`${view}, ${size} downstream${words}`, `${median(times).toFixed(0)} ms`, words && ratios);
    }
  }
  await checkList(browser, linkTo("impact", "large"));
}

export function run(): Promise<void> {
  return inScratchFolder(async (cwd) => {
    writeFileSync(join(cwd, "estate.sql"), ESTATES.flatMap(treeOf).join("\n"));
    const knockon = await open({ cwd, db: "lineage.db" });
    await knockon.scan(["estate.sql"], { dialect: "postgres" }).finally(() => knockon.close());
    const args = [CLI, "serve", "--db", "lineage.db", "--port", "0", "--json"];
    const server = spawn(process.execPath, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
    const exited = once(server, "exit");
    const inMemory = new Promise((resolve) =>
      createInterface(server.stderr).on(
        "line",
        (entry) => entry.includes("the graph is in memory") && resolve(true),
      ),
    );
    try {
      const [line] = await once(createInterface(server.stdout), "line");
      if ((await Promise.race([inMemory, exited])) !== true) throw new Error("The server stopped.");
      const browser = await launchBrowser();
      await measure(browser, JSON.parse(line).url).finally(() => browser.close());
    } finally {
      server.kill();
      await exited;
    }
  });
}
