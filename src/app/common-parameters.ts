import { DATASET_KINDS, TIERS } from "../model/dataset.js";
import type { Parameter, Parameters } from "./parameters.js";

export const text = (description: string): Parameter => ({ type: "text", description });
export const needed = (description: string): Parameter => ({ ...text(description), required: true });
export const asset = needed("a dataset or dataset.column, by any unique suffix");
export const place: Parameters = {
  namespace: text("the asset's namespace, as namespace::asset also gives it"),
  environment: text("only this environment"),
};
export const period: Parameters = {
  asOf: { type: "time", description: "as things stood at this time (ISO 8601, or a span ago such as 7d)" },
  since: { type: "time", description: "only what was seen at or after this time" },
};
export const view: Parameters = {
  ...period,
  confirmedOnly: { type: "flag", description: "only lineage that a successful run confirmed" },
};
export const paging: Parameters = {
  limit: { type: "count", description: "list at most this many" },
  offset: { type: "count", description: "skip this many" },
};
export const kind: Parameter = {
  type: "list",
  choices: DATASET_KINDS,
  description: "only these kinds of dataset",
};
export const filters: Parameters = {
  depth: { type: "count", description: "only datasets at most this many steps away" },
  tier: { type: "choice", choices: TIERS, description: "only this tier and those above it" },
  kind,
  certainty: { type: "choice", choices: ["exact", "possible"], description: "only what is this certain" },
};
