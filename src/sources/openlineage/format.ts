import { fingerprintOf, type SourceFile } from "../files/file.js";
import type { Format } from "../format.js";
import type { EventFile } from "../types.js";

const EXTENSIONS = new Set([".json", ".jsonl", ".ndjson", ".log", ".txt", ""]);

/** Each entry is a set of signs that together mark an event, whatever the order of its keys. */
const SIGNS: readonly (readonly RegExp[])[] = [
  [/"eventTime"\s*:\s*"/, /"(?:job|run|dataset|inputs|outputs)"\s*:\s*[{[]|openlineage\.io/],
  [/"job"\s*:\s*["{]/, /"(?:inputs|outputs)"\s*:\s*["[]|"runId"\s*:\s*"/],
  [/"job"\s*:\s*\{/, /"facets"\s*:\s*\{/, /"sql"\s*:\s*["{]/],
  [/"dataset"\s*:\s*\{/, /"namespace"\s*:\s*"/, /"facets"\s*:\s*\{/],
  [/"(?:inputs|outputs|run|job)"\s*:\s*[{[]/, /"_schemaURL"\s*:\s*"/],
];

function recognises(file: SourceFile): boolean {
  const isNamed = file.named && file.extension !== ".sql";
  if (!isNamed && !EXTENSIONS.has(file.extension)) return false;
  const head = file.head();
  return /^[ \t]*[{[]/m.test(head) && SIGNS.some((signs) => signs.every((sign) => sign.test(head)));
}

export const openLineageFormat: Format = {
  title: "OpenLineage events",
  recognises,
  async collect(files, { workspace }) {
    const eventFiles = files.map((file): EventFile => {
      const shown = workspace.shownPath(file.path);
      const settings = workspace.settingsOf(file.path);
      return {
        file: shown,
        format: "openlineage",
        version: () => ({
          path: workspace.documentPath(file.path),
          fingerprint: fingerprintOf(file.stamp(), shown, settings),
        }),
        read: async () => (await import("./file.js")).readEventFile(file, shown, settings),
      };
    });
    return { eventFiles };
  },
};
