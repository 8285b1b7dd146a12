import type { DatasetId, DerivationId } from "../model/graph.js";
import { IntList } from "../model/knowledge/int-list.js";
import { type Chart, chartOf, type Terrain } from "./chart.js";
import { addVisit, cross, type Walk } from "./cross.js";
import {
  COST,
  DATASET,
  DOUBTFUL,
  END,
  FIRST,
  FROM,
  MARK,
  MARK_BITS,
  ORIGIN,
  PLACE,
  STEP,
  VISIT_SIZE,
  VISITED,
} from "./layout.js";
import { type Arrival, Reaches } from "./reaches.js";
import type { GraphReader } from "./reader.js";
import { costOf, extend, type Trail } from "./trail.js";

/** Room is set aside for every step before any is taken, so they are taken this many at a time. */
const STEPS_AT_ONCE = 4096;

interface Room {
  readonly visits: IntList;
  readonly reached: Reaches;
}

/** Kept so that each sweep need not allocate and grow its arrays again. */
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
  readonly #trails = new Map<number, Trail>();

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
    await this.reader.datasets.load(endsOf(legs.values()));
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

  /** Certain trails go first, so that a short doubtful path never hides a long certain one. */
  async #run(seeds: readonly Trail[], number: number): Promise<void> {
    const { chart, doubtfulJobs } = this;
    const { visits, reached } = this.#open();
    const waiting = new IntList();
    const [mark, doubtsAll] = [number << MARK_BITS, this.reader.amend !== undefined];
    const walk: Walk = { chart, mark, visits, reached, waiting, returns: [], doubtfulJobs, doubtsAll };
    for (const seed of seeds) this.#offerTrail(walk, seed);
    await this.#spread(walk, 0);
    const start = visits.length;
    walk.waiting = undefined;
    for (let at = 0; at < waiting.length; at += VISIT_SIZE) {
      const [from, step, cost] = [waiting.at(at + FROM), waiting.at(at + STEP), waiting.at(at + COST)];
      this.#offer(walk, waiting.at(at + PLACE), from, step, cost, waiting.at(at + ORIGIN));
    }
    await this.#spread(walk, start);
    if (walk.returns.length > 0)
      for (const trail of await this.trailsOf(walk.returns)) this.others.push(trail);
  }

  async #spread(walk: Walk, from: number): Promise<void> {
    const { chart, reader } = this;
    const { visits } = walk;
    for (let start = from, end = visits.length; start < end; start = end, end = visits.length) {
      for (
        let next = this.#crossKnown(walk, start, end);
        next < end;
        next = this.#crossKnown(walk, next, end)
      )
        await chart.survey(reader, this.#unsurveyed(next, end));
      const starred = chart.stars.size > 0 ? this.#starred(start, end) : [];
      if (starred.length === 0) continue;
      const stars = (await this.#trailsTo(starred)).filter(({ hop }) => hop);
      await reader.open(stars.map(({ dataset }) => dataset));
      for (const trail of (await chart.terrain.behindStars?.(reader, stars)) ?? [])
        this.#offerTrail(walk, trail);
    }
  }

  /** Leaves these visits in order, up to the first whose steps the chart lacks, and gives where it stopped. */
  #crossKnown(walk: Walk, from: number, end: number): number {
    const places = this.chart.places.data;
    let start = from;
    let stepCount = 0;
    let visit = from;
    for (; visit < end; visit += VISIT_SIZE) {
      const place = walk.visits.at(visit + PLACE);
      const first = places[place + FIRST] ?? 0;
      if (first < 0) break;
      if (stepCount > STEPS_AT_ONCE) {
        cross(walk, start, visit, stepCount);
        start = visit;
        stepCount = 0;
      }
      stepCount += (places[place + END] ?? 0) - first;
    }
    cross(walk, start, visit, stepCount);
    return visit;
  }

  #unsurveyed(start: number, end: number): number[] {
    const visits = this.#visits;
    const unknown: number[] = [];
    for (let visit = start; visit < end; visit += VISIT_SIZE) {
      const place = visits.at(visit + PLACE);
      if (this.chart.places.at(place + FIRST) < 0) unknown.push(place);
    }
    return unknown;
  }

  /** The visits that are at `*`. */
  #starred(start: number, end: number): number[] {
    const visits = this.#visits;
    const starred: number[] = [];
    for (let visit = start; visit < end; visit += VISIT_SIZE)
      if (this.chart.stars.has(visits.at(visit + PLACE))) starred.push(visit);
    return starred;
  }

  #offerTrail(walk: Walk, trail: Trail): void {
    const index = this.others.push(trail) - 1;
    this.#offer(walk, this.chart.placeOf(trail), -1, index, costOf(trail), trail.origin);
  }

  #offer(walk: Walk, place: number, from: number, step: number, cost: number, origin: number): void {
    const places = this.chart.places.data;
    const mark = Math.max(places[place + MARK] ?? 0, walk.mark);
    if (mark & VISITED) return;
    if (walk.waiting && cost >= DOUBTFUL) {
      addVisit(walk.waiting, place, from, step, cost, origin);
      return;
    }
    places[place + MARK] = mark | VISITED;
    const visit = addVisit(walk.visits, place, from, step, cost, origin);
    const own = from < 0 ? this.others[step] : undefined;
    if (own) this.#trails.set(visit, own);
  }
}

function* endsOf(legs: Iterable<Trail>): Generator<DatasetId> {
  for (const { dataset, origin } of legs) yield* [dataset, origin];
}
