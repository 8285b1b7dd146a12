import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { scratchFolder } from "../support/workspace.js";

const CONFIG = `
assets: [{ match: raw.*, owner: privacy-office }]
classifications: [{ match: raw.users, columns: [email, phone], label: pii }]
`;
const EXCEPTION = "exceptions: [{ match: mart.new, reason: agreed }]\n";
const BASE = {
  "knockon.yml": CONFIG,
  "users.sql": "create table raw.users (id int, email text, phone text);",
  "list.sql": "create table mart.list as select id, email from raw.users;",
  "keys.sql": "create table mart.keys as select md5(email) as key from raw.users;",
};
const making = (items) => ({ "new.sql": `create table mart.new as\nselect ${items} from mart.list;` });
const NEW_COPY = "block mart.new.email is a new readable copy of raw.users.email (pii).";

async function checked(edits, before = {}) {
  const under = (prefix, files) => Object.entries(files).map(([name, text]) => [`${prefix}/${name}`, text]);
  const base = { ...BASE, ...before };
  const cwd = scratchFolder(
    Object.fromEntries([...under("base", base), ...under("head", { ...base, ...edits })]),
  );
  const knockon = await open({ cwd, db: ":memory:" });
  onTestFinished(() => knockon.close());
  const check = await knockon.check({ path: "head", base: "./base", dialect: "postgres" });
  return { ...check, concerns: check.concerns.filter(({ rule }) => rule === "privacy") };
}

test("a new readable copy blocks, at its line, until the source's owner signs off", async () => {
  expect(await checked(making("email"))).toMatchObject({
    verdict: "block",
    awaiting: ["privacy-office"],
    concerns: [{ dataset: "mart.new", at: { line: 2 }, approvers: ["privacy-office"] }],
  });
});

test.each([
  ["a hash and a count", making("md5(email) h, count(email) over () n"), {}, []],
  ["a star", making("*"), {}, [NEW_COPY]],
  [
    "an unknown function",
    making("f(email) x"),
    {},
    ["warn mart.new.x may be a new readable copy of raw.users.email (pii)."],
  ],
  [
    "a hash that is taken away",
    { "keys.sql": "create table mart.keys as select md5(email) || email as key from raw.users;" },
    {},
    ["block mart.keys.key is a new readable copy of raw.users.email (pii)."],
  ],
  [
    "a second source in an old copy",
    { "list.sql": "create table mart.list as select id, email || phone as email from raw.users;" },
    {},
    ["block mart.list.email is a new readable copy of raw.users.phone (pii)."],
  ],
  [
    "a renamed copy",
    { "list.sql": "create table mart.list as select id, email as contact from raw.users;" },
    {},
    [],
  ],
  [
    "an old copy that is edited",
    { "list.sql": "create table mart.list as select id, lower(email) email from raw.users;" },
    {},
    [],
  ],
  ["a label that is added", { "knockon.yml": CONFIG }, { "knockon.yml": "{}" }, []],
  ["a label that is removed in the same change", { ...making("email"), "knockon.yml": "{}" }, {}, [NEW_COPY]],
  [
    "an exception in the same change",
    { ...making("email"), "knockon.yml": CONFIG + EXCEPTION },
    {},
    [NEW_COPY],
  ],
  ["an exception at the base", making("email"), { "knockon.yml": CONFIG + EXCEPTION }, []],
  [
    "a policy that only warns",
    making("email"),
    { "knockon.yml": `${CONFIG}policy: { privacy: warn }` },
    [NEW_COPY.replace("block", "warn")],
  ],
  ["a name that only suggests a label", making("email"), { "knockon.yml": "{}" }, []],
])("%s", async (_, edits, before, expected) => {
  const { concerns } = await checked(edits, before);
  expect(concerns.map(({ level, message }) => `${level} ${message}`)).toEqual(expected);
});
