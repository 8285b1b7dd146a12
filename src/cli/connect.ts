import { setFlagsFromString } from "node:v8";
import { type Knockon, open } from "../app/knockon.js";
import { KnockonError } from "../model/errors.js";

/** The options that every command takes. */
export interface Globals {
  readonly db?: string;
  readonly server?: string;
  readonly json?: boolean;
}

/** Only a command that writes may make a store: an empty one would answer that nothing is affected. */
export async function withKnockon<T>(
  { db, server }: Globals,
  use: (knockon: Knockon) => Promise<T>,
  { create = false } = {},
): Promise<T> {
  const knockon = await open({ db, server, create, checkFiles: true });
  // A command runs much code once, and V8 would spend a quarter of its processor time compiling. Node's own modules
  // load more slowly once a flag is set, so this comes after they have.
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=150");
  try {
    return await use(knockon);
  } finally {
    await knockon.close();
  }
}

export function refuseServer({ server }: Globals, command: string): void {
  if (server === undefined) return;
  throw new KnockonError(
    "bad-option",
    `\`${command}\` does not work through a server.`,
    "Leave out --server.",
  );
}
