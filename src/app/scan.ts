import { withAcceptances } from "../analysis/gaps/accepted.js";
import { Stewards } from "../analysis/stewardship.js";
import { type Changes, settle } from "../derive/settle.js";
import { KnockonError } from "../model/errors.js";
import { unique, uniqueBy } from "../model/knowledge/collections.js";
import type { UnreadFolder } from "../model/unread/types.js";
import { discover } from "../sources/discover.js";
import { originalOf, standInFor } from "../sources/stand-ins.js";
import type { DiscoverOptions, Discovery, UnreadFiles } from "../sources/types.js";
import { DocumentReader } from "../sources/unreadable.js";
import { ANALYSER_VERSION } from "../sql/index.js";
import { homeOf, openStore } from "../store/open.js";
import type { Store } from "../store/store.js";
import type { StoredFolder } from "../store/unread.js";
import type { DocumentEdit, ReadDocument, StoredDocument } from "../store/write/documents.js";
import type { Preview } from "../store/write/preview.js";
import { apply } from "./apply.js";
import { type Comparison, compareWithStored } from "./compare-documents.js";
import type { ScanUpload } from "./contract.js";
import { compareEventFiles, recordEventFiles } from "./event-files.js";
import { queryCounts, readLogs, recordLogs } from "./logs.js";
import type { ScanProgress, ScanResult } from "./scan-result.js";

export interface ScanOptions extends Pick<DiscoverOptions, "dialect" | "cwd" | "target" | "vars" | "gone"> {
  readonly onProgress?: (progress: ScanProgress) => void;
}

export async function scan(
  store: Store,
  paths: readonly string[],
  options: ScanOptions = {},
): Promise<ScanResult> {
  const { onProgress: _, ...where } = options;
  const discovery = await discover(paths, {
    ...where,
    home: store.home,
    stored: await store.documents(),
    keepsMissing: true,
  });
  return scanDiscovered(store, discovery, { ...options, checksRules: true });
}

/** Makes the store only once there is something to put in it, so that a slip leaves no empty one behind. */
export async function scanIntoNew(
  file: string,
  paths: readonly string[],
  options: ScanOptions,
): Promise<ScanResult> {
  const { onProgress: _, ...where } = options;
  const discovery = await discover(paths, { ...where, home: homeOf(file), stored: [] });
  const store = await openStore(file, { create: true });
  return scanDiscovered(store, discovery, { ...options, checksRules: true }).finally(() => store.close());
}

export async function storedDocuments(store: Store): Promise<Pick<StoredDocument, "path" | "format">[]> {
  return (await store.documents()).map(({ path, format }) => ({ path, format }));
}

interface StoringOptions extends Pick<ScanOptions, "onProgress">, Pick<ScanUpload, "sentQueries"> {
  /** Not for an upload: whether a rule matches would tell of datasets that its sender may not see. */
  readonly checksRules?: boolean;
}

interface Prepared extends DocumentEdit, Omit<Comparison, keyof DocumentEdit> {
  readonly due: Changes;
}

