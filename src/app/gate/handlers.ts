import type { Handlers } from "../operation.js";
import type { GateInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof GateInputs> = {
  signOff: async ({ store }, signOff) => {
    await store.records.addSignOffs([signOff]);
    return signOff;
  },
  signOffs: ({ store }, { digest }) => store.records.signOffs(digest),
};
