import { dirname, join } from "node:path";
import { kindAt } from "../files/file.js";

export const CONFIG_NAMES: readonly string[] = ["knockon.yml", "knockon.yaml"];

/** The path itself, then each folder up to the root. */
export function* foldersAbove(start: string): Generator<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (dirname(folder) === folder) return;
  }
}

export function configIn(folder: string): string | undefined {
  return CONFIG_NAMES.map((name) => join(folder, name)).find((path) => kindAt(path) === "file");
}
