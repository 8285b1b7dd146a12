import { Counter, collectDefaultMetrics, Histogram, Registry } from "prom-client";
import type { IngestResult } from "../app/ingest-result.js";

export class Metrics {
  readonly registry = new Registry();
  readonly #requests = new Histogram({
    name: "knockon_http_request_duration_seconds",
    help: "Time from a request's arrival to the end of its reply.",
    labelNames: ["method", "route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2, 10],
    registers: [this.registry],
  });
  readonly #events = new Counter({
    name: "knockon_events_total",
    help: "OpenLineage events received, by outcome.",
    labelNames: ["outcome"],
    registers: [this.registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
    for (const outcome of ["stored", "duplicate", "refused"]) this.#events.inc({ outcome }, 0);
  }

  /** `route` is the pattern and never the URL, so that callers cannot make series without end. */
  countRequest(method: string, route: string, status: number, milliseconds: number): void {
    this.#requests.observe({ method, route, status }, milliseconds / 1000);
  }

  countEvents({ received, accepted, duplicates }: Omit<IngestResult, "refused">): void {
    if (accepted > duplicates) this.#events.inc({ outcome: "stored" }, accepted - duplicates);
    if (duplicates > 0) this.#events.inc({ outcome: "duplicate" }, duplicates);
    if (received > accepted) this.#events.inc({ outcome: "refused" }, received - accepted);
  }
}
