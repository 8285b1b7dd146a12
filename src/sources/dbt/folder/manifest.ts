import { append, ensure, groupBy } from "../../../model/knowledge/collections.js";
import {
  entriesOf,
  type JsonObject,
  listOf,
  objectOf,
  objectsOf,
  textOf,
  textsOf,
} from "../../files/json.js";
import { hooksIn } from "../hooks.js";
import { configCallsIn, pythonReferencesIn } from "../python.js";
import { Context } from "../render/context.js";
import type { Environment } from "../render/environment.js";
import type { RenderMemory } from "../render/memory.js";
import { type Reference, Referents, referencesIn } from "../render/references.js";
import { codeIn } from "./code.js";
import { filledIn, type Package } from "./environment.js";
import type { ProjectFile } from "./files.js";
import { semanticsOn } from "./model-semantics.js";
import type { Naming } from "./naming.js";
import {
  columnsByName,
  DECLARED_SECTIONS,
  declaredFields,
  metricsCreatedBy,
  testsOf,
  versionsOf,
  withFixtureFiles,
} from "./properties.js";
import { InvalidYaml, layersAlong, mergeConfigs, readYaml } from "./settings.js";

/** The key under which dbt_project.yml and the other YAML files describe each type of node. */
const KEYS = new Map([
  ["model", "models"],
  ["seed", "seeds"],
  ["snapshot", "snapshots"],
  ["analysis", "analyses"],
  ["function", "functions"],
  ["test", "data_tests"],
  ["unit_test", "unit_tests"],
  ["source", "sources"],
  ...[...DECLARED_SECTIONS].map(([section, type]) => [type, section] as const),
]);
const IN_NODES = /^(model|seed|snapshot|analysis|test|operation)\./;

interface Entry {
  readonly json: JsonObject;
  readonly references: readonly Reference[];
  /** A generic test's subject. */
  readonly attachedTo?: string;
}

/** A node as its files declare it. Unlike a manifest, a list of these has the disabled ones and the duplicates. */
export interface ParsedNode {
  readonly id: string;
  readonly json: JsonObject;
  /** Those that dbt is sure to meet while it parses, and so must find. */
  readonly references: readonly Reference[];
  /** Some of its Jinja could not be run, so dbt may meet more references than those. */
  readonly isUnsure?: boolean;
  /** Its entry in a YAML file, with the Jinja still in it. */
  readonly written?: JsonObject;
  /** The path of each YAML file that describes it. dbt allows one entry. */
  readonly describedIn?: readonly string[];
}

/** A YAML file of properties, as it is written. */
export interface PropertiesFile {
  readonly owner: string;
  readonly path: string;
  readonly json: JsonObject;
  /** Given if it is not valid YAML. `json` is then what could be made of it. */
  readonly fault?: InvalidYaml;
}

interface Declaration {
  readonly json: JsonObject;
  /** With the Jinja still in it. */
  readonly written: JsonObject;
  readonly file: ProjectFile;
}

export function isDisabled(node: JsonObject): boolean {
  return objectOf(node.config).enabled === false;
}

