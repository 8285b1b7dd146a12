/** A list of 32-bit integers that grows. `data` is replaced when it does. */
export class IntList {
  data: Int32Array;
  length = 0;

  constructor(room = 16) {
    this.data = new Int32Array(room);
  }

  /** Makes room for `count` more, and gives the index of the first. */
  extend(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.data.length) this.grow();
    return start;
  }

  /** Makes sure that `data` has room for `count` more, for a caller who writes there and then sets `length`. */
  reserve(count: number): Int32Array {
    this.length = this.extend(count);
    return this.data;
  }

  push(value: number): void {
    const index = this.extend(1);
    this.data[index] = value;
  }

  at(index: number): number {
    return this.data[index] ?? 0;
  }

  private grow(): void {
    const larger = new Int32Array(Math.max(this.length, this.data.length * 2));
    larger.set(this.data);
    this.data = larger;
  }
}
