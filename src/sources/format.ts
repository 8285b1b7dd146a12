import type { SourceDocument } from "../model/observation.js";
import type { SourceFile } from "./files/file.js";
import type { DiscoverOptions, EventFile, LogSource, Notice } from "./types.js";
import type { Workspace } from "./workspace.js";

export interface ScanContext {
  readonly workspace: Workspace;
  readonly options: DiscoverOptions;
  /** Those of which the scan has found files. */
  readonly formats: readonly Format[];
  /** What the formats before this one found. */
  readonly documents: readonly SourceDocument[];
}

export interface Findings {
  readonly documents?: readonly SourceDocument[];
  readonly eventFiles?: readonly EventFile[];
  readonly logs?: readonly LogSource[];
  readonly notices?: readonly Notice[];
  /** The paths of files that those documents include, which are read whatever their kind. */
  readonly included?: readonly string[];
}

/** A folder that a tool lays out its own way, so that its files must not be read one by one. */
export interface ToolProject {
  /** The files to read in their place. */
  readonly files: readonly string[];
  /** The folders of the code that people write. */
  readonly codeFolders: readonly string[];
  /** Whether a file or folder in the project belongs to the tool. */
  owns(path: string): boolean;
  /** Whether a file would only double `files`, in a scan of the whole project. */
  supersedes(path: string): boolean;
}

/** An outside format. Keep its module light, and import the reader when there is something to read. */
export interface Format {
  /** For messages: "SQL files", "dbt artifacts". */
  readonly title: string;
  readonly project?: { readonly marker: string; open(folder: string): ToolProject };
  /** Whether a file or folder met in a walk only repeats what another file says. */
  repeats?(path: string): boolean;
  /** The files to read even so, of a file or folder that git ignores. */
  generatedIn?(path: string): string[];
  recognises(file: SourceFile): boolean;
  /** Takes all of the scan's files of this format at once, since some only make sense together. */
  collect(files: readonly SourceFile[], context: ScanContext): Promise<Findings>;
}

export function mergeFindings(all: readonly Findings[]): Required<Findings> {
  return {
    documents: all.flatMap((found) => found.documents ?? []),
    eventFiles: all.flatMap((found) => found.eventFiles ?? []),
    included: all.flatMap((found) => found.included ?? []),
    logs: all.flatMap((found) => found.logs ?? []),
    notices: all.flatMap((found) => found.notices ?? []),
  };
}
