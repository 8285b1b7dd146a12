import type { Check } from "../analysis/gate/types.js";
import type { Effect } from "../analysis/impact/types.js";
import { ensure } from "../model/knowledge/collections.js";
import { mermaidLabel } from "./escape.js";
import { shortener } from "./words.js";

const MOST_BOXES = 12;
const LONGEST_LABEL = 60;
const STROKES: Record<Effect | "edited", string> = {
  edited: "#0969da",
  breaks: "#cf222e",
  blocked: "#bf8700",
  changes: "#1b7c83",
  possible: "#8250df",
};

/** The paths to the most urgent consumers. One that would not fit is drawn as a single dotted arrow. */
export function checkDiagram({ affected, changes }: Check): string {
  const boxes = new Map<string, string>();
  const idOf = (name: string): string => ensure(boxes, name, () => `d${boxes.size}`);
  const arrows = new Map<string, string>();
  for (const { path, dataset } of affected) {
    let stops = [...new Set([path[0]?.from.dataset ?? dataset, ...path.map(({ to }) => to.dataset ?? "")])];
    const fits = (): boolean => new Set([...boxes.keys(), ...stops]).size <= MOST_BOXES;
    const isWhole = fits() && !path.some(({ omittedBefore }) => omittedBefore);
    if (!isWhole) stops = [stops.findLast((name) => boxes.has(name)) ?? stops[0] ?? dataset, dataset];
    if (!fits()) break;
    for (const [index, to] of stops.slice(1).entries()) {
      const from = stops[index] ?? to;
      if (from !== to)
        ensure(arrows, `${from}\n${to}`, () => `${idOf(from)} ${isWhole ? "-->" : "-.->"} ${idOf(to)}`);
    }
  }
  if (arrows.size === 0) return "";
  const shorten = shortener(boxes.keys());
  const lines = [...boxes].flatMap(([name, id]) => {
    const consumer = affected.find(({ dataset }) => dataset === name);
    const state =
      consumer?.effect ?? (changes.some(({ dataset }) => dataset === name) ? "edited" : undefined);
    const short = (shorten({ dataset: name, column: null }).dataset ?? name).slice(0, LONGEST_LABEL);
    const box = `${id}[${mermaidLabel(state ? `${short} - ${state}` : short)}]`;
    const width = consumer?.tier === "critical" ? 4 : 2;
    return state ? [box, `style ${id} stroke:${STROKES[state]},stroke-width:${width}px`] : [box];
  });
  return [
    "```mermaid",
    "flowchart LR",
    ...[...lines, ...arrows.values()].map((line) => `  ${line}`),
    "```",
  ].join("\n");
}
