import type { SignOff } from "../../model/records.js";
import { needed } from "../common-parameters.js";
import type { Operation } from "../operation.js";

export interface GateInputs {
  signOff: SignOff;
  signOffs: { readonly digest: string };
}

export interface GateResults {
  signOff: SignOff;
  signOffs: SignOff[];
}

export const GATE_OPERATIONS: Readonly<Record<keyof GateInputs, Operation>> = {
  signOff: {
    method: "POST",
    path: "/sign-off",
    summary: "Record an owner's consent to one impact",
    parameters: {
      digest: needed("the digest of the impact"),
      owner: needed("the owner for whom it is given"),
      by: needed("who gives it"),
      at: { type: "time", description: "when it was given", required: true },
      reason: needed("why"),
      // A review is read from its host each time, so that nobody can claim one here.
      via: { type: "choice", choices: ["command"], description: "how it was given", required: true },
    },
  },
  signOffs: {
    method: "GET",
    path: "/sign-offs",
    summary: "The recorded sign-offs of one impact, oldest first",
    parameters: { digest: needed("the digest of the impact") },
  },
};
