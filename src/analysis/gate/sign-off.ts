import { compareText, unique, uniqueBy } from "../../model/knowledge/collections.js";
import type { Verdict } from "../../model/policy.js";
import type { SignOff } from "../../model/records.js";
import type { Check, Concern } from "./types.js";

/** The same check with these sign-offs added. One for another digest, or for an owner not asked, is ignored. */
export function withSignOffs(check: Check, offered: readonly SignOff[]): Check {
  const asked = new Set(check.concerns.flatMap(({ approvers }) => approvers));
  const signOffs = uniqueBy(
    [...check.signOffs, ...offered].filter(
      ({ digest, owner }) => digest === check.digest && asked.has(owner),
    ),
    ({ owner, by, via }) => JSON.stringify([owner, by, via]),
  );
  const signed = new Set(signOffs.map(({ owner }) => owner));
  const concerns = check.concerns.map((concern): Concern => {
    const signedOffFor = concern.approvers.find((owner) => signed.has(owner));
    return signedOffFor === undefined ? concern : { ...concern, signedOffFor };
  });
  const blocking = concerns.filter(({ level, signedOffFor }) => level === "block" && !signedOffFor);
  const awaiting = unique(blocking.flatMap(({ approvers }) => approvers)).sort(compareText);
  return { ...check, verdict: verdictOf(concerns), concerns, signOffs, awaiting };
}

/** A change that needed sign-offs and has them passes: its approvers saw the warnings too. */
function verdictOf(concerns: readonly Concern[]): Verdict {
  const open = concerns.filter(({ signedOffFor }) => signedOffFor === undefined);
  if (open.some(({ level }) => level === "block")) return "block";
  if (open.some(({ rule }) => rule === "unreadable")) return "warn";
  return open.length === 0 || concerns.some(({ level }) => level === "block") ? "pass" : "warn";
}
