import type { TableSchema } from "../../model/dataset.js";
import { columnOf } from "../flow/fields.js";
import { anyOf, computed, type Flow, NOTHING, Role } from "../flow/flow.js";
import { Column, type Key, type Label, labelOf, NO_KEYS, OPEN, Relation } from "../flow/relation.js";
import type { Span } from "../tree/expression.js";
import { Cell } from "./control.js";
import { Needs } from "./needs.js";
import type { ScriptState } from "./state.js";
import {
  alteredSchema,
  type Change,
  type ColumnChange,
  type Definition,
  namesKept,
  type Table,
} from "./table.js";

interface Slot {
  /** Its name, type and `via`; the cell has its value. */
  column: Column;
  readonly cell: Cell;
}

/** A table that ends with the script, so lineage is traced through it. */
export class TemporaryTable implements Table {
  definition: Definition | undefined = undefined;
  schema: TableSchema | undefined = undefined;
  /** Otherwise it is a plain table that the script drops or renames again. */
  declaredTemporary = true;
  private slots = new Map<string, Slot>();
  private readonly rows = new Cell({ flow: NOTHING });
  private readonly origin: bigint;

  constructor(
    private readonly script: ScriptState,
    readonly name: string,
  ) {
    this.origin = script.newOrigin();
  }

  read(): Relation {
    const { control, needs } = this.script;
    const rows = control.read(this.rows);
    if (rows.needs) needs.after.add(rows.needs);
    const columns = [...this.slots.values()].map(({ column, cell }) =>
      column.withFlow(control.read(cell).flow),
    );
    return new Relation(columns, rows.flow, this.keysOf(columns), this.origin);
  }

  readAsTarget(): Relation {
    const { columns, keys, origins } = this.read();
    return new Relation(columns, NOTHING, keys, origins);
  }

  contents(): Relation {
    return this.read();
  }

  target(label: Label, span: Span): Label {
    const { column } = this.slotFor(label);
    if (column.via) this.script.noteRead(column.via, span, true);
    return column;
  }

  columnsFromStars(): Column[] {
    return [...this.slots.values()].map((slot) => slot.column);
  }

  mention(name: string, span: Span): void {
    this.target(labelOf(name), span);
    this.write({ columns: [], span });
  }

  define(definition: Definition): void {
    const { control } = this.script;
    // Two arms of a branch may each create it, and then it has the columns of either.
    const earlier = this.slots;
    this.slots = control.conditional ? new Map(earlier) : new Map();
    this.definition = definition;
    this.schema = definition.schema;
    const labels = definition.schema.columns.map(
      ({ name, type }) => new Column(labelOf(name), NOTHING, undefined, type),
    );
    if (definition.schema.partial || labels.length === 0) labels.push(new Column(OPEN, NOTHING));
    for (const column of labels) {
      this.slots.set(column.key, {
        column,
        cell: earlier.get(column.key)?.cell ?? new Cell({ flow: NOTHING }),
      });
    }
    this.truncate();
  }

  write({ columns, rows, replaces }: Change): void {
    const { control, needs } = this.script;
    if (replaces === "everything") this.truncate();
    else if (this.definition?.inferredKeys) this.definition = { ...this.definition, inferredKeys: undefined };

    for (const column of columns) {
      if (column.open && replaces !== "everything") {
        for (const slot of this.slots.values()) {
          if (!slot.column.open) this.add(slot.cell, columnOf(column, slot.column).flow, false);
        }
        if (!this.slots.has(OPEN.key)) continue;
      }
      const slot = this.slotFor(column);
      if (replaces === "everything" && (column.via || column.open)) slot.column = column;
      this.add(slot.cell, column.flow, replaces === "columns");
    }
    const before = control.read(this.rows);
    const flow =
      rows && before.flow !== NOTHING ? computed(Role.rows, "and then", [before.flow, rows]) : rows;
    control.write(this.rows, { flow: flow ?? before.flow, needs: Needs.allOf([before.needs, needs]) });
  }

  alter(change: ColumnChange, span: Span): void {
    this.schema &&= alteredSchema(this.schema, change);
    if (change.action === "addColumn") this.slotFor(labelOf(change.column.name), true);
    for (const name of namesKept(change)) this.mention(name, span);
    if (change.action !== "dropColumn" && change.action !== "renameColumn") return;
    const label = this.target(labelOf(change.column), span);
    if (this.definition) this.definition = { ...this.definition, inferredKeys: undefined };
    const renamed = change.action === "renameColumn" ? new Column(labelOf(change.to), NOTHING) : undefined;
    this.slots = new Map(
      [...this.slots].flatMap(([key, slot]): [string, Slot][] => {
        if (key !== label.key) return [[key, slot]];
        return renamed ? [[renamed.key, { column: renamed, cell: slot.cell }]] : [];
      }),
    );
    this.write({ columns: [], span });
  }

  truncate(): void {
    const { control } = this.script;
    for (const { cell } of this.slots.values()) control.write(cell, { flow: NOTHING });
    control.write(this.rows, { flow: NOTHING });
  }

  private add(cell: Cell, flow: Flow, replaces: boolean): void {
    const { control } = this.script;
    const before = replaces ? NOTHING : control.read(cell).flow;
    control.write(cell, { flow: before === NOTHING ? flow : anyOf([before, flow]) });
  }

  /** A name that it is not known to have is taken out of its unknown columns, if it has those. */
  private slotFor(label: Label, isNew = false): Slot {
    let slot = this.slots.get(label.key);
    if (slot) return slot;
    const open = this.slots.get(OPEN.key);
    let column = new Column(label, NOTHING);
    if (open && !isNew) {
      column = columnOf(open.column.withFlow(this.script.control.read(open.cell).flow), label);
      open.column = open.column.without([label]);
    }
    slot = { column, cell: new Cell({ flow: column.flow }) };
    this.slots.set(label.key, slot);
    return slot;
  }

  private keysOf(columns: readonly Column[]): readonly Key[] {
    const named = [...(this.schema?.uniqueKeys ?? []), ...(this.definition?.inferredKeys ?? [])];
    if (named.length === 0) return NO_KEYS;
    const hashes = new Map(columns.map((column) => [column.key, column.flow.hash]));
    return named.map((key) => key.map((name) => hashes.get(name.toLowerCase()) ?? Number.NaN));
  }
}
