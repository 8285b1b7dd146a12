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
import { deckOf } from "./cards.js";
import { impactDigest } from "./digest.js";
import {
  DEPTH,
  HAS_TERMS,
  HAS_VALUES_ONLY_READER,
  IS_CRITICAL,
  IS_LABELLED,
  IS_QUERY,
  IS_TEST,
} from "./layout.js";
import type { Ledger } from "./ledger.js";
import { countEffects, whomToTell } from "./notify.js";
import { present } from "./present.js";
import { Ranking } from "./rank.js";
import { readersOf } from "./readers.js";
import { ResultSets } from "./result-sets.js";
import { Roster } from "./roster.js";
import type { Affected, Change, ChangeKind, Impact, ImpactFilters } from "./types.js";
import { consequencesOf, type Premises } from "./walk.js";
import { writersOf } from "./writers.js";

const FAILS_WRITERS: readonly ChangeKind[] = ["drop", "rename", "type"];

/** What these changes, made together, do downstream: ranked, with whom to tell and the blind spots. */
export async function impactOf(
  context: Context,
  changes: readonly Change[],
  filters: ImpactFilters = {},
  premises?: Premises,
): Promise<Impact> {
  const { graph, stewards, history } = context;
  const { derivations, damage, ledger } = consequencesOf(graph, changes, premises);
  const deck = deckOf(graph, stewards);
  deck.load(graph, ledger.datasets);
  const usages = (await history?.usage.totals(ledger.datasets)) ?? [];
  const logged = history
    ? await readersOf(graph, stewards, history.usage, damage)
    : { readers: [], gaps: [] };
  const roster = new Roster(ledger, deck, logged.readers);
  const sensitive = sensitivityOf(context, changes, {
    labelled: roster.datasetsWhere(IS_LABELLED),
    columnsOf(dataset) {
      const row = ledger.rowOf(dataset);
      return row === undefined ? [] : ledger.contentsAt(row).columns;
    },
  });
  const ofReaders = logged.readers.map(({ recent, reader: { lastAt } }) => ({ recent, lastAt }));
  const ranking = new Ranking(roster, ofReaders.length > 0 ? [...usages, ...ofReaders] : usages, sensitive);

  const all = roster.rowsWhere(IS_TEST, false);
  const resultSets = new ResultSets(roster);
  const consumers = resultSets.once(all);
  const listed = passing(roster, consumers, filters);
  const { limit = all.length, offset = 0 } = filters;
  const page = ranking.mostUrgent(listed, offset + limit).slice(offset);
  const presented = present(graph, ranking, usages, page);
  const affected = presented.map((consumer, index) => resultSets.asJob(consumer, page[index]));
  const onPage = page.map((row) => roster.datasetAt(row));
  const having = (trait: number): number[] => listed.filter((row) => roster.has(row, trait));
  const named = changes.map((change) =>
    withoutBlanks({
      ...refOf(graph, change),
      change: change.kind,
      dbtName: dbtNameIn(graph.dataset(change.dataset).labels),
    }),
  );
  const changed = changes.map(({ dataset }) => dataset);
  const reached = changed.concat(ledger.datasets);
  return {
    changes: named,
    summary: { total: listed.length, ...countEffects(roster, listed), critical: having(IS_CRITICAL).length },
    affected: await withStatuses(context, affected, onPage),
    terms: affectedTerms(context, changes, {
      holding: having(HAS_TERMS).map((row) => roster.consumerAt(row)),
      inOrder: (keep) =>
        ranking
          .mostUrgent(listed.filter((row) => keep(roster.cardAt(row).summary)))
          .map((row) => ({ id: roster.datasetAt(row), summary: roster.cardAt(row).summary })),
    }),
    tests: present(graph, ranking, usages, ranking.mostUrgent(roster.rowsWhere(IS_TEST))),
    writers: writersOf(graph, changes),
    notify: whomToTell(stewards, ranking, listed),
    hidden: { byFilters: consumers.length - listed.length, byPaging: listed.length - page.length },
    digest: impactDigest(named, roster, all),
    gaps: blindSpots(graph, stewards, {
      direction: "downstream",
      datasets: reached,
      queries: changed.concat(roster.datasetsWhere(IS_QUERY)),
      derivations,
      written: changes.flatMap(({ dataset, kind }) => (FAILS_WRITERS.includes(kind) ? dataset : [])),
      columnsOf: affectedColumns(changes, ledger, premises),
      met: [
        ...logged.gaps,
        ...(await likelyViewGaps(graph, history?.usage, changed)),
        ...unknownFilters(graph, changes, roster),
        ...(await unreadCodeNaming(graph, graph.findUnreadCode, () => reachedTables(graph, changes, roster))),
      ],
    }),
  };
}

/** A change of rows, or a late table, reaches every reader whatever it filters on. Only a change of columns can be missed. */
function unknownFilters(graph: LineageGraph, changes: readonly Change[], roster: Roster): Gap[] {
  const { ledger } = roster;
  const changed = changes.filter(({ column }) => column !== null).map(({ dataset }) => dataset);
  const tables = [
    ...changed.filter((id) => graph.dataset(id).hasValuesOnlyReader),
    ...roster
      .rowsWhere(HAS_VALUES_ONLY_READER)
      .flatMap((row) => (ledger.contentsAt(row).columns.length > 0 ? roster.datasetAt(row) : [])),
  ];
  return unknownFiltersDownstream(
    graph,
    tables,
    (id) => changed.includes(id) || ledger.rowOf(id) !== undefined,
  );
}

/** Gives nothing for a dataset that is changed as a whole. */
function affectedColumns(
  changes: readonly Change[],
  ledger: Ledger,
  premises: Premises | undefined,
): (dataset: DatasetId) => string[] | undefined {
  const starts = groupBy(
    [...changes, ...(premises?.altered ?? []), ...(premises?.losses ?? [])],
    ({ dataset }) => dataset,
  );
  return (dataset) => {
    const own = starts.get(dataset) ?? [];
    if (own.some(({ column }) => column === null)) return undefined;
    const row = ledger.rowOf(dataset);
    return [
      ...own.flatMap(({ column }) => column ?? []),
      ...(row === undefined ? [] : ledger.contentsAt(row).columns),
    ];
  };
}

function passing(roster: Roster, rows: readonly number[], filters: ImpactFilters): readonly number[] {
  const { depth, tier, kind, environment, certainty, effect: effects } = filters;
  if ((depth ?? tier ?? kind ?? environment ?? certainty ?? effects) === undefined) return rows;
  return rows.filter((row) => {
    const effect = roster.effectAt(row);
    return (
      passes(filters, roster.cardAt(row).summary, roster.at(row, DEPTH), effect !== "possible") &&
      (!effects?.length || effects.includes(effect))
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
