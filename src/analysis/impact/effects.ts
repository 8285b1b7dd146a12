import { DOUBTFUL, NEVER } from "../../graph/layout.js";
import { costOf, type Path } from "../../graph/path.js";
import type { Walk } from "../../graph/walk.js";
import type { DatasetId } from "../../model/graph.js";
import { ensure, unique } from "../../model/knowledge/collections.js";
import { columnHashes } from "../../model/knowledge/fingerprint.js";
import type { IntList } from "../../model/knowledge/int-list.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Fault } from "./faults.js";
import { ALTERED_REACH, BLOCKED, BREAKS, CHANGES, ENTRY_SIZE, STALE_REACH } from "./layout.js";
import { RowFinder } from "./rows.js";
import type { Change } from "./types.js";

type Explain = (path: Path) => string;

interface Explained {
  readonly walk: Walk;
  readonly explain: Explain;
}

/** What the walks found. */
export interface Findings {
  readonly faults: readonly Fault[];
  readonly stale: Explained;
  /** Changes of data that `altered` does not count among its reaches. */
  readonly alterations: readonly { readonly path: Path; readonly explain: Explain }[];
  readonly altered: Explained;
}

/** How one effect comes about. Most are never shown, so the path and the words wait for `faultBehind`. */
export interface Evidence {
  readonly row: number;
  readonly effect: number;
}

/** What came as paths, and not from a walk. */
interface GivenPaths {
  /** By effect, where it is the best evidence. */
  readonly faults: ((() => Fault) | undefined)[];
  readonly columns: Set<string | null>;
  readonly parents: Set<DatasetId>;
}

/** All that the changes do to each dataset, with the best evidence for each effect. There may be 100,000 rows. */
export class EffectTable {
  /** By row. */
  readonly datasets: DatasetId[] = [];
  readonly #entries: Int32Array;
  readonly #given = new Map<number, GivenPaths>();
  readonly #stale: Explained;
  readonly #altered: Explained;
  #rows: Map<DatasetId, number> | undefined;

  constructor(
    private readonly changes: readonly Change[],
    { faults, stale, alterations, altered }: Findings,
  ) {
    this.#stale = stale;
    this.#altered = altered;
    const most = faults.length + stale.walk.reached.length + alterations.length + altered.walk.reached.length;
    this.#entries = new Int32Array(most * ENTRY_SIZE);
    const finder = new RowFinder(this.datasets);
    for (const fault of faults) this.#addPath(finder, BREAKS, fault.path, () => fault);
    this.#addWalk(finder, BLOCKED, STALE_REACH, stale.walk);
    for (const { path, explain } of alterations) {
      const given = this.#addPath(finder, CHANGES, path, () => faultAt(path, explain));
      // The link's own end, and not a field or a guess behind it, is the column that the dataset shows.
      given?.columns.add(path.column === null ? null : (path.step?.to.column ?? null));
    }
    this.#addWalk(finder, CHANGES, ALTERED_REACH, altered.walk);
  }

  /** Of the best evidence for this effect, or `NEVER`. */
  costAt(row: number, effect: number): number {
    return this.#entries[row * ENTRY_SIZE + effect] ?? NEVER;
  }

  isCertain({ row, effect }: Evidence): boolean {
    return this.costAt(row, effect) < DOUBTFUL;
  }

  rowOf(dataset: DatasetId): number | undefined {
    this.#rows ??= new Map(this.datasets.map((each, row) => [each, row]));
    return this.#rows.get(dataset);
  }

  /** The columns that change, sorted, and whether the rows do. */
  contentsAt(row: number): { columns: string[]; rows: boolean } {
    const all = this.#columnsAt(row);
    const columns = all.filter((column) => column !== null).sort();
    return { columns, rows: columns.length < all.length };
  }

