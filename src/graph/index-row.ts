/**
 * The graph index has one row for each dataset, in which all names are already resolved and only the current jobs are
 * left. The store writes the rows (`store/index`), and `IndexedGraph` reads them. A row refers to another dataset by
 * its key, and to edges by the id of their set, so it stays small and does not depend on the order of writes.
 */
import type { Column } from "../model/dataset.js";
import type { DatasetRecord, DerivationRecord } from "../model/graph.js";
import type { Name } from "../model/knowledge/names.js";
import type { Gap, Place } from "../model/lineage.js";
import type { OwnerObservation } from "../model/observation.js";
import type { FindUnreadCode } from "../model/unread/types.js";
import type { Usage } from "../model/usage.js";
import type { StoredRule } from "./graph.js";

/** The parts are JSON. They are kept apart because they change at different rates, and are parsed only when needed. */
export interface IndexRow {
  /** The id of the first of the dataset's names. */
  readonly key: string;
  /** A `StoredRecord`. */
  readonly record: string;
  /** A `Wiring`. */
  readonly wiring: string;
  /** A `StoredJob` for each job of the wiring. Their times change with every run. */
  readonly jobs: string;
}

export interface StoredRecord extends Omit<DatasetRecord, "id" | "columns"> {
  /** Most columns have only a name, or a name and a type. */
  readonly columns: readonly (string | readonly [name: string, type: string] | Column)[];
}

export interface Wiring {
  /** Those of its names, under which the store keeps what is said of it. */
  readonly stems: readonly string[];
  /** Absent if it is gone, or is only named by an alias, a label or a DROP. */
  readonly listed?: true;
  /** It has several names, or a gap about its name, or is not listed. */
  readonly unusual?: true;
  readonly jobs: readonly JobWiring[];
  /** A hash of all that the rows of its readers rest on. When it changes, they are resolved again. */
  readonly identity: string;
  /** The stems of its dropped or retired inputs, which last only while something reads them. */
  readonly endedInputs?: readonly string[];
  readonly history: HistoryKeys;
}

export interface JobWiring {
  readonly set: string;
  /** Changes when the set's places or expressions do. */
  readonly layout: string;
  readonly sources: readonly SourceWiring[];
  readonly hasGaps?: true;
  readonly fieldwise?: true;
}

/** One dataset that an input of an edge set means. A doubtful name or a wildcard means several. */
export interface SourceWiring {
  readonly key: string;
  /** The id of the input's name in the edge set, where that is not `key`. */
  readonly name?: string;
  /** The name may mean another dataset, so its edges and reads are only possible. */
  readonly doubtful?: true;
  /** Only its reads count: finer lineage stands in for its edges, or it is a shard whose data the job leaves out. */
  readonly noEdges?: true;
  /** The edges of these columns count only while the dataset is known to have them. */
  readonly unconfirmed?: readonly string[];
  /** Columns that have to line up with others by position. */
  readonly aligned?: readonly (string | null)[];
}

/** What finds a dataset's runs, tests and logged reads without resolving its names again. */
export interface HistoryKeys {
  /** Absent if the record's own name is its only one. */
  readonly names?: readonly Name[];
  /** The ids of other names under which a logged query may read it, and whether each surely means it. */
  readonly readAs?: readonly (readonly [nameId: string, isCertain: boolean])[];
  /** The ids of the mentions by which events list it as an output. */
  readonly writtenAs?: readonly string[];
  readonly schemaVersion?: number;
  /** What its own tool counted. */
  readonly statedUsage?: Usage;
  /** When a logged CREATE TABLE made it. */
  readonly createdAt?: string;
}

export interface StoredJob
  extends Omit<
    DerivationRecord,
    "id" | "output" | "inputs" | "spareShards" | "alignments" | "traits" | "gaps"
  > {
  readonly inputs: readonly string[];
  readonly spareShards?: readonly string[];
  readonly alignments?: readonly {
    readonly construct: string;
    readonly sides: readonly (readonly (readonly [key: string, column: string | null])[])[];
    readonly at: Place;
  }[];
  readonly traits?: DerivationRecord["traits"];
  readonly gaps?: DerivationRecord["gaps"];
  /** The id of its document. Each scan of that renews `lastSeen`, without touching this row. */
  readonly document?: string;
}

/** What belongs to no one dataset. */
export interface Notes {
  readonly gaps: readonly Gap[];
  readonly rules: readonly StoredRule[];
  readonly owners: readonly OwnerObservation[];
}

/** Where a graph gets its rows from, at one revision of the store. */
export interface GraphSource {
  row(key: string): IndexRow | undefined;
  allRows(): Iterable<IndexRow>;
  /** At least the keys of the rows that are filed under a `nameTerm` or a `readerTerm`. */
  keysUnder(term: string): readonly string[];
  /** At least the keys of the datasets that `LineageGraph.datasetsHolding` gives, or `all` of them. */
  keysHolding(texts: readonly string[], most?: number): Promise<readonly string[] | "all" | undefined>;
  topology(set: string): string;
  details(set: string): string;
  /** In milliseconds. */
  scannedAt(document: string): number | undefined;
  readonly notes: Notes;
  readonly findUnreadCode: FindUnreadCode;
}

/** A row is filed under this for each of its stems, and for the last part of each of its names and labels. */
export function nameTerm(stemOrEnding: string): string {
  return `=${stemOrEnding}`;
}

/** A row is filed under this for each dataset that its jobs read or name. */
export function readerTerm(key: string): string {
  return `<${key}`;
}

/** A row is filed under this if it is `unusual`. A scan counts the other datasets without reading their rows. */
export const UNUSUAL_TERM = "?";

export function packColumn(column: Column): StoredRecord["columns"][number] {
  const { name, type } = column;
  const fields = Object.values(column).filter((value) => value !== undefined).length;
  return fields === 1 ? name : fields === 2 && type !== undefined ? [name, type] : column;
}

export function unpackRecord(id: number, text: string): DatasetRecord {
  const stored: StoredRecord = JSON.parse(text);
  const columns = stored.columns.map((column): Column => {
    if (typeof column === "string") return { name: column };
    return "name" in column ? column : { name: column[0], type: column[1] };
  });
  return Object.assign(stored, { id, columns });
}
