import { withSignOffs } from "../../analysis/gate/sign-off.js";
import type { Approver, Check } from "../../analysis/gate/types.js";
import { handlesOf } from "../../analysis/review/handles.js";
import { showingsIn, showingsText, standingOf, withShowing } from "../../analysis/review/showings.js";
import { canReview, withStandIns } from "../../analysis/review/stand-ins.js";
import { KnockonError } from "../../model/errors.js";
import { unique } from "../../model/knowledge/collections.js";
import { ANY_REVIEWER } from "../../model/policy.js";
import type { SignOff } from "../../model/records.js";
import type { Approval, Showing } from "../../model/review.js";
import type { OwnComment, PullRequest } from "../../sources/hosts/types.js";

export interface CiOptions {
  /** Tells apart the comments of several checks on one request. */
  readonly name: string;
  /** The job reads a store in which owners can sign off with `knockon approve`, and so need no account on the host. */
  readonly hasSharedStore?: boolean;
  /** Markdown of at most `limit` characters. */
  readonly render: (result: Check | KnockonError, limit: number) => string;
}

interface Thread extends Awaited<ReturnType<PullRequest["state"]>> {
  readonly comments: readonly OwnComment[];
  readonly showings: readonly Showing[];
  /** The request's commit that this job checks. */
  readonly checked: string;
}

/**
 * Adds the owners' approvals to a check, and keeps one comment up to date.
 * Trouble with the host is a notice: it can lose a sign-off, and never gives one.
 */
export class Conversation {
  readonly notices: string[] = [];
  private readonly marker: string;

  constructor(
    private readonly request: PullRequest,
    private readonly options: CiOptions,
  ) {
    this.marker = `<!-- knockon ${encodeURIComponent(options.name).replaceAll("-", "%2D")} -->`;
  }

  async settle(given: Check): Promise<Check> {
    const thread = await this.attempt("No approval was read, and no comment written", () => this.read());
    if (!thread) return this.withNotices(given);
    const { host, isQueued } = this.request;
    const unsigned = this.options.hasSharedStore ? given : withStandIns(given, host, thread.author);
    const showings = withShowing(thread.showings, {
      commit: thread.checked,
      digest: unsigned.digest,
      at: thread.now,
    });
    const signOffs = await this.attempt("No approval was read", () =>
      this.signOffs(unsigned, { ...thread, showings }),
    );
    const check = withSignOffs(unsigned, signOffs ?? []);
    if (thread.head !== thread.checked)
      this.notices.push("A later push has its own job, which writes the comment.");
    else {
      // A merge queue's job speaks only to say why the request was taken out of the queue.
      const quiet = isQueued
        ? check.verdict !== "block"
        : check.changes.length === 0 && check.verdict === "pass" && thread.comments.length === 0;
      if (isQueued && !quiet) this.notices.push(FROM_QUEUE);
      if (!quiet) await this.publish(this.withNotices(check), { ...thread, showings });
      await this.attempt("The earlier job was not run again", async () =>
        this.request.refreshChecks?.(check.verdict !== "block"),
      );
    }
    return this.withNotices(check);
  }

  /** So that no earlier verdict is left standing. */
  async fail(error: KnockonError): Promise<void> {
    const thread = await this.attempt("No comment was written", () => this.read());
    if (thread && thread.head === thread.checked) await this.publish(error, thread);
  }

  private async read(): Promise<Thread> {
    const state = await this.request.state();
    const comments = await this.request.comments(this.marker);
    const [first] = comments;
    if (first?.altered)
      this.notices.push("Somebody edited this comment, so its record of earlier commits was dropped.");
    // A push takes a request out of the merge queue, so a queued one is checked as it now stands.
    const checked = this.request.isQueued ? state.head : this.request.head;
    return { ...state, checked, comments, showings: first && !first.altered ? showingsIn(first.body) : [] };
  }

