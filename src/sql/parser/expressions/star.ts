import { NAME, RESERVED, STRING } from "../../lexer/token.js";
import type { Expression, Name, Star } from "../../tree/expression.js";
import { opensQuery } from "../lookahead.js";
import { anyIdentifier, dottedName } from "../names.js";
import { starOf } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";

function oneOrMany<T>(p: Parser, item: (p: Parser) => T): T[] {
  return p.is("(") ? p.parenthesised(item) : [item(p)];
}

/** At the `*`. */
export function star(p: Parser, start: number, qualifier: Name, base?: Expression): Expression {
  p.next();
  // DuckDB's `*COLUMNS(...)` spreads the columns among a function's arguments.
  if (p.syntax.columnsExpression && p.sees("columns", "("))
    return { ...columnsExpression(p), repeats: false };
  const node = starOf({ start, end: p.end }, qualifier);
  if (base) node.base = base;
  if (p.has(NAME) && !p.is("from")) modifiers(p, node);
  return node;
}

function modifiers(p: Parser, node: Draft<Star>): void {
  for (; ; node.end = p.end) {
    const hasList = p.peek() === "(" && !opensQuery(p, 1);
    const hasItem = hasList || (p.has(NAME, 1) && !p.has(RESERVED, 1));
    const isBareExcept =
      p.syntax.columnTransformers && hasItem && p.peek() !== "all" && p.peek() !== "distinct";
    if ((p.is("exclude") && hasItem) || (p.is("except") && (hasList || isBareExcept))) {
      p.next();
      p.accept("strict");
      if (p.sees("(", "<string>") && p.syntax.columnTransformers)
        node.pattern = { syntax: "unknown", text: p.parenthesised((p) => p.string()).join() };
      else node.except = [...(node.except ?? []), ...oneOrMany(p, dottedName)];
    } else if (p.is("replace") && hasItem) {
      p.next();
      p.accept("strict");
      const added = oneOrMany(p, (p) => {
        const value = p.expression();
        p.accept("as");
        return { value, name: anyIdentifier(p) };
      });
      node.replace = [...(node.replace ?? []), ...added];
    } else if (p.is("rename") && hasItem) {
      p.next();
      node.rename = oneOrMany(p, (p) => {
        const from = dottedName(p).at(-1) ?? p.fail("a column");
        p.accept("as");
        return { from, to: anyIdentifier(p) };
      });
    } else if (p.is("apply") && hasItem) {
      p.next();
      node.apply = [...(node.apply ?? []), ...oneOrMany(p, appliedFunction)];
    } else if (!pattern(p, node)) return;
  }
}

function appliedFunction(p: Parser): string {
  const first = p.index;
  p.expression();
  return p.wordsFrom(first);
}

function pattern(p: Parser, node: Draft<Star>): boolean {
  const first = p.index;
  const negated = p.is("not") && ["like", "ilike", "similar", "glob"].includes(p.peek()) && p.accept("not");
  const word = p.acceptAll("similar", "to") ? "similar" : p.acceptAny("like", "ilike", "glob");
  if (!word) return false;
  const text = p.string();
  if (negated || word === "glob") node.pattern = { syntax: "unknown", text: p.wordsFrom(first) };
  else
    node.pattern = word === "similar" ? { syntax: "regex", text: `^(?:${text})$` } : { syntax: "like", text };
  return true;
}

/** `COLUMNS(...)`. */
export function columnsExpression(p: Parser): Star {
  const { start } = p;
  p.seek(p.index + 2);
  const first = p.index;
  let node = starOf({ start, end: start });
  if (p.token === STRING && p.peek() === ")") node.pattern = { syntax: "regex", text: p.string() };
  else {
    if (p.accept("lambda")) p.seek(p.index + 2);
    const choices = p.list((p) => p.expression());
    const [choice] = choices;
    const listed = choice?.kind === "operation" && choice.operator === "array" ? choice.args : choices;
    const names = listed.map((item) =>
      item.kind === "column" ? item.parts.at(-1)?.text : item.kind === "literal" ? item.text : undefined,
    );
    if (choice?.kind === "star") node = { ...choice, start };
    else if (names.every((name) => name !== undefined && /^\w+$/.test(name)))
      node.pattern = { syntax: "regex", text: `^(?:${names.join("|")})$` };
    else node.pattern = { syntax: "unknown", text: p.wordsFrom(first) };
  }
  p.expect(")");
  node.repeats = true;
  node.end = p.end;
  if (p.syntax.columnTransformers) modifiers(p, node);
  return node;
}
