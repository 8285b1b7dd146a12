import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import picomatch from "picomatch";
import { pathMatcher } from "../../model/glob.js";
import type { Place } from "../../model/lineage.js";
import { findDialect } from "../../model/platform.js";
import { kindAt, pathWithin } from "../files/file.js";
import { present, textsOf } from "../files/json.js";
import { isAddress } from "../live/address.js";
import type { KeyPath } from "./problems.js";
import type { ConfigData } from "./schema.js";
import type { Config, ConfiguredSource, SourceSettings } from "./types.js";

type PathTest = (path: string) => boolean;

function settingsOf(data: Omit<ConfigData, "sources">): SourceSettings {
  return present({
    dialect: findDialect(data.dialect ?? ""),
    namespace: data.namespace,
    defaultDatabase: data.default_database,
    defaultSchema: data.default_schema,
    environment: data.environment,
    target: data.target,
    vars: data.vars,
    selectDefinesTable: data.select_defines_table,
    params: data.params,
    timeZone: data.time_zone,
  });
}

/** Matches the paths that globs name from `folder`, and all that is inside them. */
function matcher(globs: readonly string[], folder: string): PathTest {
  if (globs.length === 0) return () => false;
  const matches = pathMatcher(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => matches(pathWithin(folder, path) ?? "");
}

/** As in .gitignore, a glob with no slash in it matches at any depth. */
function exclusion(globs: unknown, folder: string): PathTest {
  const trimmed = textsOf(globs).map((glob) => glob.replaceAll("\\", "/").replace(/\/$/, ""));
  return matcher(
    trimmed.map((glob) => (glob.includes("/") ? glob.replace(/^\.?\//, "") : `**/${glob}`)),
    folder,
  );
}

function startOf(given: string, folder: string): { path: string; glob?: string } {
  const written = given.replaceAll("\\", "/");
  const { base, glob } = kindAt(resolve(folder, written))
    ? { base: written, glob: "" }
    : picomatch.scan(written);
  const path = resolve(folder, base);
  const outside = pathWithin(folder, path) === undefined && kindAt(path);
  return { path: outside ? realpathSync(path) : path, ...present({ glob: glob || undefined }) };
}

export function sourcesOf(
  data: ConfigData,
  folder: string,
  placeOf: (path: KeyPath) => Place,
): Pick<Config, "defaults" | "sources" | "servers" | "excludes"> {
  const defaults = settingsOf(data);
  const entries = (data.sources ?? []).map((entry): Exclude<typeof entry, string> => {
    if (typeof entry !== "string") return entry;
    return isAddress(entry) ? { url: entry } : { path: entry };
  });
  const servers = entries.flatMap((entry) => {
    if (!("url" in entry)) return [];
    const settings = { ...defaults, ...(entry.namespace && { dialect: undefined }), ...settingsOf(entry) };
    return { url: entry.url, secretVariable: entry.password_env ?? entry.api_key_env, settings };
  });
  const sources = entries.flatMap((source, index): (ConfiguredSource & { excludes: PathTest }) | [] => {
    if ("url" in source) return [];
    const { path, glob } = startOf(source.path, folder);
    const isInside: PathTest = (other) => pathWithin(path, other) !== undefined;
    const matches = glob ? matcher([glob], path) : isInside;
    // People write these from the source's folder and from the project's, and neither can mean the other.
    const exclusions = [exclusion(source.exclude, path), exclusion(source.exclude, folder)];
    const excludes: PathTest = (other) => isInside(other) && exclusions.some((test) => test(other));
    const params = source.params && { params: { ...data.params, ...source.params } };
    return {
      path,
      line: placeOf(["sources", index]).line,
      settings: { ...defaults, ...settingsOf(source), ...params },
      holds: (other) => matches(other) && !excludes(other),
      excludes,
    };
  });

  const excludedEverywhere = exclusion(data.exclude, folder);
  const isWanted: PathTest = (path) =>
    sources.some((source) => source.holds(path) || pathWithin(path, source.path) !== undefined);
  return {
    defaults,
    sources,
    servers,
    excludes: (path) =>
      excludedEverywhere(path) || (sources.some((source) => source.excludes(path)) && !isWanted(path)),
  };
}
