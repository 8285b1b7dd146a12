import { readFileSync } from "node:fs";
import * as z from "zod";
import { KnockonError } from "../../model/errors.js";

export const IN_ACTIONS = "Run this in GitHub Actions, or use `knockon check`.";
const ON_EVENTS = "Run the job on `pull_request`, `pull_request_review` and `merge_group`.";

export const login = z.object({ login: z.string() }).nullish();
const side = z.object({
  ref: z.string(),
  sha: z.string(),
  repo: z.object({ full_name: z.string() }).nullish(),
});
export const pull = z.object({ number: z.int(), user: login, head: side, base: side });
const mergeGroup = z.object({ base_sha: z.string(), head_sha: z.string(), head_ref: z.string() });

/** The event does not name the queued pull request, but its branch does: `gh-readonly-queue/main/pr-7-<commit>`. */
const QUEUE_BRANCH = /\/pr-(\d+)-[0-9a-f]+$/;

/** What the event that started a job asks to be checked. */
export interface GitHubEvent {
  /** That of the pull request. It is unknown for a merge queue's branch whose name has another form. */
  readonly number: number | undefined;
  readonly base: string;
  readonly head: string;
  readonly isQueued: boolean;
  /** The job's token is then read-only. */
  readonly isFromFork: boolean;
}

export function readGitHubEvent(eventFile: string): GitHubEvent {
  let event: Record<string, unknown>;
  try {
    event = Object(JSON.parse(readFileSync(eventFile, "utf8")));
  } catch (cause) {
    throw new KnockonError("bad-environment", `The event in ${eventFile} cannot be read.`, IN_ACTIONS, {
      cause,
    });
  }
  const request = pull.safeParse(event.pull_request).data;
  if (request) {
    const { number, base, head } = request;
    const isFromFork = head.repo?.full_name !== base.repo?.full_name;
    return { number, base: `origin/${base.ref}`, head: head.sha, isQueued: false, isFromFork };
  }
  const group = mergeGroup.safeParse(event.merge_group).data;
  if (!group)
    throw new KnockonError("bad-environment", "This job does not run for a pull request.", ON_EVENTS);
  // A group's base already holds the requests ahead of it in the queue, so what differs is one request's change.
  const number = Number(QUEUE_BRANCH.exec(group.head_ref)?.[1]) || undefined;
  return { number, base: group.base_sha, head: group.head_sha, isQueued: true, isFromFork: false };
}
