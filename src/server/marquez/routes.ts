import type { FastifyInstance } from "fastify";
import { READ, reads } from "../../app/access/rules.js";
import { checkInput, type Parameter } from "../../app/parameters.js";
import { ask } from "../../app/questions.js";
import type { Page, Paging } from "../../model/history.js";
import type { Door } from "../access/door.js";
import { notFound } from "../errors.js";
import { Catalog } from "./catalog.js";
import { columnLineage, tableLineage, upstreamRuns } from "./lineage.js";
import { findNode } from "./node-id.js";
import { ALL, type SearchQuery, searchNames } from "./search.js";
import {
  datasetShape,
  datasetVersionShape,
  idOf,
  inTurn,
  jobShape,
  jobVersionShape,
  namespaceShape,
  runShape,
  sourceShape,
  stateOf,
} from "./shapes.js";

interface Query extends SearchQuery {
  readonly offset: number;
  readonly depth: number;
  readonly nodeId: string;
  readonly runId: string;
  readonly withDownstream?: boolean;
  readonly sortDirection?: string;
  readonly type?: "run" | "job";
  readonly lastRunStates?: string;
}

/** Each route has only the segments that its path names. */
type Segments = Readonly<Record<"namespace" | "name" | "id", string>>;
type Route = (catalog: Catalog, segments: Segments, query: Query) => Promise<object>;

const DEFAULTS = { limit: 100, offset: 0, depth: 20, nodeId: "", runId: "" };
const of = (type: Parameter["type"], ...choices: string[]): Parameter => ({ type, choices, description: "" });
const PARAMETERS: Readonly<Record<keyof Query, Parameter>> = {
  limit: of("count"),
  offset: of("count"),
  depth: of("count"),
  nodeId: of("text"),
  runId: of("text"),
  q: of("text"),
  namespace: of("text"),
  before: of("time"),
  after: of("time"),
  withDownstream: of("flag"),
  filter: of("choice", "dataset", "job"),
  sort: of("choice", "name", "update_at", "updated_at"),
  sortDirection: of("choice", "asc", "desc"),
  type: of("choice", "run", "job"),
  lastRunStates: of("text"),
};

/** Python writes `True`, Java ends a time with its zone's name, and both repeat a key for a list. */
function plainly(key: string, value: unknown): unknown {
  if (key === "lastRunStates") return [value].flat().join(",").toUpperCase();
  if (typeof value !== "string") return value;
  if (key === "withDownstream") return value.toLowerCase();
  return key === "before" || key === "after" ? value.replace(/\[[\w/+-]+\]$/, "") : value;
}

function pagingOf({ limit, offset }: Query): Paging {
  return { limit, offset };
}

function pageOf<T>(items: readonly T[], { limit, offset }: Query): Page<T> {
  return { items: items.slice(offset, offset + limit), total: items.length };
}

async function list<T>(
  key: string,
  page: Page<T>,
  shape: (item: T) => object | Promise<object>,
): Promise<object> {
  return { [key]: await inTurn(page.items, async (item) => shape(item)), totalCount: page.total };
}

function one<T>({ items }: Page<T>, isIt: (item: T) => boolean, what: string): T {
  const found = items.find(isIt);
  if (!found) throw notFound(what);
  return found;
}

const listJobs: Route = async (catalog, { namespace }, query) => {
  if (namespace) await catalog.namespace(namespace);
  const states = query.lastRunStates?.split(",");
  const found = await catalog.context.history.jobs({ namespace, ...(states ? ALL : pagingOf(query)) });
  const page = states
    ? pageOf(
        found.items.filter(({ latestRun }) => latestRun && states.includes(stateOf(latestRun))),
        query,
      )
    : found;
  return list("jobs", page, (job) => jobShape(catalog, job));
};

