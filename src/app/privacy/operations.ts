import type { AssetOptions } from "../../analysis/asset/resolve.js";
import type { Erasure, ErasureSummary, Privacy, PrivacyFilters } from "../../analysis/privacy/types.js";
import type { Paging } from "../../analysis/types.js";
import type { Page } from "../../model/history.js";
import type { Gap } from "../../model/lineage.js";
import {
  ERASURE_OUTCOMES,
  type ErasureEvidence,
  EXPOSURES,
  LABEL_DECISIONS,
  type LabelDecision,
} from "../../model/privacy.js";
import { needed, paging, place, text, view } from "../common-parameters.js";
import type { Call, ExportOptions, ViewOptions } from "../contract.js";
import type { Operation } from "../operation.js";

export interface PrivacyOptions extends ViewOptions, AssetOptions, PrivacyFilters {}

export interface LabelOptions
  extends AssetOptions,
    Pick<LabelDecision, "decision" | "by" | "reason" | "downstream"> {
  /** When an exception runs out. */
  readonly until?: string | Date;
}

export interface OpenErasureOptions extends AssetOptions {
  /** The ticket of the request. It is stored, so it must not name the person. */
  readonly reference: string;
}

export type ErasureReport = Pick<ErasureEvidence, "item" | "outcome" | "evidence" | "by">;

export interface Provenance {
  /** W3C PROV-O. */
  readonly turtle: string;
  readonly gaps: Gap[];
}

export interface PrivacyInputs {
  exportProv: ExportOptions;
  privacy: PrivacyOptions & { readonly asset?: string };
  label: LabelOptions & { readonly asset: string };
  openErasure: OpenErasureOptions & { readonly asset: string };
  erasure: { readonly reference: string };
  erasures: Paging;
  recordErasure: ErasureReport & { readonly reference: string };
}

export interface PrivacyResults {
  exportProv: Provenance;
  privacy: Privacy;
  label: LabelDecision;
  openErasure: Erasure;
  erasure: Erasure;
  erasures: Page<ErasureSummary>;
  recordErasure: Erasure;
}

const reference = needed("the ticket of the request, which must not name the person");

export const PRIVACY_OPERATIONS: Readonly<Record<keyof PrivacyInputs, Operation>> = {
  exportProv: {
    method: "GET",
    path: "/export/prov",
    summary: "The graph and its runs as W3C PROV-O, in Turtle",
    parameters: {
      asset: text("only this dataset, and all upstream and downstream of it"),
      ...place,
      ...view,
    },
  },
  privacy: {
    method: "GET",
    path: "/privacy",
    summary: "Where sensitive data went, and how much of it survives",
    parameters: {
      asset: text(
        "a dataset, or a column whether or not it is classified; by default, all that is sensitive",
      ),
      exposure: { type: "list", choices: EXPOSURES, description: "only these copies" },
      classification: text("only sources with this label"),
      declaredOnly: { type: "flag", description: "leave out what only a column's name suggests" },
      ...place,
      ...paging,
      ...view,
    },
  },
  label: {
    method: "POST",
    path: "/label",
    summary: "Confirm a column's inferred or suggested labels, or record an exception",
    parameters: {
      asset: needed("the column, as dataset.column"),
      decision: {
        type: "choice",
        choices: LABEL_DECISIONS,
        description: "what its owner decided",
        required: true,
      },
      by: needed("who decided"),
      reason: needed("why"),
      until: { type: "time", description: "the date on which an exception runs out" },
      downstream: { type: "flag", description: "an exception also covers the copies made from this one" },
      ...place,
    },
  },
  openErasure: {
    method: "POST",
    path: "/erasure",
    summary: "Open an erasure request, and give its checklist",
    parameters: {
      asset: needed("a column that identifies the person, or a whole dataset"),
      reference,
      ...place,
    },
  },
  erasure: {
    method: "GET",
    path: "/erasure",
    summary: "The checklist of an erasure request, with its evidence",
    parameters: { reference },
  },
  erasures: {
    method: "GET",
    path: "/erasures",
    summary: "Erasure requests, newest first",
    parameters: paging,
  },
  recordErasure: {
    method: "POST",
    path: "/erasure/evidence",
    summary: "Record what was done about one item of an erasure request",
    parameters: {
      reference,
      item: needed("the item's id, or a unique suffix of it"),
      outcome: {
        type: "choice",
        choices: ERASURE_OUTCOMES,
        description: "what became of it",
        required: true,
      },
      evidence: needed("what shows it, such as a query id or a link"),
      by: needed("who reports it"),
    },
  },
};

export interface PrivacyMethods {
  /** The graph and its runs as W3C PROV-O. */
  exportProv(options?: ExportOptions): Promise<Provenance>;
  /** Where sensitive data went. A column that is named is traced even if nothing classifies it. */
  privacy(asset?: string, options?: PrivacyOptions): Promise<Privacy>;
  /** Confirms a column's inferred or suggested labels, records an exception, or withdraws either. */
  label(asset: string, options: LabelOptions): Promise<LabelDecision>;
  /** Opening the same request again changes nothing. */
  openErasure(asset: string, options: OpenErasureOptions): Promise<Erasure>;
  erasure(reference: string): Promise<Erasure>;
  erasures(options?: Paging): Promise<Page<ErasureSummary>>;
  recordErasure(reference: string, report: ErasureReport): Promise<Erasure>;
}

export function privacyMethods(call: Call): PrivacyMethods {
  return {
    exportProv: (rest = {}) => call("exportProv", rest),
    privacy: (asset, rest) => call("privacy", { ...rest, asset }),
    label: (asset, rest) => call("label", { ...rest, asset }),
    openErasure: (asset, rest) => call("openErasure", { ...rest, asset }),
    erasure: (reference) => call("erasure", { reference }),
    erasures: (rest = {}) => call("erasures", rest),
    recordErasure: (reference, rest) => call("recordErasure", { ...rest, reference }),
  };
}
