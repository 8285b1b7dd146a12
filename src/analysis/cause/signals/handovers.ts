import type { Touch, Write } from "../../../model/activity.js";
import { uniqueBy } from "../../../model/knowledge/collections.js";
import { byJob, type Episode, endOf, spanText, startOf, streaksOf, successes } from "../episode.js";
import { isSingle, overlap } from "../partitions.js";

const FEWEST_HANDOVERS = 2;

/** By the id of the run that wrote them. */
export type PartitionsWritten = ReadonlyMap<string, readonly string[] | undefined>;

/** Consumers that ran before the data that they needed was there. */
export function handoverEpisodes(
  writes: readonly Write[],
  reads: readonly Touch[],
  written: PartitionsWritten,
): Episode[] {
  const done = successes(writes);
  const own = new Set(writes.map(({ run }) => run.id));
  const consumers = reads.filter(({ run }) => !own.has(run.id));
  const partitions = [
    ...unwrittenPartitions(done, consumers, "read"),
    ...unwrittenPartitions(done, impliedReads(done, consumers, written), "needed"),
  ];
  const stale = byJob(consumers).flatMap((runs) => staleReads(done, successes(runs)));
  const unsaid = stale.filter(({ start }) => !partitions.some((other) => other.start === start));
  return [...partitions, ...uniqueBy(unsaid, ({ lastGood }) => lastGood)];
}

/** A job that names only the partition that it writes, and has mostly found that one here first, needs it. */
function impliedReads(done: readonly Write[], reads: readonly Touch[], written: PartitionsWritten): Touch[] {
  const implied = reads.flatMap((read): Touch[] => {
    const partitions = written.get(read.run.id);
    return partitions?.length && !read.data.partitions?.length
      ? [{ ...read, data: { ...read.data, partitions } }]
      : [];
  });
  const isServed = (read: Touch): boolean =>
    done.some(
      (write) =>
        endOf(write) <= startOf(read) && overlap(read.data.partitions, write.data.partitions) === "yes",
    );
  return byJob(implied)
    .filter((runs) => runs.filter(isServed).length > Math.max(FEWEST_HANDOVERS, runs.length / 2))
    .flat()
    .sort((a, b) => startOf(a) - startOf(b));
}

function unwrittenPartitions(
  done: readonly Write[],
  reads: readonly Touch[],
  verb: "read" | "needed",
): Episode[] {
  const partitioned = done.filter(({ data }) => data.partitions?.length);
  const episodes = new Map<string, Episode>();
  let lastServed: Touch | undefined;
  for (const read of reads) {
    // Older writes than those at hand may have made what a first read names.
    const earlier = partitioned.filter((write) => endOf(write) <= startOf(read));
    const previous = earlier.at(-1);
    if (!previous) continue;
    for (const partition of read.data.partitions?.filter(isSingle) ?? []) {
      const holds = ({ data }: Touch): boolean => overlap([partition], data.partitions) !== "no";
      if (earlier.some(holds)) lastServed = read;
      if (earlier.some(holds) || episodes.has(partition)) continue;
      const arrival = partitioned.find(holds);
      if (!arrival && earlier.every(({ data }) => data.partitions?.every((other) => other > partition)))
        continue;
      const again =
        arrival &&
        successes(reads).find(
          (later) =>
            later.run.job.name === read.run.job.name &&
            startOf(later) >= endOf(arrival) &&
            overlap([partition], later.data.partitions) === "yes",
        );
      const reader = read.run.job.name;
      episodes.set(partition, {
        kind: "partition",
        text: arrival
          ? `Partition ${partition} arrived ${spanText(endOf(arrival) - startOf(read))} after ${reader} had ${verb} it${again ? "" : ", and that job has not read it since"}.`
          : `${reader} ${verb} partition ${partition}, which no run has written.`,
        strength: lastServed || earlier.length >= FEWEST_HANDOVERS ? 0.95 : 0.6,
        start: startOf(read),
        earliest: endOf(previous) + 1,
        lastGood: startOf(previous),
        end: again && startOf(again),
        run: arrival?.run,
        job: previous.run.job,
        partition,
      });
    }
  }
  return [...episodes.values()];
}

/** Needs no schedule: a consumer that always had something new to read, and this time had not. */
function staleReads(done: readonly Write[], reads: readonly Touch[]): Episode[] {
  const handovers = reads.flatMap((read, index) => {
    const previous = reads[index - 1];
    const write = done.findLast((each) => endOf(each) <= startOf(read));
    if (!write) return [];
    const isRepeat = previous !== undefined && endOf(write) <= startOf(previous);
    // A rerun soon after a run has nothing new to expect.
    const usualGap = endOf(write) - endOf(done[done.indexOf(write) - 1] ?? write);
    if (isRepeat && startOf(read) - endOf(write) < 0.9 * usualGap) return [];
    return [{ read, write, isRepeat }];
  });
  const [streak, ...others] = streaksOf(handovers, ({ isRepeat }) => isRepeat).reverse();
  const served = streak ? handovers.indexOf(streak.first) : 0;
  if (!streak || served <= FEWEST_HANDOVERS || others.length > served / 10) return [];
  const { read, write } = streak.first;
  const next = done.find((each) => endOf(each) > startOf(read));
  const isLate = next !== undefined && endOf(next) - startOf(read) < (startOf(read) - endOf(write)) / 2;
  return [
    {
      kind: isLate ? "late" : "missing",
      text:
        `${read.run.job.name} read it with nothing new from ${write.run.job.name}, whose last write was ` +
        `${spanText(startOf(read) - endOf(write))} old. Its earlier runs had fresh data.`,
      strength: 0.8,
      start: startOf(read),
      earliest: endOf(write) + 1,
      lastGood: startOf(write),
      end: streak.after && startOf(streak.after.read),
      run: isLate ? next.run : undefined,
      job: write.run.job,
    },
  ];
}
