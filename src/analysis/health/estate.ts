import { someEdgeInto } from "../../graph/edges.js";
import type { LineageGraph } from "../../graph/graph.js";
import { CERTAIN } from "../../graph/layout.js";
import type { Tier } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord, DerivationRecord, Link } from "../../model/graph.js";
import { unique, uniqueBy } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { MeasureName } from "../../model/measures.js";
import { forEachGivingWay } from "../../model/pace.js";
import type { Context } from "../context.js";
import { isInferred } from "../trust/review.js";
import type { HealthFinding } from "./types.js";

/** A dataset with the rules applied, and all that makes it. */
export interface Holding extends DatasetRecord {
  readonly tier: Tier;
  readonly owners: readonly string[];
  readonly domain: string;
  readonly writers: readonly DerivationRecord[];
  /** The links into it that are inferred or come from `*`. Of those that are alike, only the first is kept. */
  readonly doubtfulLinks: readonly Link[];
  /** Other datasets only. */
  readonly inputs: readonly DatasetId[];
  readonly outputs: readonly DatasetId[];
}

/** Every dataset but the tests. */
export type Estate = ReadonlyMap<DatasetId, Holding>;

/** What one dataset, or the graph as a whole, adds to one measure. */
export interface Mark {
  readonly measure: MeasureName;
  readonly asset?: Holding | undefined;
  /** The amount of a count, the seconds of a time, or the good part of a share. */
  readonly part: number;
  /** For a share. */
  readonly whole?: number;
  readonly finding?: Pick<HealthFinding, "message" | "fix" | "at" | "edge">;
}

export async function loadEstate({ graph, stewards }: Context): Promise<Estate> {
  const records = graph.allDatasets().filter(({ kind }) => kind !== "test");
  const outputs = new Map(records.map(({ id }): [DatasetId, DatasetId[]] => [id, []]));
  const estate = new Map<DatasetId, Holding>();
  await forEachGivingWay(records, (record) => {
    const ruled = stewards.apply(record);
    const { id, tier = "informational", owners = [] } = ruled;
    const writers = graph.writers(id);
    const inputs = unique(writers.flatMap((job) => job.inputs)).filter(
      (input) => input !== id && outputs.has(input),
    );
    for (const input of inputs) outputs.get(input)?.push(id);
    const doubtfulLinks = doubtfulLinksInto(graph, id);
    const around = { writers, doubtfulLinks, inputs, outputs: outputs.get(id) ?? [] };
    estate.set(id, Object.assign({}, ruled, { tier, owners, domain: domainOf(ruled) }, around));
  });
  return estate;
}

/** Most datasets have none, and the integers tell that without making a link. */
function doubtfulLinksInto(graph: LineageGraph, dataset: DatasetId): Link[] {
  const { nodes } = graph.adjacency;
  if (
    !someEdgeInto(
      graph,
      dataset,
      (from, _, flags) => !(flags & CERTAIN) || nodes.columnOf(from) === ANY_COLUMN,
    )
  )
    return [];
  return uniqueBy(
    graph.readLinksInto(dataset).filter((link) => isInferred(link) || link.from.column === ANY_COLUMN),
    ({ from, to, certainty, subtype, inert }) =>
      `${from.dataset} ${to.id} ${certainty} ${subtype === "OPAQUE"} ${inert}`,
  );
}

function domainOf({ tags = [], meta, name, namespace }: DatasetRecord): string {
  const tagged = tags.flatMap((tag) => /^domain[=:](.+)/i.exec(tag)?.[1] ?? []).at(-1);
  const schema = /[/:]/.test(name) ? undefined : name.split(".").at(-2);
  return tagged ?? (typeof meta?.domain === "string" ? meta.domain : undefined) ?? schema ?? namespace;
}

export function found(
  measure: MeasureName,
  asset: Holding | undefined,
  message: string,
  fix: string,
  at = asset?.at,
): Mark {
  return { measure, asset, part: 1, finding: { message, fix, at } };
}

export function listed(names: readonly string[], most = 4): string {
  return names.length <= most + 1
    ? names.join(", ")
    : `${names.slice(0, most).join(", ")} and ${names.length - most} more`;
}
