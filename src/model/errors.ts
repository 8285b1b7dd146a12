/** A failure that the user can mend. Any other exception is a bug. */
export class KnockonError extends Error {
  override readonly name = "KnockonError";

  constructor(
    /** Stable, for programs: `unknown-asset`, `bad-config`, ... */
    readonly code: string,
    /** What went wrong. */
    readonly problem: string,
    /** What to do about it. */
    readonly fix: string,
    options?: ErrorOptions,
  ) {
    super(`${problem} ${fix}`, options);
  }
}

export function assertNever(value: never): never {
  throw new Error(`Unhandled case: ${JSON.stringify(value)}`);
}
