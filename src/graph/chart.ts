import type { DatasetId } from "../model/graph.js";
import { ensure, groupBy } from "../model/knowledge/collections.js";
import { columnHashes } from "../model/knowledge/fingerprint.js";
import { IntList } from "../model/knowledge/int-list.js";
import { ANY_COLUMN } from "../model/lineage.js";
import { isLasting, type Keepsake, keepsakesOf } from "./keepsakes.js";
import {
  CERTAIN,
  DATASET,
  END,
  FIRST,
  FLAG_BITS,
  HAS_GAPS,
  MARK,
  PLACE_SIZE,
  SHOWS_OTHER,
} from "./layout.js";
import { GraphReader } from "./reader.js";
import { type Spot, startAt, type Trail } from "./trail.js";

/** The rules of one kind of walk. */
export interface Terrain {
  /** Trails of one dataset that have the same key go on in the same way. */
  keyOf(trail: Trail): string | null;
  /** Where else these arrivals at `*` are, without taking a step. */
  behindStars?(reader: GraphReader, arrivals: readonly Trail[]): Promise<Trail[]>;
  /** Loads what it needs, and then gives the trails that go one link further from any of these spots. */
  survey(reader: GraphReader, spots: readonly Spot[]): Promise<(from: Trail) => Trail[]>;
}

const PLACES_AT_ONCE = 500;
/** A mark holds a walk's number above two flags. */
const MOST_WALKS = 2 ** 28;
const MOST_LEGS_KEPT = 100_000;

/**
 * A terrain as integers: the places that walks have met, and the steps that leave each. What a link means is
 * worked out once, by the terrain, and kept for as long as the graph lasts.
 */
export class Chart implements Keepsake {
  readonly places = new IntList();
  readonly steps = new IntList();
  readonly #columns: (string | null)[] = [];
  /** By step, the job that takes it. */
  readonly jobs = new IntList();
  /** By step, the place of the column that its link enters, where that is not its target. */
  readonly shown = new Map<number, number>();
  /** The places that stand for unknown columns. */
  readonly stars = new Set<number>();
  /** By dataset, its places by their keys. */
  readonly #regions: (Map<string | null, number> | undefined)[] = [];
  readonly #legs = new Map<number, Trail>();
  #walks = 0;
  #lastWalk: Promise<unknown> = Promise.resolve();
  #unusedSteps = 0;

  constructor(readonly terrain: Terrain) {}

  /** Walks leave their number in the `MARK` of each place, so they take turns. */
  alone<Result>(walk: (number: number) => Promise<Result>): Promise<Result> {
    const result = this.#lastWalk.then(() => walk(this.#nextWalk()));
    this.#lastWalk = result.catch(() => undefined).then(() => undefined);
    return result;
  }

  /** More than the id of any dataset that it has met. */
  get datasetCount(): number {
    return this.#regions.length;
  }

  placeOf(trail: Trail): number {
    return this.#placeAt(trail, this.terrain.keyOf(trail));
  }

  columnAt(place: number): string | null {
    return this.#columns[place / PLACE_SIZE] ?? null;
  }

  /** Works out the steps that leave these places. */
  async survey(asking: GraphReader, places: readonly number[]): Promise<void> {
    for (let start = 0; start < places.length; start += PLACES_AT_ONCE) {
      const reader = surveyorFor(asking);
      const found = await this.#onward(reader, places.slice(start, start + PLACES_AT_ONCE));
      await reader.derivations.load(
        found.flatMap(({ legs }) => legs.flatMap(({ hop }) => hop?.derivation ?? [])),
      );
      for (const { place, legs } of found) {
        const first = this.steps.length;
        for (const leg of legs) this.#addStep(reader, leg);
        this.places.data[place + FIRST] = first;
        this.places.data[place + END] = this.steps.length;
      }
    }
  }

