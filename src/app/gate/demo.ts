import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Knockon, open } from "../knockon.js";

export interface DemoEdit {
  readonly file: string;
  readonly from: string;
  readonly to: string;
}

/** A copy of a project with one edit, as a branch would have it. Its sign-offs last no longer than it does. */
export async function withEditedCopy<T>(
  folder: string,
  { file, from, to }: DemoEdit,
  use: (knockon: Knockon) => Promise<T>,
): Promise<T> {
  const copy = mkdtempSync(join(tmpdir(), "knockon-demo-"));
  try {
    cpSync(folder, copy, { recursive: true });
    const text = readFileSync(join(copy, file), "utf8");
    // The copy of an installed file may be read-only.
    rmSync(join(copy, file));
    writeFileSync(join(copy, file), text.replace(from, to));
    const knockon = await open({ db: ":memory:", cwd: copy });
    return await use(knockon).finally(() => knockon.close());
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
