import type { TableSchema } from "../model/dataset.js";
import { uniqueBy } from "../model/knowledge/collections.js";
import type { Claim, ClaimedDataset } from "../model/knowledge/fact.js";
import type { Mention } from "../model/knowledge/mention.js";
import { dialectOfNamespace, type Name, nameIn, nameKey } from "../model/knowledge/names.js";
import type { Edge, Gap, Ref } from "../model/lineage.js";
import type { DialectName } from "../model/platform.js";
import { nameOfLocation } from "../redact/names.js";
import { guessDialect } from "../sql/index.js";
import type { ScriptOutput } from "../sql/types.js";
import { type ClaimedNames, claimedName, tableNamesOf } from "./claimed-names.js";
import type { Draft, Use } from "./draft.js";
import type { Analyser } from "./job.js";
import { forAnalyser, reportedColumnName } from "./knowledge.js";

/** Column lineage that follows values only would hide the columns that a job just filters or joins on. */
function needsAnalysis({ lineage, lifecycle }: ClaimedDataset, { job }: Claim): boolean {
  if (lifecycle === "DROP" || lineage?.complete) return false;
  // Trino's indirect edges are only the columns that it scanned for no value.
  return (
    job?.integration?.toUpperCase() === "TRINO" || !lineage?.edges.some(({ type }) => type === "INDIRECT")
  );
}

/** The claim's SQL, if analysing it could add anything. */
export function sqlOfClaim(claim: Claim): { text: string; dialect: DialectName } | undefined {
  const sql = claim.job?.sql;
  if (
    !sql?.text ||
    (claim.outputs.length > 0 && !claim.outputs.some((output) => needsAnalysis(output, claim)))
  )
    return undefined;
  const [table] = tableNamesOf(claim);
  const isSpark = claim.job?.integration?.toUpperCase() === "SPARK";
  const implied = isSpark ? "spark" : table && dialectOfNamespace(table.namespace);
  return { text: sql.text, dialect: sql.dialect ?? implied ?? guessDialect(sql.text) };
}

/** Adds to the drafts what the claim's SQL says. The datasets that the event lists outrank the SQL's names. */
export function analyseClaim(
  claim: Claim,
  { script, consultation }: Analyser,
  names: ClaimedNames,
  draftFor: (output: Name) => Draft,
): { mentions: Mention[]; gaps: Gap[] } {
  const { dialect } = script;
  const [table] = tableNamesOf(claim);
  const unlisted = (name: string): Name =>
    nameIn({ namespace: table?.namespace ?? dialect, name }, claim.environment);
  const listed = (name: string): ClaimedDataset | undefined =>
    names.inSql(name, claim.inputs) ?? names.inSql(name, claim.outputs);
  const schemaFor = (name: string): TableSchema | undefined => {
    const dataset = listed(name);
    if (!dataset?.columns?.length) {
      return consultation.ask("table", dataset ? claimedName(claim, dataset) : unlisted(name)).schema;
    }
    const columns = dataset.columns.map((each) => ({
      ...each,
      name: reportedColumnName(each.name, dialect),
    }));
    return forAnalyser({ columns, partial: dataset.partial }, dialect);
  };
  const analysis = script.analyse({
    defaultDatabase: claim.job?.sql?.defaultDatabase,
    defaultSchema: claim.job?.sql?.defaultSchema,
    catalog: {
      table: (name) => ({ name, schema: schemaFor(name) }),
      routines: (name) => consultation.ask("routine", unlisted(name)).routines ?? [],
    },
  });

  const sourceOf = ({ dataset }: Ref): Use | undefined => {
    if (dataset === null) return undefined;
    if (analysis.files.includes(dataset)) {
      return { name: names.cited(nameIn(nameOfLocation(dataset), claim.environment)) };
    }
    const known = listed(dataset);
    if (known) return { name: claimedName(claim, known) };
    // A bare name that the event leaves out is most likely a temporary view of the job's session.
    return claim.inputs.length === 0 || dataset.includes(".")
      ? { name: unlisted(dataset), dialect }
      : undefined;
  };

  const mentions: Mention[] = [];
  const gaps: Gap[] = [];
  const writesAny = analysis.outputs.some(({ dataset }) => dataset !== null);
  const soleOutput = claim.outputs.length === 1 ? claim.outputs[0] : undefined;
  for (const output of analysis.outputs) {
    let dataset = output.dataset === null ? undefined : names.inSql(output.dataset, claim.outputs);
    if (analysis.outputs.length === 1 || (!writesAny && output === analysis.outputs.at(-1)))
      dataset ??= soleOutput;
    const named =
      claim.outputs.length === 0 && output.dataset !== null ? unlisted(output.dataset) : undefined;
    const name = dataset ? claimedName(claim, dataset) : named;
    if (!name || (dataset && !needsAnalysis(dataset, claim))) continue;
    const draft = draftFor(name);
    if (dataset?.lineage?.edges.length) {
      supplement(draft, dataset, output, sourceOf);
      continue;
    }
    const { edges, reads, alignments, columns } = output;
    draft.add({ edges: withoutLiterals(edges), reads, alignments, columns }, sourceOf);
    draft.assumeReads();
    if (output.dataset !== null && !draft.heading.modeKnown && !dataset?.partitioned) {
      draft.heading = { ...draft.heading, mode: output.mode, modeKnown: true };
    }
    const definition = analysis.schemaChanges.find((change) => change.table === output.dataset);
    if (definition?.action === "define" && !dataset?.columns) {
      mentions.push({ type: "report", name, schema: definition.schema, planned: claim.ran, inferred: true });
    }
  }
  if (!claim.outputs.some(({ lineage }) => lineage?.edges.length)) {
    const where = `In the SQL of job ${claim.job?.name}: `;
    gaps.push(...analysis.gaps.map((gap) => ({ ...gap, message: where + gap.message })));
  }
  return { mentions, gaps };
}

