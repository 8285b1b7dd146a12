import { ensure, uniqueBy, withoutBlanks } from "../model/knowledge/collections.js";
import { digest } from "../model/knowledge/digest.js";
import type { Finding, Note, TableReading } from "../model/knowledge/fact.js";
import type { Mention } from "../model/knowledge/mention.js";
import { endingOf, type Name, nameIn, nameKey } from "../model/knowledge/names.js";
import { ANY_COLUMN, type Certainty, type Gap, type Place, type WriteMode } from "../model/lineage.js";
import type { LoggedQuery } from "../model/query-log.js";
import type { ColumnReading } from "../model/usage.js";
import { junctionName, needsJunction } from "../model/wide-jobs.js";
import { nameOfLocation } from "../redact/names.js";
import type { SchemaChange, ScriptAnalysis, ScriptOutput } from "../sql/types.js";
import { withoutLiterals } from "./claim-sql.js";
import { Draft, type Use } from "./draft.js";
import type { Analyser } from "./job.js";
import { hiddenReads } from "./referenced.js";

/** What is left of a name that was taken for a value, such as the command of `COPY FROM PROGRAM`. */
const MASKED = "?";
/** It succeeds only where no table has the name. */
const PLAIN_CREATE = /^create\s+(?:transient\s+|unlogged\s+)?table\s+(?!if\s)[^;]*$/i;

const UNREAD_ROWS: Gap = {
  code: "bad-row",
  message:
    "Some rows of this log could not be read, of which this is the first. Their queries could read any table.",
  fix: "Mend or delete the rows that the scan reports, and scan the file again.",
  unbounded: true,
};

/** What follows from a logged query: lineage where it writes, and readings where it only reads. */
export function deriveLogged(query: LoggedQuery, analyser?: Analyser): Finding {
  const logged = new Logged(query);
  if (query.sql && analyser) {
    const analysis = logged.analyse(query.sql, analyser);
    if (query.referenced) logged.readReferenced(query.referenced, analysis);
    else logged.readSql(query.sql, analysis);
  }
  if (query.tables) logged.readTables(query.tables);
  if (query.unreadRows) logged.gaps.push({ ...UNREAD_ROWS, at: query.at });
  const { drafts, results, gaps } = logged;
  const outputs = drafts.map((draft) => draft.finish());
  const mentions = [
    ...logged.mentions,
    ...drafts.flatMap((draft) =>
      draft.mentions(draft.heading.mode === "append" && !draft.heading.beneathView),
    ),
    ...results.mentions(false).filter(({ name }) => name !== results.output.name),
  ];
  const readings = results.finish().slices.map((slice) => readingOf(query, slice, results.gaps));
  if (query.dashboard !== undefined && readings.length > 0) {
    const name = { namespace: "", name: query.dashboard };
    readings.push({ name, certainty: "exact", columns: [], gaps: [], stated: query.stated === true });
  }
  const notes = gaps.filter((gap) => gap.unbounded).map((gap): Note => ({ type: "gap", gap, logged: true }));
  return {
    document: "",
    mentions,
    outputs,
    notes,
    readings,
    basis: analyser?.consultation.basis(mentions, outputs, []),
  };
}

class Logged {
  readonly drafts: Draft[] = [];
  /** All that it returns to its client, or reads to no end. */
  readonly results: Draft;
  readonly mentions: Mention[] = [];
  gaps: Gap[] = [];

  constructor(private readonly query: LoggedQuery) {
    this.results = this.draft({ name: query.job }, "append");
  }

  readTables({ inputs, output, copies }: NonNullable<LoggedQuery["tables"]>): void {
    const { environment, at } = this.query;
    if (inputs.length === 0) {
      const message =
        "The log does not say which tables BigQuery's copy and extract jobs read. They could be any.";
      const fix = "Scan the output of `bq ls --jobs --all --format=json --max_results=1000000` too.";
      this.gaps.push({ code: "unknown-source", message, fix, at, unbounded: true });
      return;
    }
    const draft = output ? this.write({ name: nameIn(output, environment) }, "append") : this.results;
    // Whether it appends is unknown, so it may well tell of the same write as some SQL.
    draft.heading = { ...draft.heading, modeKnown: undefined };
    for (const reading of copies && output ? [draft, this.results] : [draft])
      for (const input of inputs) reading.addOpaque({ name: nameIn(input, environment) });
  }

