import type { GraphView, LineageGraph } from "../model/graph.js";
import type { History } from "../model/history.js";

export interface StoreOptions {
  /**
   * Make the store if there is none. Without this, a missing store is a `no-store` error, so that a question
   * is never answered from an empty graph.
   */
  readonly create?: boolean;
}

/**
 * Two errors mean "try again later": `overloaded` (too many events wait, or another writer holds the store
 * for too long) and `store-unavailable` (the database is lost or full). The store recovers by itself.
 */
export interface Store {
  /** The file or URL, without its password. */
  readonly location: string;
  /** Runs `use` on one snapshot. Dataset, node and derivation ids mean nothing outside that call. */
  read<T>(view: GraphView, use: (graph: LineageGraph, history: History) => Promise<T>): Promise<T>;
  /** The number of the last commit that changed anything. It also shows that the database answers. */
  revision(): Promise<number>;
  /** Waits for the writes under way. */
  close(): Promise<void>;
}
