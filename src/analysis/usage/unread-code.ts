import type { LineageGraph } from "../../graph/graph.js";
import type { DatasetRecord } from "../../model/graph.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { decodeIdentifiers } from "../../model/unread/hashes.js";
import { Use } from "../../model/unread/types.js";
import { unreadCodeNaming } from "../unread/blind-spots.js";
import { KnownTables } from "../unread/known-tables.js";
import { findColumn, hashesToFind } from "../unread/naming.js";
import type { Doubt } from "./liveness.js";

/** Code that knockon does not read may use what it names, though it did not run while the logs were kept. */
export async function doubtsFromUnreadCode(
  graph: LineageGraph,
  judged: readonly DatasetRecord[],
): Promise<Doubt[]> {
  const found = (await graph.findUnreadCode?.(async () => new Set(judged.flatMap(hashesToFind)))) ?? [];
  if (found.length === 0) return [];
  const known = new KnownTables(judged);
  return found.map((code) => {
    const text = decodeIdentifiers(code);
    const reads = known.namedBy(code).map(({ table, uses }) => {
      const named = table.columns.flatMap(({ name }) => (findColumn(text, name) ? name : []));
      // SQL names the columns that it reads. Other code may load the whole table and name only a few.
      const isSql = (uses & (Use.table | Use.qualifiedTable)) !== 0;
      const columns = isSql && named.length > 0 && !(uses & Use.allColumns) ? named : [ANY_COLUMN];
      return { dataset: table.id, table, columns: columns.map((column) => ({ column })) };
    });
    return {
      reads,
      explain: (tables) => {
        const reached = reads.filter(({ dataset }) => tables.has(dataset)).map(({ table }) => ({ table }));
        return unreadCodeNaming(
          graph,
          (hashes) => hashes().then(() => [code]),
          () => reached,
        );
      },
    };
  });
}
