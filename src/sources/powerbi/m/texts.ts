import { UNKNOWN_TEXT } from "./connectors.js";
import { itemsIn, textIn, type Value } from "./values.js";

/** Models build their SQL, and choose their servers, out of parameters. */
export function textOf(parts: readonly Value[], separator = ""): Value {
  return { kind: "text", value: parts.map((part) => textIn(part) ?? UNKNOWN_TEXT).join(separator) };
}

export function textFunction(name: string, args: readonly Value[]): Value | undefined {
  const [first, second, third] = args;
  const text = textIn(first);
  if (name === "Text.Combine" && first?.kind === "list" && first.items.some(textIn))
    return textOf(itemsIn(first), textIn(second));
  if (text === undefined) return undefined;
  if (/^Text\.(?:From|Trim|Clean)$/.test(name)) return first;
  if (name === "Text.Upper" || name === "Text.Lower")
    return { kind: "text", value: name === "Text.Upper" ? text.toUpperCase() : text.toLowerCase() };
  const old = textIn(second);
  if (name !== "Text.Replace" || !old) return undefined;
  return { kind: "text", value: text.replaceAll(old, () => textIn(third) ?? UNKNOWN_TEXT) };
}

/** `Environment = "PROD"`, by the value that the parameter has in the file. */
export function comparison(operators: readonly string[], parts: readonly Value[]): Value | undefined {
  const [left, right] = parts.map(textIn);
  if (
    operators.length !== 1 ||
    !/^(?:=|<>)$/.test(operators[0] ?? "") ||
    left === undefined ||
    right === undefined
  )
    return undefined;
  return { kind: "data", inputs: [], holds: (left === right) === (operators[0] === "=") };
}

/** What an `if` gives when it chooses among settings, and no data decides. */
export function chosenSetting(test: Value, branches: readonly Value[]): Value | undefined {
  if (test.kind === "data" && test.holds !== undefined) return branches[test.holds ? 0 : 1];
  const settings = branches.filter(
    (branch) => branch.kind === "database" || branch.kind === "file" || textIn(branch),
  );
  const [first] = settings;
  return first?.kind === "text" && settings.length > 1 ? { kind: "text", value: UNKNOWN_TEXT } : first;
}
