import { hash, scryptSync } from "node:crypto";
import { ensure } from "../../model/knowledge/collections.js";
import type { Numbering } from "../../redact/sql.js";

/**
 * The secrets and the values of rows on the two sides of a check. Each is replaced by its number before any SQL is
 * analysed, so an edited one is still a change, and neither the report nor a logic hash tells what it was.
 */
export class HiddenLiterals {
  readonly #numbers = new Map<string, Map<string, number>>();
  readonly #values = { base: new Set<string>(), head: new Set<string>() };

  numbering(side: "base" | "head"): Numbering {
    return (group, value) => {
      this.#values[side].add(value);
      const numbers = ensure(this.#numbers, group, () => new Map<string, number>());
      return ensure(numbers, value, () => numbers.size);
    };
  }

  /**
   * A second edit of a literal gets the number that the first had, yet it must lapse a sign-off. So the digest also
   * rests on the new values, through a salted hash that is too slow for guessing.
   */
  bindDigest(digest: string): string {
    const { base, head } = this.#values;
    const fresh = [...head].filter((value) => !base.has(value)).sort();
    if (fresh.length === 0) return digest;
    return scryptSync(hash("sha256", JSON.stringify(fresh)), digest, digest.length / 2).toString("hex");
  }
}
