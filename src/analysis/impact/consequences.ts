import { crossingsOf } from "../../graph/crossings.js";
import type { LineageGraph } from "../../graph/graph.js";
import { lastPart } from "../../graph/names.js";
import { derivationsOn, type Path, startAt } from "../../graph/path.js";
import { waitingDownstream } from "../../graph/tables.js";
import { startEverywhere, valuesDownstream } from "../../graph/values.js";
import { walk } from "../../graph/walk.js";
import { assertNever } from "../../model/errors.js";
import type { DatasetId, DerivationId, DerivationRecord } from "../../model/graph.js";
import { type Breakage, simulateBreakage } from "./breakage.js";
import { EffectTable } from "./effects.js";
import type { Fault } from "./faults.js";
import { carry, ignoresNames, type Loss } from "./losses.js";
import type { Damaged } from "./readers.js";
import type { Change } from "./types.js";

export interface Consequences {
  /** At least the jobs on the walked paths that have gaps. */
  readonly derivations: ReadonlySet<DerivationId>;
  readonly damage: Damaged;
  readonly effects: EffectTable;
}

/** What is already known to follow from the changes, from reading the new code. The walk goes on from these. */
export interface KnownEffects {
  readonly faults: readonly { readonly job: DerivationRecord; readonly fault: Fault }[];
  readonly altered: readonly Path[];
  /** The columns that stars have lost, which the new code's graph no longer shows. */
  readonly losses: readonly Loss[];
}

/** What a set of changes, made together, does downstream. */
export function consequencesOf(
  graph: LineageGraph,
  changes: readonly Change[],
  knownEffects: KnownEffects = { faults: [], altered: [], losses: [] },
): Consequences {
  const seeds = seedsOf(graph, changes);
  const breakage = simulateBreakage(
    graph,
    [...seeds.losses, ...knownEffects.losses],
    seeds.removed,
    knownEffects.faults,
  );
  const faults = [...breakage.faults.values()];
  const broken = faults.map((fault) => fault.path);
  // A BI model holds no data of its own, so it leaves nobody stale.
  const stopped = [...breakage.faults].flatMap(([job, { path }]) =>
    graph.derivation(job).traits.fieldwise ? [] : [path],
  );
  const stale = walk(graph, [...seeds.late, ...stopped], waitingDownstream(graph));
  const altering = [...seeds.values, ...knownEffects.altered, ...alteredByLosses(graph, breakage)];
  const altered = walk(graph, altering, valuesDownstream(graph));

  const nameOf = ({ dataset }: Path): string => lastPart(graph.dataset(dataset).name);
  const nameBefore = (path: Path): string => nameOf(path.previous ?? path);
  const holdUps = new Map<Path, string>(seeds.late.map((path) => [path, "is late"]));
  for (const path of broken) holdUps.set(path, path.certain ? "breaks" : "may break");
  const explainWait = (path: Path): string => {
    let root = path;
    while (!holdUps.has(root) && root.previous) root = root.previous;
    const through = root.dataset === path.previous?.dataset ? "" : `${nameBefore(path)}, and so for `;
    return `waits for ${through}${nameOf(root)}, which ${holdUps.get(root)}`;
  };
  const explainChange = (path: Path): string => explainValues(path, nameBefore(path));

  const effects = new EffectTable(changes, {
    faults,
    stale: { walk: stale, explain: explainWait },
    alterations: [
      ...breakage.losses.map((loss) => ({
        path: loss,
        explain: () => LOSS_REASONS[loss.kind](loss.column),
      })),
      ...altered.others.map((path) => ({ path, explain: explainChange })),
    ],
    altered: { walk: altered, explain: explainChange },
  });

  const losses = [...seeds.losses, ...knownEffects.losses, ...breakage.losses];
  const removed = seeds.removed.map((dataset) => startAt({ dataset, column: null }));
  const hurt = [...losses, ...removed, ...stale.others, ...altered.others];
  return {
    effects,
    derivations: new Set([
      ...derivationsOn([...broken, ...stale.others, ...breakage.losses, ...altered.others]),
      ...stale.jobsWithGaps,
      ...altered.jobsWithGaps,
    ]),
    damage: {
      datasets: effects.datasets.concat(hurt.map(({ dataset }) => dataset)),
      within: (isWanted) => ({
        losses,
        removed,
        stale: stale.visitsIn(isWanted),
        altered: altered.visitsIn(isWanted),
      }),
    },
  };
}

interface Seeds {
  values: Path[];
  losses: Loss[];
  removed: DatasetId[];
  late: Path[];
}

function seedsOf(graph: LineageGraph, changes: readonly Change[]): Seeds {
  const seeds: Seeds = { values: [], losses: [], removed: [], late: [] };
  for (const { dataset, column, kind } of changes) {
    const rows = startAt({ dataset, column: null });
    const paths = column === null ? startEverywhere(graph, dataset) : [startAt({ dataset, column })];
    switch (kind) {
      case "late":
        seeds.late.push(rows);
        break;
      case "rows":
        seeds.values.push(rows);
        break;
      case "values":
        seeds.values.push(...paths);
        break;
      case "type":
        seeds.values.push(...paths);
        for (const path of paths) {
          if (path.column !== null) seeds.losses.push({ ...path, column: path.column, kind });
        }
        break;
      case "drop":
      case "rename":
        if (column === null) {
          seeds.removed.push(dataset);
          seeds.values.push(...paths);
        } else seeds.losses.push({ ...startAt({ dataset, column }), column, kind });
        break;
      default:
        assertNever(kind);
    }
  }
  return seeds;
}

/** Where a dropped or renamed column feeds something else. Past a broken job, this only fills `columns`. */
function alteredByLosses(graph: LineageGraph, { losses, faults }: Breakage): Path[] {
  return losses
    .filter((loss) => loss.kind !== "type")
    .flatMap((loss) => {
      const crossings = crossingsOf(graph, loss, "downstream").filter(({ link }) => !link.inert);
      // Once a job has made a value of the name, its DISTINCT or its sort may be over that value.
      const seeingNames = new Set(
        crossings.flatMap(({ link }) => (ignoresNames(link) ? [] : link.derivation)),
      );
      return crossings.flatMap((crossing) => {
        const { link, path } = crossing;
        if (faults.get(link.derivation)?.path.certain) return [path];
        if (carry(loss, crossing)) return [];
        if (loss.kind === "drop" || seeingNames.has(link.derivation)) return [path];
        return faults.has(link.derivation) ? [{ ...path, certain: false }] : [];
      });
    });
}

const LOSS_REASONS: Record<Loss["kind"], (column: string) => string> = {
  drop: (column) => `loses ${column}, which it passes on without naming it`,
  rename: (column) => `passes ${column} on under its new name`,
  type: (column) => `the type of ${column} follows its source`,
};

function explainValues({ step }: Path, table: string): string {
  if (!step || step.subtype === "OPAQUE") return `reads ${table}; which columns is unknown`;
  const { column } = step.from;
  const source = column === null ? `the rows of ${table}` : `${table}.${column}`;
  const verbs: Record<typeof step.subtype, string> = {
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
  return `${verbs[step.subtype]} ${source}`;
}
