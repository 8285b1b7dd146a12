import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The Chromium that is on PATH. Playwright's own download is never used. */
export function launchBrowser(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(
    existsSync,
  );
  if (!executablePath)
    throw new Error("There is no chromium on PATH. Install it, as with `apt-get install chromium`.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Waits until the page has something to show, and nothing on it is still on its way. */
export async function settled(page: Page): Promise<void> {
  await page.locator('body:has(main > *):not(:has(.loading, [aria-busy="true"]))').waitFor();
}
