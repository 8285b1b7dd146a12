import type { Link } from "../../model/graph.js";
import { append, groupBy, unique } from "../../model/knowledge/collections.js";
import type { FormerNames } from "../../model/lineage.js";
import type { Shape, Version } from "./version.js";

/** How each column is made, and under `null` the rows. Equal texts are equal logic. */
export type Logic = ReadonlyMap<string | null, string>;

export const SAME_NAMES: FormerNames = { dataset: (name) => name, column: (_, column) => column };

/** A link's source, as the base would name it. */
export function sourceOf({ graph }: Version, { from }: Link, former: FormerNames): string {
  const { name, aliases } = graph.dataset(from.dataset);
  // The shortest spelling, since a fuller one may be known on one side only.
  const [shortest = name] = [name, ...aliases.map((alias) => alias.name)].sort((a, b) => a.length - b.length);
  const dataset = former.dataset(shortest);
  return from.column === null ? dataset : `${dataset}.${former.column(name, from.column)}`;
}

/** Without layout and qualifiers. It tells only which words to use for a difference that hashes found. */
export function gistOf({ expression = "" }: Link): string {
  return expression
    .toLowerCase()
    .replace(/[\w"`]+\.(?=[a-z_"`*])/g, "")
    .replace(/\s+/g, "");
}

/** Lineage that came without SQL has no hashes, so its links stand in for them. */
export async function logicOf(version: Version, shape: Shape, former: FormerNames): Promise<Logic> {
  const parts = new Map<string | null, string[]>();
  const jobs = shape.jobs.filter(({ origin }) => origin !== "declared");
  for (const { id, hashes, mode, traits } of jobs) {
    for (const [column, hash] of traits.formulas ?? []) append(parts, column, hash);
    if (hashes) {
      // An UPDATE decides no rows.
      if (mode === "overwrite" || hashes.rows !== "0") append(parts, null, `${mode} ${hashes.rows}`);
      for (const [column, hash] of hashes.columns) append(parts, column, hash);
      continue;
    }
    const links = (await version.linksInto(shape)).filter(({ derivation }) => derivation === id);
    for (const [column, own] of groupBy(links, ({ to }) => to.column)) {
      const texts = own.map((link) => {
        const source = sourceOf(version, link, former);
        return `${source} ${link.subtype}`;
      });
      append(parts, column, unique(texts).sort().join());
    }
  }
  return new Map([...parts].map(([column, texts]) => [column, texts.sort().join(";")]));
}

/** What people declared that it reads. */
export async function declaredSources(
  version: Version,
  shape: Shape,
  former: FormerNames,
): Promise<string[]> {
  const declared = new Set(shape.jobs.flatMap(({ id, origin }) => (origin === "declared" ? id : [])));
  if (declared.size === 0) return [];
  const links = (await version.linksInto(shape)).filter(({ derivation }) => declared.has(derivation));
  return unique(links.map((link) => sourceOf(version, link, former)));
}
