import { lastPart, namesOf, suffixesOf } from "../graph/names.js";
import { dbtNameIn } from "../model/dbt-names.js";
import { compileGlob } from "../model/glob.js";
import type { DatasetRecord } from "../model/graph.js";
import type { Suspect } from "../model/incident.js";
import { ensure, groupBy, unique, withoutBlanks } from "../model/knowledge/collections.js";
import type { Gap } from "../model/lineage.js";
import type { OwnerObservation, RuleObservation } from "../model/observation.js";
import { type TermRule, termKey } from "../model/trust.js";
import type { DatasetSummary } from "./types.js";

interface Matcher {
  readonly rule: RuleObservation;
  matches(dataset: DatasetRecord): boolean;
}

/** Who owns each dataset and how much it matters: what its sources say, overruled by the rules in order. */
export class Stewards {
  readonly rules: readonly RuleObservation[];
  readonly owners: readonly OwnerObservation[];
  readonly #owners: readonly OwnerObservation[];
  readonly #rules: Matcher[];
  readonly #privacy: Matcher[];
  readonly #privacyOf = new WeakMap<DatasetRecord, RuleObservation[]>();
  readonly #terms: RuleObservation[];
  /** By the last part of the name that they match. Globs are under `*`. */
  readonly #termsByEnding: Map<string, Matcher[]>;
  readonly #termsByName = new Map<string, TermRule>();
  readonly #suspects: Map<string, Suspect[]>;

