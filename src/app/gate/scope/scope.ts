/**
 * Chooses the code that a check has to analyse. Whatever is left out is the same on both sides, is not downstream of
 * the change, and tells nothing about a table that the rest reads. When in doubt, code is kept.
 */
import { viewNamesFor } from "../../../analysis/usage/likely-views.js";
import { append, ensure, groupBy, unique } from "../../../model/knowledge/collections.js";
import { type Name, nameKey, stemOf } from "../../../model/knowledge/names.js";
import { schemaOf } from "../../../model/knowledge/schema.js";
import { isWildcard } from "../../../model/knowledge/wildcards.js";
import type { Observation } from "../../../model/observation.js";
import type { ReadDocument } from "../../../store/write/documents.js";
import type { Derived } from "../scratch-store.js";
import type { Sides } from "../sides.js";
import { definitionsIn, type Footprint, findFootprints, unboundedGaps } from "./footprints.js";
import {
  type ChangedFootprints,
  mayConcernAll,
  tablesEdited,
  tablesInUnreadFiles,
  tablesWithOtherDbtSettings,
  tablesWithOtherSettings,
} from "./starts.js";
import { listUnits, type Unit } from "./units.js";

/** A unit, with the stems of both its versions. */
interface Member extends ChangedFootprints {
  readonly unit: Unit;
  readonly reads: string[];
  readonly writes: string[];
  /** It only defines tables, so what happens to one of them does not spread to the others. */
  readonly onlyDefines: boolean;
}

export class Scope {
  readonly #omitted = new Set<Member>();
  readonly #writers = new Map<string, Member[]>();
  readonly #readers = new Map<string, Member[]>();
  /** The stems of the tables that the change may alter, and of those whose definitions the analysis needs. */
  readonly #reached = new Set<string>();
  readonly #needed = new Set<string>();
  /** The stems that the code spells in several ways. Which names are one table then depends on all that use them. */
  readonly #withNamesakes = new Set<string>();
  readonly #narrowed = new WeakMap<ReadDocument, ReadDocument>();

