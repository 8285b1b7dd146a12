import { isWithin } from "../../graph/names.js";
import { extend, type Path, type Step } from "../../graph/path.js";
import type { DerivationRecord, Link } from "../../model/graph.js";
import type { Place } from "../../model/lineage.js";
import type { Pair } from "./pairs.js";

/** A change to a dataset's shape, which can alter what unedited code means. */
export interface Shift {
  readonly pair: Pair;
  readonly change: "drop" | "rename" | "add" | "reorder";
  /** `null` is the whole dataset. */
  readonly column: string | null;
  /** From the edit that causes it, in the new code's graph. */
  readonly path: Path;
  /** The job that would bring it about fails, so its readers never see it. */
  readonly isMoot: boolean;
  /** Called when something turns out to depend on it. */
  readonly onFelt?: () => void;
}

export function isLoss({ change }: Shift): boolean {
  return change === "drop" || change === "rename";
}

/** Whether a link of the base, for a loss, or of the new code, for an added column, starts at the shift. */
export function startsAt({ from }: Link, shift: Shift): boolean {
  const shape = isLoss(shift) ? shift.pair.base : shift.pair.head;
  if (from.dataset !== shape?.record.id) return false;
  return shift.column === null || shift.column === "*" || isWithin(from.column ?? "", shift.column);
}

/** One step further, into the job's output. A link of the base may lend its kind and its words. */
export function through(
  { path }: Pick<Shift, "path">,
  job: DerivationRecord,
  column: string | null,
  like?: Link,
  at: Place | undefined = job.at,
): Path {
  const step: Step = {
    type: "INDIRECT",
    subtype: "ROWS",
    ...like,
    certainty: "exact",
    from: { dataset: path.dataset, column: path.column },
    to: { dataset: job.output, column },
    derivation: job.id,
    ...(at && { at }),
  };
  return extend(path, step, step.to, true);
}
