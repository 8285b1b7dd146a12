import { KnockonError } from "../model/errors.js";

/** One input of an operation. The same entry gives a CLI option, a query parameter and the library's check. */
export interface Parameter {
  /** `list` is any number of `choices`, or of texts if there are none. `time` is ISO 8601, or a span before now such as `7d`. */
  readonly type: "text" | "count" | "flag" | "time" | "choice" | "list";
  readonly description: string;
  readonly choices?: readonly string[];
  readonly required?: boolean;
}

export type Parameters = Readonly<Record<string, Parameter>>;

/** Takes values as programs give them or as text, and returns them in their own types. */
export function checkInput(parameters: Parameters, input: object): Record<string, unknown> {
  const given = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
  for (const name of given.keys()) {
    if (Object.hasOwn(parameters, name)) continue;
    const known = Object.keys(parameters).join(", ") || "none";
    throw new KnockonError("bad-option", `Unknown option "${name}".`, `The options are: ${known}.`);
  }
  const checked: Record<string, unknown> = {};
  for (const [name, parameter] of Object.entries(parameters)) {
    if (given.has(name)) checked[name] = checkValue(name, parameter, given.get(name));
    else if (parameter.required) {
      throw new KnockonError("bad-option", `No ${name} was given.`, `Give ${parameter.description}.`);
    }
  }
  return checked;
}

function checkValue(name: string, { type, choices = [] }: Parameter, value: unknown): unknown {
  const refuse = (expected: string, shown = value): never => {
    const words = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    // Some options are named by a preposition, which reads as no noun.
    const noun = /^(at|by|to|from|since|before)$/.test(words) ? `value for "${words}"` : words;
    throw new KnockonError("bad-option", `"${String(shown)}" is not a valid ${noun}.`, `Use ${expected}.`);
  };
  const choose = (item: unknown): string =>
    choices.find((choice) => choice.toLowerCase() === String(item).trim().toLowerCase()) ??
    refuse(`one of: ${choices.join(", ")}`, item);
  const word = (item: string): string => item.trim() || refuse("some texts, with commas between them");
  switch (type) {
    case "text":
      return typeof value === "string" && value.trim() !== "" ? value : refuse("some text, once");
    case "count":
      return /^\d{1,15}$/.test(String(value)) ? Number(value) : refuse("a whole number, 0 or more");
    case "flag":
      return /^(true|false|)$/.test(String(value)) ? String(value) !== "false" : refuse("true or false");
    case "time":
      return (
        timeOf(value) ?? refuse("a time like 2024-05-01 or 2024-05-01T06:00:00Z, or a span like 12h or 7d")
      );
    case "choice":
      return choose(value);
    case "list":
      return [value].flat().flatMap((item) =>
        String(item)
          .split(",")
          .map(choices.length > 0 ? choose : word),
      );
  }
}

const SPAN = /^(\d{1,5})\s*([smhdw])$/;
const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** In UTC. A time without a zone is read as UTC, so that a question means the same on every machine. */
export function timeOf(value: unknown): string | undefined {
  if (value instanceof Date) return value.toJSON() ?? undefined;
  const text = String(value).trim();
  const [, amount, unit] = SPAN.exec(text) ?? [];
  if (unit) return new Date(Date.now() - Number(amount) * (SECONDS_IN[unit] ?? 0) * 1000).toISOString();
  const [, day, time = "00:00", zone = "Z"] = ISO_TIME.exec(text) ?? [];
  // Date takes 30 February for a day in March.
  if (!day || !new Date(day).toJSON()?.startsWith(day)) return undefined;
  return new Date(`${day}T${time}${zone.length === 3 ? `${zone}:00` : zone}`).toJSON() ?? undefined;
}
