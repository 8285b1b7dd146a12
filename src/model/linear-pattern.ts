// JavaScript's regular expressions backtrack, so a short pattern from a user's file can run for years, and nothing can
// stop it. This matcher visits each place in the pattern at most once for each place in the text.

type State =
  | { readonly kind: "match" }
  /** One character, or a test of position such as `^` or `\b`. */
  | { readonly kind: "test"; readonly test: RegExp; readonly next: State }
  | { readonly kind: "choice"; readonly options: State[] }
  | { readonly kind: "lookahead"; readonly inner: State; readonly wanted: boolean; readonly next: State };

/** A part of a pattern. Given what follows it, it gives its first state. A counted repeat builds it several times. */
type Part = (next: State) => State;

const TOKEN =
  /\(\?(?:P?<\w+>|[:=!])|\[\^?(?:\\.|[^\]\\])*\]|\\x\w\w|\\u\w{4}|\\.|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gs;
const REPEAT = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})\??$/;
const MATCH: State = { kind: "match" };
const MOST_PARTS = 20_000;
const MOST_NESTING = 100;

class Compiler {
  readonly #tokens: string[];
  #parts = 0;

  constructor(
    source: string,
    private readonly flags: string,
  ) {
    this.#tokens = (source.match(TOKEN) ?? []).reverse();
  }

  compile(): State {
    const whole = this.#alternatives(0);
    if (this.#tokens.length > 0) throw new SyntaxError("A bracket was never opened.");
    return whole(MATCH);
  }

  #alternatives(depth: number): Part {
    if (depth > MOST_NESTING) throw new SyntaxError("It nests too deeply.");
    const sequences: Part[][] = [[]];
    while ((this.#tokens.at(-1) ?? ")") !== ")") {
      const token = this.#tokens.pop() ?? "";
      if (token === "|") sequences.push([]);
      else sequences.at(-1)?.push(this.#repeated(this.#atom(token, depth)));
    }
    return (next) => ({
      kind: "choice",
      options: sequences.map((parts) => parts.reduceRight((rest, part) => this.#build(part, rest), next)),
    });
  }

  #atom(token: string, depth: number): Part {
    if (REPEAT.test(token) || /^\\[1-9k]$/.test(token))
      throw new SyntaxError(`${token} is not supported here.`);
    if (!token.startsWith("(")) {
      const test = new RegExp(token, `${this.flags}y`);
      return (next) => ({ kind: "test", test, next });
    }
    const inner = this.#alternatives(depth + 1);
    if (this.#tokens.pop() !== ")") throw new SyntaxError("A bracket is never closed.");
    if (!/[=!]$/.test(token)) return inner;
    return (next) => ({ kind: "lookahead", inner: inner(MATCH), wanted: token.endsWith("="), next });
  }

  /** Greedy and lazy repeats are alike here, since only whether there is a match is asked. */
  #repeated(atom: Part): Part {
    const [token, sign, from, comma, to] = REPEAT.exec(this.#tokens.at(-1) ?? "") ?? [];
    if (!token) return atom;
    this.#tokens.pop();
    const least = sign ? Number(sign === "+") : Number(from);
    const most = sign === "?" ? 1 : sign || (comma && !to) ? Infinity : Number(to || from);
    return (next) => {
      let first = next;
      if (most === Infinity) {
        first = { kind: "choice", options: [next] };
        first.options.push(this.#build(atom, first));
      } else {
        for (let count = least; count < most; count++)
          first = { kind: "choice", options: [next, this.#build(atom, first)] };
      }
      for (let count = 0; count < least; count++) first = this.#build(atom, first);
      return first;
    };
  }

  #build(part: Part, next: State): State {
    if (++this.#parts > MOST_PARTS) throw new SyntaxError("It is too long.");
    return part(next);
  }
}

/** Moves through the text once, with the set of all states that the pattern can be in. */
function matchesFrom(first: State, text: string, start: number, looked: Map<State, boolean[]>): boolean {
  let states = new Set([first]);
  for (let at = start; states.size > 0; at++) {
    const after = new Set<State>();
    for (const state of states) {
      if (state.kind === "match") return true;
      if (state.kind === "choice") for (const option of state.options) states.add(option);
      else if (state.kind === "test") {
        state.test.lastIndex = at;
        if (state.test.test(text)) (state.test.lastIndex > at ? after : states).add(state.next);
      } else {
        const known = looked.get(state) ?? [];
        looked.set(state, known);
        known[at] ??= matchesFrom(state.inner, text, at, looked);
        if (known[at] === state.wanted) states.add(state.next);
      }
    }
    states = after;
  }
  return false;
}

/**
 * As `RegExp.test`, for a pattern that is not ours. Gives nothing for one that is malformed, has a back-reference or a
 * lookbehind, or is too large.
 */
export function linearPattern(source: string, flags = ""): ((text: string) => boolean) | undefined {
  try {
    const first = new Compiler(`[^]*(?:${source})`, flags).compile();
    return (text) => matchesFrom(first, text, 0, new Map());
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Whether a whole text is these pieces in order, with anything between them. In a piece, `anyOne` is any character. */
export function piecesMatcher(
  pieces: readonly string[],
  flags = "",
  anyOne?: string,
): (text: string) => boolean {
  // Taking each piece at its first place loses nothing, so there is no going back.
  const patterns = pieces.map((piece, index) => {
    const literal = [...piece]
      .map((each) => (each === anyOne ? "." : each.replace(/[.*+?^${}()|[\]\\]/, "\\$&")))
      .join("");
    return new RegExp(
      `${index === 0 ? "^" : ""}${literal}${index === pieces.length - 1 ? "$" : ""}`,
      `${flags}gs`,
    );
  });
  return (text) => {
    let from = 0;
    return patterns.every((pattern) => {
      pattern.lastIndex = from;
      const isFound = pattern.test(text);
      from = pattern.lastIndex;
      return isFound;
    });
  };
}
