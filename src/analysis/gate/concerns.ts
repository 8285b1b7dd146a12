import type { Tier } from "../../model/dataset.js";
import { groupBy, unique } from "../../model/knowledge/collections.js";
import { listFirst } from "../../model/list-first.js";
import { levelForJob, levelOf } from "../../model/policy.js";
import type { Edit } from "../change/types.js";
import type { Affected, Effect } from "../impact/types.js";
import { UNKNOWN_FILTERS } from "../unknown-filters.js";
import type { Comparison } from "./judge.js";
import type { Concern } from "./types.js";

const EFFECT_WORDS: Record<Effect, string> = {
  breaks: "breaks",
  blocked: "is blocked",
  changes: "changes",
  possible: "may be affected",
};

function tierText({ tier, owners }: Pick<EditedAsset, "tier" | "owners">): string {
  return tier === "critical" && owners.length === 0 ? "critical, with no owner" : tier;
}

export function consumerConcerns({ impact, policy, approversFor }: Comparison): Concern[] {
  const concerns = impact.affected.flatMap((consumer: Affected): Concern[] => {
    const { dataset, tier, effect, owners, at } = consumer;
    // Somebody's logged queries are no job: they may never be run again. Nor does dbt ever run an analysis.
    const isAnalysis =
      consumer.job.namespace.startsWith("dbt://") && consumer.job.name.startsWith("analysis.");
    const level = (consumer.reader || isAnalysis ? levelOf : levelForJob)(policy, tier, effect);
    const message = `${dataset} (${tierText(consumer)}) ${EFFECT_WORDS[effect]}.`;
    return level === "pass"
      ? []
      : [{ rule: "consumer", level, message, dataset, at, approvers: approversFor(owners) }];
  });
  // A test that cannot run fails `dbt build`, whatever its severity.
  for (const { dataset, tier, effect, owners, reason, at } of impact.tests) {
    if (effect !== "breaks") continue;
    // A reason either says what the test does, or is a sentence about a column.
    const message = `The test ${dataset} breaks: ${/^(its |Nothing )|is not among/.test(reason) ? "" : "it "}${reason}.`;
    const level = levelForJob(policy, tier, effect) === "block" ? "block" : "warn";
    const approvers = level === "block" ? approversFor(owners) : [];
    concerns.push({ rule: "consumer", level, message, dataset, at, approvers });
  }
  // Consumers are known to be there: under what is likely the same table, or behind a job whose filters are unknown.
  for (const { code, message, fix, dataset } of impact.gaps) {
    if (code === "split-identity" || code === UNKNOWN_FILTERS)
      concerns.push({
        rule: "unreadable",
        level: "warn",
        message: `${message} ${fix}`,
        dataset,
        approvers: [],
      });
  }
  const total = impact.summary.total + (impact.hidden.byAccess ?? 0);
  if (policy.maxAffected !== undefined && total > policy.maxAffected) {
    const message = `${total} consumers are affected, and the policy allows ${policy.maxAffected}.`;
    concerns.push({ rule: "threshold", level: "block", message, approvers: approversFor([]) });
  }
  return concerns;
}

export interface EditedAsset {
  readonly dataset: string;
  readonly tier: Tier;
  readonly owners: readonly string[];
  readonly edits: readonly Edit[];
}

/** An edited asset is not its own consumer, yet what would block in a consumer must not pass in the asset. */
export function editConcerns(
  { policy, approversFor }: Comparison,
  edited: readonly EditedAsset[],
): Concern[] {
  return edited.flatMap(({ edits, ...asset }): Concern[] => {
    const felt = edits.filter(({ change }) => change !== "add");
    const isGone = ({ change, column }: Edit): boolean => column === null && /drop|rename/.test(change);
    const effectOf = (edit: Edit): Effect =>
      isGone(edit) ? "breaks" : edit.change === "unreadable" ? "possible" : "changes";
    const edit = felt.find((each) => levelOf(policy, asset.tier, effectOf(each)) === "block");
    if (!edit) return [];
    const message = `${asset.dataset} (${tierText(asset)}) is ${isGone(edit) ? edit.detail : "edited"}.`;
    const approvers = approversFor(asset.owners);
    return [{ rule: "edited", level: "block", message, dataset: asset.dataset, at: edit.at, approvers }];
  });
}

/** What it may reach is judged by tier. This keeps it from passing in silence where nothing is known to be reached. */
export function unreadConcerns({ changes }: Comparison): Concern[] {
  const unreadable = changes.filter(({ change }) => change === "unreadable");
  return [...groupBy(unreadable, ({ detail, at }) => JSON.stringify([detail, at])).values()].flatMap(
    (edits): Concern[] => {
      const [first] = edits;
      if (!first) return [];
      const { namespace, dataset, detail, at } = first;
      const datasets = unique(edits.map((edit) => edit.dataset));
      const names = listFirst(datasets, 3);
      const isFile = namespace === "file" && detail.startsWith(dataset);
      const message = isFile ? `${detail}.` : `The effect on ${names} is unknown: ${detail}.`;
      return [{ rule: "unreadable", level: "warn", message, dataset, at, approvers: [] }];
    },
  );
}
