import { compareText } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import { unpackSummary } from "../packed-rows.js";
import { documentId } from "../write/documents.js";
import { DatasetIndex } from "./datasets.js";
import { exists } from "./describe.js";
import { distinctGaps } from "./notes.js";
import type { Snapshot } from "./snapshot.js";

export interface Contents {
  readonly jobs: number;
  readonly datasets: number;
  readonly edges: number;
  readonly gaps: Gap[];
}

export async function contentsOf(
  snapshot: Snapshot,
  paths: readonly string[],
  facts: readonly string[],
): Promise<Contents> {
  const summaries = [
    ...(await snapshot.ask<{ body: string }>(
      "select body from summaries where document_id in ?",
      paths.map(documentId),
    )),
    ...(await snapshot.ask<{ body: string }>("select body from summaries where fact_id in ?", facts)),
  ].map(({ body }) => unpackSummary(body));
  const index = new DatasetIndex(snapshot);
  await index.load(summaries.flatMap(({ names }) => names));
  const meanings = summaries.flatMap(({ names }) => names.flatMap((name) => index.meaningOf(name) ?? []));
  const gaps = [...summaries.flatMap((summary) => summary.gaps), ...meanings.flatMap(({ gap }) => gap ?? [])];
  return {
    jobs: summaries.reduce((count, { jobs }) => count + jobs, 0),
    datasets: [...new Set(meanings.flatMap(({ identity }) => identity ?? []))].filter(exists).length,
    edges: summaries.reduce((count, { edges }) => count + edges, 0),
    gaps: distinctGaps(gaps).sort(
      (a, b) =>
        compareText(a.at?.file ?? "", b.at?.file ?? "") ||
        (a.at?.line ?? 0) - (b.at?.line ?? 0) ||
        compareText(a.message, b.message),
    ),
  };
}
