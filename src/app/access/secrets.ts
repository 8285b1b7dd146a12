import { hash, randomBytes } from "node:crypto";

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

export function newId(): string {
  return randomBytes(6).toString("hex");
}

/** A secret is 256 random bits, so a slow hash would add nothing. */
export function hashOf(secret: string): string {
  return hash("sha256", secret, "base64url");
}
