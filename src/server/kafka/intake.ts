import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyBaseLogger } from "fastify";
import { Counter, Gauge } from "prom-client";
import type { Project } from "../../app/questions.js";
import { KnockonError } from "../../model/errors.js";
import type { Metrics } from "../metrics.js";
import type { Message, Position, Slice } from "./batches.js";
import { explainFailure } from "./failures.js";
import { Member } from "./member.js";
import { portionsOf, storeMessages } from "./messages.js";
import type { KafkaSettings } from "./settings.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 10_000;

/** Takes events from Kafka until it is stopped. It outlasts the loss of the brokers and of the store. */
export class KafkaIntake {
  private readonly stopping = new AbortController();
  private readonly meters: ReturnType<typeof metersIn>;
  private readonly running: Promise<void>;
  private failures = 0;
  private lastComplaint = "";

  constructor(
    private readonly project: Project,
    private readonly settings: KafkaSettings,
    private readonly metrics: Metrics,
    private readonly log: FastifyBaseLogger,
  ) {
    this.meters = metersIn(metrics);
    if (settings.sasl && !settings.tls && !settings.sasl.mechanism.startsWith("SCRAM"))
      log.warn("Kafka's credentials are sent unencrypted. Set KNOCKON_KAFKA_TLS=true.");
    this.running = this.run();
  }

  /** Stores and commits the batch in hand, and leaves the group. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async run(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      let member: Member | undefined;
      let failure: unknown;
      try {
        member = new Member(this.settings, (wanted, oldest) => this.reportSkip(wanted, oldest));
        await this.consume(member);
      } catch (error) {
        failure = error;
      }
      this.meters.connected.set(0);
      this.meters.lag.reset();
      await member?.leave();
      if (failure) await this.backOff("kafka", `Cannot read from Kafka: ${explainFailure(failure)}`);
    }
  }

  private async consume(member: Member): Promise<void> {
    await this.unlessStopped(member.join());
    let held: string | undefined;
    for (;;) {
      const slices = await this.unlessStopped(member.fetch());
      const partitions = slices.map(({ topic, partition }) => `${topic}/${partition}`).sort();
      if (held !== partitions.join() || this.failures > 0) {
        this.log.info({ group: this.settings.group, partitions }, "reading from Kafka");
        this.meters.lag.reset();
        held = partitions.join();
      }
      this.meters.connected.set(1);
      this.measureLag(slices, ({ messages, offset }) => messages[0]?.offset ?? offset);
      const messages = slices.flatMap((slice) => slice.messages);
      for (const portion of portionsOf(messages)) await this.store(portion);
      for (const message of messages) if (message.damage) this.reportDamage(message);
      await member.commit(slices);
      this.measureLag(slices, ({ offset }) => offset);
      [this.failures, this.lastComplaint] = [0, ""];
    }
  }

  /** Waits for the store without leaving the group: another member would find the same store. */
  private async store(messages: readonly Message[]): Promise<void> {
    for (;;) {
      try {
        const result = await storeMessages(this.project, messages);
        this.metrics.countEvents(result);
        this.meters.messages.inc({ outcome: "stored" }, result.accepted - result.duplicates);
        this.meters.messages.inc({ outcome: "duplicate" }, result.duplicates);
        this.meters.messages.inc({ outcome: "refused" }, result.refused.length);
        if (result.refused.length > 0)
          this.log.warn({ count: result.refused.length }, "Kafka messages set aside: see `knockon refused`");
        return;
      } catch (error) {
        const reason = error instanceof KnockonError ? error.message : String(error);
        await this.backOff("store", `Kafka's events wait for the store: ${reason}`);
        this.stopping.signal.throwIfAborted();
      }
    }
  }

  private measureLag(slices: readonly Slice[], done: (slice: Slice) => bigint): void {
    for (const slice of slices) {
      const { topic, partition, end } = slice;
      this.meters.lag.set({ topic, partition }, Math.max(0, Number(end - done(slice))));
    }
  }

  private reportSkip({ topic, partition, offset }: Position, oldest: bigint): void {
    this.meters.errors.inc({ source: "expired" });
    const outcome =
      oldest > offset
        ? `${oldest - offset} messages expired before they were read, and their lineage is missing`
        : "the topic seems to have been made anew";
    this.log.error(
      `Kafka ${topic}, partition ${partition} has no offset ${offset}: ${outcome}. Reading from ${oldest}.`,
    );
  }

  private reportDamage({ topic, partition, offset, damage }: Message): void {
    this.meters.errors.inc({ source: "damaged" });
    this.log.error(`Kafka ${topic}, partition ${partition}, offset ${offset}: ${damage}`);
  }

  /** A fault that lasts is logged once. */
  private async backOff(source: "kafka" | "store", complaint: string): Promise<void> {
    const { signal } = this.stopping;
    if (signal.aborted) return;
    this.meters.errors.inc({ source });
    if (complaint !== this.lastComplaint) this.log.error(`${complaint} Trying again.`);
    this.lastComplaint = complaint;
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.failures++, LONGEST_PAUSE_MS);
    await sleep(pause, undefined, { signal }).catch(() => undefined);
  }

  /** A broker that does not answer must not hold up a shutdown. */
  private unlessStopped<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.stopping;
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal.reason);
      signal.addEventListener("abort", abort);
      work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
      if (signal.aborted) abort();
    });
  }
}

function metersIn({
  registry,
}: Metrics): Record<"messages" | "errors", Counter> & Record<"connected" | "lag", Gauge> {
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    ...{ name: `knockon_kafka_${name}`, help, labelNames },
    registers: [registry],
  });
  const messages = new Counter(named("messages_total", "Kafka messages taken, by outcome.", "outcome"));
  const errors = new Counter(named("errors_total", "Failures of Kafka intake, by source.", "source"));
  for (const outcome of ["stored", "duplicate", "refused"]) messages.inc({ outcome }, 0);
  for (const source of ["kafka", "store", "expired", "damaged"]) errors.inc({ source }, 0);
  return {
    messages,
    errors,
    connected: new Gauge(named("connected", "1 while this server is in the consumer group.")),
    lag: new Gauge(named("lag", "Messages not yet stored, as of the last fetch.", "topic", "partition")),
  };
}
