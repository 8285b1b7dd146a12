import type { DatasetId, DerivationId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import { type Chart, chartOf, type Terrain } from "./chart.js";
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
  MARK,
  MARK_BITS,
  ORIGIN,
  PLACE,
  SHOWN,
  SHOWS_OTHER,
  STEP,
  VISIT_SIZE,
  VISITED,
} from "./layout.js";
import { type Arrival, Reaches } from "./reaches.js";
import type { GraphReader } from "./reader.js";
import { costOf, extend, type Trail } from "./trail.js";

interface Room {
  readonly visits: IntList;
  readonly reached: Reaches;
}

/** Fresh arrays cost more than the walk that fills them. */
const spareRooms = new WeakMap<Chart, Room>();

function newRoom(): Room {
  return { visits: new IntList(), reached: new Reaches() };
}

/** The walk of `spread`, over a chart: it meets the same trails in the same order, and builds none of them. */
export class Sweep {
  /** The arrivals that `reached` leaves out: the seeds, what stars stand for, and returns to the origin. */
  readonly others: Trail[] = [];
  /** At least the jobs on the way that have gaps. */
  readonly doubtfulJobs = new Set<DerivationId>();
  #room: Room | undefined;
  readonly #doubtful = new IntList();
  readonly #returns: Arrival[] = [];
  readonly #trails = new Map<number, Trail>();
  #mark = 0;

  private constructor(
    private readonly reader: GraphReader,
    private readonly chart: Chart,
  ) {
    this.#room = spareRooms.get(chart) ?? newRoom();
    spareRooms.delete(chart);
  }

  static async from(reader: GraphReader, terrain: Terrain, seeds: readonly Trail[]): Promise<Sweep> {
    const sweep = new Sweep(reader, chartOf(reader, terrain));
    if (seeds.length > 0) await sweep.chart.alone((number) => sweep.#run(seeds, number));
    return sweep;
  }

  get reached(): Reaches {
    return this.#open().reached;
  }

  /** Lets a later sweep use its room. Nothing may be asked of it after this. */
  close(): void {
    const room = this.#open();
    room.visits.length = 0;
    room.reached.clear();
    spareRooms.set(this.chart, room);
    this.#room = undefined;
  }

  /** Those that its steps enter, in no order. `null` is the rows. */
  columnsAt(reach: number): (string | null)[] {
    return this.reached.placesAt(reach).map((place) => this.chart.columnAt(place));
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

  #open(): Room {
    if (!this.#room) throw new Error("A sweep was used after it was closed.");
    return this.#room;
  }

  get #visits(): IntList {
    return this.#open().visits;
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
    for (const seed of seeds) this.#offerTrail(seed, true);
    await this.#spread(0, true);
    const start = this.#visits.length;
    const later = this.#doubtful;
    for (let at = 0; at < later.length; at += VISIT_SIZE) {
      const [from, step, cost] = [later.at(at + FROM), later.at(at + STEP), later.at(at + COST)];
      this.#offer(later.at(at + PLACE), from, step, cost, later.at(at + ORIGIN), false);
    }
    await this.#spread(start, false);
    for (const trail of await this.trailsOf(this.#returns)) this.others.push(trail);
  }

  async #spread(from: number, certainOnly: boolean): Promise<void> {
    const { chart, reader } = this;
    const visits = this.#visits;
    for (let start = from, end = visits.length; start < end; start = end, end = visits.length) {
      const unknown = this.#unsurveyed(start, end);
      if (unknown.length > 0) await chart.survey(reader, unknown);
      const starred = this.#cross(start, end, certainOnly);
      if (starred.length === 0) continue;
      const stars = (await this.#trailsTo(starred)).filter(({ hop }) => hop);
      await reader.open(stars.map(({ dataset }) => dataset));
      for (const trail of (await chart.terrain.behindStars?.(reader, stars)) ?? [])
        this.#offerTrail(trail, certainOnly);
    }
  }

  #unsurveyed(start: number, end: number): number[] {
    const visits = this.#visits;
    const { places } = this.chart;
    const unknown: number[] = [];
    for (let visit = start; visit < end; visit += VISIT_SIZE) {
      const place = visits.at(visit + PLACE);
      if (places.at(place + FIRST) < 0) unknown.push(place);
    }
    return unknown;
  }

  /** Takes every step out of these visits, and gives those that are at `*`. */
  #cross(start: number, end: number, certainOnly: boolean): number[] {
    const { chart } = this;
    const places = chart.places.data;
    const steps = chart.steps.data;
    const { visits, reached } = this.#open();
    const starred: number[] = [];
    const mark = this.#mark;
    // A job may then have gaps today that it had not when the chart was drawn.
    const isAmended = this.reader.amend !== undefined;
    const hasStars = chart.stars.size > 0;
    for (let visit = start; visit < end; visit += VISIT_SIZE) {
      const place = visits.at(visit + PLACE);
      const source = places[place + DATASET] ?? 0;
      const origin = visits.at(visit + ORIGIN);
      const before = visits.at(visit + COST);
      if (hasStars && chart.stars.has(place)) starred.push(visit);
      let entered = -1;
      let row = 0;
      for (let step = places[place + FIRST] ?? 0, last = places[place + END] ?? 0; step < last; step++) {
        const code = steps[step] ?? 0;
        const target = code >> FLAG_BITS;
        const dataset = places[target + DATASET] ?? 0;
        const cost = (dataset === source ? before : before + 1) | (code & CERTAIN ? 0 : DOUBTFUL);
        if (code & HAS_GAPS || isAmended) this.doubtfulJobs.add(chart.jobs.at(step));
        if (dataset === origin) this.#returns.push({ visit, step });
        else {
          if (dataset !== entered) row = reached.enter(dataset, source);
          entered = dataset;
          reached.arrive(row, cost, visit, step);
          const shown = code & SHOWS_OTHER ? (chart.shown.get(step) ?? 0) : target;
          const marked = places[shown + MARK] ?? 0;
          if (marked < (mark | SHOWN)) {
            places[shown + MARK] = Math.max(marked, mark) | SHOWN;
            reached.show(row, shown, places[shown + HASH_HIGH] ?? 0, places[shown + HASH_LOW] ?? 0);
          }
        }
        const seen = places[target + MARK] ?? 0;
        if (seen < mark || !(seen & VISITED)) this.#offer(target, visit, step, cost, origin, certainOnly);
      }
    }
    return starred;
  }

  #offerTrail(trail: Trail, certainOnly: boolean): void {
    const index = this.others.push(trail) - 1;
    this.#offer(this.chart.placeOf(trail), -1, index, costOf(trail), trail.origin, certainOnly);
  }

  /** Certain trails go first, so that a short doubtful path never hides a long certain one. */
  #offer(
    place: number,
    from: number,
    step: number,
    cost: number,
    origin: number,
    certainOnly: boolean,
  ): void {
    const places = this.chart.places.data;
    const mark = Math.max(places[place + MARK] ?? 0, this.#mark);
    if (mark & VISITED) return;
    const waits = certainOnly && cost >= DOUBTFUL;
    if (!waits) places[place + MARK] = mark | VISITED;
    const list = waits ? this.#doubtful : this.#visits;
    const at = list.extend(VISIT_SIZE);
    const { data } = list;
    data[at + PLACE] = place;
    data[at + FROM] = from;
    data[at + STEP] = step;
    data[at + COST] = cost;
    data[at + ORIGIN] = origin;
    const own = from < 0 && !waits ? this.others[step] : undefined;
    if (own) this.#trails.set(at, own);
  }
}
