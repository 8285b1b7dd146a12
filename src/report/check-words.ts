import type { Edit, Expressions } from "../analysis/change/types.js";
import type { Check, Concern } from "../analysis/gate/types.js";
import { groupBy, unique } from "../model/knowledge/collections.js";
import { ANY_REVIEWER } from "../model/policy.js";
import { shellWord } from "../model/shell.js";
import { oneLine } from "./escape.js";
import { gapClauses } from "./gaps.js";
import { countsText } from "./impact-words.js";
import { count } from "./words.js";

export function baseText({ base }: Check): string {
  return base.commit && !base.commit.startsWith(base.name)
    ? `${base.name} (${base.commit.slice(0, 7)})`
    : base.name;
}

/** Never reads as an all-clear while something is unknown. */
export function outcomeText({ changes, summary, gaps, concerns, files, hidden }: Check): string {
  if (changes.length + summary.total === 0) {
    if (concerns.length > 0) return "no change in logic, but see below.";
    const unread = files.filter((file) => file.unread).length;
    const searched = ` ${count(unread, "changed file")} that knockon does not read ${unread === 1 ? "names" : "name"} no known table.`;
    return `no change in meaning.${unread > 0 ? searched : ""}`;
  }
  const critical = summary.critical > 0 ? ` (${summary.critical} critical)` : "";
  const parts = [
    count(changes.length, "change"),
    summary.total > 0
      ? countsText(summary, "consumer") + critical
      : `no ${gaps.length > 0 ? "known " : ""}consumer is affected`,
    hidden.byAccess && `your access hides ${count(hidden.byAccess, "affected asset")}`,
    ...gapClauses(gaps, summary.total > 0),
  ];
  return `${parts.filter(Boolean).join("; ")}.`;
}

export function editedText({ dataset, column }: Edit): string {
  return column === null ? dataset : `${dataset}.${column}`;
}

const LONGEST_EXPRESSION = 110;
const BEFORE_THE_DIFFERENCE = 40;

/** Each on one line. Unless `full`, long ones are cut to the part where they begin to differ. */
export function expressionsText(expression: Expressions, full: boolean): Expressions {
  const [before, after] = [[...oneLine(expression.before)], [...oneLine(expression.after)]];
  const shared = before.concat("").findIndex((character, index) => character !== after[index]);
  const isShort = Math.max(before.length, after.length) <= LONGEST_EXPRESSION;
  const start = full || isShort ? 0 : Math.max(0, shared - BEFORE_THE_DIFFERENCE);
  const end = full ? Number.POSITIVE_INFINITY : start + LONGEST_EXPRESSION;
  const cut = (text: string[]): string =>
    `${start > 0 ? "…" : ""}${text.slice(start, end).join("")}${text.length > end ? "…" : ""}`;
  return { before: cut(before), after: cut(after) };
}

/** The concerns that one sign-off would settle. */
export interface Request {
  /** Any one will do. */
  readonly approvers: readonly string[];
  readonly contacts: readonly string[];
  readonly concerns: readonly Concern[];
  /** The ways to lift them. */
  readonly fixes: readonly string[];
}

export function requestsOf({ concerns, approvers }: Check): Request[] {
  const open = concerns.filter(({ level, signedOffFor }) => level === "block" && signedOffFor === undefined);
  return [...groupBy(open, (concern) => concern.approvers.join("\n")).values()].map((own) => {
    const asked = own[0]?.approvers ?? [];
    const contacts = approvers.flatMap((each) =>
      asked.includes(each.owner) ? Object.values(each.contacts) : [],
    );
    return { approvers: asked, contacts, concerns: own, fixes: unique(own.flatMap(({ fix }) => fix ?? [])) };
  });
}

/** Warnings that the lists of changes and consumers do not already give. */
export function otherWarnings({ concerns, tests }: Check): Concern[] {
  const isTest = (concern: Concern): boolean => tests.some(({ dataset }) => dataset === concern.dataset);
  return concerns.filter((each) => each.level === "warn" && (each.rule !== "consumer" || isTest(each)));
}

/** For whom a sign-off was given. */
export function signedForText(owner: string): string {
  return owner === ANY_REVIEWER ? "as a reviewer" : `for ${owner}`;
}

/** An owner may be called anything, and the command is there to be pasted into a shell. */
export function approveCommand({ digest }: Check, owner: string): string {
  return `knockon approve --digest ${digest} --owner ${shellWord(owner)} --reason "..."`;
}
