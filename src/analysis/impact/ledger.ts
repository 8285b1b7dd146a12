import type { Reach, Sweep } from "../../graph/sweep.js";
import { isBetter, type Trail } from "../../graph/trail.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Fault } from "./faults.js";
import type { CertainEffect, Change } from "./types.js";

type Explain = (trail: Trail) => string;

/** How an effect comes about. Most are never shown, so the trail and the words wait for `faultsBehind`. */
export type Evidence = Reach | (Pick<Trail, "certain" | "depth"> & { readonly fault: () => Fault });

/** All that the changes do to one dataset, with the best evidence for each effect. */
export interface Consequence extends Record<CertainEffect, Evidence | undefined> {
  readonly dataset: DatasetId;
  /** Sorted. */
  columns: readonly string[];
  rows: boolean;
  /** The datasets through which it is reached. */
  parents: DatasetId[];
}

export class Ledger {
  readonly #entries: Consequence[] = [];
  readonly #byDataset = new Map<DatasetId, Consequence>();
  readonly #explainers = new Map<Sweep, Explain>();
  /** Those whose columns have yet to be sorted, and may repeat. */
  readonly #untidy = new Set<Consequence>();

  constructor(private readonly changes: readonly Change[]) {}

  consumers(): Consequence[] {
    for (const entry of this.#untidy) entry.columns = unique(entry.columns).sort(compareText);
    return this.#entries;
  }

  record(effect: CertainEffect, trail: Trail, fault: () => Fault): Consequence | undefined {
    const { dataset, certain, depth, hop } = trail;
    if (!hop || (dataset === trail.origin && !this.#countsAgainstItself(effect, trail))) return undefined;
    const entry = this.#weigh(dataset, effect, { certain, depth, fault });
    const parent = hop.from.dataset;
    if (parent !== dataset && !entry.parents.includes(parent)) entry.parents.push(parent);
    return entry;
  }

  alter(trail: Trail, explain: Explain): void {
    const entry = this.record("changes", trail, () => faultAt(trail, explain));
    if (!entry || !trail.hop) return;
    // The link's own end, and not a field or a guess behind it, is the column that the dataset shows.
    const { column } = trail.hop.to;
    if (column === null || trail.column === null) entry.rows = true;
    else if (!entry.columns.includes(column)) entry.columns = [...entry.columns, column];
    this.#untidy.add(entry);
  }

  /** The sweep of changes must come last. */
  take(effect: "blocked" | "changes", sweep: Sweep, explain: Explain): void {
    this.#explainers.set(sweep, explain);
    const isBlocked = effect === "blocked";
    for (const reach of sweep.reached) {
      const { dataset, parents, columns, rows } = reach;
      if (!isBlocked && !(this.#byDataset.size > 0 && this.#byDataset.has(dataset))) {
        this.#entries.push({
          dataset,
          breaks: undefined,
          blocked: undefined,
          changes: reach,
          columns,
          rows,
          parents,
        });
        continue;
      }
      const entry = this.#weigh(dataset, effect, reach);
      if (entry.parents.length === 0) entry.parents = parents;
      else for (const parent of parents) if (!entry.parents.includes(parent)) entry.parents.push(parent);
      if (isBlocked) continue;
      entry.rows ||= rows;
      entry.columns = entry.columns.length === 0 ? columns : entry.columns.concat(columns);
    }
  }

  async faultsBehind(all: readonly Evidence[]): Promise<Map<Evidence | undefined, Fault>> {
    const faults = new Map<Evidence | undefined, Fault>();
    for (const evidence of all) if ("fault" in evidence) faults.set(evidence, evidence.fault());
    for (const [sweep, explain] of this.#explainers) {
      const own = all.filter((each): each is Reach => "sweep" in each && each.sweep === sweep);
      const trails = own.length > 0 ? await sweep.trailsOf(own) : [];
      for (const [index, trail] of trails.entries()) faults.set(own[index], faultAt(trail, explain));
    }
    return faults;
  }

  #weigh(dataset: DatasetId, effect: CertainEffect, evidence: Evidence): Consequence {
    let entry = this.#byDataset.get(dataset);
    if (!entry) {
      entry = {
        dataset,
        breaks: undefined,
        blocked: undefined,
        changes: undefined,
        columns: [],
        rows: false,
        parents: [],
      };
      this.#byDataset.set(dataset, entry);
      this.#entries.push(entry);
    }
    if (isBetter(evidence, entry[effect])) entry[effect] = evidence;
    return entry;
  }

  /** A cycle leads back to the changed asset. That is news only if its job fails or another column changes. */
  #countsAgainstItself(effect: CertainEffect, { dataset, column, certain, hop }: Trail): boolean {
    if (effect === "breaks") return certain || hop?.subtype !== "OPAQUE";
    if (effect === "blocked" || column === null || hop?.to.column === ANY_COLUMN) return false;
    return !this.changes.some(
      (change) =>
        change.dataset === dataset && change.kind !== "rows" && (change.column ?? column) === column,
    );
  }
}

function faultAt(trail: Trail, explain: Explain): Fault {
  return { trail, reason: explain(trail), at: trail.hop?.at };
}
