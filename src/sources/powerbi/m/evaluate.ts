import type { QualifiedName } from "../../../model/dataset.js";
import { ensure } from "../../../model/knowledge/collections.js";
import type { Place } from "../../../model/lineage.js";
import { PLATFORMS } from "../../../model/platform.js";
import type { Asset, EmbeddedSql } from "../../bi/asset.js";
import { connectionTo, fileAt, tableAt } from "../../bi/connection.js";
import { distinct, doubted, type Input, usedAs } from "../../bi/flow.js";
import { MOST_NESTING } from "../../bi/text.js";
import type { SourceSettings } from "../../config/types.js";
import { connect, isPure, navigate, UNKNOWN_TEXT } from "./connectors.js";
import { type Expression, MSyntaxError, parseM } from "./parse.js";
import { combined, type StepContext } from "./step-kinds.js";
import { STEPS } from "./steps.js";
import { chosenSetting, comparison, textFunction, textOf } from "./texts.js";
import {
  CONSTANT,
  derived,
  EMPTY_TABLE,
  itemsIn,
  onlyColumns,
  sourcesOf,
  storedTable,
  type Table,
  textIn,
  type Value,
} from "./values.js";

export interface Query {
  readonly code: string;
  readonly at: Place;
}

export interface Workbench {
  readonly settings: SourceSettings;
  /** The model's shared expressions and tables, which queries name. */
  readonly queries: ReadonlyMap<string, Query>;
  /** The dataset that holds a native query's result. */
  native(sql: EmbeddedSql, at: Place): QualifiedName;
}

interface Scope {
  readonly query: Query;
  find(name: string): Value | undefined;
}

const MOST_STEPS = 300_000;
const DECLARE = "Declare what it reads under `edges` in knockon.yml.";
const LITERAL = /^(?:null|true|false|[\d.].*)$/;

/** Works out where one table's columns come from. `asset` gets the reads and the gaps. */
export class Evaluator implements StepContext {
  readonly #shared = new Map<string, Value>();
  #steps = 0;
  #calls = 0;
  #at: Place;

