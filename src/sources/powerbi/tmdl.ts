import type { Place } from "../../model/lineage.js";
import { malformed } from "../bi/text.js";
import { isObject, type JsonObject, listOf, objectOf, objectsOf, textOf } from "../files/json.js";

/** An object, `measure Total = SUM(...)`, or one of its properties, `sourceColumn: amount`. */
export interface Item {
  readonly type: string;
  readonly name: string;
  /** After the `=` or the `:`. */
  readonly value: string;
  readonly description?: string | undefined;
  readonly children: Item[];
  readonly at: Place;
  /** Where the value starts. */
  readonly valueAt: Place;
}

const DECLARATION = /^(\w+)(?:\s*:(.*)|(?:\s+('(?:[^']|'')*'|[^=]*?))?\s*(?:(=)(.*))?)$/s;

export function unquoted(name: string): string {
  return /^'.*'$/s.test(name) ? name.slice(1, -1).replaceAll("''", "'") : name;
}

function indentOf(line: string): number {
  return (/^[ \t]*/.exec(line)?.[0] ?? "").replaceAll("\t", "    ").length;
}

export function parseTmdl(text: string, file: string): Item[] {
  const lines = text.split("\n");
  const roots: Item[] = [];
  const open: { item: Item; indent: number }[] = [];
  const step = Math.min(
    4,
    ...lines
      .filter((line) => line.trim())
      .slice(0, 200)
      .map((line) => indentOf(line) || 4),
  );
  let description: string[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? "";
    const content = line.trim();
    if (content.startsWith("///")) description.push(content.slice(3).trim());
    if (content === "" || content.startsWith("//")) continue;
    const at = { file, line: index + 1, column: line.indexOf(content) + 1 };
    const match = DECLARATION.exec(content);
    if (!match)
      throw malformed(
        at,
        `this is not valid TMDL: ${JSON.stringify(content.slice(0, 40))}.`,
        "Save the model again",
      );
    const [, type = "", property, name = "", equals, expression = ""] = match;
    const indent = indentOf(line);
    let value = (property ?? expression).trim();
    let valueAt = at;
    if (equals && (value === "" || value === "```")) {
      const isFenced = value !== "";
      const first = lines.findIndex((each, other) => other > index && each.trim() !== "");
      // An object's expression is indented further than its properties.
      const least = Math.min(indentOf(lines[first] ?? ""), indent + step * (name ? 2 : 1));
      const ends = (each: string): boolean =>
        isFenced
          ? each.trim() === "```"
          : each.trim() !== "" && (indentOf(each) < least || indentOf(each) <= indent);
      let end = index + 1;
      while (end < lines.length && !ends(lines[end] ?? "")) end++;
      if (isFenced && end === lines.length)
        throw malformed(at, "this ``` is never closed.", "Save the model again");
      value = lines
        .slice(index + 1, end)
        .join("\n")
        .trimEnd();
      valueAt = { file, line: index + 2, column: 1 };
      index = isFenced ? end : end - 1;
    }
    const item = {
      type,
      name: unquoted(name),
      value,
      description: description.join(" ").trim() || undefined,
      children: [],
      at,
      valueAt,
    };
    description = [];
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    (open.at(-1)?.item.children ?? roots).push(item);
    open.push({ item, indent });
  }
  return roots;
}

export function itemsOf(parent: Pick<Item, "children"> | undefined, type: string): Item[] {
  return parent?.children.filter((item) => item.type.toLowerCase() === type.toLowerCase()) ?? [];
}

export function propertyOf(parent: Item | undefined, type: string): string | undefined {
  const value = itemsOf(parent, type)[0]?.value;
  return value && /^".*"$/s.test(value) ? value.slice(1, -1).replaceAll('""', '"') : value;
}

/** model.bim holds the same objects as JSON. */
export function itemsOfBim(bim: JsonObject, at: Place): Item[] {
  const codeOf = (value: unknown): string => listOf(value).join("\n");
  const make = (type: string, value: string, name = "", children: Item[] = []): Item => ({
    type,
    name,
    value,
    children,
    at,
    valueAt: at,
  });
  function itemOf(type: string, data: JsonObject): Item {
    const source = objectOf(data.source);
    const children = Object.entries(data).flatMap(([key, value]): Item[] => {
      if (key === "source")
        return [make(key, codeOf(source.expression ?? source.query), "", itemOf(key, source).children)];
      if (/^(?:from|to)Column$/.test(key)) {
        const parts = [data[key.replace("Column", "Table")], value];
        return [make(key, parts.map((part) => `'${String(part).replaceAll("'", "''")}'`).join("."))];
      }
      if (isObject(value)) return [itemOf(key, value)];
      if (!Array.isArray(value)) return [make(key, String(value))];
      return objectsOf(value).map((each) => itemOf(key.replace(/ies$/, "y").replace(/s$/, ""), each));
    });
    const value =
      type === "partition"
        ? (textOf(source.type) ?? "query")
        : codeOf(data.expression ?? data.filterExpression);
    return {
      ...make(type, value, textOf(data.name), children),
      description: codeOf(data.description) || undefined,
    };
  }
  return itemOf("model", objectOf(bim.model)).children;
}
