import { groupBy } from "../../model/knowledge/collections.js";
import { levelForJob } from "../../model/policy.js";
import { summariseListed } from "../access/impact.js";
import { HIDDEN, hiddenGap } from "../access/sight.js";
import type { Affected, Effect, Impact } from "../impact/types.js";
import type { GuardedStewards } from "./guarded-stewards.js";
import type { Comparison } from "./judge.js";
import type { Concern } from "./types.js";

export type HiddenConsumer = Pick<Affected, "tier" | "effect">;

/**
 * A server gives a token that is limited to namespaces nameless stand-ins for the consumers outside them. They are
 * walked like any other, and then taken off the list and only counted.
 */
export function separateHidden(
  impact: Impact,
  stewards: GuardedStewards,
): { impact: Impact; hiddenConsumers: HiddenConsumer[] } {
  const isHidden = ({ namespace }: Affected): boolean => namespace === HIDDEN;
  const hiddenConsumers = [
    ...impact.affected,
    // As for the tests in view, only one that cannot run counts.
    ...impact.tests.filter(({ effect }) => effect === "breaks"),
  ]
    .filter(isHidden)
    .map(({ namespace, dataset: name, effect, tier }) => ({
      effect,
      // The server's word, since a rule of this repository such as `match: "*"` also matches a stand-in.
      tier: stewards.stored({ namespace, name, aliases: [] })?.tier ?? tier,
    }));
  const tests = impact.tests.filter((test) => !isHidden(test));
  const byAccess = hiddenConsumers.length;
  if (byAccess === 0) return { impact: { ...impact, tests }, hiddenConsumers };
  const affected = impact.affected.filter((consumer) => !isHidden(consumer));
  const [hidden, gaps] = [{ ...impact.hidden, byAccess }, [hiddenGap(byAccess), ...impact.gaps]];
  return {
    impact: { ...impact, ...summariseListed(affected, stewards), affected, tests, hidden, gaps },
    hiddenConsumers,
  };
}

const EFFECT_WORDS: Record<Effect, string> = {
  breaks: "would break",
  blocked: "would be blocked",
  changes: "would change",
  possible: "may be affected",
};

/** Their owners are hidden too, so the policy's approvers sign for them. */
export function hiddenConcerns(
  { policy, approversFor }: Comparison,
  consumers: readonly HiddenConsumer[],
): Concern[] {
  const groups = groupBy(consumers, ({ tier, effect }) => `${tier} ${effect}`);
  return [...groups.values()].flatMap(([first, ...others]): Concern[] => {
    const level = first ? levelForJob(policy, first.tier, first.effect) : "pass";
    if (!first || level === "pass") return [];
    const consumer = others.length === 0 ? "consumer" : "consumers";
    const message = `${others.length + 1} ${first.tier} ${consumer} that your access does not show ${EFFECT_WORDS[first.effect]}.`;
    return [{ rule: "consumer", level, message, approvers: approversFor([]) }];
  });
}
