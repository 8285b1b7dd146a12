import type { QualifiedName } from "../../model/dataset.js";
import { groupBy, reachable, unique } from "../../model/knowledge/collections.js";
import { copyOf, type Input, rowsOf, usedAs } from "../bi/flow.js";
import { type FormulaLanguage, mentionsIn } from "../bi/formula.js";
import { type Join, joinPath } from "../bi/joins.js";
import { type Item, itemsOf, propertyOf, unquoted } from "./tmdl.js";

export const NAMESPACE = "powerbi";

const AGGREGATES =
  /^(?:(?:SUM|AVERAGE|MIN|MAX|COUNT|PRODUCT|MEDIAN|GEOMEAN|CONCATENATE(?=X)|RANK)A?X?|COUNTROWS|COUNTBLANK|\w*DISTINCTCOUNT\w*|(?:STDEV|VAR|PERCENTILE)X?\.\w+)$/;
const DAX: FormulaLanguage = {
  tokens:
    /\/\/.*|--.*|\/\*[\s\S]*?\*\/|"(?:[^"]|"")*"|(?:'(?:[^']|'')*'\s*|[\p{L}_][\p{L}\p{N}_]*)?\[(?:[^\]]|\]\])*\](?:\.\[[^\]]*\])?|'(?:[^']|'')*'|[\p{L}_][\p{L}\p{N}_.]*|[(),]/gu,
  roleIn(call, argument) {
    if (argument < 0) return undefined;
    if (/^(?:CALCULATE(?:TABLE)?|FILTER|TOTAL[YQM]TD|LOOKUPVALUE)$/.test(call) && argument > 0)
      return "FILTER";
    if (/^(?:IF|SWITCH)$/.test(call) && argument === 0) return "CONDITIONAL";
    return AGGREGATES.test(call) ? "AGGREGATION" : undefined;
  },
};

interface Relationship extends Join {
  readonly keys: readonly Input[];
  readonly at: Item["at"];
}

export interface DaxInput extends Input {
  /** The new column that it goes into, in a calculated table. */
  readonly named?: string | undefined;
}

/** A semantic model. Its names match in any letter case. Tables are told by the names of their datasets. */
export class Model {
  readonly tables: readonly Item[];
  readonly relationships: readonly Relationship[];
  readonly #tables = new Map<string, Item>();
  readonly #fields = new Map<string, Item>();
  readonly #measures = new Map<string, Item>();

  constructor(
    readonly name: string,
    readonly items: readonly Item[],
    /** Empty for a model that we know only by name. */
    private readonly namespace = NAMESPACE,
  ) {
    // A table may be declared in parts, in several files.
    const parts = groupBy(itemsOf({ children: [...items] }, "table"), (table) => table.name.toLowerCase());
    this.tables = [...parts.values()].flatMap((all) =>
      all[0] ? [{ ...all[0], children: all.flatMap(({ children }) => children) }] : [],
    );
    for (const table of this.tables) {
      this.#tables.set(table.name.toLowerCase(), table);
      for (const field of [...itemsOf(table, "column"), ...itemsOf(table, "measure")]) {
        this.#fields.set(this.#keyOf(this.dataset(table.name), field.name), field);
        if (field.type === "measure") this.#measures.set(field.name.toLowerCase(), table);
      }
    }
    this.relationships = itemsOf({ children: [...items] }, "relationship").flatMap((item) => {
      const keys = ["fromColumn", "toColumn"].flatMap((end) => {
        const [, table = "", column = ""] =
          /^('(?:[^']|'')*'|[^.]*)\.(.*)$/s.exec(propertyOf(item, end) ?? "") ?? [];
        return table ? [this.field(unquoted(table), unquoted(column))] : [];
      });
      const [many, one] = keys.map(({ table }) => table.name);
      if (!many || !one || propertyOf(item, "isActive") === "false") return [];
      const join = { from: many, to: one, keys, at: item.at };
      return propertyOf(item, "crossFilteringBehavior") === "bothDirections"
        ? [join, { ...join, from: one, to: many }]
        : [join];
    });
  }

  dataset(table: string, kind = "table"): QualifiedName {
    return { namespace: this.namespace, name: `${this.name}.${kind}:${this.table(table)?.name ?? table}` };
  }

  table(name: string): Item | undefined {
    return this.#tables.get(name.toLowerCase());
  }

  field(table: string, name: string): Input {
    const dataset = this.dataset(table);
    return copyOf(dataset, columnName(this.#fields.get(this.#keyOf(dataset, name))?.name ?? name));
  }

  has(table: string, name: string): boolean {
    return this.#fields.has(this.#keyOf(this.dataset(table), name));
  }

  /** `home` is the table that the formula belongs to. */
  inputsOfDax(formula: string, home: string): DaxInput[] {
    const mentions = mentionsIn(formula, DAX).map((mention) => {
      const [, table = "", field] =
        /^('(?:[^']|'')*'|[^[]*)\s*(?:\[((?:[^\]]|\]\])*)\])?/s.exec(mention.text) ?? [];
      return { ...mention, table: unquoted(table), field: field?.replaceAll("]]", "]") };
    });
    const named = unique(mentions.flatMap(({ table }) => this.table(table)?.name ?? []));
    return mentions.flatMap(({ table, field, role, counted, named: into }) => {
      if (field === undefined) return this.table(table) ? [rowsOf(this.dataset(table))] : [];
      let owners = [table];
      if (!this.table(table) && !(table && this.tables.length === 0)) {
        // A bare name is a measure, or a column of a table that is being iterated, or one that the formula makes.
        const measured = this.#measures.get(field.toLowerCase());
        owners = measured
          ? [measured.name]
          : unique([home, ...named]).filter((each) => this.has(each, field));
      }
      const inputs = usedAs(
        role,
        owners.map((owner) => this.field(owner, field)),
        counted,
      );
      const rows = role === "AGGREGATION" ? inputs.map((input) => rowsOf(input.table)) : [];
      return [...inputs, ...rows].map((input) => ({
        ...input,
        named: into,
        possible: owners.length > 1 || undefined,
      }));
    });
  }

  /** The tables that these fields need, through any number of measures. */
  tablesBehind(inputs: readonly Input[]): QualifiedName[] {
    const byKey = new Map<string, Input>();
    const keysOf = (found: readonly Input[]): string[] =>
      found.map((input) => {
        const key = this.#keyOf(input.table, input.column ?? "");
        byKey.set(key, input);
        return key;
      });
    reachable(keysOf(inputs), (key) => {
      const home = byKey.get(key)?.table.name.slice(`${this.name}.table:`.length) ?? "";
      return keysOf(this.inputsOfDax(this.#fields.get(key)?.value ?? "", home));
    });
    return [...new Map([...byKey.values()].map(({ table }) => [table.name, table])).values()];
  }

  /** The keys of the relationships through which these tables filter each other. */
  keysBetween(tables: readonly QualifiedName[]): Input[] {
    const names = unique(tables.map(({ name }) => name));
    const paths = names.flatMap((from) =>
      names.flatMap((to) => joinPath(this.relationships, from, to) ?? []),
    );
    return unique(paths).flatMap(({ keys }) => usedAs("JOIN", keys));
  }

  #keyOf(table: QualifiedName, field: string): string {
    return `${table.name}\0${columnName(field)}`.toLowerCase();
  }
}

/** A dot would make it a field of another column. */
export function columnName(name: string): string {
  return name.replaceAll(".", " ");
}