const ROUTES: Readonly<Record<string, Route>> = {
  "/namespaces": async ({ context }, _, query) =>
    list("namespaces", pageOf(await context.history.namespaces(), query), namespaceShape),
  "/namespaces/:namespace": async (catalog, { namespace }) =>
    namespaceShape(await catalog.namespace(namespace)),
  "/sources": async ({ context }, _, query) => {
    const used = new Set(context.graph.allDatasets().map(({ namespace }) => namespace));
    const namespaces = (await context.history.namespaces()).filter(({ name }) => used.has(name));
    return list("sources", pageOf(namespaces, query), sourceShape);
  },
  "/sources/:name": async (catalog, { name }) => sourceShape(await catalog.namespace(name)),

  "/namespaces/:namespace/datasets": async (catalog, { namespace }, query) => {
    await catalog.namespace(namespace);
    const records = catalog.context.graph
      .allDatasets()
      .filter((record) => [record, ...record.aliases].some((name) => name.namespace === namespace))
      .sort((a, b) => a.name.localeCompare(b.name, "en"));
    return list("datasets", pageOf(records, query), (record) => datasetShape(catalog, record));
  },
  "/namespaces/:namespace/datasets/:name": async (catalog, name) =>
    datasetShape(catalog, catalog.dataset(name)),
  "/namespaces/:namespace/datasets/:name/versions": async (catalog, name, query) => {
    const record = catalog.dataset(name);
    const page = await catalog.context.history.datasetVersions(record.id, pagingOf(query));
    return list("versions", page, (version) => datasetVersionShape(catalog, record, version));
  },
  "/namespaces/:namespace/datasets/:name/versions/:id": async (catalog, segments) => {
    const record = catalog.dataset(segments);
    const all = await catalog.context.history.datasetVersions(record.id, ALL);
    const version = one(all, ({ id }) => id === segments.id, `version "${segments.id}"`);
    return datasetVersionShape(catalog, record, version);
  },

  "/jobs": listJobs,
  "/namespaces/:namespace/jobs": listJobs,
  "/namespaces/:namespace/jobs/:name": async (catalog, name) =>
    jobShape(catalog, await catalog.job(idOf(name))),
  "/namespaces/:namespace/jobs/:name/runs": async (catalog, name, query) => {
    const job = idOf(await catalog.job(idOf(name)));
    const page = await catalog.context.history.runs({ job, ...pagingOf(query) });
    return list("runs", page, (run) => runShape(catalog, run));
  },
  "/namespaces/:namespace/jobs/:name/versions": async (catalog, name, query) => {
    const page = await catalog.context.history.jobVersions(
      idOf(await catalog.job(idOf(name))),
      pagingOf(query),
    );
    return list("versions", page, (version) => jobVersionShape(catalog, version));
  },
  "/namespaces/:namespace/jobs/:name/versions/:id": async (catalog, segments) => {
    const all = await catalog.context.history.jobVersions(idOf(segments), ALL);
    const found = one(all, ({ version }) => version === segments.id, `version "${segments.id}"`);
    return jobVersionShape(catalog, found);
  },
  "/jobs/runs/:id": async (catalog, { id }) => runShape(catalog, await catalog.run(id)),
  "/jobs/runs/:id/facets": async (catalog, { id }, { type = "run" }) => {
    const run = await catalog.run(id);
    return { runId: run.id, facets: (await catalog.context.history.runFacets(run.id))[type] };
  },

  "/events/lineage": async ({ context }, _, query) => {
    const { before, after, sortDirection } = query;
    const page = await context.history.events({
      before,
      after,
      oldestFirst: sortDirection === "asc",
      ...pagingOf(query),
    });
    return { events: page.items.map(({ event }) => event), totalCount: page.total };
  },
  "/tags": async ({ context: { graph, stewards } }, _, query) => {
    const records = graph.allDatasets().map((record) => stewards.apply(record));
    const names = new Set(
      records.flatMap((record) => [record, ...record.columns]).flatMap(({ tags }) => tags ?? []),
    );
    return list("tags", pageOf([...names].sort(), query), (name) => ({ name, description: null }));
  },
  "/search": (catalog, _, query) => searchNames(catalog, query),
  "/lineage": async (catalog, _, { nodeId, depth }) =>
    tableLineage(catalog, await findNode(catalog, nodeId), depth),
  "/column-lineage": async (catalog, _, { nodeId, depth, withDownstream = false }) =>
    columnLineage(catalog, await findNode(catalog, nodeId), depth, withDownstream),
  "/runlineage/upstream": async (catalog, _, { runId, depth }) =>
    upstreamRuns(catalog, await catalog.run(runId), depth),
};

/** Marquez's read API. Like Marquez, it ignores query parameters that are empty or unknown. */
export function addMarquezRoutes(app: FastifyInstance, door: Door): void {
  for (const [path, route] of Object.entries(ROUTES)) {
    app.get<{ Params: Segments; Querystring: Record<string, unknown> }>(
      `/api/v1${path}`,
      // Events and facets are served as they came, so they may name and quote anything.
      { config: { rule: /^\/events|\/facets$/.test(path) ? reads() : READ } },
      async (request) => {
        const { params, query } = request;
        const known = Object.entries(query).filter(
          ([key, value]) => Object.hasOwn(PARAMETERS, key) && value !== "",
        );
        const checked: Query = {
          ...DEFAULTS,
          ...checkInput(
            PARAMETERS,
            Object.fromEntries(known.map(([key, value]) => [key, plainly(key, value)])),
          ),
        };
        return ask(door.projectFor(request), {}, (context) => route(new Catalog(context), params, checked));
      },
    );
  }
}
