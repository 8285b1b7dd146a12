/** The unread code that names what a change reaches. It is no known consumer, yet the change may break it. */
import { unique } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { FindUnreadCode } from "../../model/unread/types.js";
import { type Listed, recordOf } from "../change/edits.js";
import type { Pairs } from "../change/pairs.js";
import type { Affected } from "../impact/types.js";
import { type ReachedTable, UNREAD_FILE, UNREAD_RUN, unreadCodeNaming } from "../unread/blind-spots.js";
import { columnsToLookFor } from "../unread/reached.js";
import type { Concern } from "./types.js";

/**
 * Only what certainly changes counts, since the rest warns already. `reported` are the gaps that the changed
 * files have already, so that no file is named twice.
 */
export async function unreadReaders(
  { head }: Pairs,
  find: FindUnreadCode,
  listed: readonly Listed[],
  affected: readonly Affected[],
  reported: readonly Gap[],
): Promise<Gap[]> {
  const edited = listed.flatMap(({ pair, edit: { change, column } }): ReachedTable[] =>
    pair?.base && change !== "add" && change !== "unreadable"
      ? [{ table: recordOf(pair), columns: column === null ? undefined : [column] }]
      : [],
  );
  const consumers = affected.flatMap((consumer): ReachedTable[] => {
    const shape = head.named({ ...consumer, name: consumer.dataset });
    return shape && consumer.effect !== "possible"
      ? [{ table: shape.record, columns: columnsToLookFor(consumer) }]
      : [];
  });
  const gaps = await unreadCodeNaming(head.graph, find, () => [...edited, ...consumers]);
  const changed = new Set(reported.flatMap(({ code, at }) => (code === UNREAD_FILE ? at?.file : [])));
  return gaps.filter(({ at }) => !at || !changed.has(at.file));
}

/** Such code stands where a consumer would, so it warns as one does. */
export function unreadReaderConcerns(gaps: readonly Gap[]): Concern[] {
  const [first] = gaps;
  if (!first) return [];
  const files = unique(gaps.flatMap(({ at }) => at?.file ?? []));
  const jobs = gaps.filter(({ code }) => code === UNREAD_RUN).length;
  const who = [
    ...files.slice(0, 3),
    files.length > 3 && `${files.length - 3} more`,
    jobs > 0 && (jobs === 1 ? "a job that reports no inputs" : `${jobs} jobs that report no inputs`),
  ];
  const message = `Code that knockon does not read names what this change affects: ${who.filter(Boolean).join(", ")}.`;
  return [{ rule: "unreadable", level: "warn", message, at: first.at, approvers: [] }];
}
