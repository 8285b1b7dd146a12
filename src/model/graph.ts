import type { Contract, SeenSchema } from "./contract.js";
import type { Column, DatasetKind, QualifiedName } from "./dataset.js";
import type { Certainty, Edge, Gap, LogicHashes, Place, WriteMode } from "./lineage.js";
import type { Origin, OutputTraits, Stewardship } from "./observation.js";

export type DatasetId = number;
export type NodeId = number;
export type DerivationId = number;

/** A dataset with all that its sources say merged. Rules are not applied yet. */
export interface DatasetRecord extends QualifiedName, Stewardship {
  readonly id: DatasetId;
  readonly kind: DatasetKind;
  readonly labels: readonly string[];
  /** Its other spellings, symlinks and aliases. */
  readonly aliases: readonly QualifiedName[];
  readonly columns: readonly Column[];
  /** It may have more columns than these. */
  readonly partial: boolean;
  /** Only BI tools name it, so it may be a known table under another name. */
  readonly borrowed?: boolean;
  /** Some job that reads it has the trait `valuesOnly`. This spares a large answer from looking at every reader. */
  readonly hasValuesOnlyReader?: boolean;
  /** It was dropped, and is still here because current lineage reads it. */
  readonly dropped?: boolean;
  readonly meta?: Readonly<Record<string, unknown>>;
  readonly contracts?: readonly Contract[];
  /** To hold its contracts against. Absent if it has none, or if nothing but a contract tells of it. */
  readonly seenSchemas?: readonly SeenSchema[];
  readonly at?: Place;
}

/** A column, a nested field, a dataset's rows (`null`) or its unknown columns (`*`). */
export interface GraphNode {
  readonly id: NodeId;
  readonly dataset: DatasetId;
  readonly column: string | null;
}

export interface Link extends Omit<Edge, "from" | "to"> {
  readonly from: GraphNode;
  readonly to: GraphNode;
  readonly derivation: DerivationId;
}

export interface ReadLink {
  readonly node: GraphNode;
  readonly derivation: DerivationId;
  readonly certainty: Certainty;
  readonly written: boolean;
  readonly at?: Place;
}

/** One (source, job, output), and the evidence for its links. */
export interface DerivationRecord {
  readonly id: DerivationId;
  readonly job: QualifiedName;
  readonly output: DatasetId;
  readonly inputs: readonly DatasetId[];
  /** Tables that it meets only through a wildcard that has other shards too, so that it runs without any one. */
  readonly spareShards?: readonly DatasetId[];
  readonly origin: Origin;
  /**
   * `origin`, and those of the table-level reports that this lineage explains. Such a report keeps its own
   * record and `inputs`, but has no links from the inputs that are explained.
   */
  readonly origins: readonly Origin[];
  readonly mode: WriteMode;
  readonly traits: OutputTraits;
  readonly alignments: readonly {
    readonly construct: string;
    readonly sides: readonly (readonly GraphNode[])[];
    readonly at: Place;
  }[];
  readonly hashes?: LogicHashes;
  readonly gaps: readonly Gap[];
  /** ISO times. */
  readonly firstSeen: string;
  readonly lastSeen: string;
  /** A successful run gave this lineage. */
  readonly confirmed: boolean;
  readonly at?: Place;
}

/** Which lineage a question is about. By default, all that is current. Times are ISO. */
export interface GraphView {
  readonly asOf?: string;
  /** Only lineage seen at or after this time. */
  readonly since?: string;
  /** Only lineage that a successful run confirmed. */
  readonly confirmedOnly?: boolean;
}
