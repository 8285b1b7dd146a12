import { dirname, join } from "node:path";
import type { Refusal } from "../../../model/project-review.js";
import { kindAt, SourceFile } from "../../files/file.js";
import { isObject, type JsonObject, listOf, objectOf, objectsOf, textOf, textsOf } from "../../files/json.js";
import { readYaml } from "../folder/settings.js";
import { PROJECT_FILE } from "../layout.js";
import { nodeFrom } from "../project.js";
import type { Reviewed } from "./reviewed.js";

// YAML and Markdown of a shape that dbt refuses.

const SECTIONS =
  "models seeds snapshots sources analyses exposures metrics semantic_models saved_queries groups unit_tests functions".split(
    " ",
  );
const EXPOSURE_TYPES = /^(dashboard|notebook|analysis|ml|application|.*\{.*)$/;
/** dbt renders these later, where macros can be called. */
const MAY_CALL_MACROS =
  /^((data_)?tests|config|(pre|post)[-_]hook|constraints|filter|where|overrides|loaded_at_query)$/;

/** The text of each description in an entry, and in its columns and tables. */
function descriptionsIn(entry: JsonObject): string[] {
  return Object.entries(entry).flatMap(([key, value]) => {
    if (key === "description") return textsOf(value);
    return MAY_CALL_MACROS.test(key) || key === "meta" ? [] : objectsOf(value).flatMap(descriptionsIn);
  });
}

/** Each fault of one entry of a section, as the end of a sentence about the entry. */
function describeFaults(section: string, entry: JsonObject, { environment }: Reviewed): string[] {
  const faults: string[] = [];
  const hasColumns = /^(models|seeds|snapshots)$/.test(section);
  for (const table of section === "sources" ? objectsOf(entry.tables) : hasColumns ? [entry] : []) {
    const columns = listOf(table.columns);
    if (columns.some((column) => !isObject(column) || column.name === undefined))
      faults.push("has a column with no name");
    if ([table, ...objectsOf(columns)].some((each) => each.tests && each.data_tests))
      faults.push("has both tests and data_tests");
  }
  if (section === "exposures") {
    const { name, email } = objectOf(entry.owner);
    if (!name && !email) faults.push("has no owner with a name or an email");
    if (!EXPOSURE_TYPES.test(String(entry.type)))
      faults.push("has a type other than dashboard, notebook, analysis, ml or application");
  }
  const versions = objectsOf(entry.versions).map(({ v }) => String(v));
  const latest = String(entry.latest_version ?? versions[0]);
  if (section === "models" && versions.length > 0 && !versions.includes(latest) && !latest.includes("{"))
    faults.push("has a latest_version that is none of its versions");
  for (const text of descriptionsIn(entry)) {
    const [, name = ""] = (!text.includes("{%") && /\{\{-?\s*(\w+)\s*\(/.exec(text)) || [];
    if (
      /^(ref|source)$/.test(name) ||
      (environment.macros.find([environment.name], name) && !/^(doc|var|env_var)$/.test(name))
    )
      faults.push(`calls ${name} in a description, where dbt has only doc, var and env_var`);
  }
  return faults;
}

/** A version of dbt that no release has reached is the only one that is sure not to be installed. */
const NEWEST_MAJOR_VERSION = 2;

function describeProjectFaults({
  packages: [root],
}: Reviewed): [word: string, message: string, doubt?: string][] {
  if (!root) return [];
  const faults: [string, string, string?][] = [];
  const required = textsOf(root.settings["require-dbt-version"]).join();
  if (Number(/>=?\s*(\d+)/.exec(required)?.[1]) > NEWEST_MAJOR_VERSION)
    faults.push(["require-dbt-version", `it requires dbt ${required}.`, "No such version is known."]);
  const path = join(dirname(root.projectFile.path), "profiles.yml");
  const profiles = kindAt(path) === "file" ? Object.keys(readYaml(new SourceFile(path))) : [];
  const profile = textOf(root.settings.profile);
  if (profile && !profile.includes("{") && profiles.length > 0 && !profiles.includes(profile))
    faults.push([
      "profile",
      `profiles.yml has no profile ${profile}.`,
      "It runs only with another profiles.yml.",
    ]);
  return faults;
}

export function invalidYaml(reviewed: Reviewed): Refusal[] {
  const { project, packages, propertiesFiles = [] } = reviewed;
  const fileNode = (path: string, owner = project.name) =>
    nodeFrom("file.", { original_file_path: path, package_name: owner });
  const ofProperties = propertiesFiles.flatMap(({ owner, path, json, fault }) =>
    (fault ? [] : SECTIONS).flatMap((section): Refusal[] => {
      const [given, file] = [json[section], fileNode(path, owner)];
      const refuse = (word: string, message: string): Refusal => ({
        message,
        at: project.placeOfWord(file, word),
      });
      if (!given || (isObject(given) && Object.keys(given).length === 0)) return [];
      if (!Array.isArray(given)) return [refuse(section, `${section} is not a list in ${path}.`)];
      return given.flatMap((entry: unknown) =>
        !isObject(entry) || entry.name === undefined
          ? refuse(section, `an entry of ${section} in ${path} has no name.`)
          : describeFaults(section, entry, reviewed).map((fault) =>
              refuse(String(entry.name), `${entry.name}, under ${section}, ${fault}.`),
            ),
      );
    }),
  );
  const ofSyntax = propertiesFiles.flatMap(({ owner, path, fault }): Refusal[] => {
    if (!fault) return [];
    const at = { ...project.placeOf(fileNode(path, owner)), line: fault.line, column: fault.column };
    return [{ message: `${path} is not valid YAML: ${fault.reason}.`, at }];
  });
  const ofDocs = (packages[0]?.docs ?? []).flatMap((file): Refusal[] => {
    const text = file.text().replace(/\{#[\s\S]*?#\}|\{%-?\s*raw\b[\s\S]*?endraw\s*-?%\}/g, "");
    const [, name] = /\{%-?\s*docs\s+(\w+)(?![\s\S]*\{%-?\s*enddocs\b)/.exec(text) ?? [];
    if (!name) return [];
    const path = file.path.slice(dirname(packages[0]?.projectFile.path ?? "").length + 1);
    return [
      { message: `the docs block ${name} is never closed.`, at: project.placeOfWord(fileNode(path), name) },
    ];
  });
  const ofProject = describeProjectFaults(reviewed).map(([word, message, doubt]) => ({
    message,
    doubt,
    at: project.placeOfWord(fileNode(PROJECT_FILE), word),
  }));
  return [...ofSyntax, ...ofProperties, ...ofDocs, ...ofProject];
}
