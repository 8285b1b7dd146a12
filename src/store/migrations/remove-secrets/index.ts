/**
 * Takes out of a version 1 store what is no longer stored, and keeps all of its lineage, history and records.
 *
 * Rows are cleaned where they are, since history cannot be derived again. An id that only ties rows together stays as
 * it is. One that is looked up by content, as that of a name, a job or an event is, is worked out anew.
 */
import type { CodeStep } from "../../database/schema.js";
import { Cleaning } from "./cleaning.js";
import { cleanEvents, cleanRefusals, cleanRuns } from "./events.js";
import { cleanAnalyses, cleanDerivations, cleanEdges, cleanFacts } from "./lineage.js";
import { cleanJobs, cleanMentions, cleanReadings } from "./names.js";
import { moveRetirements } from "./retirements.js";

/** Their `body` is one of our own values, and none of their other columns depends on it. */
const PLAIN_TABLES = [
  ...([
    "summaries",
    "notes",
    "measurements",
    "coverage",

    "sign_offs",
    "label_decisions",
  ] as const),
  ...([
    "edge_reviews",
    "checks",
    "erasures",
    "erasure_evidence",
    "plans",
    "defects",
    "deliveries",
    "audit",
  ] as const),
];

export const removeSecrets: CodeStep = async (session, report) => {
  const cleaning = new Cleaning(session, report);
  // Events come first, since they tell whether the store holds hashes of prompts.
  const steps = [
    cleanEvents,
    cleanRuns,
    cleanRefusals,
    cleanFacts,
    moveRetirements,
    cleanJobs,
    cleanMentions,
  ];
  for (const step of [...steps, cleanAnalyses, cleanDerivations, cleanEdges, cleanReadings])
    await step(cleaning);
  for (const table of PLAIN_TABLES)
    await cleaning.rewrite(table, (row) => ({ body: cleaning.cleanJson(row.body) }));
  // Only the excerpts of logs hold text there. The other rows are packed times.
  await cleaning.rewrite("executions", ({ fact_id, body = "" }) => ({
    body: String(fact_id).startsWith("excerpts ") ? cleaning.cleanJson(body) : body,
  }));
  await cleaning.rewrite("incidents", ({ body, suspects }) => ({
    body: cleaning.cleanJson(body),
    suspects: cleaning.cleanJson(suspects),
  }));
  // A file's hash would confirm a guess at a password in it. The next scan reads every file again anyway.
  await cleaning.rewrite("documents", ({ body }) => ({
    body: JSON.stringify({ ...JSON.parse(String(body)), fingerprint: "" }),
  }));
  // The log of changes may hold parts of names. It only tells a running server what to load again.
  await session.run("update changes set body = ? where body like ?", '{"facts":[],"all":true}', '%"stems"%');
};
