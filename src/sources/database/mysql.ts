import { readFileSync } from "node:fs";
import { type Connection, createConnection, type RowDataPacket, type SslOptions } from "mysql2/promise";
import { groupBy } from "../../model/knowledge/collections.js";
import type { SourceSettings } from "../config/types.js";
import { quoteName } from "../dbt/relation.js";
import { type Address, type LiveFindings, unreachable } from "../live/address.js";
import { catalogFindings, type Relation, type Routine } from "./catalog.js";

const CONNECT_MS = 10_000;
const QUERY_MS = 120_000;
const SYSTEM_SCHEMAS = "('mysql', 'sys', 'information_schema', 'performance_schema')";

type Row = Readonly<Record<string, string>>;
/** The rows of one of information_schema's views, for the scanned databases. */
type Ask = (view: string, schemaColumn: string, order: string) => Promise<Row[]>;

function sslOf({ searchParams }: URL): SslOptions | undefined {
  const mode = (
    searchParams.get("ssl-mode") ??
    searchParams.get("sslmode") ??
    searchParams.get("ssl")
  )?.toLowerCase();
  const authority = searchParams.get("ssl-ca");
  if (authority) return { ca: readFileSync(authority) };
  if (mode === undefined || /^(?:disabled?|false|0)$/.test(mode)) return undefined;
  // As in MySQL's own client, REQUIRED encrypts and checks no certificate.
  return { rejectUnauthorized: !/^(?:required?|preferred)$/.test(mode) };
}

export async function readMysql(
  { url, user, secret }: Address,
  settings: SourceSettings,
): Promise<LiveFindings> {
  const [host, port] = [url.hostname.toLowerCase() || "localhost", Number(url.port || 3306)];
  const password = secret ?? process.env.MYSQL_PWD;
  let connection: Connection | undefined;
  try {
    const database = decodeURIComponent(url.pathname.slice(1));
    const login = {
      user: user ?? url.searchParams.get("user") ?? undefined,
      password,
      database: database || undefined,
    };
    connection = await createConnection({
      ...login,
      host: host.replace(/^\[|\]$/g, ""),
      port,
      ssl: sslOf(url),
      connectTimeout: CONNECT_MS,
    });
    connection.on("error", () => {});
    await connection.query("start transaction read only");
    const ask = askerOf(connection, database);
    const [relations, routines] = [await relationsOf(ask), await routinesOf(ask)];
    const unseen = await unseenKinds(connection, database);
    await connection.end();
    return catalogFindings(
      { dialect: "mysql", server: `mysql://${host}:${port}`, database, relations, routines, unseen },
      settings,
    );
  } catch (error) {
    connection?.destroy();
    const fix = "Check the address, and give the password in MYSQL_PWD or through `password_env`.";
    throw unreachable(`mysql://${url.host}${url.pathname}`, error, password, fix);
  }
}

/** MySQL leaves out, without a word, the objects for which the user has no privilege. */
async function unseenKinds(connection: Connection, database: string): Promise<string[]> {
  const [rows] = await connection.query<RowDataPacket[]>("show grants");
  const grants = rows.flatMap((row) => {
    const [, privileges = "", schema = "", table] =
      /^GRANT (.+?) ON (\*|`[^`]*`)\.(\S+)/.exec(String(Object.values(row)[0])) ?? [];
    const name = schema.replace(/[`\\]/g, "");
    if (name === "mysql" && table === "`proc`") return ["SHOW_ROUTINE"];
    return table === "*" && (name === "*" || name.includes("%") || database === "" || name === database)
      ? [privileges]
      : [];
  });
  const needs = { routines: /ROUTINE|EXECUTE/, triggers: /TRIGGER/, events: /EVENT/ };
  if (grants.some((privileges) => privileges.includes("ALL PRIVILEGES"))) return [];
  return Object.entries(needs).flatMap(([kind, need]) =>
    grants.some((privileges) => need.test(privileges)) ? [] : kind,
  );
}

function askerOf(connection: Connection, database: string): Ask {
  return async (view, schemaColumn, order) => {
    const where = database ? `${schemaColumn} = database()` : `${schemaColumn} not in ${SYSTEM_SCHEMAS}`;
    const sql = `select * from information_schema.${view} where ${where} order by ${schemaColumn}, ${order}`;
    const [rows] = await connection.query<RowDataPacket[]>({ sql, timeout: QUERY_MS });
    return rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([key, value]) => [key.toLowerCase(), String(value ?? "")])),
    );
  };
}

