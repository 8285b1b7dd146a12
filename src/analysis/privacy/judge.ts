import { keyOf, refOf } from "../../graph/path.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { groupBy, unique, uniqueBy } from "../../model/knowledge/collections.js";
import type { Comparison, Side } from "../gate/judge.js";
import type { Concern } from "../gate/types.js";
import { type Found, findCopies } from "./copies.js";
import { compareExposures, labelsOf, type Seed, type Trace } from "./follow.js";
import { Labels } from "./labels.js";
import { allSeeds } from "./seeds.js";

/** A new readable copy of a classified column blocks. One that may be readable warns. */
export async function judgeCopies(comparison: Comparison): Promise<Concern[]> {
  const { base, head, policy } = comparison;
  const level = policy.privacy ?? "block";
  if (level === "pass") return [];
  const baseLabels = new Labels(base.stewards);
  const [baseRecords, headRecords] = [base.graph.allDatasets(), head.graph.allDatasets()];
  const baseSeeds = allSeeds(base.graph, baseRecords, baseLabels, true);
  // The exceptions are the base's, so that a change cannot excuse itself.
  const labels = new Labels(head.stewards, [], base.stewards);
  const headSeeds = allSeeds(head.graph, headRecords, labels, true);
  if (baseSeeds.length + headSeeds.length === 0) return [];

  const toBase = new Map<DatasetId, DatasetId>();
  for (const record of headRecords) {
    const earlier = await comparison.before(record);
    if (earlier) toBase.set(record.id, earlier.id);
  }
  const toHead = new Map([...toBase].map(([now, before]) => [before, now]));
  // Both sides trace what either classifies: a removed label hides nothing, and an added one makes no copy new.
  const seedsNow = both(headSeeds, baseSeeds, toHead);
  const before = visibleCopies(base, both(baseSeeds, headSeeds, toBase), baseLabels);
  const now = visibleCopies(head, seedsNow, labels);

  const held = groupBy(before, ({ best }) => best.dataset);
  const fresh = [...groupBy(now, ({ best }) => best.dataset)].flatMap(([dataset, copies]) =>
    newAmong(copies, held.get(toBase.get(dataset) ?? -1) ?? [], toBase),
  );
  return fresh
    .filter(({ copy }) => copy.status !== "exception")
    .map(({ copy, trace }): Concern => {
      const source = head.graph.dataset(trace.seed.dataset);
      const isCertain = trace.exposure === "readable" && trace.certain;
      const original = `${refOf(head.graph, trace.seed).dataset}.${trace.seed.column} (${labelsOf(trace.seed).join(", ")})`;
      const owners = ownersAtBase(comparison, source, toBase.get(source.id));
      return {
        rule: "privacy",
        level: isCertain ? level : "warn",
        message: `${copy.summary.dataset}.${trace.column} ${isCertain ? "is" : "may be"} a new readable copy of ${original}.`,
        dataset: copy.summary.dataset,
        ...(trace.step?.at && { at: trace.step.at }),
        approvers: comparison.approversFor(owners),
      };
    });
}

function both(own: readonly Seed[], others: readonly Seed[], ids: ReadonlyMap<DatasetId, DatasetId>): Seed[] {
  const moved = others.flatMap((seed) => {
    const dataset = ids.get(seed.dataset);
    return dataset === undefined ? [] : { ...seed, dataset };
  });
  return uniqueBy([...own, ...moved], (seed) => keyOf(seed).toLowerCase());
}

function visibleCopies(side: Side, seeds: readonly Seed[], labels: Labels): Found[] {
  const { found } = findCopies(side, seeds, labels, true);
  return found.filter(({ best }) => isVisible(best));
}

function isVisible({ exposure }: Trace): boolean {
  return compareExposures(exposure, "unknown") <= 0;
}

/** The copies in one dataset that show more of some source than they did. A renamed column is not new. */
function newAmong(
  now: readonly Found[],
  before: readonly Found[],
  toBase: ReadonlyMap<DatasetId, DatasetId>,
): { copy: Found; trace: Trace }[] {
  const nameOf = ({ best }: Found): string | undefined => best.column?.toLowerCase();
  const names = new Set(now.map(nameOf));
  const gone = new Set(before.filter((copy) => !names.has(nameOf(copy))));
  return now.flatMap((copy) => {
    const traces = copy.traces.filter(isVisible);
    const newIn = (earlier: Found | undefined): Trace | undefined =>
      traces.find((trace) => !earlier?.traces.some((old) => covers(old, trace, toBase)));
    const namesake = before.find((earlier) => nameOf(earlier) === nameOf(copy));
    const earlier = namesake ?? [...gone].find((each) => !newIn(each));
    if (earlier) gone.delete(earlier);
    const trace = newIn(earlier);
    return trace ? { copy, trace } : [];
  });
}

/** It showed as much of the same column or, since sources are renamed and rerouted, of one with the same labels there. */
function covers(old: Trace, trace: Trace, toBase: ReadonlyMap<DatasetId, DatasetId>): boolean {
  if (compareExposures(old.exposure, trace.exposure) > 0) return false;
  const source = toBase.get(trace.seed.dataset);
  const isSameColumn = old.seed.column.toLowerCase() === trace.seed.column.toLowerCase();
  return source === old.seed.dataset
    ? isSameColumn
    : labelsOf(trace.seed).every((label) => labelsOf(old.seed).includes(label));
}

/** It is the source's owner who decides where its data may go. */
function ownersAtBase(
  { base, head }: Comparison,
  source: DatasetRecord,
  id: DatasetId | undefined,
): string[] {
  return unique(
    (id === undefined ? head.stewards.summarise(source) : base.stewards.summarise(base.graph.dataset(id)))
      .owners,
  );
}
