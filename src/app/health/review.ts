import { resolveAsset } from "../../analysis/asset/resolve.js";
import type { ReviewStanding, Reviews } from "../../analysis/health/types.js";
import { currentReviews, endText, placeReview, standingOf } from "../../analysis/trust/review.js";
import { KnockonError } from "../../model/errors.js";
import { unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { EdgeReview, ReviewedEnd } from "../../model/trust.js";
import { ask, type Project } from "../questions.js";
import type { HealthInputs } from "./operations.js";

export async function review(project: Project, input: HealthInputs["review"]): Promise<EdgeReview> {
  const { decision, reason } = input;
  if (decision === "reject" && reason === undefined) {
    const fix = "Give --reason. Each answer that the edge is left out of will show it.";
    throw new KnockonError("bad-option", "A rejection must say why.", fix);
  }
  const made = await ask(project, {}, async ({ unreviewed, stewards, history }) => {
    const owners: string[] = [];
    const endOf = async (text: string): Promise<ReviewedEnd> => {
      const { dataset, column } = await resolveAsset({ graph: unreviewed, stewards }, text, input);
      const record = unreviewed.dataset(dataset);
      owners.push(...(stewards.apply(record).owners ?? []));
      return withoutBlanks({
        namespace: record.namespace,
        dataset: record.name,
        environment: record.environment,
        column,
      });
    };
    const ends = { from: await endOf(input.from), to: await endOf(input.to) };
    const owner = owners.find((each) => each.toLowerCase() === input.owner.toLowerCase());
    if (owner === undefined && owners.length > 0) {
      const fix = `It is for ${unique(owners).join(" or ")} to decide.`;
      throw new KnockonError("bad-option", `${input.owner} owns neither end of this edge.`, fix);
    }
    const earlier = await history.edgeReviews();
    // The latest review counts, so each must come after those before it even if clocks disagree.
    const at = new Date(Math.max(Date.now(), Date.parse(earlier.at(-1)?.at ?? "1970") + 1)).toISOString();
    const review = withoutBlanks({ ...ends, decision, owner: owner ?? input.owner, reason, at });
    const edge = `from ${endText(ends.from)} to ${endText(ends.to)}`;
    if (decision === "reset") {
      if (currentReviews([...earlier, review]).length < currentReviews(earlier).length) return review;
      throw new KnockonError(
        "bad-option",
        `The edge ${edge} has no review.`,
        "`knockon reviews` lists them.",
      );
    }
    const placed = placeReview(unreviewed, review);
    if (placed?.links.length) return review;
    if (placed?.isCertain) {
      const fix =
        "Only inferred edges are reviewed. To remove this one, change the code or declaration that gives it.";
      throw new KnockonError("bad-option", `The edge ${edge} is certain.`, fix);
    }
    const fix = placed?.between.length
      ? "Name the target without a column: its columns are not known one by one."
      : "Name a dataset, and then one that reads it directly. `knockon health --measure reviewed-edges` lists them.";
    throw new KnockonError("bad-option", `There is no inferred edge ${edge}.`, fix);
  });
  await project.store.records.addEdgeReview(made);
  return made;
}

export function listReviews(project: Project): Promise<Reviews> {
  return ask(project, {}, async ({ unreviewed, history }) => {
    const reviews: ReviewStanding[] = [];
    for (const each of currentReviews(await history.edgeReviews()))
      reviews.push({ ...each, standing: standingOf(placeReview(unreviewed, each)) });
    return { reviews };
  });
}
