import type { Contract } from "./contract.js";
import type { Column, DatasetKind, QualifiedName, TableSchema, Tier } from "./dataset.js";
import type { KnockonError } from "./errors.js";
import type { Derivation, Gap, Place } from "./lineage.js";
import type { DialectName } from "./platform.js";
import type { PrivacyRule } from "./privacy.js";
import type { ProjectReview } from "./project-review.js";
import type { SourcePromise, TermRule } from "./trust.js";
import type { StatedUsage } from "./usage.js";

export type Origin = "code" | "log" | "run" | "declared";

/** A dataset as a source names it. Without a namespace, the name is a suffix, as an ASSET is. */
export interface NameAsGiven {
  readonly namespace?: string;
  readonly name: string;
}

/** What people need to know about a dataset. */
export interface Stewardship {
  readonly owners?: readonly string[];
  readonly tier?: Tier;
  readonly tags?: readonly string[];
  readonly description?: string;
  readonly environment?: string;
  /** The freshness promise: its data is never older than this. */
  readonly freshWithinSeconds?: number;
}

export interface DatasetObservation extends Stewardship {
  readonly type: "dataset";
  readonly dataset: QualifiedName;
  readonly kind?: DatasetKind;
  /** Other names that find it as an ASSET, such as its dbt name and unique id. */
  readonly labels?: readonly string[];
  /** Columns that the warehouse reported. They outrank what SQL implies. */
  readonly schema?: TableSchema;
  /** Columns that people wrote about. They may be fewer than the real ones, or out of date. */
  readonly documentedColumns?: readonly Column[];
  /** The database itself listed it. */
  readonly served?: boolean;
  readonly uniqueKeys?: readonly (readonly string[])[];
  readonly meta?: Readonly<Record<string, unknown>>;
  readonly usage?: StatedUsage;
  readonly contract?: Contract;
  /** Of its rows, where a file holds them, as for a dbt seed. */
  readonly contentDigest?: string;
  readonly at?: Place;
}

/** The part of a rendered line that starts at `column`, and its place in a template. */
export interface WrittenPart {
  readonly column: number;
  readonly at: Place;
  /** It is the template's own text, so its characters follow `at` one for one. Otherwise a tag there gave it. */
  readonly isCopy: boolean;
}

/** SQL for us to analyse, with the context in which it runs. */
export interface SqlText {
  readonly text: string;
  readonly dialect: DialectName;
  /** Where the tables that it names live. */
  readonly namespace: string;
  readonly defaultDatabase?: string;
  readonly defaultSchema?: string;
  /** Set by the script that runs this one. It outranks `defaultSchema`. */
  readonly searchPath?: readonly string[];
  readonly file?: string;
  /** For generated SQL: the file that people edit, and its line for each line of `text` (0: none). */
  readonly writtenAs?: {
    readonly file: string;
    readonly lines: readonly number[];
    /** For every place, where those lines only declare the SQL and its own columns would mislead. */
    readonly column?: number;
    /** By line of `text`, where its parts were written, if that is not at the same column of `lines`. */
    readonly parts?: Readonly<Record<string, readonly WrittenPart[]>>;
  };
  /** The dataset that a bare SELECT fills, as in a dbt model. */
  readonly target?: QualifiedName;
  /** CTEs that are copies of other datasets' SQL (dbt's ephemeral models): CTE name to dataset name. */
  readonly inlined?: Readonly<Record<string, string>>;
  /** The columns that the source itself believes tables to have, for those of which nothing else is known. */
  readonly believedSchemas?: readonly (readonly [table: string, schema: TableSchema])[];
  /** Table names in the text, in lower case, that stand for datasets of other namespaces. */
  readonly standIns?: Readonly<Record<string, QualifiedName>>;
}

/** Lineage that a source states outright. Each edge's `to` is the output. */
export interface StatedLineage extends Derivation {
  readonly output: QualifiedName;
}

/** How a job's output behaves when something upstream changes, beyond what its SQL says. */
export interface OutputTraits {
  /** Its SQL is pasted into its consumers, so when it breaks, they break. */
  readonly ephemeral?: boolean;
  /**
   * Each column is a definition that consumers paste in when they use it, as in a BI model. A lost input breaks
   * the users of the columns that need it, and all consumers only if the rows need it.
   */
  readonly fieldwise?: boolean;
  /** For a column or the rows, a hash of the logic that stated edges leave out, such as a constant in a formula. */
  readonly formulas?: readonly (readonly [column: string | null, hash: string])[];
  /** The job fails when its query loses a column: an incremental model, a contract. */
  readonly fixedColumns?: boolean;
  /** The job fails when a column's type changes. */
  readonly fixedTypes?: boolean;
  /** It keeps rows from earlier runs, so what makes its query's rows unique does not make its own so. */
  readonly accumulates?: boolean;
  /** Its lineage says where the values come from, and not which columns the job filters or joins on. */
  readonly valuesOnly?: boolean;
}

