import type { Tier } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord, DerivationRecord, Link } from "../../model/graph.js";
import { append, unique } from "../../model/knowledge/collections.js";
import type { MeasureName } from "../../model/measures.js";
import type { Context } from "../context.js";
import type { HealthFinding } from "./types.js";

/** A dataset with the rules applied, and all that makes it. */
export interface Holding extends DatasetRecord {
  readonly tier: Tier;
  readonly owners: readonly string[];
  readonly domain: string;
  readonly writers: readonly DerivationRecord[];
  readonly links: readonly Link[];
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

export function loadEstate({ graph, stewards }: Context): Estate {
  const records = graph.allDatasets().filter(({ kind }) => kind !== "test");
  const ids = records.map(({ id }) => id);
  const known = new Set(ids);
  const inputsOf = (id: DatasetId): DatasetId[] =>
    unique(graph.writers(id).flatMap(({ inputs }) => inputs)).filter(
      (each) => each !== id && known.has(each),
    );
  const outputs = new Map<DatasetId, DatasetId[]>();
  for (const id of ids) for (const input of inputsOf(id)) append(outputs, input, id);
  return new Map(
    records.map((record) => {
      const ruled = stewards.apply(record);
      const { id, tier = "informational", owners = [] } = ruled;
      const links = graph.nodes(id).flatMap((node) => graph.linksInto(node.id));
      const around = {
        writers: graph.writers(id),
        links,
        inputs: inputsOf(id),
        outputs: outputs.get(id) ?? [],
      };
      return [id, { ...ruled, tier, owners, domain: domainOf(ruled), ...around }];
    }),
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