/** One transaction: if it fails or is killed, the store is as it was. */
export async function scanDiscovered(
  store: Store,
  discovery: Discovery,
  { onProgress, sentQueries = [], checksRules = false }: StoringOptions = {},
): Promise<ScanResult> {
  // A long log is read before the store is locked.
  const logs = await readLogs(store, discovery.logs ?? [], onProgress);
  const notices = [...discovery.notices.map(({ message }) => message), ...logs.notices];
  const tellAnalysis = (done: number, total: number): void =>
    onProgress?.({ step: "analysing", done, total });
  const reader = new DocumentReader(discovery);
  const unread = await discovery.unreadFiles?.();
  const unreadEdit =
    unread && compareUnread(await store.preview((preview) => preview.unreadFolders()), unread);
  const prepare = async (preview: Preview): Promise<Prepared> => {
    const compared = await compareWithStored(preview, discovery, reader, onProgress);
    const changes = await preview.compareDocuments(compared.read, compared.gone);
    const removed = new Set(changes.removed);
    const outdated = (await preview.ledger.factsNotAnalysedBy(ANALYSER_VERSION)).filter(
      ({ id }) => !removed.has(id),
    );
    const due = {
      facts: uniqueBy([...changes.facts, ...outdated], ({ id }) => id),
      replaced: [...changes.replaced, ...outdated.map(({ id }) => id)],
      removed: changes.removed,
      onProgress: tellAnalysis,
    };
    return { ...compared, changes, due };
  };
  // Documents are read and analysed before the lock is taken too. New events and logs have to be stored first.
  const early = await store.preview(async (preview) => {
    const eventFiles = await compareEventFiles(preview, discovery.eventFiles);
    const isOnlyDocuments = logs.contents.length === 0 && eventFiles.every(({ known }) => known);
    const prepared = await prepare(preview);
    const settled = isOnlyDocuments ? await settle(preview.ledger, prepared.due) : undefined;
    return { eventFiles, prepared, settled, revision: await preview.revision() };
  });
  const unreadFolders = await unreadEdit?.read();

  const outcome = await store.write(async (writer) => {
    // If another writer has derived anything meanwhile, the work is done again, now that none can.
    const sighted = await writer.sightedSince(early.revision);
    const prepared = sighted ? early.prepared : await prepare(writer);
    const { read, counts: documents, due } = prepared;
    await writer.replaceDocuments(prepared);
    if (unreadEdit) await writer.replaceUnreadFolders(unreadFolders ?? [], unreadEdit.gone);
    const { claims, stirred, ...events } = await recordEventFiles(writer, early.eventFiles, notices);
    const logged = await recordLogs(writer, logs);
    const analysed = await apply(
      writer,
      {
        ...due,
        facts: uniqueBy([...due.facts, ...claims, ...logged.facts], ({ id }) => id),
        stirred: [...stirred, ...logged.stirred],
      },
      () => onProgress?.({ step: "storing", done: 0, total: 1 }),
      sighted && early.settled,
    );
    // A run in the meantime may have made another schema the latest.
    if (sighted && early.settled?.findings.size) await apply(writer, { facts: [], stirred: sighted });
    notices.push(...prepared.notices);
    return { documents, analysed, events, logged, read };
  });
  onProgress?.({ step: "storing", done: 1, total: 1 });
  const { documents, analysed, events, logged, read } = outcome;
  notices.push(...reader.notices.map(({ message }) => message));
  if (checksRules) notices.push(...(await idleRulesIn(store, read)));
  const shapes = unique([...sentQueries, ...logged.ids]);
  const contents = await store.contentsOf(
    discovery.documents.flatMap(({ path, salvage, ifEmptied }) =>
      salvage || ifEmptied ? [path, standInFor(path)] : unique([path, originalOf(path)]),
    ),
    shapes,
  );
  const queries = logs.counts.length > 0 && {
    queries: queryCounts(logs.counts, shapes.length, logged.duplicates),
  };
  const otherFiles = { unread: unread?.unread ?? 0, irrelevant: unread?.irrelevant ?? 0 };
  const rules = contents.gaps.length > 0 ? await store.read({}, (graph) => graph.rules()) : [];
  // An upload's sender may not see the reasons that other projects give.
  const own = new Set(discovery.documents.map(({ path }) => path));
  const gaps = withAcceptances(
    contents.gaps,
    rules.filter(({ document }) => checksRules || own.has(document)),
  );
  return { documents, otherFiles, analysed, ...contents, gaps, events, ...queries, notices };
}

/** Told when the rules are written or edited, since it takes a look at every dataset. `health` always tells. */
async function idleRulesIn(store: Store, read: readonly ReadDocument[]): Promise<string[]> {
  const rules = read.flatMap(({ observations }) => observations.filter((each) => each.type === "rule"));
  const stewards = new Stewards(rules, []);
  if (stewards.idleRules([]).length === 0) return [];
  try {
    const records = await store.read({}, (graph) => graph.allDatasets());
    return stewards.idleRules(records).map(({ message, fix }) => `${message} ${fix}`);
  } catch (error) {
    // The scan is stored by now, and must not seem to have failed.
    if (!(error instanceof KnockonError)) throw error;
    return [`The rules under \`assets\` were not checked. ${error.problem}`];
  }
}

/** Starts to read the folders whose unread files have changed. */
function compareUnread(
  stored: readonly StoredFolder[],
  { folders, scopes, startReading }: UnreadFiles,
): { read(): Promise<UnreadFolder[]>; gone: string[] } {
  const fingerprints = new Map(stored.map(({ path, fingerprint }) => [path, fingerprint]));
  const changed = folders.filter(({ path, fingerprint }) => fingerprints.get(path) !== fingerprint);
  for (const { path } of folders) fingerprints.delete(path);
  const gone = [...fingerprints.keys()].filter((path) => scopes.some((scope) => path.startsWith(scope)));
  return { read: startReading(new Set(changed.map(({ path }) => path))), gone };
}
