import { posix } from "node:path";
import { groupBy, unique, withoutBlanks } from "../../../model/knowledge/collections.js";
import type { BuildNode } from "../../../model/project-review.js";
import { objectOf, textOf, textsOf } from "../../files/json.js";
import { bareCode, barePython } from "../bare-code.js";
import { nameMetaColumn } from "../models.js";
import { compiledSql, type DbtNode, type DbtProject, rawCode } from "../project.js";
import { testedNode } from "../tests.js";
import { digestOfValue } from "./node-settings.js";
import type { Reviewed } from "./reviewed.js";

const BUILT = /^(model|seed|snapshot|function|test|unit_test)$/;
/** Changing these keys of a config changes nothing in the warehouse. */
const DESCRIBING = /^(description|docs|tags|meta|group|access|freshness|owner|static_analysis)$/;
/** Any other character may mean something in a selector: a space, a comma, `+`, `@`, `:`, `*`. */
const PLAIN_NAME = /^\w[\w-]*$/;

/** In a selector `?` matches any one character, so it can stand for those that have a meaning there. */
function pattern(text: string): string {
  return text.replace(/[^\w./-]/gu, "?");
}

function versionOf({ json }: DbtNode): string[] {
  return json.version === undefined || json.version === null ? [] : [`v${json.version}`];
}

function refName(node: DbtNode): string {
  return [node.name, ...versionOf(node)].join(".");
}

/** A `ref` with no version means the latest. */
function publicNames(node: DbtNode): string[] {
  if (node.type !== "model" || (node.json.access ?? node.config.access) !== "public") return [];
  return unique([refName(node), ...(isLatest(node) ? [node.name] : [])]);
}

function isLatest({ json }: DbtNode): boolean {
  return String(json.version) === String(json.latest_version ?? json.version);
}

/** Finds for each node the shortest selector that means it, and as little else as dbt allows. */
class Selectors {
  readonly #groupNames: Set<string>;
  readonly #namesakes: Map<string, DbtNode[]>;

  constructor(
    private readonly project: DbtProject,
    nodes: readonly DbtNode[],
  ) {
    // A bare word also selects the whole of a package, or of a top folder, that has this name.
    this.#groupNames = new Set(
      nodes.flatMap(({ json }) => textsOf(json.fqn).slice(0, -1).slice(0, 2)).concat(project.name),
    );
    this.#namesakes = groupBy(nodes, refName);
  }

  of(node: DbtNode): string {
    if (node.type === "source") return `source:${pattern(`${node.json.source_name}.${node.name}`)}`;
    if (node.type === "unit_test") return `unit_test:${pattern(node.name)}`;
    const kind = textOf(objectOf(node.json.test_metadata).name);
    const tested = kind && testedNode(node, this.project);
    // dbt makes up a generic test's name, and shortens a long one with a hash, so it is found through its model.
    if (kind) return `${tested ? `${this.of(tested)},` : ""}test_name:${pattern(kind)}`;

    const parts = [node.name, ...versionOf(node)];
    const isAmbiguous =
      (parts.length === 1 && this.#groupNames.has(node.name)) ||
      this.#namesakes.get(refName(node))?.length !== 1;
    if (!isAmbiguous && parts.every((part) => PLAIN_NAME.test(part))) return refName(node);
    const file = String(node.json.original_file_path).replaceAll("\\", "/");
    const owner = textOf(node.json.package_name) ?? this.project.name;
    return owner === this.project.name
      ? `path:${pattern(file)}`
      : `package:${owner},file:${pattern(posix.basename(file))}`;
  }
}

/** A manifest fills in defaults and may be compiled for any target, so against one, only what was written counts. */
function digestOfNode(node: DbtNode, { hasFiles }: Reviewed): string {
  const { config, json } = node;
  const generic = objectOf(json.test_metadata);
  const { model: _, ...testArguments } = objectOf(generic.kwargs);
  const written = generic.name ? "" : rawCode(node);
  const sql = [
    (hasFiles && compiledSql(node)) || written,
    ...(node.hooks ?? []).map((hook) => hook.sql ?? ""),
  ];
  const settings = Object.entries(config).filter(([key]) =>
    hasFiles ? !DESCRIBING.test(key) : node.type === "model" && key === "materialized",
  );
  return digestOfValue([
    json.language === "python" ? barePython(written) : sql.map(bareCode),
    Object.fromEntries(settings),
    testArguments,
    hasFiles && [json.given, json.expect, json.overrides, json.constraints],
    hasFiles && Object.values(objectOf(json.columns)).flatMap((column) => objectOf(column).constraints ?? []),
    // The view of the latest version is made along with that version.
    objectOf(config.latest_version_pointer).enabled === true && isLatest(node),
  ]);
}

/** Those that dbt looks for in a snapshot's table before each run. */
function listHistoryColumns(node: DbtNode): string[] {
  const deleted = node.config.hard_deletes === "new_record" ? ["dbt_is_deleted"] : [];
  const columns = ["dbt_scd_id", "dbt_valid_from", "dbt_valid_to", ...deleted];
  return columns.map((column) => nameMetaColumn(node, column).toLowerCase());
}

function parentsOf(node: DbtNode, project: DbtProject): string[] {
  if (node.type !== "unit_test") return project.parentsOf(node).map(({ id }) => id);
  return textsOf(project.nodeMeantBy({ kind: "ref", names: [String(node.json.model)] }, node)?.id);
}

/** All that `dbt build` runs in the project. A public model of another project has no file here, and is left out. */
export function buildNodes(reviewed: Reviewed): BuildNode[] {
  const { project } = reviewed;
  const nodes = [...project.nodes.values()].filter(
    ({ type, json }) => BUILT.test(type) && textOf(json.original_file_path),
  );
  const selectors = new Selectors(project, nodes);
  const bindsViews = /^(postgres|redshift)$/.test(project.setting.dialect);
  return nodes.map((node) => {
    const { config } = node;
    const materialized =
      node.type === "model" ? (textOf(config.materialized) ?? "view") : node.type.replace("unit_", "");
    return withoutBlanks({
      id: node.id,
      name: refName(node),
      selector: selectors.of(node),
      dataset: project.datasetOf(node),
      at: project.placeOf(node),
      materialized,
      parents: parentsOf(node, project),
      digest: digestOfNode(node, reviewed),
      onSchemaChange:
        materialized === "incremental" ? (textOf(config.on_schema_change) ?? "ignore") : undefined,
      fullRefresh: typeof config.full_refresh === "boolean" ? config.full_refresh : undefined,
      publicNames: publicNames(node),
      // A package's models need not be public.
      foreignModels: [...(node.rendering?.foreign?.keys() ?? [])]
        .filter((id) => !project.setting.enclosingModels?.includes(id))
        .map((id) => id.replace("model.", "")),
      listsColumnsOf: node.rendering?.listed,
      historyColumns: node.type === "snapshot" ? listHistoryColumns(node) : undefined,
      isBound: (bindsViews && materialized.endsWith("view") && config.bind !== false) || undefined,
    });
  });
}
