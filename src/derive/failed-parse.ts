import type { Basis, Finding } from "../model/knowledge/fact.js";
import type { Mention } from "../model/knowledge/mention.js";
import { endingOf, nameKey } from "../model/knowledge/names.js";
import type { SqlText } from "../model/observation.js";
import { isSyntaxGap } from "./job.js";

/**
 * Keeps what was known of the outputs and tables that an edit has made unreadable. One that the text no longer
 * names at all was deleted on purpose, and goes.
 */
export function keepUnreadable(
  finding: Finding,
  sql: SqlText,
  before: { readonly basis?: Basis; readonly mentions: readonly Mention[] },
): Finding {
  const { basis, outputs, notes } = finding;
  const gaps = [
    ...outputs.flatMap(({ recipe }) => recipe.gaps),
    ...notes.flatMap((n) => (n.type === "gap" ? [n.gap] : [])),
  ];
  const unread = gaps.filter(isSyntaxGap);
  if (!basis || !before.basis || unread.length === 0) return finding;

  const words = new Set(sql.text.toLowerCase().split(/[^\p{L}\p{N}_$]+/u));
  const stillNamed = (name: string): boolean =>
    name === sql.target?.name ||
    name === sql.file ||
    endingOf(name)
      .split(/[^\p{L}\p{N}_$]+/u)
      .every((word) => words.has(word));
  const sound = new Set(basis.sound.map(nameKey));
  const kept = before.basis.sound.filter((name) => !sound.has(nameKey(name)) && stillNamed(name.name));
  const keptKeys = new Set(kept.map(nameKey));

  const defined = new Set(
    finding.mentions.filter(({ type }) => type === "ddl").map(({ name }) => nameKey(name)),
  );
  const carried = before.mentions.filter(({ type, name }) =>
    type === "ddl"
      ? keptKeys.has(nameKey(name)) || (!defined.has(nameKey(name)) && stillNamed(name.name))
      : type !== "routine" && kept.length > 0,
  );
  const fresh = finding.mentions.filter(({ type, name }) => type !== "ddl" || !keptKeys.has(nameKey(name)));
  return {
    ...finding,
    mentions: [...fresh, ...carried],
    // The kept lineage may be out of date, and no walk would meet a gap on it.
    notes: [...notes, ...unread.map((gap) => ({ type: "gap" as const, gap }))],
    basis: { ...basis, sound: [...basis.sound, ...kept] },
    kept,
  };
}
