import { createHash, createHmac, pbkdf2Sync } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer as createTlsServer } from "node:tls";
import { APIS, decode, encode } from "./kafka-layouts.js";

const HEAD = { key: "i16", version: "i16", correlation: "i32", client: "string" };
const AUTHENTICATION_FAILED = 58;

async function* framesOf(socket) {
  let waiting = Buffer.alloc(0);
  for await (const chunk of socket) {
    waiting = Buffer.concat([waiting, chunk]);
    while (waiting.length >= 4 && waiting.length >= 4 + waiting.readInt32BE()) {
      const end = 4 + waiting.readInt32BE();
      yield waiting.subarray(4, end);
      waiting = waiting.subarray(end);
    }
  }
}

const framed = (...parts) => encode("bytes", Buffer.concat(parts), false);

/** A broker's side of SASL, for one connection. Each call takes a message and gives the reply, or undefined. */
function loginOf(mechanism: string, { username, password, token }) {
  const hash = mechanism.replace("SCRAM-SHA-", "sha");
  const hmac = (key, text) => createHmac(hash, key).update(text).digest();
  let transcript = "";
  return (said: string) => {
    if (mechanism === "PLAIN")
      return said.endsWith(`\0${username}\0${password}`) ? { done: true } : undefined;
    if (mechanism === "OAUTHBEARER")
      return said.includes(`auth=Bearer ${token}\x01`) ? { done: true } : undefined;
    if (!transcript) {
      const bytes = `r=${said.split(",r=")[1]}more,s=${btoa("salt")},i=4096`;
      transcript = `${said.slice(3)},${bytes}`;
      return said.includes(`n=${username},`) ? { bytes } : undefined;
    }
    const [final, proof] = said.split(",p=");
    const salted = pbkdf2Sync(password, "salt", 4096, hmac("", "").length, hash);
    const key = hmac(salted, "Client Key");
    const signature = hmac(createHash(hash).update(key).digest(), `${transcript},${final}`);
    if (Buffer.from(key.map((byte, index) => byte ^ signature[index])).toString("base64") !== proof)
      return undefined;
    const verifier = hmac(hmac(salted, "Server Key"), `${transcript},${final}`);
    return { done: true, bytes: `v=${verifier.toString("base64")}` };
  };
}

/**
 * Stands before each mock broker. The client speaks only recent versions of Kafka's requests and the mock only
 * older ones, so this rewrites their layout. Logs, groups and offsets are the mock's. TLS and SASL end here.
 */
export async function startGateway(brokerPorts: number[], { tls, credentials } = {}) {
  const ports = new Map();
  const topicNames = new Map();
  const sockets = new Set();
  const gateway = {
    brokers: "",
    /** While it is down, every connection is dropped. */
    down: false,
    /** A test may hold a request back, or change a response. */
    before: async (_api, _request) => {},
    after: (_api, _response) => {},
    seen: (_api, _request, _response) => {},
    dropConnections: () => {
      for (const socket of sockets) socket.destroy();
    },
    stop() {
      gateway.dropConnections();
      for (const server of servers) server.close();
    },
  };

  async function relay(client, port) {
    const broker = connect(port, "127.0.0.1").setNoDelay();
    for (const socket of [client, broker]) sockets.add(socket.on("error", () => {}));
    client.setNoDelay().on("close", () => broker.destroy());
    const replies = framesOf(broker);
    let login = null;
    let admitted = !credentials;

    async function forward(name, head, request) {
      const api = APIS[name];
      for (const topic of request.topics ?? []) topic.name ??= topicNames.get(topic.id);
      // The mock turns away a follower whose SyncGroup comes after the leader's.
      if (name === "SyncGroup" && request.assignments.length > 1) await sleep(300);
      const body = encode(api.request, api.down?.(request) ?? request, false);
      broker.write(framed(encode(HEAD, { ...head, version: api.older }, false), body));
      const old = decode(api.response, { bytes: (await replies.next()).value, at: 4 }, false);
      const response = api.up?.(old, request) ?? old;
      for (const each of response.brokers ?? []) each.port = ports.get(each.port);
      for (const topic of response.topics ?? []) {
        topic.id = createHash("md5").update(topic.name).digest("hex");
        topicNames.set(topic.id, topic.name);
      }
      return response;
    }

    function answer(name, head, request) {
      if (name === "ApiVersions")
        return { apis: Object.values(APIS).map(({ key, newer }) => ({ key, least: newer, most: newer })) };
      if (name === "SaslHandshake") {
        login = loginOf(request.mechanism, credentials);
        return { mechanisms: [request.mechanism] };
      }
      if (name === "SaslAuthenticate") {
        const reply = login(request.bytes.toString());
        admitted = reply?.done === true;
        return (
          reply ?? { error: AUTHENTICATION_FAILED, message: "Authentication failed: Invalid credentials" }
        );
      }
      if (!admitted) throw new Error("Kafka hangs up on a client that has not logged in.");
      return forward(name, head, request);
    }

    for await (const bytes of framesOf(client)) {
      if (gateway.down) return;
      const cursor = { bytes, at: 0 };
      const head = decode(HEAD, cursor, false);
      const [name, api] = Object.entries(APIS).find(([, { key }]) => key === head.key);
      if (!api.fixed) cursor.at++;
      const request = decode(api.request, cursor, !api.fixed);
      await gateway.before(name, request);
      const response = await answer(name, head, request);
      gateway.seen(name, request, response);
      gateway.after(name, response);
      const tags = Buffer.alloc(api.fixed || name === "ApiVersions" ? 0 : 1);
      client.write(
        framed(encode("i32", head.correlation, false), tags, encode(api.response, response, !api.fixed)),
      );
    }
  }

  const servers = brokerPorts.map((port) => {
    // A fault shows as a broken connection, as it would with a broker.
    const accept = (client) =>
      relay(client, port)
        .catch(() => {})
        .finally(() => client.destroy());
    return (tls ? createTlsServer(tls, accept) : createServer(accept)).listen(0, "127.0.0.1");
  });
  await Promise.all(servers.map((server) => once(server, "listening")));
  for (const [index, server] of servers.entries()) ports.set(brokerPorts[index], server.address().port);
  gateway.brokers = [...ports.values()].map((port) => `127.0.0.1:${port}`).join();
  return gateway;
}
