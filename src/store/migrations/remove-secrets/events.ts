/** Cleans raw events, the runs that they add up to, and refused events. */
import { digestText } from "../../../model/knowledge/digest.js";
import type { RunError } from "../../../model/run.js";
import { redactEvent } from "../../../redact/event.js";
import { redactFields } from "../../../redact/fields.js";
import { objectAt } from "../../../redact/json.js";
import { redactMessage } from "../../../redact/messages.js";
import { hashRunText, holdsPrompts, saltHashes } from "../../../redact/prompts.js";
import { redactRefusal } from "../../../redact/refusal.js";
import { REDACTED } from "../../../redact/text.js";
import { bodies, type Row } from "../../database/database.js";
import { loadPromptSalt, markRunsWithPrompts } from "../../write/prompts.js";
import type { Cleaning } from "./cleaning.js";

export async function cleanEvents(cleaning: Cleaning): Promise<void> {
  const { session } = cleaning;
  // In the database and not in memory, since there may be millions.
  await session.run("create table renamed_events (old_id text primary key, new_id text)");
  let isAnyRenamed = false;
  await cleaning.rewrite("events", async (row) => {
    const { event, hasPrompts } = redactEvent(JSON.parse(String(row.body)));
    const body = JSON.stringify(event);
    // If the same event is sent again, it gets this id, and so is known for a repeat.
    const id = digestText(body);
    if (hasPrompts) {
      cleaning.salt ??= await loadPromptSalt(session);
      await markRunsWithPrompts(session, [String(row.run_id)]);
    }
    if (id !== row.id && (row.run_id === "" || Number(row.at) > Date.now())) {
      isAnyRenamed = true;
      await session.run(
        "insert into renamed_events values (?, ?) on conflict do nothing",
        String(row.id),
        id,
      );
    }
    return { id, body };
  });
  if (isAnyRenamed) await renameReferences(cleaning);
  await session.run("drop table renamed_events");
  if (cleaning.salt !== undefined) await protectPrompts(cleaning, cleaning.salt);
}

/**
 * The facets of a job or dataset event are found through the sighting that holds its id. A measurement's id starts
 * with its event's, by which a later step finds those that are dated in the future.
 */
async function renameReferences({ session }: Cleaning): Promise<void> {
  await session.run(
    `insert into sightings select s.fact_id, s.confirmed, s.at, r.new_id
     from sightings s join renamed_events r on r.old_id = s.witness where true on conflict do nothing`,
  );
  await session.run("delete from sightings where witness in (select old_id from renamed_events)");
  await session.run(
    `insert into measurements select m.name_id, m.at, r.new_id || substr(m.id, 21), m.body
     from measurements m join renamed_events r on r.old_id = substr(m.id, 1, 20) where true on conflict do nothing`,
  );
  await session.run(
    "delete from measurements where substr(id, 1, 20) in (select old_id from renamed_events)",
  );
}

/** A pass of its own, because a run's marked event may come after its unmarked ones. */
async function protectPrompts(cleaning: Cleaning, salt: string): Promise<void> {
  const { session } = cleaning;
  for await (const rows of cleaning.pages("events")) {
    const sql = "select id from runs where id in ? and private_text = 1";
    const runKeys = rows.map(({ run_id }) => String(run_id));
    const marked = new Set((await session.all<{ id: string }>(sql, runKeys)).map(({ id }) => id));
    const changed = rows.flatMap((row) => {
      const event = JSON.parse(String(row.body));
      if (holdsPrompts(event)) return { ...row, body: saltHashes(String(row.body), salt) };
      return marked.has(String(row.run_id)) ? { ...row, body: JSON.stringify(hashRunText(event, salt)) } : [];
    });
    await session.upsert("events", changed);
  }
}

/** A thing that a run's events said, with the stamp of the latest to say it. */
type Register = readonly [key: string, entry: readonly [stamp: string, value: unknown]];

/** `in ["namespace","name"] rows` */
const DATASET_KEY = /^(in|out) (\[.*\]) (\w+)$/s;

export function cleanRuns(cleaning: Cleaning): Promise<void> {
  return cleaning.rewrite("runs", async ({ id, body, private_text }) => {
    const salt = private_text ? cleaning.salt : undefined;
    const log: { readonly registers: readonly Register[] } = JSON.parse(String(body));
    const registers = new Map<string, Register[1]>();
    for (const [oldKey, [stamp, oldValue]] of log.registers) {
      const key = cleanDatasetKey(oldKey);
      let value = redactFields(oldValue, { prose: redactMessage });
      if (key === "run error") value = await findCleanedError(cleaning, String(id));
      else if (salt) value = JSON.parse(saltHashes(JSON.stringify(value), salt));
      // Two spellings of one dataset may have become one key.
      if (stamp > (registers.get(key)?.[0] ?? "")) registers.set(key, [stamp, value]);
    }
    return { body: JSON.stringify({ ...log, registers: [...registers] }) };
  });
}

/** Only its event could tell that an error repeats a secret variable. A run's events are kept as long as it is. */
async function findCleanedError({ session }: Cleaning, runKey: string): Promise<RunError> {
  const keys = await session.all<Row>(
    "select at, id from events where run_id = ? order by at + 0 desc",
    runKey,
  );
  for (const { at = 0, id = "" } of keys) {
    const [event] = bodies(await session.all("select body from events where at = ? and id = ?", at, id));
    const { message, stackTrace } = objectAt(event, "run", "facets", "errorMessage");
    if (typeof message === "string" && message !== "")
      return typeof stackTrace === "string" && stackTrace !== "" ? { message, stackTrace } : { message };
  }
  return { message: REDACTED };
}

function cleanDatasetKey(key: string): string {
  const [, side, pair, field] = DATASET_KEY.exec(key) ?? [];
  if (pair === undefined) return key;
  const [namespace, name]: string[] = JSON.parse(pair);
  const clean = redactFields({ namespace, name });
  return `${side} ${JSON.stringify([clean.namespace, clean.name])} ${field}`;
}

export function cleanRefusals(cleaning: Cleaning): Promise<void> {
  return cleaning.rewrite("refusals", ({ body }) => {
    const { reason, text }: { reason: string; text: string } = JSON.parse(String(body));
    return { body: cleaning.withSalt(JSON.stringify(redactRefusal(reason, text))) };
  });
}
