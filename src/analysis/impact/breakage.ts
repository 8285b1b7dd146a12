import { crossingsOf } from "../../graph/crossings.js";
import type { LineageGraph } from "../../graph/graph.js";
import { isWithin, lastPart } from "../../graph/names.js";
import { isBetter, type Path, startAt } from "../../graph/path.js";
import { crossTable, feedsWhole } from "../../graph/tables.js";
import type { DatasetId, DerivationId, DerivationRecord, ReadLink } from "../../model/graph.js";
import { append } from "../../model/knowledge/collections.js";
import { type Contact, type Fault, faultsOf, pathOfMention } from "./faults.js";
import { type JobsAtRisk, jobsAtRisk } from "./jobs-at-risk.js";
import { carry, carryFields, type Loss, lossKey } from "./losses.js";

export interface Breakage {
  readonly faults: ReadonlyMap<DerivationId, Fault>;
  /** The changes themselves, and what they take from the outputs of jobs that survive. */
  readonly losses: readonly Loss[];
}

/**
 * Tries every job in order, as a scheduler would. One that fails leaves its old output in place, so a
 * loss goes no further; and a job's fate can hang on several inputs, so those are settled first.
 */
export function simulateBreakage(
  graph: LineageGraph,
  losses: readonly Loss[],
  removed: readonly DatasetId[],
  failing: readonly { readonly job: DerivationRecord; readonly fault: Fault }[],
): Breakage {
  const simulation = new BreakageSimulation(
    graph,
    jobsAtRisk(
      graph,
      losses,
      removed,
      failing.map(({ job }) => job),
    ),
  );
  for (const { job, fault } of failing) simulation.fail(job.id, fault);
  for (const loss of losses) simulation.applyLoss(loss);
  for (const dataset of removed) simulation.remove(dataset);
  return simulation.run();
}

class BreakageSimulation {
  readonly #faults = new Map<DerivationId, Fault>();
  /** Of fieldwise jobs, the faults that take all their fields. */
  readonly #fatal = new Map<DerivationId, Fault>();
  readonly #losses = new Map<string, Loss>();
  readonly #contacts = new Map<DerivationId, Map<string, Contact>>();
  readonly #inherited = new Map<DerivationId, Fault[]>();
  readonly #pending = new Set<DerivationId>();

  constructor(
    private readonly graph: LineageGraph,
    private readonly atRisk: JobsAtRisk,
  ) {}

  run(): Breakage {
    // One pass settles everything but cycles.
    for (let tried = true; tried; ) {
      tried = false;
      for (const job of this.atRisk.jobs) {
        if (!this.#pending.delete(job.id)) continue;
        if (job.traits.fieldwise) this.#tryFields(job);
        else this.#try(job);
        tried = true;
      }
    }
    return { faults: this.#faults, losses: [...this.#losses.values()] };
  }

  applyLoss(loss: Loss): void {
    const key = lossKey(loss);
    const known = this.#losses.get(key);
    if (known && (known.certain || !loss.certain)) return;
    this.#losses.set(key, loss);

    for (const [job, contact] of this.#contactsOf(loss)) {
      this.#contacts.set(job, (this.#contacts.get(job) ?? new Map<string, Contact>()).set(key, contact));
      this.#pending.add(job);
    }
  }

  #contactsOf(loss: Loss): Map<DerivationId, Contact> {
    const contacts = new Map<DerivationId, Contact>();
    const contactWith = (job: DerivationId): Contact => {
      const contact = contacts.get(job) ?? { loss, crossings: [], reads: [] };
      contacts.set(job, contact);
      return contact;
    };
    for (const crossing of crossingsOf(this.graph, loss, "downstream")) {
      contactWith(crossing.link.derivation).crossings.push(crossing);
    }
    for (const read of this.#readsOf(loss)) {
      // Those who write the changed column itself are not its consumers.
      if (!read.written || loss.step) contactWith(read.derivation).reads.push(read);
    }
    for (const job of this.graph.readers(loss.dataset)) {
      if (job.alignments.length > 0) contactWith(job.id);
    }
    if (loss.step)
      for (const job of this.atRisk.positionalWriters.get(loss.dataset) ?? []) contactWith(job.id);
    return contacts;
  }

  remove(dataset: DatasetId): void {
    const { graph } = this;
    const start = startAt({ dataset, column: null });
    const explain = (name: string): string => `reads ${name}`;
    this.#failReaders(start, explain);
    const reason = explain(lastPart(graph.dataset(dataset).name));
    const reads = graph.nodes(dataset).flatMap(({ id }) => graph.reads(id));
    for (const { derivation, certainty, at } of reads) {
      const job = graph.derivation(derivation);
      if (job.output === dataset || job.spareShards?.includes(dataset)) continue;
      this.fail(derivation, { path: pathOfMention(job, start, certainty === "exact", at), reason, at });
    }
  }

  fail(job: DerivationId, fault: Fault): void {
    append(this.#inherited, job, fault);
    this.#pending.add(job);
  }

  #failReaders(path: Path, explain: (name: string) => string): void {
    const reason = explain(lastPart(this.graph.dataset(path.dataset).name));
    const readers = this.graph.readers(path.dataset);
    const unharmed = new Set(
      readers.flatMap((job) => (job.spareShards?.includes(path.dataset) ? job.id : [])),
    );
    for (const link of this.atRisk.tableLinks.get(path.dataset) ?? []) {
      if (link.to.dataset === path.dataset) continue;
      if (unharmed.has(link.derivation)) continue;
      this.fail(link.derivation, { path: crossTable(path, link), reason, at: link.at });
    }
  }

  /** Code that names a struct still runs when the struct loses a field. */
  #readsOf({ dataset, column, kind }: Loss): ReadLink[] {
    if (kind === "type") return [];
    return this.graph
      .nodesAt(dataset, column)
      .filter((node) => isWithin(node.column ?? "", column))
      .flatMap((node) => this.graph.reads(node.id));
  }

