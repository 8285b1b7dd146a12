import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClusterMetadata,
  Consumer,
  FetchIsolationLevels,
  IS_CONTROL,
  ListOffsetTimestamps,
  type RecordsBatch,
} from "@platformatic/kafka";
import { groupBy } from "../../model/knowledge/collections.js";
import { completeCodecs } from "./codecs.js";
import { needsRejoin } from "./failures.js";
import type { KafkaSettings } from "./settings.js";

export interface Position {
  readonly topic: string;
  readonly partition: number;
  readonly offset: bigint;
}

export interface Message extends Position {
  readonly value: Buffer;
}

/** What one fetch found in one partition. `offset` is where the next one starts. */
export interface Slice extends Position {
  readonly messages: readonly Message[];
  /** The offset after the partition's last message. */
  readonly end: bigint;
}

const FETCH_BYTES = 2 ** 20;
const FETCH_WAIT_MS = 500;
const HEARTBEAT_MS = 3000;

/**
 * One stay in the consumer group. After any error it is thrown away, and the next starts from the committed
 * offsets. The client's own stream is not used: it reads ahead of the store, and cannot leave an expired offset.
 */
export class Member {
  private readonly consumer: Consumer;
  private positions: Position[] = [];
  private reassigned = false;
  private failure?: unknown;
  private partitionCounts?: string;

  constructor(
    private readonly settings: KafkaSettings,
    private readonly onSkip: (wanted: Position, oldest: bigint) => void,
  ) {
    completeCodecs();
    const { brokers, group, sessionMs, tls, sasl } = settings;
    this.consumer = new Consumer({
      ...{ clientId: "knockon", groupId: group, bootstrapBrokers: brokers, retries: 0, tls, sasl },
      tlsServerName: tls !== undefined && !brokers.some(({ host }) => isIP(host)),
      sessionTimeout: sessionMs,
      rebalanceTimeout: sessionMs * 2,
      // A join is answered only when the whole group has joined.
      requestTimeout: sessionMs * 2 + 10_000,
      heartbeatInterval: Math.min(HEARTBEAT_MS, Math.floor(sessionMs / 4)),
      isolationLevel: FetchIsolationLevels.READ_UNCOMMITTED,
    });
    this.consumer.on("consumer:group:join", () => {
      this.reassigned = true;
    });
    // The client sends no heartbeat after one has failed.
    this.consumer.on("consumer:heartbeat:error", ({ error }) => {
      this.failure ??= error;
    });
    this.consumer.on("error", (error) => {
      this.failure ??= error;
    });
  }

  async join(): Promise<void> {
    for (const topic of this.settings.topics) this.consumer.topics.track(topic);
    await this.metadata();
    await this.consumer.joinGroup({});
  }

  /** One slice for each partition that this member holds. */
  async fetch(): Promise<Slice[]> {
    if (this.failure) throw this.failure;
    const metadata = await this.metadata();
    if (this.reassigned) {
      this.reassigned = false;
      this.positions = await this.startingPositions();
    }
    if (this.positions.length === 0) await sleep(FETCH_WAIT_MS);
    const byLeader = groupBy(
      this.positions,
      ({ topic, partition }) => metadata.topics.get(topic)?.partitions[partition]?.leader ?? -1,
    );
    const fetches = [...byLeader].map(([node, positions]) => this.fetchFrom(node, positions, metadata));
    return (await Promise.all(fetches)).flat();
  }

  /** Call this only when the slices' messages are durable. */
  async commit(slices: readonly Slice[]): Promise<void> {
    const moved = slices.filter((slice) => slice.offset !== this.positions.find(isAt(slice))?.offset);
    // The first partition of a request may use up its bytes, so they take turns to be first.
    const next = slices.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    this.positions = [...next.slice(1), ...next.slice(0, 1)];
    if (moved.length === 0 || this.reassigned) return;
    const offsets = moved.map(({ topic, partition, offset }) => ({
      topic,
      partition,
      offset,
      leaderEpoch: -1,
    }));
    await this.consumer.commit({ offsets }).catch((error: unknown) => {
      // The next heartbeat rejoins. Whoever then holds the partition reads these again, as duplicates.
      if (!needsRejoin(error)) throw error;
    });
  }

