import type { AccessSettings } from "../../app/access/callers.js";
import { publicUrlOfEnvironment } from "../../app/public-url.js";
import type { Project } from "../../app/questions.js";
import { KnockonError } from "../../model/errors.js";
import { isLoopback } from "../loopback.js";

export interface AccessOptions {
  readonly host: string;
  /** Require credentials on loopback too. */
  readonly auth?: boolean;
  /** The path of the access file. It implies `auth`. */
  readonly access?: string;
}

/** Nothing, only for loopback with no set-up. */
export async function accessSettings(
  project: Project,
  { host, auth, access }: AccessOptions,
): Promise<AccessSettings | undefined> {
  if (isLoopback(host) && !auth && access === undefined) return undefined;
  const { Callers, loadAccess } = await import("../../app/access/callers.js");
  const settings = loadAccess(access, publicUrlOfEnvironment());
  if (settings.oidc || (await new Callers(project, settings).anyToken())) return settings;
  const why = isLoopback(host)
    ? "Credentials are required"
    : `"${host}" is not loopback, so it requires credentials`;
  const fix = "Make a token with `knockon token create NAME --role admin`, or set up a login with --access.";
  throw new KnockonError("bad-option", `${why}, and there are none yet.`, fix);
}
