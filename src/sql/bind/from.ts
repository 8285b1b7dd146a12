import { assertNever } from "../../model/errors.js";
import { constant, type Flow, rowsFrom } from "../flow/flow.js";
import { type Key, ONE_ROW, Relation } from "../flow/relation.js";
import type { Name } from "../tree/expression.js";
import type { Alias, DerivedSource, From, JoinedSource, TableSource } from "../tree/query.js";
import { renameColumns } from "./alignment.js";
import { findCommonTable } from "./common-tables.js";
import { bindJoins } from "./join.js";
import { bindMatch } from "./match-recognize.js";
import { findBinding } from "./names.js";
import { bindPivot, bindUnpivot } from "./pivot.js";
import { bindQuery } from "./query.js";
import { type Binding, Scope } from "./scope.js";
import { keptAliases } from "./select.js";
import { visibleColumns } from "./star.js";
import { bindArrayPath, bindTableFunction } from "./table-function.js";

/** The rows that a clause gives, and what is known to be unique among them. */
export interface RowSet {
  readonly rows: Flow;
  readonly keys: readonly Key[];
  readonly alwaysOneRow?: boolean;
}

/** Puts the tables of a FROM clause in scope. */
export function bindFrom(from: From, scope: Scope): RowSet {
  switch (from.kind) {
    case "table":
      return bindTable(from, scope);
    case "joined":
      return from.alias ? bindAliasedJoin(from, scope) : bindJoins(from, scope);
    case "derived":
      return bindDerived(from, scope);
    case "file":
      return rowsOf(addRelation(scope.script.tables.file(from.location).read(from), from, [], scope));
    case "function":
      return rowsOf(bindTableFunction(from, scope));
    case "pivot":
      return rowsOf(addRelation(bindPivot(from, scope), from, innerName(from.source), scope));
    case "unpivot":
      return rowsOf(addRelation(bindUnpivot(from, scope), from, innerName(from.source), scope));
    case "match":
      return rowsOf(addRelation(bindMatch(from, scope), from, innerName(from.source), scope));
    default:
      return assertNever(from);
  }
}

export function rowsOf(binding: Binding): RowSet {
  return { rows: binding.rows, keys: binding.keys, alwaysOneRow: binding.relation.alwaysOneRow };
}

export function keysOf(name: Name): string[] {
  return name.map((part) => part.key);
}

function innerName(source: From): string[] {
  if (source.alias?.name) return [source.alias.name.key];
  return source.kind === "table" ? keysOf(source.name) : [];
}

export function addRelation(
  relation: Relation,
  from: { readonly alias?: Alias; readonly start: number; readonly end: number },
  ownName: readonly string[],
  scope: Scope,
): Binding {
  const { alias } = from;
  const renamed = renameColumns(relation, alias?.columns, from, scope);
  const binding = scope.bind(renamed, alias?.name ? [alias.name.key] : ownName, alias?.name !== undefined);
  if (scope.targets?.has(from)) scope.targets.set(from, binding);
  return binding;
}

const DUAL = new Relation([], rowsFrom([]), ONE_ROW);

function bindTable(table: TableSource, scope: Scope): RowSet {
  const { name } = table;
  const [first] = name;
  if (name.length > 1 && isArrayPath(name, scope)) return rowsOf(bindArrayPath(table, scope));
  let relation = first && name.length === 1 ? findCommonTable(first, scope) : undefined;
  if (!relation && name.at(-1)?.key === "dual" && (name.length === 1 || first?.key === "sys"))
    relation = DUAL;
  if (!relation) {
    const found = scope.script.tables.resolve(name);
    // A statement with several targets reads each on behalf of the others.
    relation =
      scope.targets?.size === 1 && scope.targets.has(table) ? found.readAsTarget() : found.read(table);
  }

  const set = rowsOf(addRelation(relation, table, keysOf(name), scope));
  return table.modifiers ? { rows: rowsFrom([set.rows, constant(table.modifiers)]), keys: set.keys } : set;
}

/** `FROM t, t.items`. A schema may share its name with a table in scope, so a known table comes first. */
function isArrayPath(name: Name, scope: Scope): boolean {
  const { script } = scope;
  const found = script.semantics.dottedFields ? findBinding(name, 1, scope) : undefined;
  if (!found || !name[1]) return false;
  const { relation, element, aliased, name: ownName } = found[1];
  if (element || relation.find(script.label(name[1]))) return true;
  const sharesSchema = ownName.length > 1 && ownName.at(-2) === name[0]?.key;
  return relation.open.length > 0 && (aliased || !sharesSchema) && !script.tables.isKnown(name);
}

function bindDerived(derived: DerivedSource, scope: Scope): RowSet {
  const relation = bindQuery(derived.query, scope);
  const binding = addRelation(relation, derived, [], scope);
  for (const kept of keptAliases.get(relation) ?? []) {
    const name = kept.name.at(-1);
    const columns = kept.relation.columns.map((column) => kept.take(column));
    if (name !== undefined) scope.bindHidden(kept.relation.withColumns(columns), name);
  }
  return rowsOf(binding);
}

/** Binds a source apart from its neighbours, for constructs that replace its columns. */
export function bindApart(source: From, scope: Scope): { inner: Scope; relation: Relation } {
  const inner = new Scope(scope.script, scope);
  const { rows, keys } = source.kind === "joined" ? bindJoins(source, inner) : bindFrom(source, inner);
  inner.groupRows = rows;
  inner.windowRows = rows;
  return { inner, relation: new Relation(visibleColumns(inner), rows, keys, inner.origins) };
}

function bindAliasedJoin(joined: JoinedSource, scope: Scope): RowSet {
  return rowsOf(addRelation(bindApart(joined, scope).relation, joined, [], scope));
}
