/** Gathers the sources that knockon.yml lists, and finds those of them that are missing or empty. */
import { realpathSync, statSync } from "node:fs";
import { KnockonError } from "../model/errors.js";
import type { Config } from "./config/types.js";
import { kindAt, pathWithin } from "./files/file.js";
import type { Gatherer } from "./gather.js";
import type { Absence, MissingSources } from "./missing.js";

export async function addConfiguredSources(
  gatherer: Gatherer,
  config: Config | undefined,
  missing: MissingSources,
): Promise<void> {
  if (!config) {
    const fix = "Name a file or folder, as in `knockon scan .`, or run `knockon init`.";
    throw new KnockonError("nothing-to-scan", "No path was given, and there is no knockon.yml here.", fix);
  }
  if (config.sources.length + config.servers.length === 0) await gatherer.add(config.folder);
  for (const source of config.sources) {
    const { path } = source;
    const kind = kindAt(path);
    if (!kind) {
      const problem = `${config.path}:${source.line}: there is no file or folder at ${path}.`;
      const error = new KnockonError("bad-config", problem, "Correct the path, or remove this source.");
      if (!missing.holds(path)) throw error;
      gatherer.absences.push({ path, state: "is listed as a source, and is missing", source, error });
    } else if (kind === "file" && !/\.sql$/i.test(path) && statSync(path).size === 0 && missing.holds(path)) {
      // No reader would recognise it.
      gatherer.absences.push({ path, state: "is empty now", source });
    } else await gatherer.add(path, (file) => config.sources.some((any) => any.holds(file)));
  }
}

/** The listed folders and globs in which there is nothing to read. */
export function emptiedSources(
  config: Config,
  gatherer: Gatherer,
  leftovers: ReadonlySet<string>,
): Absence[] {
  const read = [...gatherer.files.keys()].filter((path) => !leftovers.has(path) && path !== config.path);
  return config.sources.flatMap((source) => {
    const { path, holds } = source;
    if (kindAt(path) !== "folder" || gatherer.isOwned(path) || read.some(holds)) return [];
    // A listed link is read under the name of the folder that it leads to.
    const target = realpathSync(path);
    if (target !== path && read.some((file) => pathWithin(target, file))) return [];
    if (gatherer.absences.some((absence) => absence.path === path)) return [];
    return { path, state: "is listed as a source, and holds nothing to read", source };
  });
}
