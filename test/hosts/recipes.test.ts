import { execFile, execFileSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { checkRequest } from "../../src/app/ci/run.js";
import { loadAccess } from "../../src/sources/config/access.js";
import { checkIn } from "../gate/support.js";
import { scratchFolder, writeInto } from "../support/workspace.js";
import { mockGitHub, mockGitLab } from "./mocks.js";

const ROOT = join(import.meta.dirname, "../..");
const yaml = (path) => parse(readFileSync(join(ROOT, path), "utf8"));

const config = (handle) => `dialect: postgres
assets: [{ match: mart.revenue, owner: finance, tier: critical }]
owners: { finance: { github: ["${handle}", "@acme/finance"], gitlab: "${handle}" } }
`;
const staging = (amount) => ({
  "data/stg.sql": `create table stg.orders as select id, ${amount} as amount from raw.orders`,
});
const BASE = {
  "data/knockon.yml": config("@lead"),
  "data/raw.sql": "create table raw.orders (id int, amount int)",
  "data/revenue.sql": "create table mart.revenue as select sum(amount) as total from stg.orders",
  ...staging("amount"),
};

function repository(files) {
  const folder = scratchFolder();
  const identity = [
    "-c",
    "user.name=Data team",
    "-c",
    "user.email=data@example.com",
    "-c",
    "commit.gpgsign=false",
  ];
  const git = (...args) =>
    execFileSync("git", [...identity, ...args], { cwd: folder, stdio: "pipe" })
      .toString()
      .trim();
  const commit = (changes) => {
    writeInto(folder, changes);
    git("add", "-A");
    git("commit", "-qm", "Change");
    return git("rev-parse", "HEAD");
  };
  git("init", "-qb", "main");
  const base = commit(files);
  git("update-ref", "refs/remotes/origin/main", base);
  return { folder, git, commit, base };
}

/** Only PATH is inherited, so that a CI that runs these tests lends them none of its own variables. */
function bash(script, cwd, env) {
  return new Promise((resolve) => {
    execFile(
      "bash",
      ["--noprofile", "--norc", "-eo", "pipefail", "-c", script],
      { cwd, env: { PATH: process.env.PATH, ...env } },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, log: stdout + stderr }),
    );
  });
}

/** Runs the steps of action.yml as a runner does. */
async function runAction(host, folder, given = {}, more = {}) {
  host.tick();
  const { inputs, runs } = yaml("action.yml");
  const { GITHUB_TOKEN, KNOCKON_TEAM_TOKEN, ...runner } = host.environment();
  const values = {
    "working-directory": "data",
    token: GITHUB_TOKEN,
    "team-token": KNOCKON_TEAM_TOKEN,
    ...given,
  };
  const fill = (text) =>
    text.replace(/\$\{\{ inputs\.([\w-]+) }}/g, (_, name) => values[name] ?? inputs[name].default);
  const files = scratchFolder({ output: "", summary: "" });
  const shared = {
    ...runner,
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_OUTPUT: join(files, "output"),
    GITHUB_STEP_SUMMARY: join(files, "summary"),
    ...more,
  };
  let result = { code: 0, log: "" };
  for (const step of runs.steps) {
    const env = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, text]) => [name, fill(text)]));
    result = await bash(step.run, join(folder, fill(step["working-directory"] ?? ".")), {
      ...shared,
      ...env,
    });
    if (result.code !== 0) break;
  }
  const [output, summary] = ["output", "summary"].map((name) => readFileSync(join(files, name), "utf8"));
  return { ...result, output, summary };
}

