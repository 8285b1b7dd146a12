import type { QualifiedName } from "../../model/dataset.js";
import type { QualityResult } from "../../model/history.js";
import type { Certainty, Edge, EdgeType, Gap, Ref } from "../../model/lineage.js";
import type { Origin } from "../../model/observation.js";
import type { Status } from "../status.js";
import type { DatasetSummary } from "../types.js";

/** What an ASSET names, and no more: it costs the same however many read it. */
export interface Description extends DatasetSummary {
  readonly asset: Ref;
  readonly columns: string[];
}

export interface Neighbour extends DatasetSummary {
  readonly columns: string[];
  /** It may have more columns than these. */
  readonly partial: boolean;
  /** How many datasets it is made from, and how many read it, whether or not the answer lists them. */
  readonly sources: number;
  readonly consumers: number;
  /** What is unknown about how it is made. */
  readonly gaps: Gap[];
}

/** All the edges between two datasets, as one. Its ends are positions in `datasets`. */
export interface DatasetLink {
  readonly from: number;
  readonly to: number;
  /** DIRECT if any value crosses. */
  readonly type: EdgeType;
  readonly certainty: Certainty;
  readonly jobs: QualifiedName[];
  /** For a column's lineage: the edges on its path. */
  readonly edges?: Edge[];
}

export interface Lineage {
  readonly asset: Ref;
  /** The asset's own comes first, and then the nearest. */
  readonly datasets: Neighbour[];
  readonly links: DatasetLink[];
  /** The limit or the depth left datasets out. */
  readonly cut: boolean;
  /** Those of no listed dataset. */
  readonly gaps: Gap[];
}

export interface WitnessedEdge extends Edge {
  readonly job: QualifiedName;
  readonly origins: Origin[];
  readonly firstSeen: string;
  readonly lastSeen: string;
  /** A successful run gave this lineage. */
  readonly confirmed: boolean;
}

export interface JobCode {
  readonly job: QualifiedName;
  /** As last scanned or reported. Of a very long script, the part around the line that was asked for. */
  readonly text: string;
  readonly firstLine: number;
  readonly cut: boolean;
  readonly file?: string;
  /** For generated SQL: the file that people edit, and its line for each line of `text` (0: none). */
  readonly writtenAs?: { readonly file: string; readonly lines: readonly number[] };
}

export interface Series {
  /** One for each successful run that wrote it, oldest first. */
  readonly versions: {
    readonly at: string;
    readonly runId: string;
    readonly rows?: number;
    /** By column, the share of nulls, from 0 to 1. */
    readonly nulls?: Record<string, number>;
  }[];
  /** Oldest first. */
  readonly quality: QualityResult[];
}

export interface Overview {
  readonly datasets: number;
  readonly columns: number;
  /** How many datasets are critical. */
  readonly critical: number;
  /** Every critical dataset, those in trouble first. Where they are few, the next most important follow. */
  readonly watched: (DatasetSummary & { readonly description?: string; readonly status: Status })[];
}
