import { compareText, ensure, groupBy } from "../model/knowledge/collections.js";
import type { Basis, Fact, Finding, Ledger } from "../model/knowledge/fact.js";
import { filingStem, type Mention, type Seen } from "../model/knowledge/mention.js";
import { stemOf } from "../model/knowledge/names.js";
import type { FormerNames } from "../model/lineage.js";
import { watchMemory, withInputName } from "../model/memory.js";
import type { DialectName } from "../model/platform.js";
import { parseScript } from "../sql/index.js";
import type { Script } from "../sql/types.js";
import { deriveClaim } from "./claim.js";
import { sqlOfClaim } from "./claim-sql.js";
import { Consultation } from "./consultation.js";
import { hasReferences } from "./declared.js";
import { keepUnreadable } from "./failed-parse.js";
import { type Analyser, deriveJob } from "./job.js";
import { Knowledge } from "./knowledge.js";
import { deriveLogged } from "./logged.js";
import { deriveObservation } from "./observation.js";
import { type Step, stepsInOrder } from "./order.js";

export interface Changes {
  /** Facts to derive: new ones, edited ones, and those that an older analyser read. */
  readonly facts: readonly Fact[];
  /** The ids among `facts` that are stored already. */
  readonly replaced?: readonly string[];
  readonly removed?: readonly string[];
  /** Stored claims that were made again, or ceased to be made, where that may change a schema. */
  readonly stirred?: readonly string[];
  /** For comparing with an earlier version. Never for a store that lasts: hashes would rest on it unseen. */
  readonly formerNames?: FormerNames;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface Settlement {
  /** By fact, for each one that was derived. */
  readonly findings: ReadonlyMap<string, Finding>;
  readonly analysed: number;
  /** Claims whose schema for some dataset is not the one that analyses now rest on. */
  readonly dissenters: ReadonlySet<string>;
}

/** Derives the changed facts, and again each stored one that rested on something they change. */
export function settle(ledger: Ledger, changes: Changes): Promise<Settlement> {
  return new Settling(ledger, changes).run();
}

/** A fact whose result depends on others: it has SQL, or names without a namespace. */
interface Task {
  readonly id: string;
  readonly document: string;
  uses: readonly string[];
  defines: readonly string[];
  /** Absent until the fact, as it now is, has been analysed. */
  basis?: Basis;
  fact?: Fact;
  script?: Script;
  before?: { readonly basis?: Basis; readonly mentions: readonly Mention[] };
}

/** One pass settles all schemas. More are needed only when a script's new names change what another's mean. */
const MOST_PASSES = 8;
/**
 * A script is parsed to find its place in the order, and analysed much later. With more characters of SQL than this,
 * their trees would take about 100 MB in the meantime, so each short script is parsed twice instead.
 */
const MOST_SQL_KEPT_PARSED = 2_000_000;
const LONG_SCRIPT = 10_000;

class Settling {
  private readonly knowledge: Knowledge;
  private readonly findings = new Map<string, Finding>();
  private readonly tasks = new Map<string, Task>();
  private readonly users = new Map<string, Set<Task>>();
  private readonly stemsAsked = new Set<string>();

  private readonly analysed = new Set<string>();
  private readonly replaced: ReadonlySet<string>;
  private sightings = new Map<string, Seen>();

  constructor(
    private readonly ledger: Ledger,
    private readonly changes: Changes,
  ) {
    this.knowledge = new Knowledge(ledger);
    this.replaced = new Set([...(changes.replaced ?? []), ...(changes.removed ?? [])]);
  }

  async run(): Promise<Settlement> {
    let seeds = await this.takeChanges();
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      seeds = [...seeds, ...(await this.disturbed())];
      if (seeds.length === 0) break;
      await this.analyseInOrder(await this.downstreamOf(seeds));
      seeds = [];
    }
    // A schema that no analysis consults can change freely.
    const consulted = [...this.users.keys()].filter((stem) => this.knowledge.isLoaded(stem));
    const dissenters = this.knowledge.dissenters(consulted);
    return { findings: this.findings, analysed: this.analysed.size, dissenters };
  }