export interface JobObservation {
  readonly type: "job";
  readonly job: QualifiedName;
  readonly origin: Origin;
  readonly environment?: string;
  readonly sql?: SqlText;
  /** Added to what `sql` gives for the same output. */
  readonly stated?: readonly StatedLineage[];
  /** What the source says `sql.target` depends on. One that the SQL does not read gets an OPAQUE edge. */
  readonly dependsOn?: readonly QualifiedName[];
  readonly traits?: OutputTraits;
  /** It names tables of other namespaces than its own through a BI tool's connection. */
  readonly borrowsNames?: boolean;
  /** Given when `sql` is absent or has parts left out. It changes when the code that was not read does. */
  readonly codeDigest?: string;
  /** Given when we rendered `sql` from a template. */
  readonly branches?: Branches;
  /** What decides its output's rows besides the SQL, such as an incremental model's key. */
  readonly settings?: Readonly<Record<string, string>>;
  readonly at?: Place;
}

/** Digests of a template's branches that a variable or the target chooses among. */
export interface Branches {
  /** Of the template and its macros, if it has such branches. */
  readonly code: string;
  readonly taken: readonly string[];
  readonly skipped: readonly string[];
  /** For a skipped branch of a macro, the branch that wrote SQL in its place. */
  readonly takenInstead?: Readonly<Record<string, string>>;
  /** Those of the template that a dbt manifest holds, whose compiled SQL shows no branches. */
  readonly former?: Branches;
}

/** These names are one dataset. The first is the one to show. */
export interface AliasObservation {
  readonly type: "alias";
  readonly names: readonly NameAsGiven[];
}

/** Stewardship for every dataset that a glob matches. Later rules outrank earlier ones. */
export interface RuleObservation extends Stewardship {
  readonly type: "rule";
  readonly match: string;
  readonly namespace?: string;
  readonly privacy?: PrivacyRule;
  readonly term?: TermRule;
  readonly source?: SourcePromise;
  readonly accepts?: Acceptance;
  readonly at?: Place;
}

/** Blind spots that a project has looked at and lives with. One is accepted if it fits every list that is given. */
export interface Acceptance {
  readonly codes?: readonly string[];
  readonly files?: readonly string[];
  readonly datasets?: readonly string[];
  readonly reason: string;
}

export interface OwnerObservation {
  readonly type: "owner";
  readonly owner: string;
  /** By channel: `email`, `slack`, ... */
  readonly contacts: Readonly<Record<string, string>>;
}

/** Something in a source that could not be read. */
export interface GapObservation {
  readonly type: "gap";
  readonly gap: Gap;
}

/** What one source says about one job or dataset. Plain JSON, so that it can be stored as it is. */
export type Observation =
  | DatasetObservation
  | JobObservation
  | AliasObservation
  | RuleObservation
  | OwnerObservation
  | GapObservation
  | ProjectReview;

/** A file or manifest. It owns what it said: a rescan replaces that, and only that. */
export interface SourceDocument {
  /**
   * Its identity, with forward slashes: `shop:models/a.sql` in a named project, `./models/a.sql` in the
   * store's own project, `github.com/acme/shop:models/a.sql` in another repository, and otherwise its absolute path.
   */
  readonly path: string;
  /** With the dialect after a colon, where there is one: `sql:postgres`, `dbt:snowflake`, `config`. */
  readonly format: string;
  /** Changes whenever `read` could give something else, so an unchanged document need not be read. */
  readonly fingerprint: string;
  read(): Promise<readonly Observation[]>;
  /** Given for a file that bears on no other document, so that a check can read its earlier version alone. */
  readonly standalone?: StandaloneFile;
  /** What can be had after `read` has thrown this. Nothing, if the scan should stop. */
  salvage?(error: KnockonError): Promise<Salvage | undefined>;
  /** If it made datasets before and now says nothing, the store keeps those, and this is stored beside them. */
  readonly ifEmptied?: StandIn;
}

export interface StandIn {
  readonly format: string;
  readonly gap: Gap;
}

export interface StandaloneFile {
  /** Absolute. */
  readonly path: string;
  /** The document as it is with these bytes. Nothing, if it would then bear on others. */
  withBytes(bytes: Uint8Array): SourceDocument | undefined;
}

export interface Salvage {
  readonly faults: readonly { readonly problem: string; readonly fix?: string; readonly at: Place }[];
  /** What the document's other files say. */
  readonly rest: readonly Observation[];
}
