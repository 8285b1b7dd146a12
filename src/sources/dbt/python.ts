import { barePython, PYTHON_STRING_OR_COMMENT } from "./bare-code.js";
import { type Reference, referencesIn } from "./render/references.js";

/** A call that dbt reads from a Python model's text, without running it. */
interface DbtCall {
  readonly name: string;
  /** As in `ref("orders")`. Jinja writes literals as Python does. */
  readonly text: string;
  readonly hasOnlyLiterals: boolean;
}

const STRING_WITH_PREFIX = new RegExp(`(?:\\b[rbu]{1,2})?(?:${PYTHON_STRING_OR_COMMENT.source})`, "gi");

/** The same code with each string blanked, so that what is in one is not taken for code. */
function withoutStrings(code: string): string {
  return code.replace(PYTHON_STRING_OR_COMMENT, (text) => `"${" ".repeat(text.length - 2)}"`);
}

function dbtCallsIn(python: string): DbtCall[] {
  const code = barePython(python);
  const bare = withoutStrings(code);
  return [...bare.matchAll(/(?<![\w.])dbt\.(ref|source|config)\s*\(/g)].flatMap(
    ({ 0: opening, 1: name = "", index }) => {
      const start = index + opening.length;
      let end = start;
      for (let depth = 1; depth > 0; end++) {
        if (end >= bare.length) return [];
        depth += Number(bare[end] === "(") - Number(bare[end] === ")");
      }
      const values = bare
        .slice(start, end)
        .replace(/\w+\s*=|\b(True|False|None|set)\b|\b[rbu]{1,2}(?=")/gi, "");
      return {
        name,
        text: code.slice(index + "dbt.".length, end),
        hasOnlyLiterals: !/\b[a-z_]/i.test(values),
      };
    },
  );
}

/** Its calls of `dbt.config`, as a template. */
export function configCallsIn(python: string): string {
  return dbtCallsIn(python)
    .flatMap(({ name, text }) => (name === "config" ? `{{ ${text.replace(STRING_WITH_PREFIX, "$1")} }}` : []))
    .join("");
}

export function pythonReferencesIn(python: string): Reference[] {
  return dbtCallsIn(python).flatMap(({ name, text }) => (name === "config" ? [] : referencesIn(text)));
}

/** Why dbt would refuse this file in a folder of models, each with a word of the line at fault. */
export function findPythonFaults(python: string): [word: string, fault: string][] {
  const bare = withoutStrings(barePython(python));
  if (bare.trim() === "") return [];
  const definitions = [...bare.matchAll(/\bdef\s+model\s*\(([^)]*)\)/g)];
  if (definitions.length !== 1) return [["def", "must define one function named model"]];
  const parameters = definitions[0]?.[1] ?? "";
  const faults: [string, string][] = dbtCallsIn(python)
    .filter(({ hasOnlyLiterals }) => !hasOnlyLiterals)
    .map(({ name }) => [`dbt.${name}`, `gives dbt.${name} something that is not a literal`]);
  if (!/^\s*dbt\b[^,]*,\s*\w/.test(parameters))
    faults.push(["model", "must give its function two parameters, dbt and a session"]);
  if (!/\breturn\b/.test(bare)) faults.push(["model", "returns no data frame"]);
  const [jinja] = /\{[{%#]/.exec(python) ?? [];
  if (jinja) faults.push([jinja, `has ${jinja}, and no Jinja is allowed in Python`]);
  return faults;
}
