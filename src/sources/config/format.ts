import { dirname } from "node:path";
import type { SourceDocument } from "../../model/observation.js";
import { fingerprintOf } from "../files/file.js";
import type { Format } from "../format.js";
import { CONFIG_NAMES } from "./find.js";

export const configFormat: Format = {
  title: "knockon.yml",
  recognises: (file) => CONFIG_NAMES.includes(file.name),
  async collect(files, { workspace }) {
    const documents: SourceDocument[] = [];
    const notices = [];
    for (const file of files) {
      const config = await workspace.loadConfig(file.path);
      if (config.path !== file.path) {
        const message = `${dirname(file.path)} has two config files. Only ${config.path} is read: merge them.`;
        notices.push({ code: "two-configs", message });
        continue;
      }
      documents.push({
        path: workspace.documentPath(config.path),
        format: "config",
        fingerprint: fingerprintOf(config.hash),
        read: async () => config.observations(),
      });
    }
    return { documents, notices };
  },
};
