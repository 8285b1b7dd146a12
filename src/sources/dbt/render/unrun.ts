import type { Edge, Place, Read } from "../../../model/lineage.js";
import { namesIn } from "../../../sql/index.js";
import { tagsIn } from "../../jinja/parse.js";
import type { Block } from "../../jinja/tree.js";
import { filterEdge, opaqueEdge, tableOf } from "../../stated.js";
import { type DbtNode, type DbtProject, isRelation, type Rendering } from "../project.js";
import { foldColumn } from "../relation.js";
import { contentsOf, tagNaming } from "./branches.js";
import type { Tables } from "./columns.js";
import type { Macros } from "./macros.js";
import { noteConsulted } from "./memory.js";

/** The unit of an interval, and the codes of a date format. */
const NO_NAMES = /\binterval\s*'[^']*'\s*(year|month|week|day|hour|minute|second)s?\b|%[a-z](?![a-z])/gi;

interface Surroundings {
  readonly project: DbtProject;
  readonly tables: Tables;
  readonly macros: Macros;
}

/** The SQL of a template, with its tags taken out. */
export function textBetweenTags(template: string): string {
  const ends = [0, ...tagsIn(template).flatMap(({ start, end }) => [start, end]), template.length];
  return ends.map((at, index) => (index % 2 === 0 ? template.slice(at, ends[index + 1]) : " ")).join("");
}

/**
 * What a model may read in the branches that these variables and this target do not take. Such a branch is no whole
 * SQL, so its words are matched with the columns of the model's parents, and all that is found is only `possible`.
 * If production cannot take the branches (`mayRun`), only the loss of a column matters, and not its values.
 */
export function unrunLineage(
  node: DbtNode,
  { sql, skipped, mayRun }: { sql: string; skipped: readonly Block[]; mayRun: boolean },
  { project, tables, macros }: Surroundings,
): Rendering["unrun"] {
  const { dialect } = project.setting;
  const { texts, names, references } = contentsOf(skipped);
  const [, ...called] = macros.textsReachedFrom(tagNaming(names));
  const candidates = [...texts, ...called.map(textBetweenTags)].flatMap((text) =>
    namesIn(text.replace(NO_NAMES, " "), dialect),
  );
  const rendered = new Set(candidates.length > 0 ? namesIn(sql, dialect) : []);
  const words = new Set(candidates.filter((word) => !rendered.has(word)));

  const placeOf = (word: string): Place => project.placeOfWord(node, word);
  const output = project.datasetOf(node);
  const to = tableOf(output);
  const parents = project.parentsOf(node).filter(isRelation);
  const reads = (words.size > 0 ? parents : []).flatMap((parent): Read[] => {
    const table = project.datasetOf(parent);
    const known = tables.namesOf(table.name);
    const columns =
      known && !known.isDocumented
        ? known.columns.map(({ name }) => name).filter((name) => words.has(name.toLowerCase()))
        : [...words].map((word) => foldColumn(word, dialect, false));
    return columns.map((column) => ({
      ...tableOf(table),
      column,
      at: placeOf(column),
      certainty: "possible",
    }));
  });
  const filters = (mayRun ? reads : []).map((read) => filterEdge(read, output));
  const others = (mayRun ? references : []).flatMap((reference): Edge[] => {
    noteConsulted(node, reference.names);
    const table = project.nodeMeantBy(reference, node);
    if (!table || table === node || parents.includes(table)) return [];
    return [
      { ...opaqueEdge(tableOf(project.datasetOf(table)), to, placeOf(table.name)), certainty: "possible" },
    ];
  });
  const unmatched = [...words].filter((word) => !reads.some(({ column }) => column?.toLowerCase() === word));
  return { reads, edges: [...filters, ...others], unmatched };
}
