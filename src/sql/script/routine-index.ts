import { callsNotFollowed } from "../bind/problems.js";
import { parse } from "../parser/index.js";
import type { Call, Span } from "../tree/expression.js";
import type { Routine, Statement } from "../tree/statement.js";
import type { ScriptState } from "./state.js";

/** Calls are followed by reading the callee anew, so these keep a web of calls from taking for ever. */
export const DEEPEST_CALL = 12;
export const MOST_FOLLOWED_STATEMENTS = 50_000;

export function routineName(routine: Routine): string {
  return routine.name.map((part) => part.key).join(".");
}

export function calledName(call: Call): string {
  return call.qualifier ? [...call.qualifier.map((part) => part.key), call.name].join(".") : call.name;
}

export function routinesIn(statements: readonly Statement[], found: Routine[] = []): Routine[] {
  for (const statement of statements) {
    if (statement.kind === "routine") found.push(statement);
    if (statement.kind === "routine" || statement.kind === "block") routinesIn(statement.body, found);
    if (statement.kind === "branch") for (const arm of statement.arms) routinesIn(arm.body, found);
  }
  return found;
}

/** Finds the definitions of functions and procedures, in the script or outside it. */
export class RoutineIndex {
  private readonly own = new Map<string, Routine[]>();
  private readonly foreign = new Map<string, Routine[]>();
  private readonly active: unknown[] = [];
  /** Statements read on behalf of a call. */
  followedStatements = 0;

  constructor(
    private readonly script: ScriptState,
    statements: readonly Statement[],
  ) {
    for (const routine of routinesIn(statements)) {
      const key = routine.name.at(-1)?.key ?? "";
      const overloads = (this.own.get(key) ?? []).filter((other) => !isReplacedBy(other, routine));
      this.own.set(key, [...overloads, routine]);
    }
  }

  /** The overloads that the call may mean. */
  find(call: Call): Routine[] {
    if (this.own.size === 0 && !this.script.context.catalog?.routines) return [];
    const schema = call.qualifier?.at(-1)?.key;
    const own = this.own
      .get(call.name)
      ?.filter(({ name }) => !schema || (name.at(-2)?.key ?? schema) === schema);
    const all = own && own.length > 0 ? own : this.fromCatalog(calledName(call));
    const exact = all.filter((routine) => routine.parameters.length === call.args.length);
    return exact.length > 0 ? exact : all.filter((routine) => routine.parameters.length > call.args.length);
  }

  isActive(routine: Routine): boolean {
    return this.active.includes(routine);
  }

  mayFollow(name: string, span: Span): boolean {
    let limit: string | undefined;
    if (this.active.length >= DEEPEST_CALL) limit = `${DEEPEST_CALL} nested calls`;
    if (this.followedStatements >= MOST_FOLLOWED_STATEMENTS)
      limit = `${MOST_FOLLOWED_STATEMENTS} called statements`;
    if (limit) this.script.report(callsNotFollowed(name, limit, span));
    return !limit;
  }

  following<Result>(callee: unknown, run: () => Result): Result {
    this.active.push(callee);
    try {
      return run();
    } finally {
      this.active.pop();
    }
  }

  private fromCatalog(name: string): Routine[] {
    let routines = this.foreign.get(name);
    if (!routines) {
      const { context, dialect } = this.script;
      routines = (context.catalog?.routines?.(name) ?? []).flatMap(({ text }) =>
        // A member of a package has no CREATE of its own.
        routinesIn(parse(/^(create|alter)\b/i.test(text) ? text : `CREATE ${text}`, dialect)).slice(0, 1),
      );
      this.foreign.set(name, routines);
    }
    return routines;
  }
}

function isReplacedBy(earlier: Routine, later: Routine): boolean {
  const names = (routine: Routine): string => routine.parameters.map(({ name }) => name?.key).join();
  return routineName(earlier) === routineName(later) && names(earlier) === names(later);
}
