import type { DialectName } from "../model/platform.js";
import { outlineScript } from "./outline.js";
import { parse } from "./parser/index.js";
import { describeOutputs, distinctGaps, schemaChangesOf } from "./result/analysis.js";
import { Places } from "./result/places.js";
import { routineName, routinesIn } from "./script/routine-index.js";
import { ScriptState } from "./script/state.js";
import { runScript } from "./script/statements.js";
import type { Name } from "./tree/expression.js";
import type { Statement } from "./tree/statement.js";
import { tablesNamed } from "./tree/walk.js";
import type { Script, ScriptAnalysis, ScriptOutline, ScriptOutput, SqlContext } from "./types.js";

function lastParts(names: readonly Name[]): string[] {
  return [...new Set(names.map((name) => name.at(-1)?.key ?? ""))];
}

export class ParsedScript implements Script {
  private readonly statements: readonly Statement[];

  constructor(
    private readonly text: string,
    readonly dialect: DialectName,
  ) {
    this.statements = parse(text, dialect);
  }

  mentions(): { defines: string[]; uses: string[] } {
    const { read, written } = tablesNamed(this.statements);
    return { defines: lastParts(written), uses: lastParts(read) };
  }

  outline(context: SqlContext): ScriptOutline | undefined {
    return outlineScript(this.statements, this.text, new ScriptState(this.dialect, context, this.statements));
  }

  analyse(context: SqlContext = {}): ScriptAnalysis {
    const { script, places } = this.run(context);
    const outputs = describeOutputs(script, places);
    return {
      outputs,
      schemaChanges: schemaChangesOf(script, places),
      routines: routinesIn(this.statements).map((routine) => ({
        name: routineName(routine),
        text: this.text.slice(routine.start, routine.end),
      })),
      emptied: [...script.tables.lasting.values()].flatMap(({ name, emptiedAt }) =>
        emptiedAt ? { table: name, at: places.of(emptiedAt) } : [],
      ),
      files: [...script.tables.lasting.values()].filter((table) => table.isFile).map((table) => table.name),
      gaps: distinctGaps(outputs),
    };
  }

  /** For callers that do not keep schemas or routines. */
  outputs(context: SqlContext): ScriptOutput[] {
    const { script, places } = this.run(context);
    return describeOutputs(script, places);
  }

  private run(context: SqlContext): { script: ScriptState; places: Places } {
    const script = new ScriptState(this.dialect, context, this.statements);
    runScript(this.statements, this.text, script);
    return { script, places: new Places(this.text, context.file) };
  }
}
