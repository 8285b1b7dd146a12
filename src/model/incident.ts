import type { DatasetKind, QualifiedName, Tier } from "./dataset.js";
import type { Page, Paging } from "./history.js";
import type { Gap } from "./lineage.js";

/** An affected asset, as things stood when the impact list was made. */
export interface IncidentAsset {
  readonly namespace: string;
  readonly dataset: string;
  readonly environment?: string;
  readonly kind: DatasetKind;
  readonly tier: Tier;
  readonly owners: string[];
  readonly effect: "breaks" | "blocked" | "changes" | "possible";
  readonly columns: string[];
  readonly reason: string;
  /** `freeze` is for what is important or critical, or feeds something that is. The rest can wait. */
  readonly action: "freeze" | "wait";
  /** The job that makes it. */
  readonly job?: QualifiedName;
  /** The graph did not lead to it: someone reported it, and it is a lineage defect. */
  readonly missed?: boolean;
}

export interface Acknowledgement {
  readonly at: string;
  readonly by?: string;
}

export interface Responder {
  /** `null` gathers the assets that have no owner. */
  readonly owner: string | null;
  readonly contacts: Readonly<Record<string, string>>;
  /** Of its most important asset in the incident. */
  readonly tier: Tier;
  /** Only an owner who is called on has a time to keep. The others are listed to be told at leisure. */
  readonly respondBy?: string;
  readonly acknowledged?: Acknowledgement;
}

export const NOTIFY_RULES = ["higher-tier", "all", "none"] as const;
export type NotifyRule = (typeof NOTIFY_RULES)[number];

/** Times are ISO. */
export interface IncidentRecord {
  /** `INC-1`, `INC-2`, ... */
  readonly id: string;
  readonly title: string;
  readonly asset: {
    readonly namespace: string;
    readonly dataset: string;
    readonly column: string | null;
    readonly environment?: string;
    readonly tier: Tier;
    readonly owners: string[];
  };
  readonly change: string;
  readonly runId?: string;
  readonly partition?: string;
  /** The reference of a ticket in another system. */
  readonly ticket?: string;
  readonly notify: NotifyRule;
  /** When the trouble started: as given, as the evidence has it, or else when the incident was opened. */
  readonly startedAt: string;
  readonly startedAtFrom: "given" | "evidence" | "opening";
  readonly openedAt: string;
  /** When its impact list was made. */
  readonly impactAt: string;
  readonly resolvedAt?: string;
  readonly resolution?: string;
  /** Most urgent first. */
  readonly affected: IncidentAsset[];
  readonly tell: Responder[];
  readonly gaps: Gap[];
}

/** One message about one incident. It names its webhook, whose address is only ever in knockon.yml. */
export interface Delivery {
  readonly id: string;
  readonly incident: string;
  readonly webhook: string;
  readonly owners: (string | null)[];
  readonly attempts: number;
  readonly deliveredAt?: string;
  readonly nextAttemptAt?: string;
  readonly lastError?: string;
}

/** A dataset that an open incident reaches. */
export interface Suspect extends QualifiedName {
  readonly environment?: string;
  readonly incident: string;
}

export interface IncidentEdit {
  readonly incident: IncidentRecord;
  /** One whose id is known already is left as it is. */
  readonly deliveries?: readonly Delivery[];
}

export interface IncidentFilter extends Paging {
  readonly status?: "open" | "resolved";
}

/** Each change is one transaction, alone among all processes. */
export interface Incidents {
  /** Makes an incident with the next id, unless one with this key is open. */
  open(key: string, make: (id: string) => IncidentEdit): Promise<{ id: string; created: boolean }>;
  /** False when there is no such incident. */
  edit(id: string, change: (incident: IncidentRecord) => IncidentEdit): Promise<boolean>;
  get(id: string): Promise<IncidentRecord | undefined>;
  /** Newest first. */
  list(filter?: IncidentFilter): Promise<Page<IncidentRecord>>;
  deliveriesOf(incidents: readonly string[]): Promise<Delivery[]>;
  undelivered(): Promise<Delivery[]>;
  /** Takes those of these that nobody holds and that are as the caller saw them, and holds them until then. */
  claim(seen: readonly Delivery[], until: number): Promise<Delivery[]>;
  /** Records how an attempt went, and lets go. */
  release(delivery: Delivery): Promise<void>;
}
