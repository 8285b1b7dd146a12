import type { AuditEntry, Caller, Grant, Token } from "../model/access.js";
import type { Page } from "../model/history.js";
import { dim, type Line, styled, table } from "./terminal.js";
import { timeText } from "./words.js";

export function grantText({ role, namespaces, mask = [], owners = [] }: Grant): string {
  const parts = [
    `${role} in ${namespaces?.join(", ") ?? "every namespace"}`,
    mask.length > 0 && `SQL ${mask.includes("columns") ? "and sensitive column names " : ""}masked`,
    owners.length > 0 && `speaks for ${owners.join(", ")}`,
  ];
  return parts.filter(Boolean).join("; ");
}

export function callerText(caller: Caller): Line[] {
  if (caller.via === "open") return [["No credential is asked for here, so you may do anything."]];
  const until = caller.expiresAt && dim(` Until ${timeText(caller.expiresAt)}.`);
  return [[styled("bold", caller.name), `: ${grantText(caller)}.`, until]];
}

export function tokensText(tokens: readonly Token[]): Line[] {
  if (tokens.length === 0) return [["There are no tokens. Make one with `knockon token create`."]];
  const stateOf = ({ revokedAt, expiresAt }: Token): string => {
    if (revokedAt) return `revoked ${timeText(revokedAt)}`;
    if (!expiresAt) return "never expires";
    return `${Date.parse(expiresAt) > Date.now() ? "expires" : "expired"} ${timeText(expiresAt)}`;
  };
  return table(
    tokens.map((token) => [dim(token.id), styled("bold", token.name), stateOf(token), grantText(token)]),
    "",
  );
}

export function auditText({ items, total }: Page<AuditEntry>): Line[] {
  if (total === 0) return [["The audit log has no such entries."]];
  const rows = items.map(({ at, kind, who, address, action, error, details = {} }) => [
    dim(timeText(at)),
    styled(kind === "refusal" ? "red" : undefined, kind),
    who ?? `from ${address}`,
    error ? `${action} (${error})` : action,
    dim(
      Object.entries(details)
        .map(([key, value]) => `${key}=${value}`)
        .join(" "),
    ),
  ]);
  const more = total > items.length ? [[dim(`${items.length} of ${total}. See --limit and --offset.`)]] : [];
  return [...table(rows, ""), ...more];
}
