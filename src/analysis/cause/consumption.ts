import type { Touch, Write } from "../../model/activity.js";
import type { DatasetId } from "../../model/graph.js";
import { endOf, startOf } from "./episode.js";
import { covers, overlap } from "./partitions.js";

/** Bad data in one dataset. */
export interface Taint {
  readonly dataset: DatasetId;
  /** Absent when no known run wrote it. */
  readonly write?: Write | undefined;
  readonly partitions?: readonly string[] | undefined;
  readonly version?: string | undefined;
  /** The partition itself is in question, so a run that read it before it came was let down too. */
  readonly everyRead?: boolean;
}

const REPLACING = new Set<unknown>(["OVERWRITE", "TRUNCATE", "CREATE", "DROP"]);

/** When later runs had replaced all of the bad data. `done` are the dataset's successful writes, in order. */
export function replacementOf(
  { write, partitions = [] }: Taint,
  done: readonly Write[],
  keepsRows: boolean,
): { readonly at: number; readonly assumed: boolean } | undefined {
  if (!write) return undefined;
  let left = partitions;
  for (const later of done) {
    if (endOf(later) <= endOf(write)) continue;
    const written = later.data.partitions ?? [];
    const isStated = REPLACING.has(later.data.lifecycle);
    if (written.length > 0) {
      left = left.filter((partition) => !written.some((other) => covers(other, partition)));
      if (partitions.length > 0 && left.length === 0) return { at: endOf(later), assumed: false };
    } else if (isStated) return { at: endOf(later), assumed: false };
    else if (
      partitions.length === 0 &&
      !keepsRows &&
      !later.appends &&
      later.run.job.name === write.run.job.name
    )
      return { at: endOf(later), assumed: later.logic === undefined && write.run.state === "COMPLETE" };
  }
  return undefined;
}

/** Whether a run read the bad data. What it says that it read outranks when it ran. */
export function consumption(
  { write, partitions, version, everyRead }: Taint,
  read: Touch,
  replacedAt: number | undefined,
  writes: readonly Write[],
): { readonly certain: boolean; readonly reason: string } | undefined {
  const shared = overlap(partitions, read.data.partitions);
  if (shared === "no") return undefined;
  const named = read.data.partitions?.find((each) => overlap(partitions, [each]) === "yes");
  const readVersion = read.data.version;
  if (version !== undefined && readVersion === version)
    return { certain: true, reason: `It read version ${version}.` };
  if (!write) {
    if (named) return { certain: true, reason: `It read ${named}.` };
    const isClear = version !== undefined && readVersion !== undefined;
    return isClear ? undefined : { certain: false, reason: "It did not say which part or version it read." };
  }

  const source =
    readVersion === undefined ? undefined : writes.find(({ data }) => data.version === readVersion);
  const time = source ? endOf(source) : startOf(read);
  if (replacedAt !== undefined && time >= replacedAt) return undefined;
  if (time < endOf(write)) {
    if (everyRead && named) return { certain: true, reason: `It read ${named} before that was written.` };
    const overlaps =
      !source &&
      read.run.endedAt !== read.run.createdAt &&
      (endOf(read) > startOf(write) || read.run.state === "RUNNING");
    return overlaps ? { certain: false, reason: "It ran while the bad data was being written." } : undefined;
  }
  if (named) return { certain: true, reason: `It read ${named}.` };
  if (source)
    return { certain: true, reason: `It read version ${readVersion}, which still held the bad data.` };
  if (version !== undefined && readVersion !== undefined)
    return { certain: false, reason: `It read version ${readVersion}, which no known run wrote.` };
  if (!partitions?.length)
    return { certain: true, reason: "It ran after the bad write, and before anything replaced it." };
  const [own, other] = [write.run.nominalStart, read.run.nominalStart];
  if (own !== undefined && own === other)
    return { certain: true, reason: "It ran afterwards, for the same period." };
  return { certain: false, reason: "It ran afterwards, and did not say that it read other partitions." };
}
