import { setTimeout as sleep } from "node:timers/promises";
import { redactEvent } from "../redact/event.js";
import type { Delivery, EmitterOptions, Undelivered } from "./types.js";

const LONGEST_WAIT_MS = 30_000;

interface Letter {
  readonly event: object;
  /** Taken when the event is queued, since its maker may go on to change it. */
  readonly body: string;
}

interface Failure {
  readonly reason: string;
  readonly retriable: boolean;
  readonly retryAfterMs?: number;
}

function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error && error.cause.message ? error.cause.message : error.message;
}

function endpointOf(address: string): URL | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  if (url.pathname === "/") url.pathname = "/api/v1/lineage";
  return url;
}

/** Straight to standard error: `process.emitWarning` is lost at `process.exit()`, and many programs switch it off. */
function warn({ reason }: Undelivered): void {
  process.stderr.write(`KnockonWarning: A lineage event was not delivered: ${reason}\n`);
}

/** The outboxes that have events to send. They share one listener, since Node warns of more than ten. */
const busy = new Set<Outbox>();

function abandonAll(): void {
  for (const outbox of busy) outbox.abandon();
}

/** Sends events one at a time and in order. Nothing here throws. */
export class Outbox {
  readonly #endpoint: URL | undefined;
  readonly #waiting: Letter[] = [];
  #sending: Promise<void> | undefined;
  #inFlight: Letter | undefined;
  #stop = new AbortController();
  #delivered = 0;
  #undelivered = 0;

  constructor(private readonly options: EmitterOptions) {
    this.#endpoint = endpointOf(options.url);
  }

  post(event: object): void {
    try {
      // Writing it as JSON first finds a cycle, which the search for secrets would follow for ever.
      const body = JSON.stringify(redactEvent(JSON.parse(JSON.stringify(event))).event);
      this.#waiting.push({ event, body });
    } catch (error) {
      this.#giveUp(event, `it cannot be written as JSON (${reasonOf(error)})`);
      return;
    }
    this.#sending ??= this.#sendAll();
    const excess = this.#waiting.length - (this.options.maxBuffered ?? 1000);
    for (const oldest of this.#waiting.splice(0, excess))
      this.#giveUp(oldest.event, "too many events were waiting");
  }

  async flush(timeoutMs: number): Promise<Delivery> {
    const timer = setTimeout(
      () => {
        for (const { event } of this.#waiting.splice(0)) this.#giveUp(event, "flush ran out of time");
        this.#stop.abort();
        this.#stop = new AbortController();
      },
      Math.min(timeoutMs, 2 ** 31 - 1),
    );
    await this.#sending;
    clearTimeout(timer);
    return { delivered: this.#delivered, undelivered: this.#undelivered };
  }

  /** Gives up all that is not yet delivered, as the process is ending. */
  abandon(): void {
    for (const { event } of [this.#inFlight ?? [], this.#waiting.splice(0)].flat())
      this.#giveUp(event, "the process ended first. Await flush() before it exits");
  }

  async #sendAll(): Promise<void> {
    if (busy.size === 0) process.on("exit", abandonAll);
    busy.add(this);
    for (let letter = this.#waiting.shift(); letter; letter = this.#waiting.shift()) {
      this.#inFlight = letter;
      const failure = await this.#send(letter.body, this.#stop.signal);
      if (failure) this.#giveUp(letter.event, failure.reason);
      else this.#delivered++;
    }
    [this.#sending, this.#inFlight] = [undefined, undefined];
    busy.delete(this);
    if (busy.size === 0) process.off("exit", abandonAll);
  }

  async #send(body: string, stop: AbortSignal): Promise<Failure | undefined> {
    const { attempts = 5, retryDelayMs = 250 } = this.options;
    for (let attempt = 1; ; attempt++) {
      const failure = await this.#tryOnce(body, stop);
      if (!failure?.retriable || attempt >= attempts) return failure;
      // Spread out, so that many jobs do not all come back at once.
      const backOff = retryDelayMs * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
      const wait = Math.min(Math.max(backOff, failure.retryAfterMs ?? 0), LONGEST_WAIT_MS);
      await sleep(wait, undefined, { signal: stop }).catch(() => undefined);
      if (stop.aborted) return { reason: `flush ran out of time (${failure.reason})`, retriable: false };
    }
  }

  async #tryOnce(body: string, stop: AbortSignal): Promise<Failure | undefined> {
    const { apiKey = process.env.KNOCKON_TOKEN?.trim(), timeoutMs = 5000 } = this.options;
    if (!this.#endpoint)
      return { reason: "`url` must be an http or https address with no password in it", retriable: false };
    // fetch would repeat a bad header's value in its error.
    if (apiKey && /[^ -~]/.test(apiKey))
      return { reason: "`apiKey` holds a character that no header can", retriable: false };
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
    try {
      const response = await fetch(this.#endpoint, {
        method: "POST",
        headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body,
        // A followed redirect turns a POST into a GET, whose 200 would pass for delivery.
        redirect: "manual",
        signal: AbortSignal.any([stop, late.signal]),
      });
      const answer = await response.text().catch(() => "");
      if (response.ok) return undefined;
      return {
        reason: `the server answered ${response.status} ${answer.slice(0, 300)}`.trim(),
        retriable: response.status >= 500 || response.status === 408 || response.status === 429,
        retryAfterMs: Number(response.headers.get("retry-after")) * 1000 || 0,
      };
    } catch (error) {
      return { reason: reasonOf(error), retriable: true };
    } finally {
      clearTimeout(timer);
    }
  }

  #giveUp(event: object, reason: string): void {
    this.#undelivered++;
    const undelivered = { event, reason };
    const tell = async (): Promise<void> => (this.options.onUndelivered ?? warn)(undelivered);
    tell().catch(() => warn(undelivered));
  }
}
