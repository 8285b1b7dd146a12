import { ensure, groupBy, unique } from "../../src/model/knowledge/collections.js";
import type { Edge } from "../../src/model/lineage.js";
import { count } from "../../src/report/words.js";
import { type Diagram, edgeKey, isExact, type Table, type Tie } from "./diagram.js";
import { type Fold, fold } from "./fold.js";

/** `null` is the table's rows. */
export type Column = string | null;

export interface Row {
  readonly column: Column;
  readonly label: string;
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

export interface Line {
  readonly id: string;
  readonly from: string;
  readonly to: string;
  /** Absent at a box's heading. One past the last row is the overflow. */
  readonly fromRow?: number;
  readonly toRow?: number;
  readonly direct: boolean;
  readonly exact: boolean;
  readonly lit: boolean;
  readonly dim: boolean;
  /** What choosing it explains. A line to a fold has none. */
  readonly ends?: { readonly from: Table; readonly to: Table; readonly edges: readonly Edge[] };
}

export interface Focus {
  /** Keys of the edges on the path. With these, all else is dimmed. */
  readonly lit?: ReadonlySet<string>;
  readonly chosen?: readonly { readonly table: string; readonly column: Column }[];
  readonly pinned?: ReadonlySet<string>;
  readonly jobs?: boolean;
}

export interface Unfolding {
  readonly opened: ReadonlyMap<string, "some" | "all">;
  readonly revealed: ReadonlyMap<string, number>;
}

const MOST_ROWS = { closed: 5, some: 14, all: Number.POSITIVE_INFINITY } as const;

export function columnLabel(column: Column): string {
  return column === null ? "which rows it has" : column === "*" ? "unknown columns" : column;
}

/** The last part of a name, and what comes before it. */
export function splitName(name: string | null): [title: string, qualifier: string] {
  if (name === null) return ["Result", ""];
  const cut = name.includes("/") ? name.replace(/\/+$/, "").lastIndexOf("/") : name.lastIndexOf(".");
  return cut > 0 ? [name.slice(cut + 1), name.slice(0, cut)] : [name, ""];
}

export function sceneOf(
  diagram: Diagram,
  focus: Focus,
  unfolding: Unfolding,
): { boxes: Box[]; lines: Line[] } {
  const { shown, folds } = fold(diagram, focus.pinned ?? new Set(), unfolding.revealed);
  const foldOf = new Map(
    folds.flatMap(({ id, members }) => members.map((member) => [member.id, id] as const)),
  );
  const isShown = new Set(shown.map(({ id }) => id));
  const isLit = (edge: Edge): boolean => focus.lit?.has(edgeKey(edge)) ?? false;
  const ties = diagram.ties.filter(({ from, to }) => isShown.has(from) || isShown.has(to));

  const used = new Map<string, Map<Column, boolean>>();
  const mark = (table: string, column: Column, lit: boolean): void => {
    const columns = ensure(used, table, () => new Map());
    columns.set(column, lit || (columns.get(column) ?? false));
  };
  for (const { table, column } of focus.chosen ?? []) mark(table, column, focus.lit !== undefined);
  for (const { from, to, edges } of ties) {
    for (const edge of edges) {
      mark(from, edge.from.column, isLit(edge));
      mark(to, edge.to.column, isLit(edge));
    }
  }
  const tables = shown.map((table) => ({
    ...tableBox(table, used.get(table.id) ?? new Map(), focus, unfolding.opened.get(table.id)),
    root: diagram.roots.includes(table.id),
    loops: ties.some(({ from, to }) => from === table.id && to === table.id),
  }));
  const boxes = new Map<string, Box>(tables.map((box) => [box.id, box]));
  const lines = new Map<string, Line>();
  const draw = (line: Omit<Line, "id" | "dim">): void => {
    const id = JSON.stringify([line.from, line.to, line.fromRow, line.toRow]);
    const same = lines.get(id);
    const lit = line.lit || Boolean(same?.lit);
    const edges = [...(same?.ends?.edges ?? []), ...(line.ends?.edges ?? [])];
    lines.set(id, {
      ...{
        ...line,
        id,
        lit,
        dim: focus.lit !== undefined && !lit,
        ends: line.ends && { ...line.ends, edges },
      },
      ...{ direct: line.direct || Boolean(same?.direct), exact: line.exact || Boolean(same?.exact) },
    });
  };
  for (const tie of ties) {
    const [from, to] = [boxes.get(tie.from), boxes.get(tie.to)];
    if (from?.table && to?.table) {
      if (from !== to) for (const line of linesOf(tie, from, to, isLit)) draw(line);
      continue;
    }
    const [start, end] = [from?.id ?? foldOf.get(tie.from), to?.id ?? foldOf.get(tie.to)];
    if (start && end)
      draw({ from: start, to: end, direct: tie.direct, exact: tie.exact, lit: tie.edges.some(isLit) });
  }
  for (const each of folds) {
    const [from, to] = each.side === "downstream" ? [each.parent.id, each.id] : [each.id, each.parent.id];
    if (each.members.length === 0) draw({ from, to, direct: true, exact: true, lit: false });
    const isOnPath = [...lines.values()].some(
      (line) => line.lit && (line.from === each.id || line.to === each.id),
    );
    boxes.set(each.id, foldBox(each, focus.lit !== undefined && !isOnPath));
  }
  const scene = { boxes: [...boxes.values()], lines: [...lines.values()] };
  return focus.jobs ? withJobs(scene, ties) : scene;
}

function tableBox(table: Table, used: Map<Column, boolean>, focus: Focus, opened?: "some" | "all"): Box {
  const listed = unique<Column>([
    ...table.columns.filter((column) => opened || used.has(column)),
    ...used.keys(),
  ]);
  const isChosen = (column: Column): boolean =>
    focus.chosen?.some((each) => each.table === table.id && each.column === column) ?? false;
  const weight = (column: Column): number =>
    Number(isChosen(column)) * 4 + Number(used.get(column) ?? false) * 2 + Number(used.has(column));
  const most = MOST_ROWS[opened ?? "closed"];
  const kept = new Set(
    listed.length > most + 1 ? listed.toSorted((a, b) => weight(b) - weight(a)).slice(0, most) : listed,
  );
  const rows = listed
    .filter((column) => kept.has(column))
    .sort((a, b) => Number(a === null) - Number(b === null))
    .map((column) => ({
      column,
      label: columnLabel(column),
      lit: used.get(column) ?? false,
      chosen: isChosen(column),
    }));
  const [title, qualifier] = splitName(table.named.dataset);
  return {
    ...{ id: table.id, table, title, subtitle: qualifier || table.kind, rows, open: opened !== undefined },
    overflow: listed.length - rows.length,
    dim: focus.lit !== undefined && !rows.some(({ lit }) => lit),
  };
}

function foldBox(each: Fold, dim: boolean): Box {
  const critical = each.members.filter(({ tier }) => tier === "critical").length;
  const notes = [
    critical > 0 && `${critical} critical`,
    each.beyond > 0 && `${each.beyond}${each.unlisted ? "+" : ""} beyond`,
  ];
  const noun = each.side === "downstream" ? "more consumer" : "more source";
  const subtitle = notes.filter(Boolean).join(" · ") || "folded";
  return {
    id: each.id,
    fold: each,
    title: count(each.members.length + each.unlisted, noun),
    subtitle,
    rows: [],
    overflow: 0,
    dim,
  };
}

function linesOf(tie: Tie, from: Box, to: Box, isLit: (edge: Edge) => boolean): Omit<Line, "id" | "dim">[] {
  if (!from.table || !to.table) return [];
  const [ids, tables] = [
    { from: from.id, to: to.id },
    { from: from.table, to: to.table },
  ];
  if (tie.edges.length === 0)
    return [{ ...ids, direct: tie.direct, exact: tie.exact, lit: false, ends: { ...tables, edges: [] } }];
  const rowOf = ({ rows }: Box, column: Column): number =>
    (rows.findIndex((row) => row.column === column) + rows.length + 1) % (rows.length + 1);
  return tie.edges.map((edge) => ({
    ...{ ...ids, fromRow: rowOf(from, edge.from.column), toRow: rowOf(to, edge.to.column) },
    ...{
      direct: edge.type === "DIRECT",
      exact: isExact(edge),
      lit: isLit(edge),
      ends: { ...tables, edges: [edge] },
    },
  }));
}

/** Puts a table's jobs before it. Lines between tables go through them; lines between columns stay whole. */
function withJobs(
  { boxes, lines }: { boxes: Box[]; lines: Line[] },
  ties: readonly Tie[],
): { boxes: Box[]; lines: Line[] } {
  const tiesOf = groupBy(ties, ({ from, to }) => from + to);
  const jobs = new Map<string, Box>();
  const routed = new Map<string, Line>();
  for (const line of lines) {
    const names = (tiesOf.get(line.from + line.to) ?? []).flatMap((tie) => tie.jobs);
    if (names.length === 0 || line.fromRow !== undefined) routed.set(line.id, line);
    for (const name of names) {
      const id = `job${name}${line.to}`;
      const dim = line.dim && (jobs.get(id)?.dim ?? true);
      jobs.set(id, { id, title: name, subtitle: "", rows: [], overflow: 0, dim });
      const whole = { ...line, fromRow: undefined, toRow: undefined, lit: false };
      const ends = line.ends && { ...line.ends, edges: [] };
      routed.set(line.from + id, { ...whole, id: line.from + id, to: id, ends });
      routed.set(id, { ...whole, id, from: id, direct: true, exact: true, dim, ends: undefined });
    }
  }
  return { boxes: [...boxes, ...jobs.values()], lines: [...routed.values()] };
}
