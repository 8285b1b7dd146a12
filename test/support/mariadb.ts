import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import { freePort } from "./postgres.js";

const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
const find = (name) => folders.map((folder) => join(folder, name)).find(existsSync);
const [daemon, installer] = [find("mariadbd"), find("mariadb-install-db")];

/** Use as `describe.skipIf(!hasMariadb)`. */
export const hasMariadb = daemon !== undefined && installer !== undefined;

if (!hasMariadb) {
  const message = "No MariaDB server binaries found. Install mariadb-server, or put mariadbd on PATH.";
  if (process.env.CI === "true") throw new Error(message);
  console.warn(`${message} What needs them is skipped.`);
}

/** Starts a throwaway server on loopback. `run` sends it SQL as root. */
export async function startMariadb() {
  const folder = mkdtempSync(join(tmpdir(), "knockon-maria-"));
  const settings = [
    "--no-defaults",
    `--datadir=${join(folder, "data")}`,
    `--user=${userInfo().username}`,
    "--innodb-log-file-size=4M",
  ];
  execFileSync(installer, [...settings, "--auth-root-authentication-method=normal", "--skip-test-db"], {
    stdio: "ignore",
  });
  const port = await freePort();
  const network = ["--bind-address=127.0.0.1", `--port=${port}`, `--socket=${join(folder, "socket")}`];
  const server = spawn(daemon, [...settings, ...network], { stdio: "ignore" });

  async function run(sql) {
    const connection = await createConnection({
      host: "127.0.0.1",
      port,
      user: "root",
      multipleStatements: true,
    });
    await connection.query(sql).finally(() => connection.end());
  }
  async function stop() {
    if (server.exitCode === null && server.signalCode === null) {
      server.kill("SIGKILL");
      await once(server, "exit");
    }
    rmSync(folder, { recursive: true, force: true });
  }

  for (let attempt = 1; ; attempt++) {
    try {
      await run("select 1");
      return { port, run, stop };
    } catch (error) {
      if (attempt === 600 || server.exitCode !== null) await stop().then(() => Promise.reject(error));
      await sleep(100);
    }
  }
}
