import { Exhausted, spend, Unrenderable, withOwnBudget } from "./budget.js";
import { Evaluator } from "./expressions.js";
import { Forks } from "./forks.js";
import { Scope } from "./scope.js";
import type { Block, Expression, Loop, Macro, Statement } from "./tree.js";
import { type Callable, checkSize, isTrue, itemsOf, show, Thing, tupleOf, type Value } from "./values.js";

/** These stand in the output for what an expression, and a whole `if` or `for`, would have written. */
export const HOLE = "\uE000";
export const BLOCK_HOLE = "\uE001";

const MOST_DEPTH = 60;
const MOST_NOTES = 100;

const LOOP = new Map<string, (index: number, items: readonly Value[]) => Value>([
  ["index", (index) => index + 1],
  ["index0", (index) => index],
  ["revindex", (index, { length }) => length - index],
  ["revindex0", (index, { length }) => length - index - 1],
  ["length", (_, { length }) => length],
  ["first", (index) => index === 0],
  ["last", (index, { length }) => index === length - 1],
  ["previtem", (index, items) => items[index - 1]],
  ["nextitem", (index, items) => items[index + 1]],
  ["cycle", (index) => (choices) => choices[index % choices.length]],
]);

export interface Failure {
  readonly reason: string;
  readonly line: number;
}

/** Thrown by dbt's `return()`. It is no Error, since a stack trace would cost more than the macro. */
export class Return {
  constructor(readonly value: Value) {}
}

export interface Output {
  text: string;
  /** In the template itself a failed tag leaves a hole. In a macro it fails the whole call. */
  readonly survives: boolean;
}

export type Jump = "Break" | "Continue" | undefined;

/**
 * Runs the library's tree. The library's own interpreter has no `return()`, no lists that change and no
 * budget, and it cannot go on after a tag that needs a warehouse.
 */
export class Interpreter {
  readonly failures: Failure[] = [];
  readonly assumptions: Failure[] = [];
  readonly forks = new Forks();
  protected readonly evaluator: Evaluator = new Evaluator(this.forks);
  #depth = 0;
  #line = 1;

  /** Never throws: what cannot be rendered is a HOLE, and is listed in `failures`. */
  render(template: Block, scope: Scope): string {
    const output = { text: "", survives: true };
    try {
      withOwnBudget(() => this.run(template, scope, output));
      return output.text;
    } catch (error) {
      if (error instanceof RangeError) this.fail("it nests too deeply");
      else this.fail(error instanceof Error ? error.message : "it returns outside a macro");
      return HOLE;
    }
  }

  /** Notes that a part is left out, at the tag being run. */
  fail(reason: string): void {
    this.#note(this.failures, reason);
  }

  /** Notes something that was taken for granted in order to go on. */
  assume(reason: string): void {
    this.#note(this.assumptions, reason);
  }

