import { dirname } from "node:path";
import { fingerprintOf } from "../files/file.js";
import type { Format } from "../format.js";
import { commonest } from "../sql/dialect.js";
import type { LogSource } from "../types.js";
import { recogniseLog } from "./recognise.js";

export const logFormat: Format = {
  title: "query logs",
  recognises: (file) => recogniseLog(file) !== undefined,
  async collect(files, context) {
    const { workspace, options, documents } = context;
    const logs = files.flatMap((file) => recogniseLog(file) ?? []);
    const source: LogSource = {
      // Logs are read together, so they have one version. It is kept under their folder, as their names rotate.
      version: () => ({
        path: workspace.folderPath(dirname(files[0]?.path ?? "")),
        fingerprint: fingerprintOf(
          files.map((file) => [
            file.stamp(),
            workspace.shownPath(file.path),
            workspace.settingsOf(file.path),
          ]),
          options.dialect,
          commonest([...documents, ...(options.stored ?? [])]),
        ),
      }),
      read: async (onRows) => (await import("./read.js")).readLogs(logs, context, onRows),
    };
    return { logs: [source] };
  },
};
