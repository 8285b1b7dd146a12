import { NAME, NUMBER, Precedence, VARIABLE } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import { skipBrackets, skipOptionalParentheses } from "../lookahead.js";
import type { Parser } from "../parser.js";

const MODIFIER_STARTS = wordSet(
  "( with use force ignore indexed not holdlock final partition subpartition tablesample sample at before changes end for version timestamp system_time system_version versions as",
);
const TABLE_HINTS = wordSet(
  "nolock readuncommitted readcommitted updlock rowlock tablock tablockx holdlock readpast noexpand xlock paglock index",
);

export function isHintList(p: Parser): boolean {
  return p.is("(") && TABLE_HINTS.has(p.peek()) && (p.syntax.procedures === "batch" || p.peek() === "nolock");
}

/** Hints, sampling and time travel. Returns the words of those that choose rows. */
export function tableModifiers(p: Parser): string {
  let words = "";
  if (p.token === VARIABLE && p.touches() && p.syntax.versionSuffixes) words = p.takeText();
  while (MODIFIER_STARTS.has(p.tag)) {
    const first = p.index;
    if (hint(p)) continue;
    if (!sampling(p) && !timeTravel(p)) break;
    words += ` ${p.wordsFrom(first)}`;
  }
  return words.trim();
}

function hint(p: Parser): boolean {
  if (p.acceptAll("for", "path")) return true;
  const next = p.peek();
  if (p.is("with") && next === "(") p.next();
  else if ((next === "index" || next === "key") && p.isAny("use", "force", "ignore")) {
    while (!p.is("(") && !p.atEnd()) p.next();
  } else if (p.is("indexed") && p.acceptAll("indexed", "by")) {
    p.next();
    return true;
  } else if (!isHintList(p))
    return (
      (p.is("not") && p.acceptAll("not", "indexed")) ||
      (p.syntax.procedures === "batch" && p.accept("holdlock"))
    );
  skipBrackets(p);
  return true;
}

function sampling(p: Parser): boolean {
  const next = p.peek();
  if (p.is("final")) return p.syntax.tableEngines && p.accept("final");
  if (next === "(" || next === "for" || next === "by") {
    if (
      p.isAny("partition", "subpartition") &&
      (next !== "by" || p.peek(2) === "(") &&
      p.syntax.procedures !== "batch"
    ) {
      p.next();
      p.acceptAny("for", "by");
      skipBrackets(p);
      return true;
    }
  }
  if (
    !p.is("tablesample") &&
    !(
      p.is("sample") &&
      (next === "(" ||
        next === "<number>" ||
        (p.peek(2) === "(" && ["bernoulli", "system", "block", "row"].includes(next)))
    )
  )
    return false;
  p.next();
  if (p.has(NAME)) p.next();
  if (p.token === NUMBER) {
    p.expression(p.peek() === "%" ? Precedence.product : Precedence.comparison);
    p.acceptAny("%", "percent", "rows");
    if (p.syntax.tableEngines && p.accept("offset")) p.expression();
  }
  skipOptionalParentheses(p);
  if (p.peek() === "(" && p.acceptAny("repeatable", "seed")) skipBrackets(p);
  return true;
}

function point(p: Parser): void {
  const value = p.expression(Precedence.comparison);
  if (value.kind === "subquery") p.fail("a point in time that reads no table");
}

function timeTravel(p: Parser): boolean {
  const next = p.peek();
  if (next === "(" && p.isAny("at", "before", "changes", "end") && p.peek(3) === "=>") {
    p.next();
    skipBrackets(p);
    return true;
  }
  if (p.is("for") && ["system_time", "system_version", "timestamp", "version", "system"].includes(next)) {
    p.seek(p.index + (next === "system" ? 3 : 2));
  } else if (
    next === "as" &&
    p.peek(2) === "of" &&
    p.isAny("version", "timestamp", "system_time", "system_version")
  )
    p.next();
  else if (p.sees("versions", "between") || p.sees("versions", "period")) p.next();
  else if (!p.sees("as", "of")) return false;
  if (p.accept("all")) return true;
  if (p.acceptAll("contained", "in")) skipBrackets(p);
  else {
    if (p.acceptAll("period", "for")) p.next();
    const isRange = !p.acceptAll("as", "of") && p.acceptAny("between", "from") !== undefined;
    if (p.acceptAll("period", "for")) p.next();
    else if (p.syntax.flashback) p.acceptAny("scn", "timestamp");
    point(p);
    if (isRange && p.acceptAny("and", "to")) point(p);
  }
  return true;
}
