import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { open } from "../../src/index.js";
import { runEvent, scratchFolder } from "../support/workspace.js";

export const at = (day: number, time = "00:00") => `2024-05-${String(day).padStart(2, "0")}T${time}:00.000Z`;

/** One event of a job's run on a day. The run's id is `job day`. */
export function ran(
  job: string,
  day: number,
  time: string,
  inputs,
  outputs,
  { type = "COMPLETE", facets = {}, code = {}, id = `${job} ${day}` } = {},
) {
  const event = runEvent(job, inputs, outputs, { type, time: at(day, time) });
  return { ...event, run: { runId: id, facets }, job: { ...event.job, facets: code } };
}

export const rows = (name: string, rowCount: number) => ({
  name,
  outputFacets: { outputStatistics: { rowCount } },
});

export function part(name: string, day: number | string, rest = {}) {
  const dimensions = { day: typeof day === "number" ? at(day).slice(0, 10) : day };
  const condition = { type: "partition", partitions: [{ dimensions }] };
  return { name, facets: { subset: { inputCondition: condition }, ...rest } };
}

export function days(count: number, make) {
  return Array.from({ length: count }, (_, index) => make(index + 1, index + 1 === count))
    .flat()
    .filter(Boolean);
}

export async function project({ events = [], files = {}, db = ":memory:" } = {}) {
  const folder = scratchFolder(files);
  const knockon = await open({ cwd: folder, db });
  onTestFinished(() => knockon.close());
  if (Object.keys(files).length > 0) await knockon.scan(["."], { dialect: "postgres" });
  if (events.length > 0) expectAccepted(await knockon.ingest(events), events);
  return { knockon, folder };
}

function expectAccepted(result, events) {
  if (result.refused?.length)
    throw new Error(`Of ${events.length} events: ${JSON.stringify(result.refused)}`);
}

/** A webhook on this machine. `answer` gives a status, or nothing to leave the request hanging. */
export async function receiver(answer = (_path: string, _count: number): number | undefined => 200) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    requests.push({ path: request.url, headers: request.headers, body, json: JSON.parse(body) });
    const status = answer(request.url, requests.filter(({ path }) => path === request.url).length);
    if (status) response.writeHead(status, { location: "/elsewhere" }).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const hangUp = () => server.closeAllConnections();
  onTestFinished(() => {
    hangUp();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests, hangUp };
}
