/**
 * The one point through which all that a document says passes, before it is stored, compared or sent to a server.
 * See docs/stored-data.md.
 */
import { digestText } from "../model/knowledge/digest.js";
import type { Edge } from "../model/lineage.js";
import type { DatasetObservation, JobObservation, Observation } from "../model/observation.js";
import { redactFields } from "./fields.js";
import { type Numbering, redactFormula, redactProse, redactSql } from "./sql.js";
import { redactText } from "./text.js";

/** The object itself if none of these fields differs, so that what is clean costs no copy. */
function amend<T extends object>(object: T, fields: { [Key in keyof T]?: T[Key] | undefined }): T {
  const changed = Object.entries(fields).filter(([key, value]) => value !== object[key as keyof T]);
  return changed.length === 0 ? object : { ...object, ...Object.fromEntries(changed) };
}

function amendEach<T>(items: readonly T[], redact: (item: T) => T): readonly T[] {
  const redacted = items.map(redact);
  return redacted.every((item, index) => item === items[index]) ? items : redacted;
}

function redactJob(job: JobObservation, numbering: Numbering | undefined): JobObservation {
  const { sql, stated, settings, traits } = job;
  // Every edge into a column has that column's formula.
  const formulas = new Map<string, string>();
  const withSecrets = new Map<string | null, string>();
  const redactEdge = (edge: Edge): Edge => {
    if (edge.expression === undefined) return edge;
    const expression = formulas.get(edge.expression) ?? redactFormula(edge.expression, numbering);
    formulas.set(edge.expression, expression);
    if (expression !== edge.expression) withSecrets.set(edge.to.column, expression);
    return amend(edge, { expression });
  };
  const redacted = amend(job, {
    sql: sql && amend(sql, { text: redactSql(sql.text, sql.dialect, numbering) }),
    stated:
      stated &&
      amendEach(stated, (lineage) =>
        amend(lineage, {
          edges: amendEach(lineage.edges, redactEdge),
        }),
      ),
    settings:
      settings &&
      amend(
        settings,
        Object.fromEntries(
          Object.entries(settings).map(([key, code]) => [key, redactSql(code, sql?.dialect, numbering)]),
        ),
      ),
  });
  if (numbering || withSecrets.size === 0 || !traits?.formulas) return redacted;
  // With the rest of a formula known, its hash would confirm a guess at its secret.
  const hashes = traits.formulas.map(([column, hash]) => {
    const expression = withSecrets.get(column);
    return [column, expression === undefined ? hash : digestText(expression)] as const;
  });
  return { ...redacted, traits: { ...traits, formulas: hashes } };
}

function redactDataset(dataset: DatasetObservation, numbering: Numbering | undefined): DatasetObservation {
  const { contract } = dataset;
  if (!contract) return dataset;
  const quality = amendEach(contract.quality, (rule) =>
    amend(rule, { definition: rule.definition && redactSql(rule.definition, "ansi", numbering) }),
  );
  return amend(dataset, { contract: amend(contract, { quality }) });
}

/**
 * The observation without its secrets and rows. Redacting it again changes nothing. A check gives a `numbering`, so
 * that two different secrets stay different.
 */
export function redactObservation(observation: Observation, numbering?: Numbering): Observation {
  let redacted = observation;
  if (observation.type === "job") redacted = redactJob(observation, numbering);
  else if (observation.type === "dataset") redacted = redactDataset(observation, numbering);
  return redactFields(redacted, { prose: (text) => redactProse(redactText(text)) });
}
