import type { Gap } from "../model/lineage.js";

export interface ScanProgress {
  readonly step: "reading" | "analysing" | "storing";
  readonly done: number;
  readonly total: number;
}

export interface ScanResult {
  /** Files and manifests, by what this scan did to what they had said. */
  readonly documents: {
    readonly added: number;
    readonly changed: number;
    readonly unchanged: number;
    readonly removed: number;
  };
  /** How many scripts had to be analysed. */
  readonly analysed: number;
  /** What the scanned documents hold, changed or not. */
  readonly jobs: number;
  readonly datasets: number;
  readonly edges: number;
  readonly gaps: Gap[];
  /** Events and run results found in files. */
  readonly events: { readonly accepted: number; readonly duplicates: number; readonly refused: number };
  readonly notices: string[];
}