/** Adds the filters, joins, reads and output columns that the event's column lineage leaves out. */
function supplement(
  draft: Draft,
  { columns, partial }: ClaimedDataset,
  output: ScriptOutput,
  sourceOf: (ref: Ref) => Use | undefined,
): void {
  const cited = new Set(draft.inputs().map(({ name }) => nameKey(name)));
  const traced = new Set(draft.inputs().flatMap(({ edges }) => edges.map(({ to }) => to?.toLowerCase())));
  const listed =
    columns?.length && !partial ? new Set(columns.map(({ name }) => name.toLowerCase())) : undefined;
  const edges = withoutLiterals(output.edges).filter(({ from, to, type }) => {
    const column = to.column?.toLowerCase();
    if (column === undefined || traced.has(column)) return type === "INDIRECT" && from.column !== null;
    return listed?.has(column) ?? true;
  });
  // A bare SELECT may be only the job's first step, and an INSERT fails when its `*` loses a column.
  if (output.dataset !== null && output.mode === "overwrite") {
    const starred = output.edges.flatMap(({ star, from }) => (star && sourceOf(from)) || []);
    for (const use of uniqueBy(starred, ({ name }) => nameKey(name)))
      if (cited.has(nameKey(use.name))) draft.passOnByStar(use);
  }
  draft.add({ edges, reads: output.reads }, (ref) => {
    const use = sourceOf(ref);
    // Only a table that the event does not list has a dialect. The job may read it just to filter its rows.
    return use && (use.dialect || cited.has(nameKey(use.name))) ? use : undefined;
  });

  // The filters are known only if this SQL was read whole, and is the step that reads each of the cited inputs.
  const read = new Set(
    output.edges.flatMap(({ from }) => sourceOf(from) ?? []).map(({ name }) => nameKey(name)),
  );
  if (output.gaps.some(({ code }) => code === "syntax") || [...cited].some((input) => !read.has(input)))
    return;
  const { valuesOnly: _, ...traits } = draft.heading.traits ?? {};
  draft.heading = { ...draft.heading, traits: Object.keys(traits).length > 0 ? traits : undefined };
}

const LITERAL = /'(?:[^']|'')*'?|(?<![\w.$"`])\d+(?:\.\d+)?(?![\w"`])/g;

/**
 * Runs of one job share their edges, so these may hold nothing that tells one run's text from another's.
 * Literals can also be personal data.
 */
export function withoutLiterals(edges: readonly Edge[]): Edge[] {
  return edges.map((edge) => ({ ...edge, expression: edge.expression?.replace(LITERAL, "?") }));
}
