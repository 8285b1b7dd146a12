// Logic hashes are only ever compared in pairs, old against new, so 32 bits miss one change in four billion.

/** Order matters: `mix(mix(h, a), b)` differs from `mix(mix(h, b), a)`. */
export function mix(hash: number, value: number): number {
  let mixed = (Math.imul(hash, 0x9e3779b1) + Math.imul(value ^ (value >>> 15), 0x2c1b3c6d) + 0x7f4a7c15) | 0;
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
  return mixed ^ (mixed >>> 13);
}

export function hashText(text: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return hash;
}

export function hashInOrder(seed: number, items: readonly { readonly hash: number }[]): number {
  let hash = seed;
  for (const item of items) hash = mix(hash, item.hash);
  return hash;
}

/** A plain sum, so that neither the order nor the nesting of the items matters. */
export function hashInAnyOrder(items: readonly { readonly hash: number }[]): number {
  let hash = 0;
  for (const item of items) hash = (hash + item.hash) | 0;
  return hash;
}

export function formatHash(hash: number): string {
  return (hash >>> 0).toString(36);
}
