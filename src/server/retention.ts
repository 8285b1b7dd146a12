import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyBaseLogger } from "fastify";
import type { Project } from "../app/questions.js";
import { prune } from "../app/upkeep/upkeep.js";

const DAY_MS = 86_400_000;
const RETRY_MS = 300_000;

/** Prunes now and once a day, until the function that it returns is called. Replicas may all do so. */
export function keepPruning(project: Project, retain: string, log: FastifyBaseLogger): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const running = (async () => {
    while (!signal.aborted) {
      let pause = DAY_MS;
      try {
        const { dryRun: _, ...pruned } = await prune(project, { before: retain, signal });
        log.info(pruned, "pruned");
      } catch (err) {
        log.error({ err }, "cannot prune");
        pause = RETRY_MS;
      }
      await sleep(pause, undefined, { signal }).catch(() => undefined);
    }
  })();
  return () => {
    stopping.abort();
    return running;
  };
}
