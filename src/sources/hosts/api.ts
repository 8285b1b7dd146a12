import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { KnockonError } from "../../model/errors.js";

const ATTEMPTS = 4;
const TIMEOUT_MS = 30_000;
/** GitHub's advice for a limit that names no time. */
const UNTIMED_LIMIT_MS = 60_000;
const LONGEST_WAIT_MS = 120_000;
const FIRST_RETRY_MS = 250;
const PAGE_SIZE = 100;

export interface ApiSettings {
  /** For messages. */
  readonly name: string;
  readonly root: string;
  readonly token: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** What to do about a refusal. */
  readonly accessFix: string;
}

interface Reply {
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

/** What GitHub's and GitLab's APIs share: bearer tokens, numbered pages and rate limits. */
export class HostApi {
  private clockOffset = 0;

  constructor(private readonly settings: ApiSettings) {}

  /** The host stamps approvals, and a runner's clock may be off. */
  now(): string {
    return new Date(Date.now() + this.clockOffset).toISOString();
  }

  async get<T>(path: string, shape: z.ZodType<T>): Promise<T> {
    return this.read(path, await this.exchange("GET", path), shape);
  }

  /** `undefined` for a 404. */
  async find<T>(path: string, shape: z.ZodType<T>): Promise<T | undefined> {
    const reply = await this.exchange("GET", path);
    return reply.status === 404 ? undefined : this.read(path, reply, shape);
  }

  /** Pages are asked for by number, so that the token never follows a link to another server. */
  async list<T>(path: string, page: z.ZodType<T[]>): Promise<T[]> {
    const items: T[] = [];
    for (let number = 1; ; number++) {
      const paged = `${path}${path.includes("?") ? "&" : "?"}per_page=${PAGE_SIZE}&page=${number}`;
      const reply = await this.exchange("GET", paged);
      const found = this.read(path, reply, page);
      items.push(...found);
      const more = /rel="next"/.test(reply.headers.get("link") ?? "") || reply.headers.get("x-next-page");
      if (!more || found.length === 0) return items;
    }
  }

  /** A POST that changes nothing, as GraphQL's queries are. */
  async query<T>(path: string, body: object, shape: z.ZodType<T>): Promise<T> {
    return this.read(path, await this.exchange("POST", path, body, true), shape);
  }

  async send(method: "POST" | "PUT" | "PATCH" | "DELETE", path: string, body?: object): Promise<void> {
    this.requireSuccess(path, await this.exchange(method, path, body));
  }

  /** A POST that fails may still have been carried out, so only a rate limit repeats it. */
  private async exchange(
    method: string,
    path: string,
    body?: object,
    repeatable = method !== "POST",
  ): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const last = attempt === ATTEMPTS;
      const reply = await this.request(method, path, body).catch((error: unknown) => {
        if (last || !repeatable) throw error;
      });
      const limited = reply && this.limitedFor(reply);
      if (limited !== undefined && (last || limited > LONGEST_WAIT_MS)) {
        const problem = `The rate limit of ${this.settings.name} is used up.`;
        const minutes = Math.max(1, Math.ceil(limited / 60_000));
        throw new KnockonError("rate-limited", problem, `Run the job again in ${minutes} min.`);
      }
      if (reply && limited === undefined && (reply.status < 500 || last || !repeatable)) return reply;
      await sleep(limited ?? FIRST_RETRY_MS * 2 ** (attempt - 1));
    }
  }

  private async request(method: string, path: string, body?: object): Promise<Reply> {
    const { name, root, token, headers } = this.settings;
    try {
      const response = await fetch(root.replace(/\/+$/, "") + path, {
        method,
        headers: {
          ...headers,
          "user-agent": "knockon",
          authorization: `Bearer ${token}`,
          ...(body && { "content-type": "application/json" }),
        },
        body: body && JSON.stringify(body),
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const date = Date.parse(response.headers.get("date") ?? "");
      if (!Number.isNaN(date)) this.clockOffset = date - Date.now();
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (cause) {
      // Only the network's own words: fetch's may quote a malformed token.
      const detail =
        cause instanceof Error && cause.cause instanceof Error ? ` (${cause.cause.message})` : "";
      const fix = "Check the address and the token. For a private certificate, set NODE_EXTRA_CA_CERTS.";
      throw new KnockonError("host-unreachable", `Cannot reach ${name} at ${root}${detail}.`, fix);
    }
  }

  /** How long to wait, if the reply is a rate limit. */
  private limitedFor({ status, headers, text }: Reply): number | undefined {
    if (status !== 403 && status !== 429) return undefined;
    const header = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
    const until = (time: number): number => Math.max(0, time - Date.parse(this.now()));
    const after = headers.get("retry-after");
    if (after !== null) {
      const wait = /^\d+$/.test(after) ? Number(after) * 1000 : until(Date.parse(after));
      if (!Number.isNaN(wait)) return wait;
    }
    const reset = Number(header("ratelimit-reset"));
    if (header("ratelimit-remaining") === "0" && reset > 0) return until(reset * 1000);
    return status === 429 || /rate limit/i.test(text) ? UNTIMED_LIMIT_MS : undefined;
  }

  private requireSuccess(path: string, { status, text }: Reply): void {
    if (status >= 200 && status < 300) return;
    const { name, accessFix } = this.settings;
    const { message, error } = Object(parsed(text));
    const words = [message, error].find((each) => typeof each === "string");
    const problem = `${name} answered ${status}${words ? ` (${words.slice(0, 200)})` : ""} for ${routeOf(path)}.`;
    if (status === 401) throw new KnockonError("host-refused", problem, "The token is wrong or has expired.");
    if (status === 403 || status === 404) throw new KnockonError("host-refused", problem, accessFix);
    throw new KnockonError("host-failed", problem, "Check the API's address, or run the job again.");
  }

  private read<T>(path: string, reply: Reply, shape: z.ZodType<T>): T {
    this.requireSuccess(path, reply);
    const result = shape.safeParse(parsed(reply.text));
    if (result.success) return result.data;
    const problem = `The answer for ${routeOf(path)} is not one that ${this.settings.name} gives.`;
    throw new KnockonError("host-failed", problem, "Check the API's address, and any proxy on the way.");
  }
}

function routeOf(path: string): string {
  return path.replace(/\?.*/, "") || "a GraphQL query";
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
