import { KnockonError } from "../../model/errors.js";

export function noStore(location: string): KnockonError {
  return new KnockonError(
    "no-store",
    `There is no lineage store at ${location}.`,
    'Run "knockon scan" first, or name another store with --db.',
  );
}

export function notAStore(location: string, cause?: unknown): KnockonError {
  return new KnockonError(
    "not-a-store",
    `${location} is not a knockon store, or it is damaged.`,
    "Name another with --db, or restore it from a backup. It was left as it is.",
    { cause },
  );
}

export function storeBusy(location: string): KnockonError {
  return new KnockonError(
    "overloaded",
    `Another process has been writing to ${location} for too long.`,
    "Try again when it has finished.",
  );
}

export function storeUnavailable(
  location: string,
  cause: Error & { code?: string },
  fix: string,
): KnockonError {
  const reason = (cause.message || cause.code || "no reason given").replace(/\.$/, "");
  return new KnockonError("store-unavailable", `The store at ${location} cannot be used: ${reason}.`, fix, {
    cause,
  });
}

export function storeReadOnly(location: string, remedy: string, cause?: unknown): KnockonError {
  const problem = `The store at ${location} is read-only: it answers questions, and takes nothing in.`;
  return new KnockonError("store-unavailable", problem, `${remedy}, or name another store with --db.`, {
    cause,
  });
}

/** Whether trying again later may succeed. */
export function isTransient(error: unknown): boolean {
  return error instanceof KnockonError && (error.code === "overloaded" || error.code === "store-unavailable");
}
