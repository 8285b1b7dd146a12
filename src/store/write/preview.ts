import type { Name } from "../../model/knowledge/names.js";
import type { UnreadCode } from "../../model/unread/types.js";
import { bodies, type Session } from "../database/database.js";
import { listUnreadFolders, type StoredFolder, unreadFilesIn } from "../unread.js";
import {
  compareDocuments,
  type DocumentChanges,
  datasetsMadeBy,
  listDocuments,
  type ReadDocument,
  type StoredDocument,
} from "./documents.js";
import { type FileVersion, findImport } from "./imports.js";
import { StoredLedger } from "./ledger.js";

/** One commit in the change log: where those who worked from an earlier revision have to look again. */
export interface Change {
  /** Derived, removed, or made by another run. */
  readonly facts: readonly string[];
  /** Mentions that those facts made before. Present whenever something was derived. */
  unsaid?: string[];
  stems?: string[];
  /** Logged queries changed. */
  usage?: true;
  /** Old runs and measurements were removed. */
  pruned?: true;
}

/** What a writer reads. On a snapshot, it lets a change be worked out before the store is locked. */
export class Preview {
  readonly ledger: StoredLedger;

  constructor(protected readonly session: Session) {
    this.ledger = new StoredLedger(session);
  }

  documents(): Promise<StoredDocument[]> {
    return listDocuments(this.session);
  }

  compareDocuments(read: readonly ReadDocument[], gone: readonly string[]): Promise<DocumentChanges> {
    return compareDocuments(this.session, read, gone);
  }

  datasetsMadeBy(paths: readonly string[]): Promise<Map<string, Name[]>> {
    return datasetsMadeBy(this.session, paths);
  }

  findImport<Report>(version: FileVersion): Promise<Report | undefined> {
    return findImport(this.session, version);
  }

  unreadFolders(): Promise<StoredFolder[]> {
    return listUnreadFolders(this.session);
  }

  unreadFilesIn(folders: readonly string[]): Promise<UnreadCode[]> {
    return unreadFilesIn(this.session, folders);
  }

  /** When the last scan was stored, in milliseconds. */
  async scannedAt(): Promise<number> {
    const [state] = await this.session.all<{ scanned_at: number }>("select scanned_at from state");
    return state?.scanned_at ?? 0;
  }

  async revision(): Promise<number> {
    const [state] = await this.session.all<{ revision: number }>("select revision from state");
    return state?.revision ?? 0;
  }

  /** The known claims that runs have made since a revision. Nothing, if more than that has happened. */
  async sightedSince(revision: number): Promise<string[] | undefined> {
    const changes = bodies<Change>(
      await this.session.all("select body from changes where revision > ?", revision),
    );
    const isWhole = changes.length === (await this.revision()) - revision;
    if (!isWhole || changes.some(({ unsaid }) => unsaid)) return undefined;
    return [...new Set(changes.flatMap(({ facts }) => facts))];
  }
}