  /** Tables that the text does not name lie beneath its views. If it has none, the query reads them some other way. */
  readReferenced(listed: readonly string[], analysis: ScriptAnalysis): void {
    const referenced = listed.filter((table) => !this.query.sql?.scratch?.includes(endingOf(table)));
    const { views, hidden, isExact } = hiddenReads(referenced, analysis);
    const outputs = analysis.outputs.flatMap(({ dataset }) => dataset ?? []);
    if (views.length > 0) {
      const tables = referenced.filter((table) => !outputs.includes(table));
      const sources = this.sourcesFor(tables, views);
      for (const view of tables.length > 0 ? views : [])
        this.placeBeneath(view, sources, isExact ? "exact" : "possible");
      return;
    }
    if (hidden.length === 0) return;
    const drafts = outputs.map((output) => this.write(this.useOf(output, analysis), "append"));
    const sources = this.sourcesFor(hidden, outputs);
    for (const draft of drafts.length > 0 ? drafts : [this.results])
      for (const name of sources) draft.addOpaque({ name });
  }

  /** What each of `targets` is to read: the tables themselves or, where both are many, one junction that reads them. */
  private sourcesFor(tables: readonly string[], targets: readonly string[]): Name[] {
    const names = tables.map((table) => this.table(table));
    if (!needsJunction(tables.length, targets.length)) return names;
    const { job, environment } = this.query;
    const name = nameIn(
      junctionName(
        job,
        targets.map((target) => this.table(target)),
      ),
      environment,
    );
    const junction = this.write({ name, kind: "query" }, "append");
    for (const input of names) junction.addOpaque({ name: input });
    return [name];
  }

  private placeBeneath(view: string, tables: readonly Name[], certainty: Certainty): void {
    // All queries that show the same tables beneath a view share one job.
    const job = `view ${view} #${digest([tables.map(({ name }) => name), certainty]).slice(0, 6)}`;
    const use: Use = { name: this.table(view), dialect: this.query.sql?.dialect };
    const draft = this.write(certainty === "exact" ? { ...use, kind: "view" } : use, "append", job);
    draft.heading = { ...draft.heading, modeKnown: undefined, beneathView: certainty };
    const edge = { from: ANY_COLUMN, to: ANY_COLUMN, type: "INDIRECT", subtype: "OPAQUE" } as const;
    for (const name of tables) draft.addEdge({ name }, { ...edge, certainty, at: this.query.at });
  }

  analyse(sql: NonNullable<LoggedQuery["sql"]>, { script, consultation }: Analyser): ScriptAnalysis {
    const { defaultDatabase, defaultSchema, target, scratch } = sql;
    return script.analyse({
      ...{ defaultDatabase, defaultSchema, target, scratch },
      catalog: {
        table: (name) => ({ name, schema: consultation.ask("table", this.table(name)).schema }),
        routines: (name) => consultation.ask("routine", this.table(name)).routines ?? [],
      },
    });
  }

  readSql(sql: NonNullable<LoggedQuery["sql"]>, analysis: ScriptAnalysis): void {
    const { at, stated, cutOff } = this.query;
    this.gaps = this.placed(analysis.gaps);
    const uses = new Map<string, Use>();
    const useOf = (dataset: string): Use => ensure(uses, dataset, () => this.useOf(dataset, analysis));
    // A line of masked SQL means nothing to anyone.
    const nowhere = (): Place => ({ line: 0, column: 0 });
    for (const output of analysis.outputs) {
      if (output.dataset === null && output.routine !== undefined) continue;
      const draft =
        output.dataset === null || output.dataset === MASKED
          ? this.results
          : this.write(useOf(output.dataset), this.modeOf(output, analysis), output.routine);
      if (output.kind === "view") draft.heading = { ...draft.heading, definesView: true };
      const edges = stated
        ? output.edges.map((edge) => ({ ...edge, expression: undefined }))
        : withoutLiterals(output.edges);
      const alignments = output.alignments.map((alignment) => ({ ...alignment, at }));
      const sourceOf = ({ dataset }: { dataset: string | null }): Use | undefined =>
        dataset === null || dataset === MASKED ? undefined : useOf(dataset);
      draft.add(
        { edges, reads: output.reads, columns: output.columns, gaps: this.placed(output.gaps) },
        sourceOf,
        nowhere,
      );
      draft.add({ alignments }, sourceOf);
    }
    if (!cutOff) for (const change of analysis.schemaChanges) this.readChange(change, sql);
    for (const { name, text } of analysis.routines)
      this.mentions.push({ type: "routine", name: this.table(name), text });
  }

