import type { LineageGraph } from "../../graph/graph.js";
import { hasSuffix, isWithin, lastPart, namesOf } from "../../graph/names.js";
import type { ColumnRef } from "../../graph/path.js";
import type { DatasetRecord } from "../../model/graph.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import type { Context } from "../context.js";
import { termAsset } from "../glossary/find.js";
import { lookalikesOf } from "../lookalikes.js";
import { ambiguous, unknownAsset, unknownColumn, unlistedColumn } from "./problems.js";
import { isIn, type Reading, type Spelling, spellingsOf } from "./spelling.js";

/** A whole dataset has a `null` column. */
export interface Asset extends ColumnRef {
  readonly gaps: Gap[];
  /** For a term of the glossary, the other places that hold it. */
  readonly others?: readonly ColumnRef[];
}

export interface AssetOptions {
  /** The asset's namespace, as `namespace::asset` also gives it. */
  readonly namespace?: string;
  /** Chooses among datasets of one name. */
  readonly environment?: string;
}

const MOST_PARTS = 32;
const CLOSENESS = { fullName: 0, fullNameInOtherCase: 1, label: 2, suffix: 3 } as const;

/** Finds `[namespace::]dataset[.column]` by its full name, an alias, a label or a unique dotted suffix. */
export async function resolveAsset(
  context: Context,
  text: string,
  options: AssetOptions = {},
): Promise<Asset> {
  const { graph, stewards } = context;
  const { namespace, environment } = options;
  const forced = /^term:(.+)/is.exec(text)?.[1];
  const spellings = spellingsOf(text, namespace);
  let readings: Reading[] = [];
  for (const spelling of spellings) {
    if (readings.length === 0) readings = closest(readingsOf(graph, spelling));
  }
  const plainest = spellings.at(-1) ?? { name: text, namespace };
  if (readings.length === 0) {
    const configured = termAsset(context, forced ?? text, options, "config");
    if (configured) return configured;
    readings = await bareColumns(graph, plainest);
    const stated = readings.length === 0 && termAsset(context, forced ?? text, options, "source");
    if (stated) return stated;
  }

  const wanted = environment?.toLowerCase();
  const inEnvironment = readings.filter(
    ({ record }) => stewards.apply(record).environment?.toLowerCase() === wanted,
  );
  const sameName = new Set(readings.map(({ record }) => `${record.namespace} ${record.name}`)).size === 1;
  if (inEnvironment.length > 0 && (wanted || sameName)) readings = inEnvironment;

  const [reading] = readings;
  if (!reading) throw unknownAsset(text, plainest, await lookalikesOf(graph, plainest.name));
  if (reading.presence === "missing") throw unknownColumn(readings);
  if (readings.length > 1) throw ambiguous(text, readings);
  const gaps =
    reading.presence === "unlisted" ? [unlistedColumn(reading, columnNames(graph, reading.record))] : [];
  return { dataset: reading.record.id, column: reading.column, gaps };
}

function readingsOf(graph: LineageGraph, { name, namespace }: Spelling): Reading[] {
  const parts = name.split(".");
  const readings: Reading[] = [];
  for (let count = Math.min(parts.length, MOST_PARTS); count > 0; count--) {
    const table = parts.slice(0, count).join(".");
    const column = count < parts.length ? parts.slice(count).join(".") : null;
    if (column === "") continue;
    const records = graph
      .datasetsEndingIn(lastPart(table))
      .filter(
        (record) => isIn(record, namespace) && namesOf(record).some((known) => hasSuffix(known, table)),
      );
    const found = records.map((record) => ({
      record,
      closeness: closenessOf(record, table),
      ...findColumn(graph, record, column),
    }));
    // A full name settles which dataset is meant, even if another has the column.
    const named = found.filter(
      ({ closeness, record }) => closeness <= CLOSENESS.fullNameInOtherCase && record.kind !== "test",
    );
    readings.push(...(named.length > 0 ? named : found));
  }
  return readings;
}

function closenessOf(record: DatasetRecord, table: string): number {
  const names = [record, ...record.aliases].map(({ name }) => name);
  const isTable = (name: string): boolean => name.toLowerCase() === table.toLowerCase();
  if (names.includes(table)) return CLOSENESS.fullName;
  if (names.some(isTable)) return CLOSENESS.fullNameInOtherCase;
  return record.labels.some(isTable) ? CLOSENESS.label : CLOSENESS.suffix;
}

/** The schema's columns, and then those that only code has named. Open the dataset first. */
export function columnNames(graph: LineageGraph, record: DatasetRecord): string[] {
  const used = graph
    .nodes(record.id)
    .flatMap(({ column }) => (column && column !== ANY_COLUMN ? [column] : []));
  return [...new Set([...record.columns.map((column) => column.name), ...used])];
}

function findColumn(
  graph: LineageGraph,
  record: DatasetRecord,
  wanted: string | null,
): Pick<Reading, "column" | "presence"> {
  if (wanted === null || wanted === ANY_COLUMN) return { column: null, presence: "known" };
  const names = columnNames(graph, record);
  if (names.includes(wanted)) return { column: wanted, presence: "known" };
  const itself = names.find((name) => isWithin(name, wanted));
  if (itself) return { column: itself.slice(0, wanted.length), presence: "known" };
  const parent = names.find((name) => isWithin(wanted, name));
  if (parent) return { column: parent + wanted.slice(parent.length), presence: "known" };
  return { column: wanted, presence: record.partial || record.columns.length === 0 ? "unlisted" : "missing" };
}

function closest(readings: readonly Reading[]): Reading[] {
  const costs: ((reading: Reading) => number)[] = [
    ({ record }) => Number(record.kind === "test"),
    ({ presence }) => ["known", "unlisted", "missing"].indexOf(presence),
    ({ closeness }) => closeness,
  ];
  return costs.reduce(
    (left, cost) => {
      const least = Math.min(...new Set(left.map(cost)));
      return left.filter((reading) => cost(reading) === least);
    },
    [...readings],
  );
}

/** A column's name alone is a suffix too. */
async function bareColumns(graph: LineageGraph, { name, namespace }: Spelling): Promise<Reading[]> {
  const holders = (await graph.datasetsHolding?.([name])) ?? graph.allDatasets();
  const records = holders.filter((record) => isIn(record, namespace));
  return closest(
    records.flatMap((record) =>
      record.columns
        .filter((column) => column.name.toLowerCase() === name.toLowerCase())
        .map((column) => ({ record, column: column.name, presence: "known", closeness: CLOSENESS.suffix })),
    ),
  );
}
