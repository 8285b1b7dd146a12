import type { EdgeSubtype } from "../../model/lineage.js";

/** How a calculation language uses what its functions are given. Names are in upper case. */
export interface FormulaLanguage {
  /** Matches each comment, string, reference, word, bracket and comma. */
  readonly tokens: RegExp;
  roleIn(call: string, argument: number): EdgeSubtype | undefined;
}

export interface Mention {
  /** The token: a reference or a word that calls nothing. */
  readonly text: string;
  readonly role: EdgeSubtype;
  readonly counted: boolean;
  /** The string that comes right before the argument that it is in, as in `"Total", SUM([x])`. */
  readonly named?: string | undefined;
}

interface Call {
  readonly name: string;
  argument: number;
  label?: string | undefined;
  named?: string | undefined;
  inCondition?: boolean;
}

const CONDITION_STARTS = /^(?:IF|ELSEIF|CASE|WHEN)$/;

/** The names in a formula, each with the role that the functions around it give it. */
export function mentionsIn(formula: string, language: FormulaLanguage): Mention[] {
  const tokens = (formula.match(language.tokens) ?? []).filter((token) => !/^(?:\/[/*]|--)/.test(token));
  const calls: Call[] = [{ name: "", argument: 0 }];
  const mentions: Mention[] = [];
  for (const [index, token] of tokens.entries()) {
    const call = calls.at(-1) ?? { name: "", argument: 0 };
    const word = token.toUpperCase();
    if (token === "(") calls.push({ name: tokens[index - 1]?.toUpperCase() ?? "", argument: 0 });
    else if (token === "{") calls.push({ name: token, argument: 0 });
    else if (token === ")" || token === "}") calls.splice(Math.max(1, calls.length - 1));
    else if (token === "," && call.name === "{") continue;
    else if (token === "," || token === ":")
      Object.assign(call, { argument: call.argument + 1, named: call.label, label: undefined });
    else if (token.startsWith('"'))
      call.label = /^[,(]$/.test(tokens[index - 1] ?? "") ? token.slice(1, -1) : undefined;
    else if (word === "THEN") call.inCondition = false;
    else if (CONDITION_STARTS.test(word) && language.roleIn(word, -1)) call.inCondition = true;
    else if (tokens[index + 1] !== "(" || token.endsWith("]")) {
      const roles = calls.flatMap((each) =>
        each.inCondition ? "CONDITIONAL" : (language.roleIn(each.name, each.argument) ?? []),
      );
      const role =
        roles.find((each) => each !== "AGGREGATION") ??
        roles[0] ??
        (tokens.length === 1 && token === formula.trim() ? "IDENTITY" : "TRANSFORMATION");
      const counted = calls.some(({ name }) => name.includes("COUNT"));
      mentions.push({ text: token, role, counted, named: calls.find(({ named }) => named)?.named });
    }
  }
  return mentions;
}
