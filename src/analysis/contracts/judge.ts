import { type Contract, isBinding, type SeenSchema } from "../../model/contract.js";
import { durationText } from "../../model/duration.js";
import type { DatasetRecord } from "../../model/graph.js";
import { unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Place } from "../../model/lineage.js";
import type { Comparison, Side } from "../gate/judge.js";
import type { Concern } from "../gate/types.js";
import { breakingEdits, bumpOf } from "./edits.js";
import { schemaPromises } from "./schema.js";
import { readersOf, unmatchedGap } from "./standing.js";
import { hasEnded } from "./timeliness.js";
import type { CheckedPromise } from "./types.js";

interface Bound {
  readonly record: DatasetRecord;
  readonly contract: Contract;
}

interface Finding {
  readonly message: string;
  readonly at?: Place;
  /** It never blocks. */
  readonly isMild?: boolean;
}

const isSameContract = (a: Contract, b: Contract): boolean => a.id === b.id && a.object === b.object;

function titleOf({ contract: { standard, name, version }, record }: Bound): string {
  const versioned = version === undefined ? "" : ` ${standard === "dbt" ? "v" : ""}${version}`;
  return standard === "dbt"
    ? `the contract of ${name}${versioned}`
    : `the contract ${name}${versioned} of ${record.name}`;
}

function contractsIn({ observations }: Side): { contract: Contract; name: string }[] {
  return observations.flatMap((each) =>
    each.type === "dataset" && each.contract ? [{ contract: each.contract, name: each.dataset.name }] : [],
  );
}

function boundOn({ graph }: Side, endings: readonly string[]): Bound[] {
  const records: DatasetRecord[] = [];
  for (const ending of endings) records.push(...graph.datasetsEndingIn(ending));
  return uniqueBy(records, ({ id }) => id).flatMap((record) =>
    (record.contracts ?? []).map((contract) => ({ record, contract })),
  );
}

/** By the code where there is any, since a catalog is as old as the last build. */
function brokenIn(contract: Contract, record: DatasetRecord): CheckedPromise[] {
  const seen: readonly SeenSchema[] =
    record.seenSchemas ?? (record.contracts ? [] : [{ ...record, from: "code" }]);
  const code = seen.filter(({ from }) => from === "code");
  return schemaPromises(contract, code.length > 0 ? code : seen, record.namespace).filter(
    ({ outcome }) => outcome === "broken",
  );
}

/** Judges a change against the contracts of its datasets, and the contracts' own edits. */
class ContractJudge {
  readonly #now = new Date().toISOString();

  constructor(
    private readonly comparison: Comparison,
    private readonly base: readonly Bound[],
    private readonly head: readonly Bound[],
  ) {}

  /** The same version of the contract or, failing that, the new version that breaks the least. */
  successorOf({ contract, record }: Bound): Bound | undefined {
    const later = this.head.filter((each) => isSameContract(each.contract, contract));
    const isNew = ({ contract: { version } }: Bound): boolean =>
      !this.base.some((old) => isSameContract(old.contract, contract) && old.contract.version === version);
    const cost = (each: Bound): number => breakingEdits(contract, each.contract).length;
    return (
      later.find((each) => each.contract.version === contract.version) ??
      later.filter(isNew).sort((a, b) => cost(a) - cost(b))[0] ??
      // One that was only given another id.
      this.head.find(
        (each) =>
          each.record.name === record.name &&
          !this.base.some((old) => isSameContract(old.contract, each.contract)),
      )
    );
  }

