import * as z from "zod";
import { compareText, unique } from "../../model/knowledge/collections.js";
import type { Approval } from "../../model/review.js";
import type { HostApi } from "./api.js";
import { time } from "./environment.js";

/** How soon after a review the run that it starts is made. */
const RUN_DELAY_MS = 120_000;

const INSIDERS = ["OWNER", "MEMBER", "COLLABORATOR"];

const reviews = z.array(
  z.object({
    user: z.object({ login: z.string() }).nullish(),
    author_association: z.string().nullish(),
    state: z.string(),
    body: z.string().nullish(),
    commit_id: z.string().nullish(),
    submitted_at: time.nullish(),
  }),
);
const events = z.array(z.object({ event: z.string(), created_at: time }));
const run = z.object({
  id: z.number(),
  workflow_id: z.number(),
  head_branch: z.string().nullish(),
  head_sha: z.string(),
  conclusion: z.string().nullish(),
  created_at: time,
});
const runs = z.object({ workflow_runs: z.array(run) }).transform((page) => page.workflow_runs);

export async function approvalsOn(
  api: HostApi,
  repository: string,
  number: number,
  branch: string,
): Promise<Approval[]> {
  // A reviewer's last word stands, and a mere comment is none.
  const decided = (await api.list(`${repository}/pulls/${number}/reviews`, reviews))
    .flatMap(({ user, submitted_at: at, ...review }) =>
      user && at && ["APPROVED", "CHANGES_REQUESTED", "DISMISSED"].includes(review.state)
        ? { ...review, by: user.login, at }
        : [],
    )
    .sort((a, b) => compareText(a.at, b.at));
  const standing = [...new Map(decided.map((each) => [each.by, each])).values()].filter(
    ({ state }) => state === "APPROVED",
  );
  if (standing.length === 0) return [];

  const history = await api.list(`${repository}/issues/${number}/events`, events);
  const approvals: Approval[] = [];
  for (const { by, at, body, commit_id, author_association } of standing) {
    const since = (kind: string): boolean =>
      history.some(({ event, created_at }) => event === kind && created_at >= at);
    // GitHub moves a stacked request itself, once the one below it is merged.
    const isRetargeted = since("base_ref_changed") || since("automatic_base_change_succeeded");
    let commits = commit_id && !isRetargeted ? [commit_id] : [];
    // After a force push, GitHub may report an old review as one of the new commit.
    if (commits.length > 0 && since("head_ref_force_pushed")) {
      const head = await headAtReview(api, repository, branch, by, at);
      commits = head ? unique([...commits, head]) : [];
    }
    const isOutsider = !!author_association && !INSIDERS.includes(author_association);
    approvals.push({ by, at, text: body ?? "", commits, isOutsider });
  }
  return approvals;
}

/** The run that a review started keeps the commit that was then the head. */
async function headAtReview(
  api: HostApi,
  repository: string,
  branch: string,
  actor: string,
  at: string,
): Promise<string | undefined> {
  const until = new Date(Date.parse(at) + RUN_DELAY_MS).toISOString();
  const created = `${at}..${until}`.replace(/\.\d+Z/g, "Z");
  const query = new URLSearchParams({ event: "pull_request_review", actor, created });
  return (await api.list(`${repository}/actions/runs?${query}`, runs))
    .filter(({ head_branch }) => head_branch === branch)
    .sort((a, b) => compareText(a.created_at, b.created_at))[0]?.head_sha;
}

/** A review's run is listed beside the push's run, and does not replace it. */
export async function rerunOutdated(
  api: HostApi,
  repository: string,
  own: { readonly run: string; readonly head: string; readonly passes: boolean },
): Promise<void> {
  const { workflow_id } = await api.get(`${repository}/actions/runs/${encodeURIComponent(own.run)}`, run);
  const query = new URLSearchParams({ event: "pull_request", head_sha: own.head });
  const earlier = await api.list(`${repository}/actions/workflows/${workflow_id}/runs?${query}`, runs);
  const [latest] = earlier.sort((a, b) => b.id - a.id);
  if (latest?.conclusion !== (own.passes ? "failure" : "success")) return;
  await api.send("POST", `${repository}/actions/runs/${latest.id}/rerun`);
}
