import { resolveAsset } from "../../analysis/asset/resolve.js";
import { contractStandings } from "../../analysis/contracts/standing.js";
import type { Handlers } from "../operation.js";
import { timeOf } from "../parameters.js";
import { ask } from "../questions.js";
import type { ContractInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof ContractInputs> = {
  // `since` narrows the measurements alone: a promise must not drop out because its scan is old.
  contracts: (project, { since, ...input }) =>
    ask(project, input, async (context) => {
      const only = input.asset === undefined ? undefined : await resolveAsset(context, input.asset, input);
      const now = timeOf(input.asOf ?? new Date()) ?? "";
      return contractStandings(context, now, {
        ...input,
        dataset: only?.dataset,
        since: since && timeOf(since),
      });
    }),
};