  edits(old: Bound): Finding[] {
    const { contract } = old;
    if (!isBinding(contract) || hasEnded(contract, this.#now)) return [];
    const next = this.successorOf(old);
    if (!next) {
      const isReissued = this.head.some(
        (each) =>
          each.contract.id === contract.id &&
          bumpOf(contract.version, each.contract.version) === "major" &&
          !this.base.some(
            (other) => other.contract.id === contract.id && other.contract.version === each.contract.version,
          ),
      );
      const message = `The change removes ${titleOf(old)}, with no new version and before any deprecation date.`;
      return isReissued ? [] : [{ message, at: contract.at }];
    }
    const edits = breakingEdits(contract, next.contract);
    if (
      old.record.name !== next.record.name &&
      old.record.seenSchemas &&
      next.record.seenSchemas &&
      contract.standard === "odcs"
    )
      edits.push(`it moves to ${next.record.name}`);
    const bump = bumpOf(contract.version, next.contract.version);
    if (edits.length === 0 || bump === "major") return [];
    const how =
      bump === "none" ? "no version bump" : `only a minor version bump, to ${next.contract.version}`;
    const message = `A breaking edit to ${titleOf(old)} has ${how}: ${edits.join("; ")}.`;
    return [{ message, at: next.contract.at, isMild: bump === "minor" }];
  }

  /** Only what this change does: a promise that the base broke already is for `knockon contracts` to show. */
  violations(bound: Bound, old: Bound | undefined, earlier: DatasetRecord | undefined): Finding[] {
    const { record, contract } = bound;
    const { changes, impact, head } = this.comparison;
    if (!isBinding(contract)) return [];
    const violates = (what: string, at = contract.at): Finding => ({
      message: `The change violates ${titleOf(bound)}: ${what}.`,
      at,
    });
    const wasDefined = old?.record.seenSchemas?.some(({ from }) => from === "code") && !old.record.dropped;
    if (old && wasDefined && (record.dropped || !record.seenSchemas?.some(({ from }) => from === "code"))) {
      const isGone = changes.some(
        ({ dataset, column, change }) =>
          dataset === old.record.name && column === null && /^(drop|rename)$/.test(change),
      );
      if (isGone) return hasEnded(contract, this.#now) ? [] : [violates("the dataset is removed or renamed")];
    }
    if (!record.seenSchemas) {
      const isNews = !old || old.record.seenSchemas !== undefined;
      return isNews ? [{ message: unmatchedGap(head, record).message, at: contract.at, isMild: true }] : [];
    }

    const isOwn = contractsIn(head).some((each) => isSameContract(each.contract, contract));
    const promisedBefore = old && isBinding(old.contract) ? old.contract : isOwn ? undefined : contract;
    const keyOf = ({ column, promised, observed }: CheckedPromise): string =>
      `${column} ${promised} ${observed}`;
    const known = new Set(promisedBefore && earlier ? brokenIn(promisedBefore, earlier).map(keyOf) : []);
    const findings = brokenIn(contract, record)
      .filter((promise) => !known.has(keyOf(promise)))
      .map(({ column, promised, observed, at }) => {
        const edit = changes.find(
          (each) => each.dataset === record.name && each.column?.toLowerCase() === column?.toLowerCase(),
        );
        if (!contract.columns.some(({ name }) => name === column))
          return violates(`it does not list ${column}`, edit?.at ?? at);
        return violates(`${column} (${promised}) is ${observed}`, edit?.at ?? at);
      });
    const stalled = impact.affected.find(
      ({ namespace, dataset, effect }) =>
        dataset === record.name &&
        namespace === record.namespace &&
        (effect === "breaks" || effect === "blocked"),
    );
    if (stalled && contract.freshWithinSeconds) {
      const within = durationText(contract.freshWithinSeconds);
      findings.push(
        violates(`it would stop being built, and is promised fresh within ${within}`, stalled.at),
      );
    }
    return findings;
  }

  async newReaders({ record, contract }: Bound, earlier: DatasetRecord | undefined): Promise<Finding[]> {
    const { base, head } = this.comparison;
    const isOver = contract.status === "deprecated" || contract.status === "retired";
    const date = contract.deprecatedAt ?? contract.retiredAt;
    // ODCS gives every product an end of life, however far off. A dbt date is itself the deprecation.
    const isDeprecated = isOver || (date && (contract.standard === "dbt" || date <= this.#now));
    if (!earlier || !isDeprecated) return [];
    const known = new Set(readersOf(base, earlier).map(({ name }) => name));
    const edited = new Set(this.comparison.changes.map(({ dataset }) => dataset));
    const findings: Finding[] = [];
    for (const reader of readersOf(head, record)) {
      if (!edited.has(reader.name) || known.has((await this.comparison.before(reader))?.name ?? "")) continue;
      const message = `${reader.name} starts to read ${record.name}, which is deprecated${date ? ` as of ${date.slice(0, 10)}` : ""}.`;
      findings.push({ message, at: reader.at, isMild: true });
    }
    return findings;
  }
}

export async function judgeContracts(comparison: Comparison): Promise<Concern[]> {
  const { base, head, changes, impact, policy } = comparison;
  const level = policy.contracts ?? "block";
  if (level === "pass") return [];
  const names = [
    ...[base, head].flatMap(contractsIn).map(({ name }) => name),
    ...[...changes, ...impact.affected].map(({ dataset }) => dataset),
  ];
  const endings = unique(names.map(endingOf));
  const [before, after] = [boundOn(base, endings), boundOn(head, endings)];
  const judge = new ContractJudge(comparison, before, after);

  const concerns: Concern[] = [];
  const add = (findings: readonly Finding[], side: Side, record: DatasetRecord): void => {
    const approvers = comparison.approversFor(side.stewards.summarise(record).owners);
    for (const { message, at, isMild } of findings) {
      const concern = { message, dataset: record.name, at, approvers };
      concerns.push(withoutBlanks({ rule: "contract", level: isMild ? "warn" : level, ...concern }));
    }
  };
  for (const old of before) add(judge.edits(old), base, old.record);
  const predecessors = new Map(before.map((old) => [judge.successorOf(old), old]));
  for (const bound of after) {
    const old = predecessors.get(bound);
    const earlier = old?.record ?? (await comparison.before(bound.record));
    const findings = [...judge.violations(bound, old, earlier), ...(await judge.newReaders(bound, earlier))];
    // Owners come from the base, so that a change cannot name its own approver.
    add(findings, earlier ? base : head, earlier ?? bound.record);
  }
  return concerns;
}
