import { bindExpression } from "../bind/expression.js";
import { dynamicSql } from "../bind/problems.js";
import type { Scope } from "../bind/scope.js";
import { parse } from "../parser/index.js";
import type { Name } from "../tree/expression.js";
import type { Execute } from "../tree/statement.js";
import type { ScriptState } from "./state.js";
import { capturing, runStatements } from "./statements.js";
import { tablesSeen } from "./tables-seen.js";
import { textsOf, UNKNOWN } from "./texts.js";
import { linkUnread } from "./transfer.js";
import { assignRow, textsIn } from "./variables.js";

/** A name that stands for the unknown parts of a text, so that the rest can still be parsed. */
const HOLE = "knockon_unknown_text";

export function runExecute(execute: Execute, scope: Scope): void {
  const { script } = scope;
  if (execute.into) {
    const relation = capturing(script, () => runExecute({ ...execute, into: undefined }, scope));
    assignRow(execute.into, relation, execute, script);
    return;
  }
  bindExpression(execute.sql, scope);
  const values = execute.using.map(({ value }) => bindExpression(value, scope));
  const readsVariables = textsOf(execute.sql, () => undefined).some((text) => text.includes(UNKNOWN));
  const texts = textsIn(execute.sql, script).filter((text) => text.trim() !== "");

  const arms = texts.map((text) => (): void => {
    if (text.includes(UNKNOWN) || !script.routines.mayFollow("dynamic SQL", execute)) {
      linkWhatShows(text, execute, script);
      return;
    }
    const { sql, parameters } = numberParameters(text, execute.using.length > 0);
    for (const [position, flow] of values.entries()) {
      const name = execute.using[position]?.name ?? parameters[position];
      const names =
        name === undefined ? [] : [name.toLowerCase(), `@${name.toLowerCase().replace(/^@/, "")}`];
      script.frame.declare([`$${position + 1}`, ...names], flow);
    }
    if (readsVariables) script.dynamicStatements++;
    const statements = parse(sql, script.dialect, {
      inRoutine: script.frame.routine !== undefined && !/^\s*select/i.test(sql),
    });
    script.routines.following("dynamic SQL", () =>
      script.within(script.frame, execute, () => runStatements(statements, script)),
    );
  });
  if (arms.length > 1) script.control.branch(arms, true);
  else arms[0]?.();
}

/** USING fills `?` and `:name` in the order in which they appear. */
function numberParameters(text: string, hasValues: boolean): { sql: string; parameters: string[] } {
  const parameters: string[] = [];
  let marks = 0;
  const sql = !hasValues
    ? text
    : text.replace(/'[^']*'|"[^"]*"|::|\?|:[a-z]\w*/gi, (token) => {
        if (token === "?") return `$${++marks}`;
        if (/^:\w/.test(token) && !parameters.includes(token)) parameters.push(token);
        return token;
      });
  return { sql, parameters };
}

function linkWhatShows(text: string, execute: Execute, script: ScriptState): void {
  script.report(dynamicSql(execute));
  const { read, written } = tablesSeen(parse(text.replaceAll(UNKNOWN, HOLE), script.dialect));
  const isWhole = (name: Name): boolean => !name.some((part) => part.key.includes(HOLE));
  script.within(script.frame, execute, () =>
    linkUnread(read.filter(isWhole), written.filter(isWhole), execute, script),
  );
}
