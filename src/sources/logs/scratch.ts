import { ensure, reachable } from "../../model/knowledge/collections.js";
import type { LoggedStatement, TableName } from "../../sql/logged/statements.js";
import type { Defaults } from "./journal.js";

/** Where a connection looks for names: its defaults, and the USE statements that have changed them. */
export interface Setting {
  readonly id: number;
  readonly defaults: Defaults;
  readonly uses: readonly LoggedStatement[];
  /** What both together give, in lower case. */
  readonly database?: string;
  readonly schema?: string;
}

/** A statement as it ran, after those that filled the scratch tables that it uses. */
export interface Step {
  readonly statement: LoggedStatement;
  readonly setting: Setting;
  readonly after: readonly Step[];
  /** Equal for steps with the same statement, setting and past. */
  readonly lineage: number;
  readonly row: number;
  readonly rank: number;
  /** A later statement has used what it wrote. */
  used: boolean;
}

/** A name with its defaults filled in, as far as they are known. */
export interface Address {
  readonly database?: string;
  readonly schema?: string;
  readonly table: string;
  readonly isBare: boolean;
}

/** A table that only carries data to another: a temporary one, dbt's, or one that is about to be swapped in. */
export interface Scratch {
  readonly address: Address;
  readonly temporary: boolean;
  readonly made: Step;
  last: Step;
  /** What has filled it, so that a loop adds nothing new. */
  fills?: Set<number>;
}

const TEMPORARY_SCHEMA = /^(pg_temp(_\d+)?|temp|tempdb|_session|_script\w*|global_temp|session)$/;
const DBT_SCRATCH = /__dbt_(tmp|backup|new_data\w*)$/;

export function addressOf(name: TableName, { database, schema }: Setting): Address {
  return {
    database: name.at(-3) ?? database,
    schema: name.at(-2) ?? schema,
    table: name.at(-1) ?? "",
    isBare: name.length === 1,
  };
}

export function isDbtScratch(name: TableName): boolean {
  return DBT_SCRATCH.test(name.at(-1) ?? "");
}

/** Its name alone shows that it does not last. */
export function isSurelyScratch(name: TableName): boolean {
  return (
    isDbtScratch(name) ||
    (name.at(-1) ?? "").startsWith("#") ||
    /^(pg_temp|_session|_script)/.test(name.at(-2) ?? "")
  );
}

export function mayBeOne(left: Address, right: Address): boolean {
  const agree = (a?: string, b?: string): boolean => a === undefined || b === undefined || a === b;
  return (
    left.table === right.table && agree(left.schema, right.schema) && agree(left.database, right.database)
  );
}

/** Things kept by the address of a table. */
export class ByAddress<Item extends { readonly address: Address }> {
  private readonly items = new Map<string, Item[]>();

  get size(): number {
    return this.items.size;
  }

  find(address: Address, matches: (own: Address, sought: Address) => boolean = mayBeOne): Item | undefined {
    return this.items.get(address.table)?.findLast((item) => matches(item.address, address));
  }

  add(item: Item): void {
    ensure(this.items, item.address.table, () => []).push(item);
  }

  remove(item: Item): void {
    const others = this.items.get(item.address.table)?.filter((each) => each !== item) ?? [];
    if (others.length > 0) this.items.set(item.address.table, others);
    else this.items.delete(item.address.table);
  }

  all(): Item[] {
    return [...this.items.values()].flat();
  }
}

/** A temporary table hides a lasting one only where the name leads to it. */
export function namesTemporary(own: Address, sought: Address): boolean {
  if (sought.isBare) return own.isBare || mayBeOne(own, sought);
  return TEMPORARY_SCHEMA.test(sought.schema ?? "") || (own.schema !== undefined && mayBeOne(own, sought));
}

/** The step and all that it rests on, in the order in which they ran. */
export function historyOf(step: Step): Step[] {
  return [...reachable([step], ({ after }) => after)].sort((a, b) => a.rank - b.rank);
}
