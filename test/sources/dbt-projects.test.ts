import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { corpusPath, corpusText, hasCorpus } from "../support/corpus.js";
import { scanned } from "./scanned.js";

const PROJECTS = [
  "artifacts-snowflake-v10",
  "jaffle-duckdb-v12",
  "jaffle-spark-v4",
  "jaffle-starrocks-v12",
  "quickbooks-bigquery-v11",
  "zendesk-postgres-v12",
];

/** Worked out apart from the reader, and so without its rules for case. */
function plainName({ database, schema, alias, identifier }) {
  return [database, schema, alias ?? identifier].filter(Boolean).join(".").toLowerCase();
}

/** The model's own SQL in lower case, without pasted models, strings, comments or quotes. */
function ownCode(model) {
  const pasted = (model.extra_ctes ?? []).map(({ sql }) => sql);
  const code = pasted.reduce((text, sql) => text.replace(sql, ""), model.compiled_code ?? model.compiled_sql);
  return code.replace(/'(?:[^'\n]|'')*'|--.*|\/\*[\s\S]*?\*\/|["`]/g, "").toLowerCase();
}

describe.skipIf(!hasCorpus)("public dbt projects", { timeout: 120_000 }, () => {
  test.each(PROJECTS)("%s has no syntax gap, and its SQL gives the manifest's parents", async (project) => {
    const path = `dbt/${project}/manifest.json`;
    const manifest = JSON.parse(corpusText(existsSync(corpusPath(path)) ? path : `${path}.gz`));
    const nodes = { ...manifest.nodes, ...manifest.sources };
    const { edges, gaps } = await (await scanned(corpusPath("dbt", project))).export();
    expect(gaps.filter(({ code }) => code === "syntax")).toEqual([]);

    // An OPAQUE edge is the manifest's own word, so it is no evidence.
    const traced = edges.filter(
      ({ subtype, from, to }) => subtype !== "OPAQUE" && from.dataset !== to.dataset,
    );
    const models = Object.values(manifest.nodes).filter(({ unique_id: id }) =>
      /^(model|snapshot)\./.test(id),
    );
    const faults = [];
    let agreed = 0;
    for (const model of models) {
      const words = new Set(ownCode(model).match(/[\w.-]+/g));
      const isRead = (parent) => words.has(plainName(parent)) || words.has(`__dbt__cte__${parent.name}`);
      const parents = model.depends_on.nodes
        .map((id) => nodes[id])
        .filter(isRead)
        .map(plainName);
      const into = traced.filter(({ to }) => to.dataset.toLowerCase() === plainName(model));
      const found = new Set(into.map(({ from }) => from.dataset.toLowerCase()));
      for (const parent of parents) {
        if (found.delete(parent)) agreed++;
        else faults.push(`${model.name} lacks ${parent}`);
      }
      // SQL may also name a table outright, which dbt does not know of.
      for (const other of found) if (!words.has(other)) faults.push(`${model.name} invents ${other}`);
    }
    expect(faults).toEqual([]);
    expect(agreed).toBeGreaterThan(models.length / 2);
  });
});