function unconditionalReferences(template: string): Reference[] {
  return /\{%|\sif\s/.test(template) ? [] : referencesIn(template);
}

/** Makes from a project's files the manifest that `dbt parse` would, as far as lineage needs it. */
export class ManifestBuilder {
  readonly parsed: ParsedNode[] = [];
  readonly propertiesFiles: PropertiesFile[] = [];
  readonly #entries = new Map<string, Entry>();
  readonly #sections = new Map<string, unknown>();

  constructor(
    private readonly environment: Environment,
    private readonly naming: Naming,
    /** A check goes on past invalid YAML, or the change that mends it could never pass. */
    private readonly isCompared: boolean,
    private readonly memory?: RenderMemory,
  ) {}

  addPackage({ name: owner, files, settings }: Package): void {
    const documents = files
      .filter(({ path }) => /\.ya?ml$/.test(path))
      .map((file) => ({ file, ...this.#readProperties(file) }));
    for (const { file, ...read } of documents) this.propertiesFiles.push({ owner, path: file.path, ...read });
    const declared = (key: string): Declaration[] =>
      documents.flatMap(({ file, json }) =>
        objectsOf(json[key]).map((written) => ({
          file,
          written,
          json: objectOf(filledIn(written, this.environment, owner)),
        })),
      );
    const properties = new Map<string, Declaration>();
    const describing = new Map<string, string[]>();
    for (const type of ["model", "seed", "snapshot", "analysis", "function"]) {
      for (const { file, written, json: given } of declared(KEYS.get(type) ?? "")) {
        for (const each of semanticsOn(given))
          this.#addDeclared(owner, each.type, { file, written: {}, json: each.json });
        append(describing, `${type}.${given.name}`, file.path);
        for (const json of versionsOf(given)) {
          properties.set(`${type}.${json.defined_in ?? json.name}`, { file, written, json });
          if (String(json.version) === String(json.latest_version))
            ensure(properties, `${type}.${json.name}`, () => ({ file, written, json }));
          if (type !== "snapshot" || !json.relation) continue;
          const code = {
            resource_type: type,
            name: json.name,
            original_file_path: file.path,
            raw_code: `select * from {{ ${json.relation} }}`,
          };
          this.#addCode(owner, code, file, { file, written, json });
        }
      }
    }
    for (const file of files)
      for (const code of codeIn(file)) {
        const key = `${code.resource_type}.${code.name}`;
        this.#addCode(owner, code, file, properties.get(key), describing.get(key));
      }
    for (const source of declared("sources")) this.#addSource(owner, source);
    for (const [section, type] of DECLARED_SECTIONS)
      for (const entry of declared(section)) this.#addDeclared(owner, type, entry);
    for (const { file, json } of declared("unit_tests")) {
      const references = referencesIn(
        `ref('${json.model}') ${objectsOf(json.given)
          .map(({ input }) => input)
          .join(" ")}`,
      );
      const config = this.#configOf(
        owner,
        "unit_test",
        [...file.folders, String(json.name)],
        [objectOf(json.config)],
      );
      const id = `unit_test.${owner}.${json.model}.${json.name}`;
      const test = { ...withFixtureFiles(json, files), config, original_file_path: file.path };
      this.#add(owner, "unit_test", test, { id, references });
    }
    for (const when of ["on-run-start", "on-run-end"]) {
      for (const [index, code] of textsOf(settings[when]).entries()) {
        const json = {
          name: `${owner}-${when}-${index}`,
          raw_code: code,
          original_file_path: "dbt_project.yml",
        };
        this.#add(owner, "operation", json, {
          references: referencesIn(code),
          sure: unconditionalReferences(code),
        });
      }
    }
  }

  #readProperties({ file }: ProjectFile): Pick<PropertiesFile, "json" | "fault"> {
    try {
      return { json: this.memory?.readYaml(file.text(), () => readYaml(file)) ?? readYaml(file) };
    } catch (error) {
      const fault = error instanceof Error && error.cause;
      if (!this.isCompared || !(fault instanceof InvalidYaml)) throw error;
      return { json: objectOf(fault.readRest()), fault };
    }
  }

  /** `carried` are the nodes of packages that are not installed, from an earlier manifest. */
  finish(carried: readonly [string, JsonObject][]): JsonObject {
    const own = [...this.#entries].map(([id, { json }]) => [id, json] as const);
    const referents = new Referents([...own, ...carried], this.environment.name);
    const sections: Record<string, Record<string, JsonObject>> = { nodes: {}, sources: {} };
    const put = (id: string, json: JsonObject): void => {
      const key = IN_NODES.test(id) ? "nodes" : (KEYS.get(id.slice(0, id.indexOf("."))) ?? "functions");
      sections[key] ??= {};
      sections[key][id] = json;
    };
    for (const [id, json] of carried) put(id, json);
    const linked = new Map<string, JsonObject>();
    for (const [id, { json, references, attachedTo }] of this.#entries) {
      const found = references.map((reference) => referents.idOf(reference, json));
      // dbt leaves out a generic test of something that is gone.
      if (attachedTo && found.includes(undefined)) continue;
      const parents = textsOf([...found, attachedTo]).filter((parent) => parent !== id);
      linked.set(id, { ...json, attached_node: attachedTo, depends_on: { nodes: [...new Set(parents)] } });
    }
    const names = this.naming.keptApart(linked);
    for (const [id, json] of linked) put(id, names.has(id) ? { ...json, ...names.get(id) } : json);
    const disabled = groupBy(
      this.parsed.filter(({ json }) => isDisabled(json)),
      ({ id }) => id,
    );
    return {
      metadata: { project_name: this.environment.name },
      ...sections,
      disabled: Object.fromEntries([...disabled].map(([id, nodes]) => [id, nodes.map(({ json }) => json)])),
    };
  }

  /** `references` are all that may be its parents, and `sure` those that dbt must find. False if it is disabled. */
  #add(
    owner: string,
    type: string,
    given: JsonObject,
    {
      id = `${type}.${owner}.${given.name}`,
      references = [],
      sure = [],
      attachedTo,
      ...declared
    }: Partial<Omit<Entry & ParsedNode, "json"> & { sure: readonly Reference[] }>,
  ): boolean {
    const json = { ...given, unique_id: id, resource_type: type, package_name: owner };
    if (!attachedTo) this.parsed.push({ id, json, references: sure, ...declared });
    if (isDisabled(json)) return false;
    this.#entries.set(id, { json, references, attachedTo });
    return true;
  }

  /** Its package's dbt_project.yml, then its own settings, then the root project's word on that package. */
  #configOf(
    owner: string,
    type: string,
    path: readonly string[],
    own: readonly JsonObject[],
    form: "rendered" | "unrendered" = "rendered",
  ): JsonObject {
    const { settings, name: root } = this.environment;
    const key = KEYS.get(type) ?? "";
    const layersIn = (project: string): JsonObject[] => {
      const given = settings.get(project) ?? {};
      const written = given[key] ?? given[type === "test" ? "tests" : key.replace("_", "-")];
      const section = ensure(this.#sections, `${project}.${key}.${form}`, () =>
        form === "rendered" ? filledIn(written ?? {}, this.environment, project) : written,
      );
      return layersAlong(section, [owner, ...path]);
    };
    const hasPointers =
      objectOf(settings.get(root)?.flags).latest_version_pointer_enabled_by_default === true;
    const defaults = {
      materialized: type === "model" ? "view" : type,
      latest_version_pointer: hasPointers ? { enabled: true } : undefined,
    };
    return mergeConfigs([defaults, ...layersIn(owner), ...own, ...(owner === root ? [] : layersIn(root))]);
  }

  #addCode(
    owner: string,
    code: JsonObject,
    { folders }: ProjectFile,
    declaration?: Declaration,
    describedIn?: readonly string[],
  ): void {
    const properties = declaration?.json ?? {};
    const [type, name] = [String(code.resource_type), String(properties.name ?? code.name)];
    const version = properties.version === undefined ? [] : [`v${properties.version}`];
    const id = [type, owner, name, ...version].join(".");
    const path = [...folders, name, ...version];
    const written = declaration?.written;
    const configWith = (calls: readonly JsonObject[]): JsonObject =>
      this.#configOf(owner, type, path, [objectOf(properties.config), ...calls]);
    const template = textOf(code.raw_code) ?? "";
    const fields = {
      ...properties,
      ...code,
      name,
      package_name: owner,
      fqn: [owner, ...folders, name],
      path: [...folders, `${code.name}.sql`].join("/"),
      columns: columnsByName(properties.columns),
      unrendered_config: this.#configOf(owner, type, path, [objectOf(written?.config)], "unrendered"),
    };

    // As dbt does, run the template once with no warehouse, to learn its settings and its parents.
    const given = { ...fields, config: configWith([]) };
    const isPython = code.language === "python";
    const parse = (): Pick<Context, "configs" | "references" | "askedIfIncremental"> & {
      hasFailed: boolean;
    } => {
      const context = new Context(this.environment, given);
      if (template) context.render(isPython ? configCallsIn(template) : template);
      const { configs, references, askedIfIncremental, interpreter } = context;
      return { configs, references, askedIfIncremental, hasFailed: interpreter.failures.length > 0 };
    };
    const context = this.memory?.remember(["parse", given], parse) ?? parse();
    const isUnsure = !isPython && context.hasFailed;
    // As in YAML, a setting that could not be rendered is null.
    const unknown = isUnsure && /\benabled\b/.test(template) ? [{ enabled: null }] : [];
    const config = configWith([...unknown, ...context.configs]);
    const hooks = hooksIn(config).map((hook) => hook.template);
    const sure = isPython ? pythonReferencesIn(template) : context.references;
    const unrun = [...hooks, ...(isUnsure ? this.environment.macros.textsReachedFrom(template) : [])];
    const branches = context.askedIfIncremental ? [template] : [];
    const references = [...sure, ...[...unrun, ...branches].flatMap(referencesIn)];

    const node = { ...fields, config };
    const names = /^(model|seed|snapshot|function)$/.test(type) ? this.naming.ofModel(id, node) : {};
    const patch = declaration && { patch_path: `${owner}://${declaration.file.path}` };
    const json = { ...node, ...names, ...patch };
    // dbt renders a node's hooks while it parses, too.
    const met = [...sure, ...hooks.flatMap(unconditionalReferences)];
    const parsed = { id, references, sure: met, isUnsure, written, describedIn };
    if (!this.#add(owner, type, json, parsed) || !declaration) return;
    this.#addTests(owner, id, testsOf(properties, [name, ...version].join("_")), declaration.file);
  }

  #addSource(
    owner: string,
    { json: source, written: { tables, ...writtenSource }, file }: Declaration,
  ): void {
    for (const [index, table] of objectsOf(source.tables).entries()) {
      const writtenTable = objectsOf(tables)[index] ?? {};
      const path = [String(source.name), String(table.name)];
      const id = ["source", owner, ...path].join(".");
      const own = [source, table].flatMap(({ tags, meta, freshness, config }) => [
        { tags, meta, freshness },
        objectOf(config),
      ]);
      const config = this.#configOf(owner, "source", [...file.folders, ...path], own);
      const freshness =
        config.freshness && Object.assign({}, ...own.map((layer) => layer.freshness), config.freshness);
      const json = {
        ...table,
        ...this.naming.ofSource(id, source, table, writtenSource),
        unrendered_config: this.#configOf(
          owner,
          "source",
          [...file.folders, ...path],
          [writtenSource, writtenTable].map(
            ({ config, database, project, schema, dataset, identifier, external }) => ({
              ...objectOf(config),
              ...{ database: database ?? project, schema: schema ?? dataset, identifier, external },
            }),
          ),
          "unrendered",
        ),
        name: path[1],
        source_name: source.name,
        config,
        freshness,
        columns: columnsByName(table.columns),
        original_file_path: file.path,
      };
      if (this.#add(owner, "source", json, { id, written: { ...writtenSource, table: writtenTable } }))
        this.#addTests(owner, id, testsOf(table, path.join("_"), "source_"), file);
    }
  }

  #addTests(owner: string, subject: string, tests: readonly JsonObject[], file: ProjectFile): void {
    for (const test of tests) {
      const config = this.#configOf(
        owner,
        "test",
        [...file.folders, String(test.name)],
        [objectOf(filledIn(test.config, this.environment, owner))],
      );
      const references = textsOf(Object.values(objectOf(objectOf(test.test_metadata).kwargs)).flat()).flatMap(
        referencesIn,
      );
      this.#add(
        owner,
        "test",
        { ...test, config, original_file_path: file.path },
        { references, attachedTo: subject },
      );
    }
  }

  #addDeclared(owner: string, type: string, { json, written, file }: Declaration): void {
    const config = this.#configOf(owner, type, [...file.folders, String(json.name)], [objectOf(json.config)]);
    const references = textsOf([json.model, ...listOf(json.depends_on)]).flatMap(referencesIn);
    const metrics = textsOf(json.depends_on).flatMap(
      (text) => /^\s*metric\(\s*["']([^"']+)/.exec(text)?.[1] ?? [],
    );
    const parents = [...references, ...metrics.map((name): Reference => ({ kind: "metric", names: [name] }))];
    if (
      !this.#add(
        owner,
        type,
        { ...declaredFields(json), config, original_file_path: file.path },
        { references: parents, sure: parents, written },
      )
    )
      return;
    for (const metric of metricsCreatedBy(json))
      this.#addDeclared(owner, "metric", { json: metric, written: {}, file });
  }
}

/** An earlier manifest's entries that belong to none of these packages. */
export function entriesOutside(
  packages: readonly Package[],
  sections: readonly unknown[],
): [string, JsonObject][] {
  const here = new Set<unknown>(packages.map(({ name }) => name));
  return sections.flatMap(entriesOf).filter(([, entry]) => !here.has(entry.package_name));
}
