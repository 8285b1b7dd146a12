import { execFile, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { startGateway } from "./kafka-gateway.js";

export const hasKcat = spawnSync("kcat", ["-V"]).status === 0;

if (!hasKcat) {
  const message = "kcat is not installed.";
  if (process.env.CI === "true") throw new Error(message);
  console.warn(`${message} The Kafka tests are skipped.`);
}

/** A topic and a group of the test's own. */
export function topicOn(brokers: string) {
  const topic = `knockon-test-${randomUUID()}`;
  return {
    topic,
    /** Through librdkafka, as OpenLineage's Python client does. An empty message is sent with no value. */
    async produce(messages, { partition = 0, codec = "none" } = {}) {
      const options = ["-P", "-b", brokers, "-t", topic, "-p", `${partition}`, "-z", codec, "-K", "\t", "-Z"];
      const sending = promisify(execFile)("kcat", [...options, "-X", "linger.ms=200"]);
      const lines = messages.map(
        (each) => `key\t${typeof each === "string" ? each : JSON.stringify(each)}\n`,
      );
      sending.child.stdin.end(lines.join(""));
      await sending;
    },
  };
}

/** librdkafka's mock cluster of two brokers, whose topics have four partitions. It lasts for one test. */
export async function mockKafka(security = {}) {
  // The mock replaces the address that kcat insists on, and lives until its input ends.
  const mock = spawn("kcat", ["-P", "-b", "127.0.0.1", "-t", "idle", "-X", "test.mock.num.brokers=2"]);
  onTestFinished(() => void mock.kill("SIGKILL"));
  const direct = await new Promise((resolve, reject) => {
    let log = "";
    mock.on("exit", () => reject(new Error(log)));
    mock.stderr.on("data", (chunk) => {
      log += chunk;
      const [, brokers] = /replaced with (\S+)\s/.exec(log) ?? [];
      if (brokers) resolve(brokers);
    });
  });
  const gateway = await startGateway(
    direct.split(",").map((address) => Number(address.split(":")[1])),
    security,
  );
  onTestFinished(gateway.stop);
  const { topic, produce } = topicOn(direct);
  const env = {
    ...{ KNOCKON_KAFKA_BROKERS: gateway.brokers, KNOCKON_KAFKA_TOPICS: topic },
    KNOCKON_KAFKA_SESSION_SECONDS: "4",
  };
  /** The offsets that the mock has accepted, by partition. */
  const offsets = new Map();
  const committed = () => [...offsets.values()].reduce((sum, offset) => sum + offset, 0);
  gateway.seen = (api, request, response) => {
    if (api !== "OffsetCommit" || response.topics[0].partitions.some(({ error }) => error)) return;
    for (const { index, offset } of request.topics[0].partitions) offsets.set(index, Number(offset));
  };
  return { gateway, topic, produce, env, committed };
}

/** The sum of a metric's series that begin so. */
export async function metric(url: string, start: string) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n");
  return lines
    .filter((line) => line.startsWith(start))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}