  #note(notes: Failure[], reason: string): void {
    if (notes.length < MOST_NOTES && !notes.some((note) => note.reason === reason))
      notes.push({ reason, line: this.#line });
  }

  evaluate(expression: Expression, scope: Scope): Value {
    return this.evaluator.evaluate(expression, scope);
  }

  macro({ args: parameters, body }: Pick<Macro, "args" | "body">, outer: Scope): Callable {
    return (args, keywords) => {
      const kwargs = new Map<Value, Value>(keywords);
      const hasSetting = this.forks.isPassingSetting;
      const scope = new Scope(outer)
        .set("varargs", tupleOf(args.slice(parameters.length)))
        .set("kwargs", kwargs);
      if (kwargs.delete("caller")) scope.set("caller", keywords.get("caller"));
      try {
        if (++this.#depth > MOST_DEPTH)
          throw new Exhausted(`its macros call each other too deeply, past the limit of ${MOST_DEPTH} calls`);
        for (const [index, parameter] of parameters.entries()) {
          const isPlain = parameter.type === "Identifier";
          const name = isPlain ? parameter.value : parameter.key.value;
          if (hasSetting) this.forks.unsettle([name]);
          if (index < args.length) scope.set(name, args[index]);
          else if (kwargs.delete(name) || isPlain) scope.set(name, keywords.get(name));
          else scope.set(name, this.evaluate(parameter.value, scope));
        }
        return this.#capture(body, scope);
      } catch (thrown) {
        if (thrown instanceof Return) return thrown.value;
        throw thrown;
      } finally {
        this.#depth--;
      }
    };
  }

  #capture(block: Block, scope: Scope): string {
    const output = { text: "", survives: false };
    this.run(block, scope, output);
    return output.text;
  }

  protected run(block: Block, scope: Scope, output: Output): Jump {
    spend(1);
    for (const statement of block) {
      try {
        const jump = this.execute(statement, scope, output);
        if (jump) return jump;
      } catch (error) {
        if (!output.survives || !(error instanceof Unrenderable) || error instanceof Exhausted) throw error;
        this.fail(error.message);
        for (const name of namesChangedBy(statement)) scope.set(name, error);
        if (/^(If|For|CallStatement)$/.test(statement.type)) output.text += BLOCK_HOLE;
        else if (statement.type !== "Set") output.text += HOLE;
      }
      checkSize(output.text.length, "text");
    }
    return undefined;
  }

  protected execute(node: Statement, scope: Scope, output: Output): Jump {
    switch (node.type) {
      case "Break":
      case "Continue":
        return node.type;
      case "If": {
        const passes = (): boolean => isTrue(this.evaluate(node.test, scope));
        return this.run(
          this.forks.choose(node.test, passes, node.body, node.alternate, this.#depth > 0),
          scope,
          output,
        );
      }
      case "For":
        return this.#loop(node, scope, output);
      case "Comment":
        this.#line = Number(/^line (\d+)$/.exec(node.value)?.[1] ?? this.#line);
        break;
      case "Set": {
        const { assignee: target, value: given } = node;
        const [value, isUnsettled] = this.forks.watch(given ?? target, () =>
          given ? this.evaluate(given, scope) : this.#capture(node.body, new Scope(scope)),
        );
        if (isUnsettled) this.forks.unsettle(namesIn(target));
        if (target.type !== "FilterExpression") this.#assign(target, value, scope);
        else this.#assign(target.operand, this.evaluator.filter(target.filter, value, scope), scope);
        break;
      }
      case "Macro":
        scope.set(node.name.value, this.macro(node, scope));
        break;
      case "CallStatement": {
        const caller = this.macro({ args: node.callerArgs ?? [], body: node.body }, scope);
        output.text += show(this.evaluator.call(node.call, scope, caller));
        break;
      }
      case "FilterStatement":
        output.text += show(this.evaluator.filter(node.filter, this.#capture(node.body, scope), scope));
        break;
      default:
        output.text += show(this.evaluate(node, scope));
    }
    return undefined;
  }

  #loop({ loopvar, iterable, body, defaultBlock }: Loop, scope: Scope, output: Output): Jump {
    const scopeOf = (item: Value): Scope => this.#assign(loopvar, item, new Scope(scope));
    const isFiltered = iterable.type === "SelectExpression";
    let items: Value[] = [];
    const hasItems = (): boolean => {
      items = itemsOf(this.evaluate(isFiltered ? iterable.lhs : iterable, scope)).filter(
        (item) => !isFiltered || isTrue(this.evaluate(iterable.test, scopeOf(item))),
      );
      return items.length > 0;
    };
    this.forks.choose(iterable, hasItems, body, defaultBlock);
    for (const [index, item] of items.entries()) {
      const loop = new Thing((name) => LOOP.get(name)?.(index, items));
      if (this.run(body, scopeOf(item).set("loop", loop), output) === "Break") break;
    }
    return items.length === 0 ? this.run(defaultBlock, scope, output) : undefined;
  }

  #assign(target: Expression, value: Value, scope: Scope): Scope {
    if (target.type === "Identifier") return scope.set(target.value, value);
    if (target.type === "TupleLiteral") {
      for (const [index, part] of target.value.entries()) this.#assign(part, itemsOf(value)[index], scope);
      return scope;
    }
    if (target.type === "MemberExpression" && target.property.type === "Identifier") {
      const owner = this.evaluate(target.object, scope);
      if (owner instanceof Thing && owner.traits.assignable?.set(target.property.value, value)) return scope;
    }
    throw new Unrenderable("it sets something that is no variable");
  }
}

function namesIn(target: Expression): string[] {
  if (target.type === "TupleLiteral") return target.value.flatMap(namesIn);
  if (target.type === "MemberExpression") return namesIn(target.object);
  if (target.type === "FilterExpression") return namesIn(target.operand);
  return target.type === "Identifier" ? [target.value] : [];
}

/** The variables that a statement would have set or added to. */
function namesChangedBy(node: Statement): string[] {
  switch (node.type) {
    case "Set":
      return [...namesIn(node.assignee), ...(node.value ? namesChangedBy(node.value) : [])];
    case "If":
      return [...node.body, ...node.alternate].flatMap(namesChangedBy);
    case "For":
      return node.body.flatMap(namesChangedBy);
    case "CallExpression": {
      const method = node.callee.type === "MemberExpression" ? node.callee.property : undefined;
      const changes = method?.type === "Identifier" && /^(append|extend|insert|update)$/.test(method.value);
      return changes ? namesIn(node.callee) : [];
    }
    default:
      return [];
  }
}
