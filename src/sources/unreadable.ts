import { KnockonError } from "../model/errors.js";
import { isOutOfMemory, withInputName } from "../model/memory.js";
import type { Observation, SourceDocument } from "../model/observation.js";
import { redactObservation } from "../redact/observation.js";
import type { Numbering } from "../redact/sql.js";
import { fingerprintOf } from "./files/file.js";
import { standInFor } from "./stand-ins.js";
import type { Discovery, Notice } from "./types.js";

interface Contents extends Omit<SourceDocument, "read" | "salvage"> {
  readonly observations: readonly Observation[];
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

  /** Each document is read and cleaned once. */
  async read(document: SourceDocument): Promise<Contents> {
    const known = this.#contents.get(document.path);
    if (known) return known;
    try {
      const { observations, ...identity } = await this.#read(document);
      const redacted = observations.map((each) => redactObservation(each, this.numbering));
      const contents = { ...identity, observations: redacted };
      this.#contents.set(document.path, contents);
      return contents;
    } catch (error) {
      throw withInputName(error, document.path);
    }
  }

  async #read(document: SourceDocument): Promise<Contents> {
    const { path, format, fingerprint } = document;
    try {
      return { path, format, fingerprint, observations: await document.read() };
    } catch (error) {
      if (!(error instanceof KnockonError) || isOutOfMemory(error)) throw error;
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
