/** The blind spots that unread code adds to an answer: one for each file or job that names what the answer reaches. */
import type { LineageGraph } from "../../graph/graph.js";
import { append, compareText, withoutBlanks } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import { decodeIdentifiers } from "../../model/unread/hashes.js";
import { type FindUnreadCode, type UnreadCode, Use } from "../../model/unread/types.js";
import { findColumn, findTable, hashesToFind, type NamedTable, type Occurrences } from "./naming.js";

export const UNREAD_FILE = "unread-file";
export const UNREAD_RUN = "unread-run";

/** A table that an answer reaches. Without `columns`, all of it is affected. */
export interface ReachedTable {
  readonly table: NamedTable;
  readonly columns?: readonly string[];
}

/** `reached` is asked for only if there is unread code, and gives the most telling tables first. */
export async function unreadCodeNaming(
  graph: Pick<LineageGraph, "datasetsEndingIn">,
  find: FindUnreadCode | undefined,
  reached: () => readonly ReachedTable[],
): Promise<Gap[]> {
  const byHash = new Map<number, { readonly rank: number; readonly reach: ReachedTable }[]>();
  const candidates = await find?.(async () => {
    for (const [rank, reach] of reached().entries())
      for (const hash of hashesToFind(reach.table)) append(byHash, hash, { rank, reach });
    return new Set(byHash.keys());
  });
  const namesakes = new Map<NamedTable, NamedTable[]>();
  const found: { rank: number; gap: Gap }[] = [];
  for (const code of candidates ?? []) {
    const text = decodeIdentifiers(code);
    const near = [...text.keys()].flatMap((hash) => byHash.get(hash) ?? []).sort((a, b) => a.rank - b.rank);
    for (const { rank, reach } of near) {
      const { table } = reach;
      if (!namesakes.has(table)) {
        const all = graph.datasetsEndingIn(endingOf(table.name));
        namesakes.set(
          table,
          all.filter(({ name }) => name !== table.name),
        );
      }
      const gap = gapFor(code, text, reach, namesakes.get(table) ?? []);
      if (!gap) continue;
      found.push({ rank, gap });
      break;
    }
  }
  return found
    .sort((a, b) => a.rank - b.rank || compareText(a.gap.message, b.gap.message))
    .map(({ gap }) => gap);
}

function gapFor(
  { file, job }: UnreadCode,
  text: Occurrences,
  { table, columns }: ReachedTable,
  namesakes: readonly NamedTable[],
): Gap | undefined {
  const place = findTable(text, table, namesakes);
  if (!place) return undefined;
  const column = columns?.find((each) => findColumn(text, each));
  const readsAll = (place.uses & Use.allColumns) !== 0;
  if (columns && column === undefined && !readsAll && !columns.includes(ANY_COLUMN)) return undefined;
  const usesAll = place.uses & Use.mayBeWritten ? "uses every column of" : "selects * from";
  const what =
    column === undefined
      ? `${readsAll ? usesAll : "names"} ${table.name}`
      : `names ${table.name} and ${column}`;
  return withoutBlanks({
    code: job ? UNREAD_RUN : UNREAD_FILE,
    message: job
      ? `The job ${job.name} in ${job.namespace} reports no inputs, yet its code ${what} (line ${place.line}).`
      : `${file} ${what}, and knockon does not read it.`,
    fix: job
      ? "Have the job report its inputs and outputs. Until then, look at how it uses the table."
      : "Look at how it uses the table. To settle it, declare that under `consumers` or `edges` in knockon.yml, and list the file under `exclude`.",
    at: job ? undefined : { file, line: place.line, column: 1 },
    dataset: table.name,
  });
}
