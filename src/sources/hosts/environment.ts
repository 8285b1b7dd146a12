import * as z from "zod";
import { KnockonError } from "../../model/errors.js";
import type { Environment } from "./types.js";

/** As UTC with milliseconds, so that times compare as text. */
export const time = z.iso.datetime({ offset: true }).transform((text) => new Date(text).toISOString());

export function variable(environment: Environment, name: string, fix: string): string {
  const value = environment[name]?.trim();
  if (value) return value;
  throw new KnockonError("bad-environment", `${name} is not set.`, fix);
}
