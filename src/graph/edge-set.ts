/**
 * The stored form of the edges that one job draws into one dataset. It has two parts, both JSON. The topology says
 * which column feeds which, as integers, and is all that a walk reads. The details are the expressions and places,
 * which are read only for what an answer shows. Inputs are named as the job named them: the index says what they mean.
 */
import type { GraphNode, Link } from "../model/graph.js";
import { compareText, ensure, type Writable } from "../model/knowledge/collections.js";
import type { ColumnEdge, Slice } from "../model/knowledge/fact.js";
import { nameId } from "../model/knowledge/names.js";
import type { EdgeSubtype, Place } from "../model/lineage.js";
import { EXPOSURES } from "../model/privacy.js";
import {
  EXPOSURE_BITS,
  EXPOSURE_SHIFT,
  INDIRECT,
  INERT,
  MASKING,
  POSSIBLE,
  STAR,
  SUBTYPE_BITS,
} from "./layout.js";

type ColumnName = string | null;

/**
 * What a job takes from one input. The first `named` of `columns` are those that its code names. Each edge is three
 * numbers: its position in `columns`, its position in the topology's targets, and its flags.
 */
export type InputTopology = readonly [nameId: string, columns: ColumnName[], named: number, edges: number[]];

/** @example [["total"], ["x2Kq…", ["amount"], 1, [0, 0, 2]]] // sum(amount) as total */
export type Topology = readonly [targets: ColumnName[], ...inputs: InputTopology[]];

/**
 * A place is three numbers: 0 for none, 1 for one with no file, or else 2 more than its position in `files`; its line;
 * and its column. An edge is its position in `expressions`, counted from 1, and a place. A read is its position in
 * its input's `columns`, its flags and a place. Edges are numbered through all inputs, and `excepts` goes by that.
 */
export type Details = readonly [
  files: string[],
  expressions: string[],
  edges: number[],
  readsByInput: number[][],
  excepts: Record<string, readonly string[]>,
];

export interface EncodedEdges {
  readonly topology: string;
  readonly details: string;
  /** Equal for two sets that differ only in their places and expressions. */
  readonly meaning: string;
  readonly inputIds: readonly string[];
}

/** Stored by position, so add only at the end. */
const SUBTYPES: readonly EdgeSubtype[] = [
  ...(["IDENTITY", "TRANSFORMATION", "AGGREGATION"] as const),
  ...(["JOIN", "FILTER", "GROUP_BY", "SORT", "WINDOW", "CONDITIONAL", "ROWS", "OPAQUE"] as const),
];
export const OPAQUE = SUBTYPES.indexOf("OPAQUE");
const [EDGE_DETAILS, READ_DETAILS] = [4, 5];
const [POSSIBLE_READ, WRITTEN] = [1, 2];

/** The rows of a dataset come after its columns. */
export function compareColumns(a: ColumnName, b: ColumnName): number {
  return a === null || b === null ? Number(a === null) - Number(b === null) : compareText(a, b);
}

export function subtypeIn(flags: number): EdgeSubtype {
  return SUBTYPES[flags & SUBTYPE_BITS] ?? "OPAQUE";
}

/** With `onlyFilePlaces`, a place that names no file is left out. */
export function encodeEdges(slices: readonly Slice[], onlyFilePlaces: boolean): EncodedEdges {
  const written = new Set<ColumnName>();
  for (const { edges } of slices) for (const { to } of edges) written.add(to);
  const targets = positions([...written].sort(compareColumns));
  const [files, expressions] = [new Map<string, number>(), new Map<string, number>()];
  const details: Details = [[], [], [], [], {}];
  const [, , edgeDetails, readsByInput, excepts] = details;
  const addPlace = (into: number[], at: Place | undefined): void => {
    if (!at || (onlyFilePlaces && !at.file)) into.push(0, 0, 0);
    else into.push(at.file === undefined ? 1 : numberOf(at.file, files, details[0]) + 1, at.line, at.column);
  };
  const readMeanings: number[][] = [];

  const inputs = slices.map(({ name, edges, reads }): InputTopology => {
    const named = new Set(reads.map(({ column }) => column));
    const passed = new Set<ColumnName>();
    for (const { from } of edges) if (!named.has(from)) passed.add(from);
    const columns = positions([...[...named].sort(compareColumns), ...[...passed].sort(compareColumns)]);
    const sorted = edges
      .map((edge) => ({ edge, from: columns.get(edge.from) ?? 0, to: targets.get(edge.to) ?? 0 }))
      .sort((a, b) => a.to - b.to || a.from - b.from || compareText(a.edge.subtype, b.edge.subtype));
    const numbers: number[] = [];
    for (const { edge, from, to } of sorted) {
      numbers.push(from, to, flagsFor(edge));
      if (edge.except) excepts[edgeDetails.length / EDGE_DETAILS] = edge.except;
      edgeDetails.push(
        edge.expression === undefined ? 0 : numberOf(edge.expression, expressions, details[1]),
      );
      addPlace(edgeDetails, edge.at);
    }
    const readDetails: number[] = [];
    const kinds = Array.from(named, () => 0);
    for (const { column, certainty, written: isWritten, at } of reads) {
      const position = columns.get(column) ?? 0;
      const flags = (certainty === "possible" ? POSSIBLE_READ : 0) + (isWritten ? WRITTEN : 0);
      kinds[position] = (kinds[position] ?? 0) | (1 << flags);
      readDetails.push(position, flags);
      addPlace(readDetails, at);
    }
    readsByInput.push(readDetails);
    readMeanings.push(kinds);
    return [nameId(name), [...columns.keys()], named.size, numbers];
  });
  const topology = JSON.stringify([[...targets.keys()], ...inputs] satisfies Topology);
  return {
    topology,
    details: JSON.stringify(details),
    meaning: topology + JSON.stringify([readMeanings, excepts]),
    inputIds: inputs.map(([id]) => id),
  };
}

