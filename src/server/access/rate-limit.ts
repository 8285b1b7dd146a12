const MINUTE_MS = 60_000;
const MOST_KEYS = 50_000;

export interface Excess {
  readonly retryAfterSeconds: number;
  /** Nothing else of this key was turned away in the last minute. */
  readonly isNews: boolean;
}

/** A bucket for each key, which holds a minute's worth and refills evenly. */
export class RateLimit {
  readonly #buckets = new Map<string, { left: number; at: number; toldAt: number }>();

  constructor(
    readonly perMinute: number,
    private readonly now = (): number => performance.now(),
  ) {}

  take(key: string): Excess | undefined {
    const [at, { perMinute }] = [this.now(), this];
    const bucket = this.#buckets.get(key) ?? { left: perMinute, at, toldAt: Number.NEGATIVE_INFINITY };
    // A map keeps its order, so the first key is the one that has been idle longest.
    this.#buckets.delete(key);
    this.#buckets.set(key, bucket);
    if (this.#buckets.size > MOST_KEYS) this.#buckets.delete(this.#buckets.keys().next().value ?? key);
    bucket.left = Math.min(perMinute, bucket.left + ((at - bucket.at) * perMinute) / MINUTE_MS);
    bucket.at = at;
    if (bucket.left >= 1) {
      bucket.left--;
      return undefined;
    }
    const isNews = at - bucket.toldAt >= MINUTE_MS;
    if (isNews) bucket.toldAt = at;
    return { retryAfterSeconds: Math.ceil(((1 - bucket.left) * 60) / perMinute), isNews };
  }
}
