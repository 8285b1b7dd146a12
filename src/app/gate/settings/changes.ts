import { basename } from "node:path";
import type { Compared } from "../../../analysis/change/compare.js";
import { recordOf } from "../../../analysis/change/edits.js";
import type { Revision, Unread } from "../../../analysis/change/types.js";
import { groupBy, uniqueBy } from "../../../model/knowledge/collections.js";
import { digest } from "../../../model/knowledge/digest.js";
import { migratesAfter } from "../../../model/knowledge/migration.js";
import { endingOf, type Name, nameKey } from "../../../model/knowledge/names.js";
import type { Derived } from "../scratch-store.js";
import { lacking } from "../unread.js";
import { type Entry, SettingJudge } from "./judge.js";
import { isKept, mayBeSame, Reach, type Target } from "./reach.js";
import { routineState } from "./routines.js";
import { type Found, Script } from "./scripts.js";

/** One side of a check: all of its facts, and those that the other side lacks or has with other code. */
export interface Side {
  readonly all: Iterable<Derived>;
  readonly edited: readonly Derived[];
}

export interface ChangedSettings {
  /** The settings that differ, each with the tables and columns that it can affect. */
  readonly unread: readonly Unread[];
  /** Those whose effect the hashes show already. */
  readonly traced: Revision["rewrites"];
  /** Whether the new code hands the table's name to a call or a statement of unknown effect. */
  isNamedInCall(table: Name): boolean;
  readonly routineState: Revision["routineState"];
}

export function changedSettings(before: Side, after: Side, compared: Compared): ChangedSettings {
  const base = new Reach(compared.pairs, Script.listIn(before.all));
  const head = new Reach(compared.pairs, Script.listIn(after.all));
  const entriesIn = ({ edited }: Side, reach: Reach): Entry[] =>
    Script.listIn(edited).flatMap((script) => script.found.flatMap((found) => comparable(found, reach)));
  const [had, has] = [entriesIn(before, base), entriesIn(after, head)];
  const added = lacking(has, had).filter((entry) => !isInForce(entry, base));
  const removed = lacking(had, has).filter((entry) => !isInForce(entry, head));
  const [addedByKey, removedByKey] = [groupBy(added, ({ key }) => key), groupBy(removed, ({ key }) => key)];

  const judge = new SettingJudge(compared, base, head);
  const changes = [
    ...added.flatMap((entry) => judge.report(entry, removedByKey.has(entry.key) ? "edited" : "added")),
    ...removed.flatMap((entry) => judge.report(entry, addedByKey.has(entry.key) ? "edited" : "removed")),
  ];
  // An edit is found from both sides. Its place is that in the new code, and a sign-off is bound to both texts.
  const same = groupBy(changes, ({ at, datasets, columns, detail }) =>
    JSON.stringify([at?.file, datasets.map(nameKey), columns, detail]),
  );
  const unread = [...same.values()].flatMap(([first, ...others]) =>
    first ? { ...first, digest: digest([first, ...others].map((each) => each.digest).sort()) } : [],
  );
  const isNamedInCall = ({ name }: Name): boolean =>
    head
      .settingsNaming(name)
      .some(
        ({ setting: { scope } }) =>
          scope.kind === "named" && scope.names.some((each) => mayBeSame(each, name)),
      );
  return { unread, traced: judge.traced, isNamedInCall, routineState: (job) => routineState(job, head) };
}

function comparable(found: Found, reach: Reach): Entry[] {
  const { scope, topic, words } = found.setting;
  const entry = (subject: unknown, extra?: unknown, target?: Target): Entry => {
    const key = JSON.stringify([subject, topic.replace(/\S+\.(?=\S+$)/, "")]);
    return { ...found, reach, key, digest: digest([key, words, extra]), target };
  };
  if (scope.kind === "object") return [entry(endingOf(scope.name))];
  if (scope.kind === "script") return [entry(scope.path)];
  if (scope.kind !== "table" && scope.kind !== "writes")
    return [entry(scope.kind === "schema" && scope.name)];
  const targets = uniqueBy(reach.targets(found), ({ pair }) => pair);
  if (targets.length === 0) return [entry(scope.kind === "table" && [scope.name, scope.columns])];
  return targets.map((target) => {
    const { pair, columns } = target;
    const order = scope.kind === "table" ? scope.order?.filter((column) => isKept(pair, column)) : undefined;
    return entry([nameKey(recordOf(pair)), columns?.toSorted()], order, target);
  });
}

/** Whether the other side says the same in a file that did not change, and no later migration says otherwise. */
function isInForce(entry: Entry, other: Reach): boolean {
  const { scope, isAction, only } = entry.setting;
  const pair = entry.target?.pair;
  if (pair && (!pair.base || !pair.head)) return false;
  if (scope.kind === "script")
    return other
      .settingsNaming(scope.path.replace(/\.\w+$/, ""))
      .some(
        ({ setting }) =>
          setting.scope.kind === "script" && basename(setting.scope.path) === basename(scope.path),
      );
  if (isAction || (scope.kind !== "object" && (scope.kind !== "table" || only === "edited"))) return false;
  const related = other.settingsAbout(scope.name).filter(({ setting }) => setting.scope.kind === scope.kind);
  const mayUndo = ({ setting }: Found): boolean =>
    !!setting.isAction || setting.topic === entry.setting.topic;
  return related
    .filter(({ setting }) => setting.words.length === entry.setting.words.length)
    .filter((found) => comparable(found, other).some((each) => each.digest === entry.digest))
    .some(
      ({ script }) =>
        !related.some((later) => mayUndo(later) && migratesAfter(later.script.path, script.path)),
    );
}
