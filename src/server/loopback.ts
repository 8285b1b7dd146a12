import type { IncomingMessage } from "node:http";
import { isIPv4 } from "node:net";
import { KnockonError } from "../model/errors.js";

export function isLoopback(host: string): boolean {
  return (
    ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."))
  );
}

const SET_BY_PROXIES =
  /^(forwarded|via|x-(original-)?forwarded(-.+)?|x-real-ip|(x|true|x-cluster)-client-ip|cf-connecting-ip|x-envoy-.+)$/;

/** nginx adds no header unless it is told to, but by default it has long spoken HTTP/1.0, as no client of ours does. */
function signOfProxy({ headers, httpVersion }: IncomingMessage): string | undefined {
  const header = Object.keys(headers).find((name) => SET_BY_PROXIES.test(name));
  return header ? `it has the header ${header}` : httpVersion === "1.0" ? "it is HTTP/1.0" : undefined;
}

/**
 * A server with no authentication trusts that whoever reaches loopback sits at this machine. A proxy breaks that
 * for everyone who can reach the proxy. So does a web page, through its visitor's browser, but it cannot hide its own
 * name while it does.
 */
export function foreignRequestError(request: IncomingMessage): KnockonError | undefined {
  const { host = "", origin } = request.headers;
  const sign = signOfProxy(request);
  if (sign) {
    return new KnockonError(
      "forwarded-request",
      `This request came through a proxy (${sign}), and the server has no authentication.`,
      "Make a token with `knockon token create NAME --role admin`, and start the server with --auth or --access.",
    );
  }
  if (!isLoopback(host.replace(/:\d+$/, ""))) {
    return new KnockonError(
      "foreign-host",
      "The Host header is not a loopback name.",
      "Use 127.0.0.1 or localhost.",
    );
  }
  if (origin === undefined || origin.toLowerCase() === `http://${host.toLowerCase()}`) return undefined;
  return new KnockonError(
    "foreign-origin",
    "Pages of other origins may not use this server.",
    "Call it directly.",
  );
}
