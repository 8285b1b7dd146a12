import { ensure, groupBy } from "../../src/model/knowledge/collections.js";
import type { Edge } from "../../src/model/lineage.js";
import { shortener } from "../../src/report/words.js";
import { type Box, type Column, foldBox, type Marks, type Opening, tableBox } from "./boxes.js";
import { type Diagram, edgeKey, isExact, type Table, type Tie } from "./diagram.js";
import { fold } from "./fold.js";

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

export interface Scene {
  readonly boxes: readonly Box[];
  readonly lines: readonly Line[];
}

export interface Focus {
  /** Keys of the edges on the path. With these, all else is dimmed. */
  readonly lit?: ReadonlySet<string>;
  readonly chosen?: readonly { readonly table: string; readonly column: Column }[];
  readonly pinned?: ReadonlySet<string>;
  readonly jobs?: boolean;
}

export interface Unfolding {
  readonly opened: ReadonlyMap<string, Opening>;
  readonly revealed: ReadonlyMap<string, number>;
}

export function sceneOf(diagram: Diagram, focus: Focus, { opened, revealed }: Unfolding): Scene {
  const { shown, folds } = fold(diagram, focus.pinned ?? new Set(), revealed);
  const isShown = new Set(shown.map(({ id }) => id));
  const ties = diagram.ties.filter(({ from, to }) => isShown.has(from) || isShown.has(to));
  const hasPath = focus.lit !== undefined;
  const isLit = (edge: Edge): boolean => focus.lit?.has(edgeKey(edge)) ?? false;
  const marks = marksOf(ties, focus, isLit);
  const shorten = shortener(shown.map(({ named }) => named.dataset));

  const boxes = new Map<string, Box>();
  for (const table of shown) {
    const box = tableBox(table, marks.get(table.id) ?? new Map(), opened.get(table.id));
    boxes.set(table.id, {
      ...box,
      // A badge takes the place of the qualifier, so the title alone must tell the table apart.
      title: (table.badge && shorten({ dataset: table.named.dataset, column: null }).dataset) || box.title,
      root: diagram.roots.includes(table.id),
      loops: ties.some(({ from, to }) => from === table.id && to === table.id),
      dim: hasPath && !box.rows.some(({ lit }) => lit),
    });
  }
  const foldBoxes = folds.map((each) => foldBox(each, hasPath));
  for (const box of foldBoxes) for (const { id } of box.fold?.members ?? []) boxes.set(id, box);

  const lines = ties.flatMap((tie) => {
    const [from, to] = [boxes.get(tie.from), boxes.get(tie.to)];
    return from && to && from !== to ? linesOf(tie, from, to, isLit) : [];
  });
  for (const { id, side, parent } of folds.filter(({ members }) => members.length === 0)) {
    const [from, to] = side === "downstream" ? [parent.id, id] : [id, parent.id];
    lines.push({ from, to, direct: true, exact: true, lit: false });
  }
  const onPath = new Set(lines.flatMap(({ lit, from, to }) => (lit ? [from, to] : [])));
  const scene = {
    boxes: [
      ...shown.flatMap(({ id }) => boxes.get(id) ?? []),
      ...foldBoxes.map((box) => ({ ...box, dim: box.dim && !onPath.has(box.id) })),
    ],
    lines: merged(lines, hasPath),
  };
  return focus.jobs ? withJobs(scene, ties) : scene;
}

function marksOf(ties: readonly Tie[], focus: Focus, isLit: (edge: Edge) => boolean): Map<string, Marks> {
  const marks = new Map<string, Map<Column, { lit: boolean; chosen: boolean }>>();
  const mark = (table: string, column: Column, lit: boolean, chosen = false): void => {
    const own = ensure(
      ensure(marks, table, () => new Map()),
      column,
      () => ({ lit, chosen }),
    );
    own.lit ||= lit;
  };
  for (const { table, column } of focus.chosen ?? []) mark(table, column, focus.lit !== undefined, true);
  for (const { from, to, edges } of ties) {
    for (const edge of edges) {
      mark(from, edge.from.column, isLit(edge));
      mark(to, edge.to.column, isLit(edge));
    }
  }
  return marks;
}

type Strand = Omit<Line, "id" | "dim">;

function linesOf(tie: Tie, from: Box, to: Box, isLit: (edge: Edge) => boolean): Strand[] {
  const between = (edges: readonly Edge[]): Pick<Line, "from" | "to" | "ends"> => ({
    from: from.id,
    to: to.id,
    ends: from.table && to.table && { from: from.table, to: to.table, edges },
  });
  if (tie.edges.length === 0) return [{ ...between([]), direct: tie.direct, exact: tie.exact, lit: false }];
  const rowOf = ({ rows, table }: Box, column: Column): number | undefined => {
    const index = rows.findIndex((row) => row.column === column);
    return table && (index < 0 ? rows.length : index);
  };
  return tie.edges.map((edge) => ({
    ...between([edge]),
    fromRow: rowOf(from, edge.from.column),
    toRow: rowOf(to, edge.to.column),
    direct: edge.type === "DIRECT",
    exact: isExact(edge),
    lit: isLit(edge),
  }));
}

/** Strands with the same two ends are one line, in the style of the strongest. */
function merged(strands: readonly Strand[], hasPath: boolean): Line[] {
  const alike = groupBy(strands, ({ from, to, fromRow, toRow }) =>
    JSON.stringify([from, to, fromRow, toRow]),
  );
  const strength = ({ exact, direct }: Strand): number => Number(exact) * 2 + Number(direct);
  return [...alike].map(([id, group]) => {
    const strongest = group.reduce((best, strand) => (strength(strand) > strength(best) ? strand : best));
    const lit = group.some((strand) => strand.lit);
    const ends = strongest.ends && {
      ...strongest.ends,
      edges: group.flatMap((strand) => strand.ends?.edges ?? []),
    };
    return { ...strongest, id, lit, dim: hasPath && !lit, ends };
  });
}

/** Puts a table's jobs before it. Lines between tables go through them; lines between columns stay whole. */
function withJobs({ boxes, lines }: Scene, ties: readonly Tie[]): Scene {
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
