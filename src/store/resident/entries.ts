import type { DatasetId, DatasetRecord, DerivationId, DerivationRecord } from "../../model/graph.js";
import type { DatasetStatus } from "../../model/history.js";
import { append, ensure, unique } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Reading, Usage } from "../../model/usage.js";
import { compareRecords, endingsOf } from "../read/describe.js";
import { Lexicon, type Pack } from "./packing.js";

/** A dataset in memory, with all that flows into it. */
export interface Entry {
  readonly id: DatasetId;
  /** The least of its names' keys. */
  readonly key: string;
  /** Of its family. */
  stems: readonly string[];
  record: DatasetRecord;
  /** It exists, and is not gone. */
  isListed: boolean;
  /** The listed datasets that have its ending. */
  namesakes: readonly Entry[];
  /** Hashes of its record, of what its readers' links rest on, and of its jobs' lineage. */
  recordSeal: string;
  identitySeal: string;
  jobsSeal: string;
  /** The revision at which it was last read. */
  revision: number;
  jobs: readonly DerivationId[];
  pack: Pack | undefined;
  targets: readonly number[];
  /** The datasets whose packs have a part from it. */
  readonly readers: Entry[];
  areReadersSorted: boolean;
  /** The names of its nodes, once they have been asked for. */
  names: readonly number[] | undefined;
}

export interface Used {
  readonly usage: Usage | undefined;
  readonly readings: readonly Reading[];
}

/** Shared, so that asking about many datasets of which nothing is known reads little memory. */
export const UNUSED: Used = { usage: undefined, readings: [] };

export interface Job {
  readonly record: DerivationRecord;
  /** The id of its document, if it has one. */
  readonly document: string;
}

/** All that the index holds. */
export class Entries {
  readonly lexicon = new Lexicon();
  readonly jobs = new Map<DerivationId, Job>();
  readonly statuses = new Map<Entry, DatasetStatus>();
  /** By id. Nothing, until it has been read. */
  readonly used: (Used | undefined)[] = [undefined];
  /** By id. False only if it is listed, and no other dataset has ever had its ending. */
  readonly mayHaveNamesakes: boolean[] = [false];
  /** For those who keep something of their own about datasets. They empty it. */
  readonly changed = new Set<DatasetId>();
  /** The store holds query logs, and so datasets may have readings. */
  hasLogs = false;
  private readonly byId: (Entry | undefined)[] = [undefined];
  private readonly byKey = new Map<string, Entry>();
  private readonly byStem = new Map<string, Entry[]>();
  private readonly byEnding = new Map<string, Entry[]>();
  private sorted?: DatasetRecord[];
  private lastJob = 0;

  get size(): number {
    return this.byKey.size;
  }

  withId(id: DatasetId): Entry | undefined {
    return this.byId[id];
  }

  withKey(key: string): Entry | undefined {
    return this.byKey.get(key);
  }

  withStems(stems: Iterable<string>): Entry[] {
    return unique([...stems].flatMap((stem) => this.byStem.get(stem) ?? []));
  }

  endingIn(ending: string): readonly Entry[] {
    return this.byEnding.get(ending) ?? [];
  }

  all(): Iterable<Entry> {
    return this.byKey.values();
  }

  listed(): DatasetRecord[] {
    this.sorted ??= [...this.all()]
      .flatMap((entry) => (entry.isListed ? entry.record : []))
      .sort(compareRecords);
    return this.sorted;
  }

  readersOf(entry: Entry): readonly Entry[] {
    if (!entry.areReadersSorted) entry.readers.sort((a, b) => compareRecords(a.record, b.record));
    entry.areReadersSorted = true;
    return entry.readers;
  }

  newJobId(): DerivationId {
    return ++this.lastJob;
  }

  add(key: string, stems: readonly string[], record: DatasetRecord): Entry {
    const entry: Entry = {
      id: this.byId.length,
      key,
      stems: NONE,
      record,
      isListed: false,
      namesakes: NONE,
      recordSeal: "",
      identitySeal: "",
      jobsSeal: "",
      revision: -1,
      jobs: NONE,
      pack: undefined,
      targets: NONE,
      readers: [],
      areReadersSorted: true,
      names: undefined,
    };
    this.byId.push(entry);
    this.used.push(undefined);
    this.mayHaveNamesakes.push(true);
    this.byKey.set(key, entry);
    this.setStems(entry, stems);
    return entry;
  }

  remove(entry: Entry): void {
    this.setRecord(entry, entry.record, false);
    this.setPack(entry, undefined);
    this.setStems(entry, NONE);
    for (const job of entry.jobs) this.jobs.delete(job);
    this.statuses.delete(entry);
    this.byKey.delete(entry.key);
    this.byId[entry.id] = undefined;
    this.used[entry.id] = undefined;
  }

  setStems(entry: Entry, stems: readonly string[]): void {
    if (entry.stems.length === stems.length && entry.stems.every((stem, index) => stem === stems[index]))
      return;
    for (const stem of entry.stems) takeOut(this.byStem.get(stem), entry);
    entry.stems = stems;
    for (const stem of stems) append(this.byStem, stem, entry);
  }

  setRecord(entry: Entry, record: DatasetRecord, isListed: boolean): void {
    if (entry.isListed)
      for (const ending of endingsOf(entry.record)) takeOut(this.byEnding.get(ending), entry);
    entry.record = {
      ...record,
      id: entry.id,
      columns: record.columns.map((each) => this.lexicon.shared(each)),
    };
    entry.isListed = isListed;
    if (isListed) for (const ending of endingsOf(record)) append(this.byEnding, ending, entry);
    entry.namesakes = ensure(this.byEnding, endingOf(record.name), () => []);
    this.mayHaveNamesakes[entry.id] = !isListed || entry.namesakes.length > 1;
    for (const ending of endingsOf(record)) {
      // Of those that share an ending, only the first can have thought itself alone.
      const [first] = this.endingIn(ending);
      if (first && first !== entry) this.mayHaveNamesakes[first.id] = true;
    }
    this.sorted = undefined;
    this.touch(entry);
  }

  setPack(entry: Entry, pack: Pack | undefined): void {
    for (const source of this.sourcesOf(entry)) takeOut(source.readers, entry);
    this.touch(entry);
    entry.pack = pack;
    for (const source of this.sourcesOf(entry)) source.readers.push(entry);
    this.touch(entry);
  }

  /** Its sources list their links in the order of its name, and their nodes by what it uses. */
  private touch(entry: Entry): void {
    for (const each of [entry, ...this.sourcesOf(entry)]) {
      each.names = undefined;
      each.areReadersSorted = false;
      this.changed.add(each.id);
    }
  }

  private sourcesOf({ pack }: Entry): Entry[] {
    return unique(pack?.parts.flatMap(({ source }) => this.byId[source] ?? []) ?? []);
  }
}

const NONE: readonly never[] = [];

function takeOut(list: Entry[] | undefined, entry: Entry): void {
  const index = list?.indexOf(entry) ?? -1;
  if (index >= 0) list?.splice(index, 1);
}
