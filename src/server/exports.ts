/** The routes whose JSON is written while the graph is read. Each gives just what its operation would return. */
import type { ExportOptions, OperationName } from "../app/contract.js";
import { writeEvents, writeGraph } from "../app/export.js";
import { writeProv } from "../app/privacy/prov.js";
import type { Project } from "../app/questions.js";
import { jsonEnd, jsonReport, jsonStart } from "../report/json.js";
import type { Write } from "./streaming.js";

type Export = (project: Project, options: ExportOptions, write: Write) => Promise<void>;

export const EXPORTS: Readonly<Record<"export" | "exportEvents" | "exportProv", Export>> = {
  async export(project, options, write) {
    const rest = await writeGraph(project, options, (graph) => write(jsonStart(graph, "")));
    await write(jsonEnd(rest, ""));
  },
  exportEvents: (project, options, write) =>
    writeEvents(project, options, (events) => write(jsonReport(events, ""))),
  async exportProv(project, options, write) {
    let opening = '{"turtle":"';
    function* escaped(pieces: Iterable<string>): Generator<string> {
      for (const piece of pieces) {
        yield opening + JSON.stringify(piece).slice(1, -1);
        opening = "";
      }
    }
    const rest = await writeProv(project, options, (pieces) => write(escaped(pieces)));
    await write(['"', ...jsonEnd(rest, "")]);
  },
};

export function isExport(name: OperationName): name is keyof typeof EXPORTS {
  return name in EXPORTS;
}
