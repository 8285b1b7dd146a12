/** Decides which documents, stored under an earlier identity, belong to the repository that is being scanned. */
import { groupBy } from "../model/knowledge/collections.js";
import type { Name } from "../model/knowledge/names.js";
import { shellWord } from "../model/shell.js";
import type { FormerCopy } from "../sources/types.js";
import type { ReadDocument } from "../store/write/documents.js";
import type { Preview } from "../store/write/preview.js";

export interface Takeover {
  /** The former identities, which the scan's documents replace. */
  readonly gone: string[];
  readonly notices: string[];
}

function wordsIn(text: string): string[] {
  return text.toLowerCase().split(/[^\p{L}\p{N}_]+/u);
}

/** Two repositories may well have a file at one path. The same file also makes the same tables. */
function namesMost(observations: unknown, made: readonly Name[]): boolean {
  const words = new Set(wordsIn(JSON.stringify(observations).replace(/\\[nrt]/g, " ")));
  const named = made.filter(({ name }) => wordsIn(name).every((word) => word === "" || words.has(word)));
  return named.length * 2 >= made.length;
}

/** `read` gives what a document of this scan says, or nothing if it is damaged. */
export async function takeOver(
  preview: Preview,
  copies: readonly FormerCopy[],
  read: (path: string) => Promise<unknown>,
): Promise<Takeover> {
  const takeover: Takeover = { gone: [], notices: [] };
  for (const { prefix, isHere, pairs, unmatched, deleted } of copies) {
    const made = await preview.datasetsMadeBy([...pairs.map(({ former }) => former), ...unmatched]);
    const [proven, unproven] = [[...deleted], unmatched.filter((path) => !deleted.includes(path))];
    for (const { former, current } of pairs) {
      const observations = await read(current);
      // The former document is all that is left of a damaged file's lineage.
      if (observations === undefined) continue;
      (namesMost(observations, made.get(former) ?? []) ? proven : unproven).push(former);
    }
    // A file that makes nothing, such as knockon.yml, is no evidence either way.
    const telling = (paths: readonly string[]): string[] => paths.filter((path) => made.has(path));
    const [ours, others] = [telling(proven), telling(unproven)];
    const isOurs = ours.length > others.length || (isHere && others.length === 0);
    for (const path of isOurs ? [...proven, ...unproven] : isHere ? ours : []) takeover.gone.push(path);
    if (!isOurs && isHere) {
      takeover.notices.push(
        `The store holds lineage from ${prefix} that seems to be another repository's, such as ${others[0]}. It is kept until that repository is scanned. If it is gone for good, scan with --gone ${shellWord(prefix)}.`,
      );
    }
  }
  return takeover;
}

/** `github.com/acme/shop` for `github.com/acme/shop:models/a.sql`. Empty for a file that has another kind of identity. */
function repositoryName(identity: string): string {
  return /^[^:./][^:/]*\/[^:]*(?=:)/.exec(identity)?.[0] ?? "";
}

/**
 * Tells of a repository that is new to the store and repeats most of another's files. A renamed repository and a fork
 * look alike, and a fork's original may still be live, so the other's lineage stays until the user says that it is gone.
 */
export async function findRenamedRepositories(
  preview: Preview,
  read: readonly ReadDocument[],
  stored: readonly string[],
): Promise<string[]> {
  if (read.every(({ path }) => repositoryName(path) === "")) return [];
  const known = groupBy(stored, repositoryName);
  const notices: string[] = [];
  for (const [name, documents] of groupBy(read, ({ path }) => repositoryName(path))) {
    if (name === "" || known.has(name)) continue;
    const byFile = new Map(
      documents.map(({ path, observations }) => [path.slice(name.length), observations]),
    );
    for (const [other, paths] of known) {
      const shared = paths.filter((path) => other !== "" && byFile.has(path.slice(other.length)));
      if (shared.length * 2 <= paths.length) continue;
      const made = [...(await preview.datasetsMadeBy(shared))];
      const same = made.filter(([path, names]) => namesMost(byFile.get(path.slice(other.length)), names));
      if (same.length * 2 <= made.length) continue;
      notices.push(
        `${name} is new to the store, and repeats most of ${other}. The lineage of both is kept. If the repository has been renamed or moved, scan with --gone ${shellWord(other)}.`,
      );
    }
  }
  return notices;
}
