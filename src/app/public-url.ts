import { appAddress } from "../model/app-links.js";
import { KnockonError } from "../model/errors.js";

/** Where people reach the web app, by KNOCKON_PUBLIC_URL. */
export function publicUrlOfEnvironment(): string | undefined {
  const given = process.env.KNOCKON_PUBLIC_URL;
  if (!given) return undefined;
  const url = appAddress(given);
  if (url) return url;
  const fix = "Give one like https://lineage.example.com, with no user, query or #.";
  throw new KnockonError("bad-option", "KNOCKON_PUBLIC_URL is not a plain HTTP URL.", fix);
}

/** The same or, failing that, by the `public_url` of the knockon.yml in or above a folder. */
export async function publicUrl(cwd = "."): Promise<string | undefined> {
  const { Workspace } = await import("../sources/workspace.js");
  const workspace = new Workspace({ cwd });
  return publicUrlOfEnvironment() ?? (await workspace.loadConfigAbove(workspace.cwd))?.publicUrl;
}
