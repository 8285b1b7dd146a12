import { ensure } from "./collections.js";
import { type Family, identify } from "./identity.js";
import { filingOf, type SeenMention, stemsTiedBy } from "./mention.js";

export interface KnownFamily extends Family {
  readonly stems: readonly string[];
  readonly mentions: readonly SeenMention[];
}

/** Mentions in memory, by stem. A family is worked out when it is first needed, and again after it changes. */
export class Families {
  private readonly mentions = new Map<string, Map<string, SeenMention>>();
  /** By stem and mention, the other stems that the mention names. */
  private readonly ties = new Map<string, Map<string, readonly string[]>>();
  private readonly families = new Map<string, KnownFamily>();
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
    const { stem } = filingOf(seen.mention);
    const tied = stemsTiedBy(seen.mention);
    ensure(this.mentions, stem, () => new Map()).set(seen.id, seen);
    if (tied.length > 1) ensure(this.ties, stem, () => new Map()).set(seen.id, tied);
    this.forget(tied);
  }

  remove({ id, mention }: SeenMention): void {
    const { stem } = filingOf(mention);
    this.mentions.get(stem)?.delete(id);
    this.ties.get(stem)?.delete(id);
    this.forget(stemsTiedBy(mention));
  }

  /** The stems of the family, without the cost of working it out. */
  stemsWith(stem: string): readonly string[] {
    const known = this.families.get(stem);
    if (known) return known.stems;
    if (!this.ties.has(stem)) return [stem];
    const stems = new Set([stem]);
    for (const each of stems) for (const tied of this.tiedTo(each)) stems.add(tied);
    return [...stems];
  }

  of(stem: string): KnownFamily {
    const known = this.families.get(stem);
    if (known) return known;
    const stems = this.stemsWith(stem);
    const mentions = stems.flatMap((each) => [...(this.mentions.get(each)?.values() ?? [])]);
    const family = { ...identify(mentions), stems, mentions };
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