  /** Derives the facts that depend on no other, and gives the others as tasks. */
  private async takeChanges(): Promise<Task[]> {
    const { facts, removed = [], stirred = [], replaced = [] } = this.changes;
    const { knowledge, ledger } = this;
    const saidBefore = groupBy(await knowledge.adopt([...this.replaced]), ({ fact }) => fact);
    const basisBefore = new Map((await ledger.analysed(replaced)).map(({ id, basis }) => [id, basis]));
    for (const id of removed) await knowledge.replace(id, [], undefined);
    for (const { mention } of await ledger.sayingsBy(stirred)) knowledge.touch(mention);
    this.sightings = await ledger.sightingsOf(facts.filter(isClaim).map(({ id }) => id));

    const keepsAllTrees = facts.reduce((sum, fact) => sum + measureSql(fact), 0) <= MOST_SQL_KEPT_PARSED;
    const plain: [Fact, Finding][] = [];
    const tasks: Task[] = [];
    for (const fact of facts) {
      const { id, document, subject } = fact;
      const script = scriptOf(fact);
      if (!script && !(subject.type === "job" && hasReferences(subject))) {
        plain.push([fact, deriveFact(fact)]);
        continue;
      }
      const { uses, defines } = script?.mentions() ?? { uses: [], defines: [] };
      const target = subject.type === "job" ? subject.sql?.target : undefined;
      const mentions = (saidBefore.get(id) ?? []).map(({ mention }) => mention);
      const shaped = mentions.filter(({ type }) => type === "ddl" || type === "routine");
      const allDefined = [...defines, ...shaped.map(({ name }) => stemOf(name.name))];
      if (target) allDefined.push(stemOf(target.name));
      const before = { basis: basisBefore.get(id), mentions };
      const isKept = keepsAllTrees || measureSql(fact) > LONG_SCRIPT;
      const kept = isKept ? script : undefined;
      tasks.push(this.enrol({ id, document, fact, script: kept, before, uses, defines: allDefined }));
    }
    await knowledge.load(plain.flatMap(([, { mentions }]) => mentions.map((each) => filingStem(each))));
    for (const [fact, finding] of plain) await this.record(fact, finding);
    return tasks;
  }

  /** The analysed facts that may no longer stand, given the stems touched since this was last asked. */
  private async disturbed(): Promise<Task[]> {
    const { knowledge } = this;
    await knowledge.loadTouched();
    const touched = knowledge.kin(knowledge.touched);
    const shaken = knowledge.kin(knowledge.shaken);

    knowledge.touched.clear();
    const users = await this.usersOf(touched);
    return users.filter((task) => task.uses.some((stem) => shaken.has(stem)) || this.isStale(task, touched));
  }

  private async downstreamOf(seeds: readonly Task[]): Promise<Task[]> {
    const scope = new Set(seeds);
    for (let frontier = [...scope]; frontier.length > 0; ) {
      await this.knowledge.load(frontier.flatMap(({ uses, defines }) => [...uses, ...defines]));
      const users = await this.usersOf(this.knowledge.kin(frontier.flatMap(({ defines }) => defines)));
      frontier = users.filter((task) => !scope.has(task));
      for (const task of frontier) scope.add(task);
    }
    return [...scope];
  }

  private async analyseInOrder(scope: readonly Task[]): Promise<void> {
    const { knowledge } = this;
    const lostSupport = (task: Task): boolean =>
      [...knowledge.kin(task.defines)].some((stem) => knowledge.shaken.has(stem));
    let done = 0;
    for (const step of this.stepsOf(scope)) {
      const { tasks, isCycle } = step;
      if (tasks.some((task) => this.isStale(task) || (isCycle && lostSupport(task)))) await this.take(step);
      // A syntax tree is large, and most are needed only once.
      for (const task of tasks) task.script = undefined;
      done += tasks.length;
      this.changes.onProgress?.(done, scope.length);
    }
    knowledge.shaken.clear();
  }

  private stepsOf(tasks: readonly Task[]): Step<Task>[] {
    return stepsInOrder(tasks.toSorted(byDocument), ({ defines }) => this.knowledge.kin(defines));
  }

  /** A cycle starts from nothing, so that its result is the one that a fresh scan would reach. */
  private async take({ tasks, isCycle }: Step<Task>): Promise<void> {
    const isFirstReading = tasks.some(({ basis }) => !basis);
    for (const task of tasks) await this.recall(task);
    if (isCycle) for (const task of tasks) this.knowledge.blank(task.id);
    if (isCycle && (await this.takeByDependencies(tasks))) return;
    for (const task of tasks) await this.analyse(task);
    if (!isCycle) return;

    // Until a script is analysed we only guess what it needs and names, so the cycle may turn out to be another.
    const steps = tasks.length > 1 ? this.stepsOf(tasks) : [];
    if (steps.length > 1 || (steps.length === 1 && isFirstReading)) {
      for (const step of steps)
        if (step.isCycle || step.tasks.some((task) => this.isStale(task))) await this.take(step);
      return;
    }
    for (let round = 0, settled = false; !settled && round <= tasks.length; round++) {
      settled = true;
      for (const task of tasks) {
        if (!this.isStale(task)) continue;
        settled = false;
        await this.analyse(task);
      }
    }
  }

  /**
   * Tables of one name in several schemas look like a cycle when one is built from another. Jobs that list their
   * parents, as dbt's do, give the true order, in which each is analysed once. False if that did not settle them.
   */
  private async takeByDependencies(tasks: readonly Task[]): Promise<boolean> {
    const listed = tasks.map((task) => {
      const job = task.fact?.subject.type === "job" ? task.fact.subject : undefined;
      return { task, builds: job?.sql?.target?.name, uses: job?.dependsOn?.map(({ name }) => name) ?? [] };
    });
    if (!listed.some(({ uses }) => uses.length > 0)) return false;
    const steps = stepsInOrder(listed, ({ builds }) => (builds === undefined ? [] : [builds]));
    if (steps.length === 1) return false;
    // Hooks and other scripts build no model, and come after the models that they read.
    const ordered = steps.flatMap((step) => step.tasks).sort((a, b) => Number(!a.builds) - Number(!b.builds));
    for (const { task } of ordered) {
      await this.take({ tasks: [task], isCycle: true });
      task.script = undefined;
    }
    if (!tasks.some((task) => this.isStale(task))) return true;
    for (const task of tasks) this.knowledge.blank(task.id);
    return false;
  }

