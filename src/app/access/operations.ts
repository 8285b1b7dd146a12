import {
  AUDIT_KINDS,
  type AuditEntry,
  type AuditFilter,
  type Caller,
  type Grant,
  MASKS,
  ROLES,
  type Token,
} from "../../model/access.js";
import type { Page } from "../../model/history.js";
import { needed, paging, text } from "../common-parameters.js";
import type { Call } from "../contract.js";
import type { Operation } from "../operation.js";

export interface TokenOptions extends Grant {
  /** A length of time such as `30d`, a date, or `never`. 90 days by default. */
  readonly expires?: string;
}

export interface NewToken extends Token {
  /** Only its hash is kept, so it is never shown again. */
  readonly secret: string;
}

export interface AccessInputs {
  whoami: Record<string, never>;
  createToken: TokenOptions & { readonly name: string };
  tokens: Record<string, never>;
  revokeToken: { readonly id: string };
  audit: AuditFilter;
}

export interface AccessResults {
  whoami: Caller;
  createToken: NewToken;
  tokens: Token[];
  revokeToken: Token;
  audit: Page<AuditEntry>;
}

export const ACCESS_OPERATIONS: Readonly<Record<keyof AccessInputs, Operation>> = {
  whoami: { method: "GET", path: "/whoami", summary: "Who you are, and what you may do", parameters: {} },
  createToken: {
    method: "POST",
    path: "/tokens",
    summary: "Make an API token, whose secret is shown once",
    parameters: {
      name: needed("a name for the token, such as airflow"),
      role: { type: "choice", choices: ROLES, description: "its role", required: true },
      namespaces: { type: "list", description: "only these namespaces; one may end in *" },
      mask: { type: "list", choices: MASKS, description: "hide SQL text, or sensitive column names too" },
      owners: { type: "list", description: "the owners for whom it may sign off" },
      expires: text("a length of time such as 30d, a date, or never (90d by default)"),
    },
  },
  tokens: { method: "GET", path: "/tokens", summary: "API tokens, newest first", parameters: {} },
  revokeToken: {
    method: "POST",
    path: "/revoke-token",
    summary: "Revoke an API token, on every server at once",
    parameters: { id: needed("the token's id, or its name") },
  },
  audit: {
    method: "GET",
    path: "/audit",
    summary: "Writes, sign-offs, privacy queries, refusals and logins, newest first",
    parameters: {
      kind: { type: "choice", choices: AUDIT_KINDS, description: "only these" },
      who: text("only what this person, or token:NAME, did"),
      since: { type: "time", description: "only since this time (ISO 8601, or a span ago such as 7d)" },
      ...paging,
    },
  },
};

export interface AccessMethods {
  whoami(): Promise<Caller>;
  createToken(name: string, options: TokenOptions): Promise<NewToken>;
  tokens(): Promise<Token[]>;
  /** By its id or, if no other live token has it, its name. */
  revokeToken(id: string): Promise<Token>;
  audit(options?: AuditFilter): Promise<Page<AuditEntry>>;
}

export function accessMethods(call: Call): AccessMethods {
  return {
    whoami: () => call("whoami", {}),
    createToken: (name, rest) => call("createToken", { ...rest, name }),
    tokens: () => call("tokens", {}),
    revokeToken: (id) => call("revokeToken", { id }),
    audit: (rest = {}) => call("audit", rest),
  };
}
