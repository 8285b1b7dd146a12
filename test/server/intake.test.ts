import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { post } from "../support/command.js";
import { runEvent } from "../support/workspace.js";
import { serving } from "./serving.js";

const event = runEvent("load", ["d.s.a"], ["d.s.b"]);
const json = JSON.stringify(event);
const gzip = { "content-encoding": "gzip" };
const oversized = Buffer.alloc(17 << 20, " ");

test.each([
  ["plain JSON", json, {}],
  ["a charset", json, { "content-type": "application/json; charset=UTF-8" }],
  ["a careless content type", json, { "content-type": "application/x-www-form-urlencoded" }],
  ["gzip", gzipSync(json), gzip],
  ["a byte-order mark", `\uFEFF${json}`, {}],
  ["brackets inside a string", JSON.stringify({ ...event, note: `\\"${"[".repeat(999)}` }), {}],
])("an event with %s is visible to the next read", async (_, body, headers) => {
  const { url, get } = await serving();
  expect((await post(`${url}/api/v1/lineage`, body, headers)).status).toBe(201);
  expect((await get("/api/knockon/v1/impact?asset=a&change=late")).affected).toMatchObject([
    { dataset: "d.s.b" },
  ]);
});

test.each([
  ["a job without a name", { ...event, job: { namespace: "x" } }, {}, 400, /job\.name/, 1],
  ["cut-off JSON", json.slice(0, 50), {}, 400, /not JSON/, 1],
  ["no body", "", {}, 400, /not JSON/, 1],
  ["an array", [event], {}, 400, /array/, 1],
  ["deep nesting", "[".repeat(1_000_000), {}, 400, /levels deep/, 1],
  ["false gzip", json, gzip, 400, /gzip/, 0],
  ["another encoding", json, { "content-encoding": "br" }, 415, /br/, 0],
  ["too many bytes", oversized, {}, 413, /16 MiB/, 0],
  ["too many bytes after unzipping", gzipSync(oversized), gzip, 413, /16 MiB/, 0],
])("%s is refused, and the server goes on", async (_, body, headers, status, message, kept) => {
  const { url, get } = await serving();
  const response = await post(`${url}/api/v1/lineage`, body, headers);
  expect([response.status, (await response.json()).error.message]).toEqual([
    status,
    expect.stringMatching(message),
  ]);
  expect((await get("/api/knockon/v1/refused-events")).total).toBe(kept);
  expect((await post(`${url}/api/v1/lineage`, event)).status).toBe(201);
});

test("a bad event spoils no other in its batch, and metrics count each", async () => {
  const { url, get } = await serving();
  const response = await post(`${url}/api/v1/lineage/batch`, [event, { ...event, eventTime: "soon" }, event]);
  expect(await response.json()).toEqual({
    status: "partial_success",
    summary: { received: 3, successful: 2, failed: 1, retriable: 0, non_retriable: 1 },
    failed_events: [{ index: 1, reason: expect.stringContaining("eventTime"), retriable: false }],
  });
  expect((await get("/api/knockon/v1/runs")).total).toBe(1);
  const metrics = await (await fetch(`${url}/metrics`)).text();
  for (const outcome of ["stored", "duplicate", "refused"])
    expect(metrics).toContain(`knockon_events_total{outcome="${outcome}"} 1`);
  expect(metrics).toContain('route="/api/v1/lineage/batch",status="200"');
});

test("past the memory that bodies may hold, senders are told to retry, and it is freed when they leave", async () => {
  const { url } = await serving();
  const stalled = Array.from({ length: 9 }, () =>
    request(`${url}/api/v1/lineage`, { method: "POST", headers: { "content-type": "application/json" } }),
  );
  for (const upload of stalled) upload.on("error", () => {}).write(oversized.subarray(0, 15 << 20));
  const [refusal] = await Promise.any(stalled.map((upload) => once(upload, "response")));
  expect([refusal.statusCode, refusal.headers["retry-after"]]).toEqual([503, "1"]);
  for (const upload of stalled) upload.destroy();
  const large = json + " ".repeat(15 << 20);
  await expect
    .poll(async () => (await post(`${url}/api/v1/lineage`, large)).status, { timeout: 60_000 })
    .toBe(201);
});

test.each([
  [{ host: "localhost:1" }, 200],
  [{ host: "[::1]:1" }, 200],
  [{ host: "localhost:1", origin: "http://localhost:1" }, 200],
  [{ host: "example.com" }, 403],
  [{ host: "127.0.0.1.example.com" }, 403],
  [{ origin: "https://example.com" }, 403],
  [{ origin: "null" }, 403],
  [{ "x-forwarded-for": "203.0.113.7" }, 403],
  [{ "x-forwarded-proto": "https" }, 403],
  [{ "x-real-ip": "127.0.0.1" }, 403],
  [{ forwarded: "for=203.0.113.7" }, 403],
  [{ via: "1.1 proxy" }, 403],
  [{ host: "localhost:1", origin: "http://localhost:2" }, 403],
])("a request to loopback with the headers %j gets %i", async (headers, status) => {
  const { url } = await serving();
  const [response] = await once(request(`${url}/healthz`, { headers, agent: false }).end(), "response");
  expect(response.resume().statusCode).toBe(status);
});

test("a proxy that adds no header is known by its HTTP/1.0", async () => {
  const { host, port } = new URL((await serving()).url);
  const socket = connect(Number(port), "127.0.0.1");
  socket.write(`GET /healthz HTTP/1.0\r\nHost: ${host}\r\n\r\n`);
  expect(await text(socket)).toMatch(/^HTTP\/1.1 403[\s\S]*through a proxy[\s\S]*--auth/);
});

test("a batch of ten million empty objects is refused before it is parsed", async () => {
  const { url } = await serving();
  const reply = await post(`${url}/api/v1/lineage/batch`, `[${"{},".repeat(10_000_000)}{}]`);
  expect([reply.status, await reply.text()]).toEqual([413, expect.stringContaining("3000000 JSON values")]);
});
