import { dirname, resolve } from "node:path";
import { KnockonError } from "../model/errors.js";
import { accessIn } from "./access.js";
import { connectTo } from "./database/connect.js";
import type { Database } from "./database/database.js";
import { IN_MEMORY, isProjectStore } from "./database/sqlite.js";
import { incidentsIn } from "./incidents.js";
import { IndexKeeper } from "./index/keeper.js";
import { SharedGraph } from "./index/shared-graph.js";
import { contentsOf } from "./read/contents.js";
import { Snapshot } from "./read/snapshot.js";
import { recordsIn } from "./records.js";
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
  const shared = new SharedGraph(database);
  const index = new IndexKeeper(database);
  await index.buildIfOutdated().catch(async (error) => {
    await database.close();
    throw error;
  });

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
    await shared.stop();
    await index.flush();
    closed = true;
    await database.close();
  };

  return {
    location: database.location,
    home: database.engine === "sqlite" && location !== IN_MEMORY ? homeOf(location) : undefined,
    async read(view, question) {
      open();
      return shared.read(view, question);
    },
    keepInMemory: (onError) => shared.keepInMemory(onError),
    preview: async (use) => open().read((session) => use(new Preview(session))),
    write: async (change, { patience = PATIENCE_MS } = {}) =>
      probe.watch(
        open().write(patience, async (session) => {
          const writer = new Writer(session);
          const result = await change(writer);
          await writer.logChanges();
          await index.afterWrite(session, writer.isOnlyRepeats);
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
