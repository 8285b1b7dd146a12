import { NAME, RESERVED, STRING, VARIABLE } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { Name } from "../../tree/expression.js";
import type { Statement, Use } from "../../tree/statement.js";
import { skipOptions } from "../lookahead.js";
import { anyIdentifier, splitName, tableName } from "../names.js";
import { together } from "../nodes.js";
import type { Parser } from "../parser.js";
import { isAssignment } from "../queries/select.js";
import { assignment } from "../writes/clauses.js";
import { skipStatement } from "./skip.js";

const LEVELS: ReadonlyMap<string, Use["level"]> = new Map([
  ["database", "database"],
  ["catalog", "database"],
  ["schema", "schema"],
  ["namespace", "schema"],
]);
const PROSE = wordSet("the a an this that it up");

export function use(p: Parser): Statement | undefined {
  const { start } = p;
  p.next();
  const hasName =
    (p.has(NAME, 1) || ["<string>", "<variable>", "&", ":"].includes(p.peek())) && !p.startsLine(1);
  if (hasName && p.isAny("role", "warehouse", "secondary")) return skipStatement(p);
  let level = hasName ? LEVELS.get(p.tag) : undefined;
  if (level) p.next();
  // In Spark and MySQL, a database is what others call a schema.
  if (level === "database" && p.peek(-1) === "database" && p.syntax.databaseIsSchema) level = "schema";
  return { kind: "use", level: level ?? "either", names: [tableName(p)], start, end: p.end };
}

function searchPath(p: Parser): Name[] {
  if (p.token !== STRING) return [tableName(p)];
  const written = anyIdentifier(p);
  return written.text.split(",").map((name) => splitName(name.trim(), written, false));
}

function assign(p: Parser): Statement {
  const { start } = p;
  return { kind: "assign", ...assignment(p), start, end: p.end };
}

function assigns(p: Parser): boolean {
  if (p.token === VARIABLE) return !p.textAt(p.index).startsWith("@@");
  if (p.is("(")) return true;
  const isVariable = p.syntax.setsVariables || (p.inRoutine && p.syntax.procedures === "compound");
  return isVariable && (isAssignment(p, 1) || p.peek() === ".");
}

export function set(p: Parser): Statement | undefined {
  const { start } = p;
  p.next();
  if (p.is("statement") && p.peek(2) === "=") {
    // MariaDB's settings for one statement.
    while (!p.accept("for")) p.atEnd() ? p.fail("FOR") : p.next();
    return p.grammar.statement(p);
  }
  const isVariable = (p.has(NAME, 1) || p.peek() === "(") && p.acceptAny("var", "variable") !== undefined;
  if (p.token === VARIABLE && p.peek() === "=" && p.peek(2) === "cursor") {
    const name = anyIdentifier(p);
    skipOptions(p, "for");
    p.expect("for");
    return { kind: "cursor", name, query: p.query(), start, end: p.end };
  }
  if (isVariable && p.peek() === "to") {
    const name = anyIdentifier(p);
    p.next();
    return { kind: "assign", targets: [[name]], value: p.expression(), start, end: p.end };
  }
  if (isVariable || assigns(p)) {
    const body = [assign(p)];
    while (p.accept(",")) {
      if (assigns(p) || isVariable) body.push(assign(p));
      else skipOptions(p, ",");
    }
    return together(body, start, p.end);
  }
  if (p.peek() === "search_path" || p.peek() === "schema") p.acceptAny("session", "local");
  const level = p.is("catalog") ? "database" : "schema";
  if (p.acceptAny("search_path", "schema", "catalog")) {
    p.acceptAny("to", "=");
    const names = p.accept("default") ? [] : p.list(searchPath).flat();
    return {
      kind: "use",
      level,
      names: names.filter(([first]) => first?.text !== "" && first?.text !== "$user"),
      start,
      end: p.end,
    };
  }
  if (p.has(RESERVED) || (PROSE.has(p.tag) && p.has(NAME, 1) && p.peek() !== "to")) p.fail("an option");
  return p.atEnd() ? undefined : skipStatement(p);
}
