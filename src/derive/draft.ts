import type { DatasetKind } from "../model/dataset.js";
import { append, ensure, unique, uniqueBy, withoutBlanks } from "../model/knowledge/collections.js";
import type { ColumnEdge, DerivedOutput, Note, Recipe, Slice } from "../model/knowledge/fact.js";
import type { LinkMention, Mention } from "../model/knowledge/mention.js";
import { endingOf, type Name, nameKey, stemOf } from "../model/knowledge/names.js";
import {
  ANY_COLUMN,
  type Derivation,
  type Gap,
  type LogicHashes,
  type Place,
  type Ref,
  type SuffixRange,
} from "../model/lineage.js";
import type { DialectName } from "../model/platform.js";

/** A dataset as one job names it. */
export interface Use {
  readonly name: Name;
  readonly dialect?: DialectName;
  readonly kind?: DatasetKind;
}

export type Heading = Omit<Recipe, "output" | "inputs" | "alignments" | "hashes" | "gaps">;

/** One output's lineage, gathered from SQL, stated edges and declared dependencies. */
export class Draft {
  readonly gaps: Gap[] = [];
  private readonly slices = new Map<string, Slice & { readonly use: Use }>();
  private readonly slicesByUse = new Map<Use, Slice>();
  private readonly alignments: Recipe["alignments"][number][] = [];
  private readonly written = new Set<string>();
  private readonly suffixes = new Map<string, readonly SuffixRange[]>();
  private readonly unconfirmed = new Map<string, string[]>();
  private hashes?: LogicHashes;

  constructor(
    readonly output: Use,
    public heading: Heading,
  ) {}

  /** `useOf` leaves out a dataset by giving nothing for it. */
  add(
    lineage: Partial<Derivation> & { columns?: readonly string[] },
    useOf: (ref: Ref) => Use | undefined,
    place: (at: Place) => Place = (at) => at,
  ): void {
    for (const edge of lineage.edges ?? []) {
      const use = useOf(edge.from);
      const { from, to, type, subtype, certainty, masking, star, except, inert, expression, at } = edge;
      // Spelling the fields out gives all edges one shape, which is much faster than a spread.
      if (use)
        this.addEdge(use, {
          from: from.column,
          to: to.column,
          type,
          subtype,
          certainty,
          masking,
          exposure: edge.exposure,
          star,
          except,
          inert,
          expression,
          at: at && place(at),
        });
    }
    for (const read of lineage.reads ?? []) {
      const use = useOf(read);
      const { column, certainty, written, at } = read;
      if (use) this.sliceOf(use).reads.push({ column, certainty, written, at: place(at) });
    }
    for (const { construct, sides, at } of lineage.alignments ?? []) {
      const columnsOf = (ref: Ref): { name: Name; column: string | null }[] => {
        const use = useOf(ref);
        return use ? [{ name: this.sliceOf(use).name, column: ref.column }] : [];
      };
      this.alignments.push({ construct, sides: sides.map((side) => side.flatMap(columnsOf)), at: place(at) });
    }
    for (const column of lineage.columns ?? []) this.written.add(column);
    this.gaps.push(...(lineage.gaps ?? []));
    this.hashes ??= lineage.hashes;
  }

  addEdge(use: Use, edge: ColumnEdge): void {
    this.sliceOf(use).edges.push(edge);
    if (edge.to !== null) this.written.add(edge.to);
  }

  /** Lineage from columns that may not exist. A question uses its edges once something else names their column. */
  addUnconfirmed(
    lineage: Pick<Derivation, "edges" | "reads">,
    useOf: (dataset: string) => Use,
    place: (at: Place) => Place,
  ): void {
    this.add(lineage, ({ dataset }) => (dataset === null ? undefined : useOf(dataset)), place);
    for (const { dataset, column } of lineage.edges.map(({ from }) => from)) {
      if (dataset !== null && column !== null) append(this.unconfirmed, nameKey(useOf(dataset).name), column);
    }
  }

  /** The job reads only these shards of a wildcard table. */
  limitShards({ name }: Use, ranges: readonly SuffixRange[]): void {
    this.suffixes.set(nameKey(name), ranges);
  }

  addOpaque(use: Use): void {
    const [from, to] = [ANY_COLUMN, ANY_COLUMN];
    this.addEdge(use, {
      from,
      to,
      type: "INDIRECT",
      subtype: "OPAQUE",
      certainty: "exact",
      at: this.heading.at,
    });
  }

