import { carried, computed, feedBack, Role, rowsAfter } from "../flow/flow.js";
import { Column, flowsOf, NO_KEYS, Relation } from "../flow/relation.js";
import type { ColumnUse, LineUp } from "../script/needs.js";
import { runForResult } from "../script/statements.js";
import type { Identifier } from "../tree/expression.js";
import type { CommonTable, Query, SetOperation, With } from "../tree/query.js";
import { renameColumns } from "./alignment.js";
import { bindExpression } from "./expression.js";
import { bindBody, bindQuery, withOrderAndLimit } from "./query.js";
import { Scope } from "./scope.js";
import { applySteps } from "./set-operation.js";

export interface CommonTableEntry {
  readonly definition: CommonTable;
  readonly scope: Scope;
  readonly recursive: boolean;
  relation: Relation | undefined;
  busy: boolean;
  /** It was read while it was being defined. */
  readsItself: boolean;
  /** The CTEs beside it that read it; `undefined` is the query that the WITH belongs to. */
  readonly readers: Set<CommonTableEntry | undefined>;
  /** Its share of the statement's reads and alignments. */
  noted: { readonly uses: ColumnUse[]; readonly lineUps: LineUp[] } | undefined;
}

/** A scope with the CTEs in it. Each is worked out once, in order, so a long chain needs no recursion. */
export function bindWith(clause: With | undefined, parent: Scope): Scope {
  if (!clause) return parent;
  const scope = new Scope(parent.script, parent);
  const tables = new Map<string, CommonTableEntry>();
  scope.commonTables = tables;
  const entries = clause.tables.map(
    (definition): CommonTableEntry => ({
      definition,
      scope,
      recursive: clause.recursive,
      relation: undefined,
      busy: false,
      readsItself: false,
      readers: new Set(),
      noted: undefined,
    }),
  );
  const nameOf = (entry: CommonTableEntry): string => scope.script.label(entry.definition.name).name;
  // Under RECURSIVE, a CTE may also read those after it.
  if (clause.recursive) for (const entry of entries) tables.set(nameOf(entry), entry);
  for (const entry of entries) {
    tables.set(nameOf(entry), entry);
    if (!entry.relation && inlinedDataset(entry) === undefined) define(entry);
  }
  if (clause.values)
    scope.namedExpressions = new Map(clause.values.map(({ name, value }) => [name.key, value]));
  for (const { value } of clause.values ?? []) if (value.kind === "subquery") bindExpression(value, scope);
  return scope;
}

function inlinedDataset({ definition, scope }: CommonTableEntry): string | undefined {
  return scope.script.inlined?.get(definition.name.key);
}

export function findCommonTable(name: Identifier, scope: Scope): Relation | undefined {
  const { script } = scope;
  const { name: folded } = script.label(name);
  for (let owner: Scope | undefined = scope; owner; owner = owner.parent) {
    const entry = owner.commonTables?.get(folded);
    if (!entry) continue;
    const dataset = inlinedDataset(entry);
    if (dataset !== undefined) return script.tables.named(dataset).read(name);
    entry.readers.add(owner.beingDefined);
    if (!entry.busy) return entry.relation ?? define(entry);
    // While it is being defined, its name means an outer table unless it is recursive.
    if (entry.relation) {
      entry.readsItself = true;
      return entry.relation;
    }
  }
  return undefined;
}

function define(entry: CommonTableEntry): Relation {
  const { definition, scope } = entry;
  const { body } = definition;
  const { beingDefined } = scope;
  const { uses, lineUps } = scope.script.needs;
  const [firstUse, firstLineUp] = [uses.length, lineUps.length];
  scope.beingDefined = entry;
  entry.busy = true;
  const union = body.kind === "query" ? unionOf(body) : undefined;
  let relation: Relation;
  if (union && (entry.recursive || scope.script.semantics.implicitRecursion)) {
    relation = defineRecursive(entry, union.query, union.operation);
  } else {
    relation = named(body.kind === "query" ? bindQuery(body, scope) : runForResult(body, scope), entry);
  }
  entry.relation = withAddedColumns(relation, entry);
  entry.busy = false;
  scope.beingDefined = beingDefined;
  if (scope.script.semantics.skipsUnusedCtes)
    entry.noted = { uses: uses.slice(firstUse), lineUps: lineUps.slice(firstLineUp) };
  return entry.relation;
}

/** Where the engine does not check a CTE that nothing reads, its names may not fail the job. */
export function discountUnused(scope: Scope): void {
  const used = new Set<CommonTableEntry | undefined>([undefined]);
  const judged = new Set(used);
  const entries = [...(scope.commonTables?.values() ?? [])];
  for (const entry of entries.reverse()) {
    // A reader that comes earlier, as RECURSIVE allows, has not been judged yet and counts as used.
    judged.add(entry);
    if ([...entry.readers].some((reader) => used.has(reader) || !judged.has(reader))) used.add(entry);
    else {
      for (const use of entry.noted?.uses ?? []) use.certain = false;
      for (const lineUp of entry.noted?.lineUps ?? []) lineUp.sides = [];
    }
  }
}

function unionOf(query: Query): { query: Query; operation: SetOperation } | undefined {
  if (query.body.kind === "setOperation") return { query, operation: query.body };
  return query.body.kind === "query" && !query.with && !query.orderBy && !query.limit
    ? unionOf(query.body)
    : undefined;
}

function named(relation: Relation, { definition, scope }: CommonTableEntry): Relation {
  return renameColumns(relation, definition.columns, definition.name, scope);
}

function withAddedColumns(relation: Relation, { definition, scope }: CommonTableEntry): Relation {
  if (!definition.addedColumns) return relation;
  const flow = computed(Role.transform, "search", [...flowsOf(relation.columns), relation.rows]);
  const added = definition.addedColumns.map((name) => new Column(scope.script.label(name), flow));
  return relation.withColumns([...relation.columns, ...added]);
}

/** The later branches read a stand-in for the CTE, and the finished result is then fed back into it. */
function defineRecursive(entry: CommonTableEntry, query: Query, operation: SetOperation): Relation {
  const scope = bindWith(query.with, entry.scope);
  const anchor = bindBody(operation.first, scope);
  const seed = named(anchor, entry);
  const columns = seed.columns.map((column) =>
    column.withFlow(carried(Role.copy, "recursion", [column.flow])),
  );
  const standIn = new Relation(columns, rowsAfter("recursion", [seed.rows]), NO_KEYS, anchor.origins);
  entry.relation = withAddedColumns(standIn, entry);

  const result = named(withOrderAndLimit(applySteps(anchor, operation.rest, scope), query, scope), entry);
  if (entry.readsItself) {
    for (const [position, column] of columns.entries()) {
      const finished = result.columns[position];
      if (finished) feedBack(column.flow, finished.flow);
    }
    feedBack(standIn.rows, result.rows);
  }
  return result;
}
