import type { FastifyReply, FastifyRequest } from "fastify";

/** One cookie that scripts cannot read, and that other sites cannot send with a POST. */
export class Cookie {
  readonly #name: string;
  readonly #attributes: string;

  constructor(name: string, publicUrl: string | undefined) {
    const isSecure = publicUrl?.startsWith("https:") ?? false;
    // The prefix stops a sibling domain from setting it.
    this.#name = isSecure ? `__Host-${name}` : name;
    this.#attributes = `Path=/; HttpOnly; SameSite=Lax${isSecure ? "; Secure" : ""}`;
  }

  read({ headers }: FastifyRequest): string | undefined {
    const start = `${this.#name}=`;
    const pair = headers.cookie?.split(/;\s*/).find((each) => each.startsWith(start));
    return pair?.slice(start.length) || undefined;
  }

  set(reply: FastifyReply, value: string, seconds: number): void {
    reply.header("set-cookie", `${this.#name}=${value}; Max-Age=${Math.ceil(seconds)}; ${this.#attributes}`);
  }

  clear(reply: FastifyReply): void {
    this.set(reply, "", 0);
  }
}
