/**
 * A check renders two versions of a project that differ in a few files. What the first rendering found is kept here, and
 * the second takes over all of it that the differences cannot touch.
 */
import { append, ensure } from "../../../model/knowledge/collections.js";
import { endingOf } from "../../../model/knowledge/names.js";
import { fingerprintOf } from "../../files/file.js";
import type { JsonObject } from "../../files/json.js";
import { type DbtNode, type DbtProject, isUncompiled } from "../project.js";
import type { Environment } from "./environment.js";

/** Stands among a node's `consulted` names when it looks at all of the project, as through `graph`. */
export const WHOLE_PROJECT = "*";

export function noteConsulted(node: DbtNode, names: readonly string[]): void {
  node.consulted ??= new Set();
  for (const name of names) node.consulted.add(name.toLowerCase());
}

interface Stamped {
  readonly node: DbtNode;
  readonly table: string;
  /** A hash of all that is the node's own. */
  readonly stamp: string;
}

interface Rendered {
  /** Of all that its nodes share besides the environment. */
  readonly setting: string;
  /** By id. */
  readonly nodes: ReadonlyMap<string, Stamped>;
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
    const nodes = new Map([...project.nodes].map(([id, node]) => [id, stampNode(node, project)]));
    const earlier = this.#rendered;
    this.#rendered = { setting, nodes };
    if (earlier?.setting !== setting) return;

    const differing = [
      ...[...earlier.nodes].filter(([id, { stamp }]) => nodes.get(id)?.stamp !== stamp),
      ...[...nodes].filter(([id, { stamp }]) => earlier.nodes.get(id)?.stamp !== stamp),
    ].map(([, entry]) => entry);
    const touched = findTouched(differing, [...earlier.nodes.values()]);
    for (const [id, { node }] of nodes) {
      const twin = touched.has(id) ? undefined : earlier.nodes.get(id)?.node;
      if (twin?.rendering && isUncompiled(node)) node.rendering = twin.rendering;
      if (twin?.hooks) node.hooks = twin.hooks;
      if (twin?.consulted) node.consulted = twin.consulted;
    }
  }
}

/** Places in a rendering come from the node's file, which may hold more than its code. */
function stampNode(node: DbtNode, project: DbtProject): Stamped {
  const written = isUncompiled(node) ? project.textOf(project.fileOf(node)) : undefined;
  const dataset = project.datasetOf(node);
  return {
    node,
    table: dataset.name,
    stamp: fingerprintOf(node.json, dataset, project.sqlNameOf(node), written),
  };
}

/** The ids of the nodes that differ, and of all that may see one of those, however indirectly. */
function findTouched(differing: readonly Stamped[], rendered: readonly Stamped[]): Set<string> {
  const dependents = new Map<string, Stamped[]>();
  const met = new Set(differing);
  for (const entry of rendered) {
    const { consulted = new Set(), rendering } = entry.node;
    // Its columns, which others may list, depend on the tables that its SQL names, with a `ref` or without.
    for (const name of new Set([...consulted, ...tablesNamedIn(rendering?.sql ?? "")]))
      append(dependents, name, entry);
    // What a model finds when it lists its own columns depends on the order of rendering, which must be the same.
    if (rendering?.listed.includes(entry.table) || consulted.has(WHOLE_PROJECT)) met.add(entry);
  }
  for (const { node, table } of met) {
    const asWritten = tablesNamedIn(`${lastTwoParts(table)} from ${endingOf(table)}`);
    for (const name of [node.name.toLowerCase(), table.toLowerCase(), ...asWritten])
      for (const dependent of dependents.get(name) ?? []) met.add(dependent);
  }
  return new Set([...met].map(({ node }) => node.id));
}

function lastTwoParts(name: string): string {
  return name.split(".").slice(-2).join(".");
}

const DOTTED_PAIR = /(?<![\p{L}\p{N}_])([\p{L}\p{N}_]+)(?=\s*\.\s*([\p{L}\p{N}_]+))/gu;
const BARE_NAME = /(?:\b(?:from|join)\s|\.\.)\s*([\p{L}\p{N}_]+)(?![\p{L}\p{N}_.])/gu;

/** Each `schema.table` that the SQL may name, and `.table` for one with no schema. Some are columns, which does no harm. */
function tablesNamedIn(sql: string): string[] {
  const text = sql.toLowerCase().replace(/["`[\]]/g, "");
  return [
    ...Array.from(text.matchAll(DOTTED_PAIR), ([, schema, table]) => `${schema}.${table}`),
    ...Array.from(text.matchAll(BARE_NAME), ([, table]) => `.${table}`),
  ];
}
