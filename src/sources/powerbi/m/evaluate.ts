import { ensure } from "../../../model/knowledge/collections.js";
import type { Asset } from "../../bi/asset.js";
import { MOST_NESTING } from "../../bi/text.js";
import { navigate } from "./connectors.js";
import { type Expression, MSyntaxError, parseM } from "./parse.js";
import { DECLARE, type Query, Tracer, type Workbench } from "./tracer.js";
import { CONSTANT, EMPTY_TABLE, onlyColumns, type Table, type Value } from "./values.js";

interface Scope {
  readonly query: Query;
  find(name: string): Value | undefined;
}

const MOST_STEPS = 300_000;
const LITERAL = /^(?:null|true|false|[\d.].*)$/;

/** Walks one table's M code, through its scopes and functions. `asset` gets the reads and the gaps. */
export class Evaluator {
  readonly #shared = new Map<string, Value>();
  #steps = 0;
  #calls = 0;
  readonly #tracer: Tracer;

  constructor(
    private readonly bench: Workbench,
    private readonly asset: Asset,
  ) {
    this.#tracer = new Tracer(bench, asset);
  }

  table(value: Value): Table {
    return this.#tracer.table(value);
  }

  run(query: Query): Value {
    this.asset.logic(null, query.code);
    try {
      const scope = { query, find: (name: string) => this.#sharedQuery(name) };
      return this.#evaluate(parseM(query.code), scope);
    } catch (error) {
      // A chain of thousands of steps overflows the stack.
      if (!(error instanceof MSyntaxError || error instanceof RangeError)) throw error;
      this.asset.unresolved([], `The M query could not be read: ${error.message}.`, DECLARE, query.at);
      return EMPTY_TABLE;
    }
  }

  #sharedQuery(name: string): Value | undefined {
    const query = this.bench.queries.get(name);
    return query && this.#once(this.#shared, name, () => this.run(query));
  }

  /** A definition that needs itself gets nothing. */
  #once(values: Map<string, Value>, name: string, compute: () => Value): Value {
    return ensure(values, name, () => {
      values.set(name, CONSTANT);
      return compute();
    });
  }

  #bind(fields: ReadonlyMap<string, Expression>, outer: Scope): Scope {
    const values = new Map<string, Value>();
    const open = new Set<string>();
    const scope: Scope = {
      query: outer.query,
      find: (name) => {
        const code = fields.get(name);
        // In `[Query = Query]`, the second is the one outside.
        if (!code || open.has(name)) return outer.find(name);
        open.add(name);
        const value = ensure(values, name, () => this.#evaluate(code, scope));
        open.delete(name);
        return value;
      },
    };
    return scope;
  }

  #evaluate(code: Expression, scope: Scope): Value {
    if (++this.#steps > MOST_STEPS) throw new MSyntaxError("it takes too many steps");
    const of = (part: Expression): Value => this.#evaluate(part, scope);
    switch (code.kind) {
      case "text":
        return code;
      case "name":
        return scope.find(code.name) ?? this.#unbound(code.name);
      case "list":
        return { kind: "list", items: code.items.map(of) };
      case "record": {
        const { find } = this.#bind(code.fields, scope);
        return {
          kind: "record",
          names: [...code.fields.keys()],
          field: (name) => (code.fields.has(name) ? find(name) : undefined),
        };
      }
      case "let":
        return this.#evaluate(code.body, this.#bind(code.fields, scope));
      case "function":
        return { kind: "function", call: (args) => this.#enter(code, args, scope) };
      case "if":
        return this.#tracer.choose(of(code.test), code.branches.map(of));
      case "field":
        return this.#tracer.field(of(code.of), code.name);
      case "project": {
        const table = this.#tracer.table(of(code.of));
        return onlyColumns(
          table,
          new Map(code.names.map((name) => [name, this.#tracer.column(table, name)])),
        );
      }
      case "item": {
        const [list, key] = [of(code.of), of(code.key)];
        if (list.kind === "table" && key.kind === "record")
          for (const name of key.names) this.#tracer.column(list, name);
        return navigate(list, key) ?? (list.kind === "list" ? this.#tracer.computed([list, key]) : list);
      }
      case "combine":
        return this.#tracer.combine(code.operators, code.parts.map(of));
      case "call": {
        const [callee, args] = [of(code.callee), code.args.map(of)];
        const { code: text, at } = scope.query;
        const lines = text.slice(0, code.offset).split("\n");
        this.#tracer.at = {
          ...at,
          line: at.line + lines.length - 1,
          column: (lines.at(-1)?.length ?? 0) + 1,
        };
        if (callee.kind === "function") return callee.call(args);
        if (callee.kind === "database") return this.#tracer.native(callee, args[0]);
        return callee.kind === "library"
          ? this.#tracer.call(callee.name, args)
          : this.#tracer.unknownStep("A function", [callee, ...args]);
      }
    }
  }

  #unbound(name: string): Value {
    if (LITERAL.test(name) || name === "_") return CONSTANT;
    return /^#|^\w+(?:\.\w+)+$/.test(name) ? { kind: "library", name } : { kind: "foreign", connector: name };
  }

  #enter(
    { parameters, body }: Extract<Expression, { kind: "function" }>,
    args: readonly Value[],
    outer: Scope,
  ): Value {
    if (this.#calls >= MOST_NESTING / 25)
      return this.#tracer.computed(args.filter(({ kind }) => kind !== "function"));
    this.#calls++;
    const find = (name: string): Value | undefined =>
      parameters.includes(name) ? (args[parameters.indexOf(name)] ?? CONSTANT) : outer.find(name);
    const value = this.#evaluate(body, { query: outer.query, find });
    this.#calls--;
    return value;
  }
}
