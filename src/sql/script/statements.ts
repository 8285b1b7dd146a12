import { assertNever } from "../../model/errors.js";
import { watchMemory } from "../../model/memory.js";
import { LimitError, unreadSql } from "../bind/problems.js";
import { Scope } from "../bind/scope.js";
import type { Relation } from "../flow/relation.js";
import { unionOf } from "../flow/union.js";
import type { Branch, Statement } from "../tree/statement.js";
import { findShortLived, runAlter, runRemove } from "./alter.js";
import { runCreate } from "./define.js";
import { runExecute } from "./dynamic.js";
import { FailureScopes } from "./failure-scopes.js";
import { runBranch, runEvaluate, runHandlers, runLoop, runReturn } from "./flow-control.js";
import { runInsert, runMultiInsert } from "./insert.js";
import { runMerge } from "./merge.js";
import { runDelete, runUpdate } from "./modify.js";
import { runCall, runDefinition } from "./routines.js";
import type { ScriptState } from "./state.js";
import { tablesSeen } from "./tables-seen.js";
import { linkUnread, runTransfer, runUnread } from "./transfer.js";
import { runAssign, runCursor, runDeclare, runFetch, runQuery } from "./variables.js";
import { emitResult } from "./write.js";

/** What a statement's lineage needs later, as it is described and written out. */
const BYTES_TO_STORE = 4000;

export function runScript(statements: readonly Statement[], text: string, script: ScriptState): void {
  const scopes = new FailureScopes(text, script);
  findShortLived(statements, script.shortLived);
  for (const [index, statement] of statements.entries()) {
    watchMemory(index, 256, BYTES_TO_STORE);
    script.startJob(undefined, scopes.jobFor(statement));
    script.control.reset();
    try {
      script.needs = script.newNeeds();
      run(statement, new Scope(script));
    } catch (error) {
      if (!isStackOverflow(error) && !(error instanceof LimitError)) throw error;
      const limit = error instanceof LimitError ? error.message : "the limit on nesting";
      script.control.reset();
      script.report(unreadSql(`This statement is past ${limit}.`, statement, false));
      const { read, written } = tablesSeen([statement]);
      linkUnread(read, written, statement, script);
    }
  }
}

function isStackOverflow(error: unknown): boolean {
  return error instanceof RangeError && error.message.includes("call stack");
}

export function runStatements(statements: readonly Statement[], script: ScriptState): void {
  findShortLived(statements, script.shortLived);
  const outer = script.needs;
  const first = script.job.statements.length;
  const handlers: Branch[] = [];
  for (const statement of statements) {
    if (script.anchor) script.routines.followedStatements++;
    script.needs = script.newNeeds();
    if (statement.kind === "branch" && statement.handlesErrors) handlers.push(statement);
    else run(statement, new Scope(script));
  }
  if (handlers.length > 0) runHandlers(handlers, script.job.statements.slice(first), script);
  script.needs = outer;
}

/** Runs something and takes its result sets as one relation, which the current statement then rests on. */
export function capturing(script: ScriptState, action: () => void): Relation {
  const { frame, needs, job } = script;
  const outer = frame.captured;
  const firstInner = job.statements.length;
  const results: Relation[] = [];
  frame.captured = results;
  try {
    action();
  } finally {
    frame.captured = outer;
    script.needs = needs;
  }
  for (const inner of job.statements.slice(firstInner)) needs.after.add(inner);
  return unionOf(results);
}

export function runForResult(statement: Statement, scope: Scope): Relation {
  return capturing(scope.script, () => {
    scope.script.needs = scope.script.newNeeds();
    run(statement, scope);
  });
}

function run(statement: Statement, scope: Scope): void {
  const returned = dispatch(statement, scope);
  if (returned) emitResult(returned, statement, scope.script);
}

/** Gives the rows that a write returns, if it does. */
function dispatch(statement: Statement, scope: Scope): Relation | undefined {
  switch (statement.kind) {
    case "insert":
      return runInsert(statement, scope);
    case "update":
      return runUpdate(statement, scope);
    case "delete":
      return runDelete(statement, scope);
    case "merge":
      return runMerge(statement, scope);
    default:
      runWithoutRows(statement, scope);
      return undefined;
  }
}

function runWithoutRows(
  statement: Exclude<Statement, { kind: "insert" | "update" | "delete" | "merge" }>,
  scope: Scope,
): void {
  const { script } = scope;
  switch (statement.kind) {
    case "query":
      runQuery(statement, scope);
      break;
    case "create":
      runCreate(statement, scope);
      break;
    case "multiInsert":
      runMultiInsert(statement, scope);
      break;
    case "transfer":
      runTransfer(statement, scope);
      break;
    case "alter":
      runAlter(statement, script);
      break;
    case "drop":
    case "truncate":
      runRemove(statement, script);
      break;
    case "use":
      script.tables.use(statement);
      break;
    case "routine":
      runDefinition(statement, script);
      break;
    case "block":
      runStatements(statement.body, script);
      break;
    case "branch":
      runBranch(statement, scope);
      break;
    case "loop":
      runLoop(statement, scope);
      break;
    case "declare":
      runDeclare(statement, scope);
      break;
    case "assign":
      runAssign(statement, scope);
      break;
    case "cursor":
      runCursor(statement, scope);
      break;
    case "fetch":
      runFetch(statement, scope);
      break;
    case "callStatement":
      runCall(statement, scope);
      break;
    case "execute":
      runExecute(statement, scope);
      break;
    case "return":
      runReturn(statement, scope);
      break;
    case "evaluate":
      runEvaluate(statement, scope);
      break;
    case "unread":
      runUnread(statement, script);
      break;
    default:
      assertNever(statement);
  }
}
