import type { AssetOptions } from "../../analysis/asset/resolve.js";
import type { Glossary } from "../../analysis/glossary/types.js";
import type { Health, Reviews } from "../../analysis/health/types.js";
import type { Paging } from "../../analysis/types.js";
import { MEASURE_NAMES, type MeasureName } from "../../model/measures.js";
import { type CheckRecord, EDGE_DECISIONS, type EdgeReview } from "../../model/trust.js";
import { needed, paging, period, text } from "../common-parameters.js";
import type { Call, ViewOptions } from "../contract.js";
import type { Operation } from "../operation.js";

export interface HealthOptions extends Pick<ViewOptions, "asOf" | "since">, Paging {
  /** Only this owner's datasets. */
  readonly owner?: string;
  readonly domain?: string;
  readonly environment?: string;
  /** List only the findings of these measures. */
  readonly measure?: readonly MeasureName[];
  /** Thresholds such as `critical-lineage=100%,orphans=0`. They outrank those of knockon.yml. */
  readonly require?: string;
}

export interface ReviewOptions extends Pick<AssetOptions, "environment"> {
  readonly decision: EdgeReview["decision"];
  /** An owner of either end. */
  readonly owner: string;
  /** A rejection needs one. */
  readonly reason?: string;
}

export interface GlossaryOptions extends Pick<ViewOptions, "asOf" | "since"> {
  /** Only the term with this name or synonym. */
  readonly term?: string;
}

export interface CheckRecordRequest extends Omit<CheckRecord, "at"> {}

export interface HealthInputs {
  health: HealthOptions;
  review: ReviewOptions & { readonly from: string; readonly to: string };
  reviews: Record<string, never>;
  recordCheck: CheckRecordRequest;
  glossary: GlossaryOptions;
}

export interface HealthResults {
  health: Health;
  review: EdgeReview;
  reviews: Reviews;
  recordCheck: CheckRecord;
  glossary: Glossary;
}

export const HEALTH_OPERATIONS: Readonly<Record<keyof HealthInputs, Operation>> = {
  health: {
    method: "GET",
    path: "/health",
    summary: "How far to trust the graph, and what to mend first",
    parameters: {
      owner: text("only this owner's datasets"),
      domain: text("only this domain's datasets"),
      environment: text("only this environment"),
      measure: { type: "list", choices: MEASURE_NAMES, description: "list only the findings of these" },
      require: text("thresholds to meet, such as critical-lineage=100%,orphans=0"),
      ...paging,
      ...period,
    },
  },
  review: {
    method: "POST",
    path: "/reviews",
    summary: "Confirm or reject an inferred edge",
    parameters: {
      from: needed("the dataset or column that is read"),
      to: needed("the dataset or column that is made from it"),
      decision: { type: "choice", choices: EDGE_DECISIONS, description: "the decision", required: true },
      owner: needed("an owner of either end"),
      reason: text("why, which a rejection must say"),
      environment: text("the datasets' environment"),
    },
  },
  reviews: {
    method: "GET",
    path: "/reviews",
    summary: "The edges that owners confirmed or rejected",
    parameters: {},
  },
  recordCheck: {
    method: "POST",
    path: "/checks",
    summary: "Keep a record of a check, to count what is caught before merge",
    body: "CheckRecordRequest",
  },
  glossary: {
    method: "GET",
    path: "/glossary",
    summary: "Business terms and metrics, and the columns that hold them",
    parameters: { term: text("only the term with this name or synonym"), ...period },
  },
};

export interface HealthMethods {
  /** Grades the graph. `passed` is false when a threshold is missed. */
  health(options?: HealthOptions): Promise<Health>;
  /** Records an owner's decision on an inferred edge. No rescan undoes it. */
  review(from: string, to: string, options: ReviewOptions): Promise<EdgeReview>;
  reviews(): Promise<Reviews>;
  glossary(options?: GlossaryOptions): Promise<Glossary>;
}

/** `clientFolder` is given for a server, which cannot see the thresholds in the knockon.yml of a CI job. */
export function healthMethods(call: Call, clientFolder?: string): HealthMethods {
  return {
    async health(options = {}) {
      if (clientFolder === undefined) return call("health", options);
      const { loadStewardship } = await import("../../sources/config/load.js");
      const own = (await loadStewardship(clientFolder))?.thresholds ?? [];
      return call("health", {
        ...options,
        require: [...own, options.require ?? []].flat().join(",") || undefined,
      });
    },
    review: (from, to, options) => call("review", { ...options, from, to }),
    reviews: () => call("reviews", {}),
    glossary: (options = {}) => call("glossary", options),
  };
}
