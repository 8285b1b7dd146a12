import { createHash } from "node:crypto";
import { join, posix } from "node:path";
import type { QualifiedName } from "../../model/dataset.js";
import type { Derivation, Gap, Place } from "../../model/lineage.js";
import type { Branches, SqlText } from "../../model/observation.js";
import { type DialectName, PLATFORMS } from "../../model/platform.js";
import { kindAt, SourceFile } from "../files/file.js";
import { entriesOf, type JsonObject, objectOf, present, textOf, textsOf } from "../files/json.js";
import { foldName, type NamePart, partsOf, quoteName } from "./relation.js";
import { type Reference, Referents } from "./render/references.js";

export interface ProjectSetting {
  readonly dialect: DialectName;
  readonly namespace: string;
  readonly environment?: string;
  /** The target's, for a project that has no manifest to show them. */
  readonly defaultDatabase?: string;
  readonly defaultSchema?: string;
  /** The output of the profile to render for, and variables that outrank the project's, as dbt's options give them. */
  readonly target?: string;
  readonly vars?: JsonObject;
  /** Neither a manifest, a profile nor the user gave the dialect. */
  readonly isDialectGuessed?: boolean;
  /** The folder of each `local:` package, by name, from the project's. */
  readonly packageFolders?: ReadonlyMap<string, string>;
  /** The ids of the models of the package that this project lies in and tests, where that is read by itself. */
  readonly enclosingModels?: readonly string[] | undefined;
  /** Where the project's files are, if they are here. */
  readonly folder?: string;
  /** What goes before their paths in places. */
  readonly shownFolder: string;
}

/** What we made of a node's Jinja, where dbt has not compiled it. */
export interface Rendering {
  readonly sql?: string;
  /** The SQL's parts, where it joins several renderings of the one file. */
  readonly parts?: readonly string[];
  readonly gaps: readonly Gap[];
  /** The project's variables that it read, and the tables whose columns it listed. */
  readonly variables: readonly string[];
  readonly listed: readonly string[];
  /** The SQL that its Jinja runs while it is rendered. */
  readonly queries?: readonly string[];
  /** Its first build selects from its own table, and does not ask whether that exists. */
  readonly needsOwnTable?: boolean;
  /** Given when some of the Jinja could not be rendered. */
  readonly codeDigest?: string;
  readonly branches?: Branches | undefined;
  /** What only the branches that were not taken would read, and their words that are no column of any parent. */
  readonly unrun?: Pick<Derivation, "edges" | "reads"> & { readonly unmatched: readonly string[] };
  /** The models of other projects that it reads, by their ids there, with the tables that stand for them here. */
  readonly foreign?: ReadonlyMap<string, QualifiedName>;
  /** Of what can change its data and leave the same SQL, by what it is. */
  readonly digests?: Readonly<Record<string, string>>;
  /** The arguments of its calls of `config`, and why parts of it could not be rendered. */
  readonly configs?: readonly JsonObject[];
  readonly failures?: readonly string[];
}

/** A pre-hook, a post-hook, or the code of an operation. */
export interface RenderedHook {
  /** What follows the node's id in the name of its job. */
  readonly suffix: string;
  readonly template: string;
  /** Given if it writes or reads a table, or defines a routine. */
  readonly sql?: string;
  /** Why it is not known what it does. */
  readonly failure?: string;
  /** Of all that it may do besides `sql`. */
  readonly digest?: string;
  /** The grants that it makes. */
  readonly grants: readonly string[];
}

/** Anything in a manifest that has a unique id. */
export interface DbtNode {
  readonly id: string;
  /** `model`, `source`, `test`, `metric`, ... */
  readonly type: string;
  readonly name: string;
  readonly config: JsonObject;
  readonly json: JsonObject;
  rendering?: Rendering;
  hooks?: readonly RenderedHook[];
  /** The names, in lower case, of all nodes and tables that its code and hooks asked for. */
  consulted?: Set<string>;
  /** About compiled SQL that was taken from an earlier manifest. */
  readonly doubts?: readonly Gap[];
}

