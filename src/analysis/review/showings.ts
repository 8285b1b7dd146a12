import { unique } from "../../model/knowledge/collections.js";
import type { Approval, Showing } from "../../model/review.js";

const COMMITS_KEPT = 40;
const LINE = /^<!-- shown (\w+) (\w+) (\S+) -->$/;

/** Hidden lines, oldest first, that carry the showings from one job to the next. */
export function showingsText(showings: readonly Showing[]): string {
  return showings.map(({ commit, digest, at }) => `<!-- shown ${commit} ${digest} ${at} -->\n`).join("");
}

/** Only the lines straight after the marker count: the rest of a comment holds the change's own text. */
export function showingsIn(comment: string): Showing[] {
  const showings: Showing[] = [];
  for (const line of comment.split(/\r?\n/).slice(1)) {
    const [, commit, digest, at] = LINE.exec(line) ?? [];
    if (!commit || !digest || !at) break;
    showings.push({ commit, digest, at });
  }
  return showings;
}

export function withShowing(showings: readonly Showing[], current: Showing): Showing[] {
  const last = showings.findLast(({ commit }) => commit === current.commit);
  const all = last?.digest === current.digest ? showings : [...showings, current];
  // A commit is forgotten whole, or a later digest of it would pass for its first.
  const kept = unique([current, ...all.toReversed()].map(({ commit }) => commit)).slice(0, COMMITS_KEPT);
  return all.filter(({ commit }) => kept.includes(commit));
}

/**
 * Whether an approval was given for this digest: it quotes it, or that was shown for its commit at the time.
 * One that came before its commit was checked is for the first digest of that commit, but only if the record goes back
 * to before the approval. Otherwise deleting the comment would start a new record, and any impact would be the first.
 */
export function standingOf(
  { at, text, commits }: Approval,
  digest: string,
  showings: readonly Showing[],
): "holds" | "lapsed" | "unknown" {
  if (text.includes(digest)) return "holds";
  const hasForgotten = unique(showings.map(({ commit }) => commit)).length >= COMMITS_KEPT;
  const isRecordWhole = !hasForgotten && showings.some((each) => each.at < at);
  const approved = commits.map((commit) => {
    const own = showings.filter((each) => each.commit === commit);
    return (own.findLast((each) => each.at < at) ?? (isRecordWhole ? own[0] : undefined))?.digest;
  });
  if (approved.some((each) => each !== undefined && each !== digest)) return "lapsed";
  return approved.length > 0 && !approved.includes(undefined) ? "holds" : "unknown";
}
