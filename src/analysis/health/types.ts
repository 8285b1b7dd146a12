import type { Tier } from "../../model/dataset.js";
import type { Gap, Place, Ref } from "../../model/lineage.js";
import type { MeasureName, MeasureUnit } from "../../model/measures.js";
import type { EdgeReview } from "../../model/trust.js";

export interface Measure {
  readonly name: MeasureName;
  readonly title: string;
  /** A share is from 0 to 1, and more is better. Of a count or of seconds, less is better. */
  readonly unit: MeasureUnit;
  /** `null`: there is nothing to measure it on. */
  readonly value: number | null;
  /** What a share counts, before any weighting by tier. */
  readonly part?: number;
  readonly whole?: number;
  /** The least share, or the most of anything else, that passes. */
  readonly threshold?: number;
  readonly failed?: boolean;
}

export interface HealthFinding {
  readonly measure: MeasureName;
  readonly message: string;
  readonly fix: string;
  readonly namespace?: string;
  readonly dataset?: string;
  readonly tier?: Tier;
  readonly owners: string[];
  readonly domain?: string;
  /** The inferred edge to review. */
  readonly edge?: { readonly from: Ref; readonly to: Ref };
  readonly at?: Place;
}

/** The measures that concern datasets, over those of one owner or domain. */
export interface HealthGroup {
  /** `null` gathers the datasets that have no owner. */
  readonly name: string | null;
  readonly assets: number;
  readonly findings: number;
  readonly measures: Measure[];
}

export interface Health {
  /** No threshold is missed. */
  readonly passed: boolean;
  readonly assets: number;
  /** The first is the share of critical assets with complete column lineage to source. */
  readonly measures: Measure[];
  readonly byOwner: HealthGroup[];
  readonly byDomain: HealthGroup[];
  /** In the order of the measures, and then the most important first. */
  readonly findings: HealthFinding[];
  /** On every page. */
  readonly totalFindings: number;
  readonly gaps: Gap[];
}

export interface ReviewStanding extends EdgeReview {
  /** `contradicted`: it was rejected, but the edge has become certain. `gone`: there is no such inferred edge now. */
  readonly standing: "applies" | "contradicted" | "gone";
}

export interface Reviews {
  /** Newest first. */
  readonly reviews: ReviewStanding[];
}
