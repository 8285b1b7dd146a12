import { KnockonError } from "./errors.js";
import type { Page, Paging } from "./history.js";
import { namespaceKey } from "./knowledge/names.js";

export const ROLES = ["ingest", "viewer", "editor", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** `columns` is the names of sensitive columns. It implies `sql`, which spells them out. */
export const MASKS = ["sql", "columns"] as const;
export type Mask = (typeof MASKS)[number];

export interface Grant {
  readonly role: Role;
  /** Each is a namespace, or the start of some and then `*`. Absent means all. */
  readonly namespaces?: readonly string[];
  readonly mask?: readonly Mask[];
  /** The owners, as knockon.yml names them, for whom it may sign off. */
  readonly owners?: readonly string[];
}

export interface Caller extends Grant {
  /** What records say was done "by": a person's address, or `token:NAME`. */
  readonly name: string;
  /** `open` is a store used directly, or a server that asks for no credential. */
  readonly via: "token" | "login" | "open";
  /** The id of the token or the login. It is no secret. */
  readonly credential?: string;
  readonly expiresAt?: string;
}

/** Times are ISO. */
export interface Token extends Grant {
  readonly id: string;
  readonly name: string;
  readonly createdAt: string;
  readonly createdBy: string;
  readonly expiresAt?: string;
  readonly revokedAt?: string;
}

/** What the provider said of a person. The grant is looked up on each request. */
export interface Login {
  readonly id: string;
  readonly subject: string;
  /** Only if the provider has verified it. */
  readonly email?: string;
  readonly groups: readonly string[];
  readonly expiresAt: string;
}

export const AUDIT_KINDS = ["write", "sign-off", "privacy", "refusal", "login"] as const;

export interface AuditEntry {
  readonly at: string;
  readonly kind: (typeof AUDIT_KINDS)[number];
  /** Absent if the request had no valid credential. */
  readonly who?: string;
  readonly credential?: string;
  readonly address?: string;
  /** The operation, or else the method and the route. */
  readonly action: string;
  /** The code of the error, if it did not succeed. */
  readonly error?: string;
  readonly details?: Readonly<Record<string, string | number | boolean>>;
}

export interface AuditFilter extends Paging {
  readonly kind?: AuditEntry["kind"];
  readonly who?: string;
  readonly since?: string;
}

/** Tokens and logins are kept under the hash of their secret. */
export interface AccessRecords {
  saveToken(hash: string, token: Token): Promise<void>;
  token(hash: string): Promise<Token | undefined>;
  /** Newest first. */
  tokens(): Promise<{ readonly hash: string; readonly token: Token }[]>;
  /** It also clears away those that have run out. */
  addLogin(hash: string, login: Login): Promise<void>;
  login(hash: string): Promise<Login | undefined>;
  removeLogin(hash: string): Promise<void>;
  /** A random value that all servers on this store share. The first to be offered stays. */
  salt(offered: string): Promise<string>;
  addAudit(entries: readonly (AuditEntry & { readonly id: string })[]): Promise<void>;
  /** Newest first. */
  audit(filter: AuditFilter): Promise<Page<AuditEntry>>;
}

/** Tells whether a namespace is one of these. The spellings of one address count as one. */
export function namespaceTest(patterns: readonly string[] | undefined): (namespace: string) => boolean {
  if (!patterns) return () => true;
  const whole = new Set(patterns.filter((each) => !each.endsWith("*")).map(namespaceKey));
  const starts = patterns.filter((each) => each.endsWith("*")).map((each) => each.slice(0, -1));
  return (namespace) => {
    const key = namespaceKey(namespace);
    return namespace !== "" && (whole.has(key) || starts.some((start) => key.startsWith(keyOfStart(start))));
  };
}

/** Only the scheme is respelled: dropping a port or a slash would let `db:5432*` or `a/*` match more. */
function keyOfStart(start: string): string {
  return start.replace(/^[^:/]+:\/\//, (scheme) => namespaceKey(`${scheme}x`).slice(0, -1));
}

export const NAMESPACE_PATTERN = /^[^*?[\]{}]+\*?$/;

export function speaksFor({ owners = [] }: Grant, owner: string): boolean {
  return owners.some((each) => each.toLowerCase() === owner.toLowerCase());
}

export function forbidden(problem: string, fix = "Ask an admin for wider access."): KnockonError {
  return new KnockonError("forbidden", problem, fix);
}
