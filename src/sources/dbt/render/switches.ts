import { ensure } from "../../../model/knowledge/collections.js";
import { entriesOf, type JsonObject, objectOf, objectsOf, textOf, textsOf } from "../../files/json.js";
import { Context } from "./context.js";
import type { Environment } from "./environment.js";
import { Referents } from "./references.js";

/** One switch can hide another, as in `var('a') and var('b')`. */
const ROUNDS = 3;

/**
 * A manifest does not hold the project's `vars`, but it shows what they did: which models are enabled, and
 * what each depends on. This finds the true-or-false ones for which only one value explains that.
 */
export function switchesShownBy(manifest: JsonObject, environment: Environment): Map<string, boolean> {
  const referents = new Referents([manifest.nodes, manifest.sources].flatMap(entriesOf), environment.name);
  const models = [
    ...entriesOf(manifest.nodes).map(([, node]) => node),
    ...Object.values(objectOf(manifest.disabled)).flatMap(objectsOf),
  ].filter((node) => node.resource_type === "model" && node.language !== "python");
  const switches = new Map<string, boolean>();
  const askers = new Map<string, Set<JsonObject>>();

  function surprisesIn(model: JsonObject): number {
    const context = new Context({ ...environment, switches }, model);
    context.render(textOf(model.raw_code ?? model.raw_sql) ?? "");
    for (const name of context.unknownSwitches) ensure(askers, name, () => new Set()).add(model);
    const isEnabled = objectOf(model.config).enabled !== false;
    const said = context.configs.findLast(({ enabled }) => enabled !== undefined)?.enabled ?? isEnabled;
    const wrongly = Number(Boolean(said) !== isEnabled);
    if (!isEnabled) return wrongly;
    const parents = new Set(textsOf(objectOf(model.depends_on).nodes));
    const met = new Set(context.references.map((each) => referents.idOf(each, model) ?? String(each.names)));
    return wrongly + [...parents, ...met].filter((id) => parents.has(id) !== met.has(id)).length;
  }

  for (const model of models) surprisesIn(model);
  for (let round = 0, before = ""; round < ROUNDS && before !== `[${[...switches]}]`; round++) {
    before = `[${[...switches]}]`;
    for (const [name, asking] of [...askers]) {
      const [ifTrue = 0, ifFalse = 0] = [true, false].map((value) => {
        switches.set(name, value);
        return [...asking].reduce((sum, model) => sum + surprisesIn(model), 0);
      });
      if (ifTrue === ifFalse) switches.delete(name);
      else switches.set(name, ifTrue < ifFalse);
    }
  }
  return switches;
}
