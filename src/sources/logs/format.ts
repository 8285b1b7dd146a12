import type { Format } from "../format.js";
import { recogniseLog } from "./recognise.js";

export const logFormat: Format = {
  title: "query logs",
  recognises: (file) => recogniseLog(file) !== undefined,
  async collect(files, context) {
    const logs = files.flatMap((file) => recogniseLog(file) ?? []);
    return {
      logs: [{ read: async (onRows) => (await import("./read.js")).readLogs(logs, context, onRows) }],
    };
  },
};
