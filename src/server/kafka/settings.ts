import { readFileSync } from "node:fs";
import { type ConnectionOptions, createSecureContext } from "node:tls";
import type { SASLOptions } from "@platformatic/kafka";
import { KnockonError } from "../../model/errors.js";

/** As the command line gives them. Secrets are not among them, since other users can list a command line. */
export interface KafkaOptions {
  readonly kafkaBrokers?: string;
  readonly kafkaTopics?: string;
  readonly kafkaGroup?: string;
}

export interface KafkaSettings {
  readonly brokers: { readonly host: string; readonly port: number }[];
  readonly topics: string[];
  readonly group: string;
  readonly sessionMs: number;
  readonly tls?: ConnectionOptions;
  readonly sasl?: SASLOptions;
}

type Setting = (name: string) => string | undefined;

const PREFIX = "KNOCKON_KAFKA_";
const MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] as const;
const DEFAULT_SESSION_SECONDS = "30";

/** Undefined where no Kafka is wanted. */
export function kafkaSettings(options: KafkaOptions, env = process.env): KafkaSettings | undefined {
  const setting: Setting = (name) => env[PREFIX + name] || undefined;
  const brokers = listed(options.kafkaBrokers ?? setting("BROKERS"));
  const topics = listed(options.kafkaTopics ?? setting("TOPICS"));
  if (brokers.length + topics.length === 0 && options.kafkaGroup === undefined) return undefined;
  if (brokers.length === 0) refuse("No Kafka broker is named.", "Give --kafka-brokers host:9092.");
  if (topics.length === 0)
    refuse(
      "No Kafka topic is named.",
      "Give --kafka-topics the topic that OpenLineage's transport writes to.",
    );
  for (const topic of topics) {
    if (!/^[\w.-]{1,249}$/.test(topic))
      refuse(`"${topic}" is not a Kafka topic.`, "Give whole names, separated by commas.");
  }
  const seconds = setting("SESSION_SECONDS") ?? DEFAULT_SESSION_SECONDS;
  if (!/^[1-9]\d{0,2}$/.test(seconds))
    refuse(`${PREFIX}SESSION_SECONDS is "${seconds}".`, "Use a whole number from 1 to 999.");
  return {
    brokers: brokers.map(addressOf),
    topics,
    group: options.kafkaGroup || (setting("GROUP") ?? "knockon"),
    sessionMs: Number(seconds) * 1000,
    tls: tlsOf(setting),
    sasl: saslOf(setting),
  };
}

function listed(text = ""): string[] {
  return [...new Set(text.split(/[\s,]+/).filter(Boolean))];
}

function addressOf(broker: string): { host: string; port: number } {
  const [, name, ipv6, port = "9092"] = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d+))?$/i.exec(broker) ?? [];
  const host = name ?? ipv6;
  if (host !== undefined && Number(port) > 0 && Number(port) < 65_536) return { host, port: Number(port) };
  return refuse(
    `"${broker.replace(/^.*@/, "...@")}" is not a Kafka broker's address.`,
    `Write host:port with no scheme. ${PREFIX}TLS=true turns TLS on.`,
  );
}

function tlsOf(setting: Setting): ConnectionOptions | undefined {
  const wanted = setting("TLS")?.toLowerCase();
  if (wanted !== undefined && wanted !== "true" && wanted !== "false")
    refuse(`${PREFIX}TLS is "${wanted}".`, "Use true or false.");
  const [ca, cert, key] = ["CA_FILE", "CERT_FILE", "KEY_FILE"].map((name) => fileOf(setting, name));
  if ((ca ?? cert ?? key) === undefined) return wanted === "true" ? {} : undefined;
  if (wanted === "false")
    refuse(`${PREFIX}TLS is false, but TLS files are named.`, "Remove one or the other.");
  if ((cert === undefined) !== (key === undefined))
    refuse("A client certificate needs its key.", `Set both ${PREFIX}CERT_FILE and ${PREFIX}KEY_FILE.`);
  const fix = "Use PEM files: Java key stores must be converted.";
  if (ca !== undefined && !ca.includes("-----BEGIN ")) refuse(`${PREFIX}CA_FILE holds no certificate.`, fix);
  const tls = { ca, cert, key, passphrase: secretOf(setting, "KEY_PASSWORD") };
  try {
    createSecureContext(tls);
  } catch (error) {
    refuse(`Kafka's TLS files cannot be used (${String(error)}).`, `${fix} Check ${PREFIX}KEY_PASSWORD.`);
  }
  return tls;
}

function saslOf(setting: Setting): SASLOptions | undefined {
  const named = setting("SASL");
  const username = setting("USERNAME");
  const choices = `Set ${PREFIX}SASL to one of: ${MECHANISMS.join(", ")}.`;
  if (named === undefined) {
    const hasCredentials = username ?? secretOf(setting, "PASSWORD") ?? secretOf(setting, "TOKEN");
    return hasCredentials ? refuse("Kafka has credentials but no SASL mechanism.", choices) : undefined;
  }
  const mechanism =
    MECHANISMS.find((each) => each === named.toUpperCase()) ??
    refuse(`"${named}" is not a SASL mechanism that knockon has.`, choices);
  const required = (name: string): string =>
    secretOf(setting, name) ?? refuse(`SASL ${mechanism} needs ${PREFIX}${name}.`, "Set it.");
  if (mechanism !== "OAUTHBEARER")
    return { mechanism, username: required("USERNAME"), password: required("PASSWORD") };
  required("TOKEN");
  // Read at each login, since whatever writes the file renews it.
  return { mechanism, token: async () => required("TOKEN") };
}

/** From a variable, or from the file that NAME_FILE names, as container secrets are given. */
function secretOf(setting: Setting, name: string): string | undefined {
  return setting(name) ?? fileOf(setting, `${name}_FILE`)?.replace(/^\uFEFF|\r?\n$/g, "");
}

function fileOf(setting: Setting, name: string): string | undefined {
  const file = setting(name);
  try {
    return file && readFileSync(file, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return refuse(`Cannot read ${file} (${code}).`, `Check ${PREFIX}${name}.`);
  }
}

function refuse(problem: string, fix: string): never {
  throw new KnockonError("bad-option", problem, fix);
}