async function relationsOf(ask: Ask): Promise<Relation[]> {
  const keyOf = (row: Row): string => `${row.table_schema}\0${row.table_name}`;
  const byTable = async (view: string, order: string) =>
    groupBy(await ask(view, "table_schema", order), keyOf);
  const tables = await ask("tables", "table_schema", "table_name");
  const columns = await byTable("columns", "ordinal_position");
  const views = await byTable("views", "table_name");
  const indexes = await byTable("statistics", "index_name <> 'PRIMARY', index_name, seq_in_index");
  const constraints = await byTable("key_column_usage", "constraint_name, ordinal_position");
  const cells = (rows: readonly Row[], key: string): string[] => rows.map((row) => row[key] ?? "");

  return tables.map((table): Relation => {
    const key = keyOf(table);
    const isView = table.table_type === "VIEW";
    const unique = groupBy(
      indexes.get(key)?.filter((row) => row.non_unique === "0") ?? [],
      (row) => row.index_name,
    );
    const foreign = groupBy(
      constraints.get(key)?.filter((row) => row.referenced_table_name) ?? [],
      (row) => row.constraint_name,
    );
    return {
      schema: table.table_schema ?? "",
      name: table.table_name ?? "",
      kind: isView ? "view" : "table",
      comment: isView ? undefined : table.table_comment,
      definition: views.get(key)?.[0]?.view_definition,
      columns: (columns.get(key) ?? []).map((row) => ({
        name: row.column_name ?? "",
        type: row.column_type ?? "",
        comment: row.column_comment,
        generated: row.generation_expression?.replaceAll("\\'", "'"),
      })),
      uniqueKeys: [...unique.values()]
        .map((rows) => cells(rows, "column_name"))
        .filter((names) => !names.includes("")),
      foreignKeys: [...foreign.values()].map((rows) => ({
        columns: cells(rows, "column_name"),
        table: `${rows[0]?.referenced_table_schema}.${rows[0]?.referenced_table_name}`,
        references: cells(rows, "referenced_column_name"),
      })),
    };
  });
}

async function routinesOf(ask: Ask): Promise<Routine[]> {
  const quoted = (...parts: (string | undefined)[]): string =>
    parts.map((part) => quoteName(part ?? "", "mysql")).join(".");
  const parameters = groupBy(await ask("parameters", "specific_schema", "ordinal_position"), (row) =>
    [row.specific_schema, row.specific_name, row.routine_type].join("\0"),
  );
  const routines = (await ask("routines", "routine_schema", "routine_name, routine_type")).map(
    (row): Routine => {
      const {
        routine_schema: schema = "",
        routine_name: name = "",
        routine_type: type,
        routine_definition: body,
      } = row;
      const list = (parameters.get([schema, name, type].join("\0")) ?? [])
        .filter((each) => each.parameter_name)
        .map(
          (each) =>
            `${type === "PROCEDURE" ? each.parameter_mode : ""} ${quoted(each.parameter_name)} ${each.data_type}`,
        );
      const returns = type === "FUNCTION" ? ` returns ${row.data_type}` : "";
      return {
        schema,
        name: `${name}()`,
        definition: body && `create ${type} ${quoted(schema, name)} (${list.join(", ")})${returns} ${body}`,
      };
    },
  );
  const triggers = (await ask("triggers", "trigger_schema", "trigger_name")).map((row): Routine => {
    const {
      trigger_schema: schema = "",
      trigger_name: name,
      event_object_table: table,
      action_statement: body,
    } = row;
    const head = `create trigger ${quoted(name)} ${row.action_timing} ${row.event_manipulation} on ${quoted(schema, table)}`;
    return { schema, name: `${name} on ${table}`, definition: body && `${head} for each row ${body}` };
  });
  const events = (await ask("events", "event_schema", "event_name")).map(
    (row): Routine => ({
      schema: row.event_schema ?? "",
      name: `event ${row.event_name}`,
      definition: row.event_definition,
    }),
  );
  return [...routines, ...triggers, ...events];
}
