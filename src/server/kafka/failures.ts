import { unique } from "../../model/knowledge/collections.js";

const FIXES: readonly (readonly [RegExp, string])[] = [
  [/SASL|authentication/i, "Check KNOCKON_KAFKA_SASL and its credentials."],
  [/certificate|TLS|SSL/i, "Check KNOCKON_KAFKA_TLS and the certificate files."],
  [/authoriz/i, "Give this user Read on the topics and on the group."],
  [/Unknown topic/, "Create the topic, or check --kafka-topics."],
  [/session timeout/i, "Set KNOCKON_KAFKA_SESSION_SECONDS to a value that the brokers allow."],
  [/version of API|No usable implementation|Unsupported API/, "knockon needs Kafka 3.5 or later."],
  [/closed|ECONNRESET/i, "If it goes on, check whether the brokers expect TLS or SASL."],
  [/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|timed out/, "Check --kafka-brokers, and that the brokers are up."],
];

/** The client wraps an error in several that say only which request failed. */
function rootsOf(error: unknown): unknown[] {
  if (error instanceof AggregateError && error.errors.length > 0) return error.errors.flatMap(rootsOf);
  return error instanceof Error && error.cause ? rootsOf(error.cause) : [error];
}

export function needsRejoin(error: unknown): boolean {
  return rootsOf(error).some((root) => root instanceof Error && "needsRejoin" in root && root.needsRejoin);
}

/** The cause, and the fix where one is known. */
export function explainFailure(error: unknown): string {
  const causes = rootsOf(error).map((root) => (root instanceof Error ? root.message : String(root)));
  const reason = unique(causes.map((cause) => cause.trim().replace(/\.$/, ""))).join("; ");
  const [, fix] = FIXES.find(([pattern]) => pattern.test(reason)) ?? [];
  return `${reason}.${fix ? ` ${fix}` : ""}`;
}
