import { ensure } from "../../../model/knowledge/collections.js";
import { fingerprintOf } from "../../files/file.js";
import { bareCode } from "../bare-code.js";
import { type Environment, variableIn } from "./environment.js";
import { jinjaIn, wordsOf } from "./macros.js";

/** By package and text. Most macros are reached from many models. */
const digests = new WeakMap<Environment, Map<string, Map<string, string>>>();

/** Of one template or macro, with the values of the variables that it names. */
function digestText(text: string, environment: Environment, owner: string): string {
  const variables = [...wordsOf(jinjaIn(text).join(" "))].flatMap((word) => {
    const value = environment.macros.hasPackage(word) ? undefined : variableIn(environment, owner, word);
    return value === undefined ? [] : [[word, value]];
  });
  return fingerprintOf(bareCode(text), variables);
}

/**
 * A digest of all that could decide what a template gives: its code, the macros that it could call on any branch,
 * and the values of the variables that they name. Comments and layout do not count.
 */
export function digestOfCode(
  template: string,
  environment: Environment,
  owner: unknown = environment.name,
): string {
  const known = ensure(
    ensure(digests, environment, () => new Map()),
    String(owner),
    () => new Map(),
  );
  return fingerprintOf(
    environment.macros
      .textsReachedFrom(template)
      .map((text) => ensure(known, text, () => digestText(text, environment, String(owner)))),
  );
}