  private isStale({ basis }: Task, among?: ReadonlySet<string>): boolean {
    if (!basis) return true;
    return basis.answers.some(
      (question) =>
        (!among || among.has(stemOf(question.name.name))) &&
        this.knowledge.answer(question, basis.dialect).digest !== question.digest,
    );
  }

  /** Fetches a stored fact that has to be analysed again. */
  private async recall(task: Task): Promise<Fact> {
    if (task.fact) return task.fact;
    const [fact] = await this.ledger.facts([task.id]);
    if (!fact) throw new Error(`Fact ${task.id} has a basis and no body.`);
    const mentions = (await this.knowledge.adopt([task.id])).map(({ mention }) => mention);
    if (isClaim(fact))
      for (const entry of await this.ledger.sightingsOf([fact.id])) this.sightings.set(...entry);
    task.before = { basis: task.basis, mentions };
    task.fact = fact;
    return fact;
  }

  private async analyse(task: Task): Promise<void> {
    const fact = await this.recall(task);
    task.script ??= scriptOf(fact);
    const { script, before } = task;
    const consultation = new Consultation(this.knowledge, script);
    let finding = deriveFact(fact, { script, consultation, formerNames: this.changes.formerNames });
    if (before && fact.subject.type === "job" && fact.subject.sql) {
      finding = keepUnreadable(finding, fact.subject.sql, before);
    }
    if (script) this.analysed.add(task.id);
    await this.record(fact, finding);
    const { basis } = finding;
    if (!basis) return;
    // A question about a stem that was not loaded got a blank answer, which the next pass checks.
    for (const stem of basis.uses) if (!this.knowledge.isLoaded(stem)) this.knowledge.touched.add(stem);
    this.enrol(Object.assign(task, { basis, uses: basis.uses, defines: basis.defines }));
  }

  private async record(fact: Fact, finding: Finding): Promise<void> {
    watchMemory(this.findings.size, 256);
    this.findings.set(fact.id, finding);
    const seen = isClaim(fact) ? this.sightings.get(fact.id) : { seen: 0 };
    await this.knowledge.replace(fact.id, finding.mentions, seen);
  }

  private enrol(task: Task): Task {
    this.tasks.set(task.id, task);
    for (const stem of task.uses) ensure(this.users, stem, () => new Set()).add(task);
    return task;
  }

  private async usersOf(stems: ReadonlySet<string>): Promise<Task[]> {
    const unasked = [...stems].filter((stem) => !this.stemsAsked.has(stem));
    for (const stem of unasked) this.stemsAsked.add(stem);
    for (const { id, document, basis } of await this.ledger.analysedUsing(unasked)) {
      if (this.tasks.has(id) || this.replaced.has(id)) continue;
      this.enrol({ id, document, basis, uses: basis.uses, defines: basis.defines });
    }
    return [...new Set([...stems].flatMap((stem) => [...(this.users.get(stem) ?? [])]))];
  }
}

/** A logged query too holds only from the time when it ran. */
function isClaim({ subject }: Fact): boolean {
  return subject.type === "claim" || subject.type === "query";
}

function byDocument(left: Task, right: Task): number {
  return compareText(left.document, right.document) || compareText(left.id, right.id);
}

function measureSql({ subject }: Fact): number {
  if (subject.type === "claim") return subject.job?.sql?.text.length ?? 0;
  return subject.type === "job" || subject.type === "query" ? (subject.sql?.text.length ?? 0) : 0;
}

function scriptOf({ subject, document }: Fact): Script | undefined {
  let sql: { text: string; dialect: DialectName } | undefined;
  if (subject.type === "claim") sql = sqlOfClaim(subject);
  else if (subject.type === "job" || subject.type === "query") sql = subject.sql;
  try {
    return sql && parseScript(sql.text, sql.dialect);
  } catch (error) {
    throw withInputName(error, document);
  }
}

function deriveFact({ id, document, subject }: Fact, analyser: Partial<Analyser> = {}): Finding {
  const { script, consultation } = analyser;
  if (subject.type === "claim")
    return deriveClaim(subject, script && consultation && { script, consultation });
  if (subject.type === "query")
    return deriveLogged(subject, script && consultation && { script, consultation });
  if (subject.type !== "job") return deriveObservation(subject, document, id);
  try {
    return deriveJob(subject, document, analyser);
  } catch (error) {
    throw withInputName(error, document);
  }
}
