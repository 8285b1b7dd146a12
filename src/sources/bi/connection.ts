import type { QualifiedName } from "../../model/dataset.js";
import { UNKNOWN_CONNECTION } from "../../model/knowledge/borrowed.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { SqlText } from "../../model/observation.js";
import { type DialectName, findDialect, foldCase, PLATFORMS } from "../../model/platform.js";
import { nameOfLocation } from "../../redact/names.js";
import type { SourceSettings } from "../config/types.js";

/** Where a BI tool sends its queries. */
export type Connection = Pick<SqlText, "dialect" | "namespace" | "defaultDatabase" | "defaultSchema">;

export interface Address {
  /** As the tool spells it: `sqlserver`, `bigquery-cloud-sdk`. */
  readonly driver: string;
  readonly host?: string | undefined;
  readonly port?: string | number | undefined;
  readonly database?: string | undefined;
  readonly schema?: string | undefined;
}

const DRIVERS: readonly (readonly [RegExp, DialectName])[] = [
  [/bigquery/, "bigquery"],
  [/redshift/, "redshift"],
  [/databricks/, "databricks"],
  [/postgres|greenplum|alloydb/, "postgres"],
  [/mysql|maria|aurora|memsql|singlestore|starrocks/, "mysql"],
  [/sqlserver|azure_?sql|synapse/, "tsql"],
  [/athena/, "athena"],
  [/presto|starburst|trino/, "trino"],
  [/spark/, "spark"],
  [/hive|impala/, "hive"],
  [/clickhouse/, "clickhouse"],
];
const SCHEMES: Partial<Record<DialectName, string>> = { tsql: "mssql", athena: "awsathena" };
const PORTS: Partial<Record<DialectName, number>> = {
  postgres: 5432,
  mysql: 3306,
  tsql: 1433,
  redshift: 5439,
  oracle: 1521,
};

/** The namespace is OpenLineage's for the address. What the file says outranks the configured defaults. */
export function connectionTo(address: Address, settings: SourceSettings): Connection {
  const driver = address.driver.toLowerCase();
  const known = findDialect(driver) ?? DRIVERS.find(([pattern]) => pattern.test(driver))?.[1];
  const dialect = known ?? settings.dialect ?? "ansi";
  const { nameParts, tableCase } = PLATFORMS[dialect];
  const fold = (name?: string): string | undefined =>
    name ? foldCase(name, tableCase, dialect === "postgres") : undefined;
  const [database, schema] = [fold(address.database), fold(address.schema)];
  // A project's namespace is that of its own platform, and a workbook may also read others.
  const isConfigured = settings.dialect === undefined || settings.dialect === dialect;
  const defaults = isConfigured ? settings : {};
  return withoutBlanks({
    dialect,
    namespace: defaults.namespace ?? namespaceOf(known, address),
    defaultDatabase: nameParts === 3 ? (database ?? defaults.defaultDatabase) : undefined,
    defaultSchema:
      schema ?? (nameParts === 2 && dialect !== "oracle" ? database : undefined) ?? defaults.defaultSchema,
  });
}

function namespaceOf(dialect: DialectName | undefined, { driver, host: given = "", port }: Address): string {
  // Whatever comes before an @ or after a ; or ? may be a credential.
  const cleaned = given
    .replace(/^.*@|^\w+:\/\/|^tcp:/i, "")
    .replace(/[/;?].*/s, "")
    .trim()
    .toLowerCase();
  const [host = "", ownPort] = cleaned.split(/[:,]/);
  if (dialect === undefined) return UNKNOWN_CONNECTION + (host || driver);
  if (dialect === "bigquery" || host === "") return dialect;
  if (dialect === "snowflake") return `snowflake://${host.replace(/\.snowflakecomputing\.com$/, "")}`;
  if (dialect === "databricks") return `unitycatalog://${host}`;
  const place =
    dialect === "redshift" ? host.replace(/\.\w+(\.[\w-]+)\.redshift\.amazonaws\.com$/, "$1") : host;
  const number = ownPort || port || PORTS[dialect];
  return `${SCHEMES[dialect] ?? dialect}://${place}${number ? `:${number}` : ""}`;
}

/** A file or a URL, without the parts that may hold a credential. */
export function fileAt(location: string): QualifiedName {
  const plain = location.replaceAll("\\", "/");
  return nameOfLocation(
    plain.includes("://") ? plain.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//") : plain,
  );
}

/** The table that these parts name, as the database spells them. */
export function tableAt(connection: Connection, given: readonly string[]): QualifiedName {
  const { dialect, namespace, defaultDatabase, defaultSchema } = connection;
  const platform = PLATFORMS[dialect];
  const parts = given.filter(Boolean).map((part) => foldCase(part, platform.tableCase, true));
  const schema = defaultSchema ?? (defaultDatabase && platform.defaultSchema);
  if (parts.length === 1 && schema) parts.unshift(schema);
  if (parts.length === 2 && defaultDatabase) parts.unshift(defaultDatabase);
  return { namespace, name: parts.join(".") };
}