  private async signOffs(check: Check, { author, showings }: Thread): Promise<SignOff[]> {
    const { host } = this.request;
    const asked = check.approvers.filter(({ owner }) => check.awaiting.includes(owner));
    if (asked.length === 0) return [];
    const signOffs: SignOff[] = [];
    const refusals: [owner: string, notice: string][] = [];
    const approvals = await this.request.approvals();
    for (const approver of asked) {
      const { owner } = approver;
      if (this.options.hasSharedStore && !canReview(approver, host, author)) {
        refusals.push([
          owner,
          `No review can sign off for ${owner}: the base's knockon.yml has no owners.${owner}.${host}, or only the author. Use \`knockon approve\`.`,
        ]);
      }
      for (const approval of approvals) {
        if (!(await this.speaksFor(approval, approver))) continue;
        const { by, at } = approval;
        const standing =
          by.toLowerCase() === author.toLowerCase() ? "own" : standingOf(approval, check.digest, showings);
        if (standing === "holds")
          signOffs.push({ digest: check.digest, owner, by, at, reason: "approving review", via: host });
        else {
          // A job that cannot write the comment, as for a fork, never has a record.
          const quote =
            standing === "unknown" && host === "github"
              ? ` One whose text quotes ${check.digest} needs no record.`
              : "";
          refusals.push([owner, `The approval by ${by} ${REFUSALS[standing]}${quote}`]);
        }
      }
    }
    const { awaiting } = withSignOffs(check, signOffs);
    this.notices.push(...refusals.flatMap(([owner, notice]) => (awaiting.includes(owner) ? notice : [])));
    return signOffs;
  }

  private async speaksFor(approval: Approval, approver: Approver): Promise<boolean> {
    const { by } = approval;
    if (approver.owner === ANY_REVIEWER) return this.isReviewer(approval);
    const handles = handlesOf(approver, this.request.host);
    if (handles.includes(by.toLowerCase())) return true;
    for (const handle of handles) {
      if (
        await this.attempt(`Cannot tell whether ${by} is in ${handle}`, () =>
          this.request.isMember(by, handle),
        )
      )
        return true;
    }
    return false;
  }

  private async isReviewer(approval: Approval): Promise<boolean> {
    const answer = await this.attempt(
      `Cannot tell whether ${approval.by} may write to the repository`,
      async () => this.request.isReviewer?.(approval) ?? true,
    );
    if (answer === false) this.notices.push(`The approval by ${approval.by} ${REFUSALS.outsider}`);
    return answer === true;
  }

  private async publish(result: Check | KnockonError, { comments, showings }: Thread): Promise<void> {
    const [first, ...twins] = comments;
    const hidden = `${this.marker}\n${showingsText(showings)}\n`;
    const body = hidden + this.options.render(result, this.request.commentLimit - hidden.length);
    await this.attempt("The comment was not written", async () => {
      // Hosts trim what they are given.
      if (first?.altered || body.trim() !== first?.body.trim())
        await this.request.writeComment(body, first?.id);
      // Two jobs that ran at once may each have made one.
      for (const { id } of twins) await this.request.deleteComment(id);
    });
  }

  private withNotices(check: Check): Check {
    return { ...check, notices: unique([...check.notices, ...this.notices]) };
  }

  private async attempt<T>(consequence: string, action: () => Promise<T>): Promise<T | undefined> {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof KnockonError)) throw error;
      this.notices.push(`${consequence}: ${error.message}`);
      return undefined;
    }
  }
}

const FROM_QUEUE =
  "This is the merge queue's verdict, against the target branch with the requests that were ahead in the queue.";

const REFUSALS = {
  outsider: "does not count: it takes a reviewer who may write to the repository.",
  own: "does not count: it is the author's own.",
  lapsed: "has lapsed: the impact has changed since. It takes a new approval.",
  unknown: "does not count: nothing records the impact that it was given for. It takes a new approval.",
};
