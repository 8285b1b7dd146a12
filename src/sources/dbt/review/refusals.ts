import { groupBy, unique } from "../../../model/knowledge/collections.js";
import type { Refusal } from "../../../model/project-review.js";
import { entriesOf, objectOf, textOf } from "../../files/json.js";
import { settingBehind } from "../disabled.js";
import { docsIn, macrosIn } from "../folder/code.js";
import { isDisabled, type ParsedNode } from "../folder/manifest.js";
import { type DbtNode, nodeFrom, rawCode } from "../project.js";
import { describeReference, type Reference, Referents, referencesIn } from "../render/references.js";
import type { MissingPackage } from "./packages.js";
import type { Reviewed } from "./reviewed.js";

// Why `dbt parse` or `dbt compile` would stop, so that nothing at all is built.

const CAN_BE_REFERRED_TO = /^(model|seed|snapshot)\./;
const DOC_CALL = /\{\{-?\s*doc\(\s*(?:\\?["']\w+\\?["']\s*,\s*)?\\?["'](\w+)\\?["']\s*\)/g;

const nodeOf = ({ id, json }: ParsedNode): DbtNode => nodeFrom(id, json);
export const titleOf = ({ type, name }: DbtNode): string => `the ${type.replace("_", " ")} ${name}`;

/** In the words of `Refusal.missing`. */
export function definedIn(reviewed: Reviewed): string[] {
  const { project, environment } = reviewed;
  const nodes = [...project.nodes.values()].flatMap(({ id, type, name, json }): Reference[] => {
    if (type === "source") return [{ kind: "source", names: [String(json.source_name), name] }];
    if (type === "function" || type === "metric") return [{ kind: type, names: [name] }];
    const versions = unique([
      undefined,
      json.version === undefined || json.version === null ? undefined : String(json.version),
    ]);
    const forms = CAN_BE_REFERRED_TO.test(id) ? [[name], [String(json.package_name), name]] : [];
    return forms.flatMap((names) => versions.map((version) => ({ kind: "ref", names, version })));
  });
  return [
    ...nodes.map(describeReference),
    ...entriesOf(environment.macros.section).flatMap(([, { name, package_name: owner }]) => [
      `${name}()`,
      `${owner}.${name}()`,
    ]),
    ...[...(environment.docs?.keys() ?? [])].map((name) => `doc('${name}')`),
  ];
}

/** One cycle for each group of nodes that wait for each other, from its first node by name and back to it. */
function cyclesIn(parents: ReadonlyMap<string, readonly string[]>): string[][] {
  const cycles: string[][] = [];
  const done = new Set<string>();
  for (const start of [...parents.keys()].sort()) {
    const path = done.has(start) ? [] : [{ id: start, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const parent = parents.get(top.id)?.[top.next++];
      if (parent === undefined) done.add(path.pop()?.id ?? "");
      if (parent === undefined || done.has(parent)) continue;
      const index = path.findIndex(({ id }) => id === parent);
      if (index < 0) path.push({ id: parent, next: 0 });
      else cycles.push(path.slice(index).map(({ id }) => id));
    }
  }
  return cycles.map((cycle) => {
    const first = cycle.indexOf(cycle.toSorted()[0] ?? "");
    return [...cycle.slice(first), ...cycle.slice(0, first + 1)];
  });
}

export class Refusals {
  readonly #enabled: readonly ParsedNode[];
  /** Said of a name that is not here, if a package that is not here could have it. */
  readonly #doubt: string | undefined;
  /** Resolves a reference among all the parsed nodes, the disabled ones included. */
  #withDisabled: Referents | undefined;

  constructor(
    private readonly reviewed: Reviewed,
    private readonly missing: readonly MissingPackage[],
  ) {
    // One whose `enabled` could not be rendered may be disabled, and then dbt asks nothing of it.
    this.#enabled = reviewed.parsed.filter(
      ({ json }) => !isDisabled(json) && objectOf(json.config).enabled !== null,
    );
    const holders = missing.filter(({ mayHaveModels }) => mayHaveModels).map(({ name }) => name);
    this.#doubt =
      holders.length > 0
        ? `Only a package that is not installed (${holders.join(", ")}) could have it.`
        : undefined;
  }

  all(): Refusal[] {
    return [
      ...this.#references(),
      ...this.#cycles(),
      ...this.#duplicates(),
      ...this.#docs(),
      ...this.#hiddenReferences(),
    ];
  }

  /** dbt only warns of a test whose model is gone. */
  #references(): Refusal[] {
    const { project } = this.reviewed;
    return this.#enabled.flatMap((parsed) =>
      (parsed.json.resource_type === "test" ? [] : parsed.references).flatMap((reference) => {
        const meant = project.nodeMeantBy(reference, parsed);
        return (
          (meant ? this.#access(nodeOf(parsed), meant) : this.#dangling(nodeOf(parsed), reference)) ?? []
        );
      }),
    );
  }

  /** dbt learns a model's parents while it parses, when `execute` and `is_incremental()` are false. */
  #hiddenReferences(): Refusal[] {
    const { project, environment } = this.reviewed;
    return this.#enabled.flatMap(({ id, references, isUnsure }) => {
      const node = project.nodes.get(id);
      const sql = node?.rendering?.sql;
      if (!node || !sql || isUnsure || node.type !== "model") return [];
      const known = new Set([node, ...references.map((each) => project.nodeMeantBy(each, node))]);
      const tables = new Set([...known].map((each) => each && project.sqlNameOf(each)));
      const written = environment.macros.textsReachedFrom(rawCode(node)).flatMap(referencesIn);
      return written.flatMap((reference) => {
        const meant = reference.kind === "ref" ? project.nodeMeantBy(reference, node) : undefined;
        const table = meant && project.sqlNameOf(meant);
        if (
          !table ||
          tables.has(table) ||
          !sql
            .split(table)
            .slice(1)
            .some((rest) => !/^\w/.test(rest))
        )
          return [];
        const call = describeReference(reference);
        return {
          message: `${node.name} has ${call} only in a branch that dbt skips while it parses. Add \`-- depends_on: {{ ${call} }}\`.`,
          at: project.placeOfWord(node, meant.name),
          isOfOneModel: true,
        };
      });
    });
  }

  #dangling(node: DbtNode, reference: Reference): Refusal | undefined {
    const { project, environment, packages, parsed, hasFiles } = this.reviewed;
    const { kind, names } = reference;
    // It is another project's, or an uninstalled package's.
    const [owner] = kind === "ref" && names.length > 1 ? names : [];
    const isElsewhere = owner !== undefined && !packages.some(({ name }) => name === owner);
    if (isElsewhere && (environment.otherProjects?.includes(owner) || this.missing.length > 0))
      return undefined;
    if (project.enclosingModelMeantBy(reference)) return undefined;
    const written = describeReference(reference);
    this.#withDisabled ??= new Referents(
      parsed.map(({ id, json }) => [id, json]),
      project.name,
    );
    const off = this.#withDisabled.idOf(reference, node.json);
    const setting = off && settingBehind(parsed.find(({ id }) => id === off)?.json ?? {});
    // The manifest was made with variables that we do not know.
    if (!hasFiles && setting) return undefined;
    const state = off ? `is disabled${setting ? ` by ${setting}` : ""}` : "was not found";
    const unlisted = isElsewhere ? `Neither packages.yml nor dependencies.yml lists ${owner}.` : undefined;
    const doubt = off
      ? setting && "A run that sets it otherwise is not affected."
      : (unlisted ?? this.#doubt);
    return {
      message: `${titleOf(node)} depends on ${written}, which ${state}.`,
      at: project.placeOfWord(node, names.at(-1) ?? ""),
      missing: written,
      ...(doubt && { doubt }),
    };
  }

  #access(node: DbtNode, meant: DbtNode): Refusal | undefined {
    const setting = ({ config, json }: DbtNode, key: string): string | undefined =>
      textOf(config[key]) ?? textOf(json[key]);
    const group = setting(meant, "group");
    if (
      setting(meant, "access") !== "private" ||
      node.type === "operation" ||
      (group && group === setting(node, "group"))
    )
      return undefined;
    return {
      message: `${titleOf(node)} refers to ${meant.name}, which is private to the group ${group ?? "that it is given"}.`,
      at: this.reviewed.project.placeOfWord(node, meant.name),
    };
  }

  #cycles(): Refusal[] {
    const { project } = this.reviewed;
    const parents = this.#enabled.map(
      ({ id, json, references }) =>
        [
          id,
          unique(references.flatMap((each) => project.nodeMeantBy(each, { json })?.id ?? [])).sort(),
        ] as const,
    );
    return cyclesIn(new Map(parents)).flatMap((cycle) => {
      const nodes = cycle.flatMap((id) => project.nodes.get(id) ?? []);
      const [first, second] = nodes;
      if (!first || !second) return [];
      return {
        message: `its models depend on each other in a cycle: ${nodes.map(({ name }) => name).join(" → ")}.`,
        at: project.placeOfWord(first, second.name),
      };
    });
  }

  #duplicates(): Refusal[] {
    const { project, packages } = this.reviewed;
    const nodes = this.#enabled.map(nodeOf);
    const repeated = <T>(items: readonly T[], key: (item: T) => string): [T, T][] =>
      [...groupBy(items, key).values()].flatMap(([first, second]) =>
        first && second ? [[first, second] as [T, T]] : [],
      );
    const named = repeated(
      // A metric that a measure creates has no entry of its own, and gives way to one that has.
      this.#enabled
        .filter(({ json, written }) => json.resource_type !== "metric" || written?.name !== undefined)
        .map(nodeOf),
      ({ id }) => id.replace(CAN_BE_REFERRED_TO, ""),
    );
    const isNameSure = ({ id, config, json }: DbtNode): boolean =>
      CAN_BE_REFERRED_TO.test(id) && config.materialized !== "ephemeral" && !json.is_name_guessed;
    const built = repeated(nodes.filter(isNameSure), ({ json }) => String(json.relation_name)).filter(
      ([a, b]) => a.name !== b.name,
    );
    const macros = packages
      .filter((each, index) => index === 0 || each.isLocal)
      .flatMap(({ files, name }) => macrosIn(files, name));
    const atProject = project.placeOf(nodeFrom("project.", { original_file_path: "dbt_project.yml" }));
    return [
      ...named.map(([a, b]) => ({
        message: `${titleOf(a)} is defined twice, in ${unique([a, b].map((each) => project.fileOf(each))).join(" and ")}.`,
        at: project.placeOf(b),
      })),
      ...built.map(([a, b]) => ({
        message: `${a.name} and ${b.name} would both be built as ${project.datasetOf(a).name}.`,
        at: project.placeOf(b),
      })),
      ...repeated(macros, ([id]) => id).map(([, [id, macro]]) => ({
        message: `the macro ${macro.name} is defined twice.`,
        at: project.placeOfWord(nodeFrom(id, macro), String(macro.name)),
      })),
      ...repeated(docsIn(packages[0]?.docs ?? []), ({ name }) => name).map(([a, b]) => ({
        message: `the docs block ${a.name} is defined twice, in ${unique([a.file.name, b.file.name]).join(" and ")}.`,
        at: atProject,
      })),
      ...this.#enabled.flatMap(({ id, json, describedIn = [] }) => {
        const entry = nodeFrom(id, { ...json, original_file_path: describedIn.at(-1) });
        return describedIn.length > 1
          ? {
              message: `${titleOf(entry)} has two entries in YAML, in ${unique(describedIn).join(" and ")}.`,
              at: project.placeOf(entry),
            }
          : [];
      }),
    ];
  }

  #docs(): Refusal[] {
    const known = new Set(this.reviewed.packages.flatMap(({ docs }) => docsIn(docs).map(({ name }) => name)));
    return this.#enabled.flatMap(({ id, json, written, describedIn }) =>
      [...JSON.stringify(written ?? {}).matchAll(DOC_CALL)].flatMap(([, name = ""]) => {
        if (known.has(name)) return [];
        const entry = nodeFrom(id, {
          ...json,
          original_file_path: describedIn?.[0] ?? json.original_file_path,
        });
        const missing = `doc('${name}')`;
        const at = this.reviewed.project.placeOfWord(entry, name);
        return {
          message: `${titleOf(entry)} depends on ${missing}, which was not found.`,
          at,
          missing,
          ...(this.#doubt && { doubt: this.#doubt }),
        };
      }),
    );
  }
}
