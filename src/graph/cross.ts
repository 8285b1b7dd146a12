import type { DerivationId } from "../model/graph.js";
import type { IntList } from "../model/knowledge/int-list.js";
import type { Chart } from "./chart.js";
import {
  CERTAIN,
  COST,
  DATASET,
  DOUBTFUL,
  END,
  FIRST,
  FLAG_BITS,
  FROM,
  HAS_GAPS,
  HASH_HIGH,
  HASH_LOW,
  LAST_PARENT,
  LAST_PLACE,
  MARK,
  NEVER,
  ORIGIN,
  PLACE,
  REACH_COST,
  REACH_DATASET,
  REACH_SIZE,
  REACH_STEP,
  REACH_VISIT,
  SHOWN,
  SHOWS_OTHER,
  STEP,
  SUM_HIGH,
  SUM_LOW,
  VISIT_SIZE,
  VISITED,
} from "./layout.js";
import type { Arrival, Reaches } from "./reaches.js";

/** All that the steps of one sweep read and write. */
export interface Walk {
  readonly chart: Chart;
  /** The walk's number, shifted as in a place's `MARK`. */
  readonly mark: number;
  readonly visits: IntList;
  readonly reached: Reaches;
  /** The doubtful visits that wait until all certain ones are made. Nothing, once they are. */
  waiting: IntList | undefined;
  /** The arrivals at a trail's own origin. */
  readonly returns: Arrival[];
  readonly doubtfulJobs: Set<DerivationId>;
  /** Any job may have gaps today that it had not when the chart was drawn. */
  readonly doubtsAll: boolean;
}

/**
 * Takes every step out of these visits, of which there are `stepCount`. A large impact spends more time here than
 * anywhere else, so it is one loop over arrays that have room beforehand.
 */
export function cross(walk: Walk, start: number, end: number, stepCount: number): void {
  const { chart, mark, reached, waiting, doubtsAll } = walk;
  const places = chart.places.data;
  const steps = chart.steps.data;
  const visits = walk.visits.reserve(stepCount * VISIT_SIZE);
  const rows = reached.rows.reserve(stepCount * REACH_SIZE);
  const chains = reached.chains.reserve(stepCount * 4);
  const slots = reached.slots.reserve(chart.datasetCount);
  let visitsEnd = walk.visits.length;
  let rowsEnd = reached.rows.length;
  let chainsEnd = reached.chains.length;

  for (let visit = start; visit < end; visit += VISIT_SIZE) {
    const place = visits[visit + PLACE] ?? 0;
    const origin = visits[visit + ORIGIN] ?? 0;
    const before = visits[visit + COST] ?? 0;
    const source = places[place + DATASET] ?? 0;
    // A place's steps come in runs: to one dataset, with the same flags.
    let runDataset = -1;
    let runFlags = -1;
    let row = -1;
    let cost = 0;
    for (let step = places[place + FIRST] ?? 0, last = places[place + END] ?? 0; step < last; step++) {
      const code = steps[step] ?? 0;
      const target = code >> FLAG_BITS;
      const dataset = places[target + DATASET] ?? 0;
      if (code & HAS_GAPS || doubtsAll) walk.doubtfulJobs.add(chart.jobs.at(step));
      if (dataset !== runDataset || (code & CERTAIN) !== runFlags) {
        runDataset = dataset;
        runFlags = code & CERTAIN;
        cost = (dataset === source ? before : before + 1) | (runFlags ? 0 : DOUBTFUL);
        row = dataset === origin ? -1 : (slots[dataset] ?? 0);
        if (row >= rowsEnd || (row >= 0 && rows[row + REACH_DATASET] !== dataset)) {
          row = slots[dataset] = rowsEnd;
          rowsEnd += REACH_SIZE;
          startReach(rows, row, dataset);
        }
        if (row >= 0) {
          const parent = rows[row + LAST_PARENT] ?? 0;
          if (dataset !== source && (parent < 0 || chains[parent] !== source)) {
            chains[chainsEnd] = source;
            chains[chainsEnd + 1] = parent;
            rows[row + LAST_PARENT] = chainsEnd;
            chainsEnd += 2;
          }
          if (cost < (rows[row + REACH_COST] ?? 0)) {
            rows[row + REACH_COST] = cost;
            rows[row + REACH_VISIT] = visit;
            rows[row + REACH_STEP] = step;
          }
        }
      }
      if (row < 0) walk.returns.push({ visit, step });
      else if (!(code & SHOWS_OTHER) && places[target + MARK] === (mark | SHOWN | VISITED)) continue;
      else {
        const shown = code & SHOWS_OTHER ? (chart.shown.get(step) ?? 0) : target;
        const marked = places[shown + MARK] ?? 0;
        if (marked < (mark | SHOWN)) {
          places[shown + MARK] = Math.max(marked, mark) | SHOWN;
          chains[chainsEnd] = shown;
          chains[chainsEnd + 1] = rows[row + LAST_PLACE] ?? 0;
          rows[row + LAST_PLACE] = chainsEnd;
          chainsEnd += 2;
          rows[row + SUM_HIGH] = (rows[row + SUM_HIGH] ?? 0) + (places[shown + HASH_HIGH] ?? 0);
          rows[row + SUM_LOW] = (rows[row + SUM_LOW] ?? 0) + (places[shown + HASH_LOW] ?? 0);
        }
      }
      const seen = Math.max(places[target + MARK] ?? 0, mark);
      if (seen & VISITED) continue;
      if (waiting && cost >= DOUBTFUL) addVisit(waiting, target, visit, step, cost, origin);
      else {
        places[target + MARK] = seen | VISITED;
        writeVisit(visits, visitsEnd, target, visit, step, cost, origin);
        visitsEnd += VISIT_SIZE;
      }
    }
  }
  walk.visits.length = visitsEnd;
  reached.rows.length = rowsEnd;
  reached.chains.length = chainsEnd;
}

export function addVisit(
  list: IntList,
  place: number,
  from: number,
  step: number,
  cost: number,
  origin: number,
): number {
  const at = list.extend(VISIT_SIZE);
  writeVisit(list.data, at, place, from, step, cost, origin);
  return at;
}

function writeVisit(
  visits: Int32Array,
  at: number,
  place: number,
  from: number,
  step: number,
  cost: number,
  origin: number,
): void {
  visits[at + PLACE] = place;
  visits[at + FROM] = from;
  visits[at + STEP] = step;
  visits[at + COST] = cost;
  visits[at + ORIGIN] = origin;
}

function startReach(rows: Int32Array, row: number, dataset: number): void {
  rows[row + REACH_DATASET] = dataset;
  rows[row + REACH_COST] = NEVER;
  rows[row + LAST_PARENT] = -1;
  rows[row + LAST_PLACE] = -1;
  rows[row + SUM_HIGH] = 0;
  rows[row + SUM_LOW] = 0;
}
