import { hash } from "node:crypto";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { FastifyInstance } from "fastify";
import { PUBLIC } from "../app/access/rules.js";
import { webFile } from "../app/web-files.js";

/** The app's own files hold no lineage, so they need no sign-in. */
export const WEB_FILES: Readonly<Record<string, readonly [name: string, type: string]>> = {
  "/": ["index.html", "text/html"],
  "/web/app.js": ["app.js", "text/javascript"],
  "/web/app.css": ["app.css", "text/css"],
  "/web/icon.svg": ["icon.svg", "image/svg+xml"],
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  // The typeface is inside the style sheet, and an exported image passes through a blob.
  "font-src data:",
  "img-src 'self' blob:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

interface Served {
  readonly text: string;
  readonly zipped: Buffer;
  readonly tag: string;
}

async function load(name: string): Promise<Served> {
  const text = await webFile(name);
  return { text, zipped: await promisify(gzip)(text), tag: `W/"${hash("sha256", text, "base64url")}"` };
}

export function addWebRoutes(app: FastifyInstance): void {
  for (const [url, [name, type]] of Object.entries(WEB_FILES)) {
    let served: Served | undefined;
    app.get(url, { config: { rule: PUBLIC } }, async ({ headers }, reply) => {
      served ??= await load(name);
      reply.type(`${type}; charset=utf-8`).headers({
        "content-security-policy": POLICY,
        "referrer-policy": "same-origin",
        "cache-control": "no-cache",
        vary: "accept-encoding",
        etag: served.tag,
      });
      if (headers["if-none-match"] === served.tag) return reply.code(304).send();
      if (!/\bgzip\b(?!;\s*q=0(?![.\d]*[1-9]))/.test(headers["accept-encoding"] ?? "")) return served.text;
      return reply.header("content-encoding", "gzip").send(served.zipped);
    });
  }
}
