import type { DatasetId, DatasetRecord, DerivationId } from "../model/graph.js";
import { compareText, ensure, unique } from "../model/knowledge/collections.js";
import { endingOf, type Name, nameId } from "../model/knowledge/names.js";
import {
  type GraphSource,
  type IndexRow,
  nameTerm,
  readerTerm,
  unpackRecord,
  type Wiring,
} from "./index-row.js";

/** A row of the index, parsed. */
export interface Entry {
  readonly id: DatasetId;
  readonly row: IndexRow;
  readonly record: DatasetRecord;
  readonly wiring: Wiring;
  /** The id of its first job. The others follow it. */
  readonly firstJob: DerivationId;
}

export function compareRecords(a: DatasetRecord, b: DatasetRecord): number {
  return (
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name) ||
    compareText(a.environment ?? "", b.environment ?? "")
  );
}

/** What an ASSET may end in, to mean it. */
export function endingsOf({
  name,
  aliases,
  labels,
}: Pick<DatasetRecord, "name" | "aliases" | "labels">): string[] {
  return unique([name, ...aliases.map((alias) => alias.name), ...labels].map(endingOf));
}

/** Each name that surely means the dataset, as its source gave it. */
export function namesAsGiven({ record, wiring }: Pick<Entry, "record" | "wiring">): readonly Name[] {
  return wiring.history.names ?? [record];
}

export function nameIdsOf({ row, wiring }: Entry): string[] {
  return wiring.history.names?.map(nameId) ?? [row.key];
}

const NONE: readonly never[] = [];

/** Numbers the datasets and jobs of the index as they are met, and reads each row when it is first needed. */
export class Datasets {
  readonly recordChanges: DatasetId[] = [];
  readonly #ids = new Map<string, DatasetId>();
  /** By id. No dataset or job has the id 0. */
  readonly #keys = [""];
  readonly #entries: (Entry | undefined)[] = [undefined];
  readonly #outputs: DatasetId[] = [0];
  #namesakes: (readonly DatasetRecord[] | undefined)[] = [undefined];
  #listed: readonly DatasetRecord[] | undefined;

  constructor(readonly source: GraphSource) {}

  idOf(key: string): DatasetId {
    return (
      this.#ids.get(key) ??
      ensure(this.#ids, key, () => {
        this.#entries.push(undefined);
        this.#namesakes.push(undefined);
        return this.#keys.push(key) - 1;
      })
    );
  }

  entry(id: DatasetId): Entry {
    const entry = this.#find(id);
    if (!entry) throw new Error(`The graph refers to dataset ${id}, which its index does not have.`);
    return entry;
  }

  /** The dataset that a job writes. */
  outputOf(job: DerivationId): Entry {
    return this.entry(this.#outputs[job] ?? 0);
  }

  listed(): readonly DatasetRecord[] {
    this.#listed ??= listedAmong(
      Array.from(this.source.allRows(), (row) => {
        const id = this.idOf(row.key);
        return this.#entries[id] ?? this.#parse(id, row);
      }),
    );
    return this.#listed;
  }

  listedWithKeys(keys: readonly string[]): DatasetRecord[] {
    return listedAmong(this.#withKeys(keys));
  }

  endingIn(ending: string): DatasetRecord[] {
    const filed = this.listedWithKeys(this.source.keysUnder(nameTerm(ending)));
    return filed.filter((record) => endingsOf(record).includes(ending));
  }

  namesakes(id: DatasetId): readonly DatasetRecord[] {
    let others = this.#namesakes[id];
    if (!others) {
      const found = this.endingIn(endingOf(this.entry(id).record.name)).filter((each) => each.id !== id);
      others = this.#namesakes[id] = found.length > 0 ? found : NONE;
    }
    return others;
  }

  /** The datasets with a job that reads or names this one, by name, and perhaps some that no longer have one. */
  possibleReadersOf(id: DatasetId): Entry[] {
    const key = this.#keys[id] ?? "";
    return this.#withKeys(this.source.keysUnder(readerTerm(key))).sort(
      ({ record: a }, { record: b }) => compareText(a.name, b.name) || compareRecords(a, b),
    );
  }

  /** Takes a row's new form, or its removal. Gives its entry before, if it had been read, and after. */
  replace(key: string, row: IndexRow | undefined): { before?: Entry; after?: Entry } {
    const id = this.idOf(key);
    const before = this.#entries[id];
    this.#entries[id] = undefined;
    const after = row && this.#parse(id, row, before);
    if (before?.record !== after?.record || before?.wiring.listed !== after?.wiring.listed) {
      this.recordChanges.push(id);
      this.#listed = undefined;
      for (const ending of [before, after].flatMap((each) => (each ? endingsOf(each.record) : [])))
        for (const twin of this.source.keysUnder(nameTerm(ending)))
          this.#namesakes[this.idOf(twin)] = undefined;
    }
    return { before, after };
  }

  #withKeys(keys: readonly string[]): Entry[] {
    return keys.flatMap((key) => this.#find(this.idOf(key)) ?? []);
  }

  #find(id: DatasetId): Entry | undefined {
    const known = this.#entries[id];
    if (known) return known;
    const row = this.source.row(this.#keys[id] ?? "");
    return row && this.#parse(id, row);
  }

  /** What is as it was `before` stays the same object, and its jobs keep their ids. */
  #parse(id: DatasetId, row: IndexRow, before?: Entry): Entry {
    const record = before?.row.record === row.record ? before.record : unpackRecord(id, row.record);
    let { wiring, firstJob = 0 } = before ?? {};
    if (!wiring || before?.row.wiring !== row.wiring) {
      wiring = JSON.parse(row.wiring) as Wiring;
      firstJob = this.#outputs.length;
      for (const _ of wiring.jobs) this.#outputs.push(id);
    }
    const entry = { id, row, record, wiring, firstJob };
    this.#entries[id] = entry;
    return entry;
  }
}

function listedAmong(entries: readonly Entry[]): DatasetRecord[] {
  return entries.flatMap(({ wiring, record }) => (wiring.listed ? record : [])).sort(compareRecords);
}
