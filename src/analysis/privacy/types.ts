import type { DatasetKind } from "../../model/dataset.js";
import type { Certainty, Edge, Exposure, Gap, Place, Ref } from "../../model/lineage.js";
import type { ErasureEvidence, ErasureRequest } from "../../model/privacy.js";
import type { DatasetSummary, Paging } from "../types.js";

export interface Classification {
  /** Such as `pii`. */
  readonly label: string;
  /** `rule` is knockon.yml; `owner` is a suggestion that was confirmed; `name` is only a suggestion. */
  readonly from: "rule" | "contract" | "meta" | "tag" | "owner" | "name";
  /** It is said of a column upstream, whose values this one holds. */
  readonly inherited?: boolean;
  readonly at?: Place;
}

/** Where a trace starts. A `*` column stands for those that are not known. */
export interface SensitiveSource extends DatasetSummary {
  readonly column: string;
  /** Empty for a column that was asked about and that nothing classifies. */
  readonly classifications: Classification[];
  /** Only its name makes it look sensitive. */
  readonly suggested: boolean;
  readonly retention?: string;
}

/** `suggested`: all that reaches it is only suggested. `unclassified`: it was asked about by name. */
export type LabelStatus = "inferred" | "confirmed" | "exception" | "suggested" | "unclassified";

/** A column that sensitive data reaches. With a `null` column, it only decides the dataset's rows. */
export interface Copy extends DatasetSummary {
  readonly column: string | null;
  /** The most that survives of any source. */
  readonly exposure: Exposure;
  readonly certainty: Certainty;
  readonly classifications: string[];
  readonly status: LabelStatus;
  readonly decision?: {
    readonly reason: string;
    readonly by?: string;
    readonly at?: string;
    readonly until?: string;
    /** Why an exception no longer counts. */
    readonly lapsed?: string;
  };
  /** The most exposed first. */
  readonly sources: (Ref & { readonly exposure: Exposure })[];
  /** From the first source. */
  readonly path: Edge[];
}

/** A dataset that holds a source's values for longer than the source may, or for no stated time. */
export interface RetentionFinding extends DatasetSummary {
  readonly columns: string[];
  readonly exposure: Exposure;
  readonly finding: "longer" | "unstated";
  readonly retention?: string;
  readonly source: Ref;
  readonly sourceRetention: string;
}

export interface PrivacyFilters extends Paging {
  readonly exposure?: readonly Exposure[];
  /** Only sources with this label. */
  readonly classification?: string;
  /** Leave out the sources that only their names suggest. */
  readonly declaredOnly?: boolean;
}

export interface Privacy {
  readonly asset?: Ref;
  readonly sources: SensitiveSource[];
  /** Of all copies, whatever the filters. */
  readonly summary: Record<Exposure | "total", number>;
  /** The most exposed first. */
  readonly copies: Copy[];
  readonly retention: RetentionFinding[];
  /** Copies that the filters or the page leave out. */
  readonly hidden: number;
  readonly gaps: Gap[];
}

export type ErasureGroup = "source" | "copy" | "learned" | "export" | "derived" | "unseen";

/** One place to look. Those that lineage cannot see have no dataset. */
export interface ErasureTask {
  /** The dataset's name, or a word such as `backups`. It stays the same for the life of the request. */
  readonly id: string;
  readonly group: ErasureGroup;
  readonly action: string;
  readonly owners: string[];
  readonly namespace?: string;
  readonly dataset?: string;
  readonly environment?: string;
  readonly kind?: DatasetKind;
  readonly columns: string[];
  readonly exposure?: Exposure;
  /** Those of the one `derived` item. */
  readonly datasets?: string[];
}

export interface ErasureItem extends ErasureTask {
  /** As last reported. */
  readonly outcome: ErasureEvidence["outcome"];
  /** Oldest first. */
  readonly evidence: Omit<ErasureEvidence, "request" | "item">[];
  /** The graph gained it after the request was opened, or has lost it since. */
  readonly since?: "added" | "gone";
  /** Datasets that feed it and were erased later than it, or not yet: a run may have put the data back. */
  readonly mayRefillFrom?: string[];
}

export interface Erasure extends ErasureRequest {
  /** `reported`: every item has evidence. No state says that deletion is proven. */
  readonly state: "open" | "reported";
  readonly open: number;
  /** In the order in which to work: a dataset comes after those that feed it. */
  readonly items: ErasureItem[];
  readonly contacts: { readonly owner: string; readonly contacts: Record<string, string> }[];
  readonly caveat: string;
  readonly gaps: Gap[];
}

export interface ErasureSummary extends ErasureRequest, Pick<Erasure, "state" | "open"> {
  readonly total: number;
}
