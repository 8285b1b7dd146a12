import { availableParallelism } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { admit } from "../../src/app/ingest.js";
import { EventThread } from "../../src/server/event-thread.js";
import { runEvent } from "../support/workspace.js";

const BUSY = 100;
const event = (run) =>
  runEvent("load", [{ name: "a", namespace: "postgres://etl:hunter2@db" }], ["b"], { run });
const body = (value) => Buffer.from(JSON.stringify(value));

function started(script) {
  const thread = new EventThread(new URL(`../../dist/${script}`, import.meta.url));
  onTestFinished(() => thread.stop());
  return thread;
}

test.skipIf(availableParallelism() < 2)(
  "the second thread reads good events as the first would, and leaves it the rest",
  async () => {
    const thread = started("event-worker.js");
    const bodies = [body(event(1)), Buffer.from("{"), body([event(2)]), body({ job: 1 }), body(event(3))];
    const read = await Promise.all(bodies.map((each) => thread.read(each, BUSY)));
    expect(read).toEqual([admit(event(1)), undefined, undefined, undefined, admit(event(3))]);
    expect(JSON.stringify(read)).not.toContain("hunter2");
    expect(thread.read(body(event(4)), 1)).toBeUndefined();
  },
);

test("no request waits for a thread that has failed", async () => {
  const thread = started("missing.js");
  expect(await thread.read(body(event(1)), BUSY)).toBeUndefined();
  expect(thread.read(body(event(2)), BUSY)).toBeUndefined();
});
