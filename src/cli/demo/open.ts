import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withDemo } from "../../app/demo.js";
import { locateStore } from "../../app/project.js";
import { startServer } from "../../server/server.js";
import { nextStopSignal } from "../commands/serve.js";
import type { Globals } from "../connect.js";
import { print } from "../output.js";
import { STORIES } from "./stories.js";

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer.exe" };

/** Serves the example, with all that its stories leave behind and an open incident, until it is stopped. */
export async function openDemo({ db: given, json }: Globals): Promise<void> {
  const stopped = nextStopSignal();
  const scratch = await mkdtemp(join(tmpdir(), "knockon-demo-"));
  try {
    const db = locateStore({ db: given ?? join(scratch, "shop.db") });
    const cwd = await withDemo(db, async (shop) => {
      for (const story of STORIES) await story.tell(shop);
      await shop.knockon.openIncident("raw.orders.currency", { title: "Orders arrive with no currency" });
      return shop.folder;
    });
    const { url, close } = await startServer({ db, cwd, host: "127.0.0.1", port: 0, logLevel: "error" });
    await print([json ? `${JSON.stringify({ url })}\n` : `Press Ctrl-C to stop. The example is at ${url}\n`]);
    if (process.stdout.isTTY) showInBrowser(url);
    await stopped;
    await close();
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function showInBrowser(url: string): void {
  spawn(OPENERS[process.platform] ?? "xdg-open", [url], { detached: true, stdio: "ignore" })
    // With no browser, the address that was printed is enough.
    .on("error", () => {})
    .unref();
}
