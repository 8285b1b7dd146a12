import { BATCH_VERB, INVALID, NAME, RESERVED, TERMINATOR } from "../lexer/token.js";
import { wordSet } from "../lexer/words.js";
import { isLabel } from "./names.js";
import type { Parser } from "./parser.js";

const AFTER_QUERY = wordSet(") union intersect except minus order limit offset fetch |> for");

function startsQueryAt(p: Parser, index: number): boolean {
  const { tag } = p.tokenAt(index);
  if (tag === "select" || tag === "with" || tag === "from") return true;
  if (tag !== "values" && tag !== "table" && tag !== "pivot" && tag !== "unpivot") return false;
  const next = p.tokenAt(index + 1);
  if (tag === "values" && ["(", "<number>", "<string>", "-"].includes(next.tag)) return true;
  if (next.tag === "(") return tag !== "table";
  return (next.flags & (NAME | RESERVED)) === NAME && next.precedence === 0;
}

/** Whether a query starts here with a word. */
export function startsQuery(p: Parser): boolean {
  return startsQueryAt(p, p.index);
}

/** Whether the current token is a parenthesis that holds a query, and not an expression or a join. */
export function opensQuery(p: Parser, ahead = 0): boolean {
  let index = p.index + ahead;
  if (p.tokenAt(index).tag !== "(" || index < p.noQueryBefore) return false;
  while (p.tokenAt(++index).tag === "(") {
    const closer = p.closerOf(index);
    if (closer === 0 || !AFTER_QUERY.has(p.tokenAt(closer + 1).tag)) break;
  }
  if (startsQueryAt(p, index)) return true;
  // Remembered, so that a run of parentheses is looked through once.
  if (ahead === 0) p.noQueryBefore = index;
  return false;
}

export function isQueryNext(p: Parser): boolean {
  return startsQuery(p) || opensQuery(p);
}

/** Passes over brackets that hold only options. A query inside them would be lost, so is refused. */
export function skipBrackets(p: Parser): void {
  const closer = p.closerOf(p.index);
  while (p.index < closer || (closer === 0 && !p.atEnd())) {
    if (p.token === INVALID || p.is("select")) p.fail("an option");
    p.next();
  }
  if (closer === 0) p.fail('")"');
  p.next();
}

export function skipOptionalParentheses(p: Parser): void {
  if (p.is("(") && !opensQuery(p)) skipBrackets(p);
}

/** Passes over one token, or one pair of brackets. */
export function skipOne(p: Parser): void {
  if (p.is("(") || p.is("[") || p.is("{")) skipBrackets(p);
  else if (
    p.token === INVALID ||
    p.is(")") ||
    p.is("select") ||
    (p.is("join") && p.peek() !== "policy" && !p.syntax.tableEngines) ||
    p.atEnd()
  )
    p.fail("an option");
  else p.next();
}

const OBJECTS = wordSet("table view or temp temporary materialized index unique schema function procedure");

/** At WITH: whether it starts a query, and not a list of options. */
export function startsCommonTable(p: Parser): boolean {
  if (p.peek() === "recursive") return true;
  const as = p.peek(2) === "(" ? p.closerOf(p.index + 2) + 1 - p.index : 2;
  return as > 0 && p.peek(as) === "as" && opensQuery(p, as + 1);
}

/** Whether these words can only start a statement. */
function isSurelyStatement(p: Parser): boolean {
  switch (p.tag) {
    case "select":
      return true;
    case "insert":
    case "merge":
      return p.peek() === "into" || p.peek() === "overwrite";
    case "delete":
      return p.peek() === "from";
    case "update":
      return p.peek(2) === "set" || p.peek(3) === "set" || (p.peek(2) === "." && p.peek(-1) !== "for");
    case "create":
    case "alter":
    case "drop":
    case "truncate":
      return (
        OBJECTS.has(p.peek()) &&
        (p.is("create") || p.startsLine()) &&
        !(p.is("drop") && p.peek(2) !== "if" && p.peek() !== "table" && p.peek() !== "view")
      );
    case "with":
      return startsCommonTable(p);
    default:
      return false;
  }
}

function isBatchStatement(p: Parser): boolean {
  if (isLabel(p)) return true;
  if (!p.has(BATCH_VERB)) return false;
  if (p.is("update") || p.is("delete")) return !["cascade", "no", "set"].includes(p.peek());
  if (p.is("set")) return p.peek() !== "(" && p.peek() !== "null" && p.peek() !== "default";
  if (p.is("rollback")) return p.peek(-1) !== "with";
  if (p.is("execute") || p.is("exec")) return p.peek(-1) !== "with" && p.peek(-1) !== ",";
  return !(p.is("if") && p.peek() === "exists" && p.peek(2) !== "(");
}

/** Whether a statement's trailing options stop here: at its end, or at the next one if no semicolon came. */
export function atStatementEnd(p: Parser): boolean {
  if (p.has(TERMINATOR)) return true;
  return isSurelyStatement(p) || (p.syntax.procedures === "batch" && isBatchStatement(p));
}

/** Passes over options, up to the statement's end or one of these tags. */
export function skipOptions(p: Parser, ...until: string[]): void {
  while (!until.includes(p.tag) && !atStatementEnd(p)) skipOne(p);
}

/** Passes over `name = value, ...`, as in SETTINGS. */
export function skipSettings(p: Parser): void {
  do {
    p.next();
    p.expect("=");
    p.expression();
  } while (p.peek(2) === "=" && p.accept(","));
}
