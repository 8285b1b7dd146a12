import { uniqueBy } from "../../model/knowledge/collections.js";
import { digestText } from "../../model/knowledge/digest.js";
import type { Refusal } from "../../model/run.js";
import type { Session } from "../database/database.js";

export const REFUSALS_KEPT = 1000;
const LONGEST_TEXT = 16_000;

/** Keeps the latest few. A producer that sends the same bad event again takes no more room. */
export async function recordRefusals(session: Session, refusals: readonly Refusal[]): Promise<void> {
  if (refusals.length === 0) return;
  // It needs the SQL lexer, which a command that only asks a question should not load.
  const { redactRefusal } = await import("../../redact/refusal.js");
  const rows = refusals.slice(-REFUSALS_KEPT).map((refusal) => {
    const whole = textOf(refusal.raw);
    const { reason, text } = redactRefusal(refusal.reason, whole);
    const body = JSON.stringify({
      reason: reason.slice(0, LONGEST_TEXT),
      text: text.slice(0, LONGEST_TEXT),
    });
    // Two that differ only in what is withheld are still two.
    return { id: digestText(reason + whole), received_at: Date.now(), body };
  });
  await session.upsert(
    "refusals",
    uniqueBy(rows, ({ id }) => id),
  );
  await session.run(
    `delete from refusals where id not in (select id from refusals order by received_at desc, id limit ${REFUSALS_KEPT})`,
  );
}

function textOf(raw: unknown): string {
  if (typeof raw === "string") return raw;
  try {
    return JSON.stringify(raw) ?? String(raw);
  } catch {
    return "(a value that cannot be written as JSON)";
  }
}
