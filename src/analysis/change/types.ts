import type { Place, Ref } from "../../model/lineage.js";

export const EDIT_KINDS = [
  "drop",
  "rename",
  "type",
  "rows",
  "values",
  "reorder",
  "unreadable",
  "add",
] as const;
export type EditKind = (typeof EDIT_KINDS)[number];

/** One difference in meaning between the base and the new code. `column: null` is the whole dataset. */
export interface Edit extends Ref {
  readonly namespace: string;
  /** For code that cannot be read and has no known output, its file. */
  readonly dataset: string;
  readonly change: EditKind;
  /** What differs, in a few words. */
  readonly detail: string;
  /** The type before a change of type. */
  readonly from?: string;
  /** The new name, or the new type. */
  readonly to?: string;
  /** For a change of type, where the two can be compared. */
  readonly width?: "widened" | "narrowed";
  readonly at?: Place;
}