  /** With no members, nothing is left out. */
  constructor(members: readonly Member[] = []) {
    const spellings = new Map<string, string>();
    for (const member of members) {
      this.#omitted.add(member);
      for (const stem of member.writes) append(this.#writers, stem, member);
      for (const stem of member.reads) append(this.#readers, stem, member);
      for (const name of [...member.before, ...member.after].flatMap(({ names }) => names)) {
        const [stem, key] = [stemOf(name.name), nameKey(name)];
        if (ensure(spellings, stem, () => key) !== key) this.#withNamesakes.add(stem);
      }
    }
    const stems = [...new Set([...this.#writers.keys(), ...this.#readers.keys()])];
    for (const wildcard of stems.filter(isWildcard)) this.#tieToShards(wildcard, stems);
  }

  /** A project with fewer than `fewest` jobs is analysed whole, which costs no more than choosing from it. */
  static async choose(sides: Sides, fewest: number): Promise<Scope> {
    const { before, after } = sides;
    const units = listUnits(before, after);
    const jobs = units.filter((unit) => unit.after[0]?.type === "job" && !unit.isChanged);
    if (jobs.length < fewest || sides.unseen.length > 0 || mayConcernAll(before, after)) return new Scope();
    const withOtherSettings = tablesWithOtherSettings(units.filter(({ isChanged }) => isChanged));
    if (!withOtherSettings) return new Scope();

    const footprints = await findFootprints(units);
    const members = units.map((unit) => toMember(unit, footprints));
    const changed = members.filter(({ unit }) => unit.isChanged);
    const scope = new Scope(members);
    scope.reach([
      ...changed.flatMap((member) => [...tablesEdited(member), ...scope.#tablesNamedAnew(member)]),
      ...withOtherSettings,
      ...tablesWithOtherDbtSettings(before, after),
      ...tablesInUnreadFiles(sides.files, [...footprints.values()]),
    ]);
    scope.#include([...changed, ...members.filter(readsUnscannedSource)]);
    return scope;
  }

  /** It falls whenever the scope grows. */
  get omittedCount(): number {
    return this.#omitted.size;
  }

  reaches(stem: string): boolean {
    return this.#reached.has(stem);
  }

  /** Takes in all that is downstream of these stems, and all that it needs. */
  reach(stems: Iterable<string>): void {
    const queue = [...stems];
    const met = new Set<Member>();
    for (const stem of queue) {
      if (this.#reached.has(stem)) continue;
      this.#reached.add(stem);
      // A job that writes the table fails with it as one that reads it does, and then writes its other tables neither.
      for (const member of this.#naming(stem)) {
        if (met.has(member)) continue;
        met.add(member);
        if (!member.onlyDefines) for (const written of member.writes) queue.push(written);
      }
      // An answer warns of a table in use that, by its name, may be a view of a changed one.
      for (const view of viewNamesFor(stem)) if (this.#naming(view).length > 0) queue.push(view);
    }
    this.#include(met);
  }

  /** Takes in what defines or fills these stems, and so on upstream. */
  need(stems: Iterable<string>): void {
    this.#include([...stems].flatMap((stem) => this.#newlyNeeded(stem)));
  }

  /** Takes in all code that names these stems, but not what is downstream of that code. */
  includeReaders(stems: Iterable<string>): void {
    this.#include([...stems].flatMap((stem) => this.#naming(stem)));
  }

  /**
   * Where no definition lists all of a table's columns, its readers tell which it has. Only an analysis shows which
   * tables those are: `derived` is that of the code in scope so far.
   */
  includeReadersOfOpenTables(derived: Iterable<Derived>): void {
    if (this.#omitted.size === 0) return;
    const definitions = groupBy(
      [...derived].flatMap(({ finding }) =>
        finding.mentions.flatMap((mention) =>
          mention.type === "ddl" || mention.type === "profile" ? { id: "", seen: 0, mention } : [],
        ),
      ),
      ({ mention }) => stemOf(mention.name.name),
    );
    const isOpen = (stem: string): boolean => {
      const schema = schemaOf(definitions.get(stem) ?? []);
      return !schema || schema.partial === true;
    };
    const hasReadersInAndOut = (stem: string): boolean =>
      new Set(this.#readers.get(stem)?.map((member) => this.#omitted.has(member))).size === 2;
    this.includeReaders([...this.#needed].filter((stem) => hasReadersInAndOut(stem) && isOpen(stem)));
  }

  /** The documents less what is out of scope. A gap that could concern any table stays, though its script goes. */
  narrow(documents: readonly ReadDocument[]): ReadDocument[] {
    const omitted = new Set<Observation>();
    for (const { unit } of this.#omitted)
      for (const said of [...unit.before, ...unit.after]) omitted.add(said);
    const kept = documents.flatMap((document) => {
      const observations = document.observations.filter((said) => !omitted.has(said));
      if (observations.length === 0) return [];
      // A document that stays the same object is not compared again.
      if (this.#narrowed.get(document)?.observations.length !== observations.length)
        this.#narrowed.set(document, { ...document, observations });
      return this.#narrowed.get(document) ?? [];
    });
    const gaps = this.omitted().flatMap(unboundedGaps);
    const observations = gaps.map((gap): Observation => ({ type: "gap", gap }));
    return gaps.length === 0
      ? kept
      : [...kept, { path: "\0gaps", format: "gaps", fingerprint: "", observations }];
  }

  /** What is out of scope, as the new code has it. */
  omitted(): Footprint[] {
    return [...this.#omitted].flatMap(({ after }) => after);
  }

  #naming(stem: string): Member[] {
    return [...(this.#writers.get(stem) ?? []), ...(this.#readers.get(stem) ?? [])];
  }

  #include(members: Iterable<Member>): void {
    const queue = [...members];
    for (const member of queue) {
      if (!this.#omitted.delete(member)) continue;
      const stems = member.onlyDefines ? [] : [...member.reads, ...member.writes];
      for (const stem of stems) for (const other of this.#newlyNeeded(stem)) queue.push(other);
    }
  }

  #newlyNeeded(stem: string): Member[] {
    if (this.#needed.has(stem)) return [];
    this.#needed.add(stem);
    return this.#withNamesakes.has(stem) ? this.#naming(stem) : (this.#writers.get(stem) ?? []);
  }

  /** Whatever names `events_*` reads each table whose name starts so, and any mention of one makes it a shard. */
  #tieToShards(wildcard: string, stems: readonly string[]): void {
    const members = this.#naming(wildcard);
    for (const shard of stems.filter((stem) => stem.startsWith(wildcard.slice(0, -1)))) {
      this.#withNamesakes.add(shard);
      for (const member of members) {
        member.reads.push(shard);
        append(this.#readers, shard, member);
      }
    }
  }

  /** To name a table, or cease to, can alter what other code means by its name, unless the code defines just one such. */
  #tablesNamedAnew({ before, after }: Member): string[] {
    const [had, has] = [before, after].map(
      (side) => new Map(side.flatMap(({ names }) => names).map((name) => [nameKey(name), name])),
    );
    const onlyIn = (own = new Map<string, Name>(), other = own): Name[] =>
      [...own].flatMap(([key, name]) => (other.has(key) ? [] : name));
    return [...onlyIn(had, has), ...onlyIn(has, had)]
      .map(({ name }) => stemOf(name))
      .filter((stem) => this.#withNamesakes.has(stem) || !this.#writers.has(stem));
  }
}

function toMember(unit: Unit, footprints: ReadonlyMap<Observation, Footprint>): Member {
  const [before = [], after = []] = [unit.isChanged ? unit.before : [], unit.after].map((side) =>
    side.flatMap((said) => footprints.get(said) ?? []),
  );
  const all = [...before, ...after];
  const [reads, writes] = [
    unique(all.flatMap((each) => each.reads)),
    unique(all.flatMap((each) => each.writes)),
  ];
  return { unit, before, after, reads, writes, onlyDefines: definitionsIn(all) !== undefined };
}

/** A BI file may read a source that was not scanned. That hides any table, and only the graph can tell. */
function readsUnscannedSource({ unit, after }: Member): boolean {
  return (
    unit.after.some((said) => said.type === "job" && said.borrowsNames) &&
    after.some(({ names }) => names.some(({ namespace }) => namespace === ""))
  );
}