  private readChange(change: SchemaChange, { dialect, target, text }: NonNullable<LoggedQuery["sql"]>): void {
    const name = this.table(change.table);
    const { at } = this.query;
    if (change.action === "define" && change.table !== target) {
      const columns = change.schema.columns.map(({ description: _, ...column }) => column);
      const schema = { ...change.schema, columns };
      const created = PLAIN_CREATE.test(text) ? ({ lifecycle: "CREATE" } as const) : undefined;
      this.mentions.push({
        type: "report",
        name,
        kind: change.kind,
        schema,
        planned: true,
        inferred: true,
        ...created,
      });
    } else if (change.action === "drop" || change.action === "rename") {
      this.mentions.push({ type: "report", name, lifecycle: "DROP", planned: true });
    } else if (change.action === "dropColumn") {
      this.noteColumn(name, change.column, true);
    } else if (change.action === "addColumn" || change.action === "renameColumn") {
      const column =
        change.action === "renameColumn"
          ? { name: change.to }
          : { name: change.column.name, type: change.column.type };
      this.noteColumn(name, column.name, false);
      this.mentions.push({
        type: "ddl",
        name,
        ddl: { action: "addColumn", column: withoutBlanks(column) },
        dialect,
        document: "",
        step: 0,
        at,
      });
    }
    if (change.action !== "renameColumn") return;
    this.noteColumn(name, change.column, true);
    // The table's lineage enters the old name until the table is written again.
    const edge = {
      from: change.column,
      to: change.to,
      type: "DIRECT",
      subtype: "IDENTITY",
      certainty: "exact",
    } as const;
    this.write({ name, dialect }, "append").addEdge({ name, dialect }, edge);
  }

  private noteColumn(name: Name, column: string, dropped: boolean): void {
    this.mentions.push({ type: "report", name, altered: { column, dropped }, planned: true });
  }

  /** What is made from itself, or swapped with another, still rests on all that was written before. */
  private modeOf({ dataset, mode, edges, routine }: ScriptOutput, { outputs }: ScriptAnalysis): WriteMode {
    const inputs = new Set(edges.map(({ from }) => from.dataset));
    const isCircular = outputs.some(
      (other) => inputs.has(other.dataset) && other.edges.some(({ from }) => from.dataset === dataset),
    );
    const { sql, cutOff, replaces } = this.query;
    if (isCircular || cutOff || routine !== undefined || dataset === sql?.target) return "append";
    return replaces &&
      !edges.some(({ subtype, certainty }) => subtype === "OPAQUE" && certainty === "possible")
      ? "overwrite"
      : mode;
  }

  private placed(gaps: readonly Gap[]): Gap[] {
    const { at, cutOff, stated } = this.query;
    const placed = gaps.flatMap((gap): Gap[] => {
      if (cutOff && gap.code === "syntax") {
        const message =
          "A logged query is cut off, so one consumer could not be analysed. It could read any table.";
        return [
          { code: "syntax", message, fix: "Export the whole text of each query.", at, unbounded: true },
        ];
      }
      return stated ? [] : [{ ...gap, message: `In a logged query: ${gap.message}`, at }];
    });
    return uniqueBy(placed, ({ message }) => message);
  }

  private useOf(dataset: string, { files }: ScriptAnalysis): Use {
    const { sql, job, environment } = this.query;
    if (!files.includes(dataset)) return { name: this.table(dataset), dialect: sql?.dialect };
    const location = dataset.startsWith("@")
      ? { namespace: job.namespace, name: dataset }
      : nameOfLocation(dataset);
    return { name: nameIn(location, environment), kind: "file" };
  }

  private table(name: string): Name {
    return nameIn({ namespace: this.query.job.namespace, name }, this.query.environment);
  }

  private write(output: Use, mode: WriteMode, routine?: string): Draft {
    const job = routine === undefined ? this.query.job : { ...this.query.job, name: routine };
    const same = this.drafts.find(
      (each) => nameKey(each.output.name) === nameKey(output.name) && each.heading.job.name === job.name,
    );
    if (same) return same;
    const draft = this.draft(output, mode);
    draft.heading = { ...draft.heading, job };
    this.drafts.push(draft);
    return draft;
  }

  private draft(output: Use, mode: WriteMode): Draft {
    const { job, at } = this.query;
    return new Draft(output, { job, document: "", origin: "log", mode, modeKnown: true, at });
  }
}

function readingOf(
  { at, stated = false }: LoggedQuery,
  { name, edges, reads }: Finding["outputs"][number]["slices"][number],
  gaps: readonly Gap[],
): TableReading {
  const columns = new Map<string, ColumnReading>();
  const uses = [
    ...edges.map(({ from, certainty }) => ({ column: from, certainty, named: false })),
    ...reads.map(({ column, certainty }) => ({ column, certainty, named: !stated })),
  ];
  for (const { column, certainty, named } of uses) {
    const known = column === null ? undefined : columns.get(column);
    const isBetter = !known || (named && !known.named) || (named === known.named && certainty === "exact");
    if (column !== null && isBetter) columns.set(column, { column, certainty, named });
  }
  // What is known only at table level may name any column.
  if (edges.some(({ subtype }) => subtype === "OPAQUE"))
    columns.set(ANY_COLUMN, { column: ANY_COLUMN, certainty: "possible", named: true });
  const certainty = uses.some((use) => use.certainty === "exact") ? "exact" : "possible";
  const unread = gaps.filter(({ code, unbounded }) => code === "syntax" && !unbounded);
  return { name, certainty, columns: [...columns.values()], gaps: unread, stated, at };
}
