import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import { eventOf, facet } from "../model/openlineage.js";
import type { EventType } from "../model/run.js";
import { Outbox } from "./outbox.js";
import type { EmittedDataset, EmittedJob, Emitter, EmitterOptions, RunHandle } from "./types.js";

export type * from "./types.js";

function errorFacet(error: unknown): object {
  const details =
    error instanceof Error
      ? { message: error.message, stackTrace: error.stack }
      : { message: inspect(error) };
  return facet("errorMessage", { ...details, programmingLanguage: "JavaScript" });
}

/** Reports a program's jobs to an OpenLineage server. Trouble with the server never reaches the job. */
export function createEmitter(options: EmitterOptions): Emitter {
  const outbox = new Outbox(options);

  async function run<T>(job: EmittedJob, work: (run: RunHandle) => T | Promise<T>): Promise<T> {
    const runId = randomUUID();
    const { name, namespace = options.namespace ?? "default", sql, dialect } = job;
    const facets = sql === undefined ? {} : { sql: facet("sql", { query: sql, dialect }) };
    const keyOf = (dataset: EmittedDataset): string => `${dataset.namespace}\n${dataset.name}`;
    const inputs = new Map<string, object>(job.inputs?.map((dataset) => [keyOf(dataset), dataset]));
    const outputs = new Map<string, object>(job.outputs?.map((dataset) => [keyOf(dataset), dataset]));

    const post = (eventType: EventType, runFacets: object = {}): void => {
      const datasets = { inputs: [...inputs.values()], outputs: [...outputs.values()] };
      const body = {
        eventType,
        run: { runId, facets: runFacets },
        job: { namespace, name, facets },
        ...datasets,
      };
      outbox.post(eventOf(new Date().toISOString(), body));
    };
    const handle: RunHandle = {
      runId,
      input(dataset) {
        inputs.set(keyOf(dataset), { ...inputs.get(keyOf(dataset)), ...dataset });
      },
      output(dataset, written) {
        const outputFacets = written && {
          outputStatistics: facet("outputStatistics", { rowCount: written.rows }),
        };
        outputs.set(keyOf(dataset), {
          ...outputs.get(keyOf(dataset)),
          ...dataset,
          ...(outputFacets && { outputFacets }),
        });
      },
    };

    post("START");
    try {
      const result = await work(handle);
      post("COMPLETE");
      return result;
    } catch (error) {
      post("FAIL", { errorMessage: errorFacet(error) });
      throw error;
    }
  }

  return { run, emit: (event) => outbox.post(event), flush: (timeoutMs = 10_000) => outbox.flush(timeoutMs) };
}
