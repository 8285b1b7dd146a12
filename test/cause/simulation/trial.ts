import { tmpdir } from "node:os";
import { open } from "../../../src/index.js";
import { Random } from "../../truth/random.js";
import { eventsOf } from "./events.js";
import { makePipeline } from "./pipeline.js";

/** One pipeline, through OpenLineage events and a real store. A rank counts from 1, and is Infinity for a miss. */
export async function trial(seed: number) {
  const random = new Random(seed);
  const pipeline = makePipeline(random);
  const events = eventsOf(random, pipeline);
  const knockon = await open({ db: ":memory:", cwd: tmpdir() });
  try {
    await knockon.ingest(events);
    const why = await knockon.why(pipeline.question);
    const rankIn = (causes) =>
      causes.findIndex(({ dataset }) => dataset === pipeline.fault.origin.name) + 1 || Infinity;
    // The baseline has the same detectors and column lineage, and breaks its ties with our ranking.
    const nearest = why.causes.toSorted((a, b) => (a.depth || Infinity) - (b.depth || Infinity) || 0);
    return {
      seed,
      pipeline,
      events: events.length,
      why,
      rank: rankIn(why.causes),
      baseline: rankIn(nearest),
    };
  } finally {
    await knockon.close();
  }
}

export async function trials(firstSeed: number, count: number) {
  const results = [];
  for (let seed = firstSeed; seed < firstSeed + count; seed++) results.push(await trial(seed));
  return results;
}

export function shareWithin(results, field: "rank" | "baseline", most: number) {
  return results.filter((result) => result[field] <= most).length / results.length;
}
