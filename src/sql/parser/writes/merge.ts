import type { Expression, Name } from "../../tree/expression.js";
import type { With } from "../../tree/query.js";
import type { Merge, MergeAction } from "../../tree/statement.js";
import { anyExpression } from "../expressions/window.js";
import { dottedName, identifierList } from "../names.js";
import { both } from "../nodes.js";
import type { Draft, Parser } from "../parser.js";
import { joinsAfter } from "../queries/from.js";
import { top } from "../queries/select.js";
import { table, tablePrimary } from "../queries/table.js";
import { assignment, returning, skipWriteOptions, where } from "./clauses.js";

type Head = Pick<MergeAction, "when" | "condition" | "start">;

export function merge(p: Parser, common?: With): Merge {
  const { start } = p;
  p.next();
  top(p);
  p.acceptAll("with", "schema", "evolution");
  p.accept("into");
  const target = tablePrimary(p);
  p.expect("using");
  const source = joinsAfter(p, table(p), false);
  const actions: MergeAction[] = [];
  const node: Draft<Merge> = { kind: "merge", with: common, target, source, actions, start, end: start };
  if (p.accept("using")) node.using = identifierList(p);
  else {
    p.expect("on");
    node.on = p.expression();
  }
  if (p.acceptAll("remove", "duplicates")) {
    for (const when of ["matched", "notMatched"] as const)
      actions.push({ when, action: "copyByPosition", start, end: p.end });
  } else {
    do actions.push(...clause(p));
    while (p.is("when"));
  }
  node.returning = returning(p);
  skipWriteOptions(p);
  node.end = p.end;
  return node;
}

function clause(p: Parser): MergeAction[] {
  const { start } = p;
  p.expect("when");
  let when: MergeAction["when"] = p.accept("not") ? "notMatched" : "matched";
  p.expect("matched");
  if (p.accept("by") && p.take() === "source") when = "notMatchedBySource";
  const head = { when, condition: p.accept("and") ? p.expression() : undefined, start };
  p.expect("then");
  // Oracle puts a WHERE after the action, and a DELETE after an UPDATE.
  const actions = [withWhere(p, action(p, head))];
  if (p.sees("delete", "where")) actions.push(withWhere(p, action(p, head)));
  return actions;
}

function withWhere(p: Parser, made: MergeAction): MergeAction {
  const condition: Expression | undefined = where(p);
  return condition ? { ...made, condition: both(made.condition, condition), end: p.end } : made;
}

/** `*`, `BY NAME`, `ROW` and their like. */
function wholeRow(p: Parser, head: Head): MergeAction | undefined {
  if (
    p.accept("*") ||
    p.acceptAll("set", "*") ||
    p.acceptAll("by", "name") ||
    p.acceptAll("all", "by", "name")
  ) {
    const except: Name[] | undefined = p.accept("except") ? p.parenthesised(dottedName) : undefined;
    return { ...head, action: "copyByName", except, end: p.end };
  }
  const isByPosition =
    p.accept("row") || p.acceptAll("by", "position") || p.atEnd() || p.isAny("when", "returning");
  return isByPosition ? { ...head, action: "copyByPosition", end: p.end } : undefined;
}

function action(p: Parser, head: Head): MergeAction {
  if (p.accept("delete")) return { ...head, action: "delete", end: p.end };
  if (p.acceptAll("do", "nothing") || p.acceptAll("error", "<string>") || p.accept("error"))
    return { ...head, action: "nothing", end: p.end };
  const verb = p.acceptAny("update", "insert") ?? p.fail("UPDATE, INSERT or DELETE");
  const copy = wholeRow(p, head);
  if (copy) return copy;
  if (verb === "update") {
    p.expect("set");
    return { ...head, action: "update", set: p.list(assignment), end: p.end };
  }
  const columns = p.is("(") ? identifierList(p) : undefined;
  if (p.accept("overriding")) p.seek(p.index + 2);
  if (p.accept("row")) return { ...head, action: "copyByPosition", end: p.end };
  if (p.acceptAll("default", "values"))
    return { ...head, action: "insert", columns: [], values: [], end: p.end };
  p.expect("values");
  return {
    ...head,
    action: "insert",
    columns,
    values: p.is("(") ? p.parenthesised(anyExpression) : [p.expression()],
    end: p.end,
  };
}
