import type { DatasetKind } from "../../model/dataset.js";
import type { WriteMode } from "../../model/lineage.js";
import { anyOf, type Flow, rowsFrom } from "../flow/flow.js";
import { Column, flowsOf, Relation } from "../flow/relation.js";
import type { Span } from "../tree/expression.js";
import type { Needs } from "./needs.js";

/** All that a script, or one routine in it, has written to one dataset. */
export class Output {
  readonly columns = new Map<string, Column[]>();
  readonly rows: Flow[] = [];
  readonly needs = new Set<Needs>();
  mode: WriteMode = "append";

  constructor(
    readonly dataset: string | null,
    public kind: DatasetKind,
    readonly routine: string | undefined,
    readonly span: Span,
  ) {}

  add(columns: readonly Column[], rows: Flow | undefined, needs: Needs): void {
    for (const column of columns) {
      const earlier = this.columns.get(column.name);
      if (earlier) earlier.push(column);
      else this.columns.set(column.name, [column]);
    }
    if (rows) this.rows.push(rows);
    this.needs.add(needs);
  }

  /** A table keeps no order, so a final ORDER BY changes nothing in it. */
  get effectiveRows(): Flow[] {
    const keepsOrder = this.kind === "query" || this.kind === "file";
    return keepsOrder ? this.rows : this.rows.map((rows) => rows.unsorted ?? rows);
  }

  asRelation(): Relation {
    const columns = [...this.columns.values()].flatMap((writes) => {
      const [first] = writes;
      return first ? [new Column(first, anyOf(flowsOf(writes)), first.via, first.type, first.except)] : [];
    });
    return new Relation(columns, rowsFrom(this.rows));
  }
}
