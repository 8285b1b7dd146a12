import { computed, type Flow, Role, Veil } from "../flow/flow.js";
import { flowsOf } from "../flow/relation.js";
import { calledName } from "../script/routine-index.js";
import { runForResult } from "../script/statements.js";
import type { Call, Expression } from "../tree/expression.js";
import type { Scope } from "./scope.js";

// Functions of PostgreSQL and its extensions that run SQL given as a string, and make something else of its rows.

/** The few functions of pgRouting that take a table's name, or nothing, in place of a query of edges. */
const ROUTING = /^pgr_(?!create|analyze|node|(full_)?version)/;

export function sqlArgument(call: Call): Expression | undefined {
  const { name, args } = call;
  if (name === "ts_stat" || name.startsWith("query_to_xml") || ROUTING.test(name)) return args[0];
  // A flag may follow the text.
  if (name === "dblink_exec")
    return args.findLast((each) => each.kind !== "literal" || each.type === "string");
  if (!call.qualifier) return undefined;
  if (calledName(call) === "cron.schedule") return args.at(-1);
  return calledName(call) === "cron.schedule_in_database" ? args[2] : undefined;
}

/** Reads the SQL that such a function runs, and gives what its result rests on. Other calls give nothing. */
export function bindSqlArgument(call: Call, scope: Scope): Flow | undefined {
  const sql = sqlArgument(call);
  if (!sql) return undefined;
  const { columns, rows } = runForResult(
    { kind: "execute", sql, using: [], start: call.start, end: call.end },
    scope,
  );
  return computed(Role.transform, call.name, [...flowsOf(columns), rows]).behind(Veil.unknown);
}