const SECTIONS = [
  "nodes",
  "sources",
  "exposures",
  "metrics",
  "semantic_models",
  "saved_queries",
  "functions",
  "unit_tests",
];
const RELATION_TYPES = new Set(["model", "seed", "snapshot", "source"]);
/** Adapters that leave names unquoted unless told otherwise. */
export const UNQUOTED_BY_DEFAULT: readonly DialectName[] = ["snowflake", "oracle"];

export function nodeFrom(id: string, json: JsonObject): DbtNode {
  const type = textOf(json.resource_type) ?? id.slice(0, id.indexOf("."));
  const name = textOf(json.name) ?? id.slice(id.lastIndexOf(".") + 1);
  return { id, type, name, config: objectOf(json.config), json };
}

export function isRelation(node: DbtNode): boolean {
  return RELATION_TYPES.has(node.type);
}

export function compiledSql({ json, rendering }: DbtNode): string | undefined {
  const code = rendering?.sql ?? textOf(json.compiled_code) ?? textOf(json.compiled_sql);
  return json.language === "python" || !code?.trim() ? undefined : code;
}

export function rawCode({ json }: DbtNode): string {
  return textOf(json.raw_code) ?? textOf(json.raw_sql) ?? "";
}

/** A generic test's code only calls a macro, and its arguments say enough. */
export function isUncompiled(node: DbtNode): boolean {
  const { language, test_metadata: generic } = node.json;
  const isTemplate = /^(model|snapshot|analysis|test)$/.test(node.type) && language !== "python" && !generic;
  return isTemplate && rawCode(node) !== "" && compiledSql(node) === undefined;
}

/** A parsed manifest, and the names and places of what is in it. */
export class DbtProject {
  readonly nodes = new Map<string, DbtNode>();
  readonly name: string;
  /** Of its jobs, and of the datasets that exist only in dbt. */
  readonly ownNamespace: string;
  /** How the project's own models are named: the connection's database, and dbt's quoting. */
  readonly #modelParts: readonly NamePart[];
  readonly #relations = new Map<DbtNode, QualifiedName>();
  readonly #takenNames = new Map<string, number>();
  readonly #nameLines = new Map<string, Map<string, number[]>>();
  #referents: Referents | undefined;
  #firstWithHook: Map<string, DbtNode> | undefined;
  readonly #texts = new Map<string, string | undefined>();

  constructor(
    readonly manifest: JsonObject,
    readonly setting: ProjectSetting,
  ) {
    for (const [id, json] of SECTIONS.flatMap((section) => entriesOf(this.manifest[section]))) {
      if (objectOf(json.config).enabled !== false) this.nodes.set(id, nodeFrom(id, json));
    }
    const all = [...this.nodes.values()];
    this.name = projectName(objectOf(this.manifest.metadata), all);
    this.ownNamespace = `dbt://${this.name}`;
    this.#modelParts = commonestParts(all);
    for (const node of all.filter(
      (other) => isRelation(other) || other.type === "exposure" || other.type === "metric",
    )) {
      const names = [node.name, node.json.alias, node.json.identifier].map(
        (name) => textOf(name)?.toLowerCase() ?? "",
      );
      for (const name of new Set(names)) this.#takenNames.set(name, (this.#takenNames.get(name) ?? 0) + 1);
    }
  }

  parentsOf(node: DbtNode): DbtNode[] {
    const listed = objectOf(node.json.depends_on).nodes ?? objectOf(this.manifest.parent_map)[node.id];
    return [...new Set(textsOf(listed))].flatMap((id) => this.nodes.get(id) ?? []);
  }

  /** Whether the package is the project itself or one of its `local:` packages, and not an installed one. */
  isOwnPackage(name: unknown): boolean {
    return name === this.name || !!this.setting.packageFolders?.has(String(name));
  }

  /** The enabled node that a `ref` or `source` in the code of `from` means. */
  nodeMeantBy(reference: Reference, from: Pick<DbtNode, "json">): DbtNode | undefined {
    this.#referents ??= new Referents(
      [...this.nodes].map(([id, { json }]) => [id, json]),
      this.name,
    );
    return this.nodes.get(this.#referents.idOf(reference, from.json) ?? "");
  }

