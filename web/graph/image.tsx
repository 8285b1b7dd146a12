import type { ReactNode } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { printable } from "../../src/report/escape.js";
import { count } from "../../src/report/words.js";
import { download } from "../ui/download.js";
import { arrowAt, dashesOf, LEGEND } from "./Lines.js";
import { boundsOf, fitted, HEIGHTS, type Picture, type PlacedBox } from "./layout.js";

/** An image is pasted into documents, so it is always light. */
const INK = {
  text: "#17181c",
  muted: "#5b606b",
  line: "#858b98",
  border: "#cfd2d9",
  lit: "#4f46e5",
  paper: "#fff",
};
const MARGIN = 32;
const LEGEND_STEP = 110;
const MOST_PIXELS_A_SIDE = 8000;

function BoxShape({ box }: { box: PlacedBox }): ReactNode {
  const { x, y, width, height, table, fold, rows, overflow } = box;
  const tier = table?.tier === "informational" ? undefined : table?.tier;
  const gaps = table?.gaps.length ?? 0;
  const labels = [
    ...rows,
    ...(overflow > 0 ? [{ label: count(overflow, "more column"), lit: false }] : []),
    ...(gaps > 0 ? [{ label: `? ${count(gaps, "blind spot")}`, lit: false }] : []),
  ];
  const text = (words: string): string => fitted(printable(words), width + 32);
  return (
    <g transform={`translate(${x} ${y})`} opacity={box.dim ? 0.55 : 1} fontSize="12">
      <rect
        width={width}
        height={height}
        rx="8"
        fill={INK.paper}
        stroke={box.root ? INK.lit : INK.border}
        strokeDasharray={fold && "4 3"}
      />
      <text x="12" y={table ? 22 : 19} fontWeight="600" fill={INK.text}>
        {fold ? box.title : text(box.title)}
      </text>
      <text x="12" y="40" fill={INK.muted}>
        {text([table?.badge?.word ?? box.subtitle, tier].filter(Boolean).join(" · "))}
      </text>
      {labels.map(({ label, lit }, index) => (
        <text
          key={label}
          x="12"
          y={HEIGHTS.heading + index * HEIGHTS.row + 16}
          fill={lit ? INK.lit : INK.text}
        >
          {text(label)}
        </text>
      ))}
    </g>
  );
}

function Stroke({ line }: { line: Omit<Picture["lines"][number], "id" | "from" | "to"> }): ReactNode {
  return (
    <g
      stroke={line.lit ? INK.lit : INK.line}
      opacity={line.dim ? 0.35 : 1}
      strokeWidth="1.5"
      strokeLinecap="round"
    >
      <path d={line.path} fill="none" strokeDasharray={dashesOf(line)} />
      <path
        d={arrowAt(line.end)}
        strokeWidth="1"
        fill={line.exact ? (line.lit ? INK.lit : INK.line) : INK.paper}
      />
    </g>
  );
}

function svgOf({ boxes, lines }: Picture, name: string): { svg: Blob; width: number; height: number } {
  const bounds = boundsOf(boxes);
  const [x, y] = [bounds.x - MARGIN, bounds.y - MARGIN];
  const width = Math.max(bounds.width, LEGEND.length * LEGEND_STEP) + 2 * MARGIN;
  const height = bounds.height + 3 * MARGIN;
  const holder = document.createElement("div");
  const root = createRoot(holder);
  flushSync(() =>
    root.render(
      <svg
        viewBox={`${x} ${y} ${width} ${height}`}
        width={width}
        height={height}
        fontFamily="Inter, Helvetica, Arial, sans-serif"
      >
        <title>{printable(name)}</title>
        <rect x={x} y={y} width={width} height={height} fill={INK.paper} />
        {lines.map((line) => (
          <Stroke key={line.id} line={line} />
        ))}
        {boxes.map((box) => (
          <BoxShape key={box.id} box={box} />
        ))}
        {LEGEND.map((style, index) => (
          <g
            key={style.label}
            transform={`translate(${bounds.x + index * LEGEND_STEP} ${y + height - MARGIN})`}
          >
            <Stroke line={{ ...style, path: "M0 0H24", end: { x: 30, y: 0 }, lit: false, dim: false }} />
            <text x="38" y="4" fontSize="12" fill={INK.muted}>
              {style.label}
            </text>
          </g>
        ))}
      </svg>,
    ),
  );
  const text = new XMLSerializer().serializeToString(holder.firstChild ?? holder);
  root.unmount();
  return { svg: new Blob([text], { type: "image/svg+xml" }), width, height };
}

/** The whole graph as it is unfolded, and not only the part in view. */
export async function saveImage(picture: Picture, name: string, format: "png" | "svg"): Promise<void> {
  const { svg, width, height } = svgOf(picture, name);
  if (format === "svg") return download(`${name}.svg`, svg);
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode();
  const scale = Math.min(2, MOST_PIXELS_A_SIDE / Math.max(width, height));
  const canvas = Object.assign(document.createElement("canvas"), {
    width: width * scale,
    height: height * scale,
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((png) => png && download(`${name}.png`, png));
}
