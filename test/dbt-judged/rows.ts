import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { open } from "../../src/index.js";
import { edited, type Files } from "../gate/edits.js";
import { digestFiles, OUTCOMES, type Outcome } from "./project.js";
import { incremental, microbatch } from "./projects/incremental.js";
import { indirect } from "./projects/indirect.js";
import { macros } from "./projects/macros.js";
import { parsing } from "./projects/parsing.js";
import { queries } from "./projects/queries.js";
import { semantics, tests } from "./projects/tests.js";

const PROJECTS = [queries, parsing, tests, macros, incremental, microbatch, semantics, indirect];

/** Every edit, with dbt's outcome if one is recorded for these very files. */
export function readRows() {
  const lines = existsSync(OUTCOMES) ? readFileSync(OUTCOMES, "utf8").split("\n").filter(Boolean) : [];
  const recorded = new Map<string, Outcome>(
    lines.map((line) => JSON.parse(line)).map((each) => [each.digest, each]),
  );
  return PROJECTS.flatMap((project) =>
    project.edits.map(([name, edits, excuse]) => {
      const head = edited(project.files, edits);
      const digest = digestFiles(project, head);
      return { id: `${project.name}: ${name}`, project, head, digest, excuse, outcome: recorded.get(digest) };
    }),
  );
}

/** By their files, so that a project's base is written once for all of its edits. */
const folders = new Map<Files, string>();

function writeFolder(files: Files): string {
  if (folders.has(files)) return folders.get(files);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "knockon-test-")));
  folders.set(files, folder);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

/** One empty store serves every check. */
let opened: ReturnType<typeof open> | undefined;

export async function cleanUp() {
  await (await opened)?.close();
  opened = undefined;
  for (const folder of folders.values()) rmSync(folder, { recursive: true });
  folders.clear();
}

/** Gives nothing if the check stops, as dbt does, at YAML that it cannot read. */
export async function checkRow({ project, head }) {
  opened ??= open({ cwd: writeFolder({}), db: ":memory:" });
  try {
    return await (await opened).check({ base: writeFolder(project.files), path: writeFolder(head) });
  } catch (error) {
    if (error.code !== "bad-dbt-project") throw error;
  }
}
