import { CLAUSE, NAME, RESERVED } from "../../lexer/token.js";
import { wordSet } from "../../lexer/words.js";
import type { From, Join } from "../../tree/query.js";
import { call } from "../expressions/call.js";
import { anyExpression } from "../expressions/window.js";
import { anyIdentifier, dottedName, identifierList, isBareAlias, optionalAlias } from "../names.js";
import { both, callOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { reshaped, table } from "./table.js";

const JOIN_WORDS = wordSet(
  "inner cross left right full outer natural semi anti asof any all global positional paste array hash loop merge remote directed local",
);
const MATCHING_WORDS = wordSet("asof any positional paste");

/** `first` is the first table, if it has been read. */
export function from(p: Parser, first?: From): From {
  return joinsAfter(p, first ?? table(p), true);
}

/** How many words stand before JOIN or APPLY here, or -1 if no join is next. */
export function wordsBeforeJoin(p: Parser): number {
  let ahead = 0;
  while (ahead < 5 && JOIN_WORDS.has(p.peek(ahead))) ahead++;
  const word = p.peek(ahead);
  return word === "join" || word === "straight_join" || (word === "apply" && ahead > 0) ? ahead : -1;
}

function joined(first: From, joins: Join[], end: number): From {
  if (joins.length === 0) return first;
  // `(a JOIN b) JOIN c` is the same chain, so generated SQL makes no deep tree.
  if (first.kind !== "joined" || first.alias)
    return { kind: "joined", first, joins, alias: undefined, start: first.start, end };
  const all = first.joins as Join[];
  for (const join of joins) all.push(join);
  return { kind: "joined", first: first.first, joins: all, alias: undefined, start: first.start, end };
}

function joinOf(type: Join["type"], source: From, start: number): Draft<Join> {
  return { type, source, on: undefined, using: undefined, start, end: source.end };
}

export function joinsAfter(p: Parser, head: From, takesCommas: boolean): From {
  let first = head;
  let joins: Join[] = [];
  for (;;) {
    const { start } = p;
    if (takesCommas && p.is(",")) {
      p.next();
      if (!p.atEnd() && !p.is("where") && !p.is(")")) joins.push(joinOf("cross", table(p), start));
    } else if (!p.has(NAME)) break;
    else if (p.sees("lateral", "view")) joins.push(lateralView(p));
    else if (joins.length > 0 && p.isAny("pivot", "unpivot", "match_recognize")) {
      const whole = joined(first, joins, p.end);
      first = reshaped(p, whole);
      joins = [];
      if (first === whole) break;
    } else {
      const ahead = wordsBeforeJoin(p);
      if (ahead < 0) break;
      if (p.peek(ahead - 1) === "array" && ahead > 0) arrayJoin(p, joins);
      else joins.push(join(p, ahead));
    }
  }
  return joined(first, joins, p.end);
}

function joinType(words: readonly string[]): Join["type"] {
  for (const type of ["semi", "anti", "left", "right", "full", "cross"] as const)
    if (words.includes(type)) return type;
  return words.includes("outer") ? "left" : "inner";
}

function join(p: Parser, wordCount: number): Join {
  const { start } = p;
  const words: string[] = [];
  while (words.length < wordCount) words.push(p.take());
  const isApply = p.take() === "apply";
  const type = joinType(words);
  const node = joinOf(type, table(p), start);
  const modifiers = words.filter(
    (word) => MATCHING_WORDS.has(word) || (word === "right" && type !== "right"),
  );
  if (modifiers.length > 0) node.modifiers = modifiers.join(" ");
  if (words.includes("natural")) node.natural = true;
  if (!isApply && !(node.natural && p.is("on"))) {
    if (
      type !== "cross" &&
      !node.natural &&
      !node.modifiers &&
      wordsBeforeJoin(p) >= 0 &&
      hasLateCondition(p)
    ) {
      p.descend(2);
      node.source = joinsAfter(p, node.source, false);
      p.depth -= 2;
    }
    conditions(p, node);
  }
  node.end = p.end;
  return node;
}

/** Joins are looked through no further than this for a late ON, so that a long list costs linear time. */
const LATE_CONDITION_REACH = 2000;

/** In `a JOIN b JOIN c ON x ON y`, the last ON belongs to the first join. */
function hasLateCondition(p: Parser): boolean {
  let open = 0;
  let index = p.index;
  for (let steps = 0; steps < LATE_CONDITION_REACH; steps++) {
    const { tag } = p.tokenAt(index);
    if (tag === "join" && !["cross", "natural"].includes(p.tokenAt(index - 1).tag)) open++;
    else if (tag === "on" || tag === "using") {
      if (["conflict", "duplicate"].includes(p.tokenAt(index + 1).tag)) break;
      if (--open < 0) return true;
    } else if ([")", ";", "<end>", "<batch>", "where", "select", "set"].includes(tag)) break;
    index = Math.max(index, p.closerOf(index)) + 1;
  }
  return false;
}

function conditions(p: Parser, node: Draft<Join>): void {
  if (p.accept("match_condition")) node.on = p.expression();
  if (
    p.is("on") &&
    !p.sees("on", "duplicate", "key") &&
    !(p.peek() === "conflict" && ["(", "do", "on"].includes(p.peek(2)))
  ) {
    p.next();
    node.on = both(node.on, p.expression());
  } else if (p.is("using") && p.peek() !== "sample") {
    p.next();
    node.using = p.is("(") ? identifierList(p) : p.list(anyIdentifier);
    if (p.accept("as")) p.next();
  }
}

function lateralView(p: Parser): Join {
  const { start } = p;
  p.seek(p.index + 2);
  const type = p.accept("outer") ? "left" : "cross";
  const at = p.start;
  const functionName = dottedName(p);
  const made = p.is("(") ? call(p, functionName, at) : undefined;
  if (made?.kind !== "call") return p.fail("a function's arguments");
  const name = isBareAlias(p) ? anyIdentifier(p) : undefined;
  const hasColumns = p.accept("as") || (p.has(NAME) && !p.has(RESERVED | CLAUSE) && isBareAlias(p));
  const columns = hasColumns ? (p.is("(") ? identifierList(p) : p.list(anyIdentifier)) : undefined;
  return joinOf(
    type,
    { kind: "function", call: made, alias: { name, columns }, start: at, end: p.end },
    start,
  );
}

/** ClickHouse's `ARRAY JOIN a AS x, b`: each array is a call to `arrayjoin`, named by its alias or by itself. */
function arrayJoin(p: Parser, joins: Join[]): void {
  const { start } = p;
  const type = p.is("left") ? "left" : "cross";
  while (p.take() !== "join");
  do {
    const value = anyExpression(p);
    const name = optionalAlias(p) ?? (value.kind === "column" ? value.parts.at(-1) : undefined);
    const made = callOf("arrayjoin", [value], value.start, value.end);
    const alias = name && { name, columns: [name] };
    joins.push(joinOf(type, { kind: "function", call: made, alias, start: value.start, end: p.end }, start));
  } while (p.accept(","));
}