  /** The id of the model that a `ref` means in the package around this project. */
  enclosingModelMeantBy({ kind, names }: Reference): string | undefined {
    if (kind !== "ref") return undefined;
    return this.setting.enclosingModels?.find((id) => id.endsWith(`.${names.join(".")}`));
  }

  firstWithHook(template: string): DbtNode | undefined {
    this.#firstWithHook ??= new Map(
      [...this.nodes.values()]
        .reverse()
        .flatMap((node) => (node.hooks ?? []).map((hook) => [hook.template, node] as const)),
    );
    return this.#firstWithHook.get(template);
  }

  jobOf(node: DbtNode, suffix = ""): QualifiedName {
    return { namespace: this.ownNamespace, name: node.id + suffix };
  }

  datasetOf(node: DbtNode): QualifiedName {
    if (!isRelation(node)) {
      // With a colon and no dot before it, such a name is never mistaken for the model of the same name.
      const isFree =
        /^(exposure|metric)$/.test(node.type) && this.#takenNames.get(node.name.toLowerCase()) === 1;
      const name = node.name.replaceAll(".", "_");
      return { namespace: this.ownNamespace, name: isFree ? name : `${node.type}:${name}` };
    }
    const dataset = this.#relations.get(node) ?? this.relationNamed(this.#partsOf(node.json));
    this.#relations.set(node, dataset);
    return dataset;
  }

  /** The table that has this `relation_name`, or this `database`, `schema` and `alias`. */
  relationFor(json: JsonObject): QualifiedName {
    return this.relationNamed(this.#partsOf(json));
  }

  relationNamed(parts: readonly NamePart[]): QualifiedName {
    const { dialect, namespace } = this.setting;
    const database = parts.length === 2 ? this.#databasePart() : [];
    return { namespace, name: foldName([...database, ...parts], dialect) };
  }

  /** How SQL would name the node's table. */
  sqlNameOf(node: DbtNode): string {
    const write = ({ text, quoted }: NamePart): string =>
      quoted ? quoteName(text, this.setting.dialect) : text;
    return this.#partsOf(node.json).map(write).join(".");
  }

  /** Whether rendered SQL has the node's table after FROM or JOIN, as `ref` and `this` write it. */
  isReadBy(sql: string, node: DbtNode): boolean {
    const name = this.sqlNameOf(node);
    if (!sql.includes(name)) return false;
    const pattern = new RegExp(`\\b(from|join)\\s*${name.replace(/\W/g, "\\$&")}(?!\\w)`, "i");
    return pattern.test(sql.replace(/--.*|\/\*[\s\S]*?\*\/|'[^']*'/g, " "));
  }

  sqlOf(text: string, file: string): SqlText {
    const { dialect, namespace } = this.setting;
    const defaultDatabase = foldName(this.#databasePart(), dialect) || undefined;
    return { text, dialect, namespace, file, ...present({ defaultDatabase }) };
  }

  /** From the project's folder: the file that defines the node, or another file of the node's package. */
  fileOf(node: DbtNode, path = textOf(node.json.original_file_path) ?? node.id): string {
    const owner = textOf(node.json.package_name) ?? this.name;
    const file = path.replaceAll("\\", "/").replace(/^\.\//, "");
    if (owner === this.name || file.startsWith("dbt_packages/")) return file;
    return `${this.setting.packageFolders?.get(owner) ?? `dbt_packages/${owner}`}/${file}`;
  }

  shown(file: string): string {
    return file.startsWith("/") ? file : posix.normalize(this.setting.shownFolder + file);
  }

  /** The text of one of the project's files, if it is here. */
  textOf(file: string, part: "whole" | "head" = "whole"): string | undefined {
    const local = [...(this.setting.packageFolders?.values() ?? [])].find((each) =>
      file.startsWith(`${each}/`),
    );
    const leadsOut = file.slice(local?.length).split("/").includes("..");
    if (this.setting.folder === undefined || leadsOut) return undefined;
    if (!this.#texts.has(file)) {
      const source = new SourceFile(join(this.setting.folder, file));
      const isHere = kindAt(source.path) === "file";
      this.#texts.set(file, isHere ? (part === "head" ? source.head() : source.text()) : undefined);
    }
    return this.#texts.get(file);
  }

  /** In the node's file, the first line that has the word. */
  placeOfWord(node: DbtNode, word: string): Place {
    const place = this.placeOf(node);
    const lines = (this.textOf(this.fileOf(node)) ?? rawCode(node)).toLowerCase().split("\n");
    const pattern = new RegExp(`(?<!\\w)${word.toLowerCase().replace(/\W/g, "\\$&")}(?!\\w)`);
    const index = lines.findIndex((line, at) => at >= place.line - 1 && pattern.test(line));
    return index < 0 ? place : { ...place, line: index + 1 };
  }

  /** In a YAML file that is here, the line of the last of `names`, each found after the one before it. */
  placeOf(node: DbtNode, names: readonly unknown[] = [node.json.source_name, node.name]): Place {
    const file = this.fileOf(node);
    const lines =
      this.#nameLines.get(file) ?? nameLinesOf((/\.ya?ml$/.test(file) && this.textOf(file)) || "");
    this.#nameLines.set(file, lines);
    let line = 0;
    for (const name of textsOf(names)) line = lines.get(name)?.find((later) => later > line) ?? line;
    return { file: this.shown(file), line: line || 1, column: 1 };
  }

  #databasePart(): NamePart[] {
    const hasDatabases = PLATFORMS[this.setting.dialect].nameParts === 3;
    return hasDatabases && this.#modelParts.length === 3 ? this.#modelParts.slice(0, 1) : [];
  }

  #partsOf(json: JsonObject): NamePart[] {
    const written = partsOf(textOf(json.relation_name) ?? "");
    if (written) return written;
    const quoting = { ...objectOf(objectOf(json.config).quoting), ...objectOf(json.quoting) };
    const texts = [
      json.database,
      json.schema ?? json.schema_name,
      json.alias ?? json.identifier ?? json.name,
    ];
    const parts = ["database", "schema", "identifier"].flatMap((key, index) => {
      const text = textOf(texts[index]);
      const usual =
        this.#modelParts.at(index - 3)?.quoted ?? !UNQUOTED_BY_DEFAULT.includes(this.setting.dialect);
      const stated = quoting[key];
      return text ? [{ text, quoted: typeof stated === "boolean" ? stated : usual }] : [];
    });
    return parts.slice(-(this.#modelParts.length || PLATFORMS[this.setting.dialect].nameParts));
  }
}

/** The lines of a YAML text on which each `name:` is given. */
function nameLinesOf(yaml: string): Map<string, number[]> {
  const lines = new Map<string, number[]>();
  for (const [index, text] of yaml.split("\n").entries()) {
    const name = /\bname:\s*["']?([^"'\s,}]+)/.exec(text)?.[1];
    if (name) lines.set(name, [...(lines.get(name) ?? []), index + 1]);
  }
  return lines;
}

function projectName(metadata: JsonObject, nodes: readonly DbtNode[]): string {
  const stated = textOf(metadata.project_name);
  if (stated) return stated;
  // Before dbt 1.6 there is only the name's MD5.
  const packages = [...new Set(nodes.flatMap(({ json }) => textOf(json.package_name) ?? []))];
  const root = packages.find((name) => createHash("md5").update(name).digest("hex") === metadata.project_id);
  return root ?? packages[0] ?? "project";
}

/** The relation of a model in the database that most models are in. */
function commonestParts(nodes: readonly DbtNode[]): NamePart[] {
  const byDatabase = new Map<unknown, { relation: string; count: number }>();
  for (const { type, json } of nodes) {
    const relation = textOf(json.relation_name);
    if (type !== "model" || !relation) continue;
    byDatabase.set(json.database, { relation, count: (byDatabase.get(json.database)?.count ?? 0) + 1 });
  }
  const [commonest] = [...byDatabase.values()].sort((a, b) => b.count - a.count);
  return partsOf(commonest?.relation ?? "") ?? [];
}
