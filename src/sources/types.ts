import type { Place } from "../model/lineage.js";
import type { SourceDocument } from "../model/observation.js";
import type { Policy } from "../model/policy.js";
import type { LogPart } from "../model/query-log.js";
import type { UnreadFolder } from "../model/unread/types.js";
import type { RenderMemory } from "./dbt/render/memory.js";

/** dbt's own options. They outrank `target` and `vars` in knockon.yml. */
export interface DbtOptions {
  /** The output of the dbt profile to render for. By default, the one that looks like production. */
  readonly target?: string;
  /** Variables that outrank the project's: a mapping, or one as YAML. */
  readonly vars?: string | Readonly<Record<string, unknown>>;
}

export type KnownDocument = Pick<SourceDocument, "path" | "format">;

export interface DiscoverOptions extends DbtOptions {
  /** For SQL files, in any spelling. It outranks the configured dialect. */
  readonly dialect?: string;
  /** What relative paths start from, and where the search for knockon.yml starts. */
  readonly cwd?: string;
  /**
   * The folder that a file store belongs to. Documents inside it are named relative to it, so that the
   * folder can move together with its store.
   */
  readonly home?: string;
  /** Name documents by where they lie, and never by their repository, as the two sides of a check must be. */
  readonly byLocation?: boolean;
  /** Which paths git ignores, for a copy of which git cannot be asked. */
  readonly isIgnored?: (path: string) => boolean;
  /** Keep the `stored` documents of a source that is missing, empty or unreadable. */
  readonly keepsMissing?: boolean;
  /** The paths, addresses or repositories that the user says are gone for good. */
  readonly gone?: readonly string[];
  /** Render dbt projects from their files even where a manifest is up to date, so that two copies are read alike. */
  readonly render?: boolean;
  /** By the path of a dbt project's document, what is kept of its rendering for the other side of a check. */
  readonly renderMemory?: (document: string) => RenderMemory;
  /** An earlier dbt manifest, for the adapter, the names, and the compiled SQL of the models that have not changed. */
  readonly dbtState?: string;
  /** Read the configured sources as well as the paths. */
  readonly configured?: boolean;
  /** An absolute path to leave out of any folder that holds it. */
  readonly without?: string;
  /** Another version of a file or folder, which takes the original's names, settings and knockon.yml. */
  readonly standIn?: { readonly path: string; readonly original: string };
  /** A copy of a project that keeps its own knockon.yml. What is named after its folder gets the original's name. */
  readonly copyOf?: DiscoverOptions["standIn"];
  /** Finding nothing to read is no error. */
  readonly mayBeEmpty?: boolean;
  /** Leave out the configured databases and APIs. */
  readonly filesOnly?: boolean;
  /** What the store holds already, so that a file scanned with no dialect keeps the one that it had. */
  readonly stored?: readonly KnownDocument[];
}

/** Something that the user should hear about a scan, though nothing failed. */
export interface Notice {
  readonly code: string;
  /** Whole sentences, with the fix where there is one. */
  readonly message: string;
}

/** One OpenLineage event as parsed JSON, or the reason why this part of the file holds none. */
export type EventEntry =
  | { readonly at: Place; readonly event: unknown }
  | { readonly at: Place; readonly problem: string; readonly text: string };

/** A file of things that happened. Unlike a document it owns nothing: its events add up, and stay when it goes. */
export interface EventFile {
  /** As it is shown in places. */
  readonly file: string;
  readonly format: string;
  /** Tells whether it has changed since an earlier scan. Without this, it is read every time. */
  version?(): Pick<SourceDocument, "path" | "fingerprint">;
  /** The same file gives the same events each time. */
  read(): Promise<{ readonly entries: Iterable<EventEntry>; readonly notices: readonly Notice[] }>;
}

export interface LogContents {
  /** Can be gone through once. */
  readonly parts: Iterable<LogPart>;
  /** `rows` holds the others. `repeated` are those that the same scan met twice. */
  readonly counts: {
    readonly rows: number;
    readonly failed: number;
    readonly refused: number;
    readonly repeated: number;
  };
  readonly notices: readonly Notice[];
}

/** Query logs. Like events they own nothing: what they tell of stays when they go. */
export interface LogSource {
  /** Tells whether it has changed since an earlier scan. Without this, it is read every time. */
  version?(): Pick<SourceDocument, "path" | "fingerprint">;
  read(onRows?: (rows: number) => void): Promise<LogContents>;
}

/** The files of the scanned folders that no reader took. */
export interface UnreadFiles {
  /** How many may hold code, and how many are prose, images, tests and the like. */
  readonly unread: number;
  readonly irrelevant: number;
  /** A stored folder whose path starts with one of these, and that is not in `folders`, has no unread files now. */
  readonly scopes: readonly string[];
  readonly folders: readonly Omit<UnreadFolder, "files">[];
  /** Starts to read the folders with these paths, or all. Other work can be done before the result is called. */
  startReading(paths?: ReadonlySet<string>): () => Promise<UnreadFolder[]>;
}

/** Stored documents that may be the scanned repository's own, under an identity that it had before. */
export interface FormerCopy {
  /** With which their identities start. */
  readonly prefix: string;
  /** The prefix is the location of the checkout that is being scanned. */
  readonly isHere: boolean;
  /** Those that have the same path in the repository as a document of the scan. */
  readonly pairs: readonly { readonly former: string; readonly current: string }[];
  /** The others that lie in the scanned folders. */
  readonly unmatched: readonly string[];
  /** Those of the unmatched ones that the repository's history has held. */
  readonly deleted: readonly string[];
}

export interface Discovery {
  /** Sorted by path. `read` throws a KnockonError when the whole document is unusable. */
  readonly documents: readonly SourceDocument[];
  readonly eventFiles: readonly EventFile[];
  readonly logs?: readonly LogSource[];
  /** A stored document whose path starts with one of these, and that is not in `documents`, is gone. */
  readonly scopes: readonly string[];
  /** So is one with exactly one of these paths. */
  readonly gone?: readonly string[];
  readonly formerCopies?: readonly FormerCopy[];
  /** The paths of the documents that the store held. */
  readonly stored?: readonly string[];
  readonly notices: readonly Notice[];
  /** How many files in the scanned folders are of no kind that we read. */
  readonly passedOver: number;
  /** It looks at every file that was passed over, so it is left to those who need it. */
  unreadFiles?(): Promise<UnreadFiles>;
  /** What the scan makes of the file at this absolute path. `shown` is its name in places. */
  describe?(path: string): { readonly shown: string; readonly isRead: boolean; readonly isExcluded: boolean };
  /** Whether the scan left this absolute path out because git ignores it. */
  isIgnored?(path: string): boolean;
  /** One for each knockon.yml that was met. */
  readonly projects?: readonly { readonly folder: string; readonly policy: Policy }[];
}