function positions(columns: readonly ColumnName[]): Map<ColumnName, number> {
  const found = new Map<ColumnName, number>();
  for (const column of columns) found.set(column, found.size);
  return found;
}

/** Its position in `list`, counted from 1. */
function numberOf(text: string, numbers: Map<string, number>, list: string[]): number {
  return numbers.get(text) ?? ensure(numbers, text, () => list.push(text));
}

export function flagsFor({
  type,
  subtype,
  certainty,
  star,
  inert,
  masking,
  exposure,
}: ColumnEdge | Link): number {
  return (
    SUBTYPES.indexOf(subtype) |
    (type === "INDIRECT" ? INDIRECT : 0) |
    (certainty === "possible" ? POSSIBLE : 0) |
    (star ? STAR : 0) |
    (inert ? INERT : 0) |
    (masking ? MASKING : 0) |
    (exposure ? (EXPOSURES.indexOf(exposure) + 1) << EXPOSURE_SHIFT : 0)
  );
}

/** The edge with these flags and this number in its set. */
export function decodeLink(
  from: GraphNode,
  to: GraphNode,
  derivation: number,
  flags: number,
  ordinal: number,
  [files, expressions, edges, , excepts]: Details,
): Link {
  const link: Writable<Link> = {
    from,
    to,
    type: flags & INDIRECT ? "INDIRECT" : "DIRECT",
    subtype: subtypeIn(flags),
    certainty: flags & POSSIBLE ? "possible" : "exact",
    derivation,
  };
  const exposure = (flags >> EXPOSURE_SHIFT) & EXPOSURE_BITS;
  const expression = edges[ordinal * EDGE_DETAILS] ?? 0;
  const at = decodePlace(files, edges, ordinal * EDGE_DETAILS + 1);
  if (flags & MASKING) link.masking = true;
  if (exposure > 0) link.exposure = EXPOSURES[exposure - 1];
  if (flags & STAR) link.star = true;
  if (flags & INERT) link.inert = true;
  if (excepts[ordinal]) link.except = excepts[ordinal];
  if (expression > 0) link.expression = expressions[expression - 1];
  if (at) link.at = at;
  return link;
}

/** The places where the job names a column of the input at this position. */
export function decodeReads(
  [, ...inputs]: Topology,
  [files, , , readsByInput]: Details,
  input: number,
): { column: ColumnName; isCertain: boolean; written: boolean; at: Place | undefined }[] {
  const [columns, numbers = []] = [inputs[input]?.[1] ?? [], readsByInput[input]];
  return Array.from({ length: numbers.length / READ_DETAILS }, (_, read) => {
    const [column = 0, flags = 0] = numbers.slice(read * READ_DETAILS, read * READ_DETAILS + 2);
    return {
      column: columns[column] ?? null,
      isCertain: (flags & POSSIBLE_READ) === 0,
      written: (flags & WRITTEN) !== 0,
      at: decodePlace(files, numbers, read * READ_DETAILS + 2),
    };
  });
}

function decodePlace(files: readonly string[], numbers: readonly number[], start: number): Place | undefined {
  const [file = 0, line = 0, column = 0] = [numbers[start], numbers[start + 1], numbers[start + 2]];
  if (file === 0) return undefined;
  return file === 1 ? { line, column } : { file: files[file - 2], line, column };
}
