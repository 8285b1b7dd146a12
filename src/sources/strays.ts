import { KnockonError } from "../model/errors.js";
import type { SourceDocument } from "../model/observation.js";
import type { DiscoverOptions } from "./types.js";

/** One that is stored already still fails the scan, since a gap in its place would erase what was known. */
export function withDamageAsGaps(
  documents: readonly SourceDocument[],
  stored: DiscoverOptions["stored"],
): SourceDocument[] {
  const known = new Set(stored?.map(({ path }) => path));
  return documents.map((document) => (known.has(document.path) ? document : damageAsGap(document)));
}

function damageAsGap(document: SourceDocument): SourceDocument {
  return {
    ...document,
    async read() {
      try {
        return await document.read();
      } catch (error) {
        if (!(error instanceof KnockonError)) throw error;
        const gap = { code: "unreadable-file", message: error.problem, fix: error.fix, unbounded: true };
        return [{ type: "gap", gap }];
      }
    },
  };
}
