import { createHash } from "node:crypto";

/** A UUID for a run that came without one. The same seed gives the same id, so a second scan adds no run. */
export function stableRunId(seed: string): string {
  const hex = createHash("sha256").update(seed).digest("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}
