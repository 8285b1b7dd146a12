/** The file that a backup is written to until it is whole. None is left behind, however the backup ends. */
import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { digestText } from "../model/knowledge/digest.js";

/** SQLite keeps these beside a database. */
const ENDINGS = ["", "-wal", "-shm", "-journal"];
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const DRAFT = /\.knockon-([\w-]{6})-(\d+)-[0-9a-f]{8}\.partial$/;
/** A backup under way writes all the time. */
const ABANDONED_AFTER_MS = 60 * 60_000;

const thisMachine = (): string => digestText(hostname()).slice(0, 6);

function removeDraft(draft: string): void {
  for (const ending of ENDINGS) {
    try {
      rmSync(draft + ending, { force: true });
    } catch {
      // It is another user's, or its folder has gone. Either way the backup's own outcome matters more.
    }
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A process that is killed outright cannot clean up, so the next backup into its folder does. */
function removeAbandoned(folder: string): void {
  for (const name of readdirSync(folder)) {
    const [, machine, pid] = DRAFT.exec(name) ?? [];
    if (pid === undefined) continue;
    const draft = join(folder, name);
    const times = ENDINGS.map((ending) => statSync(draft + ending, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    const isIdle = Date.now() - Math.max(...times) > ABANDONED_AFTER_MS;
    if (isIdle || (machine === thisMachine() && !isRunning(Number(pid)))) removeDraft(draft);
  }
}

/** Gives `write` a new name beside `file`, and removes whatever has that name afterwards. */
export async function withDraft<T>(file: string, write: (draft: string) => Promise<T>): Promise<T> {
  removeAbandoned(dirname(file));
  const draft = `${file}.knockon-${thisMachine()}-${process.pid}-${randomUUID().slice(0, 8)}.partial`;
  const cleanUp = (): void => {
    process.off("exit", cleanUp);
    for (const signal of SIGNALS) process.off(signal, interrupt);
    removeDraft(draft);
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    // A program that handles the signal itself decides whether it ends.
    if (process.listenerCount(signal) > 1) return;
    cleanUp();
    process.kill(process.pid, signal);
  };
  process.on("exit", cleanUp);
  for (const signal of SIGNALS) process.on(signal, interrupt);
  return write(draft).finally(cleanUp);
}
