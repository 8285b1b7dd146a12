import type { LineageGraph } from "../graph/graph.js";
import { hasSuffix, lastPart, namesOf } from "../graph/names.js";
import { type DatasetKind, TIERS } from "../model/dataset.js";
import type { DatasetId, DatasetRecord } from "../model/graph.js";
import { compareText, unique } from "../model/knowledge/collections.js";
import type { Gap } from "../model/lineage.js";
import { ANY_COLUMN } from "../model/lineage.js";
import { flatMapGivingWay, giveWay } from "../model/pace.js";
import type { UsageLog } from "../model/usage.js";
import type { Context } from "./context.js";
import { pageOf } from "./filters.js";
import { lookalikesOf } from "./lookalikes.js";
import { nearest } from "./nearest.js";
import type { Stewards } from "./stewardship.js";
import type { DatasetSummary, Paging } from "./types.js";
import { summariseTotal, summariseUsage, type UsageSummary, usageRank } from "./usage/summary.js";

export interface SearchFilters extends Paging {
  readonly kind?: readonly DatasetKind[];
  readonly namespace?: string;
}

export interface Match extends DatasetSummary {
  /** `null` when the dataset itself matches. */
  readonly column: string | null;
  readonly description?: string;
  /** Absent where nothing is known of it. */
  readonly usage?: UsageSummary;
}

export interface Search {
  /** Best first. */
  readonly matches: Match[];
  readonly total: number;
  /** The nearest names, when nothing matches. */
  readonly suggestions: string[];
  /** Present if files were edited since the last scan. */
  readonly gaps?: Gap[];
}

interface Entry {
  readonly record: DatasetRecord;
  readonly column: string | null;
  readonly names: readonly string[];
  readonly description: string | undefined;
  readonly notes: readonly string[];
}

interface Found extends Pick<Entry, "record" | "column" | "description"> {
  readonly cost: number;
  readonly band: number;
  readonly usage: UsageSummary | undefined;
}

const DATASETS_AT_ONCE = 250;
/** The highest cost of a dataset whose name matches. */
const BY_NAME = 6;

/** Finds datasets and columns by name, and then by description, tag and owner. Every word must match. */
export async function search(
  { graph, stewards, history }: Context,
  text: string,
  filters: SearchFilters = {},
): Promise<Search> {
  const wanted = text.trim().toLowerCase();
  const entriesAmong = (all: readonly DatasetRecord[], words?: readonly string[]): Entry[] => {
    const records = all.filter(
      ({ kind, namespace }) =>
        (!filters.kind?.length || filters.kind.includes(kind)) &&
        (filters.namespace ?? namespace) === namespace,
    );
    return records.flatMap((record) => entriesOf(graph, stewards.apply(record), words));
  };
  const suggest = async (): Promise<string[]> => {
    const alike = entriesAmong((await lookalikesOf(graph, wanted)).records);
    return nearest(
      wanted,
      alike.flatMap(({ names }) => names.slice(0, 1)),
    );
  };
  const candidates = await candidatesFor(graph, stewards, wanted);
  const words = wanted.split(/\s+/);
  const phrase = runOn(wanted);
  const needed = (filters.offset ?? 0) + (filters.limit ?? Number.POSITIVE_INFINITY);
  const matchesIn = (record: DatasetRecord): Found[] => {
    const found: Found[] = [];
    for (const entry of entriesAmong([record], words)) {
      const cost = costOf(entry, wanted, words, phrase);
      if (Number.isFinite(cost)) found.push(atBest(entry, cost, wanted));
    }
    return found;
  };
  // One letter may match millions of columns. So each dataset is first ranked by what its best match could be, and its
  // usage is read only if that could still reach the page.
  let total = 0;
  const hopes = await flatMapGivingWay(candidates, (record) => {
    const found = matchesIn(record);
    total += found.length;
    return found
      .sort(beforeUsage)
      .slice(0, 1)
      .map((best) => ({ record, best }));
  });
  hopes.sort((a, b) => beforeUsage(a.best, b.best));
  let best: Found[] = [];
  for (let start = 0; start < hopes.length; start += DATASETS_AT_ONCE) {
    const last = best[needed - 1];
    const some = hopes
      .slice(start, start + DATASETS_AT_ONCE)
      .filter((hope) => !last || beforeUsage(hope.best, last) <= 0);
    if (some.length === 0) break;
    const matches = some.flatMap(({ record }) => matchesIn(record));
    for (const found of await withUsage(matches, history?.usage)) best.push(found);
    if (best.length >= needed) best = best.sort(byMerit).slice(0, needed);
    await giveWay();
  }
  return {
    matches: pageOf(best.sort(byMerit), filters).map(({ record, column, description, usage }) => ({
      ...stewards.summarise(record),
      column,
      ...(description && { description }),
      ...(usage && { usage }),
    })),
    total,
    suggestions: total > 0 ? [] : await suggest(),
  };
}

/** Of tables with like names, the one that people use is the one to trust, though another's name is nearer. */
function atBest({ record, column, description }: Entry, cost: number, wanted: string): Found {
  const mayBeTrusted = column === null && cost <= BY_NAME && !wanted.includes(".");
  return { record, column, description, cost, usage: undefined, band: mayBeTrusted ? -1 : cost };
}

