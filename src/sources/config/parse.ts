import { basename, dirname } from "node:path";
import { type Document, LineCounter } from "yaml";
import type { ZodType } from "zod";
import { appAddress } from "../../model/app-links.js";
import { KnockonError } from "../../model/errors.js";
import type { Place } from "../../model/lineage.js";
import { redactFields } from "../../redact/fields.js";
import { reasonOf, type SourceFile } from "../files/file.js";
import { isObject, present } from "../files/json.js";
import { explainYamlError, offsetOf, parseYamlDocument } from "../files/yaml.js";
import { notificationsOf } from "./notifications.js";
import { observationsOf } from "./observations.js";
import { type KeyPath, problemsOf } from "./problems.js";
import { type ConfigData, configSchema } from "./schema.js";
import { sourcesOf } from "./sources.js";
import type { Config } from "./types.js";

function dataOf(document: Document, fail: (offset: number, problem: string, fix: string) => never): unknown {
  const [error] = document.errors;
  if (error) fail(error.pos[0], ...explainYamlError(error));
  try {
    const data: unknown = document.toJS() ?? {};
    // A section whose entries are all commented out says nothing.
    return isObject(data)
      ? Object.fromEntries(Object.entries(data).filter(([, value]) => value !== null))
      : data;
  } catch (cause) {
    return fail(0, `its anchors cannot be expanded (${reasonOf(cause)}).`, "Write the values out.");
  }
}

/** Throws a KnockonError that gives the line of the first fault, and its fix. */
export function checkedYaml<Data>(
  file: SourceFile,
  schema: ZodType<Data>,
): { raw: unknown; data: Data; placeOf(path: KeyPath): Place } {
  const lineCounter = new LineCounter();
  const document = parseYamlDocument(file.text(), file.path, { lineCounter, merge: true });
  const fail = (offset: number, problem: string, fix: string): never => {
    throw new KnockonError("bad-config", `${file.path}:${lineCounter.linePos(offset).line}: ${problem}`, fix);
  };
  const placeOf = (path: KeyPath): Place => {
    const { line, col } = lineCounter.linePos(offsetOf(document, path));
    return { file: basename(file.path), line, column: col };
  };

  const raw = dataOf(document, fail);
  const checked = schema.safeParse(raw);
  if (!checked.success) {
    const problems = checked.error.issues.flatMap((issue) => problemsOf(issue, raw));
    // A misspelt key also shows as a missing one, and the spelling is what to mend.
    const first = problems.find(({ problem }) => problem.startsWith("unknown key")) ?? problems[0];
    return fail(
      offsetOf(document, first?.path ?? []),
      first?.problem ?? checked.error.message,
      first?.fix ?? "",
    );
  }
  return { raw, data: checked.data, placeOf };
}

export function parseConfig(file: SourceFile): Config {
  const { raw, placeOf } = checkedYaml(file, configSchema);
  // zod's copy would lack an owner called __proto__.
  const data = raw as ConfigData;
  const folder = dirname(file.path);
  const { max_affected: maxAffected, approvers = [], ...verdicts } = data.policy ?? {};
  return {
    path: file.path,
    folder,
    hash: file.hash(),
    ...present({ project: data.project, publicUrl: data.public_url && appAddress(data.public_url) }),
    ...sourcesOf(data, folder, placeOf),
    policy: { ...verdicts, maxAffected, approvers: [approvers].flat() },
    thresholds: Object.entries(data.health?.thresholds ?? {}).map(([name, limit]) => `${name}=${limit}`),
    notifications: notificationsOf(data.notifications),
    // Questions read owners and rules straight from the file, with no scan to clean them.
    observations: () => redactFields(observationsOf(data, placeOf)),
  };
}
