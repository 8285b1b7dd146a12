import type { Column, DatasetKind, TableSchema } from "../model/dataset.js";
import type { Derivation, Edge, FormerNames, Gap, Place, Read, SuffixRange } from "../model/lineage.js";
import type { DialectName } from "../model/platform.js";

/** A function or procedure, kept as text so that it can be stored and hashed. */
export interface RoutineSource {
  /** In lower case. */
  readonly name: string;
  /** The whole CREATE statement. */
  readonly text: string;
}

/** What is known outside the script. Names are dotted, folded and have the default qualifiers applied. */
export interface Catalog {
  /** `name` in the answer is the one to report; it may be longer than the one asked for. */
  table(name: string): { readonly name: string; readonly schema?: TableSchema } | undefined;
  /** Every overload. The name is in lower case, and as the call spells it. */
  routines?(name: string): readonly RoutineSource[];
}

export interface SqlContext {
  readonly catalog?: Catalog;
  readonly file?: string;
  readonly defaultDatabase?: string;
  readonly defaultSchema?: string;
  /** In force from the first statement. It outranks `defaultSchema`. */
  readonly searchPath?: readonly string[];
  /** The dataset that a bare SELECT fills, as in a dbt model. */
  readonly target?: string;
  /** CTEs to read as other datasets: CTE name to dataset name. */
  readonly inlined?: Readonly<Record<string, string>>;
  readonly formerNames?: FormerNames;
  /** Its placeholders are a BI tool's parameters, whose reader accounts for them, and not text that is pasted in. */
  readonly bindsPlaceholders?: boolean;
  /** The last parts, in lower case, of tables to trace through as if they were declared temporary. */
  readonly scratch?: readonly string[];
}

/** One thing that a script leaves behind, traced through its CTEs, variables and temporary tables. */
export interface ScriptOutput extends Derivation {
  /**
   * `null` for a result set, and for SQL that reads without a target that we know.
   * A file is named by its URL or path, and a stage by `@name`.
   */
  readonly dataset: string | null;
  readonly kind: DatasetKind;
  /** The columns written or returned, in order. */
  readonly columns: readonly string[];
  /** The wildcard tables of which it reads only some shards, by a constant bound on `_TABLE_SUFFIX`. */
  readonly suffixes?: readonly (readonly [wildcard: string, ranges: readonly SuffixRange[]])[];
  /**
   * What holds if a table of unknown columns has one with the name of an alias or a variable, which it would outrank.
   * Most such columns do not exist, so these are kept out of `edges` and `reads`.
   */
  readonly hidden?: Pick<Derivation, "edges" | "reads">;
  /** The routine whose body does the writing. */
  readonly routine?: string;
  readonly at: Place;
}

/** What a script does to the shape of a lasting table. */
export type SchemaChange = { readonly table: string; readonly at: Place } & (
  | {
      readonly action: "define";
      readonly kind: DatasetKind;
      readonly schema: TableSchema;
      /** Keys that its query guarantees. They hold only while nothing else writes to the table. */
      readonly inferredKeys?: readonly (readonly string[])[];
      readonly description?: string;
    }
  | { readonly action: "addColumn" | "retypeColumn"; readonly column: Column }
  | { readonly action: "dropColumn"; readonly column: string }
  | { readonly action: "renameColumn"; readonly column: string; readonly to: string }
  | { readonly action: "addKey"; readonly columns: readonly string[] }
  | { readonly action: "rename"; readonly to: string }
  | { readonly action: "drop" }
);

export interface ScriptAnalysis {
  readonly outputs: readonly ScriptOutput[];
  /**
   * The net effect on each table, in order. For a table that the script creates, that is one `define` with
   * its later ALTERs folded in, or nothing if the script drops it again.
   */
  readonly schemaChanges: readonly SchemaChange[];
  readonly routines: readonly RoutineSource[];
  /** The tables that it empties and does not fill again. */
  readonly emptied: readonly { readonly table: string; readonly at: Place }[];
  /** Inputs and outputs that are files, stages or URLs and not tables. */
  readonly files: readonly string[];
  /** All of the script's gaps, once each. Those of an output are also on that output. */
  readonly gaps: readonly Gap[];
}

/** What a script touches, told from its text alone. Tables have the names that an analysis would give them. */
export interface ScriptOutline {
  /** They may include temporary tables and aliases. */
  readonly reads: readonly string[];
  /** Those that it creates, fills, alters or drops. */
  readonly writes: readonly string[];
  /** The last parts of the functions' names. One that the project defines may touch further tables. */
  readonly calls: ReadonlySet<string>;
  /** It has a SELECT whose rows go to the caller. */
  readonly returnsRows: boolean;
  /** Given if all that it does is to create empty tables and drop tables: the statements about each table. */
  readonly definitions?: ReadonlyMap<string, readonly string[]>;
}

/** A parsed script. It can be analysed many times, as more schemas become known. */
export interface Script {
  readonly dialect: DialectName;
  /** The last parts, in lower case, of the tables that it creates and names: enough to order scripts. */
  mentions(): { readonly defines: readonly string[]; readonly uses: readonly string[] };
  /**
   * Costs a fraction of an analysis. Gives nothing if only an analysis can tell, as with routines, dynamic SQL,
   * files or a syntax error. A script that has an outline has no gap that could concern a table outside it.
   */
  outline(context: SqlContext): ScriptOutline | undefined;
  analyse(context?: SqlContext): ScriptAnalysis;
}

/** A whole script's lineage. */
export interface SqlLineage {
  readonly dialect: DialectName;
  /** No dialect was given, so `dialect` is our guess. */
  readonly dialectGuessed: boolean;
  readonly inputs: string[];
  readonly outputs: string[];
  readonly edges: Edge[];
  readonly reads: Read[];
  readonly gaps: Gap[];
}

export interface AnalyzeSqlOptions {
  /** Guessed from the text when absent. */
  readonly dialect?: string;
  /** Each table's columns, in order: as names, or as names with their types. */
  readonly schema?: Readonly<Record<string, readonly string[] | Readonly<Record<string, string>>>>;
  /** Put on every place in the result. */
  readonly file?: string;
  readonly defaultDatabase?: string;
  readonly defaultSchema?: string;
}
