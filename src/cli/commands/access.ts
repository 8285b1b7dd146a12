import type { TokenOptions } from "../../app/access/operations.js";
import type { AuditFilter } from "../../model/access.js";
import { auditText, callerText, grantText, tokensText } from "../../report/access-text.js";
import { type Globals, withKnockon } from "../connect.js";
import { printResult, warn } from "../output.js";

/** Standard output holds only the secret, so that a script can capture it. */
export async function createToken(
  [name = ""]: string[],
  options: TokenOptions,
  globals: Globals,
): Promise<void> {
  const token = await withKnockon(globals, (knockon) => knockon.createToken(name, options), { create: true });
  const life = token.expiresAt ? `expires on ${token.expiresAt.slice(0, 10)}` : "never expires";
  warn(`Made the token ${name} (${token.id}): ${grantText(token)}. It ${life}, and is not shown again.`);
  await printResult(globals, token, ({ secret }) => [[secret]]);
}

export async function tokens(_: string[], __: object, globals: Globals): Promise<void> {
  await printResult(globals, await withKnockon(globals, (knockon) => knockon.tokens()), tokensText);
}

export async function revokeToken([id = ""]: string[], _: object, globals: Globals): Promise<void> {
  const token = await withKnockon(globals, (knockon) => knockon.revokeToken(id));
  await printResult(globals, token, () => [[`Revoked the token ${token.name} (${token.id}).`]]);
}

export async function whoami(_: string[], __: object, globals: Globals): Promise<void> {
  await printResult(globals, await withKnockon(globals, (knockon) => knockon.whoami()), callerText);
}

export async function audit(_: string[], filter: AuditFilter, globals: Globals): Promise<void> {
  await printResult(globals, await withKnockon(globals, (knockon) => knockon.audit(filter)), auditText);
}
