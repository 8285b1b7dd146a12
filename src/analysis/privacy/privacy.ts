import { type ColumnRef, derivationsOn, refOf } from "../../graph/path.js";
import type { DatasetRecord } from "../../model/graph.js";
import { groupBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { ANY_COLUMN, type Exposure, type Gap } from "../../model/lineage.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { pageOf } from "../filters.js";
import { sortedGaps } from "../gaps/order.js";
import { copyPresenter, type Found, findCopies } from "./copies.js";
import { holdsValues, isSuggested, labelsOf, type Seed, type Trace } from "./follow.js";
import { joinedColumns } from "./joined.js";
import type { Labels } from "./labels.js";
import { retentionFindings } from "./retention.js";
import { allSeeds, lacksColumn, seedsOfAsset } from "./seeds.js";
import type { Privacy, PrivacyFilters } from "./types.js";

/** Where sensitive data went: that of one asset or, with none, all of it. */
export function privacyOf(
  context: Context,
  labels: Labels,
  asset: ColumnRef | undefined,
  filters: PrivacyFilters = {},
): Privacy {
  const { graph, stewards } = context;
  const start = asset ? seedsOfAsset(graph, asset, labels) : everySeed(context, labels, filters);
  const wanted = filters.classification?.toLowerCase();
  const seeds = start.seeds
    .filter((seed) => !wanted || labelsOf(seed).includes(wanted))
    .filter((seed) => !filters.declaredOnly || !isSuggested(seed) || asset?.column);
  const { found, traces } = findCopies(context, seeds, labels);
  const listed = found.filter(
    ({ best }) => !filters.exposure?.length || filters.exposure.includes(best.exposure),
  );
  const page = pageOf(listed, filters);
  const retention = retentionFindings(graph, labels, found);
  return {
    ...(asset && { asset: refOf(graph, asset) }),
    sources: seeds.map((seed) =>
      withoutBlanks({
        ...stewards.summarise(graph.dataset(seed.dataset)),
        column: seed.column,
        classifications: [...seed.classifications],
        suggested: isSuggested(seed),
        retention: labels.retention(graph.dataset(seed.dataset), seed.column)?.text,
      }),
    ),
    summary: countExposures(found),
    copies: page.map(copyPresenter(graph)),
    retention: retention.findings,
    hidden: found.length - page.length,
    gaps: sortedGaps([
      ...start.gaps,
      ...(seeds.length === 0 && start.seeds.length > 0 ? [filteredOut(start.seeds)] : []),
      ...retention.gaps,
      ...gapsOfTraces(context, seeds, traces),
    ]),
  };
}

function everySeed(
  { graph, stewards }: Context,
  labels: Labels,
  { declaredOnly = false }: PrivacyFilters,
): { seeds: Seed[]; gaps: Gap[] } {
  const records = graph.allDatasets();
  const seeds = allSeeds(graph, records, labels, declaredOnly);
  const gaps = idleRules(stewards, records);
  if (seeds.length === 0) {
    gaps.push({
      code: "nothing-classified",
      message: "Nothing is classified, so nothing was traced.",
      fix: "Name a column, as in `knockon privacy TABLE.COLUMN`, or list some under classifications in knockon.yml.",
    });
  }
  return { seeds, gaps };
}

/** A classification or a retention period that matches nothing is most likely misspelt. */
function idleRules(stewards: Context["stewards"], records: readonly DatasetRecord[]): Gap[] {
  const matches = records.flatMap((record) =>
    stewards.privacyRules(record).map((rule) => ({ rule, record })),
  );
  const matched = groupBy(matches, ({ rule }) => rule);
  return stewards.privacyRules().flatMap((rule) => {
    const { match, privacy, at } = rule;
    if (!privacy || privacy.exception) return [];
    const said = privacy.retention ? "has a retention period" : "is classified";
    const datasets = matched.get(rule)?.map(({ record }) => record) ?? [];
    const isMissing = (column: string): boolean =>
      datasets.every((record) => !/[*?[{]/.test(column) && lacksColumn(record, column));
    const missing =
      datasets.length === 0
        ? [match]
        : (privacy.columns ?? []).filter(isMissing).map((column) => `${match}.${column}`);
    return missing.map((name) => ({
      code: "idle-rule",
      message: `${name} ${said}, but matches nothing in the graph.`,
      fix: "Check its spelling, or scan the code that makes it.",
      at,
    }));
  });
}

function filteredOut(seeds: readonly Seed[]): Gap {
  const known = [...new Set(seeds.flatMap(labelsOf))].sort().join(", ") || "none";
  return {
    code: "nothing-classified",
    message: "The options leave out every source, so nothing was traced.",
    fix: `The labels in use are: ${known}.`,
  };
}

/** A job that reads a copy's dataset may hide a further copy in SQL that could not be read. */
export function gapsOfTraces(
  { graph, stewards }: Context,
  seeds: readonly Seed[],
  traces: readonly Trace[],
): Gap[] {
  const holders = [...seeds, ...traces.filter(({ exposure }) => holdsValues(exposure))];
  const datasets = new Set(holders.map(({ dataset }) => dataset));
  const crossed = derivationsOn(traces);
  const left = new Set([...datasets, ...traces.map(({ step, dataset }) => step?.from.dataset ?? dataset)]);
  const jobs = [...left].flatMap((id) =>
    graph.readersWithGaps(id).filter((job) => datasets.has(id) || crossed.has(job.id)),
  );
  const held = groupBy([...seeds, ...traces], ({ dataset }) => dataset);
  const gaps = blindSpots(graph, stewards, {
    direction: "downstream",
    datasets: [...datasets],
    derivations: new Set(jobs.map(({ id }) => id)),
    met: joinedColumns(graph, stewards, holders),
    columnsOf: (id) => held.get(id)?.map(({ column }) => column ?? ANY_COLUMN),
  });
  const sums = traces.filter(
    ({ exposure, step }) => exposure === "aggregated" && step?.exposure === exposure,
  );
  for (const { step, dataset, column } of sums) {
    const { name } = graph.dataset(dataset);
    gaps.push({
      code: "small-groups",
      message: `${name}.${column} is aggregated, but the sum or average of a group of one row is that row's value.`,
      fix: "Check that small groups are left out.",
      at: step?.at,
      dataset: name,
    });
  }
  return sortedGaps(gaps);
}

function countExposures(found: readonly Found[]): Record<Exposure | "total", number> {
  const counts = { total: found.length, readable: 0, unknown: 0, hashed: 0, aggregated: 0, influence: 0 };
  for (const { best } of found) counts[best.exposure]++;
  return counts;
}
