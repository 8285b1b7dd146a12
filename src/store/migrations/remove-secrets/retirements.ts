import { groupBy } from "../../../model/knowledge/collections.js";
import { jobId, type Name, nameId } from "../../../model/knowledge/names.js";
import type { Cleaning } from "./cleaning.js";

/** Each dataset and job as a subject of retirement, before and after its name is cleaned. */
async function* listSpellings(cleaning: Cleaning): AsyncGenerator<readonly [old: string, clean: string]> {
  for await (const rows of cleaning.pages("mentions")) {
    for (const { body } of rows) {
      const { name }: { name: Name } = JSON.parse(String(body));
      yield [nameId(name), nameId(cleaning.clean(name))];
    }
  }
  for await (const rows of cleaning.pages("jobs"))
    for (const { id, body } of rows)
      yield [`job:${id}`, `job:${jobId(cleaning.clean(JSON.parse(String(body))))}`];
}

/**
 * Every new signature made a new dataset, so people may have retired the old spellings of one that is in use. What
 * several spellings become therefore stays retired only if all of them were. It runs before any name is cleaned.
 */
export async function moveRetirements(cleaning: Cleaning): Promise<void> {
  const { session } = cleaning;
  const rows = await session.all<{ subject: string; at: number }>("select * from retirements");
  if (rows.length === 0) return;
  const retired = groupBy(rows, ({ subject }) => subject);
  const becomes = new Map<string, string>();
  for await (const [old, clean] of listSpellings(cleaning)) if (retired.has(old)) becomes.set(old, clean);
  const whollyRetired = new Set(becomes.values());
  for await (const [old, clean] of listSpellings(cleaning))
    if (!retired.has(old)) whollyRetired.delete(clean);

  await session.run("delete from retirements where subject in ?", [...becomes.keys()]);
  await session.insert(
    "retirements",
    rows.flatMap(({ subject, at }) => {
      const clean = becomes.get(subject);
      return clean !== undefined && whollyRetired.has(clean) ? { subject: clean, at } : [];
    }),
  );
}
