import type { LineageLimits } from "../../analysis/explore/lineage.js";
import type {
  Description,
  JobCode,
  Lineage,
  Overview,
  Series,
  WitnessedEdge,
} from "../../analysis/explore/types.js";
import { asset, needed, place, view } from "../common-parameters.js";
import type { ShowOptions, ViewOptions } from "../contract.js";
import type { Operation } from "../operation.js";

type About = ShowOptions & { readonly asset: string };

export interface ExploreInputs {
  overview: ViewOptions;
  describe: About;
  lineage: About & LineageLimits;
  edges: About & { readonly from: string };
  code: About & { readonly line?: number };
  series: About;
}

export interface ExploreResults {
  overview: Overview;
  describe: Description;
  lineage: Lineage;
  edges: WitnessedEdge[];
  code: JobCode[];
  series: Series;
}

/** What the web app draws. */
export const EXPLORE_OPERATIONS: Readonly<Record<keyof ExploreInputs, Operation>> = {
  overview: {
    method: "GET",
    path: "/overview",
    summary: "The size of the graph, and the critical datasets with their state",
    parameters: view,
  },
  describe: {
    method: "GET",
    path: "/describe",
    summary: "The dataset that an asset names, with its owners and the names of its columns",
    parameters: { asset, ...place, ...view },
  },
  lineage: {
    method: "GET",
    path: "/lineage",
    summary: "The datasets on both sides of an asset, nearest first; for a column, the edges on its path",
    parameters: {
      asset,
      limit: { type: "count", description: "at most this many datasets on each side (150 by default)" },
      depth: { type: "count", description: "only datasets at most this many steps away" },
      direct: { type: "flag", description: "for a column, follow only values" },
      ...place,
      ...view,
    },
  },
  edges: {
    method: "GET",
    path: "/edges",
    summary: "The edges from one dataset into another, each with its job, origins and sightings",
    parameters: { asset, from: needed("the dataset that they leave"), ...place, ...view },
  },
  code: {
    method: "GET",
    path: "/code",
    summary: "The SQL of the jobs that write a dataset",
    parameters: {
      asset,
      line: { type: "count", description: "of a script of over 2,000 lines, the part around this line" },
      ...place,
      ...view,
    },
  },
  series: {
    method: "GET",
    path: "/series",
    summary: "A dataset's row counts and test results over time",
    parameters: { asset, ...place, ...view },
  },
};
