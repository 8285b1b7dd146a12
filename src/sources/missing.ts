/**
 * A source that cannot be reached today has not been deleted. Its stored documents are kept, each by a stand-in that
 * holds a gap, until the source is back or the user says that it is gone.
 */
import { dirname, join, resolve } from "node:path";
import { KnockonError } from "../model/errors.js";
import { digestText } from "../model/knowledge/digest.js";
import type { Gap } from "../model/lineage.js";
import type { SourceDocument, StandIn } from "../model/observation.js";
import { shellWord } from "../model/shell.js";
import type { Config, ConfiguredSource } from "./config/types.js";
import { openProject, PROJECT_FILE, projectFolderOf } from "./dbt/layout.js";
import { fingerprintOf, kindAt, pathWithin } from "./files/file.js";
import { originalOf, standInFor } from "./stand-ins.js";
import type { KnownDocument } from "./types.js";
import type { Workspace } from "./workspace.js";

/** A file or folder that should have been there to read. */
export interface Absence {
  readonly path: string;
  /** It follows the path in a sentence: "is an empty submodule". */
  readonly state: string;
  /** Given if knockon.yml lists it. */
  readonly source?: ConfiguredSource;
  /** Thrown if the store holds nothing of it, since it is then more likely a slip. */
  readonly error?: KnockonError;
}

/** What may be one part of a document that is made of many files. A folder has no extension. */
const PART_OF_DOCUMENT = /(\.(sql|py|csv|ya?ml|json|lkml|lookml|tmdl)|[/\\][^./\\]+)$/i;

/** The identity of a document, and those of all the folders above it. */
function startsOf(identity: string): string[] {
  const folders = [...identity.matchAll(/[/:]/g)].map(({ 0: mark, index }) =>
    identity.slice(0, mark === ":" ? index + 1 : index),
  );
  return [identity.replace(/\.gz$/i, ""), ...folders];
}

function keptGap(name: string, state: string, remedy: string): Gap {
  return {
    code: "missing-source",
    message: `${name} ${state}. The lineage of the last scan is kept, and may be out of date.`,
    fix: `Restore it and scan again. If it is gone for good, ${remedy}.`,
    unbounded: true,
  };
}

export class MissingSources {
  /** The stored documents that the user has said are gone. */
  readonly #gone = new Set<string>();
  readonly #stored: readonly string[];
  #storedPaths?: ReadonlySet<string>;

