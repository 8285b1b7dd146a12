import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { discover } from "../../src/sources/discover.js";

/** A folder with these files in it, removed when the test ends. Objects are written as JSON. */
export function folderOf(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "knockon-sources-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  write(root, files);
  return root;
}

export function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(root, path), isRaw ? content : JSON.stringify(content));
  }
}

/** Discovers as a scan with its store in `root` would. */
export function discoverIn(root, paths = ["."], options = {}) {
  return discover(paths, { cwd: root, home: root, ...options });
}

export async function observe(root, paths = ["."], options = {}) {
  const { documents } = await discoverIn(root, paths, options);
  return (await Promise.all(documents.map((document) => document.read()))).flat();
}

export function describeEdge({ from, to, subtype, masking }) {
  const target = to.column ?? "(rows)";
  return `${target} <- ${from.dataset}.${from.column ?? "(rows)"} ${subtype}${masking ? " masked" : ""}`;
}

/** A dbt node, with what dbt would fill in. `id` is such as `model.orders` or `source.raw.orders`. */
export function node(id, { sql, parents = [], config = {}, ...fields } = {}) {
  const [type, ...path] = id.split(".");
  const name = fields.name ?? path.at(-1);
  const isSource = type === "source";
  const schema = isSource ? path[0] : "mart";
  const hasRelation = /^(model|seed|snapshot|source)$/.test(type) && config.materialized !== "ephemeral";
  return {
    unique_id: uniqueId(id),
    resource_type: type,
    package_name: "shop",
    name,
    database: "db",
    schema,
    ...(isSource ? { source_name: schema, identifier: name } : { alias: name }),
    relation_name: hasRelation ? `"db"."${schema}"."${fields.alias ?? name}"` : null,
    original_file_path: /^(model|snapshot|analysis)$/.test(type) ? `models/${name}.sql` : "models/schema.yml",
    raw_code: sql,
    compiled_code: sql,
    config: { materialized: type === "model" ? "table" : type, ...config },
    depends_on: { nodes: parents.map(uniqueId) },
    ...fields,
  };
}

function uniqueId(id) {
  return id.replace(".", ".shop.");
}

const SECTIONS = {
  source: "sources",
  exposure: "exposures",
  metric: "metrics",
  semantic_model: "semantic_models",
  saved_query: "saved_queries",
  group: "groups",
};

export function manifestOf(nodes, adapter = "postgres") {
  const version = "https://schemas.getdbt.com/dbt/manifest/v12.json";
  const manifest = {
    metadata: { dbt_schema_version: version, project_name: "shop", adapter_type: adapter },
    nodes: {},
  };
  for (const entry of nodes) {
    const section = SECTIONS[entry.resource_type] ?? "nodes";
    manifest[section] = { ...manifest[section], [entry.unique_id]: entry };
  }
  return manifest;
}

/** From each node's short id to its column names. */
export function catalogOf(tables) {
  const entries = Object.entries(tables).map(([id, names]) => {
    const columns = Object.fromEntries(names.map((name, index) => [name, { name, index, type: "text" }]));
    return [uniqueId(id), { metadata: { type: "BASE TABLE" }, columns }];
  });
  const metadata = { dbt_schema_version: "https://schemas.getdbt.com/dbt/catalog/v1.json" };
  return { metadata, nodes: Object.fromEntries(entries), sources: {} };
}
