// The requests that a consumer makes, as Kafka 3.5 takes them and as librdkafka's mock cluster does.
// A field marked + is only in the newer version, and one marked - only in the older.

const topics = (partition) => [{ name: "string", partitions: [partition] }];
const member = { group: "string", generation: "i32", member: "string", instance: "string" };
const outcome = { throttle: "i32", error: "i16" };
const node = { node: "i32", host: "string", port: "i32" };
const committed = topics({ index: "i32", offset: "i64", epoch: "i32", metadata: "string", error: "i16" });
const topicById = { "+id": "uuid", "-name": "string" };

export const APIS = {
  Fetch: {
    ...{ key: 1, newer: 13, older: 11 },
    request: {
      ...{ replica: "i32", wait: "i32", least: "i32", most: "i32", isolation: "i8" },
      ...{ session: "i32", sessionEpoch: "i32" },
      topics: [
        {
          ...topicById,
          partitions: [
            { index: "i32", epoch: "i32", offset: "i64", "+lastEpoch": "i32", start: "i64", most: "i32" },
          ],
        },
      ],
      forgotten: [{ ...topicById, partitions: ["i32"] }],
      rack: "string",
    },
    response: {
      ...outcome,
      session: "i32",
      topics: [
        {
          ...topicById,
          partitions: [
            {
              ...{ index: "i32", error: "i16", end: "i64", stable: "i64", start: "i64" },
              ...{ aborted: [{ producer: "i64", first: "i64" }], replica: "i32", records: "bytes" },
            },
          ],
        },
      ],
    },
  },
  ListOffsets: {
    ...{ key: 2, newer: 6, older: 2 },
    request: {
      replica: "i32",
      isolation: "i8",
      topics: topics({ index: "i32", "+epoch": "i32", at: "i64" }),
    },
    response: {
      throttle: "i32",
      topics: topics({ index: "i32", error: "i16", at: "i64", offset: "i64", "+epoch": "i32" }),
    },
  },
  Metadata: {
    ...{ key: 3, newer: 12, older: 2 },
    request: { topics: [{ "+id": "uuid", name: "string" }], "+create": "i8", "+operations": "i8" },
    response: {
      ...{ "+throttle": "i32", brokers: [{ ...node, rack: "string" }], cluster: "string", controller: "i32" },
      topics: [
        {
          ...{ error: "i16", name: "string", "+id": "uuid", internal: "i8" },
          partitions: [
            {
              ...{ error: "i16", index: "i32", leader: "i32", "+epoch": "i32" },
              ...{ replicas: ["i32"], inSync: ["i32"], "+offline": ["i32"] },
            },
          ],
          "+operations": "i32",
        },
      ],
    },
  },
  OffsetCommit: {
    ...{ key: 8, newer: 8, older: 7 },
    request: { ...member, topics: topics({ index: "i32", offset: "i64", epoch: "i32", metadata: "string" }) },
    response: { throttle: "i32", topics: topics({ index: "i32", error: "i16" }) },
  },
  OffsetFetch: {
    ...{ key: 9, newer: 8, older: 5 },
    request: {
      ...{ "-group": "string", "-topics": topics("i32") },
      ...{ "+groups": [{ group: "string", topics: topics("i32") }], "+stable": "i8" },
    },
    response: {
      ...{ throttle: "i32", "-topics": committed, "-error": "i16" },
      "+groups": [{ group: "string", topics: committed, error: "i16" }],
    },
    down: (request) => request.groups[0],
    up: (response, request) => ({ groups: [{ ...request.groups[0], ...response }] }),
  },
  FindCoordinator: {
    ...{ key: 10, newer: 4, older: 1 },
    request: { "-key": "string", type: "i8", "+keys": ["string"] },
    response: {
      ...{ throttle: "i32", "-error": "i16", "-message": "string" },
      ...{ "-node": "i32", "-host": "string", "-port": "i32" },
      "+brokers": [{ key: "string", ...node, error: "i16", message: "string" }],
    },
    down: ({ type, keys }) => ({ type, key: keys[0] }),
    up: (response, { keys }) => ({ brokers: [{ key: keys[0], ...response }] }),
  },
  JoinGroup: {
    ...{ key: 11, newer: 6, older: 5 },
    request: {
      ...{ group: "string", session: "i32", rebalance: "i32", member: "string", instance: "string" },
      ...{ type: "string", protocols: [{ name: "string", metadata: "bytes" }] },
    },
    response: {
      ...{ ...outcome, generation: "i32", protocol: "string", leader: "string", member: "string" },
      members: [{ member: "string", instance: "string", metadata: "bytes" }],
    },
  },
  Heartbeat: { key: 12, newer: 4, older: 3, request: member, response: outcome },
  LeaveGroup: {
    ...{ key: 13, newer: 4, older: 1 },
    request: { group: "string", "-member": "string", "+members": [{ member: "string", instance: "string" }] },
    response: { ...outcome, "+members": [{ member: "string", instance: "string", error: "i16" }] },
    down: ({ group, members }) => ({ group, ...members[0] }),
  },
  SyncGroup: {
    ...{ key: 14, newer: 4, older: 3 },
    request: { ...member, assignments: [{ member: "string", assignment: "bytes" }] },
    response: { ...outcome, assignment: "bytes" },
  },
  // The mock cluster is not asked these.
  SaslHandshake: {
    ...{ key: 17, newer: 1, fixed: true },
    request: { mechanism: "string" },
    response: { error: "i16", mechanisms: ["string"] },
  },
  ApiVersions: {
    ...{ key: 18, newer: 3 },
    request: {},
    response: { error: "i16", apis: [{ key: "i16", least: "i16", most: "i16" }], throttle: "i32" },
  },
  SaslAuthenticate: {
    ...{ key: 36, newer: 2 },
    request: { bytes: "bytes" },
    response: { error: "i16", message: "string", bytes: "bytes", lifetime: "i64" },
  },
};

