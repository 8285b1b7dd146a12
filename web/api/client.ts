import type { Inputs, Results } from "../../src/app/contract.js";
import type { ErrorReply } from "../../src/app/remote.js";
import { ROUTES, type Used } from "./routes.js";

/** Relative, so that the app works under whatever path a proxy gives it. */
const API_ROOT = "api/knockon/v1";
const TOKEN_KEY = "knockon-token";
/** A write that rests on a login's cookie must have it, since another site's page cannot. */
const FROM_THIS_PAGE = { "x-knockon-page": "1" };

export class ApiError extends Error {
  constructor(
    /** 0 when no knockon server answered. */
    readonly status: number,
    readonly code: string,
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}

/** Kept for this tab only, and sent with every request. */
export function setToken(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
}

export async function signOut({ via }: Results["whoami"]): Promise<void> {
  sessionStorage.removeItem(TOKEN_KEY);
  if (via !== "login") return;
  const response = await fetch("auth/logout", { method: "POST", headers: FROM_THIS_PAGE }).catch(
    () => undefined,
  );
  if (!response?.ok && response?.status !== 401)
    throw failureOf(response?.status ?? 0, await response?.json().catch(() => undefined));
}

/** Every request of the app goes through here. */
export async function call<Name extends Used>(
  name: Name,
  input: Inputs[Name],
  signal?: AbortSignal,
): Promise<Results[Name]> {
  const [method, path] = ROUTES[name];
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : FROM_THIS_PAGE);
  if (method === "POST") headers.set("content-type", "application/json");
  const url = API_ROOT + path + (method === "GET" ? queryOf(input) : "");
  const body = method === "POST" ? JSON.stringify(input) : undefined;
  const response = await fetch(url, { method, headers, body, signal }).catch(() => undefined);
  const reply: unknown = await response?.json().catch(() => undefined);
  if (response?.ok && reply !== undefined) return reply as Results[Name];
  throw failureOf(response?.status ?? 0, reply as Partial<ErrorReply> | undefined);
}

function queryOf(input: object): string {
  const given = Object.entries(input).filter(([, value]) => value !== undefined && String(value) !== "");
  return given.length > 0 ? `?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}` : "";
}

function failureOf(status: number, reply: Partial<ErrorReply> | undefined): ApiError {
  if (reply?.error?.code) return new ApiError(status, reply.error.code, reply.error.message, reply.error.fix);
  // A proxy in front of the server answers these in its own way.
  if (status === 401) return new ApiError(status, "unauthenticated", "You are not signed in.", "");
  if (status === 403) return new ApiError(status, "forbidden", "Your role does not allow this.", "");
  const fix = "Check your connection, and that `knockon serve` is running.";
  return new ApiError(0, "unreachable", "The server did not answer.", fix);
}
