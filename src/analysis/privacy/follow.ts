import { type Crossing, crossingsOf, excludes, keepsNames } from "../../graph/crossings.js";
import type { LineageGraph } from "../../graph/graph.js";
import { type ColumnRef, keyOf, type Path, type Step, startAt } from "../../graph/path.js";
import { behindStar, starState } from "../../graph/values.js";
import { walk } from "../../graph/walk.js";
import { unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Exposure } from "../../model/lineage.js";
import { EXPOSURES, impliedExposure } from "../../model/privacy.js";
import { columnNames } from "../asset/resolve.js";
import type { Decision } from "./labels.js";
import type { Classification } from "./types.js";

/** A column whose values are followed. */
export interface Seed extends ColumnRef {
  readonly column: string;
  readonly classifications: readonly Classification[];
  /** How much it holds of what it is classified for, if that is less than all. */
  readonly exposure?: Exposure;
}

export interface Trace extends Path {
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

function exposureOf(step: Step): Exposure {
  // A PIVOT that does not list its values makes column names of them.
  if (step.to.column === ANY_COLUMN && step.subtype === "CONDITIONAL") return "unknown";
  return step.exposure ?? impliedExposure(step);
}

function across(from: Trace, { link, path }: Crossing, excused?: Decision): Trace {
  const step = exposureOf(link);
  const exposure = compareExposures(step, from.exposure) > 0 ? step : from.exposure;
  // Key by key, since spreading would be most of the cost of a step.
  const { dataset, column, origin, certain, depth, previous } = path;
  return {
    dataset,
    column,
    origin,
    certain,
    depth,
    step: path.step,
    previous,
    seed: from.seed,
    exposure,
    excused,
  };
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
export function followDown(
  graph: LineageGraph,
  seeds: readonly Seed[],
  { valuesOnly = false, nameOf = bySeed, excuses }: Following = {},
): Trace[] {
  const { arrivals } = walk(graph, seeds.map(traceAt), {
    follow(trace) {
      const excused = trace.excused ?? excuses?.(trace);
      const onward: Trace[] = [];
      for (const crossing of crossingsOf(graph, trace, "downstream")) {
        if (crossing.link.inert || graph.dataset(crossing.link.to.dataset).kind === "test") continue;
        const next = across(trace, crossing, excused);
        if (!valuesOnly || holdsValues(next.exposure)) onward.push(next);
      }
      return onward;
    },
    behindStar: (trace) => [...namedBehindStar(graph, trace), ...untouchedColumns(graph, trace)],
    stateOf: (trace) =>
      `${nameOf(trace.seed, trace.exposure)} ${trace.exposure} ${!trace.excused} ${starState(trace)}`,
  });
  return arrivals.filter(hasLeftSeed);
}

function hasLeftSeed({ step, dataset, column, seed }: Trace): boolean {
  return step !== undefined && (dataset !== seed.dataset || column !== seed.column);
}

/** What a job puts among its unknown columns is not in those that it makes by name. Table-level lineage may be. */
function namedBehindStar(graph: LineageGraph, arrival: Trace): Trace[] {
  const isMadeByName = ({ dataset, column, step }: Trace): boolean =>
    step?.subtype !== "OPAQUE" &&
    graph
      .nodesAt(dataset, column)
      .some(({ id }) => graph.linksInto(id).some(({ derivation }) => derivation === step?.derivation));
  return behindStar(graph, arrival).filter((trace) => trace.column !== null && !isMadeByName(trace));
}

/** Columns that no lineage names have no nodes, yet what arrives at `*` may be in any of them. */
function untouchedColumns(graph: LineageGraph, trace: Trace): Trace[] {
  if (!holdsValues(trace.exposure)) return [];
  return graph
    .dataset(trace.dataset)
    .columns.filter(({ name }) => graph.nodesAt(trace.dataset, name).length === 0)
    .map(({ name }) => ({ ...trace, column: name, certain: false }));
}

/** Every column upstream whose values the seeds hold. `exposure` is how much of them the seed has. */
export function followUp(graph: LineageGraph, seeds: readonly Seed[]): Trace[] {
  const { arrivals } = walk(graph, seeds.map(traceAt), {
    follow(trace) {
      const crossings = crossingsOf(graph, trace, "upstream");
      const byName = new Set(
        crossings.flatMap(({ link }) => (link.to.column === ANY_COLUMN ? [] : link.derivation)),
      );
      const crossed = crossings
        .filter(({ link }) => !link.inert && !(keepsNames(link) && byName.has(link.derivation)))
        .map((crossing) => across(trace, crossing))
        .filter(({ exposure }) => holdsValues(exposure));
      return trace.column === ANY_COLUMN ? [...crossed, ...columnsInStar(graph, trace)] : crossed;
    },
    stateOf: (trace) => `${keyOf(trace.seed)} ${trace.exposure}`,
  });
  return arrivals.filter(hasLeftSeed);
}

function columnsInStar(graph: LineageGraph, trace: Trace): Trace[] {
  const { step } = trace;
  return unique(columnNames(graph, graph.dataset(trace.dataset)))
    .filter((column) => !step || !excludes(step, column))
    .map((column) => ({ ...trace, column }));
}
