export const EDGE_DECISIONS = ["confirm", "reject", "reset"] as const;

/** One end of a reviewed edge. A `null` column stands for the whole dataset. */
export interface ReviewedEnd {
  readonly namespace: string;
  readonly dataset: string;
  readonly environment?: string;
  readonly column: string | null;
}

/** What an owner said of an inferred edge. The latest about the same two ends counts. */
export interface EdgeReview {
  readonly from: ReviewedEnd;
  readonly to: ReviewedEnd;
  readonly decision: (typeof EDGE_DECISIONS)[number];
  /** An owner of either end, where they have any. */
  readonly owner: string;
  readonly reason?: string;
  /** ISO. */
  readonly at: string;
}

/** A check that was run, kept to count what is caught before merge. */
export interface CheckRecord {
  readonly digest: string;
  readonly at: string;
  /** The drops, renames and changes of type that it found to break a consumer. */
  readonly breaking: readonly { readonly dataset: string; readonly column: string | null }[];
}

export interface TrustRecords {
  addEdgeReview(review: EdgeReview): Promise<void>;
  /** The first record of a digest stays. */
  addCheck(check: CheckRecord): Promise<void>;
  /** Oldest first. */
  checks(): Promise<CheckRecord[]>;
}

/** How often a source of lineage is to be heard from. The rule's `match` is over job namespaces, or over files. */
export interface SourcePromise {
  readonly of: "events" | "files";
  readonly withinSeconds: number;
}

/** A business term, tied to these columns of the datasets that its rule matches, or else to the datasets. */
export interface TermRule {
  readonly name: string;
  readonly kind: "term" | "metric";
  readonly columns: readonly string[];
  readonly synonyms?: readonly string[];
  readonly description?: string;
  readonly owners?: readonly string[];
}

/** `Net revenue`, `net_revenue` and `NetRevenue` are one name. `Margin` and `Margin %` are two. */
export function termKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, "");
}

/** What has arrived from the jobs of one namespace. Times are ISO. */
export interface EventSource {
  readonly namespace: string;
  /** For each of the latest hours in which a run was heard of, the last such time. Newest first. */
  readonly heardAt: readonly string[];
}

/** How lineage has been arriving. */
export interface Intake {
  readonly sources: readonly EventSource[];
  /** From happening to being stored, for each of the latest events. */
  readonly lagSeconds: readonly number[];
}
