import type { IncomingHttpHeaders } from "node:http";
import { isIPv4 } from "node:net";
import { KnockonError } from "../model/errors.js";

export function isLoopback(host: string): boolean {
  return (
    ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."))
  );
}

/** A web page can reach loopback through its visitor's browser, but cannot hide its own name while it does. */
export function foreignRequestError({ host = "", origin }: IncomingHttpHeaders): KnockonError | undefined {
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
