import type { DatasetRecord } from "../../model/graph.js";

export const NAMESPACE_SEPARATOR = "::";

/** One way to read an ASSET. */
export interface Reading {
  readonly record: DatasetRecord;
  readonly column: string | null;
  /** `unlisted`: the schema is partial, so the column may be there. */
  readonly presence: "known" | "unlisted" | "missing";
  /** Lower is closer. */
  readonly closeness: number;
}

export interface Spelling {
  readonly name: string;
  readonly namespace: string | undefined;
}

/** As typed first, since a name may itself hold the separator or quotes. */
export function spellingsOf(text: string, namespace: string | undefined): Spelling[] {
  const spellings = [{ name: text, namespace }];
  const cut = text.lastIndexOf(NAMESPACE_SEPARATOR);
  const split =
    cut > 0
      ? { namespace: text.slice(0, cut), name: text.slice(cut + NAMESPACE_SEPARATOR.length) }
      : undefined;
  if (split) spellings.push(split);
  const { name, namespace: inside } = split ?? { name: text, namespace };
  const unquoted = name.trim().replace(/["`[\]]/g, "");
  if (unquoted !== name) spellings.push({ name: unquoted, namespace: inside });
  return spellings;
}

export function isIn(record: DatasetRecord, namespace: string | undefined): boolean {
  const wanted = namespace?.toLowerCase();
  return !wanted || [record, ...record.aliases].some((name) => name.namespace.toLowerCase() === wanted);
}
