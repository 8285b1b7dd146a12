import type { QualifiedName } from "./dataset.js";
import type { Place } from "./lineage.js";

/**
 * Something in a project that can change data and that lineage does not show, such as a dbt model's config, a hook
 * that cannot be rendered, or a disabled model. A check compares it with the base's of the same `id`.
 */
export interface UnreadSetting {
  readonly id: string;
  /** Two of different states are not compared: a model that is switched off is reported as dropped. */
  readonly state?: string;
  readonly at: Place;
  /** Those that it may change. With none, the change is reported at its file. */
  readonly datasets: readonly QualifiedName[];
  /** The only columns of those that it may change. */
  readonly columns?: readonly string[];
  /** By what to say if it differs, as in "the setting bind changed". */
  readonly digests: Readonly<Record<string, string>>;
  /** What it may gain and must not lose, such as grants, each as what to say if it is lost. */
  readonly kept?: readonly string[];
  /** What to say if only one side has it, where that matters. */
  readonly whenAdded?: string;
  readonly whenRemoved?: string;
}

/** A reason why the tool that builds a project would refuse to run it. */
export interface Refusal {
  /** A whole sentence, with no line number in it. */
  readonly message: string;
  readonly at: Place;
  /** It stops one model, and dbt builds the rest. */
  readonly isOfOneModel?: boolean;
  /** What the project lacks, as `ProjectReview.defined` would list it. */
  readonly missing?: string;
  /** Given if the tool may yet find what is missing where we cannot look. It is a whole sentence. */
  readonly doubt?: string | undefined;
}

/** A model, or the branches of one, that a variable or the target switches off, and that another run may build. */
export interface SwitchedOffCode {
  /** As in "the model orders". */
  readonly title: string;
  readonly at: Place;
  readonly parents: readonly QualifiedName[];
  /** The words of its code, in lower case. */
  readonly words: readonly string[];
}

/** Something that `dbt build` runs: a model, a seed, a snapshot, a function or a test. */
export interface BuildNode {
  readonly id: string;
  /** As `ref` names it, with its version. */
  readonly name: string;
  /** What selects it after `--select`. */
  readonly selector: string;
  readonly dataset: QualifiedName;
  readonly at: Place;
  /** `test` for every kind of test. */
  readonly materialized: string;
  /** The ids of the nodes that it waits for. */
  readonly parents: readonly string[];
  /** Of its code and config, less comments, layout and what only describes it. */
  readonly digest: string;
  /** What an incremental model does when its query's columns are not its table's. */
  readonly onSchemaChange?: string;
  /** Its own `full_refresh`, which outranks the option. */
  readonly fullRefresh?: boolean;
  /** The names by which other projects may `ref` it. */
  readonly publicNames?: readonly string[];
  /** The models of other projects that it reads, each as `PROJECT.NAME`. */
  readonly foreignModels?: readonly string[];
  /** The tables whose columns its Jinja asks the warehouse for. */
  readonly listsColumnsOf?: readonly string[];
  /** The columns in which a snapshot keeps its history. dbt never adds one to a table that lacks it. */
  readonly historyColumns?: readonly string[];
  /** It is a view that the database drops when dbt rebuilds something that it reads. */
  readonly isBound?: boolean;
}

/** What a check needs to know about a dbt project besides its lineage. A scan does not make one. */
export interface ProjectReview {
  readonly type: "review";
  readonly project: string;
  /** Where its dbt_project.yml is, as places name folders. Empty for the folder that they start from. */
  readonly folder: string;
  readonly nodes: readonly BuildNode[];
  readonly settings: readonly UnreadSetting[];
  readonly refusals: readonly Refusal[];
  /** The models, sources, macros and docs that its code can name. */
  readonly defined: readonly string[];
  readonly switchedOff: readonly SwitchedOffCode[];
}