  /** For lineage that came without its code: the job names each column that it does not just pass on. */
  assumeReads(): void {
    for (const { edges, reads } of this.slices.values()) {
      const read = new Set(reads.map(({ column }) => column));
      for (const { from, star, certainty, at } of edges) {
        if (from === null || from === ANY_COLUMN || star || read.has(from)) continue;
        reads.push({ column: from, certainty, at });
        read.add(from);
      }
    }
  }

  /** The job's SQL takes this input with a `*`, so it need not name the columns that keep their names. */
  passOnByStar(use: Use): void {
    const { edges, reads } = this.sliceOf(use);
    for (const [index, edge] of edges.entries())
      if (edge.from !== null && edge.from.toLowerCase() === edge.to?.toLowerCase())
        edges[index] = { ...edge, star: true };
    reads.length = 0;
    this.assumeReads();
  }

  /** The slices that have edges. */
  inputs(): (Slice & { readonly use: Use })[] {
    return [...this.slices.values()].filter(({ edges }) => edges.length > 0);
  }

  finish(): DerivedOutput {
    // A job also needs the tables that it only names, but its own output is no input just for being named.
    const inputs = [...this.slices.values()]
      .filter(({ name, edges }) => edges.length > 0 || nameKey(name) !== nameKey(this.output.name))
      .map(({ name, edges }) =>
        edges.length > 0 && edges.every(({ subtype }) => subtype === "OPAQUE")
          ? { ...name, opaque: true }
          : name,
      )
      .map((input) => {
        const suffixes = this.suffixes.get(nameKey(input));
        const unconfirmed = this.unconfirmed.get(nameKey(input));
        if (!suffixes && !unconfirmed) return input;
        return {
          ...input,
          ...(suffixes && { suffixes }),
          ...(unconfirmed && { unconfirmed: unique(unconfirmed) }),
        };
      });
    const { alignments, hashes } = this;
    const gaps = uniqueBy(this.gaps, (gap) => JSON.stringify(gap));
    return {
      recipe: { ...this.heading, output: this.output.name, inputs, alignments, hashes, gaps },
      slices: [...this.slices.values()].map(({ name, edges, reads }) => ({ name, edges, reads })),
    };
  }

  mentions(isExtraWriter: boolean, isLoad = false): Mention[] {
    const { name: output } = this.output;
    const mentions: Mention[] = [
      {
        type: "use",
        ...this.output,
        written: true,
        extra: isExtraWriter || undefined,
        loaded: isLoad || undefined,
      },
    ];
    mentions.push(...columnsMention(output, this.written));
    for (const { use, name, edges, reads } of this.slices.values()) {
      const feedsNamesake =
        edges.length > 0 && name.name !== output.name && stemOf(name.name) === stemOf(output.name);
      const rebuilds = feedsNamesake && this.heading.mode === "overwrite";
      const { valuesOnly } = this.heading.traits ?? {};
      mentions.push({ type: "use", ...use, feeds: rebuilds ? [output.name] : undefined, valuesOnly });
      const certain = new Set<string | null>();
      for (const { from, certainty } of edges) if (certainty === "exact") certain.add(from);
      for (const { column, certainty } of reads) if (certainty === "exact") certain.add(column);
      mentions.push(...columnsMention(name, certain));
    }
    return mentions;
  }

  /** The names that have no namespace. */
  references(): Note[] {
    return [this.output, ...this.slices.values()]
      .filter(({ name }) => name.namespace === "")
      .map(({ name }) => ({ type: "reference", name, at: this.heading.at }));
  }

  private sliceOf(use: Use): Slice {
    return ensure(this.slicesByUse, use, () =>
      ensure(this.slices, nameKey(use.name), () => ({ use, name: use.name, edges: [], reads: [] })),
    );
  }
}

function columnsMention(name: Name, all: Iterable<string | null>): Mention[] {
  const columns = unique(all).filter((column): column is string => column !== null && column !== ANY_COLUMN);
  return columns.length > 0 ? [{ type: "columns", name, columns }] : [];
}

/** `shown` is about `name`. */
export function linkMentions(name: Name, other: Name, shown?: LinkMention["shown"]): Mention[] {
  return [withoutBlanks({ type: "link", name, other, shown }), { type: "link", name: other, other: name }];
}

export function labelMentions(name: Name, labels: readonly string[] = []): Mention[] {
  const filing = (text: string): string => `${stemOf(text)} ${endingOf(text)}`;
  return uniqueBy([name.name, ...labels], filing)
    .slice(1)
    .map((label) => ({ type: "label", name, label }));
}
