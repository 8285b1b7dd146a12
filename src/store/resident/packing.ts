import type { Column } from "../../model/dataset.js";
import type { DatasetId, DerivationId, GraphNode, Link, NodeId, ReadLink } from "../../model/graph.js";
import { ensure } from "../../model/knowledge/collections.js";
import { IntList } from "../../model/knowledge/int-list.js";
import type { Place } from "../../model/lineage.js";

/** A node's id holds its dataset's above the number of its column's name. */
const NAMES = 2 ** 26;

export function datasetOf(node: NodeId): DatasetId {
  return Math.floor(node / NAMES);
}

export function nameOf(node: NodeId): number {
  return node % NAMES;
}

/** What many datasets share: the names of columns, plain columns, and the kinds of link. */
export class Lexicon {
  private readonly names: (string | null)[] = [null];
  private readonly numbers = new Map<string | null, number>([[null, 0]]);
  private readonly columns = new Map<string, Column>();
  /** Links whose own parts are placeholders. */
  readonly kinds: Link[] = [];
  private readonly kindsByKey = new Map<string, number[]>();

  numberOf(column: string | null): number {
    return this.numbers.get(column) ?? ensure(this.numbers, column, () => this.names.push(column) - 1);
  }

  node(dataset: DatasetId, name: number): GraphNode {
    return { id: dataset * NAMES + name, dataset, column: this.names[name] ?? null };
  }

  shared(column: Column): Column {
    const isPlain = !column.description && !column.meta && !column.tags?.length;
    return isPlain ? ensure(this.columns, JSON.stringify(column), () => column) : column;
  }

  kindOf(link: Link): number {
    const alike = ensure(this.kindsByKey, link.except ? JSON.stringify(link.except) : link.subtype, () => []);
    for (const number of alike) if (isAlike(link, this.kinds[number])) return number;
    const node = this.node(0, 0);
    alike.push(this.kinds.length);
    return this.kinds.push({ ...link, from: node, to: node }) - 1;
  }
}

/** Links with the same exceptions are compared, so those are left out here. */
function isAlike(a: Link, b: Link | undefined): boolean {
  return (
    a.subtype === b?.subtype &&
    a.type === b.type &&
    a.certainty === b.certainty &&
    a.masking === b.masking &&
    a.exposure === b.exposure &&
    a.star === b.star &&
    a.inert === b.inert &&
    (a.expression === undefined) === (b.expression === undefined) &&
    !a.at === !b.at
  );
}

/** What one job takes from one input. Its links, and then its reads, are rows in its output's `Pack`. */
export interface Part {
  readonly source: DatasetId;
  readonly job: DerivationId;
  readonly links: number;
  readonly reads: number;
  readonly end: number;
}

/** A place is its file, line and column. A text is an index into `texts`, or -1. */
const [FROM, TO, KIND, EXPRESSION, LINK_AT, LINK_SIZE] = [0, 1, 2, 3, 4, 7];
const [FLAGS, READ_AT, READ_SIZE] = [1, 2, 5];
const [POSSIBLE, WRITTEN, PLACED, ONLY_ALIGNED] = [1, 2, 4, 8];

export interface Taken {
  readonly source: DatasetId;
  readonly job: DerivationId;
  readonly links: readonly Link[];
  readonly reads: readonly ReadLink[];
  readonly aligned: readonly GraphNode[];
}

const scratch = new IntList();

/** All links into one dataset, and all reads by its jobs, as integers. */
export class Pack {
  readonly parts: readonly Part[];
  private readonly rows: Int32Array;
  private readonly texts: readonly string[];

  constructor(
    private readonly lexicon: Lexicon,
    private readonly output: DatasetId,
    taken: readonly Taken[],
  ) {
    const texts = new Map<string, number>();
    const pushText = (text: string | undefined): void =>
      scratch.push(text === undefined ? -1 : (texts.get(text) ?? ensure(texts, text, () => texts.size)));
    const pushPlace = (at: Place | undefined): void => {
      pushText(at?.file);
      scratch.push(at?.line ?? 0);
      scratch.push(at?.column ?? 0);
    };
    const pushRead = ({ column }: GraphNode, flags: number, at?: Place): void => {
      scratch.push(lexicon.numberOf(column));
      scratch.push(flags);
      pushPlace(at);
    };
    scratch.length = 0;
    this.parts = taken.map(({ source, job, links, reads, aligned }) => {
      const linksStart = scratch.length;
      for (const link of links) {
        scratch.push(lexicon.numberOf(link.from.column));
        scratch.push(lexicon.numberOf(link.to.column));
        scratch.push(lexicon.kindOf(link));
        pushText(link.expression);
        pushPlace(link.at);
      }
      const readsStart = scratch.length;
      for (const { node, certainty, written, at } of reads)
        pushRead(
          node,
          (certainty === "possible" ? POSSIBLE : 0) + (written ? WRITTEN : 0) + (at ? PLACED : 0),
          at,
        );
      for (const node of aligned) pushRead(node, ONLY_ALIGNED);
      return { source, job, links: linksStart, reads: readsStart, end: scratch.length };
    });
    this.rows = scratch.data.slice(0, scratch.length);
    this.texts = [...texts.keys()];
  }

  /** Adds the names of the source's columns that this part uses. */
  addNames(part: Part, names: Set<number>): void {
    for (let row = part.links; row < part.reads; row += LINK_SIZE) names.add(this.at(row + FROM));
    for (let row = part.reads; row < part.end; row += READ_SIZE) names.add(this.at(row + FROM));
  }

  /** Adds each link to the list for the name at this end of it, if there is one. */
  addLinks(part: Part, end: "from" | "to", lists: ReadonlyMap<number, Link[]>): void {
    const { lexicon } = this;
    for (let row = part.links; row < part.reads; row += LINK_SIZE) {
      const list = lists.get(this.at(row + (end === "from" ? FROM : TO)));
      const kind = list && lexicon.kinds[this.at(row + KIND)];
      if (!list || !kind) continue;
      const link = { ...kind };
      link.from = lexicon.node(part.source, this.at(row + FROM));
      link.to = lexicon.node(this.output, this.at(row + TO));
      link.derivation = part.job;
      if (kind.expression !== undefined) link.expression = this.texts[this.at(row + EXPRESSION)];
      if (kind.at) link.at = this.placeAt(row + LINK_AT);
      list.push(link);
    }
  }

  addReads(part: Part, lists: ReadonlyMap<number, ReadLink[]>): void {
    for (let row = part.reads; row < part.end; row += READ_SIZE) {
      const flags = this.at(row + FLAGS);
      const list = flags & ONLY_ALIGNED ? undefined : lists.get(this.at(row + FROM));
      list?.push({
        node: this.lexicon.node(part.source, this.at(row + FROM)),
        derivation: part.job,
        certainty: flags & POSSIBLE ? "possible" : "exact",
        written: (flags & WRITTEN) !== 0,
        ...(flags & PLACED ? { at: this.placeAt(row + READ_AT) } : undefined),
      });
    }
  }

  private placeAt(index: number): Place {
    const file = this.at(index) < 0 ? undefined : this.texts[this.at(index)];
    const line = this.at(index + 1);
    const column = this.at(index + 2);
    return file === undefined ? { line, column } : { file, line, column };
  }

  private at(index: number): number {
    return this.rows[index] ?? 0;
  }
}
