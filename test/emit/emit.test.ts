import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { createEmitter } from "../../src/emit/index.js";
import { readEvent } from "../../src/sources/openlineage/event.js";

/** Answers each request with the next of `answers`, and then with 201. */
async function setUp(answers = [], options = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({
      url: request.url,
      authorization: request.headers.authorization,
      event: await json(request),
    });
    const answer = answers.shift() ?? 201;
    if (answer === "hang up") request.socket.destroy();
    else if (answer !== "silence") response.writeHead(answer, { location: "/elsewhere" }).end("because");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const lost = [];
  const url = `http://127.0.0.1:${server.address().port}`;
  const emitter = createEmitter({
    url,
    retryDelayMs: 1,
    attempts: 3,
    onUndelivered: (undelivered) => lost.push(undelivered),
    ...options,
  });
  return { emitter, requests, lost };
}

const table = (name) => ({ namespace: "postgres://db", name });

test("a job is sent as START and COMPLETE, with what it found out", async () => {
  const { emitter, requests } = await setUp([], { apiKey: "key", namespace: "etl" });
  const result = await emitter.run({ name: "load", inputs: [table("a")], sql: "select 1" }, (run) => {
    run.output(table("b"), { rows: 3 });
    return 42;
  });
  expect([result, await emitter.flush()]).toEqual([42, { delivered: 2, undelivered: 0 }]);
  expect(requests[0]).toMatchObject({ url: "/api/v1/lineage", authorization: "Bearer key" });
  const [start, end] = requests.map(({ event }) => readEvent(event));
  expect(start).toMatchObject({
    run: { event: "START" },
    job: { namespace: "etl", sql: { text: "select 1" } },
    outputs: [],
  });
  expect(end).toMatchObject({
    run: { event: "COMPLETE", id: start.run.id },
    inputs: [table("a")],
    outputs: [{ measures: { rows: 3 } }],
  });
});

test("a job's own error is sent as FAIL, and thrown on", async () => {
  const { emitter, requests } = await setUp();
  const error = new Error("boom");
  await expect(emitter.run({ name: "load" }, () => Promise.reject(error))).rejects.toBe(error);
  await emitter.flush();
  expect(readEvent(requests[1].event).run).toMatchObject({ event: "FAIL", error: { message: "boom" } });
});

test.each([
  { answers: [503, 429], tries: 3, reasons: [] },
  { answers: ["hang up"], tries: 2, reasons: [] },
  { answers: [500, 500, 500], tries: 3, reasons: ["the server answered 500 because"] },
  { answers: [400], tries: 1, reasons: ["the server answered 400 because"] },
  { answers: [302], tries: 1, reasons: ["the server answered 302 because"] },
])("answered $answers, it tries $tries times", async ({ answers, tries, reasons }) => {
  const { emitter, requests, lost } = await setUp([...answers]);
  emitter.emit({ n: 1 });
  expect(await emitter.flush()).toEqual({ delivered: 1 - reasons.length, undelivered: reasons.length });
  expect([requests.length, lost.map(({ reason }) => reason)]).toEqual([tries, reasons]);
});

test("a silent server does not hold up the job, and each try has a limit", async () => {
  const { emitter, lost } = await setUp(["silence", "silence"], { timeoutMs: 20, attempts: 1 });
  expect(await emitter.run({ name: "load" }, () => lost.length)).toBe(0);
  await emitter.flush();
  expect(lost.map(({ reason }) => reason)).toEqual(["no answer in 20 ms", "no answer in 20 ms"]);
});

test("the buffer is bounded, and flush gives up what is left", async () => {
  const { emitter, lost } = await setUp(["silence"], { maxBuffered: 2 });
  for (const n of [1, 2, 3, 4, 5]) emitter.emit({ n });
  expect(lost.map(({ event }) => event.n)).toEqual([2, 3]);
  expect(await emitter.flush(20)).toEqual({ delivered: 0, undelivered: 5 });
});

test("a missing address or an unwritable event is reported, and the job runs", async () => {
  const { emitter, lost } = await setUp([], { url: undefined });
  emitter.emit({ rows: 1n });
  expect(await emitter.run({ name: "load" }, () => 42)).toBe(42);
  await emitter.flush();
  expect(lost.map(({ reason }) => reason)).toEqual([
    expect.stringContaining("JSON"),
    expect.stringContaining("`url`"),
    expect.stringContaining("`url`"),
  ]);
});
