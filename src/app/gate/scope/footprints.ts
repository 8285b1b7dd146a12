/** Finds which tables each unit of code may read and write, at far less cost than that of analysing and storing it. */
import { settle } from "../../../derive/settle.js";
import { append } from "../../../model/knowledge/collections.js";
import { type Name, nameIn, stemOf } from "../../../model/knowledge/names.js";
import type { Gap, Ref } from "../../../model/lineage.js";
import type { JobObservation, Observation } from "../../../model/observation.js";
import { parseScript } from "../../../sql/index.js";
import type { ScriptOutline } from "../../../sql/types.js";
import { type Derived, ScratchStore } from "../scratch-store.js";
import { unreadIn } from "../unread.js";
import type { Unit } from "./units.js";

/**
 * At least all that one observation touches. `reads` and `writes` are stems, the last parts of names, so tables that
 * share one are not told apart.
 */
export interface Footprint {
  readonly reads: string[];
  /** Those that it fills, defines, describes or ties to another name. */
  readonly writes: string[];
  /** The datasets that it names, as it spells them. */
  readonly names: Name[];
  /** The observation as a fact. Its finding is blank if an outline was enough, and otherwise was made without schemas. */
  derived: Derived;
  outline?: ScriptOutline | undefined;
}

/** Units that did not change have only the footprints of the new code. */
export async function findFootprints(units: readonly Unit[]): Promise<Map<Observation, Footprint>> {
  const footprints = new Map<Observation, Footprint>();
  for (const { document, before, after, isChanged } of units) {
    for (const subject of isChanged ? [...before, ...after] : after) {
      footprints.set(
        subject,
        outlineFootprint(subject, unanalysed(document, subject, String(footprints.size))),
      );
    }
  }
  await analyseWithoutOutline([...footprints.values()]);
  return footprints;
}

export function unanalysed(document: string, subject: Observation, id = ""): Derived {
  return { fact: { id, document, subject }, finding: { document, mentions: [], outputs: [], notes: [] } };
}

function outlineFootprint(said: Observation, derived: Derived): Footprint {
  const footprint: Footprint = { reads: [], writes: [], names: [], derived };
  if (said.type === "alias") for (const name of said.names) add(footprint, "writes", nameIn(name));
  if (said.type === "dataset") {
    add(footprint, "writes", nameIn(said.dataset, said.environment));
    footprint.writes.push(...(said.labels ?? []).map(stemOf));
    // The versions of a contract are judged together, whichever tables they are about.
    if (said.contract) footprint.writes.push(`contract ${said.contract.id}`);
  }
  if (said.type === "job") {
    addStatedLineage(footprint, said);
    addOutline(footprint, said);
  }
  return footprint;
}

function add(footprint: Footprint, role: "reads" | "writes", name: Name): void {
  footprint.names.push(name);
  footprint[role].push(stemOf(name.name));
  // A declared `raw.orders.amount` may be a table, or a column of `orders`.
  if (name.namespace === "") footprint[role].push(...startsOf(name.name).map(stemOf));
}

function startsOf(name: string): string[] {
  return name.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
}

function addStatedLineage(footprint: Footprint, job: JobObservation): void {
  const { stated = [], dependsOn = [], environment } = job;
  for (const parent of dependsOn) add(footprint, "reads", nameIn(parent, environment));
  for (const { output, edges, reads, alignments } of stated) {
    add(footprint, "writes", nameIn(output, environment));
    const sources: Ref[] = [
      ...edges.map(({ from }) => from),
      ...reads,
      ...alignments.flatMap(({ sides }) => sides.flat()),
    ];
    const distinct = new Map(sources.map((each) => [`${each.namespace} ${each.dataset}`, each]));
    for (const { namespace, dataset } of distinct.values())
      if (dataset !== null) add(footprint, "reads", nameIn({ namespace, name: dataset }, environment));
  }
}

function addOutline(footprint: Footprint, { sql, job, environment }: JobObservation): void {
  if (!sql) return;
  const { text, dialect, namespace, target, file, defaultDatabase, defaultSchema, searchPath } = sql;
  const table = (name: string): Name =>
    nameIn(name === target?.name ? target : { namespace, name }, environment);
  if (target) add(footprint, "writes", table(target.name));
  for (const name of Object.values(sql.inlined ?? {})) add(footprint, "reads", table(name));

  const script = parseScript(text, dialect);
  const outline = sql.standIns
    ? undefined
    : script.outline({ file, defaultDatabase, defaultSchema, searchPath });
  footprint.outline = outline;
  if (!outline) {
    // An analysis does not list a table that is only emptied.
    footprint.writes.push(...script.mentions().defines);
    return;
  }
  for (const name of outline.reads) add(footprint, "reads", table(name));
  for (const name of outline.writes) add(footprint, "writes", table(name));
  if (outline.returnsRows && !target) addQueryResult(footprint, table(file ?? job.name));
}

