import { compareText, hasSuffix, isWithin, lastPart, namesOf } from "../graph/names.js";
import type { GraphReader } from "../graph/reader.js";
import type { Spot } from "../graph/trail.js";
import { KnockonError } from "../model/errors.js";
import type { DatasetRecord } from "../model/graph.js";
import { ANY_COLUMN, type Gap } from "../model/lineage.js";
import { nearest } from "./nearest.js";

/** A whole dataset has a `null` column. */
export interface Asset extends Spot {
  readonly gaps: Gap[];
}

/** One way to read an ASSET. */
interface Reading {
  readonly record: DatasetRecord;
  readonly column: string | null;
  /** `unlisted`: the schema is partial, so the column may be there. */
  readonly presence: "known" | "unlisted" | "missing";
  /** Lower is closer. */
  readonly closeness: number;
}

const NAMESPACE_SEPARATOR = "::";
const MOST_CANDIDATES = 20;
const MOST_PARTS = 32;
const CLOSENESS = { fullName: 0, fullNameInOtherCase: 1, label: 2, suffix: 3 } as const;

/** Finds `[namespace::]dataset[.column]` by its full name, an alias, a label or a unique dotted suffix. */
export async function resolveAsset(reader: GraphReader, text: string, namespace?: string): Promise<Asset> {
  const spellings = spellingsOf(text, namespace);
  let readings: Reading[] = [];
  for (const spelling of spellings) {
    if (readings.length === 0) readings = closest(await readingsOf(reader, spelling));
  }
  const plainest = spellings.at(-1) ?? { name: text, namespace };
  if (readings.length === 0) readings = await bareColumns(reader, plainest);

  const [reading] = readings;
  if (!reading) throw unknownAsset(text, plainest, await reader.graph.allDatasets());
  if (reading.presence === "missing") throw unknownColumn(readings);
  if (readings.length > 1) throw ambiguous(text, readings);
  await reader.open([reading.record.id]);
  const gaps = reading.presence === "unlisted" ? [unlistedColumn(reader, reading)] : [];
  return { dataset: reading.record.id, column: reading.column, gaps };
}

interface Spelling {
  readonly name: string;
  readonly namespace: string | undefined;
}

