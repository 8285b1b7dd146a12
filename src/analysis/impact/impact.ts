import type { LineageGraph } from "../../graph/graph.js";
import { refOf } from "../../graph/path.js";
import { dbtNameIn } from "../../model/dbt-names.js";
import type { DatasetId } from "../../model/graph.js";
import { groupBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { passes } from "../filters.js";
import { affectedTerms } from "../glossary/affected.js";
import { sensitivityOf } from "../privacy/sensitivity.js";
import { judgeStatus } from "../status.js";
import { unknownFiltersDownstream } from "../unknown-filters.js";
import { unreadCodeNaming } from "../unread/blind-spots.js";
import { reachedTables } from "../unread/reached.js";
import { likelyViewGaps } from "../usage/likely-views.js";
import { consequencesOf, type KnownEffects } from "./consequences.js";
import { AffectedConsumers } from "./consumers.js";
import { impactDigest } from "./digest.js";
import type { EffectTable } from "./effects.js";
import {
  DEPTH,
  HAS_TERMS,
  HAS_VALUES_ONLY_READER,
  IS_CRITICAL,
  IS_LABELLED,
  IS_QUERY,
  IS_TEST,
} from "./layout.js";
import { countEffects, whomToTell } from "./notify.js";
import { present } from "./present.js";
import { Ranking } from "./rank.js";
import { readersOf } from "./readers.js";
import { ResultSets } from "./result-sets.js";
import { summariesFor } from "./summaries.js";
import type { Affected, Change, ChangeKind, Impact, ImpactFilters } from "./types.js";
import { writersOf } from "./writers.js";

const FAILS_WRITERS: readonly ChangeKind[] = ["drop", "rename", "type"];

/**
 * What these changes, made together, do downstream: ranked, with whom to tell and the blind spots.
 *
 * `consequences.ts` finds what breaks, waits and changes, and `readers.ts` whose logged queries that reaches. There may
 * be 100,000 consumers, so each is a row of integers (`effects.ts`, `consumers.ts`) while they are ranked (`rank.ts`).
 * Paths, reasons and statuses are made only for the page that is asked for (`present.ts`).
 */
export async function impactOf(
  context: Context,
  changes: readonly Change[],
  filters: ImpactFilters = {},
  knownEffects?: KnownEffects,
): Promise<Impact> {
  const { graph, stewards, history } = context;
  const { derivations, damage, effects } = consequencesOf(graph, changes, knownEffects);
  const summaries = summariesFor(graph, stewards);
  summaries.load(graph, effects.datasets);
  const usages = (await history?.usage.totals(effects.datasets)) ?? [];
  const logged = history
    ? await readersOf(graph, stewards, history.usage, damage)
    : { readers: [], gaps: [] };
  const consumers = new AffectedConsumers(effects, summaries, logged.readers);
  const sensitive = sensitivityOf(context, changes, {
    labelled: consumers.datasetsWhere(IS_LABELLED),
    columnsOf(dataset) {
      const row = effects.rowOf(dataset);
      return row === undefined ? [] : effects.contentsAt(row).columns;
    },
  });
  const ofReaders = logged.readers.map(({ recent, reader: { lastAt } }) => ({ recent, lastAt }));
  const ranking = new Ranking(
    consumers,
    ofReaders.length > 0 ? [...usages, ...ofReaders] : usages,
    sensitive,
  );

  const all = consumers.rowsWhere(IS_TEST, false);
  const resultSets = new ResultSets(consumers);
  const distinct = resultSets.once(all);
  const listed = passing(consumers, distinct, filters);
  const { limit = all.length, offset = 0 } = filters;
  const page = ranking.mostUrgent(listed, offset + limit).slice(offset);
  const presented = present(graph, ranking, usages, page);
  const affected = presented.map((consumer, index) => resultSets.asJob(consumer, page[index]));
  const onPage = page.map((row) => consumers.datasetAt(row));
  const having = (trait: number): number[] => listed.filter((row) => consumers.has(row, trait));
  const named = changes.map((change) =>
    withoutBlanks({
      ...refOf(graph, change),
      change: change.kind,
      dbtName: dbtNameIn(graph.dataset(change.dataset).labels),
    }),
  );
  const changed = changes.map(({ dataset }) => dataset);
  const reached = changed.concat(effects.datasets);
  return {
    changes: named,
    summary: {
      total: listed.length,
      ...countEffects(consumers, listed),
      critical: having(IS_CRITICAL).length,
    },
    affected: await withStatuses(context, affected, onPage),
    terms: affectedTerms(context, changes, {
      holding: having(HAS_TERMS).map((row) => consumers.consumerAt(row)),
      inOrder: (keep) =>
        ranking
          .mostUrgent(listed.filter((row) => keep(consumers.summaryAt(row))))
          .map((row) => ({ id: consumers.datasetAt(row), summary: consumers.summaryAt(row) })),
    }),
    tests: present(graph, ranking, usages, ranking.mostUrgent(consumers.rowsWhere(IS_TEST))),
    writers: writersOf(graph, changes),
    notify: whomToTell(stewards, ranking, listed),
    hidden: { byFilters: distinct.length - listed.length, byPaging: listed.length - page.length },
    digest: impactDigest(named, consumers, all),
    gaps: blindSpots(graph, stewards, {
      direction: "downstream",
      datasets: reached,
      queries: changed.concat(consumers.datasetsWhere(IS_QUERY)),
      derivations,
      written: changes.flatMap(({ dataset, kind }) => (FAILS_WRITERS.includes(kind) ? dataset : [])),
      columnsOf: affectedColumns(changes, effects, knownEffects),
      met: [
        ...logged.gaps,
        ...(await likelyViewGaps(graph, history?.usage, changed)),
        ...unknownFilters(graph, changes, consumers),
        ...(await unreadCodeNaming(graph, graph.findUnreadCode, () =>
          reachedTables(graph, changes, consumers),
        )),
      ],
    }),
  };
}

/** A change of rows, or a late table, reaches every reader whatever it filters on. Only a change of columns can be missed. */
function unknownFilters(
  graph: LineageGraph,
  changes: readonly Change[],
  consumers: AffectedConsumers,
): Gap[] {
  const { effects } = consumers;
  const changed = changes.filter(({ column }) => column !== null).map(({ dataset }) => dataset);
  const tables = [
    ...changed.filter((id) => graph.dataset(id).hasValuesOnlyReader),
    ...consumers
      .rowsWhere(HAS_VALUES_ONLY_READER)
      .flatMap((row) => (effects.contentsAt(row).columns.length > 0 ? consumers.datasetAt(row) : [])),
  ];
  return unknownFiltersDownstream(
    graph,
    tables,
    (id) => changed.includes(id) || effects.rowOf(id) !== undefined,
  );
}

/** Gives nothing for a dataset that is changed as a whole. */
function affectedColumns(
  changes: readonly Change[],
  effects: EffectTable,
  knownEffects: KnownEffects | undefined,
): (dataset: DatasetId) => string[] | undefined {
  const starts = groupBy(
    [...changes, ...(knownEffects?.altered ?? []), ...(knownEffects?.losses ?? [])],
    ({ dataset }) => dataset,
  );
  return (dataset) => {
    const own = starts.get(dataset) ?? [];
    if (own.some(({ column }) => column === null)) return undefined;
    const row = effects.rowOf(dataset);
    return [
      ...own.flatMap(({ column }) => column ?? []),
      ...(row === undefined ? [] : effects.contentsAt(row).columns),
    ];
  };
}

function passing(
  consumers: AffectedConsumers,
  rows: readonly number[],
  filters: ImpactFilters,
): readonly number[] {
  const { depth, tier, kind, environment, certainty, effect: wanted } = filters;
  if ((depth ?? tier ?? kind ?? environment ?? certainty ?? wanted) === undefined) return rows;
  return rows.filter((row) => {
    const effect = consumers.effectAt(row);
    return (
      passes(filters, consumers.summaryAt(row), consumers.at(row, DEPTH), effect !== "possible") &&
      (!wanted?.length || wanted.includes(effect))
    );
  });
}

async function withStatuses(
  { history, now }: Context,
  consumers: readonly Affected[],
  datasets: readonly DatasetId[],
): Promise<Affected[]> {
  const found = (await history?.statusOf(datasets.filter((dataset) => dataset > 0))) ?? [];
  const statuses = new Map(found.map((status) => [status.dataset, status]));
  return consumers.map((consumer, index) => {
    const status = statuses.get(datasets[index] ?? 0);
    return status ? Object.assign(consumer, { status: judgeStatus(status, consumer, now) }) : consumer;
  });
}
