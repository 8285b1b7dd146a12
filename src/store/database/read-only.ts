/** Answers questions from a SQLite store that may not be written to. */
import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  statSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Database, type Session, Turns } from "./database.js";
import { storeBusy, storeReadOnly, storeUnavailable } from "./errors.js";
import { migrate } from "./migrate.js";
import { openSqliteCopy } from "./sqlite.js";

/** The store's file, and the log that holds its latest writes. */
const ENDINGS = ["", "-wal"];
const COPY_ATTEMPTS = 5;

export function isReadOnly(file: string): boolean {
  try {
    for (const path of [file, dirname(realpathSync(file))]) accessSync(path, constants.W_OK);
    return false;
  } catch {
    return existsSync(file) && statSync(file).isFile();
  }
}

/**
 * Even to read, SQLite makes files beside a store, and an older store has to be upgraded first. So this reads a
 * private copy, which is made again whenever the store has changed.
 */
export class ReadOnlyStore implements Database {
  readonly engine = "sqlite";
  private readonly turns = new Turns();
  private copy?: { readonly version: string; readonly database: Database };

  constructor(
    readonly location: string,
    private readonly file: string,
  ) {}

  async read<T>(use: (session: Session) => Promise<T>): Promise<T> {
    // The read starts within the turn, so that no newer copy can take its file away first.
    const { result } = await this.turns.take(async () => ({ result: (await this.current()).read(use) }));
    return result;
  }

  write(): Promise<never> {
    return Promise.reject(storeReadOnly(this.location, "Let this user write to the file and its folder"));
  }

  vacuum(): Promise<never> {
    return this.write();
  }

  close(): Promise<void> {
    return this.turns.take(async () => this.copy?.database.close());
  }

  private version(): string {
    const files = ENDINGS.map((ending) => statSync(this.file + ending, { throwIfNoEntry: false }));
    return files.map((status) => `${status?.ino} ${status?.size} ${status?.mtimeMs}`).join();
  }

  private async current(): Promise<Database> {
    if (this.copy?.version === this.version()) return this.copy.database;
    const { version, folder } = this.copyFiles();
    const database = openSqliteCopy(this.location, folder);
    await migrate(database, false, true).catch(async (error) => {
      await database.close();
      throw error;
    });
    await this.copy?.database.close();
    this.copy = { version, database };
    return database;
  }

  /** Its owner may be writing meanwhile, and a copy is whole only if nothing changed while it was made. */
  private copyFiles(): { version: string; folder: string } {
    for (let attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
      const version = this.version();
      let folder: string | undefined;
      try {
        folder = mkdtempSync(join(tmpdir(), "knockon-"));
        for (const ending of ENDINGS.filter((each) => existsSync(this.file + each))) {
          const target = join(folder, `lineage.db${ending}`);
          copyFileSync(this.file + ending, target, constants.COPYFILE_FICLONE);
          chmodSync(target, 0o600);
        }
        if (version === this.version()) return { version, folder };
        rmSync(folder, { recursive: true });
      } catch (error) {
        if (folder) rmSync(folder, { recursive: true, force: true });
        const fix =
          "A read-only store is read from a copy. Check that it can be read, and that TMPDIR has room.";
        throw error instanceof Error ? storeUnavailable(this.location, error, fix) : error;
      }
    }
    throw storeBusy(this.location);
  }
}
