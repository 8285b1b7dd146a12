import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KnockonError } from "../model/errors.js";
import { draftConfig } from "../sources/config/draft.js";
import { configIn } from "../sources/config/find.js";

export interface Initialised {
  readonly file: string;
  readonly notices: string[];
}

/** Writes a knockon.yml for what the folder holds. */
export async function initialise(folder: string, { force = false } = {}): Promise<Initialised> {
  const existing = configIn(folder);
  if (existing && !force) {
    throw new KnockonError(
      "config-exists",
      `${existing} already exists.`,
      "Edit it, or replace it with --force.",
    );
  }
  const { text, notices } = await draftConfig(folder);
  const file = existing ?? join(folder, "knockon.yml");
  await writeFile(file, text).catch((cause: NodeJS.ErrnoException) => {
    const fix = "Run this in a folder that you can write to.";
    throw new KnockonError("unwritable", `Cannot write ${file} (${cause.code}).`, fix, { cause });
  });
  return { file, notices: notices.map(({ message }) => message) };
}