  constructor(
    private readonly workspace: Workspace,
    private readonly config: Config | undefined,
    private readonly stored: readonly KnownDocument[],
    saidGone: readonly string[],
  ) {
    this.#stored = stored.map(({ path }) => path).filter((path) => path === originalOf(path));
    for (const given of saidGone) {
      const path = resolve(workspace.cwd, given);
      const held = [...this.#storedUnder(given), ...this.#storedAt(path)];
      if (held.length === 0) {
        const fix = "Name it as the blind spot or the notice does. It may have been removed already.";
        throw new KnockonError("bad-option", `The store holds nothing from ${given}.`, fix);
      }
      for (const document of held) this.#gone.add(document);
    }
  }

  /** Whether the store holds anything from this file or folder. */
  holds(path: string): boolean {
    if (this.#stored.length === 0) return false;
    // It is asked of everything that git ignores, so each answer has to be a look-up.
    this.#storedPaths ??= new Set(this.#stored.flatMap(startsOf));
    return this.#identities(path).some((each) => this.#storedPaths?.has(each.replace(/\.gz$|\/$/i, "")));
  }

  /** The documents of a scan, with stand-ins for what is absent. */
  keep(found: readonly SourceDocument[], absences: readonly Absence[]): SourceDocument[] {
    const documents = new Map(found.map((document) => [document.path, this.#guarded(document)]));
    for (const { path, state, source, error } of absences) {
      const own = this.#storedAt(path).filter((each) => !documents.has(each) && this.#isHeld(each, source));
      // Without one of its files, a document of many would say less than is true.
      const held = own.length > 0 || source ? own : this.#storedAround(path);
      if (held.length === 0 && error) throw error;
      const shown = this.workspace.shownPath(path);
      const standIn =
        held === own
          ? this.#standIn(shown, state, source !== undefined)
          : { format: "missing", gap: keptGap(shown, state, "delete it and scan again") };
      for (const document of held.filter((each) => !this.#gone.has(each))) {
        documents.delete(document);
        documents.set(standInFor(document), {
          path: standInFor(document),
          format: standIn.format,
          fingerprint: fingerprintOf(standIn.gap),
          read: async () => [{ type: "gap", gap: standIn.gap }],
        });
      }
    }
    return [...documents.values()];
  }

  /** What is to go unless this scan meets it. Taking a missing source out of knockon.yml says that it is gone too. */
  gone(hasReadAllSources: boolean): string[] {
    const delisted = this.stored.filter(({ format }) => hasReadAllSources && format === this.#listedFormat);
    return [...this.#gone, ...delisted.map(({ path }) => originalOf(path))];
  }

  /** It names the knockon.yml, because only a scan of that project can tell that a source is no longer listed. */
  get #listedFormat(): string {
    return `missing:${digestText(this.config ? this.workspace.documentPath(this.config.path) : "")}`;
  }

  /** A server, a listed file or a listed dbt project is one document, which may be there and yet hold nothing. */
  #guarded(document: SourceDocument): SourceDocument {
    const { path, format } = document;
    if (this.#gone.has(path) || this.#stored.length === 0) return document;
    const file = this.workspace.fileWithIdentity(path);
    if (file === undefined) {
      const isListed = (this.config?.servers.length ?? 0) > 0;
      return { ...document, ifEmptied: this.#standIn(path, "shows nothing now", isListed) };
    }
    const isListed = ({ path: listed, holds }: ConfiguredSource): boolean =>
      listed === file || (format.startsWith("dbt") && holds(file));
    if (format === "config" || !this.config?.sources.some(isListed)) return document;
    return { ...document, ifEmptied: this.#standIn(this.workspace.shownPath(file), "is empty now", true) };
  }

  #standIn(shown: string, state: string, isListed: boolean): StandIn {
    const name = this.config && shown === this.config.folder ? "." : shown;
    const flag = `scan with --gone ${shellWord(name)}`;
    const remedy = isListed ? `take it out of \`sources\` in knockon.yml, or ${flag}` : flag;
    return { format: isListed ? this.#listedFormat : "missing", gap: keptGap(name, state, remedy) };
  }

  #storedUnder(identity: string): string[] {
    const whole = identity.replace(/\.gz$/i, "");
    const starts = /[:/]$/.test(identity) ? [identity] : [`${identity}/`, `${identity}:`];
    return this.#stored.filter(
      (path) => path === identity || path === whole || starts.some((start) => path.startsWith(start)),
    );
  }

  #identities(path: string): string[] {
    return [...new Set([this.workspace.documentPath(path), this.workspace.checkouts.byLocation(path)])];
  }

  #storedAt(path: string): string[] {
    return this.#identities(path).flatMap((identity) => this.#storedUnder(identity));
  }

  /** The documents of many files that this path is a part of. Those of BI projects are stored under a pattern. */
  #storedAround(path: string): string[] {
    if (!PART_OF_DOCUMENT.test(path)) return [];
    return this.stored.flatMap(({ path: identity, format }) => {
      const file = this.workspace.fileWithIdentity(identity);
      if (file === undefined || identity !== originalOf(identity)) return [];
      const folder = format.startsWith("dbt") ? projectFolderOf(file) : file.includes("*") && dirname(file);
      if (!folder || !pathWithin(folder, path)) return [];
      const isProject = kindAt(join(folder, PROJECT_FILE)) === "file";
      return !format.startsWith("dbt") || (isProject && openProject(folder).owns(path)) ? identity : [];
    });
  }

  /** A glob holds only some of what is stored under its folder, and what is now excluded was meant to go. */
  #isHeld(identity: string, source: ConfiguredSource | undefined): boolean {
    if (!source) return true;
    const start = this.#identities(source.path).find((each) => identity.startsWith(each));
    const file =
      start === undefined ? source.path : resolve(source.path, `./${identity.slice(start.length)}`);
    return source.holds(file) && !this.workspace.isExcluded(file);
  }
}
