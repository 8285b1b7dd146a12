import type { QualifiedName } from "./dataset.js";
import { parseDuration } from "./duration.js";
import type { Page, Paging } from "./history.js";
import type { Edge, Exposure } from "./lineage.js";

/** Most exposed first. Steps in a row give the later of two, and paths side by side the earlier. */
export const EXPOSURES = ["readable", "unknown", "hashed", "aggregated", "influence"] as const;

type EdgeKind = Pick<Edge, "type" | "subtype" | "masking">;

/** What an edge's kind alone says. An aggregation may be `sum` or `max`, so it says nothing. */
export function impliedExposure({ type, subtype, masking }: EdgeKind): Exposure {
  if (subtype === "OPAQUE") return "unknown";
  if (type === "INDIRECT") return "influence";
  if (subtype === "AGGREGATION") return masking ? "aggregated" : "unknown";
  return masking ? "hashed" : "readable";
}

/** What a rule says of the privacy of the datasets that it matches. */
export interface PrivacyRule {
  /** Globs. Without them, the whole dataset. */
  readonly columns?: readonly string[];
  /** Such as `pii`. `public` says that it is not sensitive. */
  readonly classifications?: readonly string[];
  readonly exception?: Exception;
  /** How long rows are kept, as `parseRetention` reads it. */
  readonly retention?: string;
}

export interface Exception {
  readonly reason: string;
  /** ISO. */
  readonly until?: string;
  /** It also covers the copies that are made from this one. */
  readonly downstream?: boolean;
}

/** In seconds, of a length of time or `forever`. */
export function parseRetention(text: string): number | undefined {
  return /^(forever|indefinite(ly)?|unlimited|permanent)$/i.test(text.trim())
    ? Number.POSITIVE_INFINITY
    : parseDuration(text);
}

export const LABEL_DECISIONS = ["confirm", "exception", "withdraw"] as const;

/** An owner's word on the labels that a copy inherits. The latest for a column stands. */
export interface LabelDecision extends Exception {
  readonly namespace: string;
  readonly dataset: string;
  readonly environment?: string;
  /** `*` is the whole dataset. */
  readonly column: string;
  readonly decision: (typeof LABEL_DECISIONS)[number];
  /** What it was given for. An exception lapses if the copy comes to show more, or to hold another label. */
  readonly exposure: Exposure;
  readonly classifications: string[];
  readonly by: string;
  /** ISO. */
  readonly at: string;
}

export const ERASURE_OUTCOMES = ["erased", "not-held", "retained", "open"] as const;

/** What someone reported of one item of a checklist. Nothing checks it. */
export interface ErasureEvidence {
  readonly request: string;
  readonly item: string;
  readonly outcome: (typeof ERASURE_OUTCOMES)[number];
  readonly evidence: string;
  readonly by: string;
  /** ISO. */
  readonly at: string;
}

/** It names a ticket and a column, and never the person. */
export interface ErasureRequest {
  readonly reference: string;
  readonly asset: QualifiedName & { readonly column: string | null; readonly environment?: string };
  /** ISO. */
  readonly openedAt: string;
}

export interface PrivacyRecords {
  addLabelDecision(decision: LabelDecision): Promise<void>;
  /** Oldest first. */
  labelDecisions(): Promise<LabelDecision[]>;
  /** The first with its reference stays, with whatever else it holds. */
  addErasure(request: ErasureRequest): Promise<void>;
  erasure<Request extends ErasureRequest>(reference: string): Promise<Request | undefined>;
  /** Newest first. */
  erasures<Request extends ErasureRequest>(paging?: Paging): Promise<Page<Request>>;
  addErasureEvidence(evidence: ErasureEvidence): Promise<void>;
  /** Oldest first. */
  erasureEvidence<Evidence extends ErasureEvidence>(reference: string): Promise<Evidence[]>;
}
