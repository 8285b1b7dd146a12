import { append } from "../../model/knowledge/collections.js";
import { digest, digestText } from "../../model/knowledge/digest.js";
import type { Fact } from "../../model/knowledge/fact.js";
import { jobId, type Name } from "../../model/knowledge/names.js";
import type { Observation, SourceDocument } from "../../model/observation.js";
import { bodies, type Row, type Session } from "../database/database.js";
import { FOREVER } from "../database/schema.js";
import { unpackSummary } from "../packed-rows.js";

export type StoredDocument = Pick<SourceDocument, "path" | "format" | "fingerprint">;

export interface ScannedDocument extends StoredDocument {
  /** In milliseconds. */
  readonly scannedAt: number;
}

export interface ReadDocument extends StoredDocument {
  readonly observations: readonly Observation[];
}

export interface DocumentChanges {
  /** New and edited. */
  readonly facts: Fact[];
  /** The ids of the edited ones. */
  readonly replaced: string[];
  readonly removed: string[];
  readonly rows: Row[];
}

/** `unchanged` and `gone` are paths. */
export interface DocumentEdit {
  readonly read: readonly ReadDocument[];
  readonly unchanged: readonly string[];
  readonly gone: readonly string[];
  readonly changes: DocumentChanges;
}

export function documentId(path: string): string {
  return path && digest(path);
}

export async function listDocuments(session: Session): Promise<StoredDocument[]> {
  return bodies(await session.all("select body from documents"));
}

export async function listScannedDocuments(session: Session): Promise<ScannedDocument[]> {
  const rows = await session.all<{ body: string; scanned_at: number }>(
    "select body, scanned_at from documents",
  );
  return rows.map(({ body, scanned_at }) => ({ ...JSON.parse(body), scannedAt: scanned_at }));
}

/** By path, the datasets that each of these documents writes or, if it writes none, defines or reads. */
export async function datasetsMadeBy(
  session: Session,
  paths: readonly string[],
): Promise<Map<string, Name[]>> {
  type Found = { document_id: string; body: string };
  const byId = new Map(paths.map((path) => [documentId(path), path]));
  const outputs = await session.all<Found>(
    `select f.document_id, d.output as body from facts f join derivations d on d.fact_id = f.id
     where f.document_id in ? and d.valid_to = ${FOREVER}`,
    [...byId.keys()],
  );
  const made = new Map<string, Name[]>();
  for (const { document_id, body } of outputs) append(made, byId.get(document_id) ?? "", JSON.parse(body));
  const rest = paths.filter((path) => !made.has(path)).map(documentId);
  const sql = "select document_id, body from summaries where document_id in ?";
  for (const { document_id, body } of await session.all<Found>(sql, rest))
    for (const name of unpackSummary(body).names) append(made, byId.get(document_id) ?? "", name);
  return made;
}

/** The facts that differ, once these documents say this and those are gone. */
export async function compareDocuments(
  session: Session,
  read: readonly ReadDocument[],
  gone: readonly string[],
): Promise<DocumentChanges> {
  const documentIds = [...read.map(({ path }) => path), ...gone].map(documentId);
  const stored = await session.all<{ id: string; hash: string }>(
    "select id, hash from facts where document_id in ?",
    documentIds,
  );
  const hashes = new Map(stored.map(({ id, hash }) => [id, hash]));
  const facts: Fact[] = [];
  const replaced: string[] = [];
  const rows: Row[] = [];
  for (const fact of read.flatMap(factsOf)) {
    const row = factRow(fact);
    if (hashes.get(fact.id) !== row.hash) {
      facts.push(fact);
      rows.push(row);
      if (hashes.has(fact.id)) replaced.push(fact.id);
    }
    hashes.delete(fact.id);
  }
  return { facts, replaced, removed: [...hashes.keys()], rows };
}

/** Stores what these documents now say, and forgets those that are gone. */
export async function replaceDocuments(
  session: Session,
  { read, gone, changes: { rows, removed } }: DocumentEdit,
  at: number,
): Promise<void> {
  await session.upsert("facts", rows);
  await session.run("delete from facts where id in ?", removed);
  await session.run("delete from documents where id in ?", gone.map(documentId));
  await session.upsert(
    "documents",
    read.map(({ path, format, fingerprint }) => ({
      id: documentId(path),
      scanned_at: at,
      body: JSON.stringify({ path, format, fingerprint }),
    })),
  );
}

export function factRow(fact: Fact): Row & { hash: string } {
  const { id, document, subject } = fact;
  const body = JSON.stringify(fact);
  const job = subject.type === "claim" && subject.job ? jobId(subject.job) : "";
  return { id, document_id: documentId(document), job_id: job, hash: digestText(body), body };
}

/** A fact's id comes from what it is about, so it survives edits. Those of one document's rules sort in order. */
function factsOf({ path, observations }: ReadDocument): Fact[] {
  const counts = new Map<string, number>();
  return observations.map((subject) => {
    const topic = digest([path, subject.type, topicOf(subject)]);
    const count = counts.get(topic) ?? 0;
    counts.set(topic, count + 1);
    return { id: count === 0 ? topic : topic + String(count).padStart(7, "0"), document: path, subject };
  });
}

function topicOf(observation: Observation): unknown {
  if (observation.type === "job") return observation.job;
  if (observation.type === "dataset") return observation.dataset;
  return observation.type === "rule" ? undefined : observation;
}