const WIDTHS = { i8: 1, i16: 2, i32: 4, i64: 8, uuid: 16 };

function fieldsOf(layout, flexible: boolean) {
  return Object.entries(layout)
    .filter(([name]) => !name.startsWith(flexible ? "-" : "+"))
    .map(([name, type]) => [name.replace(/^[+-]/, ""), type]);
}

/** The newer versions are flexible: lengths are varints, and each record ends with a count of tags. */
export function decode(layout, cursor: { bytes: Buffer; at: number }, flexible: boolean) {
  const take = (length) =>
    cursor.bytes.subarray(cursor.at, Object.assign(cursor, { at: cursor.at + length }).at);
  const varint = () => {
    const [byte] = take(1);
    return byte < 128 ? byte : (byte & 127) + 128 * varint();
  };
  const length = (width) => (flexible ? varint() - 1 : take(width).readIntBE(0, width));
  if (layout === "i64") return take(8).readBigInt64BE();
  if (layout === "uuid") return take(16).toString("hex");
  if (layout === "string" || layout === "bytes") {
    const size = length(layout === "string" ? 2 : 4);
    return size < 0 ? null : layout === "string" ? take(size).toString() : take(size);
  }
  if (typeof layout === "string") return take(WIDTHS[layout]).readIntBE(0, WIDTHS[layout]);
  if (Array.isArray(layout))
    return Array.from({ length: length(4) }, () => decode(layout[0], cursor, flexible));
  const entries = fieldsOf(layout, flexible).map(([name, type]) => [name, decode(type, cursor, flexible)]);
  if (flexible) take(1);
  return Object.fromEntries(entries);
}

/** What the value lacks is written as zero, null or empty. */
export function encode(layout, value, flexible: boolean): Buffer {
  const varint = (number) => (number < 128 ? [number] : [(number & 127) | 128, ...varint(number >> 7)]);
  const length = (size, type) => (flexible ? Buffer.from(varint(size + 1)) : encode(type, size, false));
  if (layout === "string" || layout === "bytes") {
    const bytes = Buffer.from(value ?? "");
    const size = layout === "string" && typeof value !== "string" ? -1 : bytes.length;
    return Buffer.concat([length(size, layout === "string" ? "i16" : "i32"), bytes]);
  }
  if (typeof layout === "string") {
    const bytes = Buffer.alloc(WIDTHS[layout]);
    if (layout === "uuid") bytes.write(value ?? "", "hex");
    else if (layout === "i64") bytes.writeBigInt64BE(value ?? 0n);
    else bytes.writeIntBE(value ?? 0, 0, bytes.length);
    return bytes;
  }
  if (Array.isArray(layout)) {
    const items = (value ?? []).map((item) => encode(layout[0], item, flexible));
    return Buffer.concat([length(items.length, "i32"), ...items]);
  }
  const fields = fieldsOf(layout, flexible).map(([name, type]) => encode(type, value[name], flexible));
  return Buffer.concat([...fields, Buffer.alloc(flexible ? 1 : 0)]);
}
