import type { ExternalLineage, ExternalLineageRequest } from "../../analysis/gate/external-lineage.js";
import type { Check } from "../../analysis/gate/types.js";
import type { SignOff } from "../../model/records.js";
import type { DbtOptions } from "../../sources/types.js";
import { needed } from "../common-parameters.js";
import type { Call } from "../contract.js";
import type { Operation } from "../operation.js";

export type { Check };

// The released names of these two, in the HTTP API and its schema.

/** What a store knows downstream of a change, outside the checked code. */
export interface Surroundings extends ExternalLineage {}
export interface SurroundingsRequest extends ExternalLineageRequest {}

export interface CheckOptions extends DbtOptions {
  /** A git ref, a folder, or an earlier dbt manifest. */
  readonly base: string;
  /** The new code. By default, the project that holds the working folder. */
  readonly path?: string;
  /** For SQL files. It outranks the configured dialect, and the guess. */
  readonly dialect?: string;
  /** Keep a record of it in the store, for `health` to count. The graph stays as it is. */
  readonly record?: boolean;
}

export interface ApproveOptions extends Partial<Omit<CheckOptions, "record">> {
  /** The impact that was reviewed. With `base`, another impact is refused; without, it is taken on trust. */
  readonly digest?: string;
  /** For whom. It may be left out when only one owner is awaited. */
  readonly owner?: string;
  /** Who gives it. By default, the address that git has for the user. */
  readonly by?: string;
  readonly reason: string;
}

export interface Approval {
  readonly signOff: SignOff;
  /** As it stands with this sign-off. Absent if only a digest was given. */
  readonly check?: Check;
}

export interface GateInputs {
  signOff: SignOff;
  signOffs: { readonly digest: string };
  surroundings: SurroundingsRequest;
}

export interface GateResults {
  signOff: SignOff;
  signOffs: SignOff[];
  surroundings: Surroundings;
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
  surroundings: {
    method: "POST",
    path: "/surroundings",
    summary: "The stored lineage downstream of some datasets, for a client's check",
    body: "SurroundingsRequest",
  },
};

export interface GateMethods {
  /** Judges the code as it is on disk against a base. It changes neither the files nor the graph. */
  check(options: CheckOptions): Promise<Check>;
  /** Records an owner's sign-off. It lapses when the impact changes. */
  approve(options: ApproveOptions): Promise<Approval>;
}

export function gateMethods(call: Call, cwd = "."): GateMethods {
  return {
    check: async (options) => (await import("./check.js")).check(call, cwd, options),
    approve: async (options) => (await import("./approve.js")).approve(call, cwd, options),
  };
}
