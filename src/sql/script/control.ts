import { anyOf, carried, type Flow, feedBack, Role, rowsFrom } from "../flow/flow.js";
import { Needs } from "./needs.js";
import { mergeTexts, type Texts, UNKNOWN, withUnknownEnd } from "./texts.js";

/** What a variable, or a column of a temporary table, holds at one point of a script. */
export interface Value {
  readonly flow: Flow;
  readonly needs?: Needs;
  /** The strings that it may be, for dynamic SQL. */
  readonly texts?: Texts;
}

export class Cell {
  constructor(public value: Value) {}
}

/** A cell inside a loop: `head` is what it holds at the start of any round. */
interface Carried {
  readonly before: Value;
  readonly head: Value & { readonly needs: Needs };
  readonly written: Value[];
  /** Its text from before the loop was used, which is wrong if the loop changes it. */
  textUsed: boolean;
}

interface LoopState {
  readonly cells: Map<Cell, Carried>;
  /** What decides how many rounds there are. */
  readonly rounds: Flow;
  readonly needs: Needs;
}

function merge(values: readonly Value[]): Value {
  const distinct = [...new Set(values)];
  if (distinct.length === 1 && distinct[0]) return distinct[0];
  return {
    flow: anyOf(distinct.map((value) => value.flow)),
    needs: Needs.allOf(distinct.map((value) => value.needs)),
    texts: mergeTexts(distinct.map((value) => value.texts)),
  };
}

/** Follows values through branches and loops, visiting each statement once. */
export class Control {
  /** What decides whether the current statement runs. */
  guard: Flow | undefined = undefined;
  guardNeeds: readonly Needs[] = [];
  /** For each arm that we are in, what the cells that it wrote held before. */
  private readonly journals: Map<Cell, Value>[] = [];
  private readonly loops: LoopState[] = [];
  exits: { readonly guard: Flow; readonly needs: Needs }[] = [];

  get conditional(): boolean {
    return this.journals.length > 0 || this.loops.length > 0;
  }

  read(cell: Cell, forText = false): Value {
    let { value } = cell;
    for (const loop of this.loops) {
      let entry = loop.cells.get(cell);
      if (!entry) {
        const flow = carried(Role.copy, "loop", [value.flow]);
        const head = { flow, needs: Needs.allOf([value.needs]), texts: value.texts };
        entry = { before: value, head, written: [], textUsed: false };
        loop.cells.set(cell, entry);
      }
      if (value !== entry.before) continue;
      value = entry.head;
      // A counter is not SQL.
      entry.textUsed ||=
        forText && value.texts?.some((text) => !/^\d+$/.test(text.replaceAll(UNKNOWN, "0"))) === true;
    }
    return value;
  }

  write(cell: Cell, value: Value): void {
    if (this.loops.length > 0) this.read(cell);
    for (const loop of this.loops) loop.cells.get(cell)?.written.push(value);
    const journal = this.journals.at(-1);
    if (journal && !journal.has(cell)) journal.set(cell, cell.value);
    cell.value = value;
  }

  /** Runs each arm from the same state, and leaves each cell holding whatever any arm left in it. */
  branch(arms: readonly (() => void)[], exhaustive: boolean): void {
    const earlierExits = this.exits.length;
    const outcomes = new Map<Cell, Value[]>();
    for (const arm of arms) {
      const journal = new Map<Cell, Value>();
      const { guard, guardNeeds } = this;
      this.journals.push(journal);
      try {
        arm();
      } finally {
        this.journals.pop();
        this.guard = guard;
        this.guardNeeds = guardNeeds;
      }
      for (const [cell, before] of journal) {
        outcomes.set(cell, [...(outcomes.get(cell) ?? []), cell.value]);
        cell.value = before;
      }
    }
    this.applyExits(earlierExits);
    for (const [cell, values] of outcomes) {
      const alwaysWritten = exhaustive && values.length === arms.length;
      this.write(cell, merge(alwaysWritten ? values : [this.read(cell), ...values]));
    }
  }

  /** Returns whether the loop changes a string that it had already used as it was before the loop. */
  loop(body: () => void): boolean {
    const state: LoopState = { cells: new Map(), rounds: rowsFrom([]), needs: new Needs() };
    const { guard, guardNeeds } = this;
    const earlierExits = this.exits.length;
    this.loops.push(state);
    this.restrict(state.rounds, state.needs);
    try {
      body();
      // Leaving the routine ends the later rounds, and skips all that follows the loop.
      for (const exit of this.exits.slice(earlierExits)) this.decideRounds(exit.guard, exit.needs);
    } finally {
      this.loops.pop();
      this.guard = guard;
      this.guardNeeds = guardNeeds;
    }
    this.applyExits(earlierExits);
    let staleText = false;
    for (const [cell, { head, written, textUsed }] of state.cells) {
      if (written.length === 0) continue;
      for (const value of written) {
        feedBack(head.flow, value.flow);
        if (value.needs) head.needs.after.add(value.needs);
      }
      staleText ||= textUsed;
      const after = merge([head, ...written]);
      this.write(cell, textUsed ? { ...after, texts: withUnknownEnd(after.texts) } : after);
    }
    return staleText;
  }

  /** Makes the rest of the current arm depend on a condition. */
  restrict(condition: Flow, needs: Needs): void {
    this.guardNeeds = [...this.guardNeeds, needs];
    this.guard = this.guard ? rowsFrom([this.guard, condition]) : rowsFrom([condition]);
  }

  /** A FETCH decides the rounds of its loop, also for the statements before it. */
  decideRounds(flow: Flow, needs: Needs): void {
    const loop = this.loops.at(-1);
    loop?.rounds.parts.push(flow);
    loop?.needs.after.add(needs);
  }

  /** The current arm leaves its routine, so whatever decided the arm also decides all that follows it. */
  exit(): void {
    if (this.guard) this.exits.push({ guard: this.guard, needs: Needs.allOf(this.guardNeeds) });
  }

  /** Inside a loop a jump decides its rounds. Outside one it is a GOTO, which may skip all that follows. */
  jump(condition: Flow, needs: Needs): void {
    if (this.loops.length === 0) this.exit();
    const deciding = rowsFrom(this.guard ? [this.guard, condition] : [condition]);
    // A label can aim it at any loop around it.
    for (const loop of this.loops) {
      loop.rounds.parts.push(deciding);
      loop.needs.after.add(needs);
    }
  }

  reset(): void {
    this.guard = undefined;
    this.guardNeeds = [];
    this.exits = [];
  }

  private applyExits(from: number): void {
    const exits = this.exits.slice(from);
    if (exits.length === 0) return;
    this.guard = rowsFrom([...(this.guard ? [this.guard] : []), ...exits.map((exit) => exit.guard)]);
    this.guardNeeds = [Needs.allOf([...this.guardNeeds, ...exits.map((exit) => exit.needs)])];
  }
}
