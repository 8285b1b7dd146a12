import { MOST_NESTING } from "../../bi/text.js";

/** Power Query's M, as far as lineage needs it. Every operator is a `combine`. */
export type Expression =
  | { readonly kind: "text"; readonly value: string }
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "list"; readonly items: readonly Expression[] }
  | { readonly kind: "record"; readonly fields: ReadonlyMap<string, Expression> }
  | { readonly kind: "let"; readonly fields: ReadonlyMap<string, Expression>; readonly body: Expression }
  | { readonly kind: "function"; readonly parameters: readonly string[]; readonly body: Expression }
  | { readonly kind: "if"; readonly test: Expression; readonly branches: readonly Expression[] }
  | {
      readonly kind: "call";
      readonly callee: Expression;
      readonly args: readonly Expression[];
      readonly offset: number;
    }
  | { readonly kind: "field"; readonly of: Expression; readonly name: string }
  | { readonly kind: "project"; readonly of: Expression; readonly names: readonly string[] }
  | { readonly kind: "item"; readonly of: Expression; readonly key: Expression }
  | {
      readonly kind: "combine";
      readonly operators: readonly string[];
      readonly parts: readonly Expression[];
    };

export class MSyntaxError extends Error {}

const BLANK = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
const TOKEN =
  /#?"(?:[^"]|"")*"|[#@]?[\p{L}_][\p{L}\p{N}_]*(?:\.[\p{L}\p{N}_]+)*|0x[\da-f]+|\d*\.?\d+(?:e[+-]?\d+)?|=>|<=|>=|<>|\.\.\.?|\?\?|\S/iuy;
const FIELD_NAME = /#"(?:[^"]|"")*"|[^\][=,"]+/y;
const PARAMETERS =
  /\((?:\s*(?:#"[^"]*"|[^(),"]+?)\s*(?:as\s[\w\s.]+)?,)*\s*(?:#"[^"]*"[\w\s.]*|[^(),"]*)\)\s*(?:as\s[\w\s.]+)?=>/y;
const OPERATOR = /^(?:[-+*/&=<>]|<=|>=|<>|\.\.|\?\?|and|or|otherwise|catch)$/;
const ESCAPES: Readonly<Record<string, string>> = { lf: "\n", cr: "", tab: "\t", "#": "#" };
const NOTHING: Expression = { kind: "combine", operators: [], parts: [] };

function textOf(token: string): string {
  return token
    .replace(/^#?"|"$/g, "")
    .replaceAll('""', '"')
    .replace(/#\(([\w#,]+)\)/g, (_, codes: string) =>
      codes
        .split(",")
        .map((code) => ESCAPES[code] ?? String.fromCharCode(Number.parseInt(code, 16) || 32))
        .join(""),
    );
}

export function parseM(code: string): Expression {
  let offset = 0;
  let depth = 0;
  function look(pattern = TOKEN): string {
    BLANK.lastIndex = offset;
    BLANK.test(code);
    offset = pattern.lastIndex = BLANK.lastIndex;
    return pattern.exec(code)?.[0] ?? "";
  }
  function next(pattern = TOKEN): string {
    const token = look(pattern);
    if (token === "")
      throw new MSyntaxError(offset < code.length ? `unexpected ${code[offset]}` : "it ends too early");
    offset += token.length;
    return token;
  }
  function accept(token: string): boolean {
    return look() === token && next() === token;
  }
  function expect(token: string): void {
    if (!accept(token)) throw new MSyntaxError(`expected ${token}, and found ${look() || "the end"}`);
  }
  function until<Each>(closing: string, read: () => Each): Each[] {
    const items: Each[] = [];
    while (!accept(closing)) {
      items.push(read());
      if (look() !== closing) expect(",");
    }
    return items;
  }
  const nameOf = (token: string): string =>
    token.startsWith('#"') ? textOf(token) : token.trim().replace(/^@/, "");
  function binding(pattern: RegExp): [string, Expression] {
    const name = nameOf(next(pattern));
    expect("=");
    return [name, expression()];
  }

  function skipType(): void {
    while (accept("nullable"));
    const isCompound = accept("table") || accept("function");
    if (!/^[[{(]$/.test(look())) {
      if (!isCompound) next();
      return;
    }
    let open = 0;
    do {
      const token = next();
      open += Number(/^[[{(]$/.test(token)) - Number(/^[\]})]$/.test(token));
    } while (open > 0);
  }

  /** After a `[`: a field, or a projection. */
  function access(of: Expression): Expression {
    const field = (): string => {
      const name = nameOf(next(FIELD_NAME));
      expect("]");
      return name;
    };
    if (look() !== "[") return { kind: "field", of, name: field() };
    return { kind: "project", of, names: until("]", () => (accept("[") ? field() : next())) };
  }

  function primary(): Expression {
    if (look() === "(" && look(PARAMETERS)) {
      const list = next(PARAMETERS).replace(/^\(|\)[^)]*$/g, "");
      const parameters = list
        .split(",")
        .map((each) => nameOf(each.trim().replace(/^optional\s+|\s+as\s.*$/gs, "")));
      return { kind: "function", parameters, body: expression() };
    }
    const token = next();
    if (token.startsWith('"')) return { kind: "text", value: textOf(token) };
    if (token === "let")
      return { kind: "let", fields: new Map(until("in", () => binding(TOKEN))), body: expression() };
    if (token === "each") return { kind: "function", parameters: ["_"], body: expression() };
    if (/^(?:try|error|not|[-+])$/.test(token))
      return { kind: "combine", operators: [token], parts: [expression()] };
    if (token === "if") {
      const [test, ...branches] = ["then", "else", ""].map((word) => {
        const part = expression();
        if (word) expect(word);
        return part;
      });
      return { kind: "if", test: test ?? NOTHING, branches };
    }
    if (token === "type") {
      skipType();
      return NOTHING;
    }
    if (token === "(") return until(")", expression)[0] ?? NOTHING;
    if (token === "{") return { kind: "list", items: until("}", expression) };
    if (token === "[") {
      const start = offset;
      if (look(FIELD_NAME)) next(FIELD_NAME);
      const isRecord = look() === "=" || code.slice(start, offset).trim() + look() === "]";
      offset = start;
      return isRecord
        ? { kind: "record", fields: new Map(until("]", () => binding(FIELD_NAME))) }
        : access({ kind: "name", name: "_" });
    }
    if (!/^[#@\p{L}\p{N}_.]/u.test(token)) throw new MSyntaxError(`unexpected ${token}`);
    return { kind: "name", name: nameOf(token) };
  }

  function operand(): Expression {
    look();
    const start = offset;
    for (let value = primary(); ; ) {
      if (accept("(")) value = { kind: "call", callee: value, args: until(")", expression), offset: start };
      else if (accept("[")) value = access(value);
      else if (accept("{")) value = { kind: "item", of: value, key: until("}", expression)[0] ?? NOTHING };
      else if (accept("as") || accept("is")) skipType();
      else if (accept("meta")) primary();
      else if (!accept("?")) return value;
    }
  }

  function expression(): Expression {
    if (++depth > MOST_NESTING * 2)
      throw new MSyntaxError(`it is nested too deeply, past the limit of ${MOST_NESTING * 2} levels`);
    const first = operand();
    const [parts, operators]: [Expression[], string[]] = [[first], []];
    while (OPERATOR.test(look())) {
      operators.push(next());
      parts.push(operand());
    }
    depth--;
    return operators.length === 0 ? first : { kind: "combine", operators, parts };
  }

  const whole = expression();
  if (look() !== "") throw new MSyntaxError(`unexpected ${look()}`);
  return whole;
}
