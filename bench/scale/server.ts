import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, median, milliseconds, percentile, report, timed } from "../measure.js";
import type { Table } from "./estate.js";
import { newRuns, PAGE } from "./impact.js";
import type { Question } from "./questions.js";

/** A real `knockon serve`: how long it takes to load, how intake fares beside huge questions, and its peak memory. */
export async function measureServer(
  file: string,
  tables: readonly Table[],
  questions: readonly Question[],
): Promise<void> {
  const start = performance.now();
  const child = spawn(process.execPath, [CLI, "serve", "--port", "0", "--db", file, "--json"], {
    cwd: dirname(file),
  });
  try {
    const { url } = JSON.parse(String(await once(child.stdout, "data")));
    for await (const line of createInterface(child.stderr)) {
      if (line.includes("cannot keep")) throw new Error(line);
      if (line.includes("is in memory")) break;
    }
    child.stderr.resume();
    report(
      "server: the graph is in memory after",
      `${((performance.now() - start) / 1000).toFixed(0)} s`,
      `(aim: 15 s); ${peakOf(child.pid)}`,
    );

    const send = async (path: string, init?: RequestInit): Promise<void> => {
      const response = await fetch(url + path, init);
      const text = await response.text();
      if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    };
    const nextRun = newRuns(tables);
    const acknowledgements = async (meanwhile: Promise<unknown>): Promise<string> => {
      const times: number[] = [];
      let isDone = false;
      const done = meanwhile.finally(() => {
        isDone = true;
      });
      while (!isDone) {
        const init = {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(nextRun()),
        };
        times.push(await timed(() => send("/api/v1/lineage", init)));
        await sleep(10);
      }
      await done;
      return `${median(times).toFixed(1)} / ${percentile(times, 0.99).toFixed(0)} / ${milliseconds(Math.max(...times))}`;
    };
    const ask = (asset: string): Promise<void> =>
      send(`/api/knockon/v1/impact?${new URLSearchParams({ asset, limit: `${PAGE}` })}`);
    const askAll = async (rounds: number): Promise<void> => {
      for (let round = 0; round < rounds; round++) for (const { asset } of questions) await ask(asset);
    };
    report("server: an event is acknowledged, p50 / p99 / worst", await acknowledgements(sleep(10_000)));
    report("  beside huge questions, asked for the first time", await acknowledgements(askAll(1)));
    report("  beside the same, asked again", await acknowledgements(askAll(5)));
    const hub = tables.find(({ name }) => name.startsWith("dw.staging."))?.name ?? "";
    report("  beside a change to all of the most read table", await acknowledgements(ask(hub)));
    for (const path of ["health", "unused", "export"]) {
      let bytes = 0;
      const download = async (): Promise<void> => {
        const response = await fetch(`${url}/api/knockon/v1/${path}`);
        if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
        for await (const part of response.body ?? []) bytes += part.length;
      };
      const seconds = (await timed(download)) / 1000;
      report(
        `server: ${path}`,
        `${seconds.toFixed(0)} s`,
        `${Math.round(bytes / 1e6)} MB sent; ${peakOf(child.pid)}`,
      );
    }
    report("server: after all that", peakOf(child.pid), "(aim: 2048 MB)");
  } finally {
    child.kill();
    await once(child, "exit");
  }
}

function peakOf(pid: number | undefined): string {
  if (process.platform !== "linux") return "memory is measured only on Linux";
  const kilobytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return `peak ${Math.round(Number(kilobytes) / 1024)} MB`;
}
