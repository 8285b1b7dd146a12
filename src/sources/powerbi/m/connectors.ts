import type { Address } from "../../bi/connection.js";
import { optionIn, textIn, type Value } from "./values.js";

/** What stands for text that is only known when the query runs. The analyser reads it as a template. */
export const UNKNOWN_TEXT = "{{ value }}";

/** The driver of each connector, and whether its second argument is the database. */
const DATABASES: Readonly<Record<string, readonly [driver: string, namesDatabase: boolean]>> = {
  "Sql.Database": ["sqlserver", true],
  "Sql.Databases": ["sqlserver", false],
  "PostgreSQL.Database": ["postgres", true],
  "MySQL.Database": ["mysql", true],
  "MariaDB.Contents": ["mysql", true],
  "Oracle.Database": ["oracle", false],
  "Snowflake.Databases": ["snowflake", false],
  "GoogleBigQuery.Database": ["bigquery", false],
  "GoogleBigQueryAad.Database": ["bigquery", false],
  "AmazonRedshift.Database": ["redshift", true],
  "Databricks.Catalogs": ["databricks", false],
  "Databricks.Query": ["databricks", false],
  "DatabricksMultiCloud.Catalogs": ["databricks", false],
  "DatabricksMultiCloud.Query": ["databricks", false],
  "AmazonAthena.Databases": ["athena", false],
  "ClickHouse.Database": ["clickhouse", false],
  "Teradata.Database": ["teradata", false],
  "DB2.Database": ["db2", true],
  "Vertica.Database": ["vertica", true],
  "Lakehouse.Contents": ["sqlserver", false],
  "Fabric.Warehouse": ["sqlserver", false],
};
const FILES =
  /^(?:File\.Contents|Web\.(?:Browser)?Contents|Folder\.\w+|SharePoint\.\w+|AzureStorage\.\w+|OData\.Feed|GoogleSheets\.Contents)$/;
const FORMATS =
  /^(?:Csv|Json|Xml|Parquet)\.(?:Document|Tables)$|^(?:Excel\.Workbook|Web\.Page|Html\.Table|Binary\.Buffer)$/;
/** The parts of the standard library that reach nothing outside the query. */
const PURE =
  /^(?:#|(?:Binary\w*|Byte|Character|Combiner|Comparer|Currency|Date\w*|Decimal|Double|Duration|Error|Function|Guid|Int\d+|Json|Csv|Xml|Lines|List|Logical|Number|Percentage|Record|Replacer|Single|Splitter|Table|Text|Time|Type|Uri|Value)\.)/;

export function isPure(name: string): boolean {
  return PURE.test(name);
}

/** What a connector opens, and the query that it sends, if any. */
export function connect(
  name: string,
  args: readonly Value[],
): { source: Value; query?: Value | undefined } | undefined {
  const [first, second] = args;
  if (FORMATS.test(name) && (first?.kind === "file" || first?.kind === "foreign")) return { source: first };
  const known = (value: Value | undefined): string | undefined =>
    textIn(value)?.includes(UNKNOWN_TEXT) ? undefined : textIn(value);
  if (FILES.test(name)) {
    const parts = [textIn(first) ?? name, optionIn(second, "RelativePath") ?? []].flat();
    return { source: { kind: "file", location: parts.map((part) => part.replace(/\/$/, "")).join("/") } };
  }
  const option = (key: string): Value | undefined =>
    args.flatMap((arg) => (arg.kind === "record" ? (arg.field(key) ?? []) : []))[0];
  let address: Address;
  if (/^(?:Odbc|OleDb)\./.test(name)) {
    // The rest of a connection string may be a password.
    const setting = (keys: string): string | undefined =>
      new RegExp(`(?:^|;)\\s*(?:${keys})\\s*=\\s*([^;]*)`, "i").exec(known(first) ?? "")?.[1];
    address = {
      driver: setting("driver|provider") ?? "odbc",
      host: setting("server|host|data source|dsn"),
      database: setting("database|initial catalog"),
    };
  } else {
    if (!Object.hasOwn(DATABASES, name)) return undefined;
    const [driver = "", namesDatabase] = DATABASES[name] ?? [];
    address = { driver, host: known(first), database: known(namesDatabase ? second : option("Catalog")) };
  }
  return {
    source: { kind: "database", address, path: [] },
    query: /^(?:Odbc|OleDb)\.Query$/.test(name) ? second : option("Query"),
  };
}

/** `source{[Schema = "mart", Item = "orders"]}`. */
export function navigate(source: Value, key: Value): Value | undefined {
  const parts = ["Catalog", "Schema", "Item", "Name", "Id"].flatMap((name) => optionIn(key, name) ?? []);
  if (source.kind === "file") return { ...source, location: [source.location, ...parts].join("/") };
  if (source.kind !== "database") return undefined;
  return { ...source, path: [...source.path, ...parts] };
}
