import type { Name } from "../tree/expression.js";
import type { Statement } from "../tree/statement.js";
import { forEachNode, tablesNamed } from "../tree/walk.js";

/** The tables in statements that will not be bound. A name that any of their CTEs has is taken for that CTE. */
export function tablesSeen(statements: readonly Statement[]): { read: Name[]; written: Name[] } {
  const commonTables = new Set<string>();
  forEachNode(statements, (node) => {
    if ("with" in node) for (const { name } of node.with?.tables ?? []) commonTables.add(name.key);
  });
  const { read, written } = tablesNamed(statements);
  return { read: read.filter((name) => name.length > 1 || !commonTables.has(name[0]?.key ?? "")), written };
}
