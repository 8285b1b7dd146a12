import { unusedIn } from "../../analysis/usage/unused.js";
import type { Handlers } from "../operation.js";
import { timeOf } from "../parameters.js";
import { ask } from "../questions.js";
import type { UsageInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof UsageInputs> = {
  unused: (project, { idleSince, ignoreUsers, ...options }) =>
    ask(project, options, (context) =>
      unusedIn(context, {
        ...options,
        idleSince: idleSince && timeOf(idleSince),
        ignoreUsers: ignoreUsers?.split(",").flatMap((glob) => glob.trim() || []),
      }),
    ),
};
