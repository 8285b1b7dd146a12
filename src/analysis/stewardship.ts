import picomatch from "picomatch";
import { namesOf, suffixesOf } from "../graph/names.js";
import type { DatasetRecord } from "../model/graph.js";
import type { Suspect } from "../model/incident.js";
import { ensure, groupBy, unique, withoutBlanks } from "../model/knowledge/collections.js";
import type { OwnerObservation, RuleObservation } from "../model/observation.js";
import type { DatasetSummary } from "./types.js";

interface Matcher {
  readonly rule: RuleObservation;
  matches(dataset: DatasetRecord): boolean;
}

/** Who owns each dataset and how much it matters: what its sources say, overruled by the rules in order. */
export class Stewards {
  readonly #rules: Matcher[];
  readonly #privacy: Matcher[];
  readonly #privacyOf = new WeakMap<DatasetRecord, RuleObservation[]>();
  readonly #suspects: Map<string, Suspect[]>;

  constructor(
    readonly rules: readonly RuleObservation[],
    readonly owners: readonly OwnerObservation[],
    suspects: readonly Suspect[] = [],
  ) {
    const matchers = rules.map((rule) => ({ rule, matches: matcherOf(rule) }));
    this.#rules = matchers.filter(({ rule }) => !rule.privacy);
    this.#privacy = matchers.filter(({ rule }) => rule.privacy);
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
    return { ...summary, ...withoutBlanks({ environment, suspect, freshWithinSeconds }) };
  }

  /** The rules about privacy, in order: those that match a dataset, or all. */
  privacyRules(record?: DatasetRecord): RuleObservation[] {
    if (!record) return this.#privacy.map(({ rule }) => rule);
    return ensure(this.#privacyOf, record, () =>
      this.#privacy.filter(({ matches }) => matches(record)).map(({ rule }) => rule),
    );
  }

  contactsOf(owner: string): Record<string, string> {
    return { ...this.owners.findLast((entry) => entry.owner === owner)?.contacts };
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

/** A name may hold brackets of its own, so it always matches itself. */
export function globMatcher(glob: string): (text: string) => boolean {
  const literal = glob.toLowerCase();
  if (!/[*?[{]/.test(glob)) return (text) => text.toLowerCase() === literal;
  const pattern = picomatch.makeRe(glob.replace(/[()]/g, "\\$&"), {
    bash: true,
    dot: true,
    nocase: true,
    nonegate: true,
    windows: false,
  });
  return (text) => text.toLowerCase() === literal || pattern.test(text);
}
