import type { DatasetId, DerivationId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import {
  CERTAIN,
  type Chart,
  chartOf,
  DATASET,
  END,
  FIRST,
  FLAG_BITS,
  HAS_GAPS,
  MARK,
  PLACE_SIZE,
  SHOWS_OTHER,
  type Terrain,
} from "./chart.js";
import type { GraphReader } from "./reader.js";
import { extend, type Trail } from "./trail.js";

/** A step out of a visit. Its trail is built only when it is asked for. */
export interface Arrival {
  visit: number;
  step: number;
}

/** All that a walk's steps bring to one dataset, and the best of them. */
export interface Reach extends Arrival {
  readonly sweep: Sweep;
  readonly dataset: DatasetId;
  certain: boolean;
  depth: number;
  /** Sorted. */
  columns: readonly string[];
  rows: boolean;
  readonly parents: DatasetId[];
}

/** A visit is six integers. One with a negative `FROM` has a trail of its own, and `STEP` tells which. */
const PLACE = 0,
  FROM = 1,
  STEP = 2,
  DEPTH = 3,
  IS_CERTAIN = 4,
  ORIGIN = 5,
  VISIT_SIZE = 6;
const VISITED = 1,
  SHOWN = 2,
  MARK_BITS = 2;

const NO_COLUMNS: readonly string[] = [];

/** The walk of `spread`, over a chart: it meets the same trails in the same order, and builds none of them. */
export class Sweep {
  readonly reached: Reach[] = [];
  /** The arrivals that `reached` leaves out: the seeds, what stars stand for, and returns to the origin. */
  readonly others: Trail[] = [];
  /** At least the jobs on the way that have gaps. */
  readonly doubtfulJobs = new Set<DerivationId>();
  #visits = new IntList();
  readonly #doubtful = new IntList();
  readonly #returns: Arrival[] = [];
  readonly #trails = new Map<number, Trail>();
  #mark = 0;

  private constructor(
    private readonly reader: GraphReader,
    private readonly chart: Chart,
  ) {}

  static async from(reader: GraphReader, terrain: Terrain, seeds: readonly Trail[]): Promise<Sweep> {
    const sweep = new Sweep(reader, chartOf(reader, terrain));
    if (seeds.length > 0) await sweep.chart.alone((number) => sweep.#run(seeds, number));
    return sweep;
  }

  /** The reader then has the records of the datasets on them. */
  async trailsOf(arrivals: readonly Arrival[]): Promise<Trail[]> {
    const visits = this.#visits;
    const steps = new Map<number, number>();
    const met = new Set<number>();
    for (let { visit, step } of arrivals) {
      for (let isNew = true; isNew && visit >= 0; visit = visits.at(visit + FROM)) {
        steps.set(step, visits.at(visit + PLACE));
        step = visits.at(visit + STEP);
        isNew = !this.#trails.has(visit) && !met.has(visit);
        met.add(visit);
      }
    }
    const legs = await this.chart.legsOf(this.reader, steps);
    await this.reader.datasets.load([...legs.values()].flatMap(({ dataset, origin }) => [dataset, origin]));
    const across = (from: Trail | undefined, step: number): Trail => {
      const leg = legs.get(step);
      if (!from || !leg?.hop) throw new Error("A step leads from nowhere.");
      return extend(from, leg.hop, leg, leg.certain);
    };
    return arrivals.map(({ visit, step }) => {
      const unbuilt: number[] = [];
      for (let each = visit; !this.#trails.has(each); each = visits.at(each + FROM)) unbuilt.push(each);
      for (const each of unbuilt.reverse())
        this.#trails.set(each, across(this.#trails.get(visits.at(each + FROM)), visits.at(each + STEP)));
      return across(this.#trails.get(visit), step);
    });
  }

  /** The first trail to each place in these datasets. */
  trailsIn(datasets: ReadonlySet<DatasetId>): Promise<Trail[]> {
    const chosen: number[] = [];
    for (let visit = 0; visit < this.#visits.length; visit += VISIT_SIZE) {
      if (datasets.has(this.chart.places.at(this.#visits.at(visit + PLACE) + DATASET))) chosen.push(visit);
    }
    return this.#trailsTo(chosen);
  }

  async #trailsTo(chosen: readonly number[]): Promise<Trail[]> {
    const visits = this.#visits;
    const due = chosen.filter((visit) => !this.#trails.has(visit));
    const trails = await this.trailsOf(
      due.map((visit) => ({ visit: visits.at(visit + FROM), step: visits.at(visit + STEP) })),
    );
    for (const [index, trail] of trails.entries()) this.#trails.set(due[index] ?? -1, trail);
    return chosen.flatMap((visit) => this.#trails.get(visit) ?? []);
  }

  async #run(seeds: readonly Trail[], number: number): Promise<void> {
    this.#mark = number << MARK_BITS;
    this.#visits = this.chart.visits;
    this.#visits.length = 0;
    for (const seed of seeds) this.#offerTrail(seed, true);
    await this.#spread(0, true);
    const start = this.#visits.length;
    const later = this.#doubtful;
    for (let at = 0; at < later.length; at += VISIT_SIZE) {
      const [from, step, depth] = [later.at(at + FROM), later.at(at + STEP), later.at(at + DEPTH)];
      this.#offer(later.at(at + PLACE), from, step, depth, 0, later.at(at + ORIGIN), false);
    }
    await this.#spread(start, false);
    this.#visits = this.#visits.take();
    this.#listColumns();
    for (const trail of await this.trailsOf(this.#returns)) this.others.push(trail);
  }

  async #spread(from: number, certainOnly: boolean): Promise<void> {
    const { chart, reader } = this;
    const visits = this.#visits;
    for (let start = from, end = visits.length; start < end; start = end, end = visits.length) {
      const unknown: number[] = [];
      for (let visit = start; visit < end; visit += VISIT_SIZE) {
        const place = visits.at(visit + PLACE);
        if (chart.places.at(place + FIRST) < 0) unknown.push(place);
      }
      if (unknown.length > 0) await chart.survey(reader, unknown);
      const starred = this.#cross(start, end, certainOnly);
      if (starred.length === 0) continue;
      const stars = (await this.#trailsTo(starred)).filter(({ hop }) => hop);
      await reader.open(stars.map(({ dataset }) => dataset));
      for (const trail of (await chart.terrain.behindStars?.(reader, stars)) ?? [])
        this.#offerTrail(trail, certainOnly);
    }
  }

  /** Takes every step out of these visits, and gives those that are at `*`. */
  #cross(start: number, end: number, certainOnly: boolean): number[] {
    const { chart } = this;
    const places = chart.places.data;
    const steps = chart.steps.data;
    const visits = this.#visits;
    const starred: number[] = [];
    const mark = this.#mark;
    // A job may then have gaps today that it had not when the chart was drawn.
    const isAmended = this.reader.amend !== undefined;
    const hasStars = chart.stars.size > 0;
    for (let visit = start; visit < end; visit += VISIT_SIZE) {
      const place = visits.at(visit + PLACE);
      const source = places[place + DATASET] ?? 0;
      const origin = visits.at(visit + ORIGIN);
      const wasCertain = visits.at(visit + IS_CERTAIN);
      const before = visits.at(visit + DEPTH);
      if (hasStars && chart.stars.has(place)) starred.push(visit);
      let reach: Reach | undefined;
      for (let step = places[place + FIRST] ?? 0, last = places[place + END] ?? 0; step < last; step++) {
        const code = steps[step] ?? 0;
        const target = (code >> FLAG_BITS) * PLACE_SIZE;
        const dataset = places[target + DATASET] ?? 0;
        const certain = wasCertain & code & CERTAIN;
        const depth = dataset === source ? before : before + 1;
        if (code & HAS_GAPS || isAmended) this.doubtfulJobs.add(chart.jobs.at(step));
        if (dataset === origin) this.#returns.push({ visit, step });
        else {
          if (reach?.dataset !== dataset) reach = this.#reachAt(dataset, source);
          if (reach.certain === (certain === 1) ? depth < reach.depth : certain === 1) {
            reach.certain = certain === 1;
            reach.depth = depth;
            reach.visit = visit;
            reach.step = step;
          }
          const shown = (code & SHOWS_OTHER ? (chart.shown.get(step) ?? 0) : target) + MARK;
          places[shown] = Math.max(places[shown] ?? 0, mark) | SHOWN;
        }
        const seen = places[target + MARK] ?? 0;
        if (seen < mark || !(seen & VISITED))
          this.#offer(target, visit, step, depth, certain, origin, certainOnly);
      }
    }
    return starred;
  }

  #reachAt(dataset: DatasetId, source: DatasetId): Reach {
    // A slot may be left from another walk, in which case it points at some other dataset or at none.
    const slots = this.chart.slots.data;
    const slot = slots[dataset] ?? 0;
    let reach = slot < this.reached.length ? this.reached[slot] : undefined;
    if (reach?.dataset !== dataset) {
      reach = {
        sweep: this,
        dataset,
        certain: false,
        depth: 2 ** 29,
        visit: 0,
        step: 0,
        columns: NO_COLUMNS,
        rows: false,
        parents: dataset === source ? [] : [source],
      };
      slots[dataset] = this.reached.push(reach) - 1;
    } else if (dataset !== source) {
      const { parents } = reach;
      let index = parents.length - 1;
      while (index >= 0 && parents[index] !== source) index--;
      if (index < 0) parents.push(source);
    }
    return reach;
  }

  #offerTrail(trail: Trail, certainOnly: boolean): void {
    const { depth, certain, origin } = trail;
    const index = this.others.push(trail) - 1;
    this.#offer(this.chart.placeOf(trail), -1, index, depth, certain ? 1 : 0, origin, certainOnly);
  }

  /** Certain trails go first, so that a short doubtful path never hides a long certain one. */
  #offer(
    place: number,
    from: number,
    step: number,
    depth: number,
    certain: number,
    origin: number,
    certainOnly: boolean,
  ): void {
    const places = this.chart.places.data;
    const mark = Math.max(places[place + MARK] ?? 0, this.#mark);
    if (mark & VISITED) return;
    const waits = certainOnly && certain === 0;
    if (!waits) places[place + MARK] = mark | VISITED;
    const list = waits ? this.#doubtful : this.#visits;
    const at = list.extend(VISIT_SIZE);
    const { data } = list;
    data[at + PLACE] = place;
    data[at + FROM] = from;
    data[at + STEP] = step;
    data[at + DEPTH] = depth;
    data[at + IS_CERTAIN] = certain;
    data[at + ORIGIN] = origin;
    const own = from < 0 && !waits ? this.others[step] : undefined;
    if (own) this.#trails.set(at, own);
  }

  #listColumns(): void {
    const { chart } = this;
    const places = chart.places.data;
    const wanted = this.#mark | SHOWN | VISITED;
    const columns: string[] = [];
    for (const reach of this.reached) {
      const sorted = chart.placesIn(reach.dataset);
      let count = 0;
      for (let index = 0; index < sorted.length; index += 2) {
        if (((places[(sorted[index] as number) + MARK] ?? 0) | VISITED) !== wanted) continue;
        const column = sorted[index + 1] as string | null;
        if (column === null) reach.rows = true;
        else columns[count++] = column;
      }
      if (count > 0) reach.columns = columns.slice(0, count);
    }
  }
}
