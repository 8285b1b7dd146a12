import { FilteredGraph } from "../../graph/filtered-graph.js";
import type { LineageGraph } from "../../graph/graph.js";
import type { DatasetId, DerivationId, DerivationRecord, Link, ReadLink } from "../../model/graph.js";

/** The graph without some of its jobs, and with the others amended. */
export class ChosenJobs extends FilteredGraph {
  /** The datasets that the hidden jobs read. */
  readonly #inputs: ReadonlySet<DatasetId>;

  constructor(
    base: LineageGraph,
    private readonly hidden: ReadonlySet<DerivationId>,
    private readonly amend: (job: DerivationRecord) => DerivationRecord,
  ) {
    super(base);
    this.#inputs = new Set([...hidden].flatMap((id) => base.derivation(id).inputs));
  }

  override isFiltered(dataset: DatasetId): boolean {
    return this.#inputs.has(dataset) || super.isFiltered(dataset);
  }

  /** A check may have met a hidden job before it was hidden, and still has to name it. */
  override derivation(id: DerivationId): DerivationRecord {
    return this.hidden.has(id) ? this.amend(this.base.derivation(id)) : super.derivation(id);
  }

  protected override filterLinks(links: readonly Link[]): readonly Link[] {
    return links.filter(({ derivation }) => !this.hidden.has(derivation));
  }

  protected override filterReads(reads: readonly ReadLink[]): readonly ReadLink[] {
    return reads
      .filter(({ derivation }) => !this.hidden.has(derivation))
      .map((read) => (read.at?.line === 0 ? { ...read, at: undefined } : read));
  }

  protected override filterJob(job: DerivationRecord): DerivationRecord | undefined {
    return this.hidden.has(job.id) ? undefined : this.amend(job);
  }
}