  constructor(
    rules: readonly RuleObservation[],
    owners: readonly OwnerObservation[],
    suspects: readonly Suspect[] = [],
    /** For a view of some namespaces: rules are applied and never listed, since they may name anything. */
    private readonly discreet = false,
  ) {
    this.rules = discreet ? [] : rules;
    this.owners = discreet ? [] : owners;
    this.#owners = owners;
    const matchers = rules.map((rule) => ({ rule, matches: matcherOf(rule) }));
    this.#rules = matchers.filter(({ rule }) => !rule.privacy && !rule.term && !rule.source && !rule.accepts);
    this.#privacy = matchers.filter(({ rule }) => rule.privacy);
    this.#terms = rules.filter(({ term }) => term);
    this.#termsByEnding = groupBy(
      matchers.filter(({ rule }) => rule.term),
      ({ rule }) => (isGlob(rule.match) ? "*" : lastPart(rule.match).toLowerCase()),
    );
    const terms = this.#terms.flatMap(({ term }) => term ?? []);
    for (const term of terms) ensure(this.#termsByName, termKey(term.name), () => term);
    for (const term of terms)
      for (const synonym of term.synonyms ?? []) ensure(this.#termsByName, termKey(synonym), () => term);
    this.#suspects = groupBy(suspects, ({ name }) => name);
  }

  apply(record: DatasetRecord): DatasetRecord {
    let ruled = record;
    for (const { rule, matches } of this.#rules) {
      if (!matches(record)) continue;
      ruled = {
        ...ruled,
        owners: rule.owners?.length ? rule.owners : ruled.owners,
        tier: rule.tier ?? ruled.tier,
        tags: [...new Set([...(ruled.tags ?? []), ...(rule.tags ?? [])])],
        description: rule.description ?? ruled.description,
        environment: rule.environment ?? ruled.environment,
        freshWithinSeconds: rule.freshWithinSeconds ?? ruled.freshWithinSeconds,
      };
    }
    return ruled;
  }

  summarise(record: DatasetRecord): DatasetSummary {
    const {
      namespace,
      name,
      kind,
      tier = "informational",
      owners = [],
      tags = [],
      environment,
      freshWithinSeconds,
    } = this.apply(record);
    const suspect = this.#incidentsOn(record, environment);
    const summary = { namespace, dataset: name, kind, tier, owners: [...owners], tags: [...tags] };
    return {
      ...summary,
      ...withoutBlanks({ dbtName: dbtNameIn(record.labels), environment, suspect, freshWithinSeconds }),
    };
  }

  /** A rule of `assets` that matches nothing is most likely misspelt, and leaves its assets unguarded. */
  idleRules(records: readonly DatasetRecord[]): (Gap & { readonly fix: string })[] {
    if (this.discreet) return [];
    // The users of a query log are consumers, but no datasets.
    return this.#rules
      .filter(({ rule, matches }) => !/^reader:/i.test(rule.match) && !records.some(matches))
      .map(({ rule: { match, at } }) => ({
        code: "idle-rule",
        message: `The rule for ${match} under \`assets\` matches no dataset, so it gives none an owner or a tier.`,
        fix: "Match the dataset's name, as `knockon search` shows it, and not its file's.",
        at,
      }));
  }

  /** The rules that accept blind spots. */
  acceptances(): RuleObservation[] {
    return this.rules.filter(({ accepts }) => accepts);
  }

  /** The rules about privacy, in order: those that match a dataset, or all. */
  privacyRules(record?: DatasetRecord): RuleObservation[] {
    if (!record) return this.rules.filter(({ privacy }) => privacy);
    return ensure(this.#privacyOf, record, () =>
      this.#privacy.filter(({ matches }) => matches(record)).map(({ rule }) => rule),
    );
  }

  /** The rules of the glossary: those that match a dataset, or all. */
  termRules(record?: DatasetRecord): readonly RuleObservation[] {
    if (!record || this.#terms.length === 0) return this.discreet ? [] : this.#terms;
    return unique(["*", ...namesOf(record).map((name) => lastPart(name).toLowerCase())])
      .flatMap((ending) => this.#termsByEnding.get(ending) ?? [])
      .flatMap(({ rule, matches }) => (matches(record) ? rule : []));
  }

  /** The term of knockon.yml with this name or synonym. */
  termCalled(name: string): TermRule | undefined {
    return this.discreet ? undefined : this.#termsByName.get(termKey(name));
  }

  /** Enough to give these datasets the same stewardship elsewhere. */
  about(records: readonly DatasetRecord[]): { rules: RuleObservation[]; owners: OwnerObservation[] } {
    if (!this.discreet) return { rules: [...this.rules], owners: [...this.owners] };
    const rules = records.flatMap((record) =>
      [...this.#rules, ...this.#privacy]
        .filter(({ matches }) => matches(record))
        .map(({ rule: { at: _, ...rule } }) => ({
          ...rule,
          match: record.name,
          namespace: record.namespace,
        })),
    );
    const named = new Set(records.flatMap((record) => this.apply(record).owners ?? []));
    return { rules, owners: this.#owners.filter(({ owner }) => named.has(owner)) };
  }

  contactsOf(owner: string): Record<string, string> {
    return { ...this.#owners.findLast((entry) => entry.owner === owner)?.contacts };
  }

  #incidentsOn(record: DatasetRecord, environment: string | undefined): string[] | undefined {
    if (this.#suspects.size === 0) return undefined;
    const found = [record, ...record.aliases].flatMap(({ namespace, name }) =>
      (this.#suspects.get(name) ?? []).filter(
        (each) => each.namespace === namespace && (each.environment ?? environment) === environment,
      ),
    );
    return found.length > 0 ? unique(found.map(({ incident }) => incident)) : undefined;
  }
}

function matcherOf({ match, namespace }: RuleObservation): (dataset: DatasetRecord) => boolean {
  const matchesName = globMatcher(match);
  const matchesNamespace = namespace ? globMatcher(namespace) : () => true;
  return (dataset) =>
    [dataset, ...dataset.aliases].some((name) => matchesNamespace(name.namespace)) &&
    namesOf(dataset).flatMap(suffixesOf).some(matchesName);
}

export function isGlob(text: string): boolean {
  return /[*?[{]/.test(text);
}

/** A name may hold brackets of its own, so it always matches itself. */
export function globMatcher(glob: string): (text: string) => boolean {
  const literal = glob.toLowerCase();
  if (!isGlob(glob)) return (text) => text.toLowerCase() === literal;
  const matches = compileGlob(glob.replace(/[()]/g, "\\$&"), {
    bash: true,
    dot: true,
    nocase: true,
    nonegate: true,
    windows: false,
  });
  return (text) => text.toLowerCase() === literal || matches(text);
}
