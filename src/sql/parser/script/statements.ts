import { BATCH_END, BATCH_VERB, END } from "../../lexer/token.js";
import type { Expression } from "../../tree/expression.js";
import type { Statement } from "../../tree/statement.js";
import { atStatementEnd } from "../lookahead.js";
import { isLabel } from "../names.js";
import { Failure, type Parser } from "../parser.js";
import { withImpliedSelect } from "../queries/select.js";
import { unread } from "./unread.js";

type Rule = (p: Parser) => Statement | undefined;

/** Runs `read`. If that fails, `recover` moves past the damage, and an `unread` node is added for it. */
function attempt(p: Parser, found: Statement[], read: () => void, recover: (first: number) => void): void {
  const { index, depth, blocks, inRoutine } = p;
  try {
    read();
  } catch (error) {
    // A caller that was already deep in its stack can overflow it within our own limit.
    const failure = error instanceof RangeError ? p.tooDeep() : error;
    if (!(failure instanceof Failure)) throw error;
    Object.assign(p, { depth, blocks, inRoutine, reach: depth, colonEnds: false, noQueryBefore: 0 });
    recover(index);
    found.push(unread(p, failure, index));
  }
}

/** Moves to the end of the statement that starts at token `first`. */
function resynchronise(p: Parser, first: number): void {
  const failedAt = Math.max(p.index, first + 1);
  const verb = p.tokenAt(first).tag;
  const isBatch = p.syntax.procedures === "batch";
  // The one later verb that belongs to this statement.
  let awaited =
    verb === "update"
      ? ["set"]
      : ["insert", "with", "create", "declare"].includes(verb)
        ? ["select", "exec", "execute", "insert", "update", "delete", "values"]
        : [];
  let openCases = 0;
  for (
    p.seek(first + 1);
    p.token !== END && !(p.atEnd() && p.index >= failedAt);
    p.seek(Math.max(p.index, p.closerOf(p.index)) + 1)
  ) {
    const { tag } = p;
    if (tag === "case") openCases++;
    else if (openCases > 0 && (tag === "end" || tag === "else")) openCases -= tag === "end" ? 1 : 0;
    else if (awaited.includes(tag))
      awaited = tag === "update" ? ["set"] : tag === "insert" ? ["select", "values"] : [];
    else if (p.index >= failedAt && (isBatch ? startsBatchStatement(p, verb) : startsDefinition(p))) return;
  }
}

function startsBatchStatement(p: Parser, verb: string): boolean {
  if (
    !p.has(BATCH_VERB) ||
    ["union", "all", "except", "intersect", "then", "(", "as", "rows"].includes(p.peek(-1))
  )
    return false;
  return (p.is("end") || p.startsLine()) && !(verb === "merge" && p.is("set"));
}

function startsDefinition(p: Parser): boolean {
  return (
    p.blocks === 0 && (p.is("create") || p.sees("insert", "into")) && p.startsLine() && atStatementEnd(p)
  );
}

/** After a statement comes its end, or where semicolons are optional or forgotten, the next one. */
function expectEnd(p: Parser): void {
  if (p.atEnd() || p.peek(-1) === ";" || p.peek(-1) === "<batch>") return;
  if (p.peek(-1) === "<template>" && p.startsLine() && p.isAny("with", "<template>")) return;
  if (
    p.syntax.procedures === "batch" &&
    (p.has(BATCH_VERB) ||
      p.isAny("with", "(", "enable", "disable", "send", "receive", "rename") ||
      isLabel(p))
  )
    return;
  if ((p.blocks > 0 && p.is("end")) || (p.is("create") && atStatementEnd(p))) return;
  if (p.syntax.chainedStatements && p.accept("->>")) return;
  if (
    !p.startsLine() ||
    !(atStatementEnd(p) || p.has(BATCH_VERB)) ||
    p.isAny("set", "else", "end", "fetch", "if")
  )
    p.fail("the end of the statement");
}

/** Reads one statement into `found`. One that cannot be read costs only itself. */
export function oneStatement(p: Parser, found: Statement[], rule: Rule = p.grammar.statement): void {
  const read = (): void => {
    p.reach = p.depth;
    const { index } = p;
    const statement = rule(p);
    if (p.index === index) p.fail("a statement");
    try {
      expectEnd(p);
    } catch (error) {
      // What follows a whole block does not spoil it, and is found unreadable by itself.
      if (!statement || !["block", "branch", "loop", "routine"].includes(statement.kind)) throw error;
    }
    if (statement) found.push(statement);
  };
  attempt(p, found, read, (first) => resynchronise(p, first));
}

/** Statements up to one of these words, or to the end of the batch. */
export function statementsUntil(p: Parser, stops: readonly string[], rule?: Rule): Statement[] {
  const found: Statement[] = [];
  p.descend(2);
  p.blocks++;
  for (;;) {
    while (p.accept(";"));
    if (p.atEnd() || (stops.includes(p.tag) && !p.sees("end", "conversation"))) break;
    oneStatement(p, found, rule);
  }
  p.blocks--;
  p.depth -= 2;
  return found;
}

export function script(p: Parser): Statement[] {
  const found: Statement[] = [];
  while (p.token !== END) {
    if (p.token === BATCH_END || p.is(";")) p.next();
    else oneStatement(p, found);
  }
  return found;
}

/** Takes the words that close a block. Without them, the block keeps its statements and gains an `unread`. */
export function closeBlock(p: Parser, body: Statement[], ...words: string[]): void {
  attempt(
    p,
    body,
    () => p.acceptAll(...words) || p.fail(words.join(" ").toUpperCase()),
    () => undefined,
  );
}

/** The condition of IF or WHILE, and the word that ends it. If unreadable, it is an `unread` in `body`. */
export function condition(p: Parser, body: Statement[], ...enders: string[]): Expression | undefined {
  let value: Expression | undefined;
  const isEnd = (): boolean =>
    enders.length === 0
      ? p.has(BATCH_VERB) || p.isAny("with", ";", "enable", "disable", "send") || isLabel(p)
      : enders.includes(p.tag);
  const read = (): void => {
    const found = withImpliedSelect(p, p.expression());
    if (!isEnd()) p.fail(enders[0]?.toUpperCase() ?? "a statement");
    value = found;
  };
  attempt(p, body, read, (first) => {
    for (p.seek(first); !p.atEnd() && !isEnd(); ) p.seek(Math.max(p.index, p.closerOf(p.index)) + 1);
  });
  p.acceptAny(...enders);
  return value;
}
