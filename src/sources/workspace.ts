import { realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Checkouts } from "./checkouts.js";
import { configIn, foldersAbove } from "./config/find.js";
import type { Config, SourceSettings } from "./config/types.js";
import { kindAt, pathWithin, SourceFile, withSlashes } from "./files/file.js";
import type { DiscoverOptions } from "./types.js";

function real(path: string): string {
  return kindAt(path) ? realpathSync(path) : path;
}

/** The projects that a scan has met, and so each file's identity, shown name and settings. */
export class Workspace {
  readonly cwd: string;
  readonly checkouts: Checkouts;
  readonly #home: string | undefined;
  /** The path of each identity that has been given out. */
  readonly #files = new Map<string, string>();
  /** By folder. */
  readonly #configs = new Map<string, Config>();

  constructor(private readonly options: DiscoverOptions) {
    this.cwd = real(resolve(options.cwd ?? "."));
    this.#home = options.home === undefined ? undefined : real(resolve(this.cwd, options.home));
    this.checkouts = new Checkouts(this.#home, options.byLocation);
  }

  get configs(): Config[] {
    return [...this.#configs.values()];
  }

  /** One spelling for all the ways to reach a path. A link that leads out of a project stays inside it. */
  locate(path: string): string {
    const given = resolve(this.cwd, path);
    const target = real(given);
    const root = this.#nearestConfig(given)?.folder ?? this.#home;
    const leadsOut = root && pathWithin(root, given) !== undefined && pathWithin(root, target) === undefined;
    return leadsOut ? given : target;
  }

  async loadConfigIn(folder: string): Promise<Config | undefined> {
    const path = configIn(folder);
    return path === undefined ? undefined : this.loadConfig(path);
  }

  async loadConfig(path: string): Promise<Config> {
    const known = this.#configs.get(dirname(path));
    if (known) return known;
    const { parseConfig } = await import("./config/parse.js");
    const config = parseConfig(new SourceFile(path));
    this.#configs.set(config.folder, config);
    return config;
  }

  async loadConfigAbove(start: string): Promise<Config | undefined> {
    for (const folder of foldersAbove(this.original(start))) {
      const config = await this.loadConfigIn(folder);
      if (config) return config;
    }
    return undefined;
  }

  /** A document's identity. It never depends on the working directory or on how the path was spelled. */
  documentPath(given: string): string {
    const path = this.#meant(given);
    const config = this.#nearestConfig(path);
    const identity =
      config?.project === undefined
        ? this.#unnamedPath(path)
        : `${config.project}:${pathWithin(config.folder, path)}`;
    this.#files.set(identity, path);
    return identity;
  }

  /** The path that `documentPath` gave this identity for. A server's document has none. */
  fileWithIdentity(identity: string): string | undefined {
    return this.#files.get(identity);
  }

  /** A folder's identity, with which those of the documents in it start. */
  folderPath(folder: string): string {
    return this.documentPath(folder).replace(/(?<![:/])$/, "/");
  }

  /** The prefixes of all the identities that a document in this folder has, or had before its project got a name. */
  scopesOf(given: string): string[] {
    const folder = this.original(given);
    const starts = [...this.#configs.keys(), ...this.checkouts.entered, this.#home ?? []].flat();
    const nested = starts.filter((start) => pathWithin(folder, start) !== undefined);
    const paths = [folder, ...nested].map((path) => this.documentPath(path));
    return [this.#unnamedPath(folder), ...paths].map((path) => (/[:/]$/.test(path) ? path : `${path}/`));
  }

  /** The name for places: from the project's folder, else from the store's, else absolute. */
  shownPath(given: string): string {
    const path = this.#meant(given);
    const root = this.#nearestConfig(path)?.folder ?? this.#home;
    return (root !== undefined && pathWithin(root, path)) || withSlashes(path);
  }

  /** Those of the innermost configured source that holds the path, else its project's defaults. */
  settingsOf(given: string): SourceSettings {
    const path = this.#meant(given);
    const nearest = this.#nearestConfig(path);
    const sources = (nearest ? [nearest] : this.configs).flatMap((config) => config.sources);
    const holding = sources.filter((source) => source.holds(path));
    return holding.sort((a, b) => a.path.length - b.path.length).at(-1)?.settings ?? nearest?.defaults ?? {};
  }

  isExcluded(path: string): boolean {
    const original = this.#meant(path);
    if (path === this.options.without || (original !== path && this.#isUnlisted(original))) return true;
    return this.#excludes(original);
  }

  isExcludedByConfig(path: string): boolean {
    return this.#excludes(this.#meant(path));
  }

  #excludes(original: string): boolean {
    return this.configs.some((config) => config.excludes(original));
  }

  /** A stand-in for a whole project is read no further than the project's sources. */
  #isUnlisted(path: string): boolean {
    const sources = this.#configs.get(this.options.standIn?.original ?? "")?.sources ?? [];
    const isNear = (other: string): boolean =>
      (pathWithin(path, other) ?? pathWithin(other, path)) !== undefined;
    return sources.length > 0 && !sources.some((source) => isNear(source.path));
  }

  /** Where a file of a stand-in would be. */
  original(path: string): string {
    const { standIn } = this.options;
    const within = standIn && pathWithin(standIn.path, path);
    return standIn && within !== undefined ? resolve(standIn.original, within) : path;
  }

  /** The name of a folder, which a copy of it does not keep. */
  folderName(folder: string): string {
    const { copyOf } = this.options;
    return basename(copyOf?.path === folder ? copyOf.original : this.original(folder));
  }

  /** A project inside a stand-in has a knockon.yml of its own to go by. */
  #meant(path: string): string {
    const { standIn } = this.options;
    const own = standIn && this.#nearestConfig(path);
    return own && pathWithin(standIn.path, own.folder) !== undefined ? path : this.original(path);
  }

  #unnamedPath(given: string): string {
    return this.checkouts.identify(this.original(given));
  }

  #nearestConfig(path: string): Config | undefined {
    if (this.#configs.size === 0) return undefined;
    for (const folder of foldersAbove(path)) {
      const config = this.#configs.get(folder);
      if (config) return config;
    }
    return undefined;
  }
}
