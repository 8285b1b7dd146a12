import type { LineageGraph } from "../../graph/graph.js";
import { TIERS } from "../../model/dataset.js";
import { KnockonError } from "../../model/errors.js";
import type { History } from "../../model/history.js";
import { append, compareText, groupBy, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import { isWildcard } from "../../model/knowledge/wildcards.js";
import { MEASURE_NAMES, type MeasureName } from "../../model/measures.js";
import { giveWay } from "../../model/pace.js";
import type { Context } from "../context.js";
import { pageOf } from "../filters.js";
import { withAcceptances } from "../gaps/accepted.js";
import { allTerms } from "../glossary/glossary.js";
import { staleDatasets } from "../trust/stale.js";
import type { Paging } from "../types.js";
import { collection } from "./collection.js";
import { coverage, criticalLineage } from "./coverage.js";
import { drift } from "./drift.js";
import { declaredEdges, metricConflicts, reviewedEdges } from "./edges.js";
import { type Estate, found, type Holding, listed, loadEstate, type Mark } from "./estate.js";
import { grade, type Thresholds } from "./grade.js";
import { type Happenings, outcomes } from "./outcomes.js";
import { cycles, orphans, splitIdentities, unidentified, unowned } from "./shape.js";
import type { Health, HealthFinding, HealthGroup } from "./types.js";

export interface HealthContext extends Context {
  readonly history: History;
  readonly now: string;
  /** The graph before any review. */
  readonly unreviewed: LineageGraph;
}

export interface HealthScope extends Paging {
  readonly owner?: string;
  readonly domain?: string;
  readonly environment?: string;
  readonly measure?: readonly MeasureName[];
}

/** These concern how lineage arrives, so they are the same for every owner and domain. */
const OF_THE_WHOLE: readonly MeasureName[] = [
  "collection-lag",
  "silent-sources",
  "refused-events",
  "unended-runs",
];
const OF_DATASETS = MEASURE_NAMES.filter((name) => !OF_THE_WHOLE.includes(name));

export async function healthOf(
  context: HealthContext,
  happenings: Happenings,
  thresholds: Thresholds,
  scope: HealthScope,
): Promise<Health> {
  const estate = await loadEstate(context);
  const assets = chosen([...estate.values()], scope);
  const records = context.graph.allDatasets();
  const glossary = allTerms(context, records);
  const all = [...(await marksOf(context, estate, happenings)), ...metricConflicts(estate, glossary.terms)];
  const inScope = new Set(assets);
  const isNarrowed = assets.length < estate.size;
  await giveWay();
  const marks = all.filter(({ asset, measure, whole }) =>
    asset ? inScope.has(asset) : !isNarrowed || OF_THE_WHOLE.includes(measure) || whole === 0,
  );
  const measures = grade(MEASURE_NAMES, marks, thresholds);
  const findings = findingsOf(
    marks.filter(({ measure }) => !scope.measure?.length || scope.measure.includes(measure)),
  );
  const loose = context.graph.looseGaps();
  const byAsset = groupBy(marks, ({ asset }) => asset);
  await giveWay();
  return {
    passed: !measures.some(({ failed }) => failed),
    assets: assets.length,
    measures,
    byOwner: groupsOf(assets, byAsset, ({ owners }) => (owners.length > 0 ? owners : [null])),
    byDomain: groupsOf(assets, byAsset, ({ domain }) => [domain]),
    findings: pageOf(findings, scope),
    totalFindings: findings.length,
    gaps: withAcceptances(
      [...loose, ...glossary.gaps, ...context.stewards.idleRules(records)],
      context.stewards.acceptances(),
    ),
  };
}

async function marksOf(context: HealthContext, estate: Estate, happenings: Happenings): Promise<Mark[]> {
  const { graph, stewards, history, now, unreviewed } = context;
  const alone = [...estate.values()].filter(({ inputs, outputs }) => inputs.length + outputs.length === 0);
  const usages = await history.usage.totals(alone.map(({ id }) => id));
  const queried = new Set(alone.flatMap(({ id }, index) => (usages[index]?.count ? id : [])));
  const stale = await staleDatasets(context, [...estate.keys()]);
  const bare = [...estate.values()].filter(
    ({ writers, partial, at }) => writers.length === 0 && partial && !at,
  );
  // An event names a dataset in full, where SQL may have only a guess at its database and schema.
  const undescribed = new Set(
    bare.filter(({ id }) => !graph.readers(id).some(({ origin }) => origin === "run")),
  );
  return [
    await criticalLineage(graph, estate),
    await coverage(graph, estate),
    unowned(estate),
    orphans(alone, queried),
    unidentified(estate, (asset) => !undescribed.has(asset) || hasShards(asset, estate)),
    await splitIdentities(estate, stewards),
    cycles(estate),
    await drift(graph, estate),
    declaredEdges(estate),
    reviewedEdges(graph, estate, unreviewed, await history.edgeReviews()),
    [...stale].map(([id, { message, fix }]) => found("stale-sources", estate.get(id), message, fix)),
    await collection(estate, history, stewards.rules, now),
    await outcomes(graph, estate, history, happenings),
  ].flat();
}

/** A BigQuery wildcard is described by the tables that it matches. */
function hasShards({ name, namespace }: Holding, estate: Estate): boolean {
  if (!isWildcard(name)) return false;
  const start = endingOf(name).slice(0, -1);
  return [...estate.values()].some(
    (each) => each.namespace === namespace && !isWildcard(each.name) && endingOf(each.name).startsWith(start),
  );
}

/** A scope that holds nothing is refused, since it would have no findings. */
function chosen(all: readonly Holding[], scope: HealthScope): readonly Holding[] {
  const valuesOf = {
    owner: ({ owners }: Holding) => owners,
    domain: ({ domain }: Holding) => [domain],
    environment: ({ environment }: Holding) => (environment === undefined ? [] : [environment]),
  };
  return (["environment", "domain", "owner"] as const).reduce((assets, key) => {
    const wanted = scope[key]?.toLowerCase();
    if (wanted === undefined) return assets;
    const own = assets.filter((asset) =>
      valuesOf[key](asset).some((value) => value.toLowerCase() === wanted),
    );
    if (own.length > 0) return own;
    const known = listed(unique(assets.flatMap(valuesOf[key])).sort(compareText), 20) || "none";
    throw new KnockonError(
      "bad-option",
      `No dataset has the ${key} "${scope[key]}".`,
      `Those known are: ${known}.`,
    );
  }, all);
}

function findingsOf(marks: readonly Mark[]): HealthFinding[] {
  const rank = ({ tier = "informational" }: HealthFinding): number => TIERS.indexOf(tier);
  return marks
    .flatMap(({ measure, asset, finding }): HealthFinding[] => {
      if (!finding) return [];
      const { namespace, name: dataset, tier, domain, owners = [] } = asset ?? {};
      return [withoutBlanks({ measure, ...finding, namespace, dataset, tier, owners: [...owners], domain })];
    })
    .sort(
      (a, b) =>
        MEASURE_NAMES.indexOf(a.measure) - MEASURE_NAMES.indexOf(b.measure) ||
        rank(a) - rank(b) ||
        compareText(a.message, b.message),
    );
}

function groupsOf(
  assets: readonly Holding[],
  byAsset: ReadonlyMap<Holding | undefined, readonly Mark[]>,
  keysOf: (asset: Holding) => readonly (string | null)[],
): HealthGroup[] {
  const groups = new Map<string | null, Holding[]>();
  for (const asset of assets) for (const key of keysOf(asset)) append(groups, key, asset);
  return [...groups]
    .sort(([a], [b]) => compareText(a ?? "\uffff", b ?? "\uffff"))
    .map(([name, members]) => {
      const own = members.flatMap((asset) => byAsset.get(asset) ?? []);
      const findings = own.filter(({ finding }) => finding).length;
      return { name, assets: members.length, findings, measures: grade(OF_DATASETS, own, new Map()) };
    });
}
