import { BATCH_VERB, NAME, RESERVED, STRING, VARIABLE } from "../../lexer/token.js";
import type { Expression, Name } from "../../tree/expression.js";
import type { Alteration, CallStatement, Execute, Statement } from "../../tree/statement.js";
import { call, callNamed } from "../expressions/call.js";
import { atStatementEnd, skipBrackets, skipOptions } from "../lookahead.js";
import { anyIdentifier, lastPart, splitName, tableName } from "../names.js";
import { evaluation, literal } from "../nodes.js";
import type { Parser } from "../parser.js";
import { variableTarget } from "../queries/into.js";

function binding(p: Parser): Execute["using"][number] {
  let output = false;
  while (p.isAny("in", "out") && (p.has(NAME, 1) || p.peek() === ":")) output = p.take() === "out";
  const value = p.expression();
  if (output) return { value, output };
  return value.kind === "aliased"
    ? { name: value.alias.key, value: value.value }
    : { name: p.accept("as") ? anyIdentifier(p).key : undefined, value };
}

/** The SQL of EXECUTE IMMEDIATE and its like, with INTO and USING. */
export function dynamicSql(p: Parser, start: number): Execute {
  let sql = p.expression();
  // PL/pgSQL evaluates the text as a query of its own.
  p.acceptAll("limit", "<number>");
  let into: Name[] | undefined;
  let using: Execute["using"] = [];
  for (;;) {
    p.acceptAny("returning", "return");
    p.acceptAll("bulk", "collect");
    if (p.accept("into")) {
      p.accept("strict");
      into = p.list(variableTarget);
    } else if (p.accept("using"))
      using =
        p.is("(") && p.tokenAt(p.closerOf(p.index) + 1).precedence === 0 && p.afterBrackets() !== ","
          ? p.parenthesised(binding)
          : p.list(binding);
    else break;
  }
  if (sql.kind === "aliased") sql = sql.value;
  return { kind: "execute", sql, using, into, start, end: p.end };
}

/** A procedure's name, with its arguments if it has any. */
export function procedureCall(p: Parser, start: number): CallStatement {
  const name = tableName(p);
  // Snowflake calls an object's method as `object!method()`.
  if (p.is("!") && p.accept("!")) name.push(anyIdentifier(p));
  let made = p.is("(") ? call(p, name, start) : callNamed(name, [], start);
  while (p.accept(".")) {
    const method = [anyIdentifier(p)];
    made = p.is("(") ? call(p, method, start, made) : callNamed(method, [made], start);
  }
  if (made.kind !== "call") p.fail("a procedure");
  if (p.accept("into")) p.list(variableTarget);
  return { kind: "callStatement", call: made, start, end: p.end };
}

function startsArgument(p: Parser): boolean {
  if (p.has(NAME))
    return !p.has(BATCH_VERB) && (!p.has(RESERVED) || p.is("null")) && !(p.startsLine() && p.peek() !== ",");
  return p.token === STRING || p.token === VARIABLE || p.isAny("<number>", "-", "+", "?");
}

/** T-SQL's `EXEC name @a = 1, @b OUTPUT`. `outputs` gains the positions of the OUTPUT arguments. */
function batchCall(p: Parser, start: number, outputs = new Set<number>()): CallStatement {
  if (p.token === VARIABLE && p.peek() === "=") p.seek(p.index + 2);
  const name = tableName(p);
  p.acceptAll(";", "<number>");
  const args: Expression[] = [];
  const argNames: (string | undefined)[] = [];
  if (startsArgument(p)) {
    do {
      const isNamed = p.token === VARIABLE && p.peek() === "=";
      argNames.push(isNamed ? anyIdentifier(p).key : undefined);
      if (isNamed) p.next();
      // A bare word is a string here.
      const word =
        p.has(NAME) && !p.isAny("null", "default", "<template>") && p.peek() !== "("
          ? tableName(p)
          : undefined;
      args.push(
        word
          ? literal("string", word.map(({ text }) => text).join("."), word[0]?.start ?? start, p.end)
          : p.expression(),
      );
      if (p.acceptAny("output", "out")) outputs.add(args.length - 1);
    } while (p.accept(","));
  }
  const made = {
    ...callNamed(name, args, start),
    argNames: argNames.some(Boolean) ? argNames : undefined,
    end: p.end,
  };
  return { kind: "callStatement", call: made, start, end: p.end };
}

function skipExecuteOptions(p: Parser): void {
  if (p.acceptAll("as", "user", "=") || p.acceptAll("as", "login", "=")) p.next();
  if (!p.acceptAll("with", "recompile") && p.acceptAll("with", "result", "sets")) {
    if (p.is("(")) skipBrackets(p);
    else p.next();
  }
}

