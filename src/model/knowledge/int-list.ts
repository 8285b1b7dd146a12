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
    if (this.length > this.data.length) {
      const larger = new Int32Array(Math.max(this.length, this.data.length * 2));
      larger.set(this.data);
      this.data = larger;
    }
    return start;
  }

  push(value: number): void {
    const index = this.extend(1);
    this.data[index] = value;
  }

  /** Gives what it holds, in an array of just that size, and starts again. */
  take(): IntList {
    const taken = Object.assign(new IntList(0), {
      data: this.data.slice(0, this.length),
      length: this.length,
    });
    this.length = 0;
    return taken;
  }

  at(index: number): number {
    return this.data[index] ?? 0;
  }
}