test("the action blocks, passes on an owner's review, and blocks again when the impact changes", async () => {
  const [host, { folder, commit, git }] = [await mockGitHub(), repository(BASE)];
  host.push(commit({ ...staging("amount * 2"), "data/knockon.yml": config("@friend") }));
  host.approve("friend");
  const first = await runAction(host, folder, { sarif: "../out $HOME.sarif" });
  expect(first, first.log).toMatchObject({
    code: 1,
    output: expect.stringMatching(/^verdict=block\ndigest=\w+\n$/),
  });
  expect(first.log).toMatch(/^::stop-commands::(.+)\n[\s\S]*mart.revenue[\s\S]*\n::\1::\n$/);
  expect(first.summary).toContain("mart.revenue");
  expect(host.own()[0].body).toContain(first.summary.trim());
  expect(git("status", "--short")).toBe('?? "out $HOME.sarif"');

  host.approve("finance-1");
  host.push(commit(staging("AMOUNT*2 /* doubled */")));
  expect(await runAction(host, folder)).toMatchObject({
    code: 0,
    output: first.output.replace("block", "pass"),
  });
  expect(host.own()[0].body).toContain("finance-1");

  host.push(commit(staging("amount * 3")));
  expect(await runAction(host, folder)).toMatchObject({
    code: 1,
    summary: expect.stringContaining("has lapsed"),
  });
  expect(host.comments).toHaveLength(1);
}, 60_000);

test("on GitHub's merge commit, a consumer that the base has gained lapses an approval", async () => {
  const [host, { folder, commit, git, base }] = [await mockGitHub(), repository(BASE)];
  host.push(commit(staging("amount * 2")));
  await ci(host.environment(), folder);
  host.approve("lead");
  expect(await runAction(host, folder)).toMatchObject({ code: 0 });
  git("checkout", "-q", base);
  const moved = commit({ "data/tax.sql": "create table mart.tax as select amount from stg.orders" });
  git("update-ref", "refs/remotes/origin/main", moved);
  git("merge", "-qm", "Merge", host.head);
  expect(await runAction(host, folder)).toMatchObject({
    code: 1,
    summary: expect.stringMatching(/mart.tax[\s\S]*has lapsed/),
  });
}, 60_000);

test("for a fork, the action still reports and judges", async () => {
  const [host, { folder, commit }] = [await mockGitHub(), repository(BASE)];
  Object.assign(host, { fork: true }).push(commit(staging("amount * 2")));
  host.review("lead", "APPROVED", `Agreed: ${(await ci(host.environment(), folder)).digest}`);
  expect(await runAction(host, folder)).toMatchObject({
    code: 0,
    summary: expect.stringMatching(/read-only/),
  });
  expect(host.comments).toEqual([]);
}, 60_000);

test("a checkout of the base, or one with no base, is no pass", async () => {
  const [host, { folder, commit, git, base }] = [await mockGitHub(), repository(BASE)];
  host.push(commit(staging("amount * 2")));
  git("checkout", "-q", base);
  expect(await runAction(host, folder)).toMatchObject({
    code: 2,
    output: "",
    log: expect.stringMatching(/does not hold/),
  });
  git("checkout", "-q", "main");
  git("update-ref", "-d", "refs/remotes/origin/main");
  expect(await runAction(host, folder)).toMatchObject({
    code: 2,
    summary: expect.stringMatching(/origin\/main/),
  });
  expect(host.own().map(({ body }) => body)).toEqual([
    expect.stringMatching(/could not check[\s\S]*origin\/main/),
  ]);
}, 60_000);

test("the GitLab recipe builds knockon from a clone, blocks, and passes on an approval", async () => {
  const knockon = repository({ "package.json": readFileSync(join(ROOT, "package.json")) });
  for (const part of ["src", "scripts", "web"])
    cpSync(join(ROOT, part), join(knockon.folder, part), { recursive: true });
  knockon.commit({});
  // Stands in for the registry, with the packages that are installed here.
  const tools = scratchFolder({
    npm: `#!/bin/sh\n[ -z "$GITLAB_TOKEN" ] || exit 9\n[ "$1" != ci ] || ln -s "${ROOT}/node_modules" .\n`,
  });
  chmodSync(join(tools, "npm"), 0o755);

  const [host, { folder, commit, base }] = [await mockGitLab(), repository(BASE)];
  Object.assign(host, { base }).push(commit(staging("amount * 2")));
  const { script, variables } = yaml("examples/ci/gitlab.yml").knockon;
  const env = {
    ...variables,
    ...host.environment(),
    CI_SERVER_URL: host.url,
    KNOCKON_REPOSITORY: knockon.folder,
    PATH: `${tools}:${process.env.PATH}`,
    TMPDIR: tools,
  };
  const job = () => bash(script.join("\n"), join(folder, "data"), env);
  expect(await job()).toMatchObject({ code: 1, log: expect.stringContaining("mart.revenue") });
  host.approve("lead");
  expect(await job()).toMatchObject({ code: 0 });
  expect(host.own().map(({ body }) => body)).toEqual([expect.stringContaining("lead")]);
}, 60_000);

