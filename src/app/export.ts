/** Exports are handed to their writer while the snapshot is open, so that no more than a dataset is held at a time. */
import { resolveAsset } from "../analysis/asset/resolve.js";
import { type Graph, type GraphStream, streamGraph } from "../analysis/export.js";
import type { Gap } from "../model/lineage.js";
import type { ExportOptions, ViewOptions } from "./contract.js";
import { ask, type Project } from "./questions.js";

export type { GraphStream };

/** The gaps are known only once the graph has been written. */
export function writeGraph(
  project: Project,
  options: ExportOptions,
  write: (graph: GraphStream) => Promise<void> | void,
): Promise<{ gaps: Gap[] }> {
  return ask(project, options, async (context) => {
    const around =
      options.asset === undefined ? undefined : await resolveAsset(context, options.asset, options);
    const { findGaps, ...graph } = streamGraph(context, around?.dataset);
    await write(graph);
    return { gaps: findGaps() };
  });
}

export async function collectGraph(project: Project, options: ExportOptions): Promise<Graph> {
  let graph: Omit<Graph, "gaps"> = { datasets: [], edges: [] };
  const { gaps } = await writeGraph(project, options, ({ datasets, edges }) => {
    graph = { datasets: [...datasets], edges: [...edges] };
  });
  return { ...graph, gaps };
}

export async function writeEvents<Result>(
  project: Project,
  options: ViewOptions,
  write: (events: Iterable<object>) => Promise<Result> | Result,
): Promise<Result> {
  const { graphToEvents } = await import("../sources/openlineage/write.js");
  return ask(project, options, ({ graph, stewards }) =>
    write(graphToEvents(graph, (record) => stewards.apply(record))),
  );
}
