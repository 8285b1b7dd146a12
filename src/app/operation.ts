import type { Inputs, OperationName, Results } from "./contract.js";
import type { Parameters } from "./parameters.js";
import type { Project } from "./questions.js";

/** The routes, the OpenAPI document, the client and the CLI's options are all made from these. */
export interface Operation {
  readonly method: "GET" | "POST";
  readonly path: string;
  readonly summary: string;
  /** The query of a GET, or the body of a POST. */
  readonly parameters?: Parameters;
  /** For a body too rich for `parameters`: the name of its type in contract.ts. */
  readonly body?: string;
}

export type Handlers<Names extends OperationName> = {
  [Name in Names]: (project: Project, input: Inputs[Name]) => Promise<Results[Name]>;
};

/** An area's handlers, whose code is loaded only when one of its operations is called. */
export function lazily<Names extends OperationName>(
  operations: Readonly<Record<Names, Operation>>,
  load: () => Promise<{ HANDLERS: Handlers<Names> }>,
): Handlers<Names> {
  const handlers = {} as Handlers<Names>;
  for (const name of Object.keys(operations) as Names[]) {
    handlers[name] = async (project, input) => (await load()).HANDLERS[name](project, input);
  }
  return handlers;
}
