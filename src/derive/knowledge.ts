import type { TableSchema } from "../model/dataset.js";
import { append, compareText, ensure, uniqueBy, withoutBlanks } from "../model/knowledge/collections.js";
import { digest } from "../model/knowledge/digest.js";
import type { Ledger, Question, Saying } from "../model/knowledge/fact.js";
import { Families, type KnownFamily } from "../model/knowledge/families.js";
import { type Identity, identify, type Meaning } from "../model/knowledge/identity.js";
import {
  encoded,
  filingStem,
  type Mention,
  ofType,
  type ReportMention,
  type Seen,
  type SeenMention,
  stemsTiedBy,
} from "../model/knowledge/mention.js";
import {
  environmentKey,
  hasSuffix,
  type Name,
  nameKey,
  namespaceKey,
  stemOf,
} from "../model/knowledge/names.js";
import { reportedSchemas, schemaOf } from "../model/knowledge/schema.js";
import { isWildcard, matchShard, mayBeShard } from "../model/knowledge/wildcards.js";
import { type DialectName, foldCase, PLATFORMS } from "../model/platform.js";
import type { RoutineSource } from "../sql/types.js";
import { mergeShardSchemas, WildcardStems } from "./wildcards.js";

export interface Answer {
  readonly schema?: TableSchema;

  readonly routines?: readonly RoutineSource[];
  readonly found?: boolean;
  readonly digest: string;
}

/** What is known of tables and routines while facts are being derived: the ledger, with the changes so far. */
export class Knowledge {
  /** Stems whose mentions changed, and those among them that lost something said about a schema. */
  readonly touched = new Set<string>();
  readonly shaken = new Set<string>();
  private readonly families = new Families();
  /** By stem, the schemas that claims give, dormant ones too. */
  private readonly claimedSchemas = new Map<string, { fact: string; mention: ReportMention }[]>();
  private readonly speakers = new Map<string, Map<string, Seen>>();
  private readonly said = new Map<string, readonly SeenMention[]>();
  private readonly answers = new WeakMap<KnownFamily, Map<string, Answer>>();

  private readonly schemas = new Map<string, Answer>();

  private readonly wildcardStems: WildcardStems;
  /** By a wildcard's stem. They rest on many families, and are forgotten when one of those changes. */
  private readonly wildcardAnswers = new Map<string, Map<string, Answer>>();

  constructor(private readonly ledger: Ledger) {
    this.wildcardStems = new WildcardStems(ledger);
  }

  /** Loads the touched stems, and the wildcards whose stored readers they may concern. */
  async loadTouched(): Promise<void> {
    await this.load(this.touched);
    await this.load(await this.wildcardStems.storedWildcards(this.kin(this.touched)));
  }

  async load(given: Iterable<string>): Promise<void> {
    const named = [...given];
    // This runs for every script, and few name a wildcard.
    const stems = named.some(isWildcard) ? named.concat(await this.wildcardStems.storedShards(named)) : named;
    return this.families.load(stems, async (wanted) => {
      for (const saying of await this.ledger.sayingsAbout(wanted)) {
        if (this.said.has(saying.fact)) continue;
        this.noteSchema(saying.fact, saying.mention);
        if (!saying.dormant) this.join(saying.fact, saying);
      }
    });
  }

  /** Must come before a stored fact's mentions are replaced. Gives them, by fact. */
  async adopt(facts: readonly string[]): Promise<Saying[]> {
    const fresh = facts.filter((fact) => !this.said.has(fact));
    if (fresh.length === 0) return [];
    const sayings = await this.ledger.sayingsBy(fresh);
    const deciding = sayings.filter(({ mention }) => mention.type !== "columns");
    await this.load(deciding.map(({ mention }) => filingStem(mention)));
    for (const saying of deciding) this.said.set(saying.fact, [...this.saidBy(saying.fact), saying]);
    return sayings;
  }

  saidBy(fact: string): readonly SeenMention[] {
    return this.said.get(fact) ?? [];
  }

  async replace(fact: string, mentions: readonly Mention[], seen: Seen | undefined): Promise<void> {
    for (const mention of mentions) this.noteSchema(fact, mention);
    const deciding = seen ? mentions.filter((mention) => mention.type !== "columns") : [];
    // Nearly always they are loaded, and finding that out costs less than asking for them.
    const isAtHand = (stem: string): boolean => this.isLoaded(stem) && !isWildcard(stem);
    if (!deciding.every((mention) => stemsTiedBy(mention).every(isAtHand)))
      await this.load(deciding.flatMap(stemsTiedBy));
    const next = deciding.map((mention) => ({
      id: encoded(mention).id,
      mention,
      seen: seen?.seen ?? 0,
      confirmed: seen?.confirmed,
    }));
    const before = this.saidBy(fact);
    const staying = before.length > 0 ? new Set(next.map(({ id }) => id)) : undefined;
    for (const old of before) if (!staying?.has(old.id)) this.leave(fact, old);
    for (const each of next) if (this.join(fact, each)) this.touch(each.mention);
    this.said.set(fact, next);
  }