  async leave(): Promise<void> {
    const left = new Promise((done) => this.consumer.leaveGroup(true, done));
    await Promise.race([left, sleep(HEARTBEAT_MS, undefined, { ref: false })]);
    // If it could not leave, the group drops it when its session ends. Closing must not try again.
    this.consumer.memberId = null;
    await new Promise((done) => this.consumer.close(true, done));
  }

  private async metadata(): Promise<ClusterMetadata> {
    const metadata = await this.consumer.metadata({ topics: [...this.settings.topics] });
    const counts = this.settings.topics.map((topic) => metadata.topics.get(topic)?.partitionsCount).join();
    this.partitionCounts ??= counts;
    if (counts !== this.partitionCounts) throw new Error("A topic has new partitions");
    return metadata;
  }

  /** The committed offsets. Where there is none, or the log no longer has it, the oldest message. */
  private async startingPositions(): Promise<Position[]> {
    const assigned = (this.consumer.assignments ?? []).filter(({ partitions }) => partitions.length > 0);
    if (assigned.length === 0) return [];
    const topics = assigned.map(({ topic }) => topic);
    const committed = await this.consumer.listCommittedOffsets({ topics: assigned });
    const first = await this.consumer.listOffsets({ topics, timestamp: ListOffsetTimestamps.EARLIEST });
    const last = await this.consumer.listOffsets({ topics, timestamp: ListOffsetTimestamps.LATEST });
    return assigned.flatMap(({ topic, partitions }) =>
      partitions.map((partition) => {
        const [offset = -1n, oldest = 0n, end = 0n] = [committed, first, last].map(
          (offsets) => offsets.get(topic)?.[partition],
        );
        if (offset >= oldest && offset <= end) return { topic, partition, offset };
        if (offset >= 0n) this.onSkip({ topic, partition, offset }, oldest);
        return { topic, partition, offset: oldest };
      }),
    );
  }

  private async fetchFrom(
    node: number,
    positions: readonly Position[],
    metadata: ClusterMetadata,
  ): Promise<Slice[]> {
    const idOf = ({ topic }: Position): string => metadata.topics.get(topic)?.id ?? topic;
    const topics = [...groupBy(positions, idOf)].map(([topicId, wanted]) => ({
      topicId,
      partitions: wanted.map(({ partition, offset }) => ({
        ...{ partition, fetchOffset: offset, partitionMaxBytes: FETCH_BYTES },
        ...{ currentLeaderEpoch: -1, lastFetchedEpoch: -1 },
      })),
    }));
    const { responses } = await this.consumer.fetch({
      ...{ node, topics },
      ...{ maxBytes: FETCH_BYTES * 2, maxWaitTime: FETCH_WAIT_MS },
    });
    return positions.map((position) => {
      const found = responses
        .find(({ topicId }) => topicId === idOf(position))
        ?.partitions.find(({ partitionIndex }) => partitionIndex === position.partition);
      return sliceOf(position, found?.records ?? [], found?.highWatermark ?? position.offset);
    });
  }
}

function isAt({ topic, partition }: Position): (other: Position) => boolean {
  return (other) => other.topic === topic && other.partition === partition;
}

function sliceOf(from: Position, batches: readonly RecordsBatch[], end: bigint): Slice {
  const messages = batches
    .filter(({ attributes }) => (attributes & IS_CONTROL) === 0)
    .flatMap(({ firstOffset, records }) =>
      // A message with no value only deletes its key from a compacted topic.
      records.flatMap(({ offsetDelta, value }) =>
        value?.length ? { ...from, offset: firstOffset + BigInt(offsetDelta), value } : [],
      ),
    )
    .filter(({ offset }) => offset >= from.offset);
  const last = batches.at(-1);
  const offset = last ? last.firstOffset + BigInt(last.lastOffsetDelta) + 1n : from.offset;
  return { ...from, offset, messages, end };
}
