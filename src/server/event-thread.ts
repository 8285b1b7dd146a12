/**
 * Parsing, cleaning and reading an event is nearly half of what it costs. A busy server has a second thread do that,
 * while the first answers requests and writes to the store.
 */
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Arrival } from "../app/ingest.js";

/** With fewer requests than this under way, the first thread has time to spare. */
const BUSY = 8;
/** A larger body has the guards on memory to pass, which are those of the first thread. */
const LONGEST_BODY = 256 * 1024;

export class EventThread {
  #worker?: Worker;
  #isUsable = availableParallelism() > 1;
  /** The thread answers in the order of asking. */
  readonly #waiting: ((arrival?: Arrival) => void)[] = [];

  constructor(private readonly script = new URL("./event-worker.js", import.meta.url)) {}

  /**
   * Reads the body of a request with one event. Gives nothing if the caller should do that itself, as it must for a
   * bad event too: errors are then made in only one place.
   */
  read(body: Buffer, requestsUnderWay: number): Promise<Arrival | undefined> | undefined {
    if (!this.#isUsable || requestsUnderWay < BUSY || body.length > LONGEST_BODY) return undefined;
    this.#worker ??= this.#start();
    // A small Buffer is a view of a pool, all of which would be sent.
    this.#worker.postMessage(new Uint8Array(body));
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  async stop(): Promise<void> {
    await this.#worker?.terminate();
  }

  #start(): Worker {
    return (
      new Worker(this.script)
        .on("message", (arrival?: Arrival) => this.#waiting.shift()?.(arrival))
        // The exit follows. From then on the first thread reads every event, and meets any fault itself.
        .on("error", () => undefined)
        .on("exit", () => {
          this.#isUsable = false;
          for (const resolve of this.#waiting.splice(0)) resolve();
        })
    );
  }
}
