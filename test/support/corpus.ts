import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";

const root = resolve(process.env.KNOCKON_CORPUS ?? join(import.meta.dirname, "../../../shared/data"));

/** Use as `describe.skipIf(!hasCorpus)`, and read files only inside tests. */
export const hasCorpus = existsSync(join(root, "SOURCES.md"));

if (!hasCorpus) {
  const message = `No public corpus at ${root}. Set KNOCKON_CORPUS to its folder.`;
  if (process.env.CI === "true") throw new Error(message);
  console.warn(`${message} What needs it is skipped.`);
}

export function corpusPath(...parts: string[]): string {
  return join(root, ...parts);
}

export function corpusText(path: string): string {
  const bytes = readFileSync(corpusPath(path));
  return (path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString("utf8");
}

export function corpusJsonLines(path: string) {
  return corpusText(path)
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));
}
