/** Decides which documents, stored under an earlier identity, belong to the repository that is being scanned. */
import type { Name } from "../model/knowledge/names.js";
import { shellWord } from "../model/shell.js";
import type { FormerCopy } from "../sources/types.js";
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
