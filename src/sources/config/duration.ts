import * as z from "zod";
import { parseDuration } from "../../model/duration.js";

export const duration = z
  .string()
  .refine((text) => parseDuration(text) !== undefined, "must be a length of time, such as 90m, 24h or 7d");
