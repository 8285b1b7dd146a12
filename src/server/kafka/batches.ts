/** Turns the batches of one partition into messages, less those of aborted transactions. */
import { IS_CONTROL, IS_TRANSACTIONAL, Reader, readRecordsBatch } from "@platformatic/kafka";
import type { FetchedPartition } from "./fetch.js";

export interface Position {
  readonly topic: string;
  readonly partition: number;
  readonly offset: bigint;
}

export interface Message extends Position {
  readonly value: Buffer;
  /** Why a whole batch cannot be read. `value` is then that batch, as the broker sent it. */
  readonly damage?: string;
}

/** What one fetch found in one partition. `offset` is where the next one starts. */
export interface Slice extends Position {
  readonly messages: readonly Message[];
  /** The offset after the partition's last message. */
  readonly end: bigint;
}

/** Where the fields of a batch's header start. The header is never compressed. */
const [LENGTH, AFTER_LENGTH, MAGIC, ATTRIBUTES, LAST_OFFSET_DELTA, PRODUCER_ID] = [8, 12, 16, 21, 23, 43];
const HEADER_BYTES = 61;
/** The format that Kafka has written since 0.11. */
const CURRENT_MAGIC = 2;

/** A fetch may end in the middle of a batch, which the next one then starts with. */
function* wholeBatches(bytes: Buffer): Iterable<Buffer> {
  for (let start = 0; start + AFTER_LENGTH <= bytes.length; ) {
    const end = start + AFTER_LENGTH + bytes.readUInt32BE(start + LENGTH);
    if (end > bytes.length) return;
    yield bytes.subarray(start, end);
    start = end;
  }
}

export function readSlice(from: Position, fetched: FetchedPartition): Slice {
  const messages: Message[] = [];
  let offset = from.offset;
  // The broker says where each aborted transaction starts. It ends at its producer's next control batch.
  let aborted = fetched.aborted;
  for (const batch of wholeBatches(fetched.batches)) {
    const first = batch.readBigInt64BE(0);
    if (batch.length < HEADER_BYTES || batch[MAGIC] !== CURRENT_MAGIC) {
      messages.push({
        ...from,
        offset: first,
        value: batch,
        damage: "It is in a format older than Kafka 0.11.",
      });
      offset = first + 1n;
      continue;
    }
    const last = first + BigInt(batch.readInt32BE(LAST_OFFSET_DELTA));
    const [attributes, producerId] = [batch.readInt16BE(ATTRIBUTES), batch.readBigInt64BE(PRODUCER_ID)];
    const isWithin = (transaction: FetchedPartition["aborted"][number]): boolean =>
      transaction.producerId === producerId && transaction.firstOffset <= last;
    offset = last + 1n;
    if (attributes & IS_CONTROL) aborted = aborted.filter((transaction) => !isWithin(transaction));
    else if (!(attributes & IS_TRANSACTIONAL && aborted.some(isWithin)))
      for (const message of messagesIn(batch, { ...from, offset: first }, last))
        if (message.damage || message.offset >= from.offset) messages.push(message);
  }
  return { ...from, offset, messages, end: fetched.end };
}

function messagesIn(batch: Buffer, start: Position, last: bigint): Message[] {
  try {
    // A message with no value only deletes its key from a compacted topic.
    return readRecordsBatch(Reader.from(batch)).records.flatMap(({ offsetDelta, value }) =>
      value?.length ? { ...start, offset: start.offset + BigInt(offsetDelta), value } : [],
    );
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    const damage = `The batch that ends at offset ${last} was passed over, and its lineage is missing: ${reason}. Send its events again.`;
    return [{ ...start, value: batch, damage }];
  }
}
