import type { AssetOptions } from "../../analysis/asset/resolve.js";
import type { Contracts } from "../../analysis/contracts/types.js";
import { period, place, text } from "../common-parameters.js";
import type { Call, ViewOptions } from "../contract.js";
import type { Operation } from "../operation.js";

export interface ContractsOptions extends AssetOptions, Pick<ViewOptions, "asOf" | "since"> {
  /** Only the promises about this dataset. */
  readonly asset?: string;
}

export interface ContractInputs {
  contracts: ContractsOptions;
}

export interface ContractResults {
  contracts: Contracts;
}

export const CONTRACT_OPERATIONS: Readonly<Record<keyof ContractInputs, Operation>> = {
  contracts: {
    method: "GET",
    path: "/contracts",
    summary: "Compare each promise with the observed schema, freshness and quality",
    parameters: {
      asset: text("only the promises about this dataset"),
      ...place,
      ...period,
      since: { type: "time", description: "count no test or measurement before this time" },
    },
  },
};

export interface ContractMethods {
  /** Compares each promise of each contract with what was observed, worst first. */
  contracts(options?: ContractsOptions): Promise<Contracts>;
}

export function contractMethods(call: Call): ContractMethods {
  return { contracts: (options = {}) => call("contracts", options) };
}
