import { FilteredGraph } from "../../graph/filtered-graph.js";
import type { StoredRule } from "../../graph/graph.js";
import { lastPart } from "../../graph/names.js";
import type {
  DatasetId,
  DatasetRecord,
  DerivationRecord,
  GraphNode,
  Link,
  ReadLink,
} from "../../model/graph.js";
import { compareText, ensure, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { OwnerObservation } from "../../model/observation.js";
import type { FindUnreadCode } from "../../model/unread/types.js";
import { bareGap, type Sight } from "./sight.js";

/** These list tables of any namespace that a name could mean. */
const NAMES_STRANGERS = new Set(["ambiguous-table", "unmatched-table"]);

/**
 * The graph without what is hidden. Whatever `LineageGraph` gives has to be filtered here, new members too.
 * The code of a job that touches anything hidden is withheld, since it spells out those names.
 */
export class RestrictedGraph extends FilteredGraph {
  override readonly recordChanges: readonly DatasetId[] = [];
  override readonly findUnreadCode: FindUnreadCode | undefined;
  readonly #records = new Map<DatasetId, DatasetRecord>();
  readonly #nodes = new WeakMap<readonly GraphNode[], readonly GraphNode[]>();
  readonly #filtered = new Map<DatasetId, boolean>();

  constructor(private readonly sight: Sight) {
    super(sight.whole);
    // Nothing tells which namespace an unread file belongs to.
    this.findUnreadCode = sight.lens.allows("") ? sight.whole.findUnreadCode : undefined;
  }

  override dataset(id: DatasetId): DatasetRecord {
    const [record] = this.#show([this.base.dataset(id)]);
    if (!record) throw new Error(`Dataset ${id} is hidden, and yet something in view refers to it.`);
    return record;
  }

  override allDatasets(): readonly DatasetRecord[] {
    return this.#show(this.base.allDatasets());
  }

  override datasetsEndingIn(ending: string): readonly DatasetRecord[] {
    return this.#show(this.base.datasetsEndingIn(ending));
  }

  override namesakes(id: DatasetId): readonly DatasetRecord[] {
    return this.#show(this.base.namesakes(id));
  }

  /** The index of words has the real names of masked columns, and how full it is would tell of what is hidden. */
  override async datasetsHolding(): Promise<readonly DatasetRecord[]> {
    return this.allDatasets();
  }

  override nodes(dataset: DatasetId): readonly GraphNode[] {
    return this.sight.sees(dataset) ? this.#showNodes(this.base.nodes(dataset)) : [];
  }

  override targets(dataset: DatasetId): readonly GraphNode[] {
    return this.sight.sees(dataset) ? this.#showNodes(this.base.targets(dataset)) : [];
  }

  override readLinksInto(dataset: DatasetId): readonly Link[] {
    return this.sight.sees(dataset) ? super.readLinksInto(dataset) : [];
  }

  override edgesInto(dataset: DatasetId): Int32Array {
    return this.sight.sees(dataset) ? super.edgesInto(dataset) : new Int32Array();
  }

  override isFiltered(dataset: DatasetId): boolean {
    const { lens, sees } = this.sight;
    const isCut = (): boolean => ![dataset, ...this.adjacency.connect(dataset)].every(sees);
    return lens.masksColumns || super.isFiltered(dataset) || ensure(this.#filtered, dataset, isCut);
  }

  /** Nothing tells whose a loose gap is, so its words are never shown. */
  override looseGaps(): readonly Gap[] {
    const { lens, seesName } = this.sight;
    const kept = this.base.looseGaps().flatMap((gap) => {
      const { dataset } = gap;
      const namesakes = dataset === undefined ? [] : this.base.datasetsEndingIn(lastPart(dataset));
      if (namesakes.some((each) => each.name === dataset && seesName(each)))
        return { ...bareGap(gap), dataset };
      return gap.unbounded || lens.allows("") ? bareGap(gap) : [];
    });
    return uniqueBy(kept, (gap) => JSON.stringify(gap));
  }

  /** They may name anything. The context's stewards apply them. */
  override rules(): readonly StoredRule[] {
    return [];
  }

  override owners(): readonly OwnerObservation[] {
    return [];
  }

  protected override filterLinks(links: readonly Link[]): readonly Link[] {
    const { lens, reaches } = this.sight;
    return lens.show(
      links
        .filter(({ from, to }) => reaches(from.dataset) && reaches(to.dataset))
        .map((link) => {
          const job = this.base.derivation(link.derivation);
          if (this.#isOpen(job)) return link;
          return withoutBlanks({
            ...link,
            expression: undefined,
            at: this.#isNamed(job) ? link.at : undefined,
          });
        }),
    );
  }

  protected override filterReads(reads: readonly ReadLink[]): readonly ReadLink[] {
    return this.sight.lens.show(
      reads.flatMap((read) => {
        const job = this.base.derivation(read.derivation);
        if (!this.sight.reaches(job.output) || !this.sight.reaches(read.node.dataset)) return [];
        return this.#isNamed(job) ? read : withoutBlanks({ ...read, at: undefined });
      }),
    );
  }

  protected override filterJob(job: DerivationRecord): DerivationRecord | undefined {
    const { sight } = this;
    if (!sight.reaches(job.output)) return undefined;
    const isNamed = this.#isNamed(job);
    return sight.lens.show(
      withoutBlanks({
        ...job,
        job: sight.job(job.job),
        inputs: job.inputs.filter(sight.reaches),
        alignments: (isNamed ? job.alignments : []).map((alignment) => ({
          ...alignment,
          sides: alignment.sides.map((side) => side.filter(({ dataset }) => sight.sees(dataset))),
        })),
        // A scope names columns that may be masked. Without it the gap is shown wherever its job is met.
        gaps: job.gaps.map(({ scope: _, ...gap }) =>
          this.#isOpen(job) && !NAMES_STRANGERS.has(gap.code) ? gap : bareGap(gap),
        ),
        at: isNamed ? job.at : undefined,
      }),
    );
  }

  #isNamed(job: DerivationRecord): boolean {
    return this.sight.seesName(job.job);
  }

  #isOpen(job: DerivationRecord): boolean {
    return this.#isNamed(job) && job.inputs.every(this.sight.sees);
  }

  #show(records: readonly DatasetRecord[]): DatasetRecord[] {
    const { lens, seesName } = this.sight;
    return records
      .filter(seesName)
      .map((record) =>
        ensure(this.#records, record.id, () =>
          lens.show({ ...record, aliases: record.aliases.filter(seesName) }),
        ),
      );
  }

  /** In the order of the names that are shown, since that of the real ones would hint at them. */
  #showNodes(nodes: readonly GraphNode[]): readonly GraphNode[] {
    const { lens } = this.sight;
    if (!lens.masksColumns) return nodes;
    return ensure(this.#nodes, nodes, () =>
      lens.show(nodes).toSorted((a, b) => compareText(a.column ?? "", b.column ?? "")),
    );
  }
}
