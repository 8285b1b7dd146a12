import { groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { RuleObservation } from "../../model/observation.js";
import type { Pairs } from "../change/pairs.js";
import type { Revision } from "../change/types.js";
import type { Version } from "../change/version.js";
import { withAcceptances } from "../gaps/accepted.js";
import { gapKey, sortedGaps } from "../gaps/order.js";
import type { Impact } from "../impact/types.js";
import { REJECTED_EDGE } from "../trust/reviewed-graph.js";
import type { ExternalLineage } from "./external-lineage.js";

/** Code that could touch any table. A project that has some would see it on every pull request. */
const OPEN_ENDED_CODE = new Set([
  "dynamic-sql",
  "unknown-routine",
  "foreign-code",
  "templated-table",
  "syntax",
]);

/**
 * The blind spots that a change touches or adds. `baseRules` decide which are accepted, so that a change cannot
 * accept its own.
 */
export function gapsOfCheck(
  { pairs, revision, external }: { pairs: Pairs; revision: Revision; external: readonly ExternalLineage[] },
  impact: Impact,
  unreadReaders: readonly Gap[],
  baseRules: readonly RuleObservation[],
): Gap[] {
  const isFelt = impact.changes.length + impact.summary.total > 0;
  // What takes a name or a type away could fail even code that only a run puts together.
  const mayBreak =
    impact.summary.breaks > 0 || impact.changes.some(({ change }) => /^(drop|rename|type)$/.test(change));
  const outside = external.flatMap(({ gaps }) => gaps);
  const touched = [
    ...impact.gaps.filter(({ unbounded, code }) => mayBreak || !unbounded || !OPEN_ENDED_CODE.has(code)),
    ...outside.filter(({ code }) => code === REJECTED_EDGE),
  ];
  // An acceptance was given for the code as it was, so it does not cover an edit that cannot be read.
  const edited = revision.unread.flatMap(({ gaps }) => gaps);
  const editedKeys = new Set(edited.map(gapKey));
  const others = [...(isFelt ? touched : []), ...unreadReaders, ...addedGaps(pairs, outside)];
  const unedited = others.filter((gap) => !editedKeys.has(gapKey(gap)));
  return sortedGaps([...edited, ...withAcceptances(unedited, baseRules)]);
}

/** Lines move and files are renamed, so a gap is new only when the code has more of its kind than it had. */
function addedGaps({ base, head }: Pairs, outside: readonly Gap[]): Gap[] {
  const foreign = new Set(outside.map(gapKey));
  const byKind = ({ shapes, graph }: Version): Map<string, Gap[]> => {
    const own = shapes.flatMap(({ jobs }) => jobs.flatMap(({ gaps }) => gaps));
    const all = uniqueBy([...own, ...graph.looseGaps()], gapKey);
    return groupBy(
      all.filter((gap) => !foreign.has(gapKey(gap))),
      ({ code, message }) => `${code} ${message}`,
    );
  };
  const before = byKind(base);
  const inFile = (gaps: readonly Gap[], { at }: Gap): number =>
    gaps.filter((gap) => gap.at?.file === at?.file).length;
  return [...byKind(head)].flatMap(([kind, now]) => {
    const earlier = before.get(kind) ?? [];
    return now.length > earlier.length ? now.filter((gap) => inFile(now, gap) > inFile(earlier, gap)) : [];
  });
}
