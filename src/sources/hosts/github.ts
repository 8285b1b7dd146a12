import { readFileSync } from "node:fs";
import { z } from "zod";
import { KnockonError } from "../../model/errors.js";
import type { Approval } from "../../model/review.js";
import { HostApi } from "./api.js";
import { variable } from "./environment.js";
import { approvalsOn, rerunOutdated } from "./github-reviews.js";
import type { Environment, OwnComment, PullRequest } from "./types.js";

const IN_ACTIONS = "Run this in GitHub Actions, or use `knockon check`.";
const ON_EVENTS = "Run the job on `pull_request` and `pull_request_review`.";
const PERMISSIONS = "Give the job the permissions `pull-requests: write` and `actions: write`.";
const FORK = "A fork's token is read-only: see the job's summary, and re-run the job after an approval.";
const TEAM_TOKEN =
  "The job's own token cannot read teams: give `team-token` one that may read the organization's members.";

const login = z.object({ login: z.string() }).nullish();
const side = z.object({
  ref: z.string(),
  sha: z.string(),
  repo: z.object({ full_name: z.string() }).nullish(),
});
const pull = z.object({ number: z.int(), user: login, head: side, base: side });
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
  private readonly pull: z.infer<typeof pull>;
  private readonly root: string;
  private readonly repository: string;
  private rest?: HostApi;

  constructor(private readonly environment: Environment) {
    this.pull = pullIn(variable(environment, "GITHUB_EVENT_PATH", IN_ACTIONS));
    this.root = variable(environment, "GITHUB_API_URL", IN_ACTIONS);
    this.repository = `/repos/${variable(environment, "GITHUB_REPOSITORY", IN_ACTIONS)}`;
    this.base = `origin/${this.pull.base.ref}`;
    this.head = this.pull.head.sha;
  }

  async state(): ReturnType<PullRequest["state"]> {
    const { user, head } = await this.api.get(`${this.repository}/pulls/${this.pull.number}`, pull);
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

  approvals(): Promise<Approval[]> {
    return approvalsOn(this.api, this.repository, this.pull.number, this.pull.head.ref);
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

  private get commentsPath(): string {
    return `${this.repository}/issues/${this.pull.number}/comments`;
  }

  private get api(): HostApi {
    this.rest ??= this.connect(this.root);
    return this.rest;
  }

  private connect(root: string, token?: string, fix?: string): HostApi {
    const { head, base } = this.pull;
    return new HostApi({
      name: "GitHub",
      root,
      token: token || variable(this.environment, "GITHUB_TOKEN", "Pass the job's token in it."),
      headers: { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" },
      accessFix: fix ?? (head.repo?.full_name === base.repo?.full_name ? PERMISSIONS : FORK),
    });
  }
}

function pullIn(eventFile: string): z.infer<typeof pull> {
  let event: unknown;
  try {
    event = JSON.parse(readFileSync(eventFile, "utf8"));
  } catch (cause) {
    throw new KnockonError("bad-environment", `The event in ${eventFile} cannot be read.`, IN_ACTIONS, {
      cause,
    });
  }
  const found = pull.safeParse(Object(event).pull_request);
  if (found.success) return found.data;
  throw new KnockonError("bad-environment", "This job does not run for a pull request.", ON_EVENTS);
}
