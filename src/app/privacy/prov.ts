import { resolveAsset } from "../../analysis/asset/resolve.js";
import { streamGraph } from "../../analysis/export.js";
import type { QualifiedName } from "../../model/dataset.js";
import type { Gap } from "../../model/lineage.js";
import { ProvWriter } from "../../sources/prov/write.js";
import type { ExportOptions } from "../contract.js";
import { ask, type Project } from "../questions.js";
import { prunedRuns } from "../upkeep/blind-spot.js";
import type { Provenance } from "./operations.js";

const MOST_RUNS = 10_000;

export async function exportProv(project: Project, options: ExportOptions): Promise<Provenance> {
  let turtle = "";
  const { gaps } = await writeProv(project, options, (pieces) => {
    for (const piece of pieces) turtle += piece;
  });
  return { turtle, gaps };
}

/** Hands the Turtle to `write` as it is made. */
export function writeProv(
  project: Project,
  options: ExportOptions,
  write: (pieces: Iterable<string>) => Promise<void> | void,
): Promise<{ gaps: Gap[] }> {
  return ask(project, options, async (context) => {
    const around =
      options.asset === undefined ? undefined : await resolveAsset(context, options.asset, options);
    const { datasets, edges, findGaps } = streamGraph(context, around?.dataset);
    const writer = new ProvWriter();
    await write(writer.graph(datasets, edges));
    const keyOf = ({ namespace, name }: QualifiedName): string => JSON.stringify([namespace, name]);
    const wanted = new Set(writer.jobs.map(keyOf));
    const { items, total } = await context.history.runs({ limit: MOST_RUNS });
    const gaps = [...findGaps(), ...(await prunedRuns(context.history))];
    if (total > items.length) {
      gaps.push({
        code: "runs-left-out",
        message: `Only the latest ${items.length} of ${total} runs were considered.`,
        fix: "Export earlier ones with --as-of.",
      });
    }
    const runs = around ? items.filter(({ job }) => wanted.has(keyOf(job))) : items;
    await write(writer.runs(await context.history.jobsNamed(writer.jobs), runs, gaps));
    return { gaps };
  });
}
