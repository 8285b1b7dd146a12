/** Lists the tables of a script without binding its columns, so that a check can leave out what a change cannot reach. */
import { append, unique } from "../model/knowledge/collections.js";
import { traitsOf } from "./bind/functions.js";
import { sqlArgument } from "./bind/sql-arguments.js";
import { isBuiltInTableFunction } from "./bind/table-function.js";
import { isUsersFunction } from "./bind/user-functions.js";
import type { ScriptState } from "./script/state.js";
import { TEMPLATE } from "./script/tables.js";
import type { Call, Name, Span } from "./tree/expression.js";
import type { Statement } from "./tree/statement.js";
import { type Node, tablesNamed } from "./tree/walk.js";
import type { ScriptOutline } from "./types.js";

/** The statements that touch only the tables that they spell out. */
const PLAIN_STATEMENTS = new Set<Statement["kind"]>([
  "query",
  "create",
  "insert",
  "multiInsert",
  "update",
  "delete",
  "merge",
  "alter",
  "drop",
  "truncate",
]);

/** The stretch of text in which a CTE's name hides any table of that name. */
interface CteScope extends Span {
  readonly name: string;
}

export function outlineScript(
  statements: readonly Statement[],
  text: string,
  script: ScriptState,
): ScriptOutline | undefined {
  // With several schemas on the search path, a name's meaning depends on which tables exist.
  if (script.isPipeline || script.context.searchPath) return undefined;
  if (!statements.every(({ kind }) => PLAIN_STATEMENTS.has(kind))) return undefined;

  let isPlain = true;
  const calls = new Set<string>();
  const ctes: CteScope[] = [];
  const { read, written } = tablesNamed(statements, (node) => {
    if (mayTouchUnnamedData(node, script)) isPlain = false;
    if (node.kind === "call") calls.add(node.name);
    if (!("with" in node) || !node.with) return;
    for (const { name, body } of node.with.tables)
      ctes.push({ name: script.label(name).name, start: body.end, end: node.end });
  });
  const isTemplated = (name: Name): boolean => name.some((part) => TEMPLATE.test(part.text));
  if (!isPlain || read.some(isTemplated) || written.some(isTemplated)) return undefined;

  const isCte = ([first, second]: Name): boolean => {
    if (!first || second || ctes.length === 0) return false;
    const { name } = script.label(first);
    return ctes.some((cte) => cte.name === name && cte.start <= first.start && first.end <= cte.end);
  };
  const spell = (names: readonly Name[]): string[] =>
    unique(names.flatMap((name) => script.tables.spellings(name)));
  const writes = spell(written);
  const reads = spell(read.filter((name) => !isCte(name)));
  const definitions = new Map<string, string[]>();
  const onlyDefines = statements.every(definesOnly);
  for (const statement of onlyDefines ? statements : [])
    for (const table of spell(tablesNamed([statement]).written))
      append(definitions, table, text.slice(statement.start, statement.end));
  // UPDATE and DELETE may name their target by an alias, so any of their tables may be the one that is written.
  const mayWriteByAlias = statements.some(({ kind }) => kind === "update" || kind === "delete");
  return {
    reads,
    writes: mayWriteByAlias ? unique([...writes, ...reads]) : writes,
    calls,
    returnsRows: statements.some(
      (each) => each.kind === "query" || ("returning" in each && !!each.returning),
    ),
    ...(onlyDefines && { definitions }),
  };
}

function definesOnly(statement: Statement): boolean {
  if (statement.kind !== "create") return statement.kind === "drop";
  const { query, copies, writesTo, checks, columns } = statement;
  return !query && !copies && !writesTo && !checks && !columns.some(({ computed }) => computed);
}

function mayTouchUnnamedData(node: Node, script: ScriptState): boolean {
  switch (node.kind) {
    case "file":
    case "execute":
    case "callStatement":
    case "unread":
      return true;
    case "function":
      return node.call.qualifier !== undefined || !isBuiltInTableFunction(node.call);
    case "call":
      return mayReadTables(node, script);
    case "select":
      return node.into !== undefined && node.into.kind !== "table";
    case "create":
      return !!node.locations?.length || !!node.parents?.length;
    case "alter":
      // These give a table another name, or move rows both ways.
      return node.alterations.some(({ action }) =>
        /^(setSchema|rename|swap|takeRows|giveRows)$/.test(action),
      );
    case "query":
    case "insert":
    case "update":
    case "delete":
    case "merge":
      return node.with?.tables.some(({ body }) => body.kind !== "query") ?? false;
    default:
      return false;
  }
}

function mayReadTables(call: Call, script: ScriptState): boolean {
  const traits = traitsOf(call.name);
  if (traits?.special === "dictionary" || sqlArgument(call)) return true;
  const mayBeUsers = !call.over && (!traits || traits.masks || call.qualifier);
  return !!mayBeUsers && script.semantics.functionsReadTables && isUsersFunction(call, script);
}
