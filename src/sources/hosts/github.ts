import * as z from "zod";
import { KnockonError } from "../../model/errors.js";
import type { Approval } from "../../model/review.js";
import { HostApi } from "./api.js";
import { variable } from "./environment.js";
import { type GitHubEvent, IN_ACTIONS, login, pull, readGitHubEvent } from "./github-event.js";
import { approvalsOn, rerunOutdated } from "./github-reviews.js";
import type { Environment, OwnComment, PullRequest } from "./types.js";

const PERMISSIONS = "Give the job the permissions `pull-requests: write` and `actions: write`.";
const FORK = "A fork's token is read-only: see the job's summary, and re-run the job after an approval.";
const TEAM_TOKEN =
  "The job's own token cannot read teams: give `team-token` one that may read the organization's members.";

const comments = z.array(z.object({ id: z.number(), node_id: z.string(), body: z.string().nullish() }));
const authorship = z.object({
  data: z.object({ node: z.object({ viewerDidAuthor: z.boolean(), author: login, editor: login }) }),
});
// REST says neither who edited a comment nor, for an app's token, who is asking.
const AUTHORSHIP =
  "query($id: ID!) { node(id: $id) { ... on IssueComment { viewerDidAuthor author { login } editor { login } } } }";

export class GitHubPullRequest implements PullRequest {
  readonly host = "github";
  readonly commentLimit = 65_536;
  readonly base: string;
  readonly head: string;
  readonly isQueued: boolean;
  private readonly event: GitHubEvent;
  private readonly root: string;
  private readonly repository: string;
  private rest?: HostApi;
  private current?: Promise<z.infer<typeof pull>>;

  constructor(private readonly environment: Environment) {
    this.event = readGitHubEvent(variable(environment, "GITHUB_EVENT_PATH", IN_ACTIONS));
    this.root = variable(environment, "GITHUB_API_URL", IN_ACTIONS);
    this.repository = `/repos/${variable(environment, "GITHUB_REPOSITORY", IN_ACTIONS)}`;
    this.base = this.event.base;
    this.head = this.event.head;
    this.isQueued = this.event.isQueued;
  }

  async state(): ReturnType<PullRequest["state"]> {
    const { user, head } = await this.pull();
    return { author: user?.login ?? "", head: head.sha, now: this.api.now() };
  }

  async comments(marker: string): Promise<OwnComment[]> {
    const own: OwnComment[] = [];
    const graph = this.connect(variable(this.environment, "GITHUB_GRAPHQL_URL", IN_ACTIONS));
    for (const { id, node_id, body } of await this.api.list(this.commentsPath, comments)) {
      if (!body?.startsWith(marker)) continue;
      const { data } = await graph.query("", { query: AUTHORSHIP, variables: { id: node_id } }, authorship);
      const { viewerDidAuthor, author, editor } = data.node;
      if (viewerDidAuthor) own.push({ id, body, altered: (editor ?? author)?.login !== author?.login });
    }
    return own;
  }

  writeComment(body: string, id?: number): Promise<void> {
    return id === undefined
      ? this.api.send("POST", this.commentsPath, { body })
      : this.api.send("PATCH", `${this.repository}/issues/comments/${id}`, { body });
  }

  deleteComment(id: number): Promise<void> {
    return this.api.send("DELETE", `${this.repository}/issues/comments/${id}`);
  }

  async approvals(): Promise<Approval[]> {
    return approvalsOn(this.api, this.repository, this.number, (await this.pull()).head.ref);
  }

  async isReviewer({ by, isOutsider }: Approval): Promise<boolean> {
    if (!isOutsider) return true;
    // A member who keeps their membership private looks like an outsider to the job's token.
    const access = await this.api.find(
      `${this.repository}/collaborators/${encodeURIComponent(by)}/permission`,
      z.object({ permission: z.string() }),
    );
    return access?.permission === "write" || access?.permission === "admin";
  }

  async isMember(user: string, handle: string): Promise<boolean> {
    const [organization, slug] = handle.split("/").map(encodeURIComponent);
    if (slug === undefined) return false;
    const api = this.connect(this.root, this.environment.KNOCKON_TEAM_TOKEN?.trim(), TEAM_TOKEN);
    const team = `/orgs/${organization}/teams/${slug}`;
    const membership = await api.find(
      `${team}/memberships/${encodeURIComponent(user)}`,
      z.object({ state: z.string() }),
    );
    // A team that the token cannot see gives the same 404 as a user who is not in it.
    if (!membership) await api.get(team, z.object({}));
    return membership?.state === "active";
  }

  async refreshChecks(passes: boolean): Promise<void> {
    const { GITHUB_EVENT_NAME, GITHUB_RUN_ID } = this.environment;
    if (GITHUB_EVENT_NAME !== "pull_request_review" || !GITHUB_RUN_ID) return;
    await rerunOutdated(this.api, this.repository, { run: GITHUB_RUN_ID, head: this.head, passes });
  }

  private pull(): Promise<z.infer<typeof pull>> {
    this.current ??= this.api.get(`${this.repository}/pulls/${this.number}`, pull);
    return this.current;
  }

  private get number(): number {
    if (this.event.number !== undefined) return this.event.number;
    const problem = "The name of the merge queue's branch does not say which pull request it is for.";
    throw new KnockonError("bad-environment", problem, "Sign off with `knockon approve` on a shared store.");
  }

  private get commentsPath(): string {
    return `${this.repository}/issues/${this.number}/comments`;
  }

  private get api(): HostApi {
    this.rest ??= this.connect(this.root);
    return this.rest;
  }

  private connect(root: string, token?: string, fix?: string): HostApi {
    return new HostApi({
      name: "GitHub",
      root,
      token: token || variable(this.environment, "GITHUB_TOKEN", "Pass the job's token in it."),
      headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
      accessFix: fix ?? (this.event.isFromFork ? FORK : PERMISSIONS),
    });
  }
}
