/** Gives each changed file its class, once the check has found what changes. */
import type { Unread } from "../../analysis/change/types.js";
import type { ChangedFile } from "../../analysis/gate/files.js";
import type { Check } from "../../analysis/gate/types.js";
import { append } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { SortedFile } from "./changed-files.js";
import type { Footprint } from "./scope/footprints.js";
import type { Derived } from "./scratch-store.js";

/** `facts` are those that were analysed, of both sides. `omitted` is the rest of the code, which no change is in. */
export function classifyFiles(
  files: readonly SortedFile[],
  { changes, concerns }: Pick<Check, "changes" | "concerns">,
  unread: readonly Unread[],
  facts: readonly Derived[],
  omitted: readonly Footprint[],
): ChangedFile[] {
  const made = new Map<string | undefined, string[]>();
  for (const {
    derived: {
      fact: { subject },
    },
    names,
  } of omitted)
    if (subject.type === "job" && names.length > 0) made.set(subject.at?.file, []);
  for (const { finding } of facts) {
    for (const { recipe } of finding.outputs) append(made, recipe.at?.file, endingOf(recipe.output.name));
    for (const each of finding.mentions)
      if (each.type === "ddl") append(made, each.at.file, endingOf(each.name.name));
  }
  const unreadFiles = new Set(files.flatMap(({ file, unread }) => (unread ? file : [])));
  // A change is listed once, at one place, though several files may each have a part in it.
  const editsIn = ({ file, looksSame }: SortedFile): Check["changes"] =>
    changes.filter(
      ({ at, dataset }) =>
        at?.file === file ||
        (!looksSame && !unreadFiles.has(at?.file ?? "") && made.get(file)?.includes(endingOf(dataset))),
    );
  const editsByFile = files.map(editsIn);
  const explained = new Set(editsByFile.flat());
  // The edit of a macro or a setting shows in the models that use it, and nothing tells which file it came from.
  const elsewhere = changes.filter((edit) => !explained.has(edit));

  return files.map((sorted, index): ChangedFile => {
    const { file, status, known, looksSame } = sorted;
    const as = (kind: ChangedFile["class"], reason: string): ChangedFile => ({
      file,
      status,
      class: kind,
      reason,
    });
    const unknown = unread.find(({ at }) => at?.file === file);
    if (unknown) return as("unreadable", unknown.detail);
    if (known) return { file, status, ...known };
    if (sorted.unread) return { ...as("irrelevant", "names no table that the base knows"), unread: true };
    const own = editsByFile[index] ?? [];
    const edits = own.length > 0 || looksSame || made.has(file) ? own : elsewhere;
    const [first] = edits;
    const unreadable = edits.find(({ change }) => change === "unreadable");
    if (unreadable && edits.every(({ change }) => change === "unreadable"))
      return as("unreadable", unreadable.detail);
    if (first)
      return as(
        "changed-meaning",
        `${first.dataset}${edits.some(({ dataset }) => dataset !== first.dataset) ? " and others" : ""}`,
      );
    const concern = concerns.find(({ at, rule }) => at?.file === file && rule !== "consumer");
    return concern ? as("changed-meaning", concern.message) : as("same-meaning", "makes the same data");
  });
}
