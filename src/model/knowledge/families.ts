import { findDialect } from "../platform.js";
import { compareText, ensure, reachable } from "./collections.js";
import { type Family, identify } from "./identity.js";
import { filingStem, type Mention, type SeenMention, stemsTiedBy } from "./mention.js";
import { type Name, nameKey, stemOf } from "./names.js";

/** Up to this many mentions, a stem's family is cheap to work out again. */
const SMALL_STEM = 30;

/** `schema.table`, for a table that code names with its schema and with no host. */
function schemaAndTable({ namespace, name }: Name): string | undefined {
  const parts = name.toLowerCase().split(".");
  return parts.length > 1 && findDialect(namespace) && !/[/@]/.test(name)
    ? parts.slice(-2).join(".")
    : undefined;
}

/** As above, if the mention says nothing that could join its table to one in another schema. */
function confinedTo(mention: Mention): string | undefined {
  const isPlain =
    mention.type === "ddl" ||
    mention.type === "label" ||
    (mention.type === "use" && !mention.borrowed) ||
    (mention.type === "profile" && !mention.served);
  return isPlain ? schemaAndTable(mention.name) : undefined;
}

/** What is said of one `schema.table`. */
interface ConfinedTable {
  /** Every spelling that it has had. */
  readonly names: Set<string>;
  /** By id, but for those of its readers, of which there may be thousands. */
  readonly describing: Map<string, SeenMention>;
}

export interface KnownFamily extends Family {
  readonly stems: readonly string[];
  readonly mentions: readonly SeenMention[];
}

/** Mentions by the `schema.table` that they are confined to, for the stems that have many tables. */
class Namesakes {
  readonly confined = new Map<string, ConfinedTable>();
  /** By stem, the ids of the other mentions. */
  readonly unconfined = new Map<string, Set<string>>();

  add(seen: SeenMention): void {
    const { id, mention } = seen;
    const table = confinedTo(mention);
    if (table) {
      const known = ensure(this.confined, table, () => ({ names: new Set<string>(), describing: new Map() }));
      known.names.add(nameKey(mention.name));
      if (mention.type !== "use" || mention.extra) known.describing.set(id, seen);
    } else for (const stem of stemsTiedBy(mention)) ensure(this.unconfined, stem, () => new Set()).add(id);
  }

  remove({ id, mention }: SeenMention): void {
    this.confined.get(confinedTo(mention) ?? "")?.describing.delete(id);
    for (const stem of stemsTiedBy(mention)) this.unconfined.get(stem)?.delete(id);
  }
}

/** Mentions in memory, by stem. A family is worked out when it is first needed, and again after it changes. */
export class Families {
  private readonly mentions = new Map<string, Map<string, SeenMention>>();
  /** By stem and mention, the other stems that the mention names. */
  private readonly ties = new Map<string, Map<string, readonly string[]>>();
  /** What `stemsWith` found, until a tie comes or goes. */
  private readonly tiedStems = new Map<string, readonly string[]>();
  private readonly families = new Map<string, KnownFamily>();
  /** Made when it is first needed, which for most projects is never. */
  private namesakes?: Namesakes;
  private readonly loaded = new Set<string>();

  /** Calls `fetch`, which must `add` what it finds, until these stems and all that are tied to them are here. */
  async load(stems: Iterable<string>, fetch: (stems: string[]) => Promise<void>): Promise<void> {
    let wanted = [...new Set(stems)].filter((stem) => !this.loaded.has(stem));
    while (wanted.length > 0) {
      await fetch(wanted);
      for (const stem of wanted) this.loaded.add(stem);
      wanted = [...new Set(wanted.flatMap((stem) => this.tiedTo(stem)))].filter((s) => !this.loaded.has(s));
    }
  }

  isLoaded(stem: string): boolean {
    return this.loaded.has(stem);
  }

  add(seen: SeenMention): void {
    const stem = filingStem(seen.mention);
    const tied = stemsTiedBy(seen.mention);
    ensure(this.mentions, stem, () => new Map()).set(seen.id, seen);
    if (tied.length > 1) ensure(this.ties, stem, () => new Map()).set(seen.id, tied);
    if (tied.length > 1 && this.tiedStems.size > 0) this.tiedStems.clear();
    this.namesakes?.add(seen);
    this.forget(tied);
  }

  remove(seen: SeenMention): void {
    const { id, mention } = seen;
    const stem = filingStem(mention);
    this.mentions.get(stem)?.delete(id);
    if (this.ties.get(stem)?.delete(id)) this.tiedStems.clear();
    this.namesakes?.remove(seen);
    this.forget(stemsTiedBy(mention));
  }

  /**
   * The mentions that describe a table that is plainly none of its many namesakes, as when each of 600 schemas has a `trades`.
   * Their family changes with every script that is analysed, and working it out each time would take minutes.
   */
  apartFromNamesakes(name: Name): SeenMention[] | undefined {
    const stem = stemOf(name.name);
    const table = (this.mentions.get(stem)?.size ?? 0) > SMALL_STEM && schemaAndTable(name);
    if (!table) return undefined;
    if (!this.namesakes) {
      this.namesakes = new Namesakes();
      for (const own of this.mentions.values()) for (const seen of own.values()) this.namesakes.add(seen);
    }
    const { confined, unconfined } = this.namesakes;
    if (unconfined.get(stem)?.size) return undefined;
    const { names = [], describing } = confined.get(table) ?? {};
    const mentions = [...(describing?.values() ?? [])];
    const isApart =
      [...names].every((each) => each === nameKey(name)) &&
      mentions.every(({ mention }) => stemsTiedBy(mention).every((each) => !unconfined.get(each)?.size));
    return isApart ? mentions.sort((left, right) => compareText(left.id, right.id)) : undefined;
  }

  /** The stems of the family, without the cost of working it out. */
  stemsWith(stem: string): readonly string[] {
    const known = this.families.get(stem);
    if (known) return known.stems;
    if (!this.ties.has(stem)) return [stem];
    const remembered = this.tiedStems.get(stem);
    if (remembered) return remembered;
    const all = [...reachable([stem], (each) => this.tiedTo(each))];
    this.tiedStems.set(stem, all);
    return all;
  }

  of(stem: string): KnownFamily {
    const known = this.families.get(stem);
    if (known) return known;
    const stems = this.stemsWith(stem);
    const mentions: SeenMention[] = [];
    for (const each of stems) for (const seen of this.mentions.get(each)?.values() ?? []) mentions.push(seen);
    const { identities, meaningOf } = identify(mentions);
    const family = { identities, meaningOf, stems, mentions };
    for (const each of stems) this.families.set(each, family);
    return family;
  }

  private tiedTo(stem: string): string[] {
    return [...(this.ties.get(stem)?.values() ?? [])].flat();
  }

  private forget(stems: readonly string[]): void {
    for (const stem of stems)
      for (const each of this.families.get(stem)?.stems ?? []) this.families.delete(each);
  }
}
