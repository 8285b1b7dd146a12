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
    ensure(this.mentions, filingOf(seen.mention).stem, () => new Map()).set(seen.id, seen);
    this.forget(seen);
  }

  remove(seen: SeenMention): void {
    this.mentions.get(filingOf(seen.mention).stem)?.delete(seen.id);
    this.forget(seen);
  }

  /** The stems of the family, without the cost of working it out. */
  stemsWith(stem: string): readonly string[] {
    const known = this.families.get(stem);
    if (known) return known.stems;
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
    const mentions = [...(this.mentions.get(stem)?.values() ?? [])];
    return mentions.flatMap(({ mention }) => stemsTiedBy(mention));
  }

  private forget({ mention }: SeenMention): void {
    if (this.families.size === 0) return;
    for (const stem of stemsTiedBy(mention)) {
      for (const each of this.families.get(stem)?.stems ?? []) this.families.delete(each);
    }
  }
}
