import { existsSync, readdirSync } from "node:fs";
import { corpusPath, corpusText } from "../../test/support/corpus.js";

/** Column types by dotted table name. */
type Tables = Record<string, Record<string, string>>;

export interface Query {
  readonly sql: string;
  /** In sqlglot's spelling, which the other tools also take. */
  readonly dialect: string;
  readonly schema: Tables;
}

/** Every tool gets only the tables that a query mentions, so that none pays for loading the rest. */
function queryOn(sql: string, dialect: string, tables: Tables): Query {
  const words = new Set(sql.toLowerCase().match(/\w+/g));
  const mentioned = Object.entries(tables).filter(([name]) =>
    words.has(name.toLowerCase().split(".").at(-1) ?? ""),
  );
  return { sql, dialect, schema: Object.fromEntries(mentioned) };
}

export function tpcDs(): Query[] {
  const { schema, queries } = JSON.parse(corpusText("sql/tpc-ds.json"));
  return queries.map(({ sql }: { sql: string }) => queryOn(sql, "duckdb", schema));
}

interface CatalogEntry {
  readonly metadata: { readonly database: string | null; readonly schema: string; readonly name: string };
  readonly columns: Record<string, { readonly name: string; readonly type: string }>;
}

export function dbtModels(): Query[] {
  return readdirSync(corpusPath("dbt")).flatMap((project) => {
    const plain = `dbt/${project}/manifest.json`;
    const manifest = JSON.parse(corpusText(existsSync(corpusPath(plain)) ? plain : `${plain}.gz`));
    const catalog = JSON.parse(corpusText(`dbt/${project}/catalog.json`));
    const tables: Tables = {};
    for (const { metadata, columns } of Object.values<CatalogEntry>({
      ...catalog.nodes,
      ...catalog.sources,
    })) {
      const name = [metadata.database, metadata.schema, metadata.name].filter(Boolean).join(".");
      tables[name] = Object.fromEntries(Object.values(columns).map((column) => [column.name, column.type]));
    }
    const dialect = manifest.metadata.adapter_type.replace("starrocks", "mysql");
    return Object.values<Record<string, string>>(manifest.nodes)
      .filter((node) => node.resource_type === "model")
      .map((node) => queryOn(node.compiled_code ?? node.compiled_sql ?? "", dialect, tables));
  });
}
