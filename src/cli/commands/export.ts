import type { ExportOptions } from "../../app/contract.js";
import type { GraphStream } from "../../app/export.js";
import { OPERATIONS } from "../../app/operations.js";
import { checkInput } from "../../app/parameters.js";
import type { Project } from "../../app/questions.js";
import { KnockonError } from "../../model/errors.js";
import type { Gap } from "../../model/lineage.js";
import { graphCsv } from "../../report/csv.js";
import { graphDot, graphMermaid } from "../../report/diagram.js";
import { jsonEnd, jsonLines, jsonReport, jsonStart } from "../../report/json.js";
import { count } from "../../report/words.js";
import { type Globals, withKnockon } from "../connect.js";
import { print, warn } from "../output.js";
import { refuseTwoFormats } from "./questions.js";

export async function exportGraph(
  [asset]: string[],
  { format = "json", columns = false, ...given }: ExportOptions & { format?: string; columns?: boolean },
  globals: Globals,
): Promise<void> {
  const options = { ...given, asset };
  if (format === "openlineage") return exportEvents(options, globals);
  if (format === "prov") return warnOfGaps((await printProv(options, globals)).gaps);
  refuseTwoFormats(globals, format);
  const rest = await printGraph(options, globals, (graph) => {
    if (format === "json") return jsonStart(graph);
    return format === "csv" ? graphCsv(graph) : (format === "dot" ? graphDot : graphMermaid)(graph, columns);
  });
  return format === "json" ? print(jsonEnd(rest)) : warnOfGaps(rest.gaps);
}

async function printGraph(
  options: ExportOptions,
  globals: Globals,
  format: (graph: GraphStream) => Iterable<string>,
): Promise<{ gaps: Gap[] }> {
  if (globals.server !== undefined) {
    const { gaps, ...graph } = await withKnockon(globals, (knockon) => knockon.export(options));
    await print(format(graph));
    return { gaps };
  }
  const { writeGraph } = await import("../../app/export.js");
  const { withUnscannedEdits } = await import("../../app/unscanned.js");
  const input: ExportOptions = checkInput(OPERATIONS.export.parameters ?? {}, options);
  return withProject(globals, (project) =>
    withUnscannedEdits(project, input, () => writeGraph(project, input, (graph) => print(format(graph)))),
  );
}

async function printProv(options: ExportOptions, globals: Globals): Promise<{ gaps: Gap[] }> {
  if (globals.server !== undefined || globals.json) {
    const prov = await withKnockon(globals, (knockon) => knockon.exportProv(options));
    await print(globals.json ? jsonReport(prov) : [prov.turtle]);
    return prov;
  }
  const { writeProv } = await import("../../app/privacy/prov.js");
  const input = checkInput(OPERATIONS.exportProv.parameters ?? {}, options);
  return withProject(globals, (project) => writeProv(project, input, print));
}

async function exportEvents({ asset, ...options }: ExportOptions, globals: Globals): Promise<void> {
  if (asset !== undefined)
    throw new KnockonError(
      "bad-option",
      "OpenLineage is exported for the whole graph.",
      "Leave out the asset.",
    );
  const write = (events: Iterable<object>): Promise<void> =>
    print(globals.json ? jsonReport(events) : jsonLines(events));
  if (globals.server !== undefined)
    return write(await withKnockon(globals, (knockon) => knockon.exportEvents(options)));
  const { writeEvents } = await import("../../app/export.js");
  const input = checkInput(OPERATIONS.exportEvents.parameters ?? {}, options);
  return withProject(globals, (project) => writeEvents(project, input, write));
}

/** The library returns an export whole, so one that is printed as it is read opens the store by itself. */
async function withProject<T>({ db }: Globals, use: (project: Project) => Promise<T>): Promise<T> {
  const project = await (await import("../../app/project.js")).openProject({ db, create: false });
  return use(project).finally(() => project.store.close());
}

function warnOfGaps(gaps: readonly Gap[]): void {
  for (const { code, message, fix } of gaps) if (code === "unscanned-edits") warn(`${message} ${fix}`);
  if (gaps.length > 0) warn(`This graph has ${count(gaps.length, "blind spot")}, which --format json lists.`);
}
