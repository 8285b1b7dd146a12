import * as z from "zod";
import type { Tier } from "../../model/dataset.js";
import { parseDuration } from "../../model/duration.js";
import { NOTIFY_RULES, type NotifyRule } from "../../model/incident.js";
import { duration } from "./duration.js";

const text = z.string().min(1);
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable");

export function isWebhookUrl(value: string): boolean {
  if (!URL.canParse(value)) return false;
  const { protocol, username, password } = new URL(value);
  return /^https?:$/.test(protocol) && !username && !password;
}

const webhook = z
  .strictObject({
    format: z.enum(["slack", "generic"]).describe("A Slack-compatible message, or signed JSON."),
    url: text.refine(isWebhookUrl, "must be an http or https URL, with no user or password").optional(),
    url_env: variable.optional().describe("The environment variable that holds the URL."),
    secret_env: variable
      .optional()
      .describe("For generic: the environment variable that holds the signing key."),
    owners: z
      .union([text, z.array(text).min(1)])
      .optional()
      .describe("Whom it reaches. Without this, it hears of every owner, and of assets that have none."),
  })
  .refine(
    ({ url, url_env }) => (url === undefined) !== (url_env === undefined),
    "must have one of url and url_env",
  )
  .refine(
    ({ format, secret_env }) => format === "slack" || secret_env !== undefined,
    "must have secret_env, since a generic webhook is signed",
  );

export const notificationsSchema = z.strictObject({
  when: z
    .enum(NOTIFY_RULES)
    .optional()
    .describe("By default, higher-tier: only when trouble reaches a tier above that of its origin."),
  respond_within: z
    .strictObject({
      critical: duration.optional(),
      important: duration.optional(),
      informational: duration.optional(),
    })
    .optional()
    .describe("How long an owner has to acknowledge. By default 30m, 4h and 24h."),
  webhooks: z.record(z.string(), webhook).optional().describe("By name."),
});

export interface Webhook {
  readonly name: string;
  readonly format: "slack" | "generic";
  readonly url?: string;
  readonly urlVariable?: string;
  readonly secretVariable?: string;
  /** Absent for one that hears of everyone. */
  readonly owners?: readonly string[];
}

export interface Notifications {
  readonly when: NotifyRule;
  readonly respondWithinSeconds: Readonly<Record<Tier, number>>;
  readonly webhooks: readonly Webhook[];
}

export function notificationsOf(data: z.infer<typeof notificationsSchema> = {}): Notifications {
  const seconds = (tier: Tier, otherwise: string): number =>
    parseDuration(data.respond_within?.[tier] ?? otherwise) ?? 0;
  return {
    when: data.when ?? "higher-tier",
    respondWithinSeconds: {
      critical: seconds("critical", "30m"),
      important: seconds("important", "4h"),
      informational: seconds("informational", "24h"),
    },
    webhooks: Object.entries(data.webhooks ?? {}).map(([name, entry]) => ({
      name,
      format: entry.format,
      url: entry.url,
      urlVariable: entry.url_env,
      secretVariable: entry.secret_env,
      owners: entry.owners === undefined ? undefined : [entry.owners].flat(),
    })),
  };
}
