import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ClusterMetadata,
  Consumer,
  FetchIsolationLevels,
  ListOffsetTimestamps,
} from "@platformatic/kafka";
import { groupBy } from "../../model/knowledge/collections.js";
import { type Position, readSlice, type Slice } from "./batches.js";
import { completeCodecs } from "./codecs.js";
import { needsRejoin } from "./failures.js";
import { fetchPartitions } from "./fetch.js";
import type { KafkaSettings } from "./settings.js";

const FETCH_BYTES = 2 ** 20;
const FETCH_WAIT_MS = 500;
const LEAST_BYTES = 1;
/** The id and the epoch of a fetch that names all its partitions, and asks the broker to remember nothing. */
const NO_SESSION = [0, -1] as const;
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
      // For listing offsets: a committed one may lie beyond a transaction that is still open.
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
    const connection = (await this.consumer.connectToBrokers([node])).get(node);
    if (!connection) throw new Error("A partition has no leader");
    const fetched = await fetchPartitions(
      connection,
      FETCH_WAIT_MS,
      LEAST_BYTES,
      FETCH_BYTES * 2,
      FetchIsolationLevels.READ_COMMITTED,
      ...NO_SESSION,
      topics,
      [],
      "",
    );
    return positions.map((position) => {
      const found = fetched.find(
        ({ topicId, partition }) => topicId === idOf(position) && partition === position.partition,
      );
      return found ? readSlice(position, found) : { ...position, messages: [], end: position.offset };
    });
  }
}

function isAt({ topic, partition }: Position): (other: Position) => boolean {
  return (other) => other.topic === topic && other.partition === partition;
}