  /** For each step, given with the place that it leaves, a trail of that one link. */
  async legsOf(reader: GraphReader, steps: ReadonlyMap<number, number>): Promise<ReadonlyMap<number, Trail>> {
    const legs = new Map<number, Trail>();
    const missing: number[] = [];
    for (const step of steps.keys()) {
      const kept = this.#legs.get(step);
      if (kept) legs.set(step, kept);
      else missing.push(step);
    }
    if (this.#legs.size + missing.length > MOST_LEGS_KEPT) this.#legs.clear();
    const byPlace = groupBy(missing, (step) => steps.get(step) ?? 0);
    const places = [...byPlace.keys()];
    for (let start = 0; start < places.length; start += PLACES_AT_ONCE) {
      for (const { place, legs: all } of await this.#onward(
        surveyorFor(reader),
        places.slice(start, start + PLACES_AT_ONCE),
      )) {
        for (const step of byPlace.get(place) ?? []) {
          const leg = all[step - this.places.at(place + FIRST)];
          if (!leg) throw new Error("The graph changed under its chart.");
          legs.set(step, leg);
          this.#legs.set(step, leg);
        }
      }
    }
    return legs;
  }

  forget(dataset: DatasetId): void {
    const { data } = this.places;
    for (const place of this.#regions[dataset]?.values() ?? []) {
      const first = this.places.at(place + FIRST);
      if (first >= 0) this.#unusedSteps += this.places.at(place + END) - first;
      data[place + FIRST] = -1;
    }
  }

  /** Forgotten steps are never reused. */
  get isWornOut(): boolean {
    return this.#unusedSteps > 1e6 + this.steps.length / 2;
  }

  #nextWalk(): number {
    if (this.#walks === MOST_WALKS) {
      for (let place = 0; place < this.places.length; place += PLACE_SIZE) this.places.data[place + MARK] = 0;
      this.#walks = 0;
    }
    return ++this.#walks;
  }

  async #onward(reader: GraphReader, places: readonly number[]): Promise<{ place: number; legs: Trail[] }[]> {
    const starts = places.map((place) => ({
      place,
      trail: startAt({ dataset: this.places.at(place + DATASET), column: this.columnAt(place) }),
    }));
    const onward = await this.terrain.survey(
      reader,
      starts.map(({ trail }) => trail),
    );
    return starts.map(({ place, trail }) => ({ place, legs: onward(trail) }));
  }

  #addStep(reader: GraphReader, leg: Trail): void {
    const step = this.steps.length;
    const key = this.terrain.keyOf(leg);
    const { hop } = leg;
    let flags = leg.certain ? CERTAIN : 0;
    if (hop && reader.derivation(hop.derivation).gaps.length > 0) flags |= HAS_GAPS;
    this.jobs.push(hop?.derivation ?? 0);
    // The link's own end, and not a field or a guess behind it, is the column that the dataset shows.
    if (hop && key !== null && key !== hop.to.column) {
      flags |= SHOWS_OTHER;
      this.shown.set(step, this.#placeAt(hop.to, hop.to.column));
    }
    this.steps.push((this.#placeAt(leg, key) << FLAG_BITS) | flags);
  }

  #placeAt({ dataset, column }: Spot, key: string | null): number {
    const region = this.#regions[dataset] ?? new Map<string | null, number>();
    this.#regions[dataset] = region;
    return ensure(region, key, () => {
      const name = key === null ? null : column;
      const place = this.places.extend(PLACE_SIZE);
      this.places.data.set([dataset, -1, -1, 0, ...columnHashes(name)], place);
      if (name === ANY_COLUMN) this.stars.add(place);
      this.#columns.push(name);
      return place;
    });
  }
}

/** A reader holds all that it has read. Memory is cheap to read again, and a huge walk would not fit twice. */
function surveyorFor(reader: GraphReader): GraphReader {
  return isLasting(reader) ? new GraphReader(reader.graph, reader.amend) : reader;
}

export function chartOf(reader: GraphReader, terrain: Terrain): Chart {
  const keepsakes = keepsakesOf(reader);
  const kept = keepsakes.get(terrain);
  if (kept instanceof Chart && !kept.isWornOut) return kept;
  const chart = new Chart(terrain);
  keepsakes.set(terrain, chart);
  return chart;
}
