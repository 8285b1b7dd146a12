/** Cleans facts, and the lineage that was derived from them, past and present. */
import { groupBy, unique, uniqueBy } from "../../../model/knowledge/collections.js";
import { digestText } from "../../../model/knowledge/digest.js";
import type { AnalysedFact, Claim, Fact, Recipe } from "../../../model/knowledge/fact.js";
import { filingStem, type Mention } from "../../../model/knowledge/mention.js";
import { type Name, nameId, nameKey, stemOf } from "../../../model/knowledge/names.js";
import { chooseDialect, maskEventSql } from "../../../redact/event-sql.js";
import { redactLiterals } from "../../../redact/messages.js";
import { redactObservation } from "../../../redact/observation.js";
import { redactSql } from "../../../redact/sql.js";
import { bodies, indexKey, type Row } from "../../database/database.js";
import { FOREVER } from "../../database/schema.js";
import type { Cleaning } from "./cleaning.js";

export async function cleanFacts(cleaning: Cleaning): Promise<void> {
  await cleaning.rewrite("parts", ({ body }) => ({
    body: JSON.stringify(cleanClaim(cleaning, JSON.parse(String(body)))),
  }));
  await cleaning.rewrite("facts", (row) => {
    const fact: Fact = JSON.parse(String(row.body));
    const body = JSON.stringify({ ...fact, subject: cleanSubject(cleaning, fact.subject) });
    return { body, hash: digestText(body) };
  });
}

function cleanSubject(cleaning: Cleaning, subject: Fact["subject"]): Fact["subject"] {
  if (subject.type === "claim") return cleanClaim(cleaning, subject);
  if (subject.type === "query")
    return cleaning.clean(subject, (text) => redactSql(text, subject.sql?.dialect));
  return redactObservation(subject);
}

function cleanClaim(cleaning: Cleaning, claim: Claim): Claim {
  const { job, inputs, outputs } = claim;
  const names = [...outputs, ...inputs].flatMap((dataset) => [dataset, ...(dataset.symlinks ?? [])]);
  return cleaning.clean(claim, (text) =>
    text === job?.sql?.text
      ? maskEventSql(text, job.sql.dialect ?? chooseDialect(job.integration, names))
      : redactLiterals(cleaning.cleanCode(text)),
  );
}

/** An analysis lists the last parts of the names that it used and defined, and those may be parts of a secret. */
export async function cleanAnalyses(cleaning: Cleaning): Promise<void> {
  const { session } = cleaning;
  for await (const rows of cleaning.pages("analyses")) {
    const said = await session.all<{ fact_id: string; body: string }>(
      `select s.fact_id, m.body from sayings s join mentions m on m.id = s.mention_id
       where s.fact_id in ? and s.valid_to = ${FOREVER} and m.type in ('ddl', 'routine', 'report')`,
      rows.map(({ fact_id }) => String(fact_id)),
    );
    const defined = groupBy(said, ({ fact_id }) => fact_id);
    for (const row of rows) {
      const old: AnalysedFact = JSON.parse(String(row.body));
      const { basis } = cleaning.clean(old);
      const uses = unique(basis.answers.map(({ name }) => stemOf(name.name)));
      const defines = unique(bodies<Mention>(defined.get(old.id) ?? []).map((each) => filingStem(each)));
      if (basis === old.basis && old.basis.defines.every((stem) => defines.includes(stem))) continue;
      const body = JSON.stringify({ ...old, basis: { ...basis, uses, defines } });
      await session.upsert("analyses", [{ ...row, body }]);
      await session.run("delete from uses where fact_id = ?", old.id);
      await session.insert(
        "uses",
        uses.map((stem) => ({ stem: indexKey(stem), fact_id: old.id })),
      );
    }
  }
}

export function cleanDerivations(cleaning: Cleaning): Promise<void> {
  return cleaning.rewrite("derivations", (row): Row => {
    const old: Recipe = JSON.parse(String(row.body));
    const recipe = cleaning.clean(old);
    if (recipe === old) return {};
    const { output, inputs } = recipe;
    // An input that is known by column under one spelling is so under all.
    const distinct = [...groupBy(inputs, nameKey).values()].map(
      (spellings) => spellings.find(({ opaque }) => !opaque) ?? spellings[0],
    );
    const body = JSON.stringify({ ...recipe, inputs: distinct });
    return { output_id: nameId(output), output: JSON.stringify(output), body };
  });
}

/** The edges from one input into one output, as version 1 kept them: each is a tuple. */
interface StoredSlice {
  readonly name: Name;
  readonly edges: readonly (readonly unknown[])[];
  readonly reads: readonly unknown[];
}
const EXPRESSION = 6;

export async function cleanEdges(cleaning: Cleaning): Promise<void> {
  const { session } = cleaning;
  let isAnyRenamed = false;
  for await (const rows of cleaning.pages("edges")) {
    // What came from events and logs is valid from time 0. Its expressions are from queries that ran.
    const ofEvents = await session.all<{ set_id: string }>(
      "select distinct set_id from derivations where set_id in ? and valid_from = 0",
      unique(rows.map(({ set_id }) => String(set_id))),
    );
    const withoutLiterals = new Set(ofEvents.map(({ set_id }) => set_id));
    const edited: Row[] = [];
    for (const row of rows) {
      const slice = cleanSlice(
        cleaning,
        JSON.parse(String(row.body)),
        withoutLiterals.has(String(row.set_id)),
      );
      const body = JSON.stringify(slice);
      isAnyRenamed ||= nameId(slice.name) !== row.input_id;
      if (body !== row.body) edited.push({ ...row, body });
    }
    await session.upsert("edges", edited);
  }
  // Moving comes last, because a moved row is met again, and a hash must not be salted twice.
  if (!isAnyRenamed) return;
  for await (const rows of cleaning.pages("edges")) {
    for (const row of rows) {
      const slice: StoredSlice = JSON.parse(String(row.body));
      if (nameId(slice.name) !== row.input_id) await moveSlice(cleaning, row, slice);
    }
  }
}

function cleanSlice(cleaning: Cleaning, slice: StoredSlice, dropsLiterals: boolean): StoredSlice {
  const edges = slice.edges.map((edge) => {
    const expression = edge[EXPRESSION];
    if (typeof expression !== "string") return edge;
    const clean = cleaning.cleanCode(expression);
    return edge.with(EXPRESSION, dropsLiterals ? cleaning.withSalt(redactLiterals(clean)) : clean);
  });
  return { ...slice, name: cleaning.clean(slice.name), edges };
}

/** A job may have read one dataset under two spellings, whose edges now belong in one row. */
async function moveSlice({ session }: Cleaning, row: Row, slice: StoredSlice): Promise<void> {
  const key = { set_id: String(row.set_id), input_id: nameId(slice.name) };
  const sql = "select body from edges where set_id = ? and input_id = ?";
  const [other] = bodies<StoredSlice>(await session.all(sql, key.set_id, key.input_id));
  const edges = uniqueBy([...(other?.edges ?? []), ...slice.edges], (edge) => JSON.stringify(edge));
  const reads = uniqueBy([...(other?.reads ?? []), ...slice.reads], (read) => JSON.stringify(read));
  await session.remove("edges", [row]);
  await session.upsert("edges", [{ ...key, body: JSON.stringify({ ...slice, edges, reads }) }]);
}
