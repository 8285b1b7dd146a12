import { uniqueBy } from "../../model/knowledge/collections.js";
import { levelForJob } from "../../model/policy.js";
import type { Comparison } from "../gate/judge.js";
import type { Concern } from "../gate/types.js";
import { skipConcerns, staleUnitTestConcerns } from "./failing-tests.js";
import { incrementalConcerns, snapshotConcerns } from "./incremental.js";
import { findMissingColumns } from "./missing-columns.js";
import { retypedConcerns } from "./retyped.js";
import { reviewsIn } from "./reviews.js";

/** If dbt refuses a project, none of its models is built. What the base had already is not this change's doing. */
function refusalConcerns({ base, head, policy, approversFor }: Comparison): Concern[] {
  const level = levelForJob(policy, "critical", "breaks") === "block" ? "block" : "warn";
  return reviewsIn(head.observations).flatMap(({ project, refusals }) => {
    const earlier = reviewsIn(base.observations).filter((each) => each.project === project);
    const known = new Set(
      earlier.flatMap((each) => each.refusals.map(({ missing, message }) => missing ?? message)),
    );
    const defined = new Set(earlier.flatMap((each) => each.defined));
    const fresh = refusals.filter(({ missing, message }) => !known.has(missing ?? message));
    return uniqueBy(fresh, ({ message }) => message).map(
      ({ message, at, missing = "", doubt, isOfOneModel }): Concern => {
        // What the project itself had until now is not to be found in a package.
        if (doubt && !defined.has(missing))
          return {
            rule: "unreadable",
            level: "warn",
            message: `dbt may ${isOfOneModel ? "fail" : "refuse the project"}: ${message} ${doubt}`,
            at,
            approvers: [],
          };
        const approvers = level === "block" ? approversFor([]) : [];
        return {
          rule: "dbt",
          level,
          message: `dbt would ${isOfOneModel ? "fail" : "refuse the project,"} at ${at.file}: ${message}`,
          at,
          approvers,
        };
      },
    );
  });
}

/** Code that is switched off here may still be run where the variables are others. */
function switchedOffConcerns({ head, changes }: Comparison): Concern[] {
  const lost = changes.filter(({ change }) => change === "drop" || change === "rename");
  const models = reviewsIn(head.observations).flatMap(({ switchedOff }) => switchedOff);
  return lost.flatMap(({ dataset, column }): Concern[] => {
    const [first, ...others] = models.filter(
      ({ parents, words }) =>
        column !== null &&
        parents.some(({ name }) => name === dataset) &&
        words.includes(column.toLowerCase()),
    );
    if (!first) return [];
    const more =
      others.length > 0 ? ` ${others.length} more switched-off models or branches name it too.` : "";
    const message = `${column} of ${dataset} is still named by ${first.title}, which these vars and this target switch off.${more}`;
    return [{ rule: "unreadable", level: "warn", message, dataset, at: first.at, approvers: [] }];
  });
}

/** What dbt itself would make of the change. */
export function judgeDbt(comparison: Comparison): Concern[] {
  const { concerns, failing } = findMissingColumns(comparison);
  return [
    ...refusalConcerns(comparison),
    ...switchedOffConcerns(comparison),
    ...incrementalConcerns(comparison),
    ...snapshotConcerns(comparison),
    ...retypedConcerns(comparison),
    ...concerns,
    ...reviewsIn(comparison.head.observations).flatMap((review) => {
      const earlier = reviewsIn(comparison.base.observations).find(
        ({ project }) => project === review.project,
      );
      return [
        ...skipConcerns(comparison, review, failing),
        ...staleUnitTestConcerns(comparison, earlier, review),
      ];
    }),
  ];
}