async function withUsage(matches: readonly Found[], log: UsageLog | undefined): Promise<Found[]> {
  const idsOf = (some: readonly Found[]): DatasetId[] => unique(some.map(({ record }) => record.id));
  const byId = <T>(ids: readonly DatasetId[], values: readonly T[] = []): Map<DatasetId, T | undefined> =>
    new Map(ids.map((id, index) => [id, values[index]]));
  const all = idsOf(matches);
  const withColumns = idsOf(
    matches.filter(
      ({ column, record: { kind } }) => column !== null && (kind === "table" || kind === "view"),
    ),
  );
  const [totals, details] = [
    byId(all, await log?.totals(all)),
    byId(withColumns, await log?.of(withColumns)),
  ];
  return matches.map((found) => {
    const [total, detailed] = [totals.get(found.record.id), details.get(found.record.id)];
    const usage =
      found.column === null
        ? total && summariseTotal(total)
        : detailed && summariseUsage(detailed, found.column);
    return { ...found, usage, band: usageRank(usage) > 0 ? found.band : found.cost };
  });
}

function beforeUsage(a: Found, b: Found): number {
  return (
    Number(a.record.kind === "test") - Number(b.record.kind === "test") ||
    a.band - b.band ||
    TIERS.indexOf(a.record.tier ?? "informational") - TIERS.indexOf(b.record.tier ?? "informational")
  );
}

function byMerit(a: Found, b: Found): number {
  return (
    beforeUsage(a, b) ||
    usageRank(b.usage) - usageRank(a.usage) ||
    a.cost - b.cost ||
    (b.usage?.count ?? 0) - (a.usage?.count ?? 0) ||
    compareText(a.record.name, b.record.name) ||
    compareText(a.record.namespace, b.record.namespace) ||
    compareText(a.column ?? "", b.column ?? "")
  );
}

/** A rule may give a word to any dataset, so only the other words narrow the search. */
async function candidatesFor(
  graph: LineageGraph,
  { rules }: Stewards,
  wanted: string,
): Promise<readonly DatasetRecord[]> {
  const ruled = rules
    .flatMap(({ description = "", tags = [], owners = [] }) => [description, ...tags, ...owners])
    .join(" ")
    .toLowerCase();
  const words = wanted.split(/\s+/).filter((word) => !ruled.includes(word));
  return (await graph.datasetsHolding?.(words)) ?? graph.allDatasets();
}

/** With `words`, the columns that cannot match any are left out. */
function entriesOf(graph: LineageGraph, record: DatasetRecord, words?: readonly string[]): Entry[] {
  const { description, tags = [], owners = [] } = record;
  const listed = new Set(record.partial ? record.columns.map(({ name }) => name) : []);
  const named = (record.partial ? graph.nodes(record.id) : []).flatMap(({ column }) =>
    column === null || column === ANY_COLUMN || listed.has(column) ? [] : [{ name: column }],
  );
  const columns: DatasetRecord["columns"] = record.kind === "test" ? [] : [...record.columns, ...named];
  const endings = words?.map(lastPart) ?? [""];
  const mayMatch = ({ name, description, tags }: DatasetRecord["columns"][number]): boolean =>
    Boolean(description || tags) || endings.some((ending) => name.toLowerCase().includes(ending));
  return [
    { record, column: null, names: namesOf(record), description, notes: [...tags, ...owners] },
    ...columns.filter(mayMatch).map((column) => ({
      record,
      column: column.name,
      names: [`${record.name}.${column.name}`],
      description: column.description,
      notes: column.tags ?? [],
    })),
  ];
}

/** People type "ticket id" for `ticket_id` and `TicketId`. */
function runOn(text: string): string {
  return text.toLowerCase().replace(/(?<=[^\s_-])[\s_-]+(?=[^\s_-])/g, "");
}

/** Lower is better, and a dataset comes before a column that matches as well. */
function costOf(
  { column, names, description = "", notes }: Entry,
  wanted: string,
  words: readonly string[],
  phrase: string,
): number {
  const own = (column ?? names.join(" ")).toLowerCase();
  const full = names.join(" ").toLowerCase();
  const prose = [description, ...notes].join(" ").toLowerCase();
  // A table's name alone must not list every one of its columns.
  const isOwn = words.some((word) => own.includes(lastPart(word)) || prose.includes(word));
  const matches = isOwn && words.every((word) => full.includes(word) || prose.includes(word));
  if (!matches) return Number.POSITIVE_INFINITY;
  const closeness = [
    () => names.some((name) => hasSuffix(name, wanted) || runOn(lastPart(name)) === phrase),
    () => names.some((name) => runOn(lastPart(name)).startsWith(phrase)),
    () => names.some((name) => words.every((word) => lastPart(name).toLowerCase().includes(word))),
    () => words.every((word) => full.includes(word)),
  ];
  const passed = closeness.findIndex((test) => test());
  return 2 * (passed < 0 ? closeness.length : passed) + Number(column !== null);
}
