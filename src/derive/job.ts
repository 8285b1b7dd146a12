import { ensure, withoutBlanks } from "../model/knowledge/collections.js";
import type { Finding, Note } from "../model/knowledge/fact.js";
import type { Ddl, Mention } from "../model/knowledge/mention.js";
import { isUndoScript } from "../model/knowledge/migration.js";
import { endingOf, hasSuffix, type Name, nameIn, nameKey } from "../model/knowledge/names.js";
import type { FormerNames, Gap, Place, WriteMode } from "../model/lineage.js";
import type { JobObservation, SqlText } from "../model/observation.js";
import { nameOfLocation } from "../redact/names.js";
import type { SchemaChange, Script, ScriptAnalysis } from "../sql/types.js";
import type { Consultation } from "./consultation.js";
import { withColumnsFound } from "./declared.js";
import { Draft, type Use } from "./draft.js";
import { asWritten, gapsAsWritten } from "./places.js";

export interface Analyser {
  readonly script: Script;
  readonly consultation: Consultation;
  readonly formerNames?: FormerNames;
}

/** What follows from a job in a document. A job that has neither SQL nor references asks nothing. */
export function deriveJob(
  job: JobObservation,
  document: string,
  { script, consultation, formerNames }: Partial<Analyser>,
): Finding {
  const reading = new JobReading(job, document);
  if (job.sql && script && consultation) reading.readSql(job.sql, { script, consultation, formerNames });
  reading.readStated(consultation);
  const drafts = [...reading.drafts.values()];
  const defined = new Set(
    reading.mentions.flatMap((each) =>
      each.type === "ddl" && each.ddl.action === "define" ? [nameKey(each.name)] : [],
    ),
  );
  const isExtraWriter = ({ output }: Draft): boolean =>
    job.sql !== undefined && !defined.has(nameKey(output.name));
  const uses = drafts.flatMap((draft) =>
    draft.mentions(isExtraWriter(draft), job.sql !== undefined && reading.isLoad(draft)),
  );
  const mentions = [...reading.mentions, ...(job.borrowsNames ? uses.map(borrowedBy(job)) : uses)];
  const sound = drafts.filter(({ gaps }) => !gaps.some(isSyntaxGap)).map(({ output }) => output.name);
  const outputs = drafts.map((draft) => draft.finish());
  return {
    document,
    mentions,
    outputs,
    notes: [...reading.looseGaps(), ...drafts.flatMap((draft) => draft.references())],
    basis: consultation?.basis(
      mentions,
      outputs,
      sound,
      job.sql?.target && nameIn(job.sql.target, job.environment),
    ),
  };
}

function borrowedBy({ job }: JobObservation): (mention: Mention) => Mention {
  return (mention) =>
    mention.type === "use" && !mention.written && mention.name.namespace !== job.namespace
      ? { ...mention, borrowed: true }
      : mention;
}

export function isSyntaxGap({ code }: Gap): boolean {
  return code === "syntax";
}

class JobReading {
  readonly drafts = new Map<string, Draft>();
  readonly mentions: Mention[] = [];
  private scriptGaps: readonly Gap[] = [];

  constructor(
    private readonly job: JobObservation,
    private readonly document: string,
  ) {}

  readSql(sql: SqlText, { script, consultation, formerNames }: Analyser): void {
    const { dialect, file, defaultDatabase, defaultSchema, searchPath, inlined } = sql;
    const analysis = script.analyse({
      ...{ file, defaultDatabase, defaultSchema, searchPath, inlined, formerNames, target: sql.target?.name },
      bindsPlaceholders: this.job.borrowsNames,
      catalog: {
        table: (name) => ({
          name,
          schema:
            consultation.ask("table", this.tableName(sql, name)).schema ??
            sql.believedSchemas?.find(([table]) => table === name)?.[1],
        }),
        routines: (name) => consultation.ask("routine", this.tableName(sql, name)).routines ?? [],
      },
    });
    this.scriptGaps = this.realGaps(analysis.gaps, sql);
    this.readOutputs(sql, analysis);
    if (isUndoScript(this.document)) return;
    for (const change of analysis.schemaChanges)
      this.readChange(sql, { ...change, at: asWritten(change.at, sql) });
    for (const { name, text } of analysis.routines) {
      this.mentions.push({ type: "routine", name: this.tableName(sql, name), text });
    }
    if (!sql.target) return;

    const filled = analysis.outputs.some(({ dataset }) => dataset === sql.target?.name);
    // A file of DDL or DML in a folder of models has no SELECT to make a table of.
    const isUnreadModel = analysis.outputs.length === 0 && analysis.gaps.some(isSyntaxGap);
    if (!filled && !isUnreadModel && !this.job.dependsOn?.length) return;
    const target = this.draftFor({ name: this.tableName(sql, sql.target.name), dialect }, "overwrite");
    // The whole text is there to fill the target, so all that is unknown about it concerns the target.
    target.gaps.push(...this.scriptGaps);
  }

  readStated(consultation?: Consultation): void {
    const { stated = [], dependsOn = [], sql, environment } = this.job;
    for (const given of stated) {
      const lineage = consultation ? withColumnsFound(given, consultation, environment) : given;
      const draft = this.draftFor({ name: nameIn(lineage.output, environment) }, lineage.mode);
      draft.add(lineage, ({ namespace, dataset }) =>
        dataset === null ? undefined : { name: nameIn({ namespace, name: dataset }, environment) },
      );
      if (!sql && !this.job.borrowsNames && lineage.reads.length === 0) draft.assumeReads();
    }
    const target = sql?.target && this.drafts.get(nameKey(nameIn(sql.target, environment)));
    if (!target) return;
    const read = target.inputs().map(({ name }) => name.name);
    for (const parent of dependsOn) {
      if (!read.some((name) => hasSuffix(parent.name, name) || hasSuffix(name, parent.name))) {
        target.addOpaque({ name: nameIn(parent, environment) });
      }
    }
  }

