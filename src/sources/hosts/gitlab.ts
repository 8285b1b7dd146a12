import * as z from "zod";
import { compareText } from "../../model/knowledge/collections.js";
import type { Approval } from "../../model/review.js";
import { HostApi } from "./api.js";
import { time, variable } from "./environment.js";
import type { Branch, Environment, OwnComment, PullRequest } from "./types.js";

const IN_PIPELINE = "Run the job in a merge request pipeline or a branch pipeline.";
const TOKEN =
  "Set GITLAB_TOKEN to an access token with the `api` scope and the Reporter role. A fork's pipeline has none.";
const GROUP = "Check the group's path, and use a token that may see its members.";

/** By a person, or by GitLab once the old target is merged. */
const RETARGETED =
  /^changed (automatically )?target branch|^deleted the \S+ branch\. This merge request now targets/;

const user = z.object({ id: z.number(), username: z.string() });
const note = z.object({
  id: z.number(),
  body: z.string(),
  system: z.boolean(),
  author: user,
  created_at: time,
});
const approved = z.object({ approved_by: z.array(z.object({ user, approved_at: time.nullish() })) });
const versions = z.array(z.object({ head_commit_sha: z.string().nullish(), created_at: time }));

const openRequests = z.array(
  z.object({ iid: z.int(), source_project_id: z.number(), target_branch: z.string() }),
);

/** A merge request, and the commits to compare for it. */
interface Subject {
  /** The id of the target's project, which is not the job's own in a fork. */
  readonly project: string;
  readonly number: string;
  readonly base: string;
  readonly head: string;
}

/** In a merge request pipeline, the variables say which request the job is for. */
export function gitLabMergeRequest(environment: Environment): PullRequest {
  const given = (name: string): string => variable(environment, name, IN_PIPELINE);
  return new GitLabMergeRequest(environment, {
    number: given("CI_MERGE_REQUEST_IID"),
    project: given("CI_MERGE_REQUEST_PROJECT_ID"),
    // The first of each pair is set only where the job runs on the result of the merge.
    base: environment.CI_MERGE_REQUEST_TARGET_BRANCH_SHA || given("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
    head: environment.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || given("CI_COMMIT_SHA"),
  });
}

/** In a branch pipeline GitLab is asked, because a request may be opened after the pipeline was made. */
export function gitLabBranch(environment: Environment): Branch {
  const given = (name: string): string => variable(environment, name, IN_PIPELINE);
  const [project, head] = [given("CI_PROJECT_ID"), given("CI_COMMIT_SHA")];
  const query = new URLSearchParams({ state: "opened", source_branch: given("CI_COMMIT_BRANCH") });
  return {
    base: `origin/${given("CI_DEFAULT_BRANCH")}`,
    head,
    async requests() {
      const open = await connect(environment, TOKEN).list(
        `/projects/${project}/merge_requests?${query}`,
        openRequests,
      );
      // A fork may have a branch of the same name.
      return open
        .filter(({ source_project_id }) => String(source_project_id) === project)
        .map(({ iid, target_branch }) => {
          const subject = { project, number: String(iid), base: `origin/${target_branch}`, head };
          return new GitLabMergeRequest(environment, subject);
        });
    },
  };
}

function connect(environment: Environment, accessFix: string): HostApi {
  const root = variable(environment, "CI_API_V4_URL", IN_PIPELINE);
  return new HostApi({
    name: "GitLab",
    root,
    token: variable(environment, "GITLAB_TOKEN", TOKEN),
    accessFix,
  });
}

class GitLabMergeRequest implements PullRequest {
  readonly host = "gitlab";
  readonly commentLimit = 1_000_000;
  readonly base: string;
  readonly head: string;
  private readonly path: string;
  private readonly userIds = new Map<string, number>();
  private connection?: HostApi;
  private allNotes?: Promise<z.infer<typeof note>[]>;

  constructor(
    private readonly environment: Environment,
    { project, number, base, head }: Subject,
  ) {
    this.path = `/projects/${project}/merge_requests/${number}`;
    this.base = base;
    this.head = head;
  }

  async state(): ReturnType<PullRequest["state"]> {
    const { author, sha } = await this.api.get(this.path, z.object({ author: user, sha: z.string() }));
    return { author: author.username, head: sha, now: this.api.now() };
  }

  async comments(marker: string): Promise<OwnComment[]> {
    const me = await this.api.get("/user", user);
    return (await this.notes())
      .filter(({ author, system, body }) => author.id === me.id && !system && body.startsWith(marker))
      .map(({ id, body }) => ({ id, body, altered: false }));
  }

  writeComment(text: string, id?: number): Promise<void> {
    // GitLab carries out a line such as `/approve`.
    const body = text.replace(/^\//gm, "\\/");
    return id === undefined
      ? this.api.send("POST", `${this.path}/notes`, { body })
      : this.api.send("PUT", `${this.path}/notes/${id}`, { body });
  }

  deleteComment(id: number): Promise<void> {
    return this.api.send("DELETE", `${this.path}/notes/${id}`);
  }

  /** An approval names no commit, so its time is set against the times of the pushes. */
  async approvals(): Promise<Approval[]> {
    const { approved_by } = await this.api.get(`${this.path}/approvals`, approved);
    if (approved_by.length === 0) return [];
    const events = (await this.notes()).filter(({ system }) => system);
    const retargeted = events.findLast(({ body }) => RETARGETED.test(body))?.created_at ?? "";
    const pushes = (await this.api.list(`${this.path}/versions`, versions)).sort((a, b) =>
      compareText(a.created_at, b.created_at),
    );
    return approved_by.map(({ user: { id, username }, approved_at }) => {
      this.userIds.set(username, id);
      const noted = events.findLast(
        ({ author, body }) => author.id === id && body === "approved this merge request",
      );
      const at = approved_at ?? noted?.created_at ?? "";
      const commit = pushes.findLast(({ created_at }) => created_at <= at)?.head_commit_sha;
      return { by: username, at, text: "", commits: commit && at > retargeted ? [commit] : [] };
    });
  }

  /** Direct members only, as for GitLab's own code owners. */
  async isMember(username: string, handle: string): Promise<boolean> {
    const api = connect(this.environment, GROUP);
    const group = `/groups/${encodeURIComponent(handle)}`;
    const member = await api.find(
      `${group}/members/${this.userIds.get(username)}`,
      z.object({ state: z.string() }),
    );
    // With no slash, the handle may well be another user's.
    if (!member && handle.includes("/")) await api.get(`${group}?with_projects=false`, z.object({}));
    return member?.state === "active";
  }

  private notes(): Promise<z.infer<typeof note>[]> {
    this.allNotes ??= this.api.list(`${this.path}/notes?order_by=created_at&sort=asc`, z.array(note));
    return this.allNotes;
  }

  private get api(): HostApi {
    this.connection ??= connect(this.environment, TOKEN);
    return this.connection;
  }
}
