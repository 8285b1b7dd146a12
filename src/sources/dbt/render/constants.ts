import { createHash } from "node:crypto";
import { parseYamlDocument } from "../../files/yaml.js";
import { ITEMS_A_STEP, spend, Unrenderable } from "../../jinja/budget.js";
import { Return } from "../../jinja/interpreter.js";
import { type Callable, fromJson, show, Thing, thingOf, type Value } from "../../jinja/values.js";

export const nothing: Callable = () => "";

export const RAISES = "it raises an error";

const raise: Callable = ([message]) => {
  throw new Unrenderable(`${RAISES} (${show(message).trim().slice(0, 100)})`);
};

/** These differ from run to run, so a branch that one of them switches off may still be taken. */
export const OF_THE_RUN = new Set([
  "flags",
  "should_full_refresh",
  "run_started_at",
  "results",
  "schemas",
  "database_schemas",
  "selected_resources",
]);

/** The part of dbt's context that is the same for every node. */
export const CONSTANTS: Readonly<Record<string, Value>> = {
  log: nothing,
  print: nothing,
  dbt_version: "1.10.0",
  invocation_id: "invocation",
  flags: thingOf({ FULL_REFRESH: false, WHICH: "run", EMPTY: false }),
  should_full_refresh: () => false,
  return: ([value]) => {
    throw new Return(value);
  },
  exceptions: new Thing((name) => (name.startsWith("warn") ? nothing : raise)),
  // What an on-run-end hook is told of the run.
  results: [],
  schemas: [],
  database_schemas: [],
  selected_resources: [],
  thread_id: "thread",
  local_md5: ([text]) => createHash("md5").update(show(text)).digest("hex"),
  fromyaml: ([text, otherwise]) => {
    spend(show(text).length);
    const document = parseYamlDocument(show(text), "The text given to fromyaml", { uniqueKeys: false });
    if (document.errors.length > 0) return otherwise ?? null;
    const json: unknown = document.toJS();
    // Aliases can make it far larger than its text.
    spend(JSON.stringify(json).length / ITEMS_A_STEP);
    return fromJson(json);
  },
  slug_of: ([text]) =>
    show(text).toLowerCase().replace(/[ -]+/g, "_").replace(/\W+/g, "").replace(/^\d/, "_$&"),
};
