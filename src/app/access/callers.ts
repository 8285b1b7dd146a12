import { type Caller, forbidden, type Grant, type Login } from "../../model/access.js";
import { KnockonError } from "../../model/errors.js";
import { unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { AccessSettings } from "../../sources/config/access.js";
import type { Project } from "../questions.js";
import { hashOf, newId, newSecret } from "./secrets.js";

export { type AccessSettings, loadAccess } from "../../sources/config/access.js";

/** Turns secrets into callers. Nothing is remembered, so a revocation holds on every server at once. */
export class Callers {
  readonly #records: Project["store"]["access"];

  constructor(
    { store }: Project,
    private readonly settings: AccessSettings,
  ) {
    this.#records = store.access;
  }

  async anyToken(): Promise<boolean> {
    return (await this.#records.tokens()).length > 0;
  }

  async withToken(secret: string): Promise<Caller> {
    const token = await this.#records.token(hashOf(secret));
    if (!token) throw this.unauthenticated("This server does not know that token.");
    const { id, name, role, namespaces, mask, owners, expiresAt, revokedAt } = token;
    if (revokedAt) throw this.unauthenticated(`The token ${name} (${id}) was revoked at ${revokedAt}.`);
    if (hasPassed(expiresAt))
      throw this.unauthenticated(`The token ${name} (${id}) expired at ${expiresAt}.`);
    const grant = this.#masked({ role, namespaces, mask, owners });
    return withoutBlanks({ name: `token:${name}`, via: "token", credential: id, expiresAt, ...grant });
  }

  async withLogin(secret: string): Promise<Caller> {
    const login = await this.#records.login(hashOf(secret));
    if (!login || hasPassed(login.expiresAt)) throw this.unauthenticated("Your login has ended.");
    return this.#callerOf(login);
  }

  /** Refuses a person whom no grant names. */
  async logIn(person: Omit<Login, "id" | "expiresAt">): Promise<{ secret: string; caller: Caller }> {
    const expiresAt = new Date(Date.now() + this.settings.loginSeconds * 1000).toISOString();
    const [login, secret] = [{ ...person, id: newId(), expiresAt }, newSecret()];
    const caller = this.#callerOf(login);
    await this.#records.addLogin(hashOf(secret), login);
    return { secret, caller };
  }

  logOut(secret: string): Promise<void> {
    return this.#records.removeLogin(hashOf(secret));
  }

  /** The web app offers a login only where the code says that there is one. */
  unauthenticated(problem: string): KnockonError {
    const fix =
      "Set KNOCKON_TOKEN, or send a token as a bearer. An admin makes one with `knockon token create`.";
    return new KnockonError(this.settings.oidc ? "login-required" : "unauthenticated", problem, fix);
  }

  /** The first grant that names the person gives the access. Any that does may add owners. */
  #callerOf({ id, subject, email, groups, expiresAt }: Login): Caller {
    const name = email ?? `subject:${subject}`;
    const isPerson = (user: string): boolean =>
      user === name ||
      (email !== undefined && [email, email.replace(/^.*@/, "*@")].includes(user.toLowerCase()));
    const grants = this.settings.grants.filter(
      (grant) => grant.users?.some(isPerson) || grant.groups?.some((group) => groups.includes(group)),
    );
    const [first] = grants;
    if (!first) throw forbidden(`No grant gives ${name} access.`, "Ask an admin to add you or your group.");
    const owners = unique([...grants.flatMap((grant) => grant.owners ?? []), ...(email ? [email] : [])]);
    const grant = this.#masked({ role: first.role, namespaces: first.namespaces, mask: first.mask, owners });
    return withoutBlanks({ name, via: "login", credential: id, expiresAt, ...grant });
  }

  #masked(grant: Grant): Grant {
    const masks = [...(grant.mask ?? []), ...(this.settings.mask[grant.role] ?? [])];
    if (masks.length === 0) return { ...grant, mask: undefined };
    return { ...grant, mask: masks.includes("columns") ? ["sql", "columns"] : ["sql"] };
  }
}

function hasPassed(time: string | undefined): boolean {
  return time !== undefined && Date.parse(time) <= Date.now();
}
