import { onTestFinished } from "vitest";
import { startServer } from "../../src/server/server.js";
import { scratchFolder } from "../support/workspace.js";

/** A server in this process, on a store of its own. */
export async function serving() {
  const server = await startServer({
    cwd: scratchFolder(),
    db: "lineage.db",
    host: "127.0.0.1",
    port: 0,
    logLevel: "error",
  });
  onTestFinished(() => server.close());
  const get = async (path) => (await fetch(server.url + path)).json();
  return { url: server.url, routes: server.routes, get };
}
