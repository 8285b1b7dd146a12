import { ensure } from "../../../model/knowledge/collections.js";
import {
  entriesOf,
  type JsonObject,
  listOf,
  objectOf,
  objectsOf,
  textOf,
  textsOf,
} from "../../files/json.js";
import { Context } from "../render/context.js";
import type { Environment } from "../render/environment.js";
import { type Reference, Referents, referencesIn } from "../render/references.js";
import { codeIn } from "./code.js";
import { filledIn, type Package } from "./environment.js";
import type { ProjectFile } from "./files.js";
import type { Naming } from "./naming.js";
import {
  columnsByName,
  DECLARED_SECTIONS,
  declaredFields,
  metricsCreatedBy,
  testsOf,
  versionsOf,
} from "./properties.js";
import { layersAlong, mergeConfigs, readYaml } from "./settings.js";

/** The key under which dbt_project.yml and the other YAML files describe each type of node. */
const KEYS = new Map([
  ["model", "models"],
  ["seed", "seeds"],
  ["snapshot", "snapshots"],
  ["analysis", "analyses"],
  ["test", "data_tests"],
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

interface Declaration {
  readonly json: JsonObject;
  readonly file: ProjectFile;
}

/** Makes from a project's files the manifest that `dbt parse` would, as far as lineage needs it. */
export class ManifestBuilder {
  readonly #entries = new Map<string, Entry>();
  readonly #sections = new Map<string, unknown>();

  constructor(
    private readonly environment: Environment,
    private readonly naming: Naming,
  ) {}

  addPackage({ name: owner, files, settings }: Package): void {
    const documents = files
      .filter(({ path }) => /\.ya?ml$/.test(path))
      .map((file) => ({ file, json: readYaml(file.file) }));
    const declared = (key: string): Declaration[] =>
      documents.flatMap(({ file, json }) =>
        objectsOf(filledIn(json[key], this.environment, owner)).map((entry) => ({ file, json: entry })),
      );
    const properties = new Map<string, Declaration>();
    for (const type of ["model", "seed", "snapshot", "analysis"]) {
      for (const { file, json: given } of declared(KEYS.get(type) ?? "")) {
        for (const json of versionsOf(given)) {
          properties.set(`${type}.${json.defined_in ?? json.name}`, { file, json });
          if (String(json.version) === String(json.latest_version))
            ensure(properties, `${type}.${json.name}`, () => ({ file, json }));
          if (type !== "snapshot" || !json.relation) continue;
          const code = {
            resource_type: type,
            name: json.name,
            original_file_path: file.path,
            raw_code: `select * from {{ ${json.relation} }}`,
          };
          this.#addCode(owner, code, file, { file, json });
        }
      }
    }
    for (const file of files)
      for (const code of codeIn(file))
        this.#addCode(owner, code, file, properties.get(`${code.resource_type}.${code.name}`));
    for (const source of declared("sources")) this.#addSource(owner, source);
    for (const [section, type] of DECLARED_SECTIONS)
      for (const entry of declared(section)) this.#addDeclared(owner, type, entry);
    for (const when of ["on-run-start", "on-run-end"]) {
      for (const [index, code] of textsOf(settings[when]).entries()) {
        const json = {
          name: `${owner}-${when}-${index}`,
          raw_code: code,
          original_file_path: "dbt_project.yml",
        };
        this.#add(owner, "operation", json, referencesIn(code));
      }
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
    for (const [id, { json, references, attachedTo }] of this.#entries) {
      const found = references.map((reference) => referents.idOf(reference, json));
      // dbt leaves out a generic test of something that is gone.
      if (attachedTo && found.includes(undefined)) continue;
      const parents = textsOf([...found, attachedTo]).filter((parent) => parent !== id);
      put(id, { ...json, attached_node: attachedTo, depends_on: { nodes: [...new Set(parents)] } });
    }
    return { metadata: { project_name: this.environment.name }, ...sections };
  }

  #add(
    owner: string,
    type: string,
    json: JsonObject,
    references: readonly Reference[],
    id = `${type}.${owner}.${json.name}`,
    attachedTo?: string,
  ): boolean {
    if (objectOf(json.config).enabled === false) return false;
    this.#entries.set(id, {
      json: { ...json, unique_id: id, resource_type: type, package_name: owner },
      references,
      attachedTo,
    });
    return true;
  }

  /** Its package's dbt_project.yml, then its own settings, then the root project's word on that package. */
  #configOf(owner: string, type: string, path: readonly string[], own: readonly JsonObject[]): JsonObject {
    const { settings, name: root } = this.environment;
    const key = KEYS.get(type) ?? "";
    const layersIn = (project: string): JsonObject[] => {
      const given = settings.get(project) ?? {};
      const written = given[key] ?? given[type === "test" ? "tests" : key.replace("_", "-")];
      const section = ensure(this.#sections, `${project}.${key}`, () =>
        filledIn(written ?? {}, this.environment, project),
      );
      return layersAlong(section, [owner, ...path]);
    };
    const defaults = { materialized: type === "model" ? "view" : type };
    return mergeConfigs([defaults, ...layersIn(owner), ...own, ...(owner === root ? [] : layersIn(root))]);
  }

  #addCode(owner: string, code: JsonObject, { folders }: ProjectFile, declaration?: Declaration): void {
    const properties = declaration?.json ?? {};
    const [type, name] = [String(code.resource_type), String(properties.name ?? code.name)];
    const version = properties.version === undefined ? [] : [`v${properties.version}`];
    const id = [type, owner, name, ...version].join(".");
    const configWith = (calls: readonly JsonObject[]): JsonObject =>
      this.#configOf(owner, type, [...folders, name, ...version], [objectOf(properties.config), ...calls]);
    const template = textOf(code.raw_code) ?? "";
    const fields = {
      ...properties,
      ...code,
      name,
      package_name: owner,
      fqn: [owner, ...folders, name],
      path: [...folders, `${code.name}.sql`].join("/"),
      columns: columnsByName(properties.columns),
    };

    // As dbt does, run the template once with no warehouse, to learn its settings and its parents.
    const context = new Context(this.environment, { ...fields, config: configWith([]) });
    const isPython = code.language === "python";
    if (template && !isPython) context.render(template);
    const config = configWith(context.configs);
    const isUnsure = isPython || context.interpreter.failures.length > 0;
    const hooks = [config["pre-hook"], config["post-hook"]]
      .flatMap(listOf)
      .map((hook) => textOf(objectOf(hook).sql ?? hook) ?? "");
    const unrun = [...hooks, ...(isUnsure ? this.environment.macros.textsReachedFrom(template) : [])];
    const branches = context.askedIfIncremental ? [template] : [];
    const references = [...context.references, ...[...unrun, ...branches].flatMap(referencesIn)];

    const node = { ...fields, config };
    const names = /^(model|seed|snapshot)$/.test(type) ? this.naming.ofModel(id, node) : {};
    const patch = declaration && { patch_path: `${owner}://${declaration.file.path}` };
    if (!this.#add(owner, type, { ...node, ...names, ...patch }, references, id) || !declaration) return;
    this.#addTests(owner, id, testsOf(properties, [name, ...version].join("_")), declaration.file);
  }

  #addSource(owner: string, { json: source, file }: Declaration): void {
    for (const table of objectsOf(source.tables)) {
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
        ...this.naming.ofSource(id, source, table),
        name: path[1],
        source_name: source.name,
        config,
        freshness,
        columns: columnsByName(table.columns),
        original_file_path: file.path,
      };
      if (this.#add(owner, "source", json, [], id))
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
        references,
        undefined,
        subject,
      );
    }
  }

  #addDeclared(owner: string, type: string, { json, file }: Declaration): void {
    const config = this.#configOf(owner, type, [...file.folders, String(json.name)], [objectOf(json.config)]);
    const references = textsOf([json.model, ...listOf(json.depends_on)]).flatMap(referencesIn);
    const metrics = textsOf(json.depends_on).flatMap(
      (text) => /^\s*metric\(\s*["']([^"']+)/.exec(text)?.[1] ?? [],
    );
    const parents = [...references, ...metrics.map((name): Reference => ({ kind: "metric", names: [name] }))];
    if (!this.#add(owner, type, { ...declaredFields(json), config, original_file_path: file.path }, parents))
      return;
    for (const metric of metricsCreatedBy(json)) this.#addDeclared(owner, "metric", { json: metric, file });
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
