import type { DatasetKind } from "../../model/dataset.js";
import type { DatasetObservation, Observation } from "../../model/observation.js";
import { type JsonObject, present, textOf } from "../files/json.js";
import { opaqueEdge, statedLineage, tableOf } from "../stated.js";
import { disabledGaps } from "./disabled.js";
import { hookObservations } from "./hooks.js";
import { jobFor } from "./jobs.js";
import { latestVersionView } from "./latest-version.js";
import { modelJob } from "./models.js";
import { compiledSql, type DbtNode, type DbtProject, rawCode } from "./project.js";
import { metricJob, savedQueryObservations, semanticModelJob } from "./semantic/jobs.js";
import { SemanticLayer } from "./semantic/layer.js";
import { metaOf, Stewards } from "./stewardship.js";
import { tableObservations } from "./tables.js";
import { testJob } from "./tests.js";
import { unitTestJob } from "./unit-tests.js";

const EXPOSURE_KINDS = new Map<unknown, DatasetKind>([
  ["dashboard", "dashboard"],
  ["notebook", "notebook"],
  ["analysis", "report"],
  ["ml", "model"],
]);

function exposureJob(node: DbtNode, project: DbtProject): Observation {
  const job = jobFor(node, project);
  const output = project.datasetOf(node);
  const edges = project
    .parentsOf(node)
    .map((parent) => opaqueEdge(tableOf(project.datasetOf(parent)), tableOf(output), job.at));
  return { ...job, origin: "declared", stated: [statedLineage(output, edges)] };
}

/** A source that may be one of the project's own models, or a table of the same name in another database. */
function namesakeJob(source: DbtNode, project: DbtProject): Observation[] {
  const model = project.nodes.get(textOf(source.json.may_be_model) ?? "");
  if (!model) return [];
  const job = jobFor(source, project);
  const output = project.datasetOf(source);
  const edge = opaqueEdge(tableOf(project.datasetOf(model)), tableOf(output), job.at);
  const gap = {
    code: "ambiguous-table",
    message: `${source.id} may be the table of ${model.id}: they differ only in a database that is not known.`,
    fix: "Set `defaultDatabase` in knockon.yml, and give each `env_var` that names a database a default.",
    at: job.at,
    dataset: output.name,
  };
  return [{ ...job, stated: [statedLineage(output, [{ ...edge, certainty: "possible" }], [], [gap])] }];
}

/** A public model of another project is listed only so that `ref` can name it. */
function isBuiltElsewhere(node: DbtNode, project: DbtProject): boolean {
  const hasCode = rawCode(node) !== "" || compiledSql(node) !== undefined;
  return !hasCode && !textOf(node.json.original_file_path) && project.parentsOf(node).length === 0;
}

/** Only the project that builds a model knows its table's name, so the two are tied by the model's id. */
function foreignModels(project: DbtProject): Observation[] {
  const models = new Map(
    [...project.nodes.values()].flatMap(({ rendering }) => [...(rendering?.foreign ?? [])]),
  );
  return [...models].map(([id, table]) => ({ type: "alias", names: [{ name: id }, table] }));
}

export function readManifest(project: DbtProject, catalog: JsonObject): Observation[] {
  const stewards = new Stewards(project);
  const semantics = new SemanticLayer(project);

  /** For a node that is no table. */
  function consumer(node: DbtNode, kind: DatasetKind): DatasetObservation {
    const dataset = project.datasetOf(node);
    const meta = { ...metaOf(node.json), ...present({ url: textOf(node.json.url) }) };
    // An id ends in the node's name, and would make a model of that name ambiguous.
    const labels = dataset.name === node.name ? [node.id, `${node.type}:${node.name}`] : [];
    if (kind === "metric" && textOf(node.json.label)) labels.push(`term:${node.json.label}`);
    const extras = present({ labels, meta: Object.keys(meta).length > 0 ? meta : undefined });
    return { type: "dataset", dataset, kind, ...stewards.of(node), ...extras, at: project.placeOf(node) };
  }

  function observationsOf(node: DbtNode): Observation[] {
    switch (node.type) {
      case "model":
      case "snapshot":
        return isBuiltElsewhere(node, project)
          ? []
          : [
              modelJob(node, project),
              ...latestVersionView(node, project),
              ...hookObservations(node, project),
            ];
      case "source":
        return namesakeJob(node, project);
      case "seed":
      case "operation":
        return hookObservations(node, project);
      case "analysis":
      case "function":
        return [consumer(node, "query"), modelJob(node, project)];
      case "test":
        return [
          consumer(node, "test"),
          node.rendering && !node.json.test_metadata ? modelJob(node, project) : testJob(node, project),
        ];
      case "unit_test":
        return [consumer(node, "test"), unitTestJob(node, project)];
      case "exposure":
        return [
          consumer(node, EXPOSURE_KINDS.get(node.json.type) ?? "application"),
          exposureJob(node, project),
        ];
      case "semantic_model":
        return [consumer(node, "query"), semanticModelJob(node, semantics)];
      case "metric":
        return [consumer(node, "metric"), metricJob(node, semantics)];
      case "saved_query":
        return [consumer(node, "query"), ...savedQueryObservations(node, semantics)];
      default:
        return [];
    }
  }

  const tables = tableObservations(project, catalog, stewards);
  const others = [...project.nodes.values()].flatMap(observationsOf);
  return [...tables, ...others, ...foreignModels(project), ...disabledGaps(project), ...stewards.owners()];
}
