import type { Statement } from "../../tree/statement.js";
import { skipOptions } from "../lookahead.js";
import { anyIdentifier, tableName } from "../names.js";
import { together } from "../nodes.js";
import type { Parser } from "../parser.js";
import { skipCluster } from "../writes/update.js";

/** RENAME TABLE and EXCHANGE TABLES. */
export function renameTables(p: Parser): Statement | undefined {
  const { start } = p;
  const action = p.take() === "rename" ? "rename" : "swap";
  if (p.isAny("user", "database") && p.peek() !== "to") return void skipOptions(p);
  if (p.peek() !== "to" && p.acceptAny("table", "tables", "dictionary", "dictionaries", "object"))
    p.accept("::");
  const renames = p.list((p): Statement => {
    const table = tableName(p);
    if (action === "rename" && p.accept("column")) {
      const column = anyIdentifier(p);
      p.expect("to");
      return {
        kind: "alter",
        table,
        alterations: [{ action: "renameColumn", column, to: anyIdentifier(p) }],
        start,
        end: p.end,
      };
    }
    p.expect(action === "rename" ? "to" : "and");
    return { kind: "alter", table, alterations: [{ action, to: tableName(p) }], start, end: p.end };
  });
  skipCluster(p);
  return together(renames, start, p.end);
}
