import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { corpusJsonLines, corpusPath, corpusText, hasCorpus } from "../test/support/corpus.js";
import { hasPostgres, startPostgres } from "../test/support/postgres.js";
import { CLI, inScratchFolder, median, report } from "./measure.js";

const CLIENTS = 32;
const ROUNDS = 3;
const REPLAYS_PER_ROUND = 60;
const FLOOR = ["--import", "tsx", join(import.meta.dirname, "intake-floor.ts")];

export async function run(): Promise<void> {
  if (!hasCorpus) return;
  const events = realEvents();
  const size = events.reduce((sum, text) => sum + text.length, 0) / events.length;
  console.log(
    `  ${events.length} real events of ${(size / 1024).toFixed(1)} KB on average, replayed as new runs by ${CLIENTS} clients`,
  );
  await inScratchFolder((folder) =>
    compare("SQLite", events, async () => join(folder, `${randomUUID()}.db`)),
  );
  if (!hasPostgres) return;
  const server = await startPostgres({ durable: true });
  await compare("PostgreSQL", events, server.createDatabase).finally(() => server.stop());
}

function realEvents(): string[] {
  const folder = "openlineage/events";
  return readdirSync(corpusPath(folder), { recursive: true, encoding: "utf8" })
    .filter((file) => /\.jsonl?$/.test(file))
    .flatMap((file) => {
      const path = join(folder, file);
      return file.endsWith(".jsonl") ? corpusJsonLines(path) : [JSON.parse(corpusText(path))];
    })
    .sort((left, right) => Date.parse(left.eventTime) - Date.parse(right.eventTime))
    .map((event) => JSON.stringify(event));
}

/** The same pipelines, run again for each of these days. */
function replays(events: readonly string[], firstDay: number, days: number): Buffer[] {
  return Array.from({ length: days }, (_, index) => {
    const runIds = new Map<string, string>();
    const renewed = (id: string): string => runIds.get(id) ?? runIds.set(id, randomUUID()).get(id) ?? id;
    const later = (time: string): string =>
      new Date(Date.parse(time) + (firstDay + index) * 86_400_000).toISOString();
    return events.map((text) =>
      Buffer.from(text.replace(/(?<="runId":")[^"]+/g, renewed).replace(/(?<="eventTime":")[^"]+/, later)),
    );
  }).flat();
}

async function compare(
  database: string,
  events: readonly string[],
  newLocation: () => Promise<string>,
): Promise<void> {
  const commands = [
    [...FLOOR, await newLocation(), "each"],
    [...FLOOR, await newLocation(), "grouped"],
    [CLI, "serve", "--port", "0", "--db", await newLocation(), "--log-level", "warn", "--json"],
  ];
  const children = commands.map((command) =>
    spawn(process.execPath, command, { stdio: ["ignore", "pipe", "inherit"] }),
  );
  try {
    const servers = await Promise.all(
      children.map(async ({ stdout }) => ({
        url: JSON.parse(String(await once(stdout, "data"))).url,
        rates: [] as number[],
      })),
    );
    // Round 0 warms each server up. They take turns, so that a change in the machine's load meets them all.
    for (let round = 0; round <= ROUNDS; round++) {
      const bodies = replays(events, round * REPLAYS_PER_ROUND, REPLAYS_PER_ROUND);
      for (const { url, rates } of servers) rates.push(await eventsPerSecond(url, bodies));
    }
    const [each = 0, grouped = 0, ours = 0] = servers.map(({ rates }) => median(rates.slice(1)));
    const rate = (figure: number): string => `${Math.round(figure)} events/s`;
    report(`${database}: only parse and append`, rate(each));
    report(`${database}: the same, with group commit`, rate(grouped));
    const ratios = `${(ours / each).toFixed(2)} of the first (aim: 0.33), ${(ours / grouped).toFixed(2)} of the second`;
    report(`${database}: knockon serve`, rate(ours), ratios);
  } finally {
    await Promise.all(children.map((child) => child.kill() && once(child, "exit")));
  }
}

async function eventsPerSecond(url: string, bodies: readonly Buffer[]): Promise<number> {
  const agent = new Agent({ keepAlive: true });
  const post = (body: Buffer): Promise<void> =>
    new Promise((resolve, reject) => {
      const headers = { "content-type": "application/json" };
      request(`${url}/api/v1/lineage`, { method: "POST", agent, headers }, (response) => {
        if (response.statusCode === 201) response.resume().on("end", resolve);
        else reject(new Error(`${url} answered ${response.statusCode}.`));
      })
        .on("error", reject)
        .end(body);
    });
  const queue = bodies.values();
  const start = performance.now();
  await Promise.all(
    Array.from({ length: CLIENTS }, async () => {
      for (const body of queue) await post(body);
    }),
  );
  const seconds = (performance.now() - start) / 1000;
  agent.destroy();
  return bodies.length / seconds;
}
