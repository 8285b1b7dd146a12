import type { Viewport } from "@xyflow/react";
import { type Area, boundsOf, type Picture } from "./layout.js";

const MARGIN = { x: 24, y: 56 } as const;
/** Below this, names cannot be read, and it is better to show a part. */
export const READABLE_ZOOM = 0.7;

/** Shows all that is in focus if it can be read so, and otherwise as much as possible around the root. */
export function viewportFor(
  { boxes }: Picture,
  frame: { width: number; height: number },
  leastZoom: number,
): Viewport {
  const inFocus = boxes.filter(({ dim }) => !dim);
  const bounds = boundsOf(inFocus.length > 0 ? inFocus : boxes);
  const centre: Area =
    boxes.find(({ rows }) => rows.some(({ chosen }) => chosen)) ?? boxes.find(({ root }) => root) ?? bounds;
  const whole = Math.min(
    (frame.width - 2 * MARGIN.x) / bounds.width,
    (frame.height - 2 * MARGIN.y) / bounds.height,
  );
  const zoom = Math.min(1, Math.max(leastZoom, whole));
  const along = (axis: "x" | "y", size: "width" | "height"): number => {
    const centred = (area: Area): number => frame[size] / 2 - (area[axis] + area[size] / 2) * zoom;
    const atStart = MARGIN[axis] - bounds[axis] * zoom;
    const atEnd = frame[size] - MARGIN[axis] - (bounds[axis] + bounds[size]) * zoom;
    return atEnd >= atStart ? centred(bounds) : Math.min(atStart, Math.max(atEnd, centred(centre)));
  };
  return { x: along("x", "width"), y: along("y", "height"), zoom };
}
