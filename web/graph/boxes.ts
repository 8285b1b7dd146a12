import { unique } from "../../src/model/knowledge/collections.js";
import { count } from "../../src/report/words.js";
import type { Table } from "./diagram.js";
import type { Fold } from "./fold.js";

/** `null` is the table's rows. */
export type Column = string | null;

export interface Row {
  readonly column: Column;
  readonly label: string;
  /** A line meets it. */
  readonly used: boolean;
  readonly lit: boolean;
  readonly chosen: boolean;
}

export interface Box {
  readonly id: string;
  readonly title: string;
  readonly subtitle: string;
  readonly rows: readonly Row[];
  /** Columns that did not fit. */
  readonly overflow: number;
  readonly dim: boolean;
  readonly root?: boolean;
  readonly open?: boolean;
  /** It is made from its own earlier rows. */
  readonly loops?: boolean;
  /** One with neither of these is a job. */
  readonly table?: Table;
  readonly fold?: Fold;
}

export type Opening = "some" | "all";
/** What is known of the columns that lines meet, or that were chosen. */
export type Marks = ReadonlyMap<Column, { readonly lit: boolean; readonly chosen: boolean }>;

const MOST_ROWS = { closed: 5, some: 14, all: Number.POSITIVE_INFINITY } as const;

export function columnLabel(column: Column): string {
  return column === null ? "its rows" : column === "*" ? "unknown columns" : column;
}

/** The last part of a name, and what comes before it. */
export function splitName(name: string | null): [title: string, qualifier: string] {
  if (name === null) return ["Result", ""];
  const cut = name.includes("/") ? name.replace(/\/+$/, "").lastIndexOf("/") : name.lastIndexOf(".");
  return cut > 0 ? [name.slice(cut + 1), name.slice(0, cut)] : [name, ""];
}

/** A closed table shows only its marked columns. */
export function tableBox(table: Table, marks: Marks, opening: Opening | undefined): Omit<Box, "dim"> {
  const columns = unique([
    ...table.columns.filter((column) => opening || marks.has(column)),
    ...marks.keys(),
  ]);
  const all = columns
    .sort((a, b) => Number(a === null) - Number(b === null))
    .map((column): Row => {
      const { lit = false, chosen = false } = marks.get(column) ?? {};
      return { column, label: columnLabel(column), used: marks.has(column), lit, chosen };
    });
  const weight = ({ chosen, lit, used }: Row): number => Number(chosen) * 4 + Number(lit) * 2 + Number(used);
  const most = MOST_ROWS[opening ?? "closed"];
  const kept = new Set(
    all.length > most + 1 ? all.toSorted((a, b) => weight(b) - weight(a)).slice(0, most) : all,
  );
  const [title, qualifier] = splitName(table.named.dataset);
  return {
    id: table.id,
    table,
    title,
    subtitle: qualifier || table.kind,
    rows: all.filter((row) => kept.has(row)),
    overflow: all.length - kept.size,
    open: opening !== undefined,
  };
}

export function foldBox(fold: Fold, dim: boolean): Box {
  const { id, side, members, unlisted } = fold;
  const critical = members.filter(({ tier }) => tier === "critical").length;
  const amount = count(members.length + unlisted, side === "downstream" ? "consumer" : "source");
  const title = `+${amount}${critical > 0 ? `, ${critical} critical` : ""}`;
  return { id, fold, title, subtitle: "", rows: [], overflow: 0, dim };
}
