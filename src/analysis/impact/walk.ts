import { crossingsOf } from "../../graph/crossings.js";
import { lastPart } from "../../graph/names.js";
import type { GraphReader } from "../../graph/reader.js";
import { waitingFor } from "../../graph/tables.js";
import { derivationsOn, isBetter, startAt, type Trail } from "../../graph/trail.js";
import { startEverywhere, valuesDownstream } from "../../graph/values.js";
import { assertNever } from "../../model/errors.js";
import type { DatasetId, DerivationId, DerivationRecord } from "../../model/graph.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { Fault } from "./faults.js";
import { carry, ignoresNames, type Loss } from "./losses.js";
import type { Damage } from "./readers.js";
import { type Settlement, settle } from "./settle.js";
import type { CertainEffect, Change } from "./types.js";

/** All that the changes do to one dataset. */
export interface Consequence {
  readonly dataset: DatasetId;
  /** The best evidence for each effect. */
  readonly effects: Partial<Record<CertainEffect, Fault>>;
  readonly columns: Set<string>;
  rows: boolean;
  /** The datasets through which it is reached. */
  readonly parents: Set<DatasetId>;
}

export interface Consequences {
  readonly consumers: readonly Consequence[];
  /** The jobs on the walked paths. */
  readonly derivations: ReadonlySet<DerivationId>;
  readonly damage: Damage;
}

/** What is already known to follow from the changes, from reading the new code. The walk goes on from these. */
export interface Premises {
  readonly faults: readonly { readonly job: DerivationRecord; readonly fault: Fault }[];
  readonly altered: readonly Trail[];
  /** The columns that stars have lost, which the new code's graph no longer shows. */
  readonly losses: readonly Loss[];
}

/** What a set of changes, made together, does downstream. */
export async function consequencesOf(
  reader: GraphReader,
  changes: readonly Change[],
  premises: Premises = { faults: [], altered: [], losses: [] },
): Promise<Consequences> {
  await reader.open(changes.map((change) => change.dataset));
  const seeds = seedsOf(reader, changes);
  const settlement = await settle(
    reader,
    [...seeds.losses, ...premises.losses],
    seeds.removed,
    premises.faults,
  );
  const faults = [...settlement.faults.values()];
  const broken = faults.map((fault) => fault.trail);
  await reader.derivations.load([...settlement.faults.keys()]);
  // A BI model holds no data of its own, so it leaves nobody stale.
  const stopped = [...settlement.faults].flatMap(([job, { trail }]) =>
    reader.derivation(job).traits.fieldwise ? [] : [trail],
  );
  const stale = await waitingFor(reader, [...seeds.late, ...stopped]);
  const altered = await valuesDownstream(reader, [
    ...seeds.values,
    ...premises.altered,
    ...alteredByLosses(reader, settlement),
  ]);

  const ledger = new Ledger(changes);
  const nameBefore = (trail: Trail): string =>
    lastPart(reader.dataset((trail.previous ?? trail).dataset).name);
  for (const fault of faults) ledger.record("breaks", fault.trail, () => fault.reason, fault);
  const holdUps = new Map<Trail | undefined, { dataset: DatasetId; state: string }>();
  for (const trail of seeds.late) holdUps.set(trail, { dataset: trail.dataset, state: "is late" });
  for (const trail of broken)
    holdUps.set(trail, { dataset: trail.dataset, state: trail.certain ? "breaks" : "may break" });
  for (const trail of stale) {
    const holdUp = holdUps.get(trail.previous);
    if (!holdUp) throw new Error("A stale dataset waits for nothing.");
    holdUps.set(trail, holdUp);
    const root = lastPart(reader.dataset(holdUp.dataset).name);
    const through = holdUp.dataset === trail.previous?.dataset ? "" : `${nameBefore(trail)}, and so for `;
    ledger.record("blocked", trail, () => `waits for ${through}${root}, which ${holdUp.state}`);
  }
  for (const loss of settlement.losses) ledger.alter(loss, () => LOSS_REASONS[loss.kind](loss.column));
  for (const trail of altered) ledger.alter(trail, () => explainValues(trail, nameBefore(trail)));
  return {
    consumers: ledger.consumers(),
    derivations: derivationsOn([...broken, ...stale, ...settlement.losses, ...altered]),
    damage: {
      losses: [...seeds.losses, ...premises.losses, ...settlement.losses],
      removed: seeds.removed.map((dataset) => startAt({ dataset, column: null })),
      stale: [...seeds.late, ...stopped, ...stale],
      altered: [...seeds.values, ...premises.altered, ...altered],
    },
  };
}

