/**
 * Kafka's Fetch request, answered with each partition's batches still packed. The client's own `fetch` fails as a
 * whole at one damaged batch, and lets through an aborted transaction that spans two fetches.
 */
import { createAPI, fetchV13, type Reader, ResponseError } from "@platformatic/kafka";

export interface FetchedPartition {
  readonly topicId: string;
  readonly partition: number;
  /** The offset after its last message. */
  readonly end: bigint;
  readonly aborted: readonly { readonly producerId: bigint; readonly firstOffset: bigint }[];
  readonly batches: Buffer;
}

/** Every Kafka from 3.1 on speaks this version. */
export const fetchPartitions = createAPI<fetchV13.FetchRequest, FetchedPartition[]>(
  fetchV13.api.key,
  fetchV13.api.version,
  fetchV13.createRequest,
  parseResponse,
).async;

/** It has to read every field, in the protocol's order, to reach those that matter here. */
function parseResponse(_: number, key: number, version: number, reader: Reader): FetchedPartition[] {
  const errors: Record<string, [number, null]> = {};
  const readErrorCode = (path: string): void => {
    const code = reader.readInt16();
    if (code !== 0) errors[path] = [code, null];
  };
  const _throttleTime = reader.readInt32();
  readErrorCode("/");
  const _sessionId = reader.readInt32();
  const topics = reader.readArray(() => {
    const topicId = reader.readUUID();
    return reader.readArray((): FetchedPartition => {
      const partition = reader.readInt32();
      readErrorCode(`/${topicId}/${partition}`);
      const [end, _lastStable, _logStart] = [reader.readInt64(), reader.readInt64(), reader.readInt64()];
      const aborted = reader.readArray(() => ({
        producerId: reader.readInt64(),
        firstOffset: reader.readInt64(),
      }));
      const _preferredReplica = reader.readInt32();
      return { topicId, partition, end, aborted, batches: reader.readBytes() };
    });
  });
  if (Object.keys(errors).length > 0) throw new ResponseError(key, version, errors, undefined);
  return topics.flat();
}
