import type { QualifiedName } from "../model/dataset.js";
import type { Claim, ClaimedDataset } from "../model/knowledge/fact.js";
import { dialectOfNamespace, hasSuffix, type Name, nameIn, namespaceKey } from "../model/knowledge/names.js";

export function claimedName(claim: Claim, dataset: ClaimedDataset): Name {
  return nameIn(dataset, dataset.environment ?? claim.environment);
}

/** The names under which a claim's datasets could appear in SQL, tables before paths. */
export function tableNamesOf(claim: Claim): QualifiedName[] {
  const names = [...claim.outputs, ...claim.inputs].flatMap((each) => [each, ...(each.symlinks ?? [])]);
  const rank = ({ namespace }: QualifiedName): number => (dialectOfNamespace(namespace) ? 0 : 1);
  return names.filter(({ name }) => !name.includes("/")).sort((left, right) => rank(left) - rank(right));
}

function exactKey({ namespace, name }: QualifiedName): string {
  return `${namespace}\n${name}`;
}

function foldedKey({ namespace, name }: QualifiedName): string {
  return `${namespaceKey(namespace)}\n${dialectOfNamespace(namespace) ? name.toLowerCase() : name}`;
}

/** Matches the names in a claim's column lineage and SQL to the datasets that it lists. */
export class ClaimedNames {
  private readonly spellings: { readonly spelling: QualifiedName; readonly dataset: ClaimedDataset }[];

  readonly #exact = new Map<string, ClaimedDataset>();
  readonly #folded = new Map<string, ClaimedDataset>();

  constructor(private readonly claim: Claim) {
    this.spellings = [...claim.inputs, ...claim.outputs].flatMap((dataset) =>
      [dataset, ...(dataset.symlinks ?? [])].map((spelling) => ({ spelling, dataset })),
    );
    // Backwards, so that the first of equal spellings is kept.
    for (const { spelling, dataset } of this.spellings.toReversed()) {
      this.#exact.set(exactKey(spelling), dataset);
      this.#folded.set(foldedKey(spelling), dataset);
    }
  }

  cited(name: Name): Name {
    const match = this.#exact.get(exactKey(name)) ?? this.#folded.get(foldedKey(name));
    return match ? claimedName(this.claim, match) : name;
  }

  /** The one dataset among `among` that SQL could mean by this name. */
  inSql(name: string, among: readonly ClaimedDataset[]): ClaimedDataset | undefined {
    const matches = this.spellings.filter(
      ({ spelling, dataset }) =>
        (hasSuffix(spelling.name, name) || hasSuffix(name, spelling.name)) && among.includes(dataset),
    );
    const whole = matches.find(({ spelling }) => spelling.name.toLowerCase() === name.toLowerCase());
    return (
      whole?.dataset ?? (new Set(matches.map((m) => m.dataset)).size === 1 ? matches[0]?.dataset : undefined)
    );
  }
}
