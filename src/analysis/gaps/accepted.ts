import { posix } from "node:path";
import { suffixesOf } from "../../graph/names.js";
import { pathMatcher } from "../../model/glob.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { withoutResultNumber } from "../../model/knowledge/names.js";
import { ACCEPTED_GAPS, type Gap } from "../../model/lineage.js";
import type { RuleObservation } from "../../model/observation.js";
import { globMatcher } from "../stewardship.js";
import { gapKey, sortedGaps } from "./order.js";

/** Sorts gaps for an answer. Those that a rule accepts give way to one entry for the rule, which counts them. */
export function withAcceptances(gaps: readonly Gap[], rules: readonly RuleObservation[]): Gap[] {
  let open = gaps;
  const entries: Gap[] = [];
  for (const rule of gaps.length > 0 ? rules : []) {
    if (!rule.accepts) continue;
    // One statement's gap comes once for each dataset that it writes, and goes as a whole.
    const accepted = new Set(open.filter(acceptedBy(rule)).map(gapKey));
    if (accepted.size === 0) continue;
    open = open.filter((gap) => !accepted.has(gapKey(gap)));
    const amount = accepted.size === 1 ? "1 blind spot is" : `${accepted.size} blind spots are`;
    const message = `${amount} accepted: ${rule.accepts.reason}`;
    entries.push(withoutBlanks({ code: ACCEPTED_GAPS, message, count: accepted.size, at: rule.at }));
  }
  return sortedGaps([...open, ...entries]);
}

export function isAccepted(gap: Gap, rules: readonly RuleObservation[]): boolean {
  return rules.some((rule) => rule.accepts && acceptedBy(rule)(gap));
}

function acceptedBy({ accepts, at: rulePlace }: RuleObservation): (gap: Gap) => boolean {
  const { codes, files, datasets } = accepts ?? {};
  // Globs start at the folder of knockon.yml, and a folder stands for all that is in it.
  const folder = posix.dirname(rulePlace?.file ?? ".");
  const globs = files?.map((glob) => posix.normalize(glob).replace(/\/$/, ""));
  const matchesFile =
    globs &&
    pathMatcher(
      globs.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    );
  const datasetMatchers = datasets?.map(globMatcher);
  return ({ code, at, dataset }) => {
    if (codes && !codes.includes(code)) return false;
    if (matchesFile && !(at?.file && matchesFile(posix.relative(folder, at.file)))) return false;
    const names = dataset === undefined ? [] : suffixesOf(withoutResultNumber(dataset));
    return !datasetMatchers || datasetMatchers.some((matches) => names.some(matches));
  };
}
