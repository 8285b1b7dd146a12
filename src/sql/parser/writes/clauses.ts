import { NAME, RESERVED } from "../../lexer/token.js";
import type { Expression, Name } from "../../tree/expression.js";
import type { Assignment, Returning } from "../../tree/statement.js";
import { call } from "../expressions/call.js";
import { opensQuery, skipBrackets, skipOptionalParentheses } from "../lookahead.js";
import { anyIdentifier, dottedName, identifierList, tableName } from "../names.js";
import { columnOf, operation } from "../nodes.js";
import type { Parser } from "../parser.js";
import { into, variableTarget } from "../queries/into.js";
import { assignedValue, isAssignment, selectItems } from "../queries/select.js";

/** A variable or a column, as the value that a compound operator starts from. */
export function valueNamed(name: Name): Expression {
  const [first] = name;
  const isVariable = first && name.length === 1 && /^[@:$]/.test(first.key);
  return isVariable
    ? { kind: "variable", name: first.key, start: first.start, end: first.end }
    : columnOf(name);
}

export function assignment(p: Parser): Assignment {
  const { start } = p;
  if (p.is("(")) {
    const targets = p.parenthesised(variableTarget);
    if (!p.accept(":=")) p.expect("=");
    return { targets, value: p.expression() };
  }
  const target = dottedName(p);
  if (p.is("(") && target.length > 1 && p.syntax.procedures !== "plsql") {
    // T-SQL's `SET document.modify(...)` and `.WRITE(...)` change a value in place.
    return { targets: [target.slice(0, -1)], value: call(p, target, start) };
  }
  const indexes: Expression[] = [];
  while (p.is("[") || p.is("(")) {
    const closer = p.take() === "[" ? "]" : ")";
    p.colonEnds = true;
    do if (!p.isAny(closer, ":")) indexes.push(p.expression());
    while (p.acceptAny(":", ","));
    p.colonEnds = false;
    p.expect(closer);
    while (p.accept(".")) anyIdentifier(p);
  }
  if (!isAssignment(p)) p.fail('"="');
  const value = assignedValue(p, valueNamed(target));
  if (indexes.length === 0) return { targets: [target], value };
  // The other elements keep their values.
  return {
    targets: [target],
    value: operation("set element", [valueNamed(target), value, ...indexes], value.start, value.end),
  };
}

export function where(p: Parser): Expression | undefined {
  return p.accept("where") ? p.expression() : undefined;
}

/** Adds any RETURNING or OUTPUT clauses that are next. */
export function returning(p: Parser, found?: readonly Returning[]): readonly Returning[] | undefined {
  let clauses = found;
  for (;;) {
    if (p.accept("output")) clauses = [...(clauses ?? []), output(p)];
    else if (
      p.accept("returning") ||
      (p.syntax.procedures === "plsql" && p.accept("return")) ||
      p.acceptAll("then", "return")
    ) {
      if (p.acceptAll("with", "action") && p.accept("as")) p.next();
      if (p.sees("with", "(") && p.accept("with")) skipBrackets(p);
      const items = selectItems(p);
      clauses = [...(clauses ?? []), { items, into: p.isAny("into", "bulk") ? into(p) : undefined }];
    } else return clauses;
  }
}

function output(p: Parser): Returning {
  const items = selectItems(p);
  if (!p.accept("into")) return { items };
  const name = tableName(p);
  const intoColumns = p.is("(") && !opensQuery(p) ? identifierList(p) : undefined;
  return { items, into: { kind: "table", name, temporary: /^[#@]/.test(name[0]?.text ?? "") }, intoColumns };
}

/** Words such as LOW_PRIORITY and `OR REPLACE`, which change how a write meets conflicts and locks. Returns whether it gets past conflicts. */
export function writeModifiers(p: Parser): boolean {
  while (
    p.isAny("low_priority", "high_priority", "delayed", "quick", "ignore") &&
    p.peek() !== "set" &&
    p.has(NAME, 1)
  )
    p.next();
  if (p.is("or") && !p.has(RESERVED, 1)) p.seek(p.index + 2);
  return p.peek(-1) === "ignore" || p.peek(-1) === "replace";
}

/** Oracle's LOG ERRORS and T-SQL's OPTION. */
export function skipWriteOptions(p: Parser): void {
  if (p.acceptAll("log", "errors")) {
    if (p.accept("into")) tableName(p);
    skipOptionalParentheses(p);
    if (p.acceptAll("reject", "limit")) p.next();
  }
  if (p.sees("option", "(") && p.accept("option")) skipBrackets(p);
}
