import { existsSync, writeFileSync } from "node:fs";
import { chmod, copyFile, mkdir, mkdtemp, open, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { KnockonError } from "../model/errors.js";
import { accessIn } from "./access.js";
import { copyStore } from "./copy.js";
import { connectTo } from "./database/connect.js";
import { isTransient } from "./database/errors.js";
import { withDraft } from "./drafts.js";

/** It holds SQL, people's names and the hashes of tokens. */
const OWNER_ONLY = 0o600;

/** Writes one snapshot of either kind of store as a SQLite store. The file appears only when it is whole. */
export async function backUp(from: string, file: string): Promise<{ readonly rows: number }> {
  if (existsSync(file)) {
    const fix = "Name a new file: a backup never replaces one.";
    throw new KnockonError("file-exists", `${file} is there already.`, fix);
  }
  try {
    await mkdir(dirname(file), { recursive: true });
    const result = await withDraft(file, async (draft) => {
      writeFileSync(draft, "", { mode: OWNER_ONLY });
      const copied = await copyStore(from, draft);
      // Closing moves SQLite's log into the file, and says nothing if there was no room.
      if (existsSync(`${draft}-wal`)) throw Object.assign(new Error(), { syscall: "write", code: "ENOSPC" });
      await rename(draft, file);
      return copied;
    });
    const folder = await open(dirname(file)).catch(() => undefined);
    await folder?.sync().catch(() => undefined);
    await folder?.close();
    return result;
  } catch (error) {
    throw fileError(error, `Cannot write ${file}`, "Check that its folder can be written to, and has room.");
  }
}

/**
 * Fills an empty store of either kind. It works on a copy, since opening an older backup upgrades it.
 * A backup cannot know which of its tokens were revoked afterwards, so all of them are, unless `keepTokens`.
 */
export async function restore(
  file: string,
  to: string,
  { keepTokens = false } = {},
): Promise<{ readonly rows: number; readonly revokedTokens: string[] }> {
  if (!existsSync(file)) {
    const fix = 'Name a file that "knockon backup" wrote.';
    throw new KnockonError("file-unusable", `There is no backup at ${file}.`, fix);
  }
  if (existsSync(`${file}-wal`)) {
    const fix = 'Restore a file that "knockon backup" wrote, or use "knockon copy" for a live store.';
    throw new KnockonError("not-a-backup", `${file} is a store in use: part of it is in ${file}-wal.`, fix);
  }
  const folder = await mkdtemp(join(tmpdir(), "knockon-"));
  const copy = join(folder, "backup.db");
  try {
    await copyFile(file, copy);
    await chmod(copy, OWNER_ONLY);
    await checkWhole(copy, file);
    const revokedTokens = keepTokens ? [] : await revokeCredentials(copy);
    return { ...(await copyStore(copy, to)), revokedTokens };
  } catch (error) {
    throw fileError(
      error,
      `Cannot read ${file} into ${tmpdir()}`,
      "Check its name, and that TMPDIR has room.",
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Gives the names of the tokens that were still good. */
async function revokeCredentials(copy: string): Promise<string[]> {
  const database = await connectTo(copy, true);
  try {
    const [access, revokedAt] = [accessIn(() => database, 0), new Date().toISOString()];
    const live = (await access.tokens()).filter(({ token }) => !token.revokedAt);
    for (const { hash, token } of live) await access.saveToken(hash, { ...token, revokedAt });
    await database.write(0, (session) => session.run("delete from logins"));
    return live
      .filter(({ token }) => (token.expiresAt ?? revokedAt) >= revokedAt)
      .map(({ token }) => token.name);
  } finally {
    await database.close();
  }
}

async function checkWhole(copy: string, file: string): Promise<void> {
  const damaged = (cause?: unknown): KnockonError =>
    new KnockonError(
      "not-a-backup",
      `${file} is not a knockon backup, or it is damaged or still compressed.`,
      "Use another backup. Nothing was restored.",
      { cause },
    );
  try {
    const database = await connectTo(copy, false);
    const [verdict] = await database
      .read((session) => session.all<{ integrity_check: string }>("pragma integrity_check(1)"))
      .finally(() => database.close());
    if (verdict?.integrity_check !== "ok") throw damaged();
  } catch (error) {
    if (!(error instanceof KnockonError) || isTransient(error)) throw error;
    if (error.code !== "newer-store") throw damaged(error);
    throw new KnockonError(error.code, error.problem.replace(copy, file), "Upgrade knockon.");
  }
}

function fileError(error: unknown, problem: string, fix: string): unknown {
  if (!(error instanceof Error && "syscall" in error && "code" in error)) return error;
  return new KnockonError("file-unusable", `${problem} (${error.code}).`, fix, { cause: error });
}
