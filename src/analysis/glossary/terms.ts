import { lastPart } from "../../graph/names.js";
import type { ColumnRef } from "../../graph/path.js";
import type { DatasetRecord } from "../../model/graph.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import type { Place } from "../../model/lineage.js";
import type { RuleObservation } from "../../model/observation.js";
import { type TermRule, termKey } from "../../model/trust.js";
import type { Stewards } from "../stewardship.js";
import type { TermColumn } from "./types.js";

/** One term at one column or dataset. */
export interface Tie extends ColumnRef, Omit<TermRule, "columns">, Pick<TermColumn, "statedBy"> {
  readonly at?: Place | undefined;
  readonly rule?: RuleObservation;
}

export function isCalled(
  { name, synonyms = [] }: Pick<TermRule, "name" | "synonyms">,
  text: string,
): boolean {
  return [name, ...synonyms].some((each) => termKey(each) === termKey(text));
}

/** Nearly every BI view has a measure of such a name, and each means something else. */
const GENERIC =
  /^(count|countdistinct|rowcount|rows|total|sum|average|avg|min|max|value|measure\d*|numberofrecords|calculation\d*)$/;
const META_KEYS = {
  term: "term",
  terms: "term",
  glossary: "term",
  business_term: "term",
  metric: "metric",
} as const;

/** The terms of one dataset, those of knockon.yml first. */
export function tiesOf(stewards: Stewards, record: DatasetRecord): Tie[] {
  const configured = stewards.termRules(record).flatMap((rule): Tie[] => {
    if (!rule.term) return [];
    const { columns, ...term } = rule.term;
    const held = columns.length === 0 ? [null] : columns.flatMap((column) => spelledIn(record, column) ?? []);
    return held.map((column) => ({
      ...term,
      dataset: record.id,
      column,
      statedBy: "config",
      at: rule.at,
      rule,
    }));
  });
  const stated = statedTerms(record).map((tie): Tie => {
    const adopted = stewards.termCalled(tie.name);
    return { ...tie, name: adopted?.name ?? tie.name, dataset: record.id, statedBy: "source", at: record.at };
  });
  if (stated.length === 0) return configured;
  const keyOf = ({ name, column }: Tie): string => `${termKey(name)} ${column}`;
  const taken = new Set(configured.map(keyOf));
  return [...configured, ...uniqueBy(stated, keyOf).filter((tie) => !taken.has(keyOf(tie)))];
}

function spelledIn({ columns, partial }: DatasetRecord, wanted: string): string | undefined {
  const known = columns.find(({ name }) => name.toLowerCase() === wanted.toLowerCase())?.name;
  const isField = columns.some(({ name }) => wanted.toLowerCase().startsWith(`${name.toLowerCase()}.`));
  return known ?? (partial || isField ? wanted : undefined);
}

type Stated = Omit<Tie, "dataset" | "statedBy">;

function statedTerms(record: DatasetRecord): Stated[] {
  if (record.kind === "test") return [];
  const stated: Stated[] = termsInMeta(record.meta).map((term) => ({ ...term, column: null }));
  for (const { name: column, meta, measure, description } of record.columns) {
    for (const term of termsInMeta(meta)) stated.push({ ...term, column, description });
    if (measure !== undefined && !GENERIC.test(termKey(column)))
      stated.push({ name: column, kind: "metric", column, description });
  }
  if (record.kind !== "metric") return stated;
  const labelled = (prefix: string): string[] =>
    [...record.labels, record.name].flatMap((label) =>
      label.startsWith(prefix) ? label.slice(prefix.length) : [],
    );
  const [name = lastPart(record.name)] = labelled("metric:");
  const column = record.columns.find((each) => termKey(each.name) === termKey(name))?.name ?? null;
  const { description, owners } = record;
  return [...stated, { name, kind: "metric", column, description, owners, synonyms: labelled("term:") }];
}

function termsInMeta(meta: Readonly<Record<string, unknown>> | undefined): Pick<Tie, "name" | "kind">[] {
  if (!meta) return [];
  const all: Record<string, unknown> = { ...meta, ...(typeof meta.knockon === "object" && meta.knockon) };
  return Object.entries(META_KEYS).flatMap(([key, kind]) =>
    [all[key]].flat().flatMap((name) => (typeof name === "string" && termKey(name) ? { name, kind } : [])),
  );
}