  /** The model needs mending if any field breaks, yet its other fields go on working. */
  #tryFields(job: DerivationRecord): void {
    const contacts = [...(this.#contacts.get(job.id)?.values() ?? [])];
    // A table-level edge says that the whole may need the column. That one field names it does not make this certain.
    const vital = contacts.flatMap((contact) => {
      const whole = contact.crossings.filter(({ link }) => feedsWhole(link));
      if (whole.length === 0) return [];
      return whole.every(({ link }) => link.subtype === "OPAQUE") ? { ...contact, reads: [] } : contact;
    });
    const best = (faults: readonly Fault[], known?: Fault): Fault | undefined =>
      faults.reduce((kept, found) => (isBetter(found.path, kept?.path) ? found : kept), known);

    const known = this.#fatal.get(job.id);
    const fatal = best([...faultsOf(this.graph, job, vital), ...(this.#inherited.get(job.id) ?? [])], known);
    if (fatal && fatal !== known) {
      this.#fatal.set(job.id, fatal);
      const state = fatal.path.certain ? "breaks" : "may break";
      this.#failReaders(fatal.path, (name) => `uses ${name}, which ${state}`);
    }
    const fault = best(faultsOf(this.graph, job, contacts), fatal);
    if (fault) this.#faults.set(job.id, fault);
    for (const { loss, crossings } of contacts) {
      for (const lost of crossings.flatMap((crossing) => carryFields(loss, crossing) ?? []))
        this.applyLoss(lost);
    }
  }

  #try(job: DerivationRecord): void {
    const contacts = [...(this.#contacts.get(job.id)?.values() ?? [])];
    const carried = contacts.flatMap(({ loss, crossings }) =>
      crossings.flatMap((crossing) => carry(loss, crossing) ?? []),
    );
    // A script that makes its table and then goes on to name the lost column fails in the same run.
    const own =
      job.mode === "overwrite" ? carried.flatMap((loss) => this.#contactsOf(loss).get(job.id) ?? []) : [];
    const known = this.#faults.get(job.id);
    let fault = known;
    for (const found of [
      ...faultsOf(this.graph, job, [...contacts, ...own]),
      ...(this.#inherited.get(job.id) ?? []),
    ]) {
      if (isBetter(found.path, fault?.path)) fault = found;
    }
    if (fault && fault !== known) {
      this.#faults.set(job.id, fault);
      const state = fault.path.certain ? "breaks" : "may break";
      const isBi = /^(?:report|dashboard|query)$/.test(this.graph.dataset(job.output).kind);
      const verb = isBi ? "uses" : "inlines";
      if (job.traits.ephemeral) this.#failReaders(fault.path, (name) => `${verb} ${name}, which ${state}`);
    }
    if (!fault?.path.certain) for (const loss of carried) this.applyLoss(loss);
  }
}
