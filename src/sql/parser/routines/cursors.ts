import { BATCH_VERB, NAME } from "../../lexer/token.js";
import type { Expression } from "../../tree/expression.js";
import type { Statement } from "../../tree/statement.js";
import { opensQuery } from "../lookahead.js";
import { dottedName, lastPart } from "../names.js";
import type { Parser } from "../parser.js";
import { variableTarget } from "../queries/into.js";
import { skipStatement } from "../script/skip.js";
import { cursorQuery } from "./declarations.js";

export function open(p: Parser): Statement | undefined {
  const { start } = p;
  if (p.peek(2) === "key") return skipStatement(p);
  p.next();
  if (p.has(NAME, 1) && !p.has(BATCH_VERB, 1)) p.accept("global");
  const name = lastPart(dottedName(p));
  const args =
    p.is("(") && !opensQuery(p)
      ? p.parenthesised(cursorArgument)
      : p.accept("using")
        ? [p.expression()]
        : undefined;
  while (p.acceptAny("no", "scroll"));
  const query = p.accept("for") ? cursorQuery(p) : undefined;
  return args || query ? { kind: "cursor", name, args, query, start, end: p.end } : undefined;
}

function cursorArgument(p: Parser): Expression {
  if (p.peek() === ":=" || p.peek() === "=>") p.seek(p.index + 2);
  return p.expression();
}

export function fetch(p: Parser): Statement {
  const { start } = p;
  p.next();
  const isDirection = (): boolean => !["into", ";", "<end>", "bulk"].includes(p.peek());
  if (p.isAny("absolute", "relative") && isDirection()) {
    p.next();
    p.accept("-");
    p.next();
  }
  while (
    isDirection() &&
    p.acceptAny(
      "next",
      "prior",
      "first",
      "last",
      "forward",
      "backward",
      "all",
      "<number>",
      "-",
      "from",
      "in",
      "global",
    )
  );
  const cursor = lastPart(dottedName(p));
  p.acceptAll("bulk", "collect");
  const into = p.accept("into") ? p.list(variableTarget) : [];
  if (p.accept("limit")) p.expression();
  return { kind: "fetch", cursor, into, start, end: p.end };
}
