import type { QualifiedName } from "../../model/dataset.js";
import { KnockonError } from "../../model/errors.js";
import type { DatasetRecord } from "../../model/graph.js";
import type { JobRecord } from "../../model/history.js";
import { notFound } from "../errors.js";
import type { Catalog } from "./catalog.js";

export type Node = { readonly job: JobRecord } | { readonly dataset: DatasetRecord; readonly field?: string };

const NODE_ID = /^(dataset|datasetField|job):(.*:.*?)(?:#[0-9a-f-]{36})?$/s;
const MOST_COLONS = 16;

export function nodeId(type: "dataset" | "job", { namespace, name }: QualifiedName): string {
  return `${type}:${namespace}:${name}`;
}

export function fieldId({ namespace, name }: QualifiedName, field: string | null): string {
  return `datasetField:${namespace}:${name}:${field}`;
}

/** Namespaces and names both hold colons, so each way to cut the id is tried against what is stored. */
export async function findNode(catalog: Catalog, id: string): Promise<Node> {
  if (id.startsWith("run:"))
    return { job: await catalog.job((await catalog.run(id.slice("run:".length))).job) };
  const [, type, rest = ""] = NODE_ID.exec(id) ?? [];
  if (!type) {
    const fix =
      "Use dataset:NAMESPACE:NAME, job:NAMESPACE:NAME, run:ID or datasetField:NAMESPACE:NAME:FIELD.";
    throw new KnockonError("bad-option", `"${id}" is not a nodeId.`, fix);
  }
  for (const [namespace, tail] of cutsOf(rest)) {
    if (type === "job") {
      const job = await catalog.findJob({ namespace, name: tail });
      if (job) return { job };
      continue;
    }
    for (const [name, field] of type === "dataset" ? [[tail, undefined] as const] : cutsOf(tail)) {
      const dataset = catalog.findDataset({ namespace, name });
      if (dataset) return { dataset, field };
    }
  }
  throw notFound(`node "${id}"`);
}

function cutsOf(text: string): (readonly [string, string])[] {
  const colons = [...text.matchAll(/:/g)].slice(0, MOST_COLONS);
  return colons.map(({ index }) => [text.slice(0, index), text.slice(index + 1)]);
}
