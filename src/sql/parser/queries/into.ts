import { NAME, RESERVED, STRING, VARIABLE } from "../../lexer/token.js";
import type { Name } from "../../tree/expression.js";
import type { Into } from "../../tree/query.js";
import { skipBrackets } from "../lookahead.js";
import { anyIdentifier, dottedName, identifier, tableName } from "../names.js";
import type { Parser } from "../parser.js";

export function variableTarget(p: Parser): Name {
  const name = dottedName(p);
  while (p.is("[") || (p.is("(") && p.syntax.procedures === "plsql")) {
    skipBrackets(p);
    while (p.accept(".")) anyIdentifier(p);
  }
  return name;
}

export function into(p: Parser): Into {
  const isBulk = p.acceptAll("bulk", "collect");
  p.expect("into");
  if (p.peek() === "<string>" && p.acceptAny("outfile", "dumpfile")) {
    const location = p.string();
    while (p.token === STRING || (p.has(NAME) && !p.has(RESERVED) && !p.is("for"))) p.next();
    return { kind: "file", location };
  }
  const isKeyword = (): boolean => p.has(NAME, 1) && !p.has(RESERVED, 1);
  let temporary = false;
  let isTable = false;
  while (p.isAny("temp", "temporary", "local", "global", "unlogged", "table") && isKeyword()) {
    if (p.take().startsWith("temp")) temporary = true;
    isTable = true;
  }
  if (isKeyword()) p.accept("strict");
  const isVariable =
    isBulk ||
    p.syntax.procedures === "plsql" ||
    p.is(":") ||
    (p.token === VARIABLE && p.peek() !== ".") ||
    (p.inRoutine && p.syntax.procedures !== "batch" && !p.tag.startsWith("#"));
  if (isVariable && !isTable) return { kind: "variables", names: p.list(variableTarget) };
  const name = tableName(p);
  if (p.syntax.procedures === "batch" && p.accept("on")) identifier(p);
  return { kind: "table", name, temporary: temporary || name[0]?.text.startsWith("#") === true };
}
