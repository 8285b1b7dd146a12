// There is an analysis and a summary for almost every fact, and a reading for every table of a logged query. Their
// keys would be half of their JSON, so they are stored as tuples.
import { unique } from "../model/knowledge/collections.js";
import type { AnalysedFact, Question, TableReading } from "../model/knowledge/fact.js";
import { type Name, stemOf } from "../model/knowledge/names.js";
import type { Certainty, Gap, Place } from "../model/lineage.js";
import type { DialectName } from "../model/platform.js";

type PackedName = readonly [namespace: string, name: string, environment?: string];

function packName({ namespace, name, environment }: Name): PackedName {
  return environment === undefined ? [namespace, name] : [namespace, name, environment];
}

function unpackName([namespace, name, environment]: PackedName): Name {
  return environment === undefined ? { namespace, name } : { namespace, name, environment };
}

export type AnalysisRow = { readonly fact_id: string; readonly analyser: number; readonly body: string };

type PackedAnalysis = readonly [
  document: string,
  dialect: DialectName,
  answers: readonly (readonly [about: Question["about"], name: PackedName, digest: string])[],
  defines: readonly string[],
  sound: readonly PackedName[],
];

export function packAnalysis({ id, document, basis }: AnalysedFact): AnalysisRow {
  const answers = basis.answers.map(({ about, name, digest }) => [about, packName(name), digest] as const);
  const packed: PackedAnalysis = [document, basis.dialect, answers, basis.defines, basis.sound.map(packName)];
  return { fact_id: id, analyser: basis.analyser, body: JSON.stringify(packed) };
}

export function unpackAnalysis({ fact_id: id, analyser, body }: AnalysisRow): AnalysedFact {
  const [document, dialect, packed, defines, sound]: PackedAnalysis = JSON.parse(body);
  const answers = packed.map(([about, name, digest]) => ({ about, name: unpackName(name), digest }));
  const uses = unique(answers.map(({ name }) => stemOf(name.name)));
  return { id, document, basis: { analyser, dialect, answers, uses, defines, sound: sound.map(unpackName) } };
}

/** What a scan reports of a fact, without reading its edges. */
export interface Summary {
  readonly jobs: number;
  readonly edges: number;
  readonly names: readonly Name[];
  readonly gaps: readonly Gap[];
}

type PackedSummary = readonly [
  jobs: number,
  edges: number,
  names: readonly PackedName[],
  gaps: readonly Gap[],
];

export function packSummary({ jobs, edges, names, gaps }: Summary): string {
  return JSON.stringify([jobs, edges, names.map(packName), gaps] satisfies PackedSummary);
}

export function unpackSummary(body: string): Summary {
  const [jobs, edges, names, gaps]: PackedSummary = JSON.parse(body);
  return { jobs, edges, names: names.map(unpackName), gaps };
}

type PackedReading = readonly [
  name: PackedName,
  flags: number,
  columns: readonly (readonly [column: string, flags: number])[],
  gaps: readonly Gap[],
  at: Place | null,
];

const [POSSIBLE, NAMED, STATED] = [1, 2, 4];

export function packReading({ name, certainty, stated, columns, gaps, at }: TableReading): string {
  const flag = (each: Certainty): number => (each === "possible" ? POSSIBLE : 0);
  return JSON.stringify([
    packName(name),
    flag(certainty) | (stated ? STATED : 0),
    columns.map((each) => [each.column, flag(each.certainty) | (each.named ? NAMED : 0)]),
    gaps,
    at ?? null,
  ] satisfies PackedReading);
}

export function unpackReading(body: string): TableReading {
  const [name, flags, columns, gaps, at]: PackedReading = JSON.parse(body);
  const certainty = (each: number): Certainty => (each & POSSIBLE ? "possible" : "exact");
  return {
    name: unpackName(name),
    certainty: certainty(flags),
    columns: columns.map(([column, own]) => ({
      column,
      certainty: certainty(own),
      named: (own & NAMED) > 0,
    })),
    gaps,
    stated: (flags & STATED) > 0,
    at: at ?? undefined,
  };
}