  /** Forgets the schemas that a fact gave, so that a cycle cannot keep a column alive by itself. */
  blank(fact: string): void {
    for (const each of this.saidBy(fact)) if (shapes(each.mention)) this.leave(fact, each);
    this.said.set(
      fact,
      this.saidBy(fact).filter(({ mention }) => !shapes(mention)),
    );
  }

  touch(mention: Mention): void {
    for (const stem of stemsTiedBy(mention)) this.touched.add(stem);
  }

  isLoaded(stem: string): boolean {
    return this.families.isLoaded(stem);
  }

  /** These stems, all that are tied to them, and the wildcards that match any of those. */
  kin(stems: Iterable<string>): Set<string> {
    const kin = new Set<string>();
    for (const stem of new Set(stems)) for (const tied of this.families.stemsWith(stem)) kin.add(tied);
    for (const stem of [...kin]) for (const wildcard of this.wildcardStems.over(stem)) kin.add(wildcard);
    return kin;
  }

  answer(question: Question, dialect: DialectName): Answer {
    const own = this.answerInFamily(question, dialect);
    const { about, name } = question;
    if (about !== "table" || !isWildcard(name.name) || (own.schema && !own.schema.partial)) return own;
    const answers = ensure(this.wildcardAnswers, stemOf(name.name), () => new Map());
    return ensure(answers, `${dialect} ${nameKey(name)} ${own.digest}`, () => {
      const ofShards = this.shardSchemas(name, dialect);
      if (ofShards.length === 0) return own;
      const schema = mergeShardSchemas(own.schema ? [...ofShards, own.schema] : ofShards);
      return { schema, digest: digest({ schema }) };
    });
  }

  private shardSchemas(wildcard: Name, dialect: DialectName): TableSchema[] {
    return this.wildcardStems
      .under(stemOf(wildcard.name))
      .flatMap((stem) => this.families.of(stem).identities)
      .filter((identity) => mayBeShard(identity) && matchShard(wildcard, identity))
      .flatMap((identity) => this.schemaOfIdentity(identity, dialect).schema ?? []);
  }

  private answerInFamily({ about, name }: Question, dialect: DialectName): Answer {
    const mentions = about === "table" ? this.families.apartFromNamesakes(name) : undefined;
    if (mentions) return this.schemaOfIdentity({ mentions }, dialect);
    const family = this.families.of(stemOf(name.name));
    const answers = ensure(this.answers, family, () => new Map());
    return ensure(answers, `${about} ${dialect} ${nameKey(name)}`, () => {
      if (about === "table")
        return this.schemaOfIdentity(meaningIn(family, name, dialect)?.identity, dialect);
      const found = about === "routine" ? routinesIn(family, name) : referenceIn(family, name, dialect);
      return { ...found, digest: digest(found) };
    });
  }

  /** The claims that would change a schema in these stems' families, were a run to make them again. */
  dissenters(stems: Iterable<string>): Set<string> {
    const dissenters = new Set<string>();
    const current = new Map<Identity | undefined, ReturnType<typeof reportedSchemas>>();
    for (const stem of this.kin([...stems].flatMap((each) => [each, ...this.wildcardStems.under(each)]))) {
      for (const { fact, mention } of this.claimedSchemas.get(stem) ?? []) {
        const identity = this.families.of(stem).meaningOf(mention.name)?.identity;
        const { stated, inferred } = ensure(current, identity, () =>
          reportedSchemas(identity?.mentions ?? []),
        );
        if (JSON.stringify(mention.schema) !== JSON.stringify(mention.inferred ? inferred : stated))
          dissenters.add(fact);
      }
    }
    return dissenters;
  }

  private forgetWildcardsOver(mention: Mention): void {
    if (this.wildcardAnswers.size === 0) return;
    for (const stem of this.kin(stemsTiedBy(mention))) this.wildcardAnswers.delete(stem);
  }

  private noteSchema(fact: string, mention: Mention): void {
    this.wildcardStems.note(mention);
    if (mention.type === "report" && mention.schema)
      append(this.claimedSchemas, filingStem(mention), { fact, mention });
  }

