import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { KnockonError } from "../model/errors.js";
import { packageFolder } from "./installation.js";

/** One file of the built web app. */
export function webFile(name: string): Promise<string> {
  return readFile(join(packageFolder(), "dist", "web", name), "utf8").catch((cause: unknown) => {
    throw new KnockonError("not-built", "The web app is not built.", "Run `npm run build`.", { cause });
  });
}
