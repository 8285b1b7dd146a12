import { NAME } from "../../lexer/token.js";
import type { Expression, Identifier } from "../../tree/expression.js";
import type { From, MatchSource, SelectItem } from "../../tree/query.js";
import { orderBy, partitionBy } from "../expressions/window.js";
import { skipBrackets, skipOptions } from "../lookahead.js";
import { anyIdentifier, identifierList, isBareAlias } from "../names.js";
import type { Parser } from "../parser.js";

function measure(p: Parser): SelectItem {
  if (p.has(NAME, 1) && p.peek() !== "as") p.acceptAny("final", "running");
  const value = p.expression();
  return { value, alias: p.accept("as") || isBareAlias(p) ? anyIdentifier(p) : undefined };
}

export function matchRecognize(p: Parser, source: From): MatchSource {
  p.seek(p.index + 2);
  const keys = partitionBy(p);
  const order = orderBy(p) ?? [];
  const measures = p.accept("measures") ? p.list(measure) : [];
  const allRows = p.is("all");
  const first = p.index;
  skipOptions(p, "pattern");
  p.expect("pattern");
  const variables: Identifier[] = [];
  for (const closer = p.closerOf(p.index); p.index < closer; ) {
    if (p.has(NAME) && !p.is("permute") && !p.is("<template>")) variables.push(anyIdentifier(p));
    else p.next();
  }
  p.expect(")");
  if (p.accept("subset")) {
    do {
      variables.push(anyIdentifier(p));
      p.expect("=");
      identifierList(p);
    } while (p.accept(","));
  }
  const pattern = p.wordsFrom(first);
  const definition = (p: Parser): Expression => {
    anyIdentifier(p);
    p.expect("as");
    return p.expression();
  };
  const definitions = p.accept("define") ? p.list(definition) : [];
  if (p.accept("options")) skipBrackets(p);
  p.expect(")");
  return {
    kind: "match",
    source,
    partitionBy: keys,
    orderBy: order,
    measures,
    allRows,
    variables,
    definitions,
    pattern,
    start: source.start,
    end: p.end,
  };
}
