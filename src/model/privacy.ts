import type { QualifiedName } from "./dataset.js";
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
  /** How long rows are kept, as `retentionDays` reads it. */
  readonly retention?: string;
}

export interface Exception {
  readonly reason: string;
  /** ISO. */
  readonly until?: string;
  /** It also covers the copies that are made from this one. */
  readonly downstream?: boolean;
}

const DAYS_IN: readonly (readonly [RegExp, number])[] = [
  [/^(h|hrs?|hours?)$/, 1 / 24],
  [/^(d|days?|)$/, 1],
  [/^(w|wks?|weeks?)$/, 7],
  // A twelfth of a year, so that 12 months are no longer and no shorter than one.
  [/^(m|mos?|months?)$/, 365 / 12],
  [/^(y|yrs?|years?)$/, 365],
];

/** Reads `30d`, `6 months`, `P1Y6M`, a number of days, or `forever`. */
export function retentionDays(period: unknown): number | undefined {
  if (typeof period !== "string" && typeof period !== "number") return undefined;
  const text = String(period).trim().toLowerCase();
  if (/^(forever|indefinite(ly)?|unlimited|permanent)$/.test(text)) return Number.POSITIVE_INFINITY;
  const amounts = text.replace(/^p(?=\d|t\d)/, "").replace(/t(?=\d+h$)/, "");
  if (!/^\d+(\.\d+)? ?[a-z]*$|^(\d+ ?[a-z]+ ?)+$/.test(amounts)) return undefined;
  let days = 0;
  for (const [, amount, unit = ""] of amounts.matchAll(/([\d.]+) ?([a-z]*)/g)) {
    const each = DAYS_IN.find(([name]) => name.test(unit))?.[1];
    if (each === undefined) return undefined;
    days += Number(amount) * each;
  }
  return Math.round(days * 1000) / 1000;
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