  /** Partitions, which their table feeds in turn, are no other tables. */
  isLoad(draft: Draft): boolean {
    const feeds = (other: Name): boolean =>
      this.drafts
        .get(nameKey(other))
        ?.inputs()
        .some(({ name }) => name.name === draft.output.name.name) ?? false;
    return draft.inputs().every(({ use, name }) => use.kind === "file" || feeds(name));
  }

  looseGaps(): Note[] {
    const placed = [...this.drafts.values()].flatMap(({ gaps }) => gaps);
    // The analyser names no dataset for the result of a bare SELECT, and a draft does.
    const textOf = (gap: Gap): string => JSON.stringify([gap.code, gap.message, gap.at]);
    const texts = new Set(placed.map(textOf));
    const loose = this.scriptGaps.filter((gap) => !texts.has(textOf(gap)));
    return [...loose, ...placed.filter((gap) => gap.unbounded)].map((gap) => ({ type: "gap", gap }));
  }

  /** The part of a template that could not be rendered may be what gives a CTE the column that it seems to lack. */
  private realGaps(gaps: readonly Gap[], sql: SqlText): Gap[] {
    const isOfHole = ({ code, message }: Gap): boolean =>
      !!this.job.codeDigest && code === "unknown-column" && message.startsWith("Nothing in scope");
    return gapsAsWritten(
      gaps.filter((gap) => !isOfHole(gap)),
      sql,
    );
  }

  private readOutputs(sql: SqlText, { outputs, files }: ScriptAnalysis): void {
    const { environment } = this.job;
    const uses = new Map<string, Use>();
    const useOf = (dataset: string): Use =>
      ensure(uses, dataset, () => {
        if (!files.includes(dataset)) return { name: this.tableName(sql, dataset), dialect: sql.dialect };
        const isStage = dataset.startsWith("@");
        const location = isStage ? { namespace: sql.namespace, name: dataset } : nameOfLocation(dataset);
        return { name: nameIn(location, environment), kind: "file" };
      });

    const resultCounts = new Map<string, number>();
    for (const output of outputs) {
      let use: Use;
      if (output.dataset === null) {
        if (output.edges.length + output.reads.length === 0) continue;
        const source = output.routine ?? sql.file ?? this.job.job.name;
        const count = (resultCounts.get(source) ?? 0) + 1;
        resultCounts.set(source, count);
        use = { name: this.tableName(sql, count > 1 ? `${source}#${count}` : source), kind: "query" };
      } else use = useOf(output.dataset);
      const draft = this.draftFor(use, output.mode, asWritten(output.at, sql), output.routine);
      if (output.kind === "view") draft.heading = { ...draft.heading, definesView: true };
      draft.add(
        {
          ...output,
          gaps: this.realGaps(output.gaps, sql).map((gap) => ({ dataset: use.name.name, ...gap })),
        },
        ({ dataset }) => (dataset === null ? undefined : useOf(dataset)),
        (at) => asWritten(at, sql),
      );
      if (output.hidden) draft.addUnconfirmed(output.hidden, useOf, (at) => asWritten(at, sql));
      // A model's text is one rendering of many: its next run may have other dates, or none on a full refresh.
      if (sql.target) continue;
      for (const [wildcard, ranges] of output.suffixes ?? []) draft.limitShards(useOf(wildcard), ranges);
    }
  }

  private readChange({ dialect, ...sql }: SqlText, { table, at, ...change }: SchemaChange): void {
    // The analyser has already defined a renamed table's new name, as a copy of the old.
    let ddl: Ddl = change.action === "rename" ? { action: "drop" } : change;
    const keepsOldRows = this.job.traits?.accumulates;
    if (ddl.action === "define" && keepsOldRows) ddl = { ...ddl, inferredKeys: undefined };
    if (ddl.action === "define" && this.job.codeDigest)
      ddl = { ...ddl, schema: { ...ddl.schema, partial: true }, inferredKeys: undefined };
    const name = this.tableName(sql, table);
    this.mentions.push({
      type: "ddl",
      name,
      ddl,
      dialect,
      document: this.document,
      step: this.mentions.length,
      at,
    });
  }

  private tableName(sql: Pick<SqlText, "namespace" | "target" | "standIns">, name: string): Name {
    const { namespace, target, standIns } = sql;
    const standIn = standIns && Object.hasOwn(standIns, endingOf(name)) && standIns[endingOf(name)];
    if (standIn) return nameIn(standIn, this.job.environment);
    return nameIn(name === target?.name ? target : { namespace, name }, this.job.environment);
  }

  private draftFor(output: Use, mode: WriteMode, place?: Place, routine?: string): Draft {
    const { job, origin, traits, sql } = this.job;
    const at = (sql?.target ? this.job.at : undefined) ?? place ?? this.job.at;
    return ensure(this.drafts, (routine ?? "") + nameKey(output.name), () => {
      const heading = { job: routine ? { ...job, name: routine } : job, document: this.document, origin };
      return new Draft(output, withoutBlanks({ ...heading, mode, modeKnown: true, traits, at }));
    });
  }
}