  /** Every new reader changes a table's family, and none changes its schema, so that is kept by what shapes it. */
  private schemaOfIdentity(identity: Pick<Identity, "mentions"> | undefined, dialect: DialectName): Answer {
    const mentions = (identity?.mentions ?? []).filter(
      ({ mention }) => mention.type !== "use" || mention.extra,
    );
    const key = dialect + mentions.map(({ id, seen, confirmed }) => `${id} ${seen} ${confirmed}`).join();
    return ensure(this.schemas, key, () => {
      const merged = schemaOf(mentions, (column) => reportedColumnName(column, dialect));
      const schema = merged && forAnalyser(merged, dialect);
      return { schema, digest: digest({ schema }) };
    });
  }

  /** Whether this changes what is known. */
  private join(fact: string, each: SeenMention): boolean {
    const speakers = ensure(this.speakers, each.id, () => new Map());
    const isNew = speakers.size === 0;
    speakers.set(fact, each);

    // Only for events' descriptions does it matter when they were said.
    if (!isNew && each.mention.type !== "report") return false;
    this.forgetWildcardsOver(each.mention);
    this.families.add(withLatestTimes(each, speakers.values()));
    return true;
  }

  private leave(fact: string, each: SeenMention): void {
    const speakers = this.speakers.get(each.id);
    if (!speakers?.delete(fact)) return;
    this.forgetWildcardsOver(each.mention);
    if (speakers.size === 0) this.families.remove(each);
    else if (each.mention.type === "report") this.families.add(withLatestTimes(each, speakers.values()));
    else return;
    this.touch(each.mention);
    if (each.mention.type !== "use") this.shaken.add(filingStem(each.mention));
  }
}

function shapes(mention: Mention): boolean {
  return mention.type === "ddl" || mention.type === "report";
}

function withLatestTimes({ id, mention }: SeenMention, all: Iterable<Seen>): SeenMention {
  let seen = Number.MIN_SAFE_INTEGER;
  let confirmed: number | undefined;
  for (const each of all) {
    seen = Math.max(seen, each.seen);
    if (each.confirmed !== undefined) confirmed = Math.max(confirmed ?? each.confirmed, each.confirmed);
  }
  return { id, mention, seen, confirmed };
}

function meaningIn(family: KnownFamily, name: Name, dialect: DialectName): Meaning | undefined {
  if (family.mentions.length === 0) return undefined;
  const asked: SeenMention = { id: "", seen: 0, mention: { type: "use", name, dialect } };
  return family.meaningOf(name) ?? identify([...family.mentions, asked]).meaningOf(name);
}

function referenceIn(family: KnownFamily, name: Name, dialect: DialectName): Omit<Answer, "digest"> {
  const { identity, candidates = [] } = meaningIn(family, name, dialect) ?? {};
  return {
    found: candidates.length > 0 || identity?.names.some(({ namespace }) => namespace !== "") === true,
  };
}

/** Events may give a name in the case that nobody quoted it in. A name in mixed case must have been quoted. */
export function reportedColumnName(column: string, dialect: DialectName): string {
  const mixed = column !== column.toLowerCase() && column !== column.toUpperCase();
  return foldCase(column, PLATFORMS[dialect].columnCase, mixed);
}

/** Only what the analyser uses, so that a new description costs no analysis. */
export function forAnalyser(schema: TableSchema, dialect: DialectName): TableSchema {
  const fold = (column: string): string => foldCase(column, PLATFORMS[dialect].columnCase, true);
  const names = new Set(schema.columns.map(({ name }) => name));
  const isField = (name: string): boolean =>
    name.includes(".") && names.has(name.slice(0, name.indexOf(".")));
  const columns = schema.columns
    .filter(({ name }) => !isField(name))
    .map(({ name, type }) => (type ? { name: fold(name), type } : { name: fold(name) }));
  return withoutBlanks({
    columns: uniqueBy(columns, ({ name }) => name),
    partial: schema.partial,
    followsStar: schema.followsStar,
    uniqueKeys: schema.uniqueKeys?.map((key) => key.map(fold)),
  });
}

function routinesIn(family: KnownFamily, wanted: Name): Omit<Answer, "digest"> {
  const nearby = ofType(family.mentions, "routine")
    .map(({ mention }) => mention)
    .filter(
      ({ name }) =>
        namespaceKey(name.namespace) === namespaceKey(wanted.namespace) &&
        environmentKey(name.environment) === environmentKey(wanted.environment) &&
        (hasSuffix(name.name, wanted.name) || hasSuffix(wanted.name, name.name)),
    );
  const exact = nearby.filter(({ name }) => name.name === wanted.name);
  const routines = (exact.length > 0 ? exact : nearby).map(({ name, text }) => ({ name: name.name, text }));
  return { routines: routines.sort((left, right) => compareText(left.text, right.text)) };
}