interface Seeds {
  values: Trail[];
  losses: Loss[];
  removed: DatasetId[];
  late: Trail[];
}

function seedsOf(reader: GraphReader, changes: readonly Change[]): Seeds {
  const seeds: Seeds = { values: [], losses: [], removed: [], late: [] };
  for (const { dataset, column, kind } of changes) {
    const rows = startAt({ dataset, column: null });
    const trails = column === null ? startEverywhere(reader, dataset) : [startAt({ dataset, column })];
    switch (kind) {
      case "late":
        seeds.late.push(rows);
        break;
      case "rows":
        seeds.values.push(rows);
        break;
      case "values":
        seeds.values.push(...trails);
        break;
      case "type":
        seeds.values.push(...trails);
        for (const trail of trails) {
          if (trail.column !== null) seeds.losses.push({ ...trail, column: trail.column, kind });
        }
        break;
      case "drop":
      case "rename":
        if (column === null) {
          seeds.removed.push(dataset);
          seeds.values.push(...trails);
        } else seeds.losses.push({ ...startAt({ dataset, column }), column, kind });
        break;
      default:
        assertNever(kind);
    }
  }
  return seeds;
}

/** Where a dropped or renamed column feeds something else. Past a broken job, this only fills `columns`. */
function alteredByLosses(reader: GraphReader, { losses, faults }: Settlement): Trail[] {
  return losses
    .filter((loss) => loss.kind !== "type")
    .flatMap((loss) => {
      const crossings = crossingsOf(reader, loss, "downstream").filter(({ link }) => !link.inert);
      // Once a job has made a value of the name, its DISTINCT or its sort may be over that value.
      const seeingNames = new Set(
        crossings.flatMap(({ link }) => (ignoresNames(link) ? [] : link.derivation)),
      );
      return crossings.flatMap((crossing) => {
        const { link, trail } = crossing;
        if (faults.get(link.derivation)?.trail.certain) return [trail];
        if (carry(loss, crossing)) return [];
        if (loss.kind === "drop" || seeingNames.has(link.derivation)) return [trail];
        return faults.has(link.derivation) ? [{ ...trail, certain: false }] : [];
      });
    });
}

const LOSS_REASONS: Record<Loss["kind"], (column: string) => string> = {
  drop: (column) => `loses ${column}, which it passes on without naming it`,
  rename: (column) => `passes ${column} on under its new name`,
  type: (column) => `the type of ${column} follows its source`,
};

function explainValues({ hop }: Trail, table: string): string {
  if (!hop || hop.subtype === "OPAQUE") return `reads ${table}; which columns is unknown`;
  const { column } = hop.from;
  const source = column === null ? `the rows of ${table}` : `${table}.${column}`;
  const verbs: Record<typeof hop.subtype, string> = {
    IDENTITY: "copies",
    TRANSFORMATION: "computes from",
    AGGREGATION: "aggregates",
    JOIN: "joins on",
    FILTER: "filters on",
    GROUP_BY: "groups by",
    SORT: "sorts by",
    WINDOW: "has a window over",
    CONDITIONAL: "has a condition on",
    ROWS: "depends on",
  };
  return `${verbs[hop.subtype]} ${source}`;
}

class Ledger {
  readonly #entries = new Map<DatasetId, Consequence>();

  constructor(private readonly changes: readonly Change[]) {}

  consumers(): Consequence[] {
    return [...this.#entries.values()];
  }

  record(effect: CertainEffect, trail: Trail, reason: () => string, fault?: Fault): Consequence | undefined {
    if (!trail.hop || (trail.dataset === trail.origin && !this.#countsAgainstItself(effect, trail)))
      return undefined;
    const { dataset } = trail;
    let entry = this.#entries.get(dataset);
    if (!entry) {
      entry = { dataset, effects: {}, columns: new Set(), rows: false, parents: new Set() };
      this.#entries.set(dataset, entry);
    }
    if (trail.hop.from.dataset !== dataset) entry.parents.add(trail.hop.from.dataset);
    if (isBetter(trail, entry.effects[effect]?.trail)) {
      entry.effects[effect] = fault ?? { trail, reason: reason(), at: trail.hop.at };
    }
    return entry;
  }

  alter(trail: Trail, reason: () => string): void {
    const entry = this.record("changes", trail, reason);
    if (!entry || !trail.hop) return;
    // The link's own end, and not a field or a guess behind it, is the column that the dataset shows.
    const { column } = trail.hop.to;
    if (column === null || trail.column === null) entry.rows = true;
    else entry.columns.add(column);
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
