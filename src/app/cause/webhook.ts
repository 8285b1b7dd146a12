import { createHmac } from "node:crypto";
import { appLink } from "../../model/app-links.js";
import type { Delivery, IncidentRecord } from "../../model/incident.js";
import { isWebhookUrl, type Webhook } from "../../sources/config/notifications.js";
import { genericMessage, slackMessage } from "./messages.js";

export const ANSWER_WITHIN_MS = 5000;

export interface Failure {
  /** It is stored and shown, so it never holds the address, which is often a secret. */
  readonly reason: string;
  readonly waitMs?: number;
}

/** One attempt. Gives nothing when the webhook took the message. */
export async function send(
  webhook: Webhook | undefined,
  delivery: Delivery,
  incident: IncidentRecord,
  appUrl?: string,
): Promise<Failure | undefined> {
  if (!webhook) return { reason: `knockon.yml has no webhook named ${delivery.webhook}.` };
  const { urlVariable, secretVariable, format } = webhook;
  const unset = [urlVariable, secretVariable].find((name) => name !== undefined && !process.env[name]);
  if (unset) return { reason: `The environment variable ${unset} is not set.` };
  const url = webhook.url ?? process.env[urlVariable ?? ""]?.trim() ?? "";
  if (!isWebhookUrl(url)) return { reason: `${urlVariable} does not hold a plain http or https URL.` };

  const link = appUrl && appLink(appUrl, "incident", { id: incident.id });
  const body = JSON.stringify((format === "slack" ? slackMessage : genericMessage)(incident, delivery, link));
  const secret = secretVariable && process.env[secretVariable];
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "webhook-id": delivery.id,
        ...(secret && signed(delivery.id, body, secret)),
      },
      body,
      // A redirect would be an address that the operator did not give.
      redirect: "manual",
      signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
    });
    await response.body?.cancel().catch(() => undefined);
    if (response.ok) return undefined;
    return {
      reason: `It answered ${response.status}.`,
      waitMs: 1000 * (Number(response.headers.get("retry-after")) || 0),
    };
  } catch (error) {
    if (error instanceof Error && error.name === "TimeoutError")
      return { reason: `It did not answer within ${ANSWER_WITHIN_MS / 1000} seconds.` };
    const code = error instanceof Error && (error.cause as NodeJS.ErrnoException | undefined)?.code;
    return { reason: `It could not be reached${code ? ` (${code})` : ""}.` };
  }
}

/** As the Standard Webhooks specification has it, so that its libraries can verify a message. */
function signed(id: string, body: string, secret: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = secret.startsWith("whsec_") ? Buffer.from(secret.slice("whsec_".length), "base64") : secret;
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { "webhook-timestamp": timestamp, "webhook-signature": `v1,${signature}` };
}
