import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compressionsAlgorithms, FetchIsolationLevels } from "@platformatic/kafka";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { completeCodecs } from "../../src/server/kafka/codecs.js";
import { explainFailure } from "../../src/server/kafka/failures.js";
import { Member } from "../../src/server/kafka/member.js";
import { kafkaSettings } from "../../src/server/kafka/settings.js";
import { startServer } from "../../src/server/server.js";
import { connectTo } from "../../src/store/database/connect.js";
import { runEvent, runId, scratchFolder } from "../support/workspace.js";
import { hasKcat, metric, mockKafka, topicOn } from "./kafka.js";

const PATIENTLY = { timeout: 90_000, interval: 200 };
const events = (from, count) =>
  Array.from({ length: count }, (_, index) => runEvent("load", ["d.s.a"], ["d.s.b"], { run: from + index }));

async function consuming(env, cwd = scratchFolder()) {
  const kafka = kafkaSettings({}, env);
  const server = await startServer({
    cwd,
    db: "lineage.db",
    host: "127.0.0.1",
    port: 0,
    logLevel: "error",
    kafka,
  });
  onTestFinished(() => server.close());
  const get = async (path) => (await fetch(`${server.url}/api/knockon/v1/${path}`)).json();
  return {
    ...{ cwd, get, close: server.close },
    runs: async () => (await get("runs?limit=1")).total,
    metric: (name) => metric(server.url, `knockon_kafka_${name}`),
  };
}

function errorLog() {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () => write.mock.calls.join("");
}

async function takesEverything({ produce, env, topic }) {
  const codecs = ["none", "gzip", "snappy", "lz4", "zstd"];
  await produce(["{ cut off", '{"eventType": "START"}', "", ...events(0, 1)]);
  for (const [index, codec] of codecs.entries()) await produce(events(index * 40, 40), { codec });
  const server = await consuming(env);
  await expect.poll(server.runs, PATIENTLY).toBe(200);
  const { items } = await server.get("refused-events");
  expect(items.map(({ reason, text }) => [reason.split(":")[0], text]).sort()).toEqual([
    [`Kafka ${topic}, partition 0, offset 0`, "{ … (7 characters withheld)"],
    [`Kafka ${topic}, partition 0, offset 1`, '{"eventType":"START"}'],
  ]);
  const counts = ["stored", "duplicate", "refused"].map((each) => `messages_total{outcome="${each}"}`);
  expect(await Promise.all([...counts, "connected"].map(server.metric))).toEqual([200, 1, 2, 1]);

  await server.close();
  await produce(events(200, 1));
  const next = await consuming(env, server.cwd);
  await expect.poll(next.runs, PATIENTLY).toBe(201);
  expect(await next.metric("messages_total")).toBe(1);
}

const REAL_BROKERS = process.env.KAFKA_BROKERS;

test.skipIf(!REAL_BROKERS || !hasKcat)(
  "a real broker: every codec, bad messages, and a restart",
  async () => {
    const { topic, produce } = topicOn(REAL_BROKERS);
    const env = {
      KNOCKON_KAFKA_BROKERS: REAL_BROKERS,
      KNOCKON_KAFKA_TOPICS: topic,
      KNOCKON_KAFKA_GROUP: topic,
    };
    await takesEverything({ topic, produce, env });
  },
);

