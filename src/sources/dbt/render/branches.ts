import { unique } from "../../../model/knowledge/collections.js";
import type { Branches } from "../../../model/observation.js";
import { fingerprintOf } from "../../files/file.js";
import { type Forks, outlineOf } from "../../jinja/forks.js";
import type { Block } from "../../jinja/tree.js";
import { bareCode } from "../bare-code.js";
import type { Macros } from "./macros.js";

/** What lets a check see an edit to code that this rendering left out. A branch includes the macros that it calls. */
export function branchesOf(template: string, forks: readonly Forks[], macros: Macros): Branches | undefined {
  if (forks.every(({ skipped }) => skipped.size === 0)) return undefined;
  const digestOf = (text: string): string => {
    const [, ...called] = macros.textsReachedFrom(text);
    return fingerprintOf(text, called.map(bareCode));
  };
  const digestsOf = (blocks: Block[]): string[] =>
    unique(blocks.map((block) => outlineOf(block, bareCode)))
      .filter(Boolean)
      .map(digestOf);
  const taken = digestsOf(forks.flatMap((each) => [...each.taken]));
  const skipped = digestsOf(forks.flatMap((each) => [...each.skipped]));
  return { code: digestOf(template), taken, skipped: skipped.filter((each) => !taken.includes(each)) };
}
