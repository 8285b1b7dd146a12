import { groupBy } from "../../../model/knowledge/collections.js";
import type { ProjectReview, SwitchedOffCode } from "../../../model/project-review.js";
import { type DisabledNode, disabledIn } from "../disabled.js";
import { isDisabled } from "../folder/manifest.js";
import { type DbtNode, isRelation, nodeFrom, rawCode } from "../project.js";
import { wordsOf } from "../render/macros.js";
import { buildNodes } from "./build-nodes.js";
import { invalidConfigs } from "./invalid-config.js";
import { invalidJinja } from "./invalid-jinja.js";
import { invalidPython } from "./invalid-python.js";
import { invalidSql } from "./invalid-sql.js";
import { invalidTests } from "./invalid-tests.js";
import { invalidYaml } from "./invalid-yaml.js";
import { macroSettings, materializationDigest } from "./macros.js";
import { missingTables } from "./missing-tables.js";
import { disabledSetting, nodeSettings } from "./node-settings.js";
import { missingPackages } from "./packages.js";
import { operationSetting, projectSettings } from "./project-settings.js";
import { definedIn, Refusals } from "./refusals.js";
import type { Reviewed } from "./reviewed.js";
import { reviewSeeds } from "./seeds.js";

/** Where several files have one name and we cannot tell which is enabled, only one of them is in the graph. */
function outranked({ project, parsed }: Reviewed): DisabledNode[] {
  return parsed
    .filter(
      ({ id, json }) =>
        !isDisabled(json) && json.original_file_path !== project.nodes.get(id)?.json.original_file_path,
    )
    .map(({ id, json }) => ({ node: nodeFrom(id, json), setting: "Jinja in its config", parents: [] }))
    .filter(({ node }) => isRelation(node) && node.type !== "source");
}

/** Accounts for all of a project that its lineage does not show, so that a check can compare it too. */
export function reviewProject(reviewed: Reviewed): ProjectReview {
  const { project, packages, hasFiles } = reviewed;
  const disabled = [...disabledIn(project), ...outranked(reviewed)];
  const namesakes = groupBy([...project.nodes.values(), ...disabled.map(({ node }) => node)], ({ id }) => id);
  const disabledNodes = disabled.map(({ node }) => node);
  const missing = missingPackages(packages);
  const seeds = reviewSeeds(reviewed);
  const tables = [...project.nodes.values()].filter((node) => isRelation(node) || node.type === "function");
  const switchedOff = (
    title: string,
    node: DbtNode,
    parents: readonly DbtNode[],
    words: readonly string[],
  ): SwitchedOffCode => ({
    title,
    at: project.placeOf(node),
    parents: parents.map((parent) => project.datasetOf(parent)),
    words,
  });
  return {
    type: "review",
    project: project.name,
    folder: project.setting.shownFolder.replace(/\/$/, ""),
    nodes: buildNodes(reviewed),
    settings: [
      ...[...groupBy(tables, ({ config }) => String(config.materialized))].flatMap(
        ([materialized, nodes]) => {
          const builder = materializationDigest(materialized, reviewed);
          return nodes.flatMap((node) => nodeSettings(node, builder, reviewed));
        },
      ),
      ...disabled.map((each) => disabledSetting(each, namesakes.get(each.node.id)?.length !== 1, reviewed)),
      ...macroSettings(reviewed, disabledNodes),
      operationSetting(reviewed),
      ...seeds.settings,
      ...(hasFiles ? projectSettings(reviewed, missing, disabledNodes) : []),
    ],
    refusals: [
      ...new Refusals(reviewed, missing).all(),
      ...invalidJinja(reviewed, missing),
      // A manifest does not hold what these look at, so the faults that a base had could not be told from new ones.
      ...(hasFiles
        ? [
            ...invalidYaml(reviewed),
            ...invalidConfigs(reviewed, missing),
            ...invalidTests(reviewed, missing),
            ...invalidSql(reviewed),
            ...missingTables(reviewed),
            ...invalidPython(reviewed),
            ...seeds.refusals,
          ]
        : []),
    ],
    defined: definedIn(reviewed),
    switchedOff: [
      ...disabled
        .filter(({ setting }) => setting)
        .map(({ node, parents }) =>
          switchedOff(`the model ${node.name}`, node, parents, [...wordsOf(rawCode(node).toLowerCase())]),
        ),
      ...tables.map((node) =>
        switchedOff(
          `a branch of ${node.name}`,
          node,
          project.parentsOf(node),
          node.rendering?.unrun?.unmatched ?? [],
        ),
      ),
    ].filter(({ parents, words }) => parents.length > 0 && words.length > 0),
  };
}
