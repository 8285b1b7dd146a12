import { unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { DialectName } from "../../model/platform.js";
import type { LoggedQuery } from "../../model/query-log.js";
import { isDbtScratch, type Setting, type Step } from "./scratch.js";

function useOf({ defaults: { database, schema } }: Setting, dialect: DialectName): string[] {
  const mark = /^(bigquery|spark|databricks|hive|mysql)$/.test(dialect) ? "`" : '"';
  const quoted = (name: string): string => mark + name.replaceAll(mark, mark + mark) + mark;
  return [
    ...(database === undefined ? [] : [`use catalog ${quoted(database)}`]),
    ...(schema === undefined ? [] : [`use schema ${quoted(schema)}`]),
  ];
}

/**
 * These steps as one script, and all that tells it from another. `dropped` are temporary tables that a DROP
 * names beside lasting ones.
 */
export function scriptOf(
  steps: readonly Step[],
  dialect: DialectName,
  target: string | undefined,
  dropped: readonly string[],
): { sql: NonNullable<LoggedQuery["sql"]>; identity: unknown } {
  const names = steps.flatMap(({ statement }) => [...statement.read, ...statement.written]);
  const isQualified = names.length > 0 && names.every((name) => name.length > 2);
  const first = isQualified ? undefined : steps[0]?.setting;
  const [texts, words]: [string[], (readonly string[])[]] = [[], []];
  let current: Setting | undefined;
  for (const { statement, setting } of steps) {
    if (!isQualified && setting !== current) {
      const uses = [...(current ? useOf(setting, dialect) : []), ...setting.uses.map(({ text }) => text)];
      texts.push(...uses);
      words.push(uses);
    }
    current = setting;
    texts.push(statement.text);
    words.push(statement.words);
  }
  const scratch = unique([...dropped, ...names.filter(isDbtScratch).map((name) => name.at(-1) ?? "")]);
  const { database, schema } = first?.defaults ?? {};
  // Tools number their temporary tables, and each run would be another job.
  const temporary = steps.flatMap(({ statement: { action, written } }) =>
    action.does === "create" && action.temporary ? (written[0]?.at(-1) ?? []) : [],
  );
  const unnumbered = (word: string): string | number => {
    const index = temporary.indexOf(word.toLowerCase().replace(/^["`]|["`]$/g, ""));
    return index < 0 ? word : index;
  };
  return {
    sql: withoutBlanks({
      ...{ text: texts.join(";\n"), dialect, defaultDatabase: database, defaultSchema: schema, target },
      scratch: scratch.length > 0 ? scratch : undefined,
    }),
    identity: [dialect, database, schema, target, scratch, words.map((each) => each.map(unnumbered))],
  };
}
