import { findExternalLineage } from "../../analysis/gate/external-lineage.js";
import { KnockonError } from "../../model/errors.js";
import type { Handlers } from "../operation.js";
import { ask } from "../questions.js";
import type { GateInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof GateInputs> = {
  signOff: async ({ store }, signOff) => {
    // A sign-off is looked up by the whole digest, so one for a part of it would be recorded and never count.
    if (!/^[\w-]{20}$/.test(signOff.digest)) {
      const fix = "Give all 20 characters of the digest that `knockon check` or `impact` printed.";
      throw new KnockonError("bad-option", "That is not a whole digest.", fix);
    }
    await store.records.addSignOffs([signOff]);
    return signOff;
  },
  signOffs: ({ store }, { digest }) => store.records.signOffs(digest),
  async surroundings(project, request) {
    const answer = await ask(project, {}, (context) => findExternalLineage(context, request));
    const { files } = request;
    if (!files) return answer;
    const imports = await project.store.preview((preview) =>
      Promise.all(files.map((version) => preview.findImport(version))),
    );
    return { ...answer, hasFiles: imports.every(Boolean) };
  },
};
