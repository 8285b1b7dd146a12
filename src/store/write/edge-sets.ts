import { compareText, unique, type Writable } from "../../model/knowledge/collections.js";
import { digest, digestText } from "../../model/knowledge/digest.js";
import type { ColumnEdge, ColumnRead, DerivedOutput, Recipe, Slice } from "../../model/knowledge/fact.js";
import { jobId, nameId, nameKey } from "../../model/knowledge/names.js";
import type { Place } from "../../model/lineage.js";
import { EXPOSURES } from "../../model/privacy.js";

/** A place as `[line, column]` in the slice's `file`, or whole if it is elsewhere. */
type PackedPlace = readonly [number, number] | Place | null;

type PackedEdge = readonly [
  from: ColumnEdge["from"],
  to: ColumnEdge["to"],
  type: ColumnEdge["type"],
  subtype: ColumnEdge["subtype"],
  flags: number,
  except: readonly string[] | null,
  expression: string | null,
  at: PackedPlace,
];
type PackedRead = readonly [column: ColumnRead["column"], flags: number, at: PackedPlace];

/** Edges are most of a store, so they are kept as tuples. */
interface PackedSlice {
  readonly name: Slice["name"];
  readonly file?: string;
  readonly edges: readonly PackedEdge[];
  readonly reads: readonly PackedRead[];
}

const [POSSIBLE, MASKING, STAR, INERT, WRITTEN] = [1, 2, 4, 8, 16];
/** An edge's exposure is kept above its flags, counted from 1. */
const EXPOSURE = 32;

export interface StoredRecipe extends Recipe {
  /** The output's columns that edges enter. */
  readonly targets: readonly (string | null)[];
}

export interface EdgeSet {
  /** A hash of its content, without positions. */
  readonly id: string;
  /** A hash of all that is stored. */
  readonly layout: string;
  readonly rows: { set_id: string; input_id: string; body: string }[];
}

/** A document's set belongs to one fact, which keeps its positions current. Runs of a job share theirs. */
export function edgeSetOf({ recipe, slices }: DerivedOutput, fact: string): EdgeSet {
  const isClaim = recipe.document === "";
  const sorted = slices.toSorted((left, right) => compareText(nameKey(left.name), nameKey(right.name)));
  const packed = sorted.map((slice) => pack(slice, isClaim));
  const texts = packed.map((slice) => JSON.stringify(slice));
  const layout = digestText(texts.join());
  const content = isClaim ? layout : digestText(packed.map(contentOf).join());
  const id = digest([isClaim ? "" : fact, jobId(recipe.job), nameKey(recipe.output), content]);
  const rows = sorted.map(({ name }, index) => ({
    set_id: id,
    input_id: nameId(name),
    body: texts[index] ?? "",
  }));
  return { id, layout, rows };
}

function contentOf({ name, edges, reads }: PackedSlice): string {
  const label = (column: string | null): string => (column === null ? "" : `${column.length}:${column}`);
  const lines = [
    ...edges.map(
      ([from, to, , kind, flags, except]) => `${label(from)}>${label(to)} ${kind} ${flags} ${except}`,
    ),
    ...reads.map(([column, flags]) => `${label(column)} ${flags}`),
  ];
  return nameKey(name) + unique(lines).sort().join();
}

function pack({ name, edges, reads }: Slice, isClaim: boolean): PackedSlice {
  const file = (edges.find(({ at }) => at?.file) ?? reads.find(({ at }) => at?.file))?.at?.file;
  const place = (at: Place | undefined): PackedPlace => {
    // A line of an event's SQL is of no use without that SQL, and differs between runs.
    if (!at || (isClaim && !at.file)) return null;
    return at.file === file ? [at.line, at.column] : at;
  };
  const flags = (each: Partial<ColumnEdge & ColumnRead>): number =>
    (each.certainty === "possible" ? POSSIBLE : 0) +
    (each.masking ? MASKING : 0) +
    (each.exposure ? (EXPOSURES.indexOf(each.exposure) + 1) * EXPOSURE : 0) +
    (each.star ? STAR : 0) +
    (each.inert ? INERT : 0) +
    (each.written ? WRITTEN : 0);
  return {
    name,
    file,
    edges: edges.map((edge) => {
      const { from, to, type, subtype, except, expression, at } = edge;
      return [from, to, type, subtype, flags(edge), except ?? null, expression ?? null, place(at)];
    }),
    reads: reads.map((read) => [read.column, flags(read), place(read.at)]),
  };
}

export function unpackSlice(body: string): Slice {
  const { name, file, edges, reads }: PackedSlice = JSON.parse(body);
  const place = (at: NonNullable<PackedPlace>): Place => {
    if ("line" in at) return at;
    return file === undefined ? { line: at[0], column: at[1] } : { file, line: at[0], column: at[1] };
  };
  return {
    name,
    edges: edges.map((packed) => {
      const flags = packed[4];
      const edge: Writable<ColumnEdge> = {
        from: packed[0],
        to: packed[1],
        type: packed[2],
        subtype: packed[3],
        certainty: flags & POSSIBLE ? "possible" : "exact",
      };
      if (flags & MASKING) edge.masking = true;
      if (flags >= EXPOSURE) edge.exposure = EXPOSURES[Math.floor(flags / EXPOSURE) - 1];
      if (flags & STAR) edge.star = true;
      if (flags & INERT) edge.inert = true;
      if (packed[5]) edge.except = packed[5];
      if (packed[6] !== null) edge.expression = packed[6];
      if (packed[7]) edge.at = place(packed[7]);
      return edge;
    }),
    reads: reads.map(([column, flags, at]) => ({
      column,
      certainty: flags & POSSIBLE ? "possible" : "exact",
      written: (flags & WRITTEN) !== 0,
      at: at ? place(at) : undefined,
    })),
  };
}
