import { Unrenderable } from "../../jinja/budget.js";
import { Return } from "../../jinja/interpreter.js";
import { type Callable, show, Thing, thingOf, type Value, withParameters } from "../../jinja/values.js";

/** The same at every scan, so that a clock never looks like an edit. */
const MOMENT = "2000-01-01 00:00:00";
const moment: Thing = thingOf(
  { strftime: () => MOMENT, isoformat: () => MOMENT, astimezone: () => moment, date: () => moment },
  { text: MOMENT },
);
export const nothing: Callable = () => "";

const raise: Callable = ([message]) => {
  throw new Unrenderable(`it raises an error (${show(message).trim().slice(0, 100)})`);
};

/** The part of dbt's context that is the same for every node. */
export const CONSTANTS: Readonly<Record<string, Value>> = {
  log: nothing,
  print: nothing,
  dbt_version: "1.10.0",
  run_started_at: moment,
  invocation_id: "invocation",
  flags: thingOf({ FULL_REFRESH: false, WHICH: "run", EMPTY: false }),
  should_full_refresh: () => false,
  // The real environment is never read: in CI it holds secrets, and the template may be a stranger's.
  env_var: withParameters("var default", (name, otherwise) => {
    if (otherwise !== undefined) return otherwise;
    throw new Unrenderable(`the environment variable ${show(name)} has no default`);
  }),
  return: ([value]) => {
    throw new Return(value);
  },
  exceptions: new Thing((name) => (name.startsWith("warn") ? nothing : raise)),
  modules: new Thing((name) => {
    throw new Unrenderable(`Python's ${name} module is not supported`);
  }),
  slug_of: ([text]) =>
    show(text).toLowerCase().replace(/[ -]+/g, "_").replace(/\W+/g, "").replace(/^\d/, "_$&"),
};
