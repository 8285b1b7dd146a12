import { type Crossing, crossingsOf, excludes, keepsNames, loadCrossings } from "../../graph/crossings.js";
import type { GraphReader } from "../../graph/reader.js";
import { type Hop, keyOf, type Spot, spread, startAt, type Trail } from "../../graph/trail.js";
import { behindStars, starKey } from "../../graph/values.js";
import { unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Exposure } from "../../model/lineage.js";
import { EXPOSURES, impliedExposure } from "../../model/privacy.js";
import { columnNames } from "../asset/resolve.js";
import type { Decision } from "./labels.js";
import type { Classification } from "./types.js";

/** A column whose values are followed. */
export interface Seed extends Spot {
  readonly column: string;
  readonly classifications: readonly Classification[];
  /** How much it holds of what it is classified for, if that is less than all. */
  readonly exposure?: Exposure;
}

export interface Trace extends Trail {
  readonly seed: Seed;
  readonly exposure: Exposure;
  /** An exception on the way here that covers all that follows it. */
  readonly excused?: Decision;
}

export function compareExposures(a: Exposure, b: Exposure): number {
  return EXPOSURES.indexOf(a) - EXPOSURES.indexOf(b);
}

/** It holds a value for each person, so it is personal data even when hashed. */
export function holdsValues(exposure: Exposure): boolean {
  return compareExposures(exposure, "hashed") <= 0;
}

export function labelsOf({ classifications }: Seed): string[] {
  return classifications.map(({ label }) => label);
}

export function isSuggested({ classifications }: Seed): boolean {
  return classifications.length > 0 && classifications.every(({ from }) => from === "name");
}

/** The most exposed first, then the certain, then the near. */
export function compareTraces(a: Trace, b: Trace): number {
  return (
    compareExposures(a.exposure, b.exposure) || Number(b.certain) - Number(a.certain) || a.depth - b.depth
  );
}

function exposureOf(hop: Hop): Exposure {
  // A PIVOT that does not list its values makes column names of them.
  if (hop.to.column === ANY_COLUMN && hop.subtype === "CONDITIONAL") return "unknown";
  return hop.exposure ?? impliedExposure(hop);
}

function across(from: Trace, { link, trail }: Crossing, excused?: Decision): Trace {
  const step = exposureOf(link);
  const exposure = compareExposures(step, from.exposure) > 0 ? step : from.exposure;
  return { ...trail, seed: from.seed, exposure, excused };
}

function traceAt(seed: Seed): Trace {
  return { ...startAt(seed), seed, exposure: seed.exposure ?? "readable" };
}

export interface Following {
  /** Leave out what is only aggregated or influenced. */
  readonly valuesOnly?: boolean;
  /** Seeds with equal names share their walk, so an arrival names only one of them. */
  readonly nameOf?: (seed: Seed, exposure: Exposure) => string;
  readonly excuses?: (trace: Trace) => Decision | undefined;
}

/** Influence spreads over most of a graph, so it is followed once for each set of labels, and not for each column. */
function bySeed(seed: Seed, exposure: Exposure): string {
  return exposure === "influence" ? byLabels(seed) : keyOf(seed);
}

export function byLabels(seed: Seed): string {
  return JSON.stringify([labelsOf(seed), isSuggested(seed)]);
}

/** Every arrival of the seeds' values downstream. */
export async function followDown(
  reader: GraphReader,
  seeds: readonly Seed[],
  { valuesOnly = false, nameOf = bySeed, excuses }: Following = {},
): Promise<Trace[]> {
  const arrivals = await spread(
    seeds.map(traceAt),
    async (frontier) => {
      await loadCrossings(reader, frontier, "downstream");
      const crossed = frontier.flatMap((trace) => {
        const excused = trace.excused ?? excuses?.(trace);
        return crossingsOf(reader, trace, "downstream")
          .filter(({ link }) => !link.inert && reader.dataset(link.to.dataset).kind !== "test")
          .map((crossing) => across(trace, crossing, excused))
          .filter(({ exposure }) => !valuesOnly || holdsValues(exposure));
      });
      const starred = frontier.filter(({ column, hop }) => column === ANY_COLUMN && hop);
      const named = await namedBehindStars(reader, starred);
      return [...crossed, ...named, ...starred.flatMap((trace) => untouchedColumns(reader, trace))];
    },
    (trace) => {
      const star = trace.column === ANY_COLUMN ? starKey(trace) : "";
      return `${nameOf(trace.seed, trace.exposure)} ${trace.exposure} ${!trace.excused} ${keyOf(trace)} ${star}`;
    },
  );
  return arrivals.filter((trace) => trace.hop && keyOf(trace) !== keyOf(trace.seed));
}

/** What a job puts among its unknown columns is not in those that it makes by name. Table-level lineage may be. */
async function namedBehindStars(reader: GraphReader, arrivals: readonly Trace[]): Promise<Trace[]> {
  const named = (await behindStars(reader, arrivals)).filter(({ column }) => column !== null);
  const nodesOf = ({ dataset, column, hop }: Trace): number[] =>
    hop?.subtype === "OPAQUE" ? [] : reader.nodesAt(dataset, column).map(({ id }) => id);
  await reader.linksInto.load(named.flatMap(nodesOf));
  return named.filter((trace) =>
    nodesOf(trace).every((id) =>
      reader.linksInto.of(id).every(({ derivation }) => derivation !== trace.hop?.derivation),
    ),
  );
}

/** Columns that no lineage names have no nodes, yet what arrives at `*` may be in any of them. */
function untouchedColumns(reader: GraphReader, trace: Trace): Trace[] {
  if (!holdsValues(trace.exposure)) return [];
  return reader
    .dataset(trace.dataset)
    .columns.filter(({ name }) => reader.nodesAt(trace.dataset, name).length === 0)
    .map(({ name }) => ({ ...trace, column: name, certain: false }));
}

/** Every column upstream whose values the seeds hold. `exposure` is how much of them the seed has. */
export async function followUp(reader: GraphReader, seeds: readonly Seed[]): Promise<Trace[]> {
  const arrivals = await spread(
    seeds.map(traceAt),
    async (frontier) => {
      await loadCrossings(reader, frontier, "upstream");
      return frontier.flatMap((trace) => {
        const crossings = crossingsOf(reader, trace, "upstream");
        const byName = new Set(
          crossings.flatMap(({ link }) => (link.to.column === ANY_COLUMN ? [] : link.derivation)),
        );
        const crossed = crossings
          .filter(({ link }) => !link.inert && !(keepsNames(link) && byName.has(link.derivation)))
          .map((crossing) => across(trace, crossing))
          .filter(({ exposure }) => holdsValues(exposure));
        return trace.column === ANY_COLUMN ? [...crossed, ...columnsInStar(reader, trace)] : crossed;
      });
    },
    (trace) => `${keyOf(trace.seed)} ${trace.exposure} ${keyOf(trace)}`,
  );
  return arrivals.filter((trace) => trace.hop && keyOf(trace) !== keyOf(trace.seed));
}

function columnsInStar(reader: GraphReader, trace: Trace): Trace[] {
  const { hop } = trace;
  return unique(columnNames(reader, reader.dataset(trace.dataset)))
    .filter((column) => !hop || !excludes(hop, column))
    .map((column) => ({ ...trace, column }));
}
