import { dirname, join } from "node:path";
import { KnockonError } from "../../model/errors.js";
import { isOutOfMemory, withInputName } from "../../model/memory.js";
import { type DialectName, findDialect } from "../../model/platform.js";
import { kindAt, reasonOf, type SourceFile } from "../files/file.js";
import { isObject, type JsonObject, parseJson } from "../files/json.js";

const ARTIFACTS = {
  manifest: { file: "manifest.json", command: "dbt compile", holds: "nodes" },
  catalog: { file: "catalog.json", command: "dbt docs generate", holds: "nodes" },
  "run-results": { file: "run_results.json", command: "dbt build", holds: "results" },
  sources: { file: "sources.json", command: "dbt source freshness", holds: "results" },
} as const;
export type ArtifactKind = keyof typeof ARTIFACTS;
const KINDS = Object.keys(ARTIFACTS) as ArtifactKind[];

const SCHEMA_URL = /"dbt_schema_version"\s*:\s*"[^"]*?dbt\\?\/([a-z-]+)\\?\/v\d+/;
/** Tools that sort or rewrite keys move `metadata` far from the start. */
const OTHER_FIRST_KEY =
  /^\s*\{\s*"(?:child_map|nodes|sources|disabled|docs|exposures|macros|errors|args|elapsed_time|results)"/;

/** The artifact's path in a folder, plain or gzipped. */
export function artifactIn(folder: string, name: string): string | undefined {
  return [join(folder, name), join(folder, `${name}.gz`)].find((path) => kindAt(path) === "file");
}

const kindsByFile = new WeakMap<SourceFile, ArtifactKind | undefined>();

export function artifactKind(file: SourceFile): ArtifactKind | undefined {
  if (file.extension !== ".json" && !file.named) return undefined;
  if (!kindsByFile.has(file)) kindsByFile.set(file, kindByContent(file));
  return kindsByFile.get(file);
}

function kindByContent(file: SourceFile): ArtifactKind | undefined {
  const head = file.head();
  const start = /^\s*\{\s*"metadata"/.test(head) ? head : "";
  const text = OTHER_FIRST_KEY.test(head) ? file.text() : start;
  const stated = SCHEMA_URL.exec(text)?.[1];
  if (stated) return KINDS.find((kind) => kind === stated);
  // One that is damaged, or was written with no metadata, is known by its name and where it is.
  if (file.name === ARTIFACTS["run-results"].file && artifactIn(dirname(file.path), "manifest.json"))
    return "run-results";
  const expected =
    file.named || /[\\/]target[\\/][^\\/]+$/.test(file.path) || /"(model|source)\.[^"]+"\s*:/.test(text);
  return expected ? KINDS.find((kind) => ARTIFACTS[kind].file === file.name) : undefined;
}

export function badArtifact(
  file: SourceFile,
  kind: ArtifactKind,
  fault: string,
  cause?: unknown,
): KnockonError {
  const fix = `Run \`${ARTIFACTS[kind].command}\` to write it again, or copy it again in full.`;
  return new KnockonError(`bad-dbt-${kind}`, `${file.path} ${fault}.`, fix, { cause });
}

export function parseArtifact(file: SourceFile, kind: ArtifactKind): JsonObject {
  const text = file.text();
  let json: unknown;
  try {
    json = parseJson(text);
  } catch (cause) {
    if (isOutOfMemory(cause)) throw withInputName(cause, file.path);
    throw badArtifact(file, kind, `is cut off or is not valid JSON (${reasonOf(cause)})`, cause);
  }
  const { holds } = ARTIFACTS[kind];
  if (isObject(json) && typeof json[holds] === "object" && json[holds] !== null) return json;
  throw badArtifact(file, kind, `is not a dbt ${ARTIFACTS[kind].file}: it has no "${holds}"`);
}

const ADAPTER = /"adapter_type"\s*:\s*"([^"]+)"/;

export function adapterOf(manifest: SourceFile): string | undefined {
  return (ADAPTER.exec(manifest.head()) ?? ADAPTER.exec(manifest.text()))?.[1];
}

const NEAREST: Readonly<Partial<Record<DialectName, string>>> = {
  mysql: "starrocks doris singlestore tidb mysql5 oceanbase_mysql databend",
  postgres:
    "alloydb greenplum materialize risingwave timescaledb cockroachdb cratedb hologres yellowbrick lakebase",
  spark: "glue fabricspark spark_livy spark_cde watsonx_spark synapsespark",
  hive: "impala maxcompute",
  trino: "watsonx_presto",
  oracle: "exasol ibmdb2 db2",
};

export function nearestDialect(adapter: string): DialectName | undefined {
  const entry = Object.entries(NEAREST).find(([, adapters]) => adapters.split(" ").includes(adapter));
  return entry && findDialect(entry[0]);
}
