import { dirname } from "node:path";
import { stringify } from "yaml";
import { PROJECT_FILE } from "../dbt/layout.js";
import { pathWithin, type SourceFile } from "../files/file.js";
import type { Format } from "../format.js";
import { FORMATS } from "../formats.js";
import { Gatherer } from "../gather.js";
import { guessDialectOf } from "../sql/dialect.js";
import { sqlFormat } from "../sql/format.js";
import type { Notice } from "../types.js";
import { Workspace } from "../workspace.js";
import { configFormat } from "./format.js";

const EXAMPLES = `# Who owns what, and how much it matters: critical, important or informational.
# Later rules outrank earlier ones.
# assets:
#   - match: mart.*
#     owner: finance
#     tier: critical

# How to reach each owner.
# owners:
#   finance:
#     email: finance@example.com
#     slack: "#finance-data"

# Readers that no tool can see. Dropping a column that one lists breaks it.
# consumers:
#   - name: quarterly_report
#     kind: report
#     owner: finance
#     tier: critical
#     reads:
#       - dataset: mart.revenue
#         columns: [day, net_revenue]

# Names that are one dataset. The first is the one shown.
# aliases:
#   - [mart.revenue, legacy.revenue_daily]
`;

/** The dbt project that the file is in, or else the entry of the folder that holds it. */
function sourcePathOf(file: SourceFile, root: string, projects: readonly string[]): string {
  const project = projects.findLast((folder) => pathWithin(folder, file.path) !== undefined);
  if (project !== undefined) return pathWithin(root, project) || ".";
  const [first, ...deeper] = pathWithin(root, file.path)?.split("/") ?? [];
  return deeper.length > 0 && first ? first : ".";
}

/** Looks at a folder, and gives the text of a knockon.yml for it. Nothing is written. */
export async function draftConfig(folder: string): Promise<{ text: string; notices: Notice[] }> {
  const workspace = new Workspace({ cwd: folder });
  const root = workspace.cwd;
  const gatherer = new Gatherer(workspace, FORMATS);
  await gatherer.add(root);
  const files = [...gatherer.files.values()];
  const projects = files
    .filter(({ name }) => name === PROJECT_FILE)
    .map(({ path }) => dirname(path))
    .sort();

  const sources = new Map<string, Set<Format>>();
  const sqlFiles: SourceFile[] = [];
  for (const file of files) {
    const format = FORMATS.find((candidate) => candidate.recognises(file));
    if (!format || format === configFormat) continue;
    const path = sourcePathOf(file, root, projects);
    sources.set(path, (sources.get(path) ?? new Set()).add(format));
    if (format === sqlFormat) sqlFiles.push(file);
  }
  const everything = new Set([...sources.values()].flatMap((formats) => [...formats]));
  const listed = sources.has(".") || sources.size === 0 ? new Map([[".", everything]]) : sources;
  const entries = [...listed].map(([path, formats]) => {
    const holds = [...formats].map(({ title }) => title).join(", ") || "nothing that knockon reads, yet";
    return `  - path: ${stringify(path, { lineWidth: 0, blockQuote: false }).trim()} # ${holds}\n`;
  });

  const notices: Notice[] = [];
  const dialect = sqlFiles.length > 0 ? await guessDialectOf(sqlFiles) : undefined;
  if (dialect)
    notices.push({ code: "dialect-guessed", message: `The dialect, ${dialect}, is a guess: check it.` });
  if (sources.size === 0)
    notices.push({
      code: "nothing-to-scan",
      message: `Found nothing to read in ${root}: list your sources.`,
    });
  const sections = [
    "# knockon's settings for this project. `knockon scan` reads the sources below.\n",
    dialect
      ? `# Guessed from the SQL files.\ndialect: ${dialect}\n`
      : "# For SQL files. A dbt manifest names its own.\n# dialect: postgres\n",
    "# A source may also set: dialect, namespace, default_database, default_schema, environment, exclude,\n" +
      `# and select_defines_table (a bare SELECT defines the table that its file is named after).\nsources:\n${entries.sort().join("")}`,
    EXAMPLES,
  ];
  return { text: sections.join("\n"), notices };
}
