import type { TableSchema } from "../../model/dataset.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { Column, type Key, type Label, NO_COLUMNS, OPEN, Relation } from "./relation.js";
import type { Dataset } from "./source.js";

// Below this, a native scan of the names is quicker than building an index.
const INDEXED_FROM = 100;

/** A stored table's columns. Most queries name few of them, so each is made only when it is asked for. */
export class StoredRelation extends Relation {
  private readonly declared: TableSchema["columns"];
  private readonly names: readonly string[];
  private readonly lowered: readonly string[];
  private readonly positions: ReadonlyMap<string, number> | undefined;
  private readonly made: (Column | undefined)[];
  private readonly unknown: readonly Column[];
  private everyColumn: readonly Column[] | undefined = undefined;

  constructor(
    private readonly dataset: Dataset,
    schema: TableSchema | undefined,
    namedKeys: readonly (readonly string[])[],
  ) {
    const keys: Key[] = [];
    super(NO_COLUMNS, dataset.rows.flow, keys, dataset.origin);
    this.declared = schema?.columns ?? [];
    this.names = this.declared.map((column) => column.name);
    const joined = this.names.join("\n");
    const isLower = joined === joined.toLowerCase();
    this.lowered = isLower ? this.names : this.names.map((name) => name.toLowerCase());
    this.positions =
      this.names.length < INDEXED_FROM
        ? undefined
        : new Map(this.lowered.map((key, position) => [key, position]));
    this.made = new Array(this.names.length);

    dataset.partial = schema?.partial === true && this.names.length > 0;
    const rest = dataset.partial || this.names.length === 0 ? dataset.column(ANY_COLUMN) : undefined;
    this.unknown = rest ? [new Column(OPEN, rest.flow, rest)] : NO_COLUMNS;
    for (const key of namedKeys) {
      keys.push(
        key.map((name) => (this.find({ name, key: name.toLowerCase() }) ?? dataset.column(name)).flow.hash),
      );
    }
  }

  override get columns(): readonly Column[] {
    // BigQuery's catalogs list each field of a struct as if it were a column.
    const isField = (name: string): boolean =>
      name.includes(".") && this.names.includes(name.slice(0, name.indexOf(".")));
    this.everyColumn ??= this.names
      .map((_, position) => this.columnAt(position))
      .filter((column) => !isField(column.name))
      .concat(this.unknown);
    return this.everyColumn;
  }

  override get open(): readonly Column[] {
    return this.unknown;
  }

  override find({ name, key }: Label): Column | undefined {
    const position = this.positions ? (this.positions.get(key) ?? -1) : this.lowered.indexOf(key);
    if (position < 0) return undefined;
    const exact = this.names[position] === name ? position : this.names.indexOf(name);
    return this.columnAt(exact < 0 ? position : exact);
  }

  private columnAt(position: number): Column {
    let column = this.made[position];
    if (!column) {
      const label = { name: this.names[position] ?? "", key: this.lowered[position] ?? "" };
      const source = this.dataset.column(label.name);
      source.type = this.declared[position]?.type;
      column = new Column(label, source.flow, source, source.type);
      this.made[position] = column;
    }
    return column;
  }
}
