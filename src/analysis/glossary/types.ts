import type { DatasetKind, Tier } from "../../model/dataset.js";
import type { Gap, Place, Ref } from "../../model/lineage.js";
import type { Effect } from "../impact/types.js";

/** A column that holds a term or, with a `null` column, a whole dataset. */
export interface TermColumn extends Ref {
  /** `config` is knockon.yml. `source` is dbt, a contract or a BI tool. */
  readonly statedBy: "config" | "source";
  readonly at?: Place;
}

/** One way in which a metric is worked out, and the columns that have it. */
export interface Definition {
  readonly columns: Ref[];
  readonly inputs: Ref[];
  readonly expression?: string;
  readonly at?: Place;
}

export interface Term {
  readonly name: string;
  readonly kind: "term" | "metric";
  readonly description?: string;
  readonly synonyms: string[];
  readonly owners: string[];
  readonly columns: TermColumn[];
  /** Only for a metric that has more than one. */
  readonly definitions?: Definition[];
}

export interface Glossary {
  /** By name. */
  readonly terms: Term[];
  readonly gaps: Gap[];
}

/** A term that a change reaches. */
export interface AffectedTerm {
  readonly term: string;
  readonly kind: Term["kind"];
  readonly effect: Effect;
  readonly columns: Ref[];
  /** The affected reports, dashboards, models and the like that it goes into, most urgent first. Only for the first 25 terms. */
  readonly shownIn?: {
    readonly namespace: string;
    readonly dataset: string;
    readonly kind: DatasetKind;
    readonly tier: Tier;
  }[];
}
