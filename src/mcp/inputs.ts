import * as z from "zod";
import type { Parameter, Parameters } from "../app/parameters.js";

/** An operation's parameters as a tool's input. */
export function shapeOf(parameters: Parameters): Record<string, z.ZodType> {
  return Object.fromEntries(
    Object.entries(parameters).map(([name, parameter]) => {
      const schema = schemaOf(parameter).describe(parameter.description);
      return [name, parameter.required ? schema : schema.optional()];
    }),
  );
}

function schemaOf({ type, choices = [] }: Parameter): z.ZodType {
  switch (type) {
    case "text":
    case "time":
      return z.string();
    case "count":
      return z.int().min(0);
    case "flag":
      return z.boolean();
    case "choice":
      return z.enum(choices);
    case "list":
      return z.array(z.enum(choices));
  }
}
