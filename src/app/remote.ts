import { KnockonError } from "../model/errors.js";
import type { Call, OperationName, Results } from "./contract.js";
import { API_ROOT, OPERATIONS } from "./operations.js";

/** The body of every reply of the API that is not a success. */
export interface ErrorReply {
  readonly error: { readonly code: string; readonly message: string; readonly fix: string };
}

export function remoteCall(server: string, token = process.env.KNOCKON_TOKEN): Call {
  const base = URL.canParse(server) ? new URL(server) : undefined;
  if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password) {
    const fix = "Give one like http://127.0.0.1:5000, with no user or password.";
    throw new KnockonError("bad-option", "The server's address is not a plain HTTP URL.", fix);
  }
  const root = base.origin + base.pathname.replace(/\/+$/, "");
  if (token && !/^[!-~]+$/.test(token.trim())) {
    const fix = "Check KNOCKON_TOKEN: a token is one word, as `knockon token create` printed it.";
    throw new KnockonError("bad-option", "The token holds a character that none has.", fix);
  }
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token.trim()}` } : {};

  return async <Name extends OperationName>(name: Name, input: object): Promise<Results[Name]> => {
    const { method, path } = OPERATIONS[name];
    const url = new URL(root + API_ROOT + path);
    const request: RequestInit = { method, headers, redirect: "error" };
    if (method === "GET") {
      for (const [key, value] of Object.entries(input))
        if (String(value)) url.searchParams.set(key, String(value));
    } else
      Object.assign(request, {
        headers: { ...headers, "content-type": "application/json" },
        body: JSON.stringify(input),
      });

    const { status, text } = await exchange(url, request, root);
    const body = parsed(text);
    if (status === 200 && body) return body as Results[Name];
    const { error } = (body ?? {}) as Partial<ErrorReply>;
    if (typeof error?.code === "string") throw new KnockonError(error.code, error.message, error.fix);
    const problem = `${root} answered ${status}, and not as a knockon server does.`;
    throw new KnockonError("bad-server", problem, "Give the address that `knockon serve` printed.");
  };
}

async function exchange(
  url: URL,
  request: RequestInit,
  root: string,
): Promise<{ status: number; text: string }> {
  try {
    const response = await fetch(url, request);
    return { status: response.status, text: await response.text() };
  } catch (cause) {
    const detail = cause instanceof Error && cause.cause instanceof Error ? ` (${cause.cause.message})` : "";
    const fix = "Check the address, and that `knockon serve` is running.";
    throw new KnockonError("server-unreachable", `Cannot reach ${root}${detail}.`, fix, { cause });
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
