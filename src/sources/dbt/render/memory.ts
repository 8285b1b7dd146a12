/**
 * A check renders two versions of a project that differ in a few files. What the first rendering found is kept here, and
 * the second takes over all of it that the differences cannot touch.
 */
import { append, ensure } from "../../../model/knowledge/collections.js";
import { endingOf } from "../../../model/knowledge/names.js";
import { fingerprintOf } from "../../files/file.js";
import { type JsonObject, textsOf } from "../../files/json.js";
import { type DbtNode, type DbtProject, isUncompiled } from "../project.js";
import type { Environment } from "./environment.js";

/** Stands among a node's `consulted` names when it looks at all of the project, as through `graph`. */
export const WHOLE_PROJECT = "*";

export function noteConsulted(node: DbtNode, names: readonly string[]): void {
  node.consulted ??= new Set();
  for (const name of names) node.consulted.add(endingOf(name));
}

interface Rendered {
  /** Of all that its nodes share besides the environment. */
  readonly setting: string;
  /** By id, with a hash of all that is the node's own. */
  readonly nodes: ReadonlyMap<string, { readonly node: DbtNode; readonly stamp: string }>;
}

export class RenderMemory {
  readonly #yaml = new Map<string, JsonObject>();
  #environment: { readonly digest: string; readonly value: Environment } | undefined;
  #results = new Map<string, unknown>();
  #rendered: Rendered | undefined;

  readYaml(text: string, parse: () => JsonObject): JsonObject {
    return ensure(this.#yaml, text, parse);
  }

  /**
   * Gives the earlier environment if this one is equal to it, since much is cached by environment. If a macro, a
   * variable or a setting differs, any template may give something else, and all that was rendered is forgotten.
   */
  enter<Given extends Environment>(environment: Given): Given {
    const { macros, settings, docs = [], ...rest } = environment;
    const digest = fingerprintOf(macros.section, macros.prefixes, [...settings], [...docs], rest);
    if (this.#environment?.digest !== digest) {
      this.#environment = { digest, value: environment };
      this.#results = new Map();
      this.#rendered = undefined;
    }
    return this.#environment.value as Given;
  }

  /** For work that depends only on the environment and on `inputs`, of which the first names the work. */
  remember<Result>(inputs: readonly unknown[], work: () => Result): Result {
    return ensure(this.#results, fingerprintOf(inputs), work) as Result;
  }

  /** Gives each node that the differences cannot touch its earlier rendering and hooks, before the rest are rendered. */
  carryOver(project: DbtProject, catalog: JsonObject): void {
    const { folder: _, packageFolders = [], ...shared } = project.setting;
    const unknownTable = project.relationFor({ database: "d", schema: "s", alias: "t" });
    const setting = fingerprintOf(shared, [...packageFolders], catalog, unknownTable);
    const nodes = new Map(
      [...project.nodes].map(([id, node]) => [id, { node, stamp: stampNode(node, project) }]),
    );
    const earlier = this.#rendered;
    this.#rendered = { setting, nodes };
    if (earlier?.setting !== setting) return;

    const differing = [
      ...[...earlier.nodes].filter(([id, { stamp }]) => nodes.get(id)?.stamp !== stamp),
      ...[...nodes].filter(([id, { stamp }]) => earlier.nodes.get(id)?.stamp !== stamp),
    ].map(([, { node }]) => node);
    const touched = findTouched(
      differing,
      [...earlier.nodes.values()].map(({ node }) => node),
    );
    for (const [id, { node }] of nodes) {
      const twin = touched.has(id) ? undefined : earlier.nodes.get(id)?.node;
      if (twin?.rendering && isUncompiled(node)) node.rendering = twin.rendering;
      if (twin?.hooks) node.hooks = twin.hooks;
      if (twin?.consulted) node.consulted = twin.consulted;
    }
  }
}

/** Places in a rendering come from the node's file, which may hold more than its code. */
function stampNode(node: DbtNode, project: DbtProject): string {
  const written = isUncompiled(node) ? project.textOf(project.fileOf(node)) : undefined;
  return fingerprintOf(node.json, project.datasetOf(node), project.sqlNameOf(node), written);
}

/** The names by which a template or its SQL may ask for the node. */
function listNames({ name, json }: DbtNode): string[] {
  return textsOf([name, json.alias, json.identifier]).map(endingOf);
}

/** The ids of the nodes that differ, and of all that may see one of those, however indirectly. */
function findTouched(differing: readonly DbtNode[], rendered: readonly DbtNode[]): Set<string> {
  const dependents = new Map<string, DbtNode[]>();
  const queue = [...differing];
  for (const node of rendered) {
    // Its columns, which others may list, depend on the tables that its SQL names, with a `ref` or without.
    const words = node.rendering?.sql?.toLowerCase().match(/[\p{L}\p{N}_$]+/gu) ?? [];
    for (const name of new Set([...(node.consulted ?? []), ...words])) append(dependents, name, node);
    // What a model finds when it lists its own columns depends on the order of rendering, which must be the same.
    const listsItself = node.rendering?.listed.some((table) => listNames(node).includes(endingOf(table)));
    if (listsItself || node.consulted?.has(WHOLE_PROJECT)) queue.push(node);
  }
  const met = new Set(queue);
  for (const node of met)
    for (const name of listNames(node))
      for (const part of new Set([name, ...(name.match(/[\p{L}\p{N}_$]+/gu) ?? [])]))
        for (const dependent of dependents.get(part) ?? []) met.add(dependent);
  return new Set([...met].map(({ id }) => id));
}
