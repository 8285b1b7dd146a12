import { unusedIn } from "../../analysis/usage/unused.js";
import type { Handlers } from "../operation.js";
import { timeOf } from "../parameters.js";
import { ask } from "../questions.js";
import type { UsageInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof UsageInputs> = {
  // `since` narrows the reads alone: a reader whose scan is old still needs its tables.
  unused: (project, { since, idleSince = since, ignoreUsers, ...options }) =>
    ask(project, options, (context) =>
      unusedIn(context, {
        ...options,
        idleSince: idleSince && timeOf(idleSince),
        ignoreUsers: ignoreUsers?.split(",").flatMap((glob) => glob.trim() || []),
      }),
    ),
};
