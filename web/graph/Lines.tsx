import type { ReactNode } from "react";
import { nameOf } from "../ui/text.js";
import type { PlacedLine } from "./layout.js";
import type { Line } from "./scene.js";

type Style = Pick<Line, "direct" | "exact">;

/** Solid carries values, dashed only influences them, and dotted with a hollow end is not certain. */
export function dashesOf({ direct, exact }: Style): string | undefined {
  if (!exact) return direct ? "0.5 4.5" : "6 4 0.5 4";
  return direct ? undefined : "6 5";
}

export function arrowAt({ x, y }: PlacedLine["end"]): string {
  return `M${x - 7} ${y - 3.5}l7 3.5l-7 3.5z`;
}

function describe({ ends, direct, exact }: Line): string {
  const [edge] = ends?.edges ?? [];
  const [from, to] = [edge?.from ?? ends?.from.named, edge?.to ?? ends?.to.named];
  const kind = `${exact ? "" : "possible "}${direct ? "direct" : "indirect"}`;
  return `${from && nameOf(from)} to ${to && nameOf(to)}, ${kind} edge`;
}

interface Props {
  readonly lines: readonly PlacedLine[];
  readonly chosen: string | undefined;
  readonly onChoose: (line: Line) => void;
}

export function Lines({ lines, chosen, onChoose }: Props): ReactNode {
  return (
    // biome-ignore lint/a11y/noSvgWithoutTitle: each line has its own name
    <svg className="lines">
      {lines
        .toSorted((a, b) => Number(a.lit) - Number(b.lit))
        .map((line) => {
          const states = [
            line.lit && "lit",
            !line.direct && "indirect",
            line.dim && "dim",
            !line.exact && "possible",
            line.id === chosen && "chosen",
          ];
          return (
            <g key={line.id} className={["line", ...states.filter(Boolean)].join(" ")}>
              <path className="stroke" d={line.path} strokeDasharray={dashesOf(line)} />
              <path className="arrow" d={arrowAt(line.end)} />
              {line.ends && (
                // biome-ignore lint/a11y/useSemanticElements: SVG has no button element
                <path
                  className="grip nopan"
                  d={line.path}
                  role="button"
                  tabIndex={line.dim ? -1 : 0}
                  aria-label={describe(line)}
                  onClick={() => onChoose(line)}
                  onKeyDown={({ key }) => (key === "Enter" || key === " ") && onChoose(line)}
                />
              )}
            </g>
          );
        })}
    </svg>
  );
}

export const LEGEND: readonly (Style & { readonly label: string; readonly meaning: string })[] = [
  { label: "Direct", meaning: "Carries values", direct: true, exact: true },
  { label: "Indirect", meaning: "Joins, filters, groups or sorts", direct: false, exact: true },
  { label: "Possible", meaning: "Not certain, or known only for whole tables", direct: true, exact: false },
];

export function Legend(): ReactNode {
  return (
    <ul className="legend" aria-label="Legend">
      {LEGEND.map((style) => (
        <li key={style.label} title={style.meaning}>
          <svg width="32" height="10" aria-hidden="true" className={style.exact ? "line" : "line possible"}>
            <path className="stroke" d="M1 5H24" strokeDasharray={dashesOf(style)} />
            <path className="arrow" d={arrowAt({ x: 31, y: 5 })} />
          </svg>
          {style.label}
        </li>
      ))}
    </ul>
  );
}
