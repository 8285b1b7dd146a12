import { crossingsOf } from "../../graph/crossings.js";
import { lastPart } from "../../graph/names.js";
import type { GraphReader } from "../../graph/reader.js";
import { Sweep } from "../../graph/sweep.js";
import { WAITS } from "../../graph/tables.js";
import { derivationsOn, startAt, type Trail } from "../../graph/trail.js";
import { startEverywhere, VALUES } from "../../graph/values.js";
import { assertNever } from "../../model/errors.js";
import type { DatasetId, DerivationId, DerivationRecord } from "../../model/graph.js";
import type { Fault } from "./faults.js";
import { Ledger } from "./ledger.js";
import { carry, ignoresNames, type Loss } from "./losses.js";
import type { Damaged } from "./readers.js";
import { type Settlement, settle } from "./settle.js";
import type { Change } from "./types.js";

export interface Consequences {
  /** At least the jobs on the walked paths that have gaps. */
  readonly derivations: ReadonlySet<DerivationId>;
  readonly damage: Damaged;
  readonly ledger: Ledger;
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
  const stale = await Sweep.from(reader, WAITS, [...seeds.late, ...stopped]);
  const altered = await Sweep.from(reader, VALUES, [
    ...seeds.values,
    ...premises.altered,
    ...alteredByLosses(reader, settlement),
  ]);

  const nameOf = ({ dataset }: Trail): string => lastPart(reader.dataset(dataset).name);
  const nameBefore = (trail: Trail): string => nameOf(trail.previous ?? trail);
  const holdUps = new Map<Trail, string>(seeds.late.map((trail) => [trail, "is late"]));
  for (const trail of broken) holdUps.set(trail, trail.certain ? "breaks" : "may break");
  const explainWait = (trail: Trail): string => {
    let root = trail;
    while (!holdUps.has(root) && root.previous) root = root.previous;
    const through = root.dataset === trail.previous?.dataset ? "" : `${nameBefore(trail)}, and so for `;
    return `waits for ${through}${nameOf(root)}, which ${holdUps.get(root)}`;
  };
  const explainChange = (trail: Trail): string => explainValues(trail, nameBefore(trail));

  const ledger = new Ledger(changes, {
    faults,
    stale: { sweep: stale, explain: explainWait },
    alterations: [
      ...settlement.losses.map((loss) => ({
        trail: loss,
        explain: () => LOSS_REASONS[loss.kind](loss.column),
      })),
      ...altered.others.map((trail) => ({ trail, explain: explainChange })),
    ],
    altered: { sweep: altered, explain: explainChange },
  });

  const losses = [...seeds.losses, ...premises.losses, ...settlement.losses];
  const removed = seeds.removed.map((dataset) => startAt({ dataset, column: null }));
  const hurt = [...losses, ...removed, ...stale.others, ...altered.others];
  return {
    ledger,
    derivations: new Set([
      ...derivationsOn([...broken, ...stale.others, ...settlement.losses, ...altered.others]),
      ...stale.doubtfulJobs,
      ...altered.doubtfulJobs,
    ]),
    damage: {
      datasets: ledger.datasets.concat(hurt.map(({ dataset }) => dataset)),
      within: async (datasets) => ({
        ...{ losses, removed },
        ...{ stale: await stale.trailsIn(datasets), altered: await altered.trailsIn(datasets) },
      }),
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
