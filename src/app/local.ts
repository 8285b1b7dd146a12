import { resolveAsset } from "../analysis/asset/resolve.js";
import { OTHER_HOLDERS } from "../analysis/glossary/find.js";
import { impactOf } from "../analysis/impact/impact.js";
import { search } from "../analysis/search.js";
import { showAsset } from "../analysis/show.js";
import { staleBehind } from "../analysis/trust/stale.js";
import { upstreamOf } from "../analysis/upstream.js";
import { showReader } from "../analysis/usage/reader.js";
import { KnockonError } from "../model/errors.js";
import { ACCESS_OPERATIONS } from "./access/operations.js";
import { CAUSE_OPERATIONS } from "./cause/operations.js";
import type { Call, OperationName, Retired, RetireOptions } from "./contract.js";
import { CONTRACT_OPERATIONS } from "./contracts/operations.js";
import { EXPLORE_OPERATIONS } from "./explore/operations.js";
import { GATE_OPERATIONS } from "./gate/operations.js";
import { HEALTH_OPERATIONS } from "./health/operations.js";
import { type Handlers, lazily } from "./operation.js";
import { timeOf } from "./parameters.js";
import { PLAN_OPERATIONS } from "./plan/operations.js";
import { PRIVACY_OPERATIONS } from "./privacy/operations.js";
import { ask, narrowedView, type Project } from "./questions.js";
import { listRuns, resolveJob } from "./runs.js";
import { USAGE_OPERATIONS } from "./usage/operations.js";

const SEARCH_PAGE = 50;

// What writes is imported when it is needed, so that a question loads neither the analyser nor the sources.
const HANDLERS: Handlers<OperationName> = {
  impact: (project, input) =>
    ask(project, input, async (context) => {
      const { gaps, others = [], ...asset } = await resolveAsset(context, input.asset, input);
      const changes = [asset, ...others].map((spot) => ({ ...spot, kind: input.change ?? "values" }));
      const impact = await impactOf(context, changes, input);
      const doubts = gaps.filter(({ code }) => code !== OTHER_HOLDERS);
      const stale = await staleBehind(
        context,
        changes.map(({ dataset }) => dataset),
      );
      return { ...impact, gaps: [...doubts, ...stale, ...impact.gaps, ...narrowedView(input)] };
    }),
  upstream: (project, input) =>
    ask(project, input, async (context) => {
      const upstream = await upstreamOf(context, await resolveAsset(context, input.asset, input), input);
      return { ...upstream, gaps: [...upstream.gaps, ...narrowedView(input)] };
    }),
  show: (project, input) =>
    ask(
      project,
      input,
      async (context) =>
        (await showReader(context, input.asset)) ??
        showAsset(context, await resolveAsset(context, input.asset, input)),
    ),
  search: (project, input) =>
    ask(project, input, (context) =>
      search(context, input.text, { ...input, limit: input.limit ?? SEARCH_PAGE }),
    ),
  export: async (project, input) => (await import("./export.js")).collectGraph(project, input),
  exportEvents: async (project, input) =>
    (await import("./export.js")).writeEvents(project, input, (events) => [...events]),
  runs: (project, input) => ask(project, input, (context) => listRuns(context, input)),
  refusedEvents: ({ store }, paging) => store.read({}, (_, history) => history.refusedEvents(paging)),
  documents: async ({ store }) => (await import("./scan.js")).storedDocuments(store),
  retire: retireNamed,
  sql: async (_, { text, ...options }) => (await import("../sql/index.js")).analyzeSql(text, options),
  ingest: async ({ store }, { events }) => (await import("./ingest.js")).ingest(store, events),
  scan: async ({ store }, upload) => {
    const [{ scanDiscovered }, { discoveryOf }] = await Promise.all([
      import("./scan.js"),
      import("./upload.js"),
    ]);
    return scanDiscovered(store, discoveryOf(upload), { sentQueries: upload.sentQueries });
  },
  ...lazily(ACCESS_OPERATIONS, () => import("./access/handlers.js")),
  ...lazily(EXPLORE_OPERATIONS, () => import("./explore/handlers.js")),
  ...lazily(CAUSE_OPERATIONS, () => import("./cause/handlers.js")),
  ...lazily(CONTRACT_OPERATIONS, () => import("./contracts/handlers.js")),
  ...lazily(PLAN_OPERATIONS, () => import("./plan/handlers.js")),
  ...lazily(USAGE_OPERATIONS, () => import("./usage/handlers.js")),
  ...lazily(PRIVACY_OPERATIONS, () => import("./privacy/handlers.js")),
  ...lazily(HEALTH_OPERATIONS, () => import("./health/handlers.js")),
  ...lazily(GATE_OPERATIONS, () => import("./gate/handlers.js")),
};

export function localCall(project: Project): Call {
  return (name, input) => HANDLERS[name](project, input);
}

async function retireNamed(project: Project, options: RetireOptions): Promise<Retired> {
  const { job, dataset, namespace } = options;
  const at = timeOf(options.at ?? new Date()) ?? "";
  const { retire } = await import("./retire.js");
  if (job !== undefined && dataset === undefined) {
    const found = await ask(project, {}, ({ history }) => resolveJob(history, job, namespace));
    await retire(project.store, { job: found }, at);
    return { retired: "job", ...found, at };
  }
  if (dataset === undefined || job !== undefined) {
    throw new KnockonError("bad-option", "It is not clear what to retire.", "Name one job or one dataset.");
  }
  const found = await ask(project, {}, async (context) => {
    const asset = await resolveAsset(context, dataset, options);
    if (asset.column === null) return context.graph.dataset(asset.dataset);
    throw new KnockonError("bad-option", `"${dataset}" is a column.`, "Only a whole dataset can be retired.");
  });
  await retire(project.store, { dataset: found }, at);
  return { retired: "dataset", namespace: found.namespace, name: found.name, at };
}