  /** Writes two hashes of `contentsAt`. */
  hashContents(row: number, into: Int32Array): void {
    const reach = this.#reachAt(row, ALTERED_REACH);
    const { reached } = this.#altered.walk;
    into[0] = reach < 0 ? 0 : reached.highHashAt(reach);
    into[1] = reach < 0 ? 0 : reached.lowHashAt(reach);
    if (this.#given.size === 0 || !this.#given.get(row)?.columns.size) return;
    const hashes = this.#columnsAt(row).map(columnHashes);
    into[0] = hashes.reduce((sum, [high]) => sum + high, 0);
    into[1] = hashes.reduce((sum, [, low]) => sum + low, 0);
  }

  /** The datasets through which it is reached. They may repeat. */
  addParents(row: number, into: IntList): void {
    const stale = this.#reachAt(row, STALE_REACH);
    const altered = this.#reachAt(row, ALTERED_REACH);
    if (stale >= 0) this.#stale.walk.reached.addParents(stale, into);
    if (altered >= 0) this.#altered.walk.reached.addParents(altered, into);
    if (this.#given.size > 0) for (const parent of this.#given.get(row)?.parents ?? []) into.push(parent);
  }

  /** The path and the words behind one effect. */
  faultBehind({ row, effect }: Evidence): Fault {
    const given = this.#given.get(row)?.faults[effect];
    if (given) return given();
    const [{ walk, explain }, field] =
      effect === BLOCKED ? [this.#stale, STALE_REACH] : [this.#altered, ALTERED_REACH];
    return faultAt(walk.pathTo(walk.reached.arrivalAt(this.#reachAt(row, field))), explain);
  }

  #reachAt(row: number, field: number): number {
    return this.#entries[row * ENTRY_SIZE + field] ?? -1;
  }

  #columnsAt(row: number): (string | null)[] {
    const reach = this.#reachAt(row, ALTERED_REACH);
    const walked = reach < 0 ? [] : this.#altered.walk.columnsAt(reach);
    const given = this.#given.get(row)?.columns;
    return given ? unique([...given, ...walked]) : walked;
  }

  #addPath(finder: RowFinder, effect: number, path: Path, fault: () => Fault): GivenPaths | undefined {
    const { dataset, step } = path;
    if (!step || (dataset === path.origin && !this.#countsAgainstItself(effect, path))) return undefined;
    const row = this.#rowFor(finder, dataset);
    const given = ensure(
      this.#given,
      row,
      (): GivenPaths => ({ faults: [], columns: new Set(), parents: new Set() }),
    );
    if (this.#improves(row, effect, costOf(path))) given.faults[effect] = fault;
    if (step.from.dataset !== dataset) given.parents.add(step.from.dataset);
    return given;
  }

  #addWalk(finder: RowFinder, effect: number, field: number, { reached }: Walk): void {
    const mayHavePaths = this.#given.size > 0;
    for (let reach = 0; reach < reached.length; reach++) {
      const row = this.#rowFor(finder, reached.datasetAt(reach));
      this.#entries[row * ENTRY_SIZE + field] = reach;
      const given =
        this.#improves(row, effect, reached.costAt(reach)) && mayHavePaths && this.#given.get(row);
      if (given) given.faults[effect] = undefined;
    }
  }

  #rowFor(finder: RowFinder, dataset: DatasetId): number {
    const known = finder.find(dataset);
    if (known >= 0) return known;
    const row = finder.add(dataset);
    for (let field = 0; field < ENTRY_SIZE; field++)
      this.#entries[row * ENTRY_SIZE + field] = field < STALE_REACH ? NEVER : -1;
    return row;
  }

  #improves(row: number, effect: number, cost: number): boolean {
    if (cost >= this.costAt(row, effect)) return false;
    this.#entries[row * ENTRY_SIZE + effect] = cost;
    return true;
  }

  /** A cycle leads back to the changed asset. That is news only if its job fails or another column changes. */
  #countsAgainstItself(effect: number, { dataset, column, certain, step }: Path): boolean {
    if (effect === BREAKS) return certain || step?.subtype !== "OPAQUE";
    if (column === null || step?.to.column === ANY_COLUMN) return false;
    return !this.changes.some(
      (change) =>
        change.dataset === dataset && change.kind !== "rows" && (change.column ?? column) === column,
    );
  }
}

function faultAt(path: Path, explain: Explain): Fault {
  return { path, reason: explain(path), at: path.step?.at };
}