/** At EXEC or EXECUTE. */
export function execute(p: Parser, isSource = false): CallStatement | Execute {
  const { start } = p;
  p.next();
  if (p.accept("immediate")) {
    if (!p.accept("from")) return dynamicSql(p, start);
    // The SQL is in a file.
    const at = p.start;
    const sql = literal("placeholder", p.takeText(), at, p.end);
    skipOptions(p);
    return { kind: "execute", sql, using: [], start, end: p.end };
  }
  if (p.syntax.procedures === "plpgsql" && p.inRoutine) return dynamicSql(p, start);
  if (p.is("(")) {
    const [sql = p.fail("SQL"), ...values] = p
      .parenthesised((p) => [p.expression(), p.acceptAny("output", "out")] as const)
      .map(([value]) => value);
    skipExecuteOptions(p);
    // SQL that runs on another server is not about this one's tables.
    const isRemote = p.acceptAll("at", "data_source") || p.accept("at");
    if (isRemote) tableName(p);
    const text: Expression = isRemote
      ? { kind: "operation", operator: "at", args: [sql], start: sql.start, end: p.end }
      : sql;
    return { kind: "execute", sql: text, using: values.map((value) => ({ value })), start, end: p.end };
  }
  const isBatch =
    isSource || p.syntax.procedures === "batch" || (p.peek(-1) === "exec" && p.syntax.procedures !== "plsql");
  const outputs = new Set<number>();
  const called = isBatch ? batchCall(p, start, outputs) : procedureCall(p, start);
  skipExecuteOptions(p);
  const using = p.accept("using") ? p.list(binding) : [];
  if (using.some(({ value }) => value.kind === "variable" && value.name.startsWith("@"))) {
    const sql: Expression = { kind: "variable", name: preparedText(called.call.name), start, end: p.end };
    return { kind: "execute", sql, using, start, end: p.end };
  }
  return (called.call.name === "sp_executesql" && executeSql(called, outputs)) || called;
}

/** `sp_executesql text, declarations, values`. A value without a name takes that of its declaration. */
function executeSql({ call, start, end }: CallStatement, outputs: ReadonlySet<number>): Execute | undefined {
  const given = call.args.map((value, position) => ({
    name: call.argNames?.[position],
    value,
    output: outputs.has(position),
  }));
  const text = given.find(({ name }) => name === "@stmt" || name === "@statement") ?? given[0];
  const [list, ...values] = given.filter((each) => each !== text);
  const [sql, declarations] = [text?.value, list?.value];
  const declared =
    declarations?.kind === "literal" ? declarations.text.match(/@[\p{L}\p{N}_]+/gu) : undefined;
  const using = values.map((each, position) => ({ ...each, name: each.name ?? declared?.[position] }));
  return sql && { kind: "execute", sql, using, start, end };
}

/** No real variable has a space in its name. */
function preparedText(statement: string): string {
  return `prepared ${statement}`;
}

/** `sp_rename` with constant arguments is an ALTER. */
function renaming({ call, start, end }: CallStatement): Statement | undefined {
  const argument = (position: number, name: string): Expression | undefined => {
    const named = call.argNames?.indexOf(name) ?? -1;
    return named >= 0 ? call.args[named] : call.argNames?.[position] ? undefined : call.args[position];
  };
  const [old, renamed, kind] = [argument(0, "@objname"), argument(1, "@newname"), argument(2, "@objtype")];
  if (old?.kind !== "literal" || renamed?.kind !== "literal" || (kind && kind.kind !== "literal"))
    return undefined;
  const name = splitName(old.text, old, false);
  const to = lastPart(splitName(renamed.text, renamed, false));
  const type = kind?.text.toLowerCase() ?? (name.length > 2 ? "column" : "object");
  if (type === "object")
    return {
      kind: "alter",
      table: name,
      alterations: [{ action: "rename", to: [...name.slice(0, -1), to] }],
      start,
      end,
    };
  if (type !== "column" || name.length < 2) return undefined;
  const alteration: Alteration = { action: "renameColumn", column: lastPart(name), to };
  return { kind: "alter", table: name.slice(0, -1), alterations: [alteration], start, end };
}

export function executeStatement(p: Parser): Statement | undefined {
  const isOther =
    p.peek() === "as" ||
    (["task", "alert", "notebook", "job"].includes(p.peek()) &&
      p.has(NAME, 2) &&
      p.syntax.procedures !== "batch");
  if (p.syntax.sqlPlusLines && p.peek() === ":") {
    p.next();
    return p.grammar.statement(p);
  }
  if (isOther) {
    do p.next();
    while (!atStatementEnd(p));
    return undefined;
  }
  const runsPrepared =
    p.is("execute") &&
    !(p.syntax.procedures === "plpgsql" && p.inRoutine) &&
    p.syntax.procedures !== "batch" &&
    p.syntax.procedures !== "plsql";
  const node = execute(p);
  // A prepared statement was read where it was prepared.
  if (runsPrepared && node.kind === "callStatement" && !node.call.qualifier)
    return evaluation(node.call.args, node.start, node.end);
  return withRenames(node);
}

function withRenames(node: CallStatement | Execute): Statement {
  return (
    (node.kind === "callStatement" && node.call.name === "sp_rename" ? renaming(node) : undefined) ?? node
  );
}

/** The first statement of a T-SQL batch may call a procedure without EXEC. */
export function implicitCall(p: Parser): Statement {
  return withRenames(batchCall(p, p.start));
}

/** `PREPARE name FROM sql` is dynamic SQL, and `PREPARE name AS statement` is that statement. */
export function prepare(p: Parser): Statement | undefined {
  const { start } = p;
  p.next();
  if (p.acceptAll("transaction", "<string>")) return undefined;
  const keptIn = preparedText(anyIdentifier(p).key);
  if (p.is("(")) skipBrackets(p);
  if (!p.accept("from")) p.expect("as");
  else if (!p.has(BATCH_VERB) && !p.is("with")) return { ...dynamicSql(p, start), keptIn };
  return p.grammar.statement(p);
}
