import { ensure, unique } from "../../../model/knowledge/collections.js";
import type { Branches } from "../../../model/observation.js";
import { fingerprintOf } from "../../files/file.js";
import { isObject, objectOf } from "../../files/json.js";
import { outlineOf } from "../../jinja/forks.js";
import type { Block } from "../../jinja/tree.js";
import { bareCode } from "../bare-code.js";
import type { Context } from "./context.js";
import { digestOfCode } from "./digest.js";
import type { Environment } from "./environment.js";
import { wordsOf } from "./macros.js";
import type { Reference } from "./references.js";

/** Calls whose arguments never reach the SQL. */
const SPEAKS_TO_PEOPLE = /^(log|print|log_info|warn|raise_\w+)$/;
const NAMES_NO_COLUMN = /^(ref|source|var|env_var|config|dispatch)$/;

/** What a branch holds. */
export interface BranchContents {
  /** Its SQL, and the strings in its tags. */
  readonly texts: string[];
  /** The names of the macros and variables that it uses. */
  readonly names: string[];
  readonly references: Reference[];
}

function calleeOf(node: unknown): string {
  const { type, callee } = objectOf(node);
  return type === "CallExpression" ? String(objectOf(objectOf(callee).property ?? callee).value) : "";
}

export function contentsOf(
  node: unknown,
  found: BranchContents = { texts: [], names: [], references: [] },
): BranchContents {
  const { type, value, args, test, body, alternate } = objectOf(node);
  const callee = calleeOf(node);
  if (type === "StringLiteral") found.texts.push(String(value));
  else if (type === "Identifier") found.names.push(String(value));
  else if (type === "If") {
    // The strings of a condition, such as a target's name, never reach the SQL.
    contentsOf(test, { ...found, texts: [] });
    contentsOf([body, alternate], found);
  } else if (NAMES_NO_COLUMN.test(callee)) {
    const inner = contentsOf(args);
    found.names.push(callee, ...inner.names, ...inner.texts);
    if (callee === "ref" || callee === "source") found.references.push({ kind: callee, names: inner.texts });
  } else if (!SPEAKS_TO_PEOPLE.test(callee) && (isObject(node) || Array.isArray(node)))
    for (const part of node instanceof Map ? [...node] : Object.values(node)) contentsOf(part, found);
  return found;
}

/** A template that reaches the macros and variables of these names. */
export function tagNaming(names: readonly string[]): string {
  return `{{ ${[...wordsOf(names.join(" "))].join(" ")} }}`;
}

export function skippedBy(contexts: readonly Context[]): Block[] {
  const taken = new Set(contexts.flatMap(({ interpreter }) => [...interpreter.forks.taken]));
  return unique(contexts.flatMap(({ interpreter }) => [...interpreter.forks.skipped])).filter(
    (block) => !taken.has(block),
  );
}

/** A branch that only writes to the log or raises an error has no bearing on the data of a run that succeeds. */
function withoutMessages(block: Block): Block {
  return block.filter((node) => !SPEAKS_TO_PEOPLE.test(calleeOf(node.type === "Set" ? node.value : node)));
}

/** A macro's branches are met again in every model that calls it. */
const digests = new WeakMap<Environment, WeakMap<Block, Map<unknown, string[]>>>();

/** Gives none for a branch that holds nothing. */
function digestBranch(block: Block, environment: Environment, owner: unknown): string[] {
  const byBlock = ensure(digests, environment, () => new WeakMap());
  return ensure(
    ensure(byBlock, block, () => new Map()),
    owner,
    () => {
      const code = withoutMessages(block);
      const outline = outlineOf(code, bareCode);
      return outline
        ? [fingerprintOf(outline, digestOfCode(tagNaming(contentsOf(code).names), environment, owner))]
        : [];
    },
  );
}

/** What lets a check see an edit to code that this rendering left out. A branch includes the macros that it calls. */
export function branchesOf(
  template: string,
  contexts: readonly Context[],
  environment: Environment,
  owner: unknown,
): Branches | undefined {
  const forks = contexts.map(({ interpreter }) => interpreter.forks);
  const forOthers = [...new Map(contexts.flatMap((context) => [...context.forOtherAdapters]))].map((texts) =>
    texts.map((text) => fingerprintOf(bareCode(text))),
  );
  if (forOthers.length === 0 && forks.every(({ skipped }) => skipped.size === 0)) return undefined;
  const digestsOf = (blocks: Block[]): string[] =>
    unique(blocks.flatMap((block) => digestBranch(block, environment, owner)));
  const taken = digestsOf(forks.flatMap((each) => [...each.taken]));
  const skipped = [
    ...digestsOf(forks.flatMap((each) => [...each.skipped])),
    ...forOthers.flatMap((pair) => pair.slice(0, 1)),
  ];
  const inMacros = forks.flatMap((each) =>
    [...each.inMacros].map((sides) => sides.flatMap((side) => digestsOf([side]))),
  );
  const takenInstead = Object.fromEntries([...inMacros, ...forOthers].filter((pair) => pair.length === 2));
  const code = digestOfCode(template, environment, owner);
  return { code, taken, skipped: skipped.filter((each) => !taken.includes(each)), takenInstead };
}
