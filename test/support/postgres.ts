import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const DEBIAN_HOME = "/usr/lib/postgresql";
const debianFolders = existsSync(DEBIAN_HOME)
  ? readdirSync(DEBIAN_HOME).map((version) => join(DEBIAN_HOME, version, "bin"))
  : [];
const binaries = [...(process.env.PATH ?? "").split(delimiter), ...debianFolders.reverse()].find(
  (folder) => existsSync(join(folder, "initdb")) && existsSync(join(folder, "postgres")),
);

/** Use as `describe.skipIf(!hasPostgres)`. */
export const hasPostgres = binaries !== undefined;

if (!hasPostgres) {
  const message = "No PostgreSQL server binaries found. Install postgresql, or put initdb on PATH.";
  if (process.env.CI === "true") throw new Error(message);
  console.warn(`${message} What needs them is skipped.`);
}

// PostgreSQL refuses to run as root.
function serverUser() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  return port;
}

/** Starts a throwaway server on loopback. It skips fsync unless `durable` is set. */
export async function startPostgres({ durable = false } = {}) {
  const user = serverUser();
  const folder = mkdtempSync(join(tmpdir(), "knockon-pg-"));
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, stdio: "ignore" as const };
  const data = join(folder, "data");
  const initArguments = ["-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"];
  execFileSync(join(binaries, "initdb"), initArguments, options);

  const port = await freePort();
  const urlOf = (database) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  let server = null;

  async function run(sql) {
    const client = new pg.Client(urlOf("postgres"));
    await client.connect();
    await client.query(sql).finally(() => client.end());
  }

  async function resume() {
    const settings = ["-h", "127.0.0.1", "-p", String(port), "-k", folder, ...(durable ? [] : ["-F"])];
    server = spawn(join(binaries, "postgres"), ["-D", data, ...settings], options);
    for (let attempt = 1; ; attempt++) {
      try {
        return await run("select 1");
      } catch (error) {
        if (attempt === 600) throw error;
        await sleep(100);
      }
    }
  }

  /** Stops it at once, as a crash would, and keeps its data for `resume`. */
  async function halt() {
    if (server.exitCode !== null || server.signalCode !== null) return;
    server.kill("SIGQUIT");
    await once(server, "exit");
  }

  await resume();
  return {
    halt,
    resume,
    /** The URL of a new, empty database. */
    async createDatabase(): Promise<string> {
      const name = `test_${randomUUID().replaceAll("-", "")}`;
      await run(`create database ${name}`);
      return urlOf(name);
    },
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