describe.skipIf(!hasKcat)("the mock cluster", () => {
  test("every codec is read, bad messages are set aside, and a restart goes on where it stopped", async () => {
    const kafka = await mockKafka();
    const codecs = new Set();
    kafka.gateway.after = (api, { topics }) => {
      for (const { records } of api === "Fetch" ? topics[0].partitions : [])
        if (records?.length) codecs.add(records.readInt16BE(21) & 7);
    };
    await takesEverything(kafka);
    expect([...codecs].sort()).toEqual([0, 1, 2, 3, 4]);
  });

  test("no offset is committed while the store cannot write, and lost brokers are found again", async () => {
    const log = errorLog();
    const { produce, env, committed, gateway } = await mockKafka();
    await produce(events(0, 5));
    const server = await consuming(env);
    await expect.poll(committed, PATIENTLY).toBe(5);

    const rival = new Sqlite(join(server.cwd, "lineage.db")).exec("begin immediate");
    await produce(events(5, 5), { partition: 1 });
    await expect.poll(() => server.metric('errors_total{source="store"}'), PATIENTLY).toBeGreaterThan(0);
    expect([committed(), await server.metric("lag")]).toEqual([5, 5]);
    rival.close();
    await expect.poll(committed, PATIENTLY).toBe(10);

    gateway.down = true;
    gateway.dropConnections();
    await expect.poll(() => server.metric("connected"), PATIENTLY).toBe(0);
    await produce(events(10, 5), { partition: 2 });
    gateway.down = false;
    await expect.poll(committed, PATIENTLY).toBe(15);
    expect([await server.runs(), await server.metric("lag")]).toEqual([15, 0]);
    expect(log()).toMatch(/wait for the store: Another process.*Cannot read from Kafka/s);
  });

  test("an event that the store fails on, and an offset that the log has lost, hold nothing up", async () => {
    const log = errorLog();
    const { produce, env, gateway } = await mockKafka();
    await produce(events(0, 9));
    gateway.after = (api, response) => {
      if (api === "OffsetFetch") response.groups[0].topics[0].partitions[0].offset = 500n;
    };
    const cwd = scratchFolder();
    await (await connectTo(join(cwd, "lineage.db"), true)).close();
    new Sqlite(join(cwd, "lineage.db"))
      .exec(
        `create trigger fault before insert on runs when new.id = '${runId(6)}'
         begin select raise(abort, 'a bug'); end`,
      )
      .close();
    const server = await consuming(env, cwd);
    await expect.poll(server.runs, PATIENTLY).toBe(8);
    expect((await server.get("refused-events")).items).toMatchObject([
      { reason: expect.stringMatching(/offset 6: It cannot be stored.*a bug/) },
    ]);
    expect(log()).toContain("partition 0 has no offset 500");
  });

  test("a damaged batch, a lost token and a silent broker each stop neither the server nor its shutdown", async () => {
    const log = errorLog();
    const token = join(scratchFolder({ token: "ticket" }), "token");
    const { produce, env, gateway, committed } = await mockKafka({ credentials: { token: "ticket" } });
    await produce(events(0, 20), { codec: "snappy" });
    gateway.after = (api, { topics }) => {
      for (const { records } of api === "Fetch" ? topics[0].partitions : []) records?.fill(255, 61);
    };
    const server = await consuming({
      ...env,
      KNOCKON_KAFKA_SASL: "OAUTHBEARER",
      KNOCKON_KAFKA_TOKEN_FILE: token,
    });
    await expect.poll(log, PATIENTLY).toContain("cannot be decompressed");
    await expect.poll(committed, PATIENTLY).toBe(20);
    const { items } = await server.get("refused-events");
    expect(items.map(({ reason }) => reason).join()).toMatch(/offset 19 was passed over/);
    rmSync(token);
    gateway.dropConnections();
    await expect.poll(log, PATIENTLY).toContain("Check KNOCKON_KAFKA_TOKEN_FILE");
    const isolations = new Set();
    gateway.after = () => {};
    gateway.before = async (api, { isolation }) => void (api === "Fetch" && isolations.add(isolation));
    writeFileSync(token, "ticket\n");
    await produce(events(20, 1));
    await expect.poll(server.runs, PATIENTLY).toBe(1);
    expect([...isolations]).toEqual([FetchIsolationLevels.READ_COMMITTED]);
    await new Promise((silenced) => {
      gateway.before = () => new Promise(() => silenced());
    });
    await server.close();
  });

  test("TLS with a client certificate, and each SASL mechanism", async () => {
    const folder = scratchFolder({ password: "sesame\n" });
    const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(folder, name));
    const subject = ["-subj", "/CN=kafka", "-addext", "subjectAltName=IP:127.0.0.1"];
    const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", key];
    execFileSync("openssl", ["req", "-x509", ...newKey, ...subject, "-out", cert], { stdio: "ignore" });
    const pem = { cert: readFileSync(cert), key: readFileSync(key) };
    const kafka = await mockKafka({
      tls: { ...pem, ca: pem.cert, requestCert: true },
      credentials: { username: "lineage", password: "sesame", token: "ticket" },
    });
    await kafka.produce(events(0, 3));
    const envWith = (changes) => {
      const files = {
        CA_FILE: cert,
        CERT_FILE: cert,
        KEY_FILE: key,
        PASSWORD_FILE: join(folder, "password"),
      };
      const all = Object.entries({ ...files, SASL: "scram-sha-512", USERNAME: "lineage", ...changes });
      return {
        ...kafka.env,
        ...Object.fromEntries(all.map(([name, value]) => [`KNOCKON_KAFKA_${name}`, value])),
      };
    };
    const attempt = async (changes, index) => {
      const member = new Member(kafkaSettings({ kafkaGroup: `group-${index}` }, envWith(changes)), () => {});
      const outcome = await member.join().then(() => "joined", explainFailure);
      await member.leave();
      return outcome;
    };
    const cases = [
      [{ SASL: "PLAIN" }, /^joined$/],
      [{ SASL: "SCRAM-SHA-256" }, /^joined$/],
      [{ SASL: "OAUTHBEARER", TOKEN: "ticket" }, /^joined$/],
      [{ PASSWORD: "mistyped" }, /Check KNOCKON_KAFKA_SASL/],
      [{ CA_FILE: "" }, /self.signed certificate. Check KNOCKON_KAFKA_TLS/],
      [{ CA_FILE: "", CERT_FILE: "", KEY_FILE: "" }, /TLS/],
      [{ SASL: "", USERNAME: "", PASSWORD_FILE: "" }, /expect TLS or SASL/],
    ];
    const server = await consuming(envWith({}));
    const outcomes = await Promise.all(cases.map(([changes], index) => attempt(changes, index)));
    expect(outcomes).toEqual(cases.map(([, pattern]) => expect.stringMatching(pattern)));
    expect(outcomes.join()).not.toMatch(/sesame|mistyped|ticket/);
    await expect.poll(server.runs, PATIENTLY).toBe(3);
  });
});

