import { Unrenderable } from "./budget.js";
import { GLOBALS } from "./globals.js";
import type { Value } from "./values.js";

/** The variables of a block. The outermost asks its host for the names that it lacks. */
export class Scope {
  readonly #variables = new Map<string, Value | Unrenderable>();

  constructor(private readonly outer: Scope | ((name: string) => Value)) {}

  /** A variable whose value could not be worked out fails whatever reads it. */
  set(name: string, value: Value | Unrenderable): this {
    this.#variables.set(name, value);
    return this;
  }

  get(name: string): Value {
    if (this.#variables.has(name)) {
      const value = this.#variables.get(name);
      if (value instanceof Unrenderable) throw value;
      return value;
    }
    if (this.outer instanceof Scope) return this.outer.get(name);
    return GLOBALS.has(name) ? GLOBALS.get(name) : this.outer(name);
  }
}
