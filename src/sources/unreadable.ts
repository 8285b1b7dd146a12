import { KnockonError } from "../model/errors.js";
import { isOutOfMemory, withInputName } from "../model/memory.js";
import type { Observation, SourceDocument } from "../model/observation.js";
import { redactObservation } from "../redact/observation.js";
import type { Numbering } from "../redact/sql.js";
import { fingerprintOf } from "./files/file.js";
import { hasSameFiles } from "./fingerprint.js";
import type { Discovery, Notice } from "./types.js";

const STAND_IN = "#unread";

interface Contents extends Omit<SourceDocument, "read" | "salvage"> {
  readonly observations: readonly Observation[];
}

/** A stand-in holds the gap for a damaged document, and keeps what that document said before from going. */
export function standInFor(path: string): string {
  return path + STAND_IN;
}

/** The path of the document that this one stands in for, or else its own. */
export function originalOf(path: string): string {
  return path.endsWith(STAND_IN) ? path.slice(0, -STAND_IN.length) : path;
}

/** Whether a store holds this version of a document, whole or as damaged. `stored` gives fingerprints by path. */
export function isStored(
  { path, fingerprint }: SourceDocument,
  stored: ReadonlyMap<string, string>,
): boolean {
  const standIn = stored.get(standInFor(path));
  if (standIn === undefined) return hasSameFiles(fingerprint, stored.get(path));
  return [true, false].some((isKept) => standIn === fingerprintOf(fingerprint, isKept));
}

/**
 * Reads a scan's documents, so that a damaged one among others costs a gap and not the scan. Scans, uploads and checks
 * all read through here, and get no secrets and no rows.
 */
export class DocumentReader {
  readonly notices: Notice[] = [];
  readonly #contents = new Map<string, Contents>();
  #lost = 0;

  constructor(
    private readonly discovery: Discovery,
    private readonly numbering?: Numbering,
  ) {}

  /** Each document is read once. */
  async read(document: SourceDocument): Promise<Contents> {
    const known = this.#contents.get(document.path);
    if (known) return known;
    const { observations, ...identity } = await this.#read(document);
    const contents = {
      ...identity,
      observations: observations.map((each) => redactObservation(each, this.numbering)),
    };
    this.#contents.set(document.path, contents);
    return contents;
  }

  async #read(document: SourceDocument): Promise<Contents> {
    const { path, format, fingerprint } = document;
    try {
      return { path, format, fingerprint, observations: await document.read() };
    } catch (error) {
      if (!(error instanceof KnockonError) || isOutOfMemory(error)) throw withInputName(error, path);
      const salvage = await document.salvage?.(error);
      if (!salvage) throw error;
      const { documents, eventFiles, logs = [], stored = [] } = this.discovery;
      const isAll = salvage.rest.length === 0 && ++this.#lost === documents.length;
      if (isAll && eventFiles.length + logs.length === 0) throw error;

      const isKept = stored.includes(path);
      const outcome = isKept
        ? "The lineage of the last scan is kept, and may be out of date."
        : "It is left out.";
      const gaps = salvage.faults.map(({ problem, fix, at }): Observation => {
        const message = `${problem} ${outcome}`;
        this.notices.push({ code: "unreadable-file", message: `${message} ${fix}` });
        return { type: "gap", gap: { code: "unreadable-file", message, fix, at, unbounded: true } };
      });
      const observations = isKept ? gaps : [...gaps, ...salvage.rest];
      return {
        path: standInFor(path),
        format,
        fingerprint: fingerprintOf(fingerprint, isKept),
        observations,
      };
    }
  }
}
