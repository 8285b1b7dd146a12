import type { LineageGraph } from "../graph/graph.js";
import type { AccessRecords } from "../model/access.js";
import type { GraphView } from "../model/graph.js";
import type { History } from "../model/history.js";
import type { Incidents } from "../model/incident.js";
import type { Records } from "../model/records.js";
import type { PruneCounts, PruneOptions } from "./prune.js";
import type { Contents } from "./read/contents.js";
import type { ScannedDocument, StoredDocument } from "./write/documents.js";
import type { Preview } from "./write/preview.js";
import type { Writer } from "./write/writer.js";

export interface StoreOptions {
  /**
   * Make the store if there is none. Without this, a missing store is a `no-store` error, so that a question
   * is never answered from an empty graph.
   */
  readonly create?: boolean;
}

export type Question<Result> = (graph: LineageGraph, history: History) => Result | Promise<Result>;

export interface WriteOptions {
  /** How long to wait for other writers, in milliseconds. */
  readonly patience?: number;
}

/**
 * Two errors mean "try again later": `overloaded` (too many events wait, or another writer holds the store
 * for too long) and `store-unavailable` (the database is lost or full). The store recovers by itself.
 */
export interface Store {
  /** The file or URL, without its password. */
  readonly location: string;
  /** The folder that a file store belongs to: the one above `.knockon`, or else its own. */
  readonly home?: string;
  /** Asks a question of one snapshot. The graph, and its ids, must not be used outside that call. */
  read<T>(view: GraphView, question: Question<T>): Promise<T>;
  /** Reads the whole current graph ahead of the questions, and keeps it up to date. It resolves once all is read. */
  keepInMemory(onError: (error: unknown) => void): Promise<void>;
  /** Runs `use` on one snapshot, with what a writer would read. */
  preview<T>(use: (preview: Preview) => Promise<T>): Promise<T>;
  /** Runs `change` as one transaction, alone among all processes. It is durable when this resolves. */
  write<T>(change: (writer: Writer) => Promise<T>, options?: WriteOptions): Promise<T>;
  /** Sign-offs, plans and lineage defects. */
  readonly records: Records;
  readonly incidents: Incidents;
  readonly access: AccessRecords;
  documents(): Promise<StoredDocument[]>;
  /** The same, each with when a scan last met it. */
  scannedDocuments(): Promise<ScannedDocument[]>;
  /** What these documents hold, by path, with these logged queries. */
  contentsOf(paths: readonly string[], queries?: readonly string[]): Promise<Contents>;
  /** Removes old raw events and runs, in many short transactions. */
  prune(options: PruneOptions): Promise<PruneCounts>;
  /** The number of the last commit that changed anything. It also shows that the database answers. */
  revision(): Promise<number>;
  /** Throws if nothing can be written, as on a full disk or a replica. */
  checkWritable(): Promise<void>;
  /** Makes `close` wait for work that has been promised and has not yet reached `write`. */
  keepOpenFor<T>(work: Promise<T>): Promise<T>;
  /** Waits for the writes under way. */
  close(): Promise<void>;
}
