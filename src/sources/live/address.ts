import { KnockonError } from "../../model/errors.js";
import type { SourceDocument } from "../../model/observation.js";
import type { SourceSettings } from "../config/types.js";
import { reasonOf } from "../files/file.js";
import type { Notice } from "../types.js";

/** A server to scan, as it was given. */
export interface LiveSource {
  readonly url: string;
  /** The environment variable that holds its password or API key. */
  readonly secretVariable?: string | undefined;
  readonly settings: SourceSettings;
}

export interface Address {
  /** In lower case. */
  readonly scheme: string;
  readonly user?: string | undefined;
  readonly secret?: string | undefined;
  /** With no user or password, and so safe to show but for its query. */
  readonly url: URL;
}

export interface LiveFindings {
  readonly documents: readonly SourceDocument[];
  readonly notices: readonly Notice[];
}

const ADDRESS = /^(?:jdbc:)?([a-z][a-z0-9.-]+)(?:\+\w+)?:\/\/(.*)$/is;

export function isAddress(text: string): boolean {
  return ADDRESS.test(text);
}

function decoded(text: string | undefined): string | undefined {
  try {
    return text ? decodeURIComponent(text) : undefined;
  } catch {
    return text;
  }
}

/** People do not escape their passwords, so all before the last `@` is taken off before a URL parser sees it. */
export function parseAddress({ url: given, secretVariable }: Omit<LiveSource, "settings">): Address {
  const [, scheme = "", whole = ""] = ADDRESS.exec(given) ?? [];
  let inQuery: string | undefined;
  const rest = whole.replace(/([?&])(?:password|pwd)=([^&]*)/i, (_, mark: string, value: string) => {
    inQuery = value;
    return mark;
  });
  const [, login = "", place = rest] = /^(.*)@(.*)$/s.exec(rest) ?? [];
  const [, user, password] = /^([^:]*)(?::(.*))?$/s.exec(login) ?? [];
  const plain = `${scheme.toLowerCase()}://${place}`;
  if (!URL.canParse(plain)) {
    const fix = `Write it as ${scheme}://user@host:port/database.`;
    throw new KnockonError("bad-address", `The ${scheme}:// address is not valid.`, fix);
  }
  const secret = secretVariable === undefined ? decoded(password ?? inQuery) : process.env[secretVariable];
  if (secretVariable !== undefined && secret === undefined) {
    const problem = `The environment variable that knockon.yml names for ${scheme}://${new URL(plain).host} is not set.`;
    throw new KnockonError(
      "bad-config",
      problem,
      "Set it, and check that the file gives its name and not its value.",
    );
  }
  return { scheme: scheme.toLowerCase(), user: decoded(user), secret, url: new URL(plain) };
}

/** The driver's error is not kept as a cause, since it may hold the credentials. */
export function unreachable(
  shown: string,
  error: unknown,
  secret: string | undefined,
  fix: string,
): KnockonError {
  const inner = error instanceof AggregateError ? error.errors[0] : error instanceof Error && error.cause;
  const reason = reasonOf(inner || error).replace(/\.$/, "");
  const safe = secret ? reason.replaceAll(secret, "***") : reason;
  return new KnockonError(
    "source-unavailable",
    `Cannot read ${shown}: ${safe}.`,
    `${fix} The store is as it was.`,
  );
}
