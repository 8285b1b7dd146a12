import type { Paging } from "../../analysis/types.js";
import type { Unused } from "../../analysis/usage/types.js";
import { paging, period, text } from "../common-parameters.js";
import type { Call, ViewOptions } from "../contract.js";
import type { Operation } from "../operation.js";

export interface UnusedOptions extends Pick<ViewOptions, "asOf" | "since">, Paging {
  readonly namespace?: string;
  /** Reads before this time do not count. By default, every read does. */
  readonly idleSince?: string | Date;
  /** Globs, with commas between them, of the users whose reads do not count. */
  readonly ignoreUsers?: string;
}

export interface UsageInputs {
  unused: UnusedOptions;
}

export interface UsageResults {
  unused: Unused;
}

export const USAGE_OPERATIONS: Readonly<Record<keyof UsageInputs, Operation>> = {
  unused: {
    method: "GET",
    path: "/unused",
    summary: "What nothing reads, in an order in which it can be retired",
    parameters: {
      namespace: text("only this namespace"),
      idleSince: {
        type: "time",
        description: "count no read before this time (ISO 8601, or a span ago such as 90d)",
      },
      ignoreUsers: text("count no read by these users: globs, with commas between them"),
      ...paging,
      ...period,
      since: { type: "time", description: "the same as --idle-since" },
    },
  },
};

export interface UsageMethods {
  /** The tables, columns and pipelines that nothing reads. Without usage data, nothing is called unused. */
  unused(options?: UnusedOptions): Promise<Unused>;
}

export function usageMethods(call: Call): UsageMethods {
  return { unused: (rest = {}) => call("unused", rest) };
}
