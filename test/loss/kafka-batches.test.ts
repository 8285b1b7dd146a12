import { createRecordsBatch, IS_CONTROL } from "@platformatic/kafka";
import { expect, test } from "vitest";
import { readSlice } from "../../src/server/kafka/batches.js";

const ATTRIBUTES = 21;

/** A batch of one message. A `producer` is transactional, and the text `end` stands for its control batch. */
function batch(offset: number, text: string, producer?: number, options = {}) {
  const transaction = producer && { transactionalId: "t", producerId: BigInt(producer) };
  const bytes = createRecordsBatch([{ topic: "t", value: Buffer.from(text) }], {
    ...transaction,
    ...options,
  }).buffer;
  bytes.writeBigInt64BE(BigInt(offset));
  if (text === "end") bytes.writeInt16BE(bytes.readInt16BE(ATTRIBUTES) | IS_CONTROL, ATTRIBUTES);
  return bytes;
}

function withUnknownCodec(bytes) {
  bytes.writeInt16BE(7, ATTRIBUTES);
  return bytes;
}

test.each([
  {
    name: "an aborted transaction is skipped, and its producer's next one is not",
    batches: [
      batch(5, "no", 1),
      batch(6, "other", 2),
      batch(7, "end", 1),
      batch(8, "yes", 1),
      batch(9, "plain"),
    ],
    aborted: [[1, 5]],
    expected: ["other", "yes", "plain"],
  },
  {
    name: "one producer aborts twice, and the second transaction ends in a later fetch",
    batches: [
      batch(5, "no", 1),
      batch(6, "end", 1),
      batch(7, "yes", 1),
      batch(8, "end", 1),
      batch(9, "no", 1),
    ],
    aborted: [
      [1, 2],
      [1, 9],
    ],
    expected: ["yes"],
  },
  {
    name: "a damaged batch costs only itself",
    batches: [
      batch(7, "a", 0, { compression: "gzip" }).fill(255, 61),
      withUnknownCodec(batch(8, "b")),
      batch(9, "c"),
    ],
    expected: ["damaged 7", "damaged 8", "c"],
  },
  {
    name: "a batch that is cut off waits for the next fetch",
    batches: [batch(9, "a"), batch(10, "b").subarray(0, 64)],
    expected: ["a"],
  },
])("$name", ({ batches, aborted = [], expected }) => {
  const { messages, offset } = readSlice(
    { topic: "t", partition: 0, offset: 5n },
    {
      ...{ topicId: "t", partition: 0, end: 11n, batches: Buffer.concat(batches) },
      aborted: aborted.map(([id, first]) => ({ producerId: BigInt(id), firstOffset: BigInt(first) })),
    },
  );
  expect(messages.map((each) => (each.damage ? `damaged ${each.offset}` : String(each.value)))).toEqual(
    expected,
  );
  expect(offset).toBe(10n);
});