test("Snappy is read as Java's producers frame it", () => {
  completeCodecs();
  const { snappy } = compressionsAlgorithms;
  const blocks = ["first ", "second"].flatMap((text) => {
    const block = snappy.compressSync(Buffer.from(text));
    return [Buffer.from([0, 0, 0, block.length]), block];
  });
  const head = Buffer.from("\x82SNAPPY\0\0\0\0\x01\0\0\0\x01", "latin1");
  expect(String(snappy.decompressSync(Buffer.concat([head, ...blocks])))).toBe("first second");
});

test.each([
  [{ TOPICS: "" }, /No Kafka topic/],
  [{ BROKERS: "" }, /No Kafka broker/],
  [{ TOPICS: "lineage.*" }, /not a Kafka topic/],
  [{ BROKERS: "SASL_SSL://me:sesame@localhost:9092" }, /^"\.\.\.@localhost:9092" is not/],
  [{ TLS: "yes" }, /true or false/],
  [{ CA_FILE: "absent.pem" }, /Cannot read absent.pem \(ENOENT\)/],
  [{ CA_FILE: "LICENSE" }, /holds no certificate/],
  [{ CERT_FILE: "LICENSE" }, /needs its key/],
  [{ CERT_FILE: "LICENSE", KEY_FILE: "LICENSE" }, /Use PEM files/],
  [{ PASSWORD: "sesame" }, /no SASL mechanism/],
  [{ SASL: "GSSAPI" }, /one of: PLAIN/],
  [{ SASL: "plain", USERNAME: "me" }, /needs KNOCKON_KAFKA_PASSWORD/],
  [{ SESSION_SECONDS: "30s" }, /whole number/],
])("the settings %j are refused", (changes, message) => {
  const all = Object.entries({ BROKERS: "localhost", TOPICS: "lineage", ...changes });
  const env = Object.fromEntries(all.map(([name, value]) => [`KNOCKON_KAFKA_${name}`, value]));
  expect(() => kafkaSettings({}, env)).toThrow(message);
});
