import { TIERS } from "../../model/dataset.js";
import { groupBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import { pageOf, passes } from "../filters.js";
import { impactOf } from "../impact/impact.js";
import type { Affected, Change, Effect, Impact, ImpactFilters, OwnerToTell } from "../impact/types.js";
import type { Stewards } from "../stewardship.js";
import { UNREAD_FILE, UNREAD_RUN } from "../unread/blind-spots.js";
import { bareGap, HIDDEN_JOB, hiddenGap, type Lens } from "./sight.js";
import type { Views } from "./view.js";

/** Their causes may lie out of view, so the caller learns only that there is one. */
const FOUND_ON_WHOLE_GRAPH = [UNREAD_FILE, UNREAD_RUN, "split-identity"];
const THROUGH_HIDDEN = "it is reached through assets that your access does not show";

/**
 * The impact within the view, put right by the whole one: that says how many consumers are hidden, and what
 * happens to those in view that lie behind them. No text is taken from it.
 */
export async function restrictedImpact(
  { whole, seen, sight }: Views,
  change: Change,
  filters: ImpactFilters,
): Promise<Impact> {
  const { lens } = sight;
  const impact = await impactOf(seen, [change]);
  const truth = await impactOf(whole, [
    { ...change, column: change.column && lens.realColumn(change.column) },
  ]);
  const all = corrected(impact.affected, truth.affected, lens);
  const listed = all.filter(
    (each) =>
      passes(filters, each, each.depth, each.effect !== "possible") &&
      (!filters.effect?.length || filters.effect.includes(each.effect)),
  );
  const affected = pageOf(listed, filters);
  const tests = corrected(impact.tests, truth.tests, lens);
  const byAccess = Math.max(0, truth.affected.length - all.length);
  const hidesMore = truth.tests.length > tests.length;
  const unseen = FOUND_ON_WHOLE_GRAPH.filter((code) => !impact.gaps.some((gap) => gap.code === code));
  const withheld = unseen.flatMap((code) => truth.gaps.find((gap) => gap.code === code) ?? []).map(bareGap);
  return {
    ...impact,
    ...summariseListed(listed, seen.stewards),
    affected,
    tests,
    hidden: { byFilters: all.length - listed.length, byPaging: listed.length - affected.length, byAccess },
    // A hash of hidden names would confirm a guess at them.
    digest:
      byAccess === 0 && !lens.masksColumns
        ? truth.digest
        : digest([impact.digest, byAccess, all.map(verdictOf)]),
    gaps: [
      ...impact.gaps,
      ...withheld,
      ...(byAccess > 0 ? [hiddenGap(byAccess)] : hidesMore ? [hiddenGap()] : []),
    ],
  };
}

/** The counts and the owners to tell, for a list of consumers from which the hidden ones have been taken. */
export function summariseListed(
  listed: readonly Affected[],
  stewards: Stewards,
): Pick<Impact, "summary" | "notify"> {
  return {
    summary: {
      total: listed.length,
      ...countsOf(listed),
      critical: listed.filter(({ tier }) => tier === "critical").length,
    },
    notify: [...groupBy(listed.flatMap(withOwners), ({ owner }) => owner)].map(
      ([owner, owned]): OwnerToTell => ({
        owner,
        contacts: owner === null ? {} : stewards.contactsOf(owner),
        tier: TIERS.find((tier) => owned.some((each) => each.tier === tier)) ?? "informational",
        counts: countsOf(owned),
      }),
    ),
  };
}

function keyOf({ namespace, dataset, environment }: Affected): string {
  return JSON.stringify([namespace, dataset, environment]);
}

function verdictOf({ effect, wouldBe, columns, rows }: Affected): string {
  return JSON.stringify([effect, wouldBe, columns.toSorted(), rows]);
}

function corrected(seen: readonly Affected[], truth: readonly Affected[], lens: Lens): Affected[] {
  const found = new Map(seen.map((each) => [keyOf(each), each]));
  for (const real of truth.filter(({ namespace, reader }) => lens.allows(namespace) && !reader)) {
    const behind = lens.show(behindHidden(real, lens));
    const known = found.get(keyOf(behind));
    if (!known || verdictOf(known) !== verdictOf(behind)) found.set(keyOf(behind), behind);
  }
  return [...found.values()].sort((a, b) => b.score - a.score || a.depth - b.depth);
}

function behindHidden(real: Affected, lens: Lens): Affected {
  const { namespace, dataset, kind, tier, owners, tags, environment, suspect, freshWithinSeconds } = real;
  const { effect, wouldBe, columns, rows, depth, score } = real;
  return withoutBlanks({
    ...{ namespace, dataset, kind, tier, owners, tags, environment, suspect, freshWithinSeconds },
    ...{ effect, wouldBe, columns, rows, depth, score, reason: THROUGH_HIDDEN, path: [] },
    job: lens.allows(real.job.namespace) ? real.job : HIDDEN_JOB,
    scoreReasons: [{ points: score, reason: "ranked on the whole graph" }],
  });
}

function withOwners(consumer: Affected): (Affected & { owner: string | null })[] {
  return (consumer.owners.length > 0 ? consumer.owners : [null]).map((owner) => ({ ...consumer, owner }));
}

function countsOf(consumers: readonly Affected[]): Record<Effect, number> {
  const having = (wanted: Effect): number => consumers.filter(({ effect }) => effect === wanted).length;
  return {
    breaks: having("breaks"),
    blocked: having("blocked"),
    changes: having("changes"),
    possible: having("possible"),
  };
}
