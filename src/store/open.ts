import { dirname, resolve } from "node:path";
import { KnockonError } from "../model/errors.js";
import { accessIn } from "./access.js";
import { connectTo } from "./database/connect.js";
import type { Database } from "./database/database.js";
import { IN_MEMORY, isProjectStore } from "./database/sqlite.js";
import { Appetite, ensureRoomForAllEdges } from "./headroom.js";
import { incidentsIn } from "./incidents.js";
import { contentsOf } from "./read/contents.js";
import { StoredGraph } from "./read/graph.js";
import { StoredHistory } from "./read/history.js";
import { Snapshot } from "./read/snapshot.js";
import { recordsIn } from "./records.js";
import type { Resident } from "./resident/resident.js";
import type { Store, StoreOptions } from "./store.js";
import { listDocuments, listScannedDocuments } from "./write/documents.js";
import { Preview } from "./write/preview.js";
import { Writer } from "./write/writer.js";
import { WriteProbe } from "./write-probe.js";

const PATIENCE_MS = 120_000;

/** `location` is a file, a postgres:// URL, or `:memory:` for a store that lasts until it is closed. */
export async function openStore(location: string, { create = false }: StoreOptions = {}): Promise<Store> {
  const database = await connectTo(location, create);
  const underWay = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;
  let closed = false;
  let resident: Promise<Resident> | undefined;

  const open = (): Database => {
    if (!closed) return database;
    throw new KnockonError("store-closed", `The store at ${database.location} is closed.`, "Open it again.");
  };
  const probe = new WriteProbe(open);
  const keepOpenFor = <T>(work: Promise<T>): Promise<T> => {
    underWay.add(work);
    return work.finally(() => underWay.delete(work));
  };
  const close = async (): Promise<void> => {
    while (underWay.size > 0) await Promise.allSettled(underWay);
    await (await resident)?.stop();
    closed = true;
    await database.close();
  };

  const read: Store["read"] = async (view, use) =>
    open().read((session) => {
      const snapshot = new Snapshot(session, view, new Appetite());
      const graph = new StoredGraph(snapshot);
      return use(graph, new StoredHistory(snapshot, graph.datasetIndex, graph.writers));
    });

  return {
    location: database.location,
    home: database.engine === "sqlite" && location !== IN_MEMORY ? homeOf(location) : undefined,
    read,
    async readGraph(view, question) {
      const isCurrent = view.asOf === undefined && view.since === undefined && !view.confirmedOnly;
      const fromMemory = isCurrent && !closed ? await (await resident)?.read(question) : undefined;
      return fromMemory ? fromMemory.answer : read(view, question);
    },
    async keepInMemory(onError) {
      resident ??= import("./resident/resident.js").then(({ Resident }) => new Resident(open(), onError));
      return (await resident).ready;
    },
    ensureRoomForAllEdges: async () => open().read(ensureRoomForAllEdges),
    preview: async (use) => open().read((session) => use(new Preview(session))),
    write: async (change, { patience = PATIENCE_MS } = {}) =>
      probe.watch(
        open().write(patience, async (session) => {
          const writer = new Writer(session);
          const result = await change(writer);
          await writer.logChanges();
          return result;
        }),
      ),
    records: recordsIn(open, PATIENCE_MS),
    access: accessIn(open, PATIENCE_MS),
    incidents: incidentsIn(open, PATIENCE_MS),
    documents: async () => open().read(listDocuments),
    scannedDocuments: async () => open().read(listScannedDocuments),
    contentsOf: async (paths, queries = []) =>
      open().read((session) => contentsOf(new Snapshot(session, {}), paths, queries)),
    prune: async (options) => (await import("./prune.js")).prune(open(), options),
    revision: async () => open().read((session) => new Preview(session).revision()),
    checkWritable: async () => probe.check(),
    keepOpenFor,
    close: () => {
      closing ??= close();
      return closing;
    },
  };
}

export function homeOf(file: string): string {
  const folder = dirname(resolve(file));
  return isProjectStore(file) ? dirname(folder) : folder;
}
