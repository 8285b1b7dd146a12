/** Keeps the text of prompts out of the store, where that takes more than one event to decide. */
import { randomBytes } from "node:crypto";
import { unique } from "../../model/knowledge/collections.js";
import { digestText } from "../../model/knowledge/digest.js";
import { hashRunText, hashWithSalt, saltHashes } from "../../redact/prompts.js";
import { bodies, indexKey, type Session } from "../database/database.js";
import { RunLog } from "../run-log.js";
import type { Arrival } from "./arrival.js";

const EVENTS_AT_ONCE = 100;

/** The store's own salt, which is made when it is first needed. No route serves it. */
export async function loadPromptSalt(session: Session): Promise<string> {
  const [known] = bodies<string>(await session.all("select body from salts where id = 'prompts'"));
  if (known) return known;
  const salt = randomBytes(32).toString("base64url");
  await session.insert("salts", [{ id: "prompts", body: JSON.stringify(salt) }]);
  return salt;
}

/**
 * Salts the hashes in events about prompts, and hashes the text of all other events of their runs, whether those come
 * now or came earlier. An event keeps its id, so a repeat is known in any order of arrival.
 * `runsWithPrompts` are the keys of the runs that are newly known to have prompts.
 */
export async function protectPrompts(
  session: Session,
  arrivals: readonly Arrival[],
): Promise<{ protectedArrivals: readonly Arrival[]; runsWithPrompts: string[] }> {
  const runKeys = (some: readonly Arrival[]): string[] =>
    unique(some.flatMap(({ report }) => (report.run ? [indexKey(report.run.id)] : [])));
  const sql = "select id from runs where id in ? and private_text = 1";
  const known = new Set((await session.all<{ id: string }>(sql, runKeys(arrivals))).map(({ id }) => id));
  const marked = arrivals.filter(({ hasPrompts }) => hasPrompts);
  if (known.size + marked.length === 0) return { protectedArrivals: arrivals, runsWithPrompts: [] };

  const salt = await loadPromptSalt(session);
  const runsWithPrompts = runKeys(marked).filter((key) => !known.has(key));
  await hashStoredText(session, runsWithPrompts, salt);
  const all = new Set([...known, ...runsWithPrompts]);
  const protectedArrivals = arrivals.map((arrival) => {
    const { run } = arrival.report;
    if (arrival.hasPrompts) return withSalt(arrival, salt);
    if (!run || !all.has(indexKey(run.id))) return arrival;
    const error = run.error && hashWithSalt(run.error, "error", salt);
    const text = JSON.stringify(hashRunText(JSON.parse(arrival.text), salt));
    return { ...arrival, text, report: { ...arrival.report, run: { ...run, error } } };
  });
  return { protectedArrivals, runsWithPrompts };
}

/** To be called once the runs are stored. */
export function markRunsWithPrompts(session: Session, runKeys: readonly string[]): Promise<void> {
  return session.run("update runs set private_text = 1 where id in ?", runKeys);
}

function withSalt(arrival: Arrival, salt: string): Arrival {
  const partText = saltHashes(arrival.partText, salt);
  return {
    ...arrival,
    report: JSON.parse(saltHashes(JSON.stringify(arrival.report), salt)),
    text: saltHashes(arrival.text, salt),
    partText,
    partId: digestText(partText),
  };
}

async function hashStoredText(session: Session, runKeys: readonly string[], salt: string): Promise<void> {
  type Stored = { readonly at: number; readonly id: string; readonly body: string };
  for (const { id, body } of await session.all<Stored>("select id, body from runs where id in ?", runKeys)) {
    const log = RunLog.parse(body);
    log.replaceError((error) => hashWithSalt(error, "error", salt));
    await session.run("update runs set body = ? where id = ?", log.serialise(), id);
    // A stream's run may have any number of events.
    const sql = `select * from events where run_id = ? and id > ? order by id limit ${EVENTS_AT_ONCE}`;
    for (let after: string | undefined = ""; after !== undefined; ) {
      const events: Stored[] = await session.all<Stored>(sql, id, after);
      const hashed = events.map((row) => ({
        ...row,
        body: JSON.stringify(hashRunText(JSON.parse(row.body), salt)),
      }));
      await session.upsert("events", hashed);
      after = events[EVENTS_AT_ONCE - 1]?.id;
    }
  }
}
