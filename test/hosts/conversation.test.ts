import { describe, expect, test } from "vitest";
import { withSignOffs } from "../../src/analysis/gate/sign-off.js";
import { showingsIn, showingsText, withShowing } from "../../src/analysis/review/showings.js";
import { Conversation } from "../../src/app/ci/conversation.js";
import { KnockonError } from "../../src/model/errors.js";
import { pullRequestOf } from "../../src/sources/hosts/detect.js";
import { mockGitHub, mockGitLab, sha } from "./mocks.js";

const [A, B] = ["a", "b"].map((letter) => letter.repeat(20));
const HANDLES = "@Lead, @acme/finance @author";
const NO_OWNER = { owner: "any-reviewer", contacts: {} };
const handled = (handles) => ({ github: handles, gitlab: handles });

function blocked(digest, approver = { owner: "finance", contacts: handled(HANDLES) }) {
  const concerns = [{ rule: "consumer", level: "block", message: "", approvers: [approver.owner] }];
  return withSignOffs(
    {
      digest,
      changes: [{}],
      affected: [],
      tests: [],
      concerns,
      approvers: [approver],
      signOffs: [],
      notices: [],
    },
    [],
  );
}

const render = (result) => result.problem ?? `${result.verdict} ${result.digest}\n`;

/** One CI job, for a change whose impact has this digest. */
async function job(host, digest = A, { env = {}, head, check = blocked(digest), ...options } = {}) {
  host.tick();
  const request = pullRequestOf({ ...host.environment(head), ...env });
  const conversation = new Conversation(request, { name: ".", render, ...options });
  if (check instanceof Error) return conversation.fail(check);
  const { verdict, signOffs, notices } = await conversation.settle(check);
  return { verdict, by: signOffs.map(({ by, via }) => `${by} ${via}`).join(), notices: notices.join("\n") };
}

const blocks = (notices = /^$/) => ({ verdict: "block", by: "", notices: expect.stringMatching(notices) });
const passes = (host, by) => ({ verdict: "pass", by: `${by} ${host.name}`, notices: "" });
const shown = (host) => host.own().map(({ body }) => body.split("\n").at(-1));
const writes = (host) => host.requests.filter((route) => !/^GET|graphql/.test(route));

