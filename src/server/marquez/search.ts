import type { QualifiedName } from "../../model/dataset.js";
import { piecesMatcher } from "../../model/linear-pattern.js";
import type { Catalog } from "./catalog.js";
import { nodeId } from "./node-id.js";
import { idOf } from "./shapes.js";

export interface SearchQuery {
  readonly q?: string;
  readonly filter?: string;
  readonly sort?: string;
  readonly namespace?: string;
  readonly before?: string;
  readonly after?: string;
  readonly limit: number;
}

export const ALL = { limit: Number.MAX_SAFE_INTEGER };

export async function searchNames(
  { context: { graph, history } }: Catalog,
  query: SearchQuery,
): Promise<object> {
  const { q = "", filter, sort, namespace, before, after, limit } = query;
  // Marquez looks for it as a pattern of SQL's LIKE, in any letter case.
  const isLike = piecesMatcher(`%${q}%`.split("%"), "i", "_");
  const matches = (item: QualifiedName): boolean =>
    (namespace ?? item.namespace) === item.namespace && isLike(item.name);
  const datasets = filter === "job" ? [] : graph.allDatasets().filter(matches);
  const times = await history.describedAt(datasets.map(({ id }) => id));
  const jobs = filter === "dataset" ? [] : (await history.jobs({ namespace, ...ALL })).items.filter(matches);
  const result = (
    type: "dataset" | "job",
    item: QualifiedName,
    updatedAt = "",
  ): QualifiedName & { updatedAt: string } => ({
    ...{ type: type.toUpperCase(), nodeId: nodeId(type, item) },
    ...idOf(item),
    updatedAt,
  });
  const results = [
    ...datasets.map((dataset, index) => result("dataset", dataset, times[index]?.updatedAt)),
    ...jobs.map((job) => result("job", job, job.updatedAt)),
  ]
    .filter(({ updatedAt }) => (!before || updatedAt < before) && (!after || updatedAt >= after))
    .sort(
      (a, b) =>
        (sort?.startsWith("update") && b.updatedAt.localeCompare(a.updatedAt, "en")) ||
        a.name.localeCompare(b.name, "en"),
    );
  return { totalCount: results.length, results: results.slice(0, limit) };
}
