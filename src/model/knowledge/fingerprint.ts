// Quick hashes of 32 bits. Their sums tell two sets apart in any order. They guard against accident, not design.

/** Every bit of the result depends on every bit given. */
export function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** Two unrelated hashes of a column's name, or of a dataset's rows. */
export function columnHashes(column: string | null): [high: number, low: number] {
  let [high, low] = column === null ? [1, 2] : [3, 4];
  for (let index = 0; column !== null && index < column.length; index++) {
    high = scramble(high + column.charCodeAt(index) + 0x3c6ef372);
    low = scramble(Math.imul(low, 0x2545f491) ^ column.charCodeAt(index));
  }
  return [scramble(high), scramble(low)];
}
