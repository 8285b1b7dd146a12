import type { HostName } from "../../model/review.js";
import type { Approver } from "../gate/types.js";

/** The users and teams who speak for an owner. A bare name is not one, since anybody may register it. */
export function handlesOf({ owner, contacts }: Approver, host: HostName): string[] {
  const written = contacts[host] ?? (owner.startsWith("@") ? owner : "");
  return written.split(/[\s,]+/).flatMap((handle) => handle.replace(/^@/, "").toLowerCase() || []);
}
