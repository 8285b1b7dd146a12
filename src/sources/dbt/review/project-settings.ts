import type { Place } from "../../../model/lineage.js";
import type { UnreadSetting } from "../../../model/project-review.js";
import { isObject, objectOf, present } from "../../files/json.js";
import { PROJECT_FILE } from "../layout.js";
import { type DbtNode, isRelation, nodeFrom, rawCode } from "../project.js";
import { wordsOf } from "../render/macros.js";
import { ownMacros } from "./macros.js";
import { digestOfValue } from "./node-settings.js";
import { isSamePackage, type MissingPackage } from "./packages.js";
import type { Reviewed } from "./reviewed.js";

/** The keys of dbt_project.yml whose effect shows elsewhere, or that have none on data. */
const KNOWN_KEYS =
  /^(name|version|config-version|require-dbt-version|[\w-]+-paths?|clean-targets|query-comment|dbt-cloud|restrict-access|vars|flags|quoting|on-run-(start|end)|models|seeds|snapshots|sources|functions|analyses|(data_|unit_)?tests|exposures|metrics|semantic[-_]models|saved[-_]queries)$/;
/** Flags about logs, parsing and the form of YAML. */
const HARMLESS_FLAG =
  /^(send_anonymous|use_colors|printer_width|log_|debug|quiet|warn_error|partial_parse|static_parser|use_experimental|version_check|write_json|populate_cache|cache_selected|fail_fast|indirect_selection|state_modified|validate_macro|source_freshness|require_(generic_test|resource_names|yaml|nested|valid|all_warnings))/;
/** The variables that the well-known packages of macros read. */
const OF_MACRO_PACKAGES = /^(surrogate_key_treat_nulls_as_empty_strings|dbt_date:.*|\w+_dispatch_list)$/;

/** `on-run-start` and `on-run-end` belong to no table. */
export function operationSetting({ project }: Reviewed): UnreadSetting {
  const operations = [...project.nodes.values()].filter(({ type }) => type === "operation");
  const hooks = operations.flatMap((node) => node.hooks ?? []);
  const digest = hooks
    .flatMap((hook) => hook.digest ?? [])
    .sort()
    .join();
  return {
    id: "operations",
    at: operations[0]
      ? project.placeOfWord(operations[0], "on-run")
      : { file: project.shown(PROJECT_FILE), line: 1, column: 1 },
    datasets: [],
    digests: { "an on-run-start or on-run-end hook changed, in a way that lineage does not show": digest },
    ...present({
      kept: hooks.flatMap(({ grants }) => grants.map((grant) => `it no longer grants ${grant}`)),
    }),
  };
}

/** What dbt_project.yml and the lists of packages say that reaches no code that we have. */
export function projectSettings(
  reviewed: Reviewed,
  missing: readonly MissingPackage[],
  disabled: readonly DbtNode[],
): UnreadSetting[] {
  const { project, packages } = reviewed;
  const settings = packages[0]?.settings ?? {};
  const placeOf = (word: string, file = PROJECT_FILE): Place =>
    project.placeOfWord(nodeFrom("project.", { original_file_path: file }), word);
  const models = [...project.nodes.values()].filter(isRelation);
  const readers = models.filter(({ rendering }) =>
    rendering?.gaps.some(({ code }) => code === "unknown-ref"),
  );
  const setting = (
    what: string,
    at: Place,
    value: unknown,
    affected: readonly DbtNode[] = [],
  ): UnreadSetting => ({
    id: what,
    at,
    datasets: affected.map((node) => project.datasetOf(node)),
    digests: { [`${what} changed`]: digestOfValue(value) },
    whenAdded: `${what} is new`,
    whenRemoved: `${what} is removed`,
  });

  const keys = Object.entries(settings).filter(
    ([key, value]) =>
      !KNOWN_KEYS.test(key) && !(key === "dispatch" && missing.length === 0) && value !== null,
  );
  const flags = Object.entries(objectOf(settings.flags)).filter(([flag]) => !HARMLESS_FLAG.test(flag));
  const listed = missing.map(({ name, file, entries, mayHaveModels }) => {
    const callers = models.filter(({ rendering }) =>
      rendering?.failures?.some((reason) => isSamePackage(name, reason.split(".")[0] ?? "")),
    );
    const { whenAdded, whenRemoved, ...rest } = setting(
      `the uninstalled package ${name}`,
      placeOf(name, file),
      entries,
      [...callers, ...(mayHaveModels ? readers : [])],
    );
    // Macros that are new to the project do nothing until a model calls them.
    return {
      ...rest,
      ...(mayHaveModels && { whenAdded }),
      ...((mayHaveModels || callers.length > 0) && { whenRemoved }),
    };
  });

  const hasMissingModels = missing.some(({ mayHaveModels }) => mayHaveModels);
  const isHere = (name: string): boolean => packages.some((each) => each.name === name);
  const sections = (hasMissingModels ? ["models", "seeds", "snapshots", "sources"] : []).flatMap((section) =>
    Object.entries(objectOf(settings[section]))
      .filter(([name, value]) => isObject(value) && !name.startsWith("+") && !isHere(name))
      .map(([name, value]) =>
        setting(
          `the config of the ${section} of the uninstalled package ${name}`,
          placeOf(name),
          value,
          readers,
        ),
      ),
  );

  const named = wordsOf(
    [
      ...[...project.nodes.values(), ...disabled].map(
        (node) => `${rawCode(node)} ${JSON.stringify([node.config, node.json.unrendered_config])}`,
      ),
      ...ownMacros(reviewed).map((macro) => macro.macro_sql),
    ].join(" "),
  );
  const variables = Object.entries(objectOf(settings.vars)).map(([name, value]): UnreadSetting => {
    const isTheirs =
      missing.some((each) => isSamePackage(each.name, name)) ||
      (missing.length > 0 && OF_MACRO_PACKAGES.test(name));
    const own = setting(`the variable ${name} for an uninstalled package`, placeOf(name), value, readers);
    const mayBeTheirs = isTheirs || (hasMissingModels && !named.has(name) && !isHere(name));
    return mayBeTheirs ? own : { id: own.id, state: "seen", at: own.at, datasets: [], digests: {} };
  });

  return [
    ...keys.map(([key, value]) => setting(`the project's setting ${key}`, placeOf(key), value)),
    ...flags.map(([flag, value]) => setting(`the flag ${flag}`, placeOf(flag), value)),
    ...(reviewed.propertiesFiles ?? []).flatMap(({ path, fault }) =>
      fault ? setting(`the invalid YAML in ${path}`, placeOf(path, path), project.textOf(path)) : [],
    ),
    ...listed,
    ...sections,
    ...variables,
  ];
}
