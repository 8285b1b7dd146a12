import { unique } from "../../model/knowledge/collections.js";
import { digest, digestText } from "../../model/knowledge/digest.js";
import type { AnalysedFact, Finding } from "../../model/knowledge/fact.js";
import { encoded, filingStem, type Mention } from "../../model/knowledge/mention.js";
import { nameId, nameKey } from "../../model/knowledge/names.js";
import { indexKey, type Row, type Session } from "../database/database.js";
import { FOREVER } from "../database/schema.js";
import { packAnalysis, packReading, packSummary, type Summary } from "../packed-rows.js";
import { indexWords } from "../words.js";
import { endRows, saveDerivations } from "./derivations.js";
import { documentId } from "./documents.js";

type Findings = ReadonlyMap<string, Finding>;

/**
 * Replaces all that followed from these facts. A fact that is gone has an empty finding. Gives the mentions that
 * they no longer make, and of which no record is kept.
 */
export async function saveFindings(session: Session, findings: Findings, at: number): Promise<string[]> {
  const unsaid = await saveMentions(session, findings, at);
  await saveNotes(session, findings, at);
  await saveDerivations(session, findings, at);
  await saveBases(session, findings);
  await saveReadings(session, findings);
  await session.run("delete from summaries where fact_id in ?", [...findings.keys()]);
  await session.insert(
    "summaries",
    [...findings]
      .filter(([, { document, readings }]) => document || readings)
      .map(([id, finding]) => ({
        fact_id: id,
        document_id: documentId(finding.document),
        body: packSummary(summaryOf(finding)),
      })),
  );
  return unsaid;
}

type OpenSaying = { mention_id: string; fact_id: string; valid_from: number };

function withoutDocument(mention: Mention): string {
  return JSON.stringify({ ...mention, document: undefined });
}

/**
 * What removed documents said to define a dataset, by its content. A file whose identity has changed says the same
 * again, and keeps the time at which it first did: otherwise it would count as new code, which ends a retirement.
 */
async function loadDefinitions(
  session: Session,
  removed: readonly OpenSaying[],
): Promise<Map<string, OpenSaying>> {
  if (removed.length === 0) return new Map();
  const byMention = new Map(removed.map((row) => [row.mention_id, row]));
  const rows = await session.all<{ id: string; body: string }>(
    "select id, body from mentions where id in ? and type in ('ddl', 'profile')",
    [...byMention.keys()],
  );
  return new Map(
    rows.flatMap(({ id, body }) => {
      const saying = byMention.get(id);
      return saying ? [[withoutDocument(JSON.parse(body)), saying] as const] : [];
    }),
  );
}

async function saveMentions(session: Session, findings: Findings, at: number): Promise<string[]> {
  const open = await session.all<OpenSaying>(
    `select mention_id, fact_id, valid_from from sayings where fact_id in ? and valid_to = ${FOREVER}`,
    [...findings.keys()],
  );
  const standing = new Map(open.map((row) => [row.mention_id + row.fact_id, row]));
  const ended = new Set(open);
  const movable = await loadDefinitions(
    session,
    open.filter((row) => row.valid_from > 0 && findings.get(row.fact_id)?.document === ""),
  );
  const moved = new Set<OpenSaying>();
  const made = new Map<string, Mention>();
  const mentions: Row[] = [];
  const sayings: Row[] = [];
  for (const [fact, finding] of findings) {
    for (const mention of finding.mentions) {
      const { id, body } = encoded(mention);
      const same = standing.size > 0 && standing.get(id + fact);
      if (same) {
        ended.delete(same);
        continue;
      }
      const former = movable.size > 0 && "document" in mention && movable.get(withoutDocument(mention));
      if (former) moved.add(former);
      sayings.push({
        mention_id: id,
        fact_id: fact,
        valid_from: former ? former.valid_from : finding.document ? at : 0,
        valid_to: FOREVER,
      });
      if (made.has(id)) continue;
      made.set(id, mention);
      mentions.push({ id, stem: indexKey(filingStem(mention)), type: mention.type, body });
    }
  }
  const unsaid = [...ended].filter((row) => row.valid_from === 0 || moved.has(row));
  await session.remove("sayings", unsaid);
  await session.upsert(
    "sayings",
    [...ended]
      .filter((row) => row.valid_from > 0 && !moved.has(row))
      .map((row) => ({ ...row, valid_to: at })),
  );
  const fresh = [...(await session.insertNew("mentions", mentions))];
  await session.insert("sayings", sayings);
  await indexWords(
    session,
    fresh.flatMap((id) => made.get(id) ?? []),
    fresh[0] ?? "",
  );
  return unsaid.map((row) => row.mention_id);
}

async function saveNotes(session: Session, findings: Findings, at: number): Promise<void> {
  const open = await session.all<{ id: string; hash: string; valid_from: number }>(
    `select id, hash, valid_from from notes where fact_id in ? and valid_to = ${FOREVER}`,
    [...findings.keys()],
  );
  const ended = new Map(open.map((row) => [row.hash, row]));
  const rows: Row[] = [];
  for (const [fact, { notes, document }] of findings) {
    for (const [body, type] of new Map(notes.map((note) => [JSON.stringify(note), note.type]))) {
      const hash = digestText(fact + body);
      if (ended.delete(hash)) continue;
      const validity = { valid_from: document ? at : 0, valid_to: FOREVER };
      rows.push({ id: digest([hash, validity.valid_from]), fact_id: fact, hash, type, ...validity, body });
    }
  }
  await endRows(session, "notes", [...ended.values()], at);
  await session.insert("notes", rows);
}

async function saveReadings(session: Session, findings: Findings): Promise<void> {
  const logged = [...findings].filter(([, { readings }]) => readings);
  await session.run(
    "delete from readings where fact_id in ?",
    logged.map(([id]) => id),
  );
  await session.insert(
    "readings",
    logged.flatMap(([id, { readings = [] }]) =>
      readings.map((reading) => ({
        name_id: nameId(reading.name),
        fact_id: id,
        body: packReading(reading),
      })),
    ),
  );
}

async function saveBases(session: Session, findings: Findings): Promise<void> {
  const analysed = [...findings].flatMap(([id, { document, basis }]): AnalysedFact[] =>
    basis ? [{ id, document, basis }] : [],
  );
  await session.run("delete from analyses where fact_id in ?", [...findings.keys()]);
  await session.run("delete from uses where fact_id in ?", [...findings.keys()]);
  await session.insert("analyses", analysed.map(packAnalysis));
  await session.insert(
    "uses",
    analysed.flatMap(({ id, basis }) => basis.uses.map((stem) => ({ stem: indexKey(stem), fact_id: id }))),
  );
}

function summaryOf({ mentions, outputs, notes, readings = [] }: Finding): Summary {
  const names = mentions.filter(({ type }) => type !== "routine").map(({ name }) => name);
  return {
    jobs: unique(outputs.map(({ recipe }) => recipe.job.name)).length,
    edges: outputs.flatMap(({ slices }) => slices).reduce((count, { edges }) => count + edges.length, 0),
    names: [...new Map(names.map((name) => [nameKey(name), name])).values()],
    gaps: [
      ...outputs.flatMap(({ recipe }) => recipe.gaps),
      ...readings.flatMap(({ gaps }) => gaps),
      ...notes.flatMap((note) => (note.type === "gap" ? [note.gap] : [])),
    ],
  };
}
