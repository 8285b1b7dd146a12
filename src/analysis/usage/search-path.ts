import type { LineageGraph } from "../../graph/graph.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { dialectOfNamespace } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import type { UsageLog } from "../../model/usage.js";
import { pairWithNamesakes } from "../namesakes.js";

/**
 * A role or a driver can set the search_path, and no log shows that. A bare name is read as a table of `public`.
 * Where nothing defines or writes such a table and another schema has one of that name, the query may mean that one.
 */
export async function searchPathGaps(
  graph: LineageGraph,
  usage: UsageLog,
  reached: readonly DatasetId[],
): Promise<Gap[]> {
  const pairs = pairWithNamesakes(graph, reached).filter(([table, twin]) => mayMean(twin, table));
  if (pairs.length === 0) return [];
  const twins = pairs.map(([, twin]) => twin.id);
  const readings = await usage.readings(twins);
  return pairs.flatMap(([table, twin]) => {
    const isItsSource = graph.writers(table.id).some(({ inputs }) => inputs.includes(twin.id));
    const query =
      readings.find(({ dataset }) => dataset === twin.id) ??
      graph.readers(twin.id).find(({ origin }) => origin === "log");
    if (!query || isItsSource || graph.writers(twin.id).length > 0) return [];
    return {
      code: "split-identity",
      message: `Logged queries read ${twin.name}, which nothing defines. With another search_path, they read ${table.name}.`,
      fix: `If so, add to knockon.yml and scan again: aliases: [[${table.name}, ${twin.name}]]. If not, scan the CREATE TABLE of ${twin.name}.`,
      dataset: table.name,
      ...(query.at && { at: query.at }),
    };
  });
}

function mayMean(twin: DatasetRecord, table: DatasetRecord): boolean {
  if (
    !twin.partial ||
    twin.at ||
    twin.namespace !== table.namespace ||
    twin.environment !== table.environment
  )
    return false;
  const [own, other] = [twin.name.split("."), table.name.split(".")];
  const dialect = dialectOfNamespace(twin.namespace);
  return (
    (dialect === "postgres" || dialect === "redshift") &&
    own.at(-2) === "public" &&
    (other.at(-2) ?? "public") !== "public" &&
    (other.at(-3) ?? own.at(-3)) === own.at(-3)
  );
}
