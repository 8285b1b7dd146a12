import type { QualifiedName } from "../../model/dataset.js";
import { environmentKey } from "../../model/knowledge/names.js";
import { nameOfLocation } from "../../redact/names.js";
import { type JsonObject, objectsOf, textOf, textsOf } from "../files/json.js";

/** OpenLineage's schemes, where they are not the server's type. */
const SCHEMES = new Map([
  ["postgresql", "postgres"],
  ["cloudsql", "postgres"],
  ["sqlserver", "mssql"],
  ["synapse", "mssql"],
]);

/** The server of this environment, else production's, else the first. */
export function serverOf(contract: JsonObject, environment?: string): JsonObject {
  const servers = objectsOf(contract.servers);
  const isFor = (wanted?: string) => (server: JsonObject) =>
    textsOf([server.environment ?? server.server]).some(
      (name) => environmentKey(name) === environmentKey(wanted),
    );
  return servers.find(isFor(environment)) ?? servers.find(isFor()) ?? servers[0] ?? {};
}

/** What a server calls one of the contract's objects. With no server, the namespace is empty. */
export function nameOn(server: JsonObject, object: string, isOnlyObject: boolean): QualifiedName {
  const type = textOf(server.type)?.toLowerCase() ?? "";
  const location = textOf(server.location) ?? textOf(server.path);
  if (location && !server.database && type !== "api") {
    const filled = location.replace(/\{(model|object|name)\}/g, () => object);
    const folder = filled.replace(/\/[^/]*[*{].*$|\/$/, "");
    return nameOfLocation(filled !== location || isOnlyObject ? folder : `${folder}/${object}`);
  }
  const scheme = SCHEMES.get(type) ?? type;
  const host = type === "snowflake" ? (textOf(server.account) ?? textOf(server.host)) : textOf(server.host);
  const port = server.port && type !== "snowflake" && !host?.includes(":") ? `:${server.port}` : "";
  const namespace = host ? `${scheme}://${host}${port}` : scheme;
  if (/^(kafka|pubsub|kinesis|api)$/.test(type)) return { namespace, name: object };

  const database = textOf(server.catalog) ?? textOf(server.project) ?? textOf(server.database);
  // DuckDB's database is a file, and goes by the file's name.
  const file = type === "duckdb" ? database?.replace(/^.*\/|\.\w+$/g, "") : database;
  const qualifiers = textsOf([file, server.schema ?? server.dataset]);
  const given = object.split(".").length - 1;
  return {
    namespace,
    name: [...qualifiers.slice(0, Math.max(qualifiers.length - given, 0)), object].join("."),
  };
}
