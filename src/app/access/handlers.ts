import {
  type Caller,
  forbidden,
  type Grant,
  NAMESPACE_PATTERN,
  namespaceTest,
  speaksFor,
  type Token,
} from "../../model/access.js";
import { parseDuration } from "../../model/duration.js";
import { KnockonError } from "../../model/errors.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { Handlers } from "../operation.js";
import { timeOf } from "../parameters.js";
import type { Project } from "../questions.js";
import type { AccessInputs, NewToken } from "./operations.js";
import { hashOf, newId, newSecret } from "./secrets.js";

const DIRECT: Caller = { name: "local", via: "open", role: "admin" };

export const HANDLERS: Handlers<keyof AccessInputs> = {
  whoami: async ({ caller = DIRECT }) => caller,
  createToken,
  tokens: async (project) => (await tokensOf(project)).map(({ token }) => token),
  revokeToken,
  audit: ({ store }, filter) => store.access.audit(filter),
};

async function createToken(project: Project, input: AccessInputs["createToken"]): Promise<NewToken> {
  const { caller = DIRECT } = project;
  const { name, expires = "90d", ...grant } = input;
  if (!/^[\p{L}\p{N}][\p{L}\p{N}._@+-]{0,99}$/u.test(name)) {
    const fix = "Use up to 100 letters, digits and . _ @ + -";
    throw new KnockonError("bad-option", `"${name}" cannot be the name of a token.`, fix);
  }
  if (grant.namespaces?.length === 0 || grant.namespaces?.some((each) => !NAMESPACE_PATTERN.test(each))) {
    const fix = "Give whole namespaces, or the start of some and then *. For all, leave the option out.";
    throw new KnockonError("bad-option", `"${grant.namespaces}" is not a list of namespaces.`, fix);
  }
  const mayDelegate = !caller.namespaces || (grant.owners ?? []).every((owner) => speaksFor(caller, owner));
  if (!covers(caller, grant) || !mayDelegate) {
    const fix = `Limit it to ${caller.namespaces?.join(", ")}, and to owners for whom you speak.`;
    throw forbidden("A token cannot have more access than its maker.", fix);
  }
  const made = { createdAt: new Date().toISOString(), createdBy: caller.name, expiresAt: expiryOf(expires) };
  const token: Token = withoutBlanks({ id: newId(), name, ...grant, ...made });
  const secret = `knockon_${newSecret()}`;
  await project.store.access.saveToken(hashOf(secret), token);
  await auditIfDirect(project, "createToken", token);
  return { ...token, secret };
}

function expiryOf(text: string): string | undefined {
  if (text === "never") return undefined;
  const seconds = parseDuration(text);
  const time = timeOf(seconds === undefined ? text : new Date(Date.now() + seconds * 1000));
  if (time && Date.parse(time) > Date.now()) return time;
  const fix = "Give a length of time such as 30d, a date that is still to come, or never.";
  throw new KnockonError("bad-option", `A token cannot expire at "${text}".`, fix);
}

function covers({ namespaces: own }: Grant, { namespaces }: Grant): boolean {
  if (!own) return true;
  const isOwn = (pattern: string): boolean =>
    pattern.endsWith("*")
      ? own.some((each) => each.endsWith("*") && pattern.startsWith(each.slice(0, -1)))
      : namespaceTest(own)(pattern);
  return namespaces?.every(isOwn) ?? false;
}

async function tokensOf({ store, caller = DIRECT }: Project): Promise<{ hash: string; token: Token }[]> {
  return (await store.access.tokens()).filter(({ token }) => covers(caller, token));
}

async function revokeToken(project: Project, { id }: AccessInputs["revokeToken"]): Promise<Token> {
  const all = await tokensOf(project);
  const named = all.filter(({ token }) => token.id === id || token.name === id);
  const live = named.filter(({ token }) => !token.revokedAt);
  const [found] = [...live, ...named];
  if (!found)
    throw new KnockonError("unknown-token", `There is no token "${id}".`, "See `knockon token list`.");
  if (live.length > 1) {
    const ids = live.map(({ token }) => token.id).join(", ");
    throw new KnockonError("bad-option", `${live.length} tokens are named ${id}.`, `Give one of: ${ids}.`);
  }
  const token = { ...found.token, revokedAt: found.token.revokedAt ?? new Date().toISOString() };
  await project.store.access.saveToken(found.hash, token);
  await auditIfDirect(project, "revokeToken", token);
  return token;
}

/** A server logs its own callers. */
async function auditIfDirect({ store, caller }: Project, action: string, token: Token): Promise<void> {
  if (caller) return;
  const details = { id: token.id, name: token.name, role: token.role };
  const at = new Date().toISOString();
  await store.access.addAudit([{ id: newId(), at, kind: "write", who: DIRECT.name, action, details }]);
}
