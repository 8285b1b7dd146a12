import { resolveAsset } from "../../analysis/asset/resolve.js";
import { exportGraph } from "../../analysis/export.js";
import type { QualifiedName } from "../../model/dataset.js";
import { uniqueBy } from "../../model/knowledge/collections.js";
import { provTurtle } from "../../sources/prov/write.js";
import type { ExportOptions } from "../contract.js";
import { ask, type Project } from "../questions.js";
import { prunedRuns } from "../upkeep/blind-spot.js";
import type { Provenance } from "./operations.js";

const MOST_RUNS = 10_000;

export function exportProv(project: Project, options: ExportOptions): Promise<Provenance> {
  return (options.asset === undefined ? ask : ask)(project, options, async (context) => {
    const around =
      options.asset === undefined ? undefined : await resolveAsset(context, options.asset, options);
    const graph = exportGraph(context, around?.dataset);
    const keyOf = ({ namespace, name }: QualifiedName): string => JSON.stringify([namespace, name]);
    const names = uniqueBy(
      graph.edges.flatMap(({ jobs }) => jobs),
      keyOf,
    );
    const wanted = new Set(names.map(keyOf));
    const { items, total } = await context.history.runs({ limit: MOST_RUNS });
    const gaps = [...graph.gaps, ...(await prunedRuns(context.history))];
    if (total > items.length) {
      gaps.push({
        code: "runs-left-out",
        message: `Only the latest ${items.length} of ${total} runs were considered.`,
        fix: "Export earlier ones with --as-of.",
      });
    }
    const runs = around ? items.filter(({ job }) => wanted.has(keyOf(job))) : items;
    return {
      turtle: provTurtle({ ...graph, jobs: await context.history.jobsNamed(names), runs, gaps }),
      gaps,
    };
  });
}
