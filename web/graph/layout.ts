import { Graph, layout } from "@dagrejs/dagre";
import { groupBy } from "../../src/model/knowledge/collections.js";
import type { Box } from "./boxes.js";
import type { Line, Scene } from "./scene.js";

/** In pixels. styles/graph.css gives the parts of a box the same heights. */
export const HEIGHTS = { heading: 52, pill: 30, row: 24 } as const;
const WIDTHS = {
  least: 148,
  twoBadges: 184,
  qualifier: 48,
  most: 288,
  character: 7.2,
  trimmings: 64,
} as const;
/** Past this many lines to a box, the columns of boxes stand further apart. */
const CROWDED = { lines: 2, ranksepPerLine: 36, widest: 220 } as const;
const SPACING = { ranksep: 52, nodesep: 20, edgesep: 10 } as const;

interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Area extends Point {
  readonly width: number;
  readonly height: number;
}

export type PlacedBox = Box & Area;
export type PlacedLine = Line & { readonly path: string; readonly end: Point };

export interface Picture {
  readonly boxes: PlacedBox[];
  readonly lines: PlacedLine[];
}

function headingOf(box: Box): number {
  return box.table ? HEIGHTS.heading : HEIGHTS.pill;
}

function widthOf({ title, rows, fold, table }: Box): number {
  const wanted = title.length * WIDTHS.character + WIDTHS.trimmings;
  if (fold) return Math.ceil(wanted - WIDTHS.trimmings / 3);
  const labels = rows.map(({ label }) => label.length * WIDTHS.character + WIDTHS.trimmings / 3);
  const hasTwoBadges = (table?.badge || table?.suspect) && table.tier && table.tier !== "informational";
  // Unlike any other badge, "suspect" stands beside the schema's name, and not in its place.
  const least = hasTwoBadges ? WIDTHS.twoBadges + (table.badge ? 0 : WIDTHS.qualifier) : WIDTHS.least;
  return Math.ceil(Math.min(WIDTHS.most, Math.max(least, wanted, ...labels)));
}

function heightOf(box: Box): number {
  const strips = Number(box.overflow > 0) + Number((box.table?.gaps.length ?? 0) > 0);
  return headingOf(box) + (box.rows.length + strips) * HEIGHTS.row;
}

/** Shortened in the middle, since the names of one project tend to start alike. */
export function fitted(text: string, width: number): string {
  const most = Math.round((width - WIDTHS.trimmings) / WIDTHS.character);
  const characters = [...text];
  if (characters.length <= most) return text;
  const start = Math.floor(most / 4);
  return `${characters.slice(0, start).join("")}…${characters.slice(start + 1 - most).join("")}`;
}

export function place({ boxes, lines }: Scene): Picture {
  const density = lines.length / boxes.length;
  const ranksep =
    density > CROWDED.lines ? Math.min(CROWDED.widest, density * CROWDED.ranksepPerLine) : SPACING.ranksep;
  const graph = new Graph().setGraph({ rankdir: "LR", ...SPACING, ranksep });
  for (const box of boxes) graph.setNode(box.id, { width: widthOf(box), height: heightOf(box) });
  // Of equals, dagre puts the last on top, and what matters most comes first.
  for (const { from, to } of lines.toReversed()) graph.setEdge(from, to, {});
  layout(graph);

  // The boxes of one column share a centre, and look best at one width.
  const widths = new Map<number, number>();
  for (const box of boxes) {
    const { x } = graph.node(box.id);
    widths.set(x, Math.max(widthOf(box), widths.get(x) ?? 0));
  }
  const byId = new Map<string, PlacedBox>();
  for (const box of boxes) {
    const { x, y, height } = graph.node(box.id);
    const width = widths.get(x) ?? 0;
    // A fold is only as wide as its words, and keeps close to the table that it hangs from.
    const own = box.fold ? widthOf(box) : width;
    const left = box.fold?.side === "upstream" ? x + width / 2 - own : x - width / 2;
    byId.set(box.id, { ...box, x: left, y: y - height / 2, width: own, height });
  }
  const { heightAt, sorted } = untangle(byId, lines);
  return {
    boxes: [...byId.values()].map(sorted),
    lines: lines.flatMap((line) => {
      const [from, to] = [byId.get(line.from), byId.get(line.to)];
      if (!from || !to) return [];
      const start = { x: from.x + from.width, y: heightAt(from, line.fromRow) };
      const end = { x: to.x, y: heightAt(to, line.toRow) };
      const { points = [] }: { points?: Point[] } = graph.edge(line.from, line.to);
      // Of the points between a line's ends, every second one is its lane through a column of boxes.
      const lanes = points.slice(1, -1).filter((_, index) => index % 2 === 1);
      const path = end.x > start.x ? forwards(start, lanes, end, widths) : backwards(start, end, [from, to]);
      return [{ ...line, path, end }];
    }),
  };
}

