import { surroundingsOf } from "../../analysis/gate/surroundings.js";
import type { Handlers } from "../operation.js";
import { ask } from "../questions.js";
import type { GateInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof GateInputs> = {
  signOff: async ({ store }, signOff) => {
    await store.records.addSignOffs([signOff]);
    return signOff;
  },
  signOffs: ({ store }, { digest }) => store.records.signOffs(digest),
  surroundings: (project, request) => ask(project, {}, (context) => surroundingsOf(context, request)),
};