describe.each([
  ["GitHub", mockGitHub],
  ["GitLab", mockGitLab],
  ["GitLab, with dated approvals", async () => Object.assign(await mockGitLab(), { datesApprovals: true })],
])("%s", (_, mock) => {
  test("one comment is kept up to date, among pages of others", async () => {
    const host = await mock();
    for (let count = 0; count < 5; count++) host.say("someone", "Looks fine");
    expect(await job(host)).toEqual(blocks());
    await job(host);
    expect(writes(host)).toHaveLength(1);
    host.push(sha(2));
    await job(host, B);
    expect(shown(host)).toEqual([`block ${B}`]);
    await job(host, A, { name: "other --> project" });
    expect(shown(host)).toEqual([`block ${B}`, `block ${A}`]);
  });

  test("a change of no meaning gets no comment, and corrects one that is there", async () => {
    const host = await mock();
    const check = { ...blocked(B), verdict: "pass", changes: [], concerns: [], awaiting: [] };
    await job(host, B, { check });
    expect(shown(host)).toEqual([]);
    await job(host);
    await job(host, B, { check });
    expect(shown(host)).toEqual([`pass ${B}`]);
  });

  test("twins are removed, and the job of an older commit writes nothing", async () => {
    const host = await mock();
    await job(host);
    host.say(host.bot, host.own()[0].body);
    host.push(sha(2));
    await job(host, B);
    expect(await job(host, A, { head: sha(1) })).toEqual(blocks(/later push/));
    expect(shown(host)).toEqual([`block ${B}`]);
  });

  test.each([
    ["lead", true],
    ["finance-1", true],
    ["invited", false],
    ["finance", false],
    ["stranger", false],
  ])("an approval by %s counts: %s", async (user, counts) => {
    const host = await mock();
    await job(host);
    for (const other of ["first", "second", user]) host.approve(other);
    expect(await job(host)).toEqual(counts ? passes(host, user) : blocks());
  });

  test("the author's own approval does not, nor one that was taken back", async () => {
    const host = await mock();
    host.approve("Author");
    host.approve("lead");
    host.withdraw("lead");
    expect(await job(host)).toEqual(blocks(/^The approval by Author .* author's own.$/));
  });

  test.each(["push", "forcePush"])(
    "an approval outlasts a %s with the same impact, and no other",
    async (push) => {
      const host = await mock();
      await job(host);
      host.approve("lead");
      host[push](sha(2));
      expect(await job(host)).toEqual(passes(host, "lead"));
      host[push](sha(3));
      expect(await job(host, B)).toEqual(blocks(/lead has lapsed/));
      expect(await job(host, B)).toEqual(blocks(/lead has lapsed/));
      host.approve("lead");
      expect(await job(host, B)).toEqual(passes(host, "lead"));
    },
  );

  test("deleting the comment takes a new approval, whatever the impact then is", async () => {
    const host = await mock();
    await job(host);
    host.approve("lead");
    host.comments.splice(host.comments.indexOf(host.own()[0]), 1);
    // The second job finds the new comment that the first one wrote.
    for (const digest of [B, B]) expect(await job(host, digest)).toEqual(blocks(/nothing records/));
    host.approve("lead");
    expect(await job(host, B)).toEqual(passes(host, "lead"));
  });

  test("an approval of a push that is yet to be checked is for its first impact", async () => {
    const host = await mock();
    await job(host);
    host.push(sha(2));
    host.approve("lead");
    expect(await job(host, B)).toEqual(passes(host, "lead"));
    expect(await job(host, A)).toEqual(blocks(/lapsed/));
  });

  test("it lapses when the same commit gains a consumer", async () => {
    const host = await mock();
    await job(host);
    host.approve("lead");
    expect(await job(host)).toEqual(passes(host, "lead"));
    expect(await job(host, B)).toEqual(blocks(/lapsed/));
    expect(await job(host, B)).toEqual(blocks(/lapsed/));
    host.approve("lead");
    expect(await job(host, B)).toEqual(passes(host, "lead"));
  });

  test.each([
    ["of a commit that was never checked", (host) => host.push(sha(2))],
    ["of a commit that was rewritten unchecked", (host) => host.forcePush(sha(2))],
    ["from before the target changed", (host) => host.retarget()],
    ["from before the host changed the target", (host) => host.retarget(true)],
  ])("an approval %s does not count", async (_, then) => {
    const host = await mock();
    host.approve("lead");
    then(host);
    expect(await job(host)).toEqual(blocks(/nothing records/));
  });

  test("a copy of the comment by another user is neither believed nor edited", async () => {
    const host = await mock();
    await job(host);
    host.approve("lead");
    const copy = host.own()[0].body.replaceAll(A, B);
    host.comments.unshift({ id: 900, by: "Author", body: copy, at: host.tick() });
    host.push(sha(2));
    expect(await job(host, B)).toEqual(blocks(/lapsed/));
    expect(host.comments[0].body).toBe(copy);
  });

  test("a failed check replaces the verdict, and keeps what was approved", async () => {
    const host = await mock();
    await job(host);
    host.approve("lead");
    host.push(sha(2));
    await job(host, A, { check: new KnockonError("no-such-ref", "No base.", "Fetch it.") });
    expect(shown(host)).toEqual(["No base."]);
    expect(await job(host)).toEqual(passes(host, "lead"));
  });

  test("an owner needs a handle, or a name that is one", async () => {
    const host = await mock();
    await job(host);
    host.approve("lead");
    const ownedBy = (owner) =>
      job(host, A, { check: blocked(A, { owner, contacts: {} }), hasSharedStore: true });
    expect(await ownedBy("lead")).toEqual(blocks(new RegExp(`has no owners.lead.${host.name}`)));
    expect(await ownedBy("@lead")).toEqual(passes(host, "lead"));
    expect(await ownedBy("@acme/missing")).toEqual(blocks(/Cannot tell whether lead is in acme\/missing/));
  });

  test("what has no owner is lifted by any reviewer but the author, for the impact that they saw", async () => {
    const host = await mock();
    await job(host);
    const unowned = (digest) => job(host, digest, { check: blocked(digest, NO_OWNER) });
    host.approve("Author");
    expect(await unowned(A)).toEqual(blocks(/author's own/));
    host.approve("colleague");
    expect(await unowned(A)).toEqual(passes(host, "colleague"));
    host.push(sha(2));
    expect(await unowned(B)).toEqual(blocks(/colleague has lapsed/));
  });

  test.each([
    ["has no handle", {}, undefined, "colleague"],
    ["is the author", handled("@author"), undefined, "colleague"],
    ["has no handle, nor have the policy's approvers", {}, {}, "colleague"],
    ["has no handle, but the policy's approvers have", {}, handled("@lead"), "lead"],
  ])("somebody stands in for an owner who %s", async (_, contacts, platform, standIn) => {
    const host = await mock();
    await job(host);
    const fallbackApprovers = platform && [{ owner: "platform", contacts: platform }];
    const check = { ...blocked(A, { owner: "finance", contacts }), fallbackApprovers };
    host.approve("Author");
    if (standIn !== "colleague") host.approve("colleague");
    expect(await job(host, A, { check })).toEqual(blocks(/finance cannot review this request/));
    host.approve(standIn);
    expect(await job(host, A, { check })).toMatchObject({ verdict: "pass", by: `${standIn} ${host.name}` });
  });

  test.each([
    ["a wait", () => [429, "Retry later", { "retry-after": "0" }]],
    ["GitHub's reset", (now) => [403, {}, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": now / 1000 }]],
    ["GitLab's reset", (now) => [429, "", { "ratelimit-remaining": "0", "ratelimit-reset": now / 1000 }]],
  ])("a rate limit that names %s is waited for", async (_, reply) => {
    const host = await mock();
    await job(host);
    host.approve("lead");
    host.interruptions.push(
      { on: /reviews|approvals/, reply },
      { on: /(PATCH|PUT).*(comments|notes)/, reply },
    );
    expect(await job(host)).toEqual(passes(host, "lead"));
    expect([shown(host), host.interruptions]).toEqual([[`pass ${A}`], []]);
  });

  test.each([
    ["an hour's limit", [403, {}, { "retry-after": "3600" }], /rate limit .* again in 60 min/],
    ["a bad token", [401, { message: "Bad credentials" }], /401 \(Bad credentials\).*expired/],
    ["a proxy's page", [200, "<html>"], /not one that Git... gives/],
    ["a redirect", [301, "", { location: "/moved" }], /answered 301/],
  ])("%s gives no sign-off, and says why", async (_, reply, notice) => {
    const host = await mock();
    host.approve("lead");
    for (const on of [/reviews|approvals/, /GET.*(comments|notes)/]) {
      host.interruptions.push({ on, reply: () => reply });
      expect(await job(host)).toEqual(blocks(notice));
    }
  });

  test("a server's error repeats a read, and never a new comment", async () => {
    const host = await mock();
    const reply = () => [502, ""];
    host.interruptions.push({ on: /GET/, reply }, { on: /POST.*(comments|notes)/, reply });
    expect(await job(host)).toEqual(blocks(/^The comment was not written: Git... answered 502/));
    expect(writes(host)).toHaveLength(1);
  });
});

describe("GitHub's merge queue", () => {
  async function queued(branch?: string) {
    const host = await mockGitHub();
    await job(host);
    host.approve("lead");
    await job(host);
    host.enqueue(sha(8), sha(9), branch);
    return host;
  }

  test("compares with the commit ahead, counts the request's approval, and leaves the comment alone", async () => {
    const host = await queued();
    expect(pullRequestOf(host.environment())).toMatchObject({ base: sha(8), head: sha(9) });
    const before = writes(host);
    expect(await job(host)).toEqual(passes(host, "lead"));
    expect(writes(host)).toEqual(before);
  });

  test("blocks an impact that only the queue has, until that one is approved", async () => {
    const host = await queued();
    expect(await job(host, B)).toEqual(blocks(/lead has lapsed[\s\S]*merge queue's verdict/));
    expect(shown(host)).toEqual([`block ${B}`]);
    expect(await job(host, B)).toEqual(blocks(/lead has lapsed/));
    host.approve("lead");
    expect(await job(host, B)).toEqual(passes(host, "lead"));
  });

  test.each([
    ["renamed", /does not say which pull request/],
    [`pr-8-${sha(8)}`, /answered 404/],
  ])("gives no sign-off to the branch %s", async (branch, notice) => {
    expect(await job(await queued(branch))).toEqual(blocks(notice));
  });
});

describe("GitHub alone", () => {
  test("a reviewer of what has no owner must be able to write to the repository", async () => {
    const host = await mockGitHub();
    await job(host);
    const check = blocked(A, NO_OWNER);
    host.approve("passer-by");
    expect(await job(host, A, { check })).toEqual(blocks(/passer-by does not count/));
    host.approve("private-member");
    expect(await job(host, A, { check })).toMatchObject({ verdict: "pass", by: "private-member github" });
  });

  test("a later request for changes ends an approval, and a later comment does not", async () => {
    const host = await mockGitHub();
    await job(host);
    host.approve("lead");
    host.review("lead", "COMMENTED");
    host.reviews.push({ user: null, state: "APPROVED" }, { user: { login: "lead" }, state: "PENDING" });
    expect(await job(host)).toEqual(passes(host, "lead"));
    host.review("lead", "CHANGES_REQUESTED");
    expect(await job(host)).toEqual(blocks());
  });

  test("a fork's read-only token keeps no record, so an approval must quote the digest", async () => {
    const host = Object.assign(await mockGitHub(), { fork: true });
    const readOnly = expect.stringMatching(/not written: GitHub answered 403.*fork's token is read-only/);
    host.approve("lead");
    expect(await job(host)).toEqual(blocks(new RegExp(`nothing records.*quotes ${A}`)));
    host.review("lead", "APPROVED", `Agreed: ${A}`);
    expect(await job(host)).toEqual({ ...passes(host, "lead"), notices: readOnly });
    host.forcePush(sha(3));
    expect([(await job(host)).verdict, (await job(host, B)).verdict]).toEqual(["pass", "block"]);
    expect(host.comments).toEqual([]);
  });

  test("a token that cannot see teams says so", async () => {
    const host = await mockGitHub();
    host.approve("finance-1");
    expect(await job(host, A, { env: { KNOCKON_TEAM_TOKEN: "" } })).toEqual(blocks(/team-token/));
  });

  test("the record in a comment that somebody edited is dropped", async () => {
    const host = await mockGitHub();
    await job(host);
    host.approve("lead");
    host.push(sha(2));
    const [comment] = host.own();
    Object.assign(comment, { body: comment.body.replaceAll(A, B), editor: "Author" });
    expect(await job(host, B)).toEqual(blocks(/edited this comment[\s\S]*nothing records/));
    expect(await job(host, B)).toEqual(blocks(/^The approval/));
  });

  test("after a force push, a review that started no run does not count", async () => {
    const host = await mockGitHub();
    await job(host);
    host.approve("lead");
    host.runs = [];
    host.forcePush(sha(2));
    expect(await job(host, B)).toEqual(blocks(/nothing records/));
  });

  test.each([
    ["failure", "APPROVED", 1],
    ["failure", "COMMENTED", 0],
    ["success", "DISMISSED", 1],
    ["success", "APPROVED", 0],
    [null, "APPROVED", 0],
  ])(
    "a push's run that ended in %s, after a review %s, is run again %i times",
    async (conclusion, state, times) => {
      const host = await mockGitHub();
      await job(host);
      const pushed = host.start("pull_request", "Author", conclusion);
      const env = {
        GITHUB_EVENT_NAME: "pull_request_review",
        GITHUB_RUN_ID: String(host.review("lead", state)),
      };
      expect((await job(host, A, { env })).notices).toBe("");
      expect(writes(host).filter((route) => route.endsWith(`/runs/${pushed}/rerun`))).toHaveLength(times);
    },
  );
});

describe("GitLab alone", () => {
  test.each([
    ["", "block", /No approval was read.*GITLAB_TOKEN is not set/],
    ["read_api", "pass", /not written.*insufficient_scope/],
    ["line\nbreak", "block", /^(?!.*break)No approval.*Cannot reach/s],
  ])("with the token %j", async (GITLAB_TOKEN, verdict, notice) => {
    const host = await mockGitLab();
    await job(host);
    host.approve("lead");
    expect(await job(host, A, { env: { GITLAB_TOKEN } })).toMatchObject({
      verdict,
      notices: expect.stringMatching(notice),
    });
  });

  test("no line of a comment is a quick action", async () => {
    const host = await mockGitLab();
    await job(host, A, { render: () => "/approve" });
    expect(shown(host)).toEqual(["\\/approve"]);
  });

  test("a job on the result of the merge is for the source's commit", async () => {
    const merged = { CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: sha(2), CI_MERGE_REQUEST_TARGET_BRANCH_SHA: sha(3) };
    expect(pullRequestOf({ ...(await mockGitLab()).environment(), ...merged })).toMatchObject({
      head: sha(2),
      base: sha(3),
    });
  });
});

test.each([
  [{}, /neither GitHub Actions nor GitLab CI/],
  [{ GITLAB_CI: "true" }, /CI_MERGE_REQUEST_IID is not set.*merge request pipeline/],
  [{ GITHUB_ACTIONS: "true", GITHUB_EVENT_PATH: "package.json" }, /not run for a pull request/],
  [{ GITHUB_ACTIONS: "true", GITHUB_EVENT_PATH: "LICENSE" }, /cannot be read/],
])("the environment %j is refused", (environment, message) => {
  expect(() => pullRequestOf(environment)).toThrow(message);
});

test("the record keeps the latest commits, and reads nothing from the comment's text", () => {
  let showings = [];
  for (let index = 0; index < 100; index++)
    showings = withShowing(showings, { commit: `c${index}`, digest: A, at: "t" });
  expect([showings.length, showings[0].commit]).toEqual([40, "c60"]);
  expect(showingsIn(`marker\n${showingsText(showings)}\n<!-- shown c1 ${B} t -->`)).toEqual(showings);
});