interface RowOrder {
  readonly heightAt: (box: PlacedBox, row: number | undefined) => number;
  readonly sorted: (box: PlacedBox) => PlacedBox;
}

/** Puts the rows of closed tables in the order of what they feed, so that fewer lines cross. */
function untangle(boxes: ReadonlyMap<string, PlacedBox>, lines: readonly Line[]): RowOrder {
  const orders = new Map<string, number[]>();
  const heightAt: RowOrder["heightAt"] = (box, row) => {
    const moved = row === undefined ? -1 : (orders.get(box.id)?.indexOf(row) ?? -1);
    return box.y + offsetOf(box, moved < 0 ? row : moved);
  };
  const leaving = groupBy(lines, ({ from, fromRow }) => `${fromRow} ${from}`);
  for (const box of [...boxes.values()].filter(({ open }) => !open).sort((a, b) => b.x - a.x)) {
    const pulls = box.rows.map((_, row) => {
      const heights = (leaving.get(`${row} ${box.id}`) ?? []).map(({ to, toRow }) =>
        heightAt(boxes.get(to) ?? box, toRow),
      );
      return { row, pull: heights.reduce((sum, y) => sum + y, 0) / heights.length || Number.MAX_VALUE };
    });
    orders.set(
      box.id,
      pulls.sort((a, b) => a.pull - b.pull).map(({ row }) => row),
    );
  }
  return {
    heightAt,
    sorted: (box) => ({
      ...box,
      rows: orders.get(box.id)?.flatMap((row) => box.rows[row] ?? []) ?? box.rows,
    }),
  };
}

function offsetOf(box: Box, row: number | undefined): number {
  return row === undefined ? headingOf(box) / 2 : headingOf(box) + (row + 0.5) * HEIGHTS.row;
}

function forwards(
  start: Point,
  lanes: readonly Point[],
  end: Point,
  widths: ReadonlyMap<number, number>,
): string {
  let [path, at] = [`M${start.x} ${start.y}`, start];
  const curveTo = ({ x, y }: Point): string => `C${(at.x + x) / 2} ${at.y} ${(at.x + x) / 2} ${y} ${x} ${y}`;
  for (const { x, y } of lanes) {
    const width = widths.get(x) ?? 0;
    path += `${curveTo({ x: x - width / 2, y })}h${width}`;
    at = { x: x + width / 2, y };
  }
  return path + curveTo(end);
}

/** A line that closes a cycle goes back over the top of its two boxes. */
function backwards(start: Point, end: Point, boxes: readonly Area[]): string {
  const top = Math.min(...boxes.map(({ y }) => y)) - SPACING.nodesep / 2;
  const bend = SPACING.ranksep / 2;
  const out = `C${start.x + bend} ${start.y} ${start.x + bend} ${top} ${start.x} ${top}`;
  return `M${start.x} ${start.y}${out}H${end.x}C${end.x - bend} ${top} ${end.x - bend} ${end.y} ${end.x} ${end.y}`;
}

export function boundsOf(areas: readonly Area[]): Area {
  const [x, y] = [Math.min(...areas.map((area) => area.x)), Math.min(...areas.map((area) => area.y))];
  const width = Math.max(...areas.map((area) => area.x + area.width)) - x;
  return { x, y, width, height: Math.max(...areas.map((area) => area.y + area.height)) - y };
}
