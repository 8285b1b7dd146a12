import { isJson, mapChildren, redactCutLogin, redactJson } from "./json.js";
import { redactName } from "./names.js";
import { redactText } from "./text.js";

/** The fields of our own types that hold sentences. */
const PROSE = new Set(
  "description message fix reason title summary resolution evidence note detail stackTrace lastError tags".split(
    " ",
  ),
);
/** Those that hold SQL or a formula. A secret there is blanked in place, so that positions stay right. */
const CODE = new Set(["text", "expression", "definition", "settings", "formula", "sql"]);

export interface FieldRules {
  /** Cleans SQL or a formula. By default that is left as it is. */
  readonly code?: (text: string) => string;
  readonly prose?: (text: string, key: string) => string;
}

/**
 * One of our own values, such as an observation or a saved plan, without the secrets in its names, its sentences and
 * its `meta`. Any other text is cleaned as a name is, so a field that is added later is covered without being listed.
 */
export function redactFields<Value>(whole: Value, { code, prose = redactText }: FieldRules = {}): Value {
  const visit = (value: unknown, key: string): unknown => {
    if (typeof value === "string") {
      if (CODE.has(key)) return code ? code(value) : value;
      return PROSE.has(key) ? prose(value, key) : redactName(value);
    }
    if (!isJson(value)) return mapChildren(value, key, visit);
    if (key === "meta") return redactJson(value);
    if (key === "settings") return mapChildren(value, key, (setting) => visit(setting, key));
    return mapChildren(redactCutLogin(value), key, visit);
  };
  return visit(whole, "") as Value;
}
