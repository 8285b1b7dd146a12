import type { Reach, Sweep } from "../../graph/sweep.js";
import { isBetter, type Trail } from "../../graph/trail.js";
import type { DatasetId } from "../../model/graph.js";
import { append, compareText, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Fault } from "./faults.js";
import type { CertainEffect, Change } from "./types.js";

type Explain = (trail: Trail) => string;

/** How an effect comes about. Most are never shown, so the trail and the words wait for `faultsBehind`. */
export type Evidence = Pick<Trail, "certain" | "depth"> &
  (
    | { readonly sweep: Sweep; readonly reach: Reach; readonly explain: Explain }
    | { readonly fault: () => Fault }
  );

/** All that the changes do to one dataset, with the best evidence for each effect. */
export interface Consequence extends Record<CertainEffect, Evidence | undefined> {
  readonly dataset: DatasetId;
  /** Sorted. */
  columns: string[];
  rows: boolean;
  /** The datasets through which it is reached. */
  parents: DatasetId[];
}

export class Ledger {
  readonly #entries = new Map<DatasetId, Consequence>();
  /** Those whose columns have yet to be sorted, and may repeat. */
  readonly #untidy = new Set<Consequence>();

  constructor(private readonly changes: readonly Change[]) {}

  consumers(): Consequence[] {
    for (const entry of this.#untidy) entry.columns = unique(entry.columns).sort(compareText);
    return [...this.#entries.values()];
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
    else entry.columns.push(column);
    this.#untidy.add(entry);
  }

  take(effect: "blocked" | "changes", sweep: Sweep, explain: Explain): void {
    for (const reach of sweep.reached) {
      const { dataset, certain, depth, parents, columns, rows } = reach;
      const entry = this.#weigh(dataset, effect, { certain, depth, sweep, reach, explain });
      if (entry.parents.length === 0) entry.parents = parents;
      else for (const parent of parents) if (!entry.parents.includes(parent)) entry.parents.push(parent);
      if (effect === "blocked") continue;
      entry.rows ||= rows;
      entry.columns = entry.columns.length === 0 ? columns : entry.columns.concat(columns);
    }
  }

  #weigh(dataset: DatasetId, effect: CertainEffect, evidence: Evidence): Consequence {
    let entry = this.#entries.get(dataset);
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
      this.#entries.set(dataset, entry);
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

export async function faultsBehind(all: readonly Evidence[]): Promise<Map<Evidence | undefined, Fault>> {
  const faults = new Map<Evidence | undefined, Fault>();
  const bySweep = new Map<Sweep, Extract<Evidence, { sweep: Sweep }>[]>();
  for (const evidence of all) {
    if ("fault" in evidence) faults.set(evidence, evidence.fault());
    else append(bySweep, evidence.sweep, evidence);
  }
  for (const [sweep, own] of bySweep) {
    for (const [index, trail] of (await sweep.trailsOf(own.map(({ reach }) => reach))).entries()) {
      const evidence = own[index];
      if (evidence) faults.set(evidence, faultAt(trail, evidence.explain));
    }
  }
  return faults;
}