/** As typed first, since a name may itself hold the separator or quotes. */
function spellingsOf(text: string, namespace: string | undefined): Spelling[] {
  const spellings = [{ name: text, namespace }];
  const cut = text.lastIndexOf(NAMESPACE_SEPARATOR);
  const split =
    cut > 0
      ? { namespace: text.slice(0, cut), name: text.slice(cut + NAMESPACE_SEPARATOR.length) }
      : undefined;
  if (split) spellings.push(split);
  const { name, namespace: inside } = split ?? { name: text, namespace };
  const unquoted = name.trim().replace(/["`[\]]/g, "");
  if (unquoted !== name) spellings.push({ name: unquoted, namespace: inside });
  return spellings;
}

function isIn(record: DatasetRecord, namespace: string | undefined): boolean {
  const wanted = namespace?.toLowerCase();
  return !wanted || [record, ...record.aliases].some((name) => name.namespace.toLowerCase() === wanted);
}

async function readingsOf(reader: GraphReader, { name, namespace }: Spelling): Promise<Reading[]> {
  const parts = name.split(".");
  const readings: Reading[] = [];
  for (let count = Math.min(parts.length, MOST_PARTS); count > 0; count--) {
    const table = parts.slice(0, count).join(".");
    const column = count < parts.length ? parts.slice(count).join(".") : null;
    if (column === "") continue;
    const records = (await reader.graph.datasetsEndingIn(lastPart(table))).filter(
      (record) => isIn(record, namespace) && namesOf(record).some((known) => hasSuffix(known, table)),
    );
    await reader.open(records.map((record) => record.id));
    const found = records.map((record) => ({
      record,
      closeness: closenessOf(record, table),
      ...findColumn(reader, record, column),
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
export function columnNames(reader: GraphReader, record: DatasetRecord): string[] {
  const used = reader.nodes
    .of(record.id)
    .flatMap(({ column }) => (column && column !== ANY_COLUMN ? [column] : []));
  return [...new Set([...record.columns.map((column) => column.name), ...used])];
}

function findColumn(
  reader: GraphReader,
  record: DatasetRecord,
  wanted: string | null,
): Pick<Reading, "column" | "presence"> {
  if (wanted === null || wanted === ANY_COLUMN) return { column: null, presence: "known" };
  const names = columnNames(reader, record);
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
async function bareColumns(reader: GraphReader, { name, namespace }: Spelling): Promise<Reading[]> {
  const records = (await reader.graph.allDatasets()).filter((record) => isIn(record, namespace));
  return closest(
    records.flatMap((record) =>
      record.columns
        .filter((column) => column.name.toLowerCase() === name.toLowerCase())
        .map((column) => ({ record, column: column.name, presence: "known", closeness: CLOSENESS.suffix })),
    ),
  );
}

function listed(names: readonly string[]): string {
  const more = names.length - MOST_CANDIDATES;
  return names.slice(0, MOST_CANDIDATES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function ambiguous(text: string, readings: readonly Reading[]): KnockonError {
  const qualify = new Set(readings.map(({ record }) => record.namespace)).size > 1;
  const names = readings.map(
    ({ record, column }) =>
      `${qualify ? record.namespace + NAMESPACE_SEPARATOR : ""}${record.name}${column === null ? "" : `.${column}`}`,
  );
  return new KnockonError(
    "ambiguous-asset",
    `"${text}" is ambiguous: it could be ${listed(names.sort(compareText))}.`,
    "Give one of these names in full.",
  );
}

function unknownColumn(readings: readonly Reading[]): KnockonError {
  const column = readings[0]?.column ?? "";
  const records = readings.map(({ record }) => record);
  const near = records.flatMap((record) =>
    nearest(
      column,
      record.columns.map(({ name }) => name),
    ).map((name) => `${record.name}.${name}`),
  );
  const all = [...new Set(records.flatMap((record) => record.columns.map(({ name }) => name)))];
  return new KnockonError(
    "unknown-asset",
    `There is no column "${column}" in ${listed(records.map(({ name }) => name))}.`,
    near.length > 0 ? `Did you mean ${listed(near)}?` : `The columns are ${listed(all)}.`,
  );
}

function unknownAsset(
  text: string,
  { name, namespace }: Spelling,
  all: readonly DatasetRecord[],
): KnockonError {
  const problem = `Unknown asset "${text}"`;
  if (all.length === 0) {
    return new KnockonError(
      "unknown-asset",
      `${problem}: there is no lineage here.`,
      "Run `knockon scan` first.",
    );
  }
  const records = all.filter((record) => isIn(record, namespace) && record.kind !== "test");
  if (namespace && records.length === 0) {
    const namespaces = [...new Set(all.map((record) => record.namespace))].sort(compareText);
    const fix = `The namespaces are ${listed(namespaces)}.`;
    return new KnockonError("unknown-asset", `${problem}: nothing is in the namespace "${namespace}".`, fix);
  }
  const tables = records.map((record) => record.name);
  const columns = records.flatMap((record) =>
    record.columns.map((column) => `${record.name}.${column.name}`),
  );
  const table = name.includes(".") ? name.slice(0, name.lastIndexOf(".")) : name;
  const alike = nearest(name, [...tables, ...columns]);
  const near = alike.length > 0 ? alike : nearest(table, records.flatMap(namesOf));
  const fix = near.length > 0 ? `Did you mean ${listed(near)}?` : "Look for it with `knockon search`.";
  return new KnockonError("unknown-asset", `${problem}.`, fix);
}

function unlistedColumn(reader: GraphReader, { record, column }: Reading): Gap {
  const near = nearest(column ?? "", columnNames(reader, record));
  const hint = near.length > 0 ? `Did you mean ${listed(near)}? If not, scan` : "Check the spelling, or scan";
  return {
    code: "unknown-column",
    message: `No source names the column ${column} of ${record.name}, whose columns are not all known.`,
    fix: `${hint} the table's CREATE TABLE or a dbt catalog.json that lists it.`,
    dataset: record.name,
  };
}
