import { statSync } from "node:fs";
import type { Check } from "../../analysis/gate/types.js";
import { KnockonError } from "../../model/errors.js";
import { gitText } from "../../sources/git/git.js";
import { pullRequestOf, requireCheckout } from "../../sources/hosts/detect.js";
import type { Environment } from "../../sources/hosts/types.js";
import { type CiOptions, Conversation } from "./conversation.js";

/** Checks the request that this CI job runs for. `check` is given the request's base. */
export async function checkRequest(
  environment: Environment,
  { path, name, render }: Pick<CiOptions, "render"> & { readonly path: string; readonly name?: string },
  check: (base: string) => Promise<Check>,
): Promise<Check> {
  const request = pullRequestOf(environment);
  const folder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? path : ".";
  const withinRepository = (await gitText(folder, "rev-parse", "--show-prefix")) || ".";
  const conversation = new Conversation(request, { name: name ?? withinRepository, render });
  let unsigned: Check;
  try {
    await requireCheckout(folder, request);
    unsigned = await check(request.base);
  } catch (error) {
    const unexpected = new KnockonError("internal", "knockon failed unexpectedly.", "See the job's log.");
    await conversation.fail(error instanceof KnockonError ? error : unexpected);
    throw error;
  }
  return conversation.settle(unsigned);
}
