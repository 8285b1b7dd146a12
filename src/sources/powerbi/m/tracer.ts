import type { QualifiedName } from "../../../model/dataset.js";
import type { Place } from "../../../model/lineage.js";
import { PLATFORMS } from "../../../model/platform.js";
import type { Asset, EmbeddedSql } from "../../bi/asset.js";
import { connectionTo, fileAt, tableAt } from "../../bi/connection.js";
import { distinct, doubted, type Input, usedAs } from "../../bi/flow.js";
import type { SourceSettings } from "../../config/types.js";
import { connect, isPure, UNKNOWN_TEXT } from "./connectors.js";
import { combined, type StepContext } from "./step-kinds.js";
import { STEPS } from "./steps.js";
import { chosenSetting, comparison, textFunction, textOf } from "./texts.js";
import {
  CONSTANT,
  derived,
  EMPTY_TABLE,
  itemsIn,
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

export const DECLARE = "Declare what it reads under `edges` in knockon.yml.";

/** What M's operators and library functions do to lineage. `asset` gets the reads and the gaps. */
export class Tracer implements StepContext {
  /** The call that is being traced. */
  at: Place;

  constructor(
    private readonly bench: Workbench,
    private readonly asset: Asset,
  ) {
    this.at = asset.heading.at;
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
      this.asset.unresolved([], `The query of ${this.asset.name.name} ${what}.`, DECLARE, this.at);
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
    const inputs = table.column(name).map((input) => ({ ...input, at: input.at ?? this.at }));
    this.asset.names(inputs);
    return inputs;
  }

  apply(callback: Value | undefined, argument: Value): Input[] {
    return this.#inputsOf(callback?.kind === "function" ? callback.call([argument]) : callback);
  }

  #inputsOf(value: Value | undefined): Input[] {
    if (value?.kind === "data") return [...value.inputs];
    if (value?.kind === "list") return value.items.flatMap((item) => this.#inputsOf(item));
    if (value?.kind === "record") return value.names.flatMap((name) => this.#inputsOf(value.field(name)));
    if (value?.kind === "function") return this.apply(value, CONSTANT);
    const isSource = value?.kind === "file" || value?.kind === "foreign" || value?.kind === "database";
    return value?.kind === "table" || isSource ? [...this.table(value).rows] : [];
  }

  computed(values: readonly Value[]): Value {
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

  choose(test: Value, branches: readonly Value[]): Value {
    if (branches.some(({ kind }) => kind === "table"))
      return combined(branches.map((branch) => this.table(branch)));
    const condition = usedAs("CONDITIONAL", this.#inputsOf(test));
    const usesData =
      condition.length > 0 || branches.some((branch) => branch.kind === "data" && branch.inputs.length > 0);
    const setting = usesData ? undefined : chosenSetting(test, branches);
    return setting ?? { kind: "data", inputs: [...condition, ...this.#inputsOf(this.computed(branches))] };
  }

  field(value: Value, name: string): Value {
    if (value.kind === "record") return value.field(name) ?? CONSTANT;
    if (
      value.kind === "foreign" ||
      ((value.kind === "database" || value.kind === "file") && /^(?:Data|Content)$/.test(name))
    )
      return value;
    if (value.kind === "data") return this.computed([value]);
    const table = this.table(value);
    return table.nested.get(name) ?? { kind: "data", inputs: this.column(table, name) };
  }

  combine(operators: readonly string[], parts: readonly Value[]): Value {
    const [first] = parts;
    if (first && first.kind !== "data" && operators.every((each) => each === "try" || each === "otherwise"))
      return first;
    if (operators.length === 0 || operators.some((each) => each !== "&"))
      return comparison(operators, parts) ?? this.computed(parts);
    if (parts.some(({ kind }) => kind === "table")) return combined(parts.map((part) => this.table(part)));
    if (parts.every(({ kind }) => kind === "list")) return { kind: "list", items: parts.flatMap(itemsIn) };
    const computed = this.computed(parts);
    const isText = parts.some(textIn) && this.#inputsOf(computed).length === 0;
    return isText ? textOf(parts) : computed;
  }

  call(name: string, args: readonly Value[]): Value {
    const [first, ...rest] = args;
    const opened = connect(name, args);
    if (opened)
      return opened.query && opened.query !== CONSTANT
        ? this.native(opened.source, opened.query)
        : opened.source;
    if (name === "Value.NativeQuery" && first) return this.native(first, rest[0]);
    if (name === "Table.Combine" && first?.kind === "list")
      return combined(first.items.map((item) => this.table(item)));
    const usesData = args.flatMap(itemsIn).some((arg) => arg.kind === "data" && arg.inputs.length > 0);
    const text = usesData ? undefined : textFunction(name, args);
    if (text) return text;
    if (name === "List.Buffer" && first) return first;
    if (name === "Table.Column" || name === "Record.Field") {
      const field = textIn(rest[0]);
      if (first && field !== undefined) return this.field(first, field);
    }
    if (/^Table\.(?:RowCount|IsEmpty|ColumnNames)$/.test(name)) return this.computed(args);
    const step = name.startsWith("Table.") ? STEPS.get(name.slice("Table.".length)) : undefined;
    const result = step?.(this.table(first), rest, this);
    if (result) return result;
    if (!isPure(name)) return { kind: "foreign", connector: name };
    if (/^(?:Table\.From|Record\.ToTable)/.test(name) && first?.kind === "file") return first;
    return this.unknownStep(name, args);
  }

  unknownStep(name: string, args: readonly Value[]): Value {
    const tables = args.flatMap((arg) =>
      /^(?:table|database|file|foreign)$/.test(arg.kind) ? [this.table(arg)] : [],
    );
    const sources = tables.flatMap(sourcesOf);
    if (tables.length === 0) return this.computed(args);
    if (sources.length > 0) {
      const message = `${name} in ${this.asset.name.name} is not traced, so each column after it may come from any before it.`;
      this.asset.unresolved(
        sources,
        message,
        "Name the columns outright, or move the step into SQL.",
        this.at,
      );
    }
    const whole = combined(tables);
    return derived(whole, {
      column: (column) => (whole.named.has(column) ? doubted(whole.column(column)) : []),
      open: true,
    });
  }

  native(source: Value, query: Value | undefined): Table {
    const text = textIn(query);
    if (text === undefined)
      return this.table({ kind: "foreign", connector: "a query that is built when it runs" });
    const { address, path } =
      source.kind === "database" ? source : { address: { driver: "power-query" }, path: [] };
    const connection = connectionTo(
      { ...address, database: path[0] ?? address.database },
      this.bench.settings,
    );
    return storedTable(this.bench.native({ text, connection }, this.at));
  }
}