  constructor(
    private readonly bench: Workbench,
    private readonly asset: Asset,
  ) {
    this.#at = asset.heading.at;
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

  table(value: Value | undefined): Table {
    if (value?.kind === "table") return value;
    if (value?.kind === "file") return storedTable(fileAt(value.location));
    if (value?.kind === "database" && value.path.length > 0 && !value.path.at(-1)?.includes(UNKNOWN_TEXT)) {
      const connection = connectionTo(value.address, this.bench.settings);
      const path = value.path.slice(value.path.findLastIndex((part) => part.includes(UNKNOWN_TEXT)) + 1);
      return storedTable(tableAt(connection, path.slice(-PLATFORMS[connection.dialect].nameParts)));
    }
    if (value?.kind === "foreign" || value?.kind === "database") {
      const what =
        value.kind === "foreign"
          ? `reads ${value.connector}, whose tables are unknown`
          : "chooses its table only when it runs";
      this.asset.unresolved([], `The query of ${this.asset.name.name} ${what}.`, DECLARE, this.#at);
      return EMPTY_TABLE;
    }
    const inputs = usedAs("TRANSFORMATION", this.#inputsOf(value));
    return derived(EMPTY_TABLE, {
      column: () => inputs,
      rows: [
        ...usedAs("FILTER", inputs),
        ...inputs.map(({ table }): Input => ({ table, column: null, role: "ROWS" })),
      ],
    });
  }

  column(table: Table, name: string): readonly Input[] {
    const inputs = table.column(name).map((input) => ({ ...input, at: input.at ?? this.#at }));
    this.asset.names(inputs);
    return inputs;
  }

  apply(callback: Value | undefined, argument: Value): Input[] {
    return this.#inputsOf(callback?.kind === "function" ? callback.call([argument]) : callback);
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

  #inputsOf(value: Value | undefined): Input[] {
    if (value?.kind === "data") return [...value.inputs];
    if (value?.kind === "list") return value.items.flatMap((item) => this.#inputsOf(item));
    if (value?.kind === "record") return value.names.flatMap((name) => this.#inputsOf(value.field(name)));
    if (value?.kind === "function") return this.apply(value, CONSTANT);
    const isSource = value?.kind === "file" || value?.kind === "foreign" || value?.kind === "database";
    return value?.kind === "table" || isSource ? [...this.table(value).rows] : [];
  }

  #computed(values: readonly Value[]): Value {
    return {
      kind: "data",
      inputs: distinct(
        usedAs(
          "TRANSFORMATION",
          values.flatMap((value) => this.#inputsOf(value)),
        ),
      ),
    };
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
        return this.#choose(of(code.test), code.branches.map(of));
      case "field":
        return this.#field(of(code.of), code.name);
      case "project": {
        const table = this.table(of(code.of));
        return onlyColumns(table, new Map(code.names.map((name) => [name, this.column(table, name)])));
      }
      case "item": {
        const [list, key] = [of(code.of), of(code.key)];
        if (list.kind === "table" && key.kind === "record")
          for (const name of key.names) this.column(list, name);
        return navigate(list, key) ?? (list.kind === "list" ? this.#computed([list, key]) : list);
      }
      case "combine":
        return this.#combine(code.operators, code.parts.map(of));
      case "call": {
        const [callee, args] = [of(code.callee), code.args.map(of)];
        const { code: text, at } = scope.query;
        const lines = text.slice(0, code.offset).split("\n");
        this.#at = { ...at, line: at.line + lines.length - 1, column: (lines.at(-1)?.length ?? 0) + 1 };
        if (callee.kind === "function") return callee.call(args);
        if (callee.kind === "database") return this.#native(callee, args[0]);
        return callee.kind === "library"
          ? this.#call(callee.name, args)
          : this.#unknownStep("A function", [callee, ...args]);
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
      return this.#computed(args.filter(({ kind }) => kind !== "function"));
    this.#calls++;
    const find = (name: string): Value | undefined =>
      parameters.includes(name) ? (args[parameters.indexOf(name)] ?? CONSTANT) : outer.find(name);
    const value = this.#evaluate(body, { query: outer.query, find });
    this.#calls--;
    return value;
  }

  #choose(test: Value, branches: readonly Value[]): Value {
    if (branches.some(({ kind }) => kind === "table"))
      return combined(branches.map((branch) => this.table(branch)));
    const condition = usedAs("CONDITIONAL", this.#inputsOf(test));
    const usesData =
      condition.length > 0 || branches.some((branch) => branch.kind === "data" && branch.inputs.length > 0);
    const setting = usesData ? undefined : chosenSetting(test, branches);
    return setting ?? { kind: "data", inputs: [...condition, ...this.#inputsOf(this.#computed(branches))] };
  }

  #field(value: Value, name: string): Value {
    if (value.kind === "record") return value.field(name) ?? CONSTANT;
    if (
      value.kind === "foreign" ||
      ((value.kind === "database" || value.kind === "file") && /^(?:Data|Content)$/.test(name))
    )
      return value;
    if (value.kind === "data") return this.#computed([value]);
    const table = this.table(value);
    return table.nested.get(name) ?? { kind: "data", inputs: this.column(table, name) };
  }

  #combine(operators: readonly string[], parts: readonly Value[]): Value {
    const [first] = parts;
    if (first && first.kind !== "data" && operators.every((each) => each === "try" || each === "otherwise"))
      return first;
    if (operators.length === 0 || operators.some((each) => each !== "&"))
      return comparison(operators, parts) ?? this.#computed(parts);
    if (parts.some(({ kind }) => kind === "table")) return combined(parts.map((part) => this.table(part)));
    if (parts.every(({ kind }) => kind === "list")) return { kind: "list", items: parts.flatMap(itemsIn) };
    const computed = this.#computed(parts);
    const isText = parts.some(textIn) && this.#inputsOf(computed).length === 0;
    return isText ? textOf(parts) : computed;
  }

  #call(name: string, args: readonly Value[]): Value {
    const [first, ...rest] = args;
    const opened = connect(name, args);
    if (opened)
      return opened.query && opened.query !== CONSTANT
        ? this.#native(opened.source, opened.query)
        : opened.source;
    if (name === "Value.NativeQuery" && first) return this.#native(first, rest[0]);
    if (name === "Table.Combine" && first?.kind === "list")
      return combined(first.items.map((item) => this.table(item)));
    const usesData = args.flatMap(itemsIn).some((arg) => arg.kind === "data" && arg.inputs.length > 0);
    const text = usesData ? undefined : textFunction(name, args);
    if (text) return text;
    if (name === "List.Buffer" && first) return first;
    if (name === "Table.Column" || name === "Record.Field") {
      const field = textIn(rest[0]);
      if (first && field !== undefined) return this.#field(first, field);
    }
    if (/^Table\.(?:RowCount|IsEmpty|ColumnNames)$/.test(name)) return this.#computed(args);
    const step = name.startsWith("Table.") ? STEPS.get(name.slice("Table.".length)) : undefined;
    const result = step?.(this.table(first), rest, this);
    if (result) return result;
    if (!isPure(name)) return { kind: "foreign", connector: name };
    if (/^(?:Table\.From|Record\.ToTable)/.test(name) && first?.kind === "file") return first;
    return this.#unknownStep(name, args);
  }

  #unknownStep(name: string, args: readonly Value[]): Value {
    const tables = args.flatMap((arg) =>
      /^(?:table|database|file|foreign)$/.test(arg.kind) ? [this.table(arg)] : [],
    );
    const sources = tables.flatMap(sourcesOf);
    if (tables.length === 0) return this.#computed(args);
    if (sources.length > 0) {
      const message = `${name} in ${this.asset.name.name} is not traced, so each column after it may come from any before it.`;
      this.asset.unresolved(
        sources,
        message,
        "Name the columns outright, or move the step into SQL.",
        this.#at,
      );
    }
    const whole = combined(tables);
    return derived(whole, {
      column: (column) => (whole.named.has(column) ? doubted(whole.column(column)) : []),
      open: true,
    });
  }

  #native(source: Value, query: Value | undefined): Table {
    const text = textIn(query);
    if (text === undefined)
      return this.table({ kind: "foreign", connector: "a query that is built when it runs" });
    const { address, path } =
      source.kind === "database" ? source : { address: { driver: "power-query" }, path: [] };
    const connection = connectionTo(
      { ...address, database: path[0] ?? address.database },
      this.bench.settings,
    );
    return storedTable(this.bench.native({ text, connection }, this.#at));
  }
}
