import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { stringify } from "yaml";
import { open } from "../../src/index.js";
import { ensure } from "../../src/model/knowledge/collections.js";
import { targetOf } from "../../src/sources/dbt/folder/naming.js";
import { describeEdge, write } from "../sources/support.js";
import { corpusText } from "../support/corpus.js";

export const PUBLISHED = [
  "artifacts-snowflake-v10/manifest.json.gz",
  "jaffle-duckdb-v12/manifest.json.gz",
  "jaffle-spark-v4/manifest.json",
  "jaffle-starrocks-v12/manifest.json.gz",
  "quickbooks-bigquery-v11/manifest.json.gz",
  "zendesk-postgres-v12/manifest.json.gz",
];

/** The variables that these two were compiled with, as their enabled models and compiled SQL show. */
export const VARS = {
  "quickbooks-bigquery-v11/manifest.json.gz": {
    quickbooks_union_schemas: ["quickbooks_usa", "quickbooks_canada"],
    using_credit_card_payment_txn: false,
    using_sales_receipt: true,
    using_invoice: true,
    using_credit_memo: true,
    using_refund_receipt: true,
  },
  "zendesk-postgres-v12/manifest.json.gz": {
    using_audit_log: true,
    using_ticket_chat: true,
    using_schedule_histories: true,
    using_user_role_histories: true,
    zendesk__unstructured_enabled: true,
  },
};

export function artifactsOf(path) {
  const read = (file) => JSON.parse(corpusText(`dbt/${file}`));
  return { manifest: read(path), catalog: read(`${dirname(path)}/catalog.json`) };
}

/** As `dbt parse` writes it. */
export function stripped(manifest) {
  const nodes = Object.entries(manifest.nodes).map(([id, node]) => {
    const { compiled_code, compiled_sql, compiled, extra_ctes, compiled_path, ...rest } = node;
    return [id, rest];
  });
  return { ...manifest, nodes: Object.fromEntries(nodes) };
}

/**
 * The project's files, as far as its manifest tells of them. A manifest does not hold `vars`, so a project
 * that set some must be given them.
 */
export function asFolder(manifest, vars = {}) {
  const nodes = Object.values(manifest.nodes);
  const models = nodes.filter((node) => node.resource_type === "model");
  const root = manifest.metadata.project_name ?? models[0].package_name;
  const files = {};
  const inPackage = ({ package_name: owner }, path) => {
    const folder = owner === root ? "" : `dbt_packages/${owner}/`;
    files[`${folder}dbt_project.yml`] ??= stringify({
      name: owner,
      profile: "p",
      ...(owner === root && { vars }),
    });
    return folder + path;
  };
  const testsOf = ({ unique_id: id }) =>
    nodes
      .filter((test) => test.test_metadata && (test.attached_node ?? test.depends_on.nodes.at(-1)) === id)
      .map(({ name, config, test_metadata: { name: kind, kwargs } }) => {
        const { model, ...given } = kwargs;
        return { [kind]: { ...given, name, config: { where: config.where } } };
      });
  const yaml = {};
  const declare = (node, key, entry) => {
    const path = inPackage(node, "models/properties.yml");
    yaml[path] ??= {};
    yaml[path][key] = [...(yaml[path][key] ?? []), entry];
  };
  inPackage({ package_name: root }, "");
  for (const node of nodes.filter((each) => /^(model|seed)$/.test(each.resource_type))) {
    const path = inPackage(node, `${node.resource_type}s/${node.path}`);
    files[path] = node.resource_type === "seed" ? "" : (node.raw_code ?? node.raw_sql);
    const config = Object.entries(node.config).filter(([, value]) => value !== null);
    declare(node, `${node.resource_type}s`, {
      name: node.name,
      data_tests: testsOf(node),
      ...(node.version && { versions: [{ v: node.version, defined_in: basename(path, ".sql") }] }),
      ...(node.version && { latest_version: node.latest_version }),
      config: Object.fromEntries(config),
      columns: Object.values(node.columns),
    });
  }
  for (const source of Object.values(manifest.sources)) {
    const { source_name: name, database, schema, identifier } = source;
    const tables = [
      { name: source.name, identifier, data_tests: testsOf(source), columns: Object.values(source.columns) },
    ];
    declare(source, "sources", { name, database, schema, tables });
  }
  // dbt's own macros are in no project's folder.
  const internal = ["dbt", `dbt_${manifest.metadata.adapter_type}`];
  for (const macro of Object.values(manifest.macros ?? {}))
    if (!internal.includes(macro.package_name))
      files[inPackage(macro, `macros/${macro.name}.sql`)] = macro.macro_sql;
  for (const [path, content] of Object.entries(yaml)) files[path] = stringify(content);
  const { database, schema, type } = targetOf(manifest);
  files["profiles.yml"] = stringify({ p: { target: "ci", outputs: { ci: { type, database, schema } } } });
  return files;
}

/** What a scan finds of each model: the edges into it, and whether it has a gap. */
export async function lineageOf(files) {
  const cwd = mkdtempSync(join(tmpdir(), "knockon-published-"));
  write(cwd, files);
  const knockon = await open({ db: join(cwd, "lineage.db"), cwd });
  try {
    await knockon.scan(["."]);
    const { edges, gaps } = await knockon.export();
    const models = new Map();
    const of = (name) => ensure(models, name, () => ({ edges: new Set(), gaps: [] }));
    // What only a switched-off branch reads is `possible`, and is rightly missing from the compiled SQL.
    const isUnrun = ({ certainty, expression }) => certainty === "possible" && expression === undefined;
    for (const edge of edges) if (!isUnrun(edge)) of(edge.to.dataset).edges.add(describeEdge(edge));
    for (const gap of gaps) of(gap.dataset).gaps.push(gap);
    return models;
  } finally {
    await knockon.close();
    rmSync(cwd, { recursive: true });
  }
}

/** Sorts the models by how their lineage differs from that of dbt's compiled SQL. */
export function compared(manifest, compiled, rendered) {
  const outcome = { same: [], withGap: [], silent: [] };
  for (const node of Object.values(manifest.nodes).filter((each) => each.resource_type === "model")) {
    const ending = `${node.schema}.${node.alias}`.toLowerCase();
    const name = [...compiled.keys()].find((each) => `.${each}`.toLowerCase().endsWith(`.${ending}`));
    const [wanted, got] = [compiled, rendered].map(
      (models) => models.get(name) ?? { edges: new Set(), gaps: [] },
    );
    const missing = [...wanted.edges].filter((edge) => !got.edges.has(edge));
    const extra = [...got.edges].filter((edge) => !wanted.edges.has(edge));
    const gaps = got.gaps.map(({ message }) => message);
    const kind = missing.length + extra.length === 0 ? "same" : gaps.length > 0 ? "withGap" : "silent";
    outcome[kind].push({ model: node.name, missing, extra, gaps, edges: wanted.edges.size });
  }
  return outcome;
}