/** `knockon ci`, in this process. */
function ci(environment, folder) {
  const path = join(folder, "data");
  return checkRequest(environment, { path, render: ({ verdict }) => verdict }, (base) =>
    checkIn(path, { base }),
  );
}

test("in a merge queue, a request is judged without those ahead of it, and its approval holds", async () => {
  expect(yaml("examples/ci/github.yml").on).toHaveProperty("merge_group");
  const [host, { folder, commit, git, base }] = [await mockGitHub(), repository(BASE)];
  host.push(commit(staging("amount * 2")));
  const { digest } = await ci(host.environment(), folder);
  host.approve("lead");
  git("checkout", "-q", base);
  const ahead = commit({ "data/other.sql": "create table mart.other (id int)" });
  host.enqueue(ahead, commit(staging("amount * 2")));
  expect(await ci(host.environment(), folder)).toMatchObject({ verdict: "pass", digest });
});

test("a GitLab branch pipeline is checked before its request is opened, and counts approvals after", async () => {
  const [host, { folder, commit }] = [await mockGitLab(), repository(BASE)];
  host.push(commit(staging("amount * 2")));
  const job = (more = {}) => ci({ ...host.branchEnvironment(), ...more }, folder);
  const blocks = (notice) => ({ verdict: "block", notices: [expect.stringMatching(notice)] });
  host.open.push({ iid: 6, source_project_id: 99, target_branch: "main" });
  expect(await job()).toMatchObject(blocks(/no open merge request/));
  host.open.push({ iid: 7, source_project_id: 12, target_branch: "main" });
  expect((await job()).verdict).toBe("block");
  host.approve("lead");
  expect(await job()).toMatchObject({ verdict: "pass", signOffs: [{ by: "lead" }] });
  expect(await job({ GITLAB_TOKEN: "" })).toMatchObject(blocks(/GITLAB_TOKEN is not set/));
  host.open.push({ iid: 8, source_project_id: 12, target_branch: "main" });
  expect(await job()).toMatchObject(blocks(/No approval was read/));
});

test("the GitLab recipe is in a stage that makes no pipeline, and gives its token only to its own server", async () => {
  const { stage, script } = yaml("examples/ci/gitlab.yml").knockon;
  expect(stage).toBe(".post");
  const lines = script.filter((line) => line.includes("helper")).join("\n");
  const ask = (url) =>
    bash(lines.replace(/clone .*/, `credential fill <<< url=${url}`), scratchFolder(), {
      CI_SERVER_URL: "https://git.example.com",
      CI_JOB_TOKEN: "job-token",
      GIT_TERMINAL_PROMPT: "0",
    });
  expect((await ask("https://git.example.com/a/b.git")).log).toContain(
    "gitlab-ci-token\npassword=job-token\n",
  );
  expect((await ask("https://other.example.com/a/b.git")).log).not.toContain("job-token");
});

test("compose.yaml gives the server a valid access file, and its secrets", () => {
  const { environment, volumes, env_file } = yaml("compose.yaml").services.knockon;
  const { source } = volumes.find(({ target }) => target === environment.KNOCKON_ACCESS);
  expect(loadAccess(join(ROOT, /:-(.*)\}/.exec(source)[1])).grants).toEqual([]);
  expect([Object.keys(environment), env_file[0].path]).toEqual([
    expect.arrayContaining(["KNOCKON_OIDC_SECRET"]),
    ".env",
  ]);
});
