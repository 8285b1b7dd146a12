import type { From, With } from "../../tree/query.js";
import type { Assignment, Delete, Update } from "../../tree/statement.js";
import { orderBy } from "../expressions/window.js";
import { skipSettings } from "../lookahead.js";
import type { Draft, Parser } from "../parser.js";
import { top } from "../queries/select.js";
import { tablePrimary } from "../queries/table.js";
import { assignment, returning, skipWriteOptions, where, writeModifiers } from "./clauses.js";

export function skipCluster(p: Parser): void {
  if (p.acceptAll("on", "cluster")) p.next();
}

/** From WHERE on, which UPDATE and DELETE share. */
function rowChoice(p: Parser, node: Draft<Update | Delete>): void {
  if (p.acceptAll("in", "partition")) p.expression();
  node.where = where(p);
  node.returning = returning(p, node.returning);
  node.orderBy = orderBy(p);
  while (p.acceptAny("limit", "offset", "assert_rows_modified")) p.expression();
  if (p.accept("settings")) skipSettings(p);
  node.returning = returning(p, node.returning);
  skipWriteOptions(p);
  node.end = p.end;
}

/** T-SQL's `SET @variable = column = value` assigns to both. */
function unchained(written: Assignment): Assignment[] {
  const { targets, value } = written;
  if (value.kind !== "operation" || value.operator !== "=" || !targets[0]?.[0]?.text.startsWith("@"))
    return [written];
  const [column, assigned] = value.args;
  if (column?.kind !== "column" || !assigned) return [written];
  return [
    { targets, value: assigned },
    { targets: [column.parts], value: assigned },
  ];
}

export function update(p: Parser, common?: With): Update {
  const { start } = p;
  p.next();
  writeModifiers(p);
  top(p);
  const target = p.grammar.from(p);
  skipCluster(p);
  let from = p.accept("from") ? p.grammar.from(p) : undefined;
  p.expect("set");
  const set = p.list(assignment).flatMap(unchained);
  const output = returning(p);
  if (!from && p.accept("from")) from = p.grammar.from(p);
  const node: Draft<Update> = {
    kind: "update",
    with: common,
    target,
    set,
    from,
    returning: output,
    start,
    end: start,
  };
  rowChoice(p, node);
  return node;
}

function deleteTarget(p: Parser): From {
  const target = tablePrimary(p);
  p.acceptAll(".", "*");
  return target;
}

export function deleteStatement(p: Parser, common?: With): Delete {
  const { start } = p;
  p.next();
  writeModifiers(p);
  top(p);
  p.accept("from");
  const targets = p.list(deleteTarget);
  skipCluster(p);
  const output = returning(p);
  const from = p.acceptAny("from", "using") ? p.grammar.from(p) : undefined;
  const node: Draft<Delete> = {
    kind: "delete",
    with: common,
    targets,
    from,
    returning: output,
    start,
    end: start,
  };
  rowChoice(p, node);
  return node;
}