/** The result of a SELECT is named after its file. An answer warns that `orders.sql` may be what makes `orders`. */
function addQueryResult(footprint: Footprint, name: Name): void {
  add(footprint, "writes", name);
  const table = /([^/.]+)\.sql$/i.exec(name.name)?.[1];
  if (table) footprint.writes.push(table.toLowerCase());
}

/** Which tables such a script touches depends on the project's routines, but not on any table's columns. */
async function analyseWithoutOutline(all: readonly Footprint[]): Promise<void> {
  const scripts = all.filter(({ derived: { fact } }) => fact.subject.type === "job" && fact.subject.sql);
  const analyse = async (some: readonly Footprint[]): Promise<void> => {
    if (some.length === 0) return;
    const facts = some.map(({ derived }) => derived.fact);
    const { findings } = await ScratchStore.use(({ store }) =>
      store.preview(({ ledger }) => settle(ledger, { facts })),
    );
    for (const footprint of some) {
      const { fact, finding } = footprint.derived;
      footprint.derived = { fact, finding: findings.get(fact.id) ?? finding };
    }
  };
  const complex = scripts.filter(({ outline }) => !outline);
  await analyse(complex);

  const routinesIn = ({ derived }: Footprint): string[] =>
    derived.finding.mentions.flatMap(({ type, name }) => (type === "routine" ? stemOf(name.name) : []));
  const routines = new Set(complex.flatMap(routinesIn));
  const callers = scripts.filter(
    ({ outline }) => routines.size > 0 && [...(outline?.calls ?? [])].some((name) => routines.has(name)),
  );
  if (callers.length > 0)
    await analyse([...complex.filter((each) => routinesIn(each).length > 0), ...callers]);
  const analysed = [...complex, ...callers];
  for (const footprint of analysed) addFinding(footprint);
  addUnreadableCode(analysed, all);
}

function addFinding(footprint: Footprint): void {
  const { mentions, basis } = footprint.derived.finding;
  footprint.outline = undefined;
  for (const stem of basis?.uses ?? []) footprint.reads.push(stem);
  for (const mention of mentions) {
    if (mention.type === "routine") footprint.writes.push(stemOf(mention.name.name));
    else if (mention.type === "ddl") add(footprint, "writes", mention.name);
    else if (mention.type !== "use") continue;
    else if (mention.kind === "query") addQueryResult(footprint, mention.name);
    else add(footprint, mention.written ? "writes" : "reads", mention.name);
  }
}

/** A statement that cannot be read is taken to use, and perhaps to change, any table that its words name. */
function addUnreadableCode(analysed: readonly Footprint[], all: readonly Footprint[]): void {
  let byStem: Map<string, Name[]> | undefined;
  const names = (): Map<string, Name[]> => {
    byStem ??= new Map(all.flatMap((each) => each.names).map((name) => [stemOf(name.name), [name]]));
    return byStem;
  };
  for (const { derived, reads, writes } of analysed) {
    for (const statement of unreadIn(derived, names)) {
      for (const name of statement.names) reads.push(stemOf(name));
      for (const { name } of statement.datasets) writes.push(stemOf(name));
    }
  }
}

/** The gaps that could concern tables outside the footprint, and which an answer may therefore show without it. */
export function unboundedGaps({ derived: { fact, finding } }: Footprint): Gap[] {
  const stated = fact.subject.type === "job" ? (fact.subject.stated ?? []) : [];
  const gaps = [
    ...stated.flatMap(({ gaps }) => gaps),
    ...finding.notes.flatMap((note) => (note.type === "gap" ? note.gap : [])),
  ];
  return gaps.filter(({ unbounded }) => unbounded);
}

/** By stem, the statements about each table, for a script that does nothing but define tables. */
export function definitionsIn(footprints: readonly Footprint[]): Map<string, string[]> | undefined {
  const definitions = new Map<string, string[]>();
  for (const { outline, derived } of footprints) {
    const { subject } = derived.fact;
    if (!outline?.definitions || subject.type !== "job") return undefined;
    const { text: _, writtenAs: __, ...context } = subject.sql ?? {};
    if (subject.stated || subject.dependsOn || subject.branches || subject.sql?.target) return undefined;
    const setting = JSON.stringify([context, subject.environment]);
    for (const [table, statements] of outline.definitions)
      append(definitions, stemOf(table), [setting, ...statements].join(";"));
  }
  return definitions;
}
