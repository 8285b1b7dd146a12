import { posix } from "node:path";
import { pathMatcher } from "../../model/glob.js";
import { ensure, groupBy, reachable, unique } from "../../model/knowledge/collections.js";
import type { Place } from "../../model/lineage.js";
import { distinguish } from "../bi/namesakes.js";
import { constantFiller } from "./constants.js";
import type { Entry } from "./parse.js";

export interface LookmlFile {
  /** Its name in places. */
  readonly shown: string;
  /** The imported project that it belongs to. Empty for the project's own files. */
  readonly project: string;
  /** From its project's folder, with a slash in front. */
  readonly path: string;
  parse(): readonly Entry[];
}

/** A name that several files define is given a prefix, as in `finance.orders`, and a view over another table a suffix. */
export function writtenName(name: string): string {
  return name.replace(/@.*/s, "").replace(/^.*\./s, "");
}

/**
 * Which files each file can see through `include`. Two models may each include a view, an explore or a datagroup
 * of their own under one name, and this tells which of them a reference means.
 */
export class Includes {
  /** With constants filled in. Those of included files come before those of the file that includes them, which is the order of refinements. */
  readonly entries: Entry[] = [];
  /** Imported projects that have included files which are not at hand, with the first such `include`. */
  readonly missingProjects = new Map<string, Place>();
  readonly #included = new Map<string, string[]>();
  readonly #visible = new Map<string, Set<string>>();
  readonly #modelsByFile = new Map<string, string[]>();
  readonly #lacking = new Set<string>();
  readonly #models: string[];
  /** By kind and name, the distinct name that each defining file gives it. */
  readonly #namesakes = new Map<string, Map<string, string>>();
  readonly #doubtful = new Set<string>();

  constructor(files: readonly LookmlFile[]) {
    const byProject = groupBy(files, ({ project }) => project);
    const byPath = new Map(files.map((file) => [file.project + file.path, file]));
    const matching = (pattern: string, from: LookmlFile): LookmlFile[] => {
      const [, project = from.project, written = pattern] = /^\/\/([^/]+)(\/.*)/.exec(pattern) ?? [];
      const path = posix.resolve(posix.dirname(from.path), written);
      const spellings = [path, `${path}.lkml`, `${path}.lookml`];
      if (!/[*?[]/.test(path)) return spellings.flatMap((each) => byPath.get(project + each) ?? []);
      const fits = pathMatcher(spellings, { posix: true });
      return (byProject.get(project) ?? []).filter((file) => fits(file.path));
    };
    const own = byProject.get("") ?? [];
    const parsed = new Map(own.map((file) => [file, file.parse()]));
    const manifests = files.filter(({ project, path }) => project !== "" && path === "/manifest.lkml");
    const withConstants = constantFiller(
      [...parsed.values()].flat(),
      manifests.flatMap((file) => file.parse()),
    );
    const visit = (file: LookmlFile): void => {
      if (this.#included.has(file.shown)) return;
      const included: string[] = [];
      this.#included.set(file.shown, included);
      const entries = (parsed.get(file) ?? file.parse()).map(withConstants);
      for (const { value, at } of entries.filter(({ key }) => key === "include")) {
        let found = matching(value, file);
        // Some projects start each path with their own name, as in `/hub/views/orders.view`.
        if (found.length === 0 && /^\/[^/*]+\/[^*]*$/.test(value))
          found = matching(value.replace(/^\/[^/]+/, ""), file);
        const project = /^\/\/([^/]+)/.exec(value)?.[1];
        if (project !== undefined && found.length === 0 && !byProject.has(project)) {
          this.#lacking.add(file.shown);
          ensure(this.missingProjects, project, () => at);
        }
        for (const other of found) {
          included.push(other.shown);
          visit(other);
        }
      }
      for (const entry of entries) this.entries.push(entry);
    };
    const models = own.filter(({ path }) => path.endsWith(".model.lkml"));
    this.#models = models.map(({ shown }) => shown);
    for (const file of [...models, ...own]) visit(file);

    const definitions = this.entries.filter(
      ({ key, value }) => /^(?:view|explore|datagroup)$/.test(key) && !value.startsWith("+"),
    );
    for (const [id, [first, ...others]] of groupBy(definitions, ({ key, value }) => `${key} ${value}`)) {
      const places = unique([first, ...others].map((entry) => entry?.at.file ?? ""));
      if (places.length < 2) continue;
      const names = distinguish(places).map((prefix) => `${prefix.replaceAll("@", "_")}.${first?.value}`);
      this.#namesakes.set(id, new Map(places.map((place, index) => [place, names[index] ?? ""])));
    }
    // A doubt that shows only while the project is traced costs a second reading, so these are looked for now.
    const lookUp = ({ key, value, at, children }: Entry): void => {
      if (key === "datagroup_trigger" || key === "persist_with") this.find("datagroup", value, at.file);
      if (key === "explore_source") this.find("explore", value, at.file);
      children.forEach(lookUp);
    };
    if (this.#namesakes.size > 0) this.entries.forEach(lookUp);
  }

  /** The model files that include this file, directly or not. */
  modelsOf(file = ""): string[] {
    return ensure(this.#modelsByFile, file, () =>
      this.#models.filter((model) => this.#visibleFrom(model).has(file)),
    );
  }

  /** Whether the file relies on a missing import, which then explains what it names and nothing defines. */
  lacksImport(file = ""): boolean {
    if (this.#lacking.size === 0) return false;
    return [file, ...this.modelsOf(file)].some((start) =>
      [...this.#visibleFrom(start)].some((each) => this.#lacking.has(each)),
    );
  }

  /** The distinct name of the view, explore or datagroup that a file means. A dashboard also names its model. */
  find(kind: string, name: string, file = "", model?: string): string {
    const id = `${kind} ${name}`;
    const namesakes = this.#namesakes.get(id);
    if (!namesakes) return name;
    const named = this.#models.filter((each) => posix.basename(each) === `${model}.model.lkml`);
    const seenFrom = (starts: readonly string[]): string[] =>
      [...namesakes].flatMap(([place, distinct]) =>
        starts.some((start) => this.#visibleFrom(start).has(place)) ? distinct : [],
      );
    const [only, other] =
      [[file], named, this.modelsOf(file)].map(seenFrom).find(({ length }) => length) ?? [];
    if (only === undefined || other !== undefined) this.#doubtful.add(id);
    return only ?? name;
  }

  /** The distinct name of what this entry defines or refines. */
  nameOf({ key, value, at }: Entry): string {
    const own = this.#namesakes.get(`${key} ${value}`)?.get(at.file ?? "");
    return own ?? this.find(key, value.replace(/^\+/, ""), at.file);
  }

  /**
   * Where some reference could mean several definitions, they are from now on taken for one, which gives a gap.
   * Says whether there were any, in which case the project must be read again.
   */
  mergeDoubtful(): boolean {
    return [...this.#doubtful].filter((id) => this.#namesakes.delete(id)).length > 0;
  }

  #visibleFrom(file: string): Set<string> {
    return ensure(this.#visible, file, () => reachable([file], (each) => this.#included.get(each) ?? []));
  }
}
