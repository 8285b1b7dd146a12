/** Cleans what is said about names, and moves all that was filed under a name that held a secret. */
import type { QualifiedName } from "../../../model/dataset.js";
import { filingStem, type Mention } from "../../../model/knowledge/mention.js";
import { dialectOfNamespace, jobId, nameId } from "../../../model/knowledge/names.js";
import { redactCutLogin } from "../../../redact/json.js";
import { redactSql } from "../../../redact/sql.js";
import { indexKey, type Row, storable } from "../../database/database.js";
import { indexWords } from "../../words.js";
import type { Cleaning } from "./cleaning.js";

export function cleanJobs(cleaning: Cleaning): Promise<void> {
  return cleaning.rewrite("jobs", async (row): Promise<Row> => {
    const job = cleaning.clean<QualifiedName>(JSON.parse(String(row.body)));
    const [oldId, id] = [String(row.id), jobId(job)];
    if (id === oldId) return {};
    for (const table of ["facts", "runs", "derivations"])
      await cleaning.session.run(`update ${table} set job_id = ? where job_id = ?`, id, oldId);
    return {
      ...{ id, namespace: indexKey(job.namespace), name: indexKey(job.name) },
      ...{ folded_name: storable(job.name.toLowerCase()), body: JSON.stringify(job) },
    };
  });
}

export async function cleanMentions(cleaning: Cleaning): Promise<void> {
  const { session } = cleaning;
  await cleaning.rewrite("mentions", async (row): Promise<Row> => {
    const old: Mention = JSON.parse(String(row.body));
    // A routine's text is analysed again with its callers, so it must be read as its own dialect.
    const mention =
      old.type === "routine"
        ? cleaning.clean(old, (text) => redactSql(text, dialectOfNamespace(old.name.namespace)))
        : cleaning.clean(old);
    if (mention === old) return {};
    const [oldId, id] = [nameId(old.name), nameId(mention.name)];
    if (redactCutLogin({ ...old.name }).name !== old.name.name) {
      const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
      for (const half of ["namespace", "name"] as const)
        cleaning.cutLogins.set(inJson(old.name[half]), inJson(mention.name[half]));
    }
    if (id !== oldId) await session.run("update measurements set name_id = ? where name_id = ?", id, oldId);
    return { stem: indexKey(filingStem(mention)), body: JSON.stringify(mention) };
  });

  // The index for search holds every word that a mention ever had, and cannot tell which came from where.
  for (const table of ["suffixes", "postings"]) await session.run(`delete from ${table}`);
  for await (const rows of cleaning.pages("mentions")) {
    const mentions = rows.map(({ body }): Mention => JSON.parse(String(body)));
    await indexWords(session, mentions, String(rows[0]?.id));
  }
}

export function cleanReadings(cleaning: Cleaning): Promise<void> {
  return cleaning.rewrite("readings", ({ body }) => {
    const reading = cleaning.clean<Pick<Mention, "name">>(JSON.parse(String(body)));
    return { name_id: nameId(reading.name), body: JSON.stringify(reading) };
  });
}
