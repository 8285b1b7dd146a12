import { join } from "node:path";
import { type Document, LineCounter, type ScalarTag } from "yaml";
import { KnockonError } from "../../../model/errors.js";
import { unique } from "../../../model/knowledge/collections.js";
import { kindAt, reasonOf, SourceFile } from "../../files/file.js";
import { entriesOf, isObject, type JsonObject, listOf, objectOf, present, textOf } from "../../files/json.js";
import { explainYamlError, isPastLimit, parseYamlDocument } from "../../files/yaml.js";
import { indentCutValue } from "./indentation.js";

/** dbt's YAML reader takes these words for true and false, as YAML 1.2 does not. */
const YES_AND_NO: ScalarTag = {
  tag: "tag:yaml.org,2002:bool",
  default: true,
  test: /^([Yy]es|YES|[Oo]n|ON|[Nn]o|NO|[Oo]ff|OFF)$/,
  resolve: (word) => /^(yes|on)$/i.test(word),
};

/** PyYAML takes a `#` straight after a closing quote or bracket for a comment, as our parser does after this error. */
const TIGHT_COMMENT = /^Comments must be separated/;

export class InvalidYaml extends Error {
  constructor(
    readonly reason: string,
    readonly line: number,
    readonly column: number,
    private readonly document: Document,
  ) {
    super(`${reason} at line ${line}, column ${column}`);
  }

  /** What the parser made of the file, as it goes on after an error. */
  readRest(): unknown {
    if (this.document.errors.some(isPastLimit)) return {};
    try {
      return JSON.parse(JSON.stringify(this.document.toJS() ?? {}));
    } catch {
      return {};
    }
  }
}

export function parseYaml(written: string, name = "The YAML"): unknown {
  let firstError: Error | undefined;
  for (let text = written, last = ""; text !== last; [last, text] = [text, indentCutValue(text)]) {
    const lineCounter = new LineCounter();
    const options = { lineCounter, merge: true, uniqueKeys: false, customTags: [YES_AND_NO] };
    const document = parseYamlDocument(text, name, options);
    const error = document.errors.find(({ message }) => !TIGHT_COMMENT.test(message));
    if (!error) return JSON.parse(JSON.stringify(document.toJS() ?? {}));
    const { line, col } = lineCounter.linePos(error.pos[0]);
    if (isPastLimit(error))
      throw new KnockonError(
        "bad-dbt-project",
        `${name}:${line}: ${error.message}.`,
        explainYamlError(error)[1],
      );
    firstError ??= new InvalidYaml(error.message, line, col, document);
  }
  if (firstError) throw firstError;
  return {};
}

export function readYaml(file: SourceFile): JsonObject {
  const text = file.text();
  try {
    return objectOf(parseYaml(text, file.path));
  } catch (cause) {
    if (cause instanceof KnockonError) throw cause;
    const problem = `${file.path} is not valid YAML: ${reasonOf(cause)}.`;
    throw new KnockonError("bad-dbt-project", problem, "Correct it: dbt cannot read it either.", { cause });
  }
}

/** The names that teams give to the target that builds production, the likeliest first. */
const PRODUCTION_NAMES = [
  /^prod(uction)?$/i,
  /^(prd|live)$/i,
  /^(?!.*(non|pre))(.*[-_])?(prod(uction)?|prd)([-_].*)?$/i,
];

export function isProduction(target: unknown): boolean {
  return PRODUCTION_NAMES.some((pattern) => pattern.test(String(target)));
}

/**
 * The chosen or the production output of the project's profile, or else the one that dbt would use. A change is judged by what it
 * does to production, and a profile's default is nearly always a developer's. Only the project's own profiles.yml is
 * read.
 */
export function profileIn(
  folder: string,
  project: JsonObject,
  target: string | undefined,
  filledIn: (value: unknown) => unknown,
): JsonObject {
  const path = join(folder, "profiles.yml");
  if (kindAt(path) !== "file") return {};
  const profile = objectOf(readYaml(new SourceFile(path))[String(filledIn(project.profile))]);
  const outputs = entriesOf(profile.outputs);
  const usual = outputs.find(([key]) => key === filledIn(profile.target)) ?? outputs[0];
  const production = PRODUCTION_NAMES.flatMap((pattern) => outputs.filter(([key]) => pattern.test(key)))[0];
  // A profile that is checked in often lacks production's output, and its others still tell the adapter.
  const [name, output] = outputs.find(([key]) => key === target) ?? production ?? usual ?? [];
  const text = (...keys: string[]): string | undefined =>
    keys.map((key) => textOf(filledIn(output?.[key]))).find(Boolean);
  const file =
    text("type") === "duckdb" ? (text("path") ?? "memory").replace(/^.*[/:](?=.)|\.\w+$|:/g, "") : undefined;
  // Nothing else is taken, so a template can never print a password.
  return present({
    name,
    type: text("type"),
    database: text("database", "dbname", "project", "catalog") ?? file,
    schema: text("schema", "dataset") ?? (file && "main"),
    project: textOf(project.name),
    targets: outputs.map(([key]) => key),
    adapters: unique(outputs.map(([, each]) => textOf(filledIn(each.type)))),
  });
}

/** Settings whose value is a mapping, so that without a `+` they could be taken for folders. */
const MAPPINGS = new Set(
  "meta grants docs contract persist_docs quoting column_types partition_by labels freshness pre-hook post-hook pre_hook post_hook snapshot_meta_column_names latest_version_pointer".split(
    " ",
  ),
);

/** The layers of a section of dbt_project.yml that apply to a node, outermost first. */
export function layersAlong(section: unknown, path: readonly string[]): JsonObject[] {
  const layers: JsonObject[] = [];
  let level = objectOf(section);
  for (const step of [...path, ""]) {
    const own = Object.entries(level).filter(
      ([key, value]) => key.startsWith("+") || !isObject(value) || MAPPINGS.has(key),
    );
    layers.push(Object.fromEntries(own.map(([key, value]) => [key.replace(/^\+\s*/, ""), value])));
    level = objectOf(Object.hasOwn(level, step) ? level[step] : undefined);
  }
  return layers;
}

/** Later layers replace earlier ones, but tags and hooks add up, and a few mappings merge. */
export function mergeConfigs(layers: readonly JsonObject[]): JsonObject {
  const merged = new Map<string, unknown>();
  for (const [given, value] of layers.flatMap(Object.entries)) {
    const key = given.replace(/^(pre|post)_hook$/, "$1-hook");
    if (value === undefined) continue;
    if (/^(tags|pre-hook|post-hook)$/.test(key))
      merged.set(key, [...listOf(merged.get(key)), ...listOf(value)]);
    else if (/^(meta|quoting|column_types|contract|latest_version_pointer)$/.test(key))
      merged.set(key, { ...objectOf(merged.get(key)), ...objectOf(value) });
    else merged.set(key, /^(enabled|full_refresh)$/.test(key) ? asFlag(value) : value);
  }
  return Object.fromEntries(merged);
}

/** dbt reads YAML 1.1, in which `no` is false. */
function asFlag(value: unknown): unknown {
  return typeof value === "string" && !/\{[{%]/.test(value) ? !/^(false|no|off)$/i.test(value.trim()) : value;
}
