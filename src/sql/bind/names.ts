import { columnOf, fieldOf, structOf } from "../flow/fields.js";
import {
  anyOf,
  computed,
  constant,
  copyOf,
  type Flow,
  isIndirect,
  possibly,
  Role,
  SiteRank,
} from "../flow/flow.js";
import { mix } from "../flow/hash.js";
import { Column, type Label } from "../flow/relation.js";
import type { Dataset, Source } from "../flow/source.js";
import type { Identifier, Name, Span } from "../tree/expression.js";
import { bindExpression } from "./expression.js";
import { ambiguousColumn, unknownColumn } from "./problems.js";
import type { Binding, Scope } from "./scope.js";

/** A column that a name may mean. */
export interface Candidate {
  readonly owner: Scope;
  readonly binding: Binding;
  /** As the binding's relation has it. */
  readonly column: Column;
}

const HIERARCHY_COLUMNS = new Set(["level", "connect_by_isleaf", "connect_by_iscycle"]);
const COLLECTION_SIZES = new Set(["count", "first", "last"]);
const ROW_COUNTS = new Set(["found", "sqlrowcount", "sqlfound", "sqlnotfound"]);
const SEQUENCE_COLUMNS = new Set(["nextval", "currval"]);

/** What a dotted name means: a column, a field of one, an alias, a variable or a whole row. */
export function bindName(parts: Name, span: Span, scope: Scope): Column {
  const [first] = parts;
  if (!first) return new Column({ name: "", key: "" }, constant(""));
  if (parts.length > 1) {
    const qualified = bindQualified(parts, span, scope);
    if (qualified) return qualified;
  }
  const label = scope.script.label(first);
  const fields = parts.length > 1 ? parts.slice(1) : NO_FIELDS;
  const found = findUnqualified(label, scope, fields.length > 0);
  if (Array.isArray(found)) return useCandidates(found, fields, span, scope);
  if (found && scope.script.semantics.indexesLikeCalls && COLLECTION_SIZES.has(fields[0]?.key ?? "")) {
    return new Column(label, sizeOf(found.flow));
  }
  if (found) return takeFields(found, fields, span, scope);

  const last = parts.at(-1) ?? first;
  if (fields.length > 0) {
    // Outside routines, a qualifier that is no table is a mistake; inside, a package or a record.
    const expected = SEQUENCE_COLUMNS.has(last.key) || scope.script.frame.routine !== undefined;
    if (!expected) scope.script.report(unknownColumn(dotted(parts), [], span));
    return new Column(scope.script.label(last), constant(dotted(parts).toLowerCase()));
  }
  return bindUnknown(label, nearestBindings(scope), NO_FIELDS, span, scope);
}

const NO_FIELDS: readonly Identifier[] = [];

/** How many elements a collection has depends on the rows that filled it, and not on their values. */
function sizeOf(collection: Flow): Flow {
  const rows = collection.parts.filter((part) => isIndirect(part.role));
  return computed(Role.transform, "size", rows.length > 0 ? rows : [collection]);
}

function dotted(parts: Name): string {
  return parts.map((part) => part.text).join(".");
}

/** The innermost table with this name, and the scope that has it. */
export function findBinding(parts: Name, length: number, scope: Scope): [Scope, Binding] | undefined {
  for (let owner: Scope | undefined = scope; owner; owner = owner.parent) {
    for (const binding of owner.bindings) if (binding.isNamed(parts, length)) return [owner, binding];
  }
  return undefined;
}

function bindQualified(parts: Name, span: Span, scope: Scope): Column | undefined {
  if (parts[0] && scope.locals?.has(parts[0].key)) return undefined;
  for (let length = 1; length < parts.length && length <= 4; length++) {
    const found = findBinding(parts, length, scope);
    const name = parts[length];
    if (!found || !name) continue;
    const [owner, binding] = found;
    const label = scope.script.label(name);
    const fields = parts.length > length + 1 ? parts.slice(length + 1) : NO_FIELDS;

    const column = binding.relation.find(label);
    if (column) return useCandidates([{ owner, binding, column }], fields, span, scope);
    if (scope.script.semantics.pseudoColumns.has(label.key)) return pseudoColumn(label, scope);
    const candidates = narrow(openCandidates(owner, binding, label));
    if (candidates.length > 0) return useCandidates(candidates, fields, span, scope);
    if (binding.element) {
      const element = useCandidates(
        [{ owner, binding, column: new Column(label, binding.element) }],
        [],
        span,
        scope,
      );
      return takeFields(element, [name, ...fields], span, scope);
    }
    // A struct column may have the same name as its table.
    if (length === 1 && parts[0] && binding.relation.find(scope.script.label(parts[0]))) return undefined;
    return bindUnknown(label, [owner, [binding]], fields, span, scope);
  }
  return undefined;
}

function findUnqualified(label: Label, scope: Scope, hasFields: boolean): Candidate[] | Column | undefined {
  const { script } = scope;
  const { semantics } = script;
  if (semantics.variableHidesColumn) {
    const variable = script.frame.read(label.key);
    if (variable) return new Column(label, variable);
  }
  const named =
    semantics.forwardAliases && !scope.locals?.has(label.key) ? bindNamedExpression(label, scope) : undefined;
  if (named) return named;
  for (let owner: Scope | undefined = scope; owner; owner = owner.parent) {
    const local = owner.locals?.get(label.key);
    if (local) {
      owner.noteUseOfAll();
      return new Column(label, local);
    }
    if (owner.selectList && !owner.insideAggregate && semantics.aliasWinsIn.includes(owner.clause)) {
      const alias = owner.selectList.findAlias(label);
      if (alias) return alias;
    }
    const known = knownCandidates(owner, label);
    if (known) return known;

    const open = hasFields && !semantics.dottedFields ? [] : openCandidatesIn(owner, label);
    if (!open.some(isAttested) && semantics.aliasVisibleIn.includes(owner.clause)) {
      const alias = owner.selectList?.findAlias(label);
      if (alias) return alias;
    }
    if (open.length === 0) continue;
    const special = open.some(isAttested) ? undefined : findSpecial(label, scope, true);
    return special ?? weighAgainstOuter(open, owner, label, scope);
  }
  return findSpecial(label, scope, false) ?? findLastResort(label, scope);
}

function bindNamedExpression(label: Label, scope: Scope): Column | undefined {
  for (let owner: Scope | undefined = scope; owner; owner = owner.parent) {
    const expression = owner.namedExpressions?.get(label.key);
    if (!expression) continue;
    // Inside its own definition, the name means a column.
    owner.namedExpressions?.delete(label.key);
    const flow = bindExpression(expression, scope);
    scope.locals ??= new Map();
    scope.locals.set(label.key, flow);
    owner.namedExpressions?.set(label.key, expression);
    return new Column(label, flow);
  }
  return undefined;
}

function knownCandidates(owner: Scope, label: Label): Candidate[] | undefined {
  let candidates: Candidate[] | undefined;
  for (const binding of owner.bindings) {
    const column = binding.hidden ? undefined : binding.findUnqualified(label);
    if (!column) continue;
    if (candidates) candidates.push({ owner, binding, column });
    else candidates = [{ owner, binding, column }];
    if (owner.script.semantics.firstTableWins) break;
  }
  return candidates;
}

export function openCandidates(owner: Scope, binding: Binding, label: Label): Candidate[] {
  return binding.relation.open
    .filter((open) => open.mayHold(label))
    .map((open) => ({ owner, binding, column: columnOf(open, label) }));
}

function openCandidatesIn(owner: Scope, label: Label): Candidate[] {
  return owner.bindings.flatMap((binding) =>
    binding.hidden || binding.merged?.has(label.key) ? [] : openCandidates(owner, binding, label),
  );
}

function isAttested(candidate: Candidate): boolean {
  return candidate.column.via?.attested === true;
}

/** Valid SQL has no ambiguous names, so a table that is known to have the column is its table. */
export function narrow(candidates: Candidate[]): Candidate[] {
  if (candidates.length < 2) return candidates;
  const attested = candidates.filter(isAttested);
  return attested.length > 0 ? attested : candidates;
}

/** A name in a subquery whose own tables are unknown could still be an outer query's column. */
function weighAgainstOuter(open: Candidate[], owner: Scope, label: Label, scope: Scope): Candidate[] {
  if (open.some(isAttested)) return narrow(open);
  const onlyFunctions = open.every((candidate) => !candidate.column.via);
  for (let outer = owner.parent; outer; outer = outer.parent) {
    if (!outer.insideSubquery) continue;
    const known = knownCandidates(outer, label);
    if (known && onlyFunctions) return known;
    if (scope.correlating && !onlyFunctions) return [...open, ...(known ?? openCandidatesIn(outer, label))];
  }
  return open;
}

/** Variables, pseudo-columns and whole rows: likelier than a column that nothing says exists. */
function findSpecial(label: Label, scope: Scope, mayBeColumn: boolean): Column | undefined {
  const { script } = scope;
  const variable =
    mayBeColumn && script.semantics.variablesNeedSigil ? undefined : script.frame.read(label.key);
  if (variable) return new Column(label, variable);
  if (script.semantics.pseudoColumns.has(label.key)) return pseudoColumn(label, scope);
  if (scope.hierarchical && HIERARCHY_COLUMNS.has(label.key)) return pseudoColumn(label, scope);
  for (let owner: Scope | undefined = scope; owner; owner = owner.parent) {
    const local = owner.locals?.get(label.key);
    if (local) return new Column(label, local);
    const binding = owner.bindings.find((each) => each.name.at(-1) === label.key);
    if (!binding) continue;
    const isRow = binding.element || !mayBeColumn || (binding.aliased && script.semantics.rowValues);
    return isRow ? new Column(label, rowOf(owner, binding)) : undefined;
  }
  return undefined;
}

function pseudoColumn(label: Label, scope: Scope): Column {
  if (ROW_COUNTS.has(label.key)) return new Column(label, scope.script.lastRowCount());
  scope.noteUseOfAll();
  const countsRows = label.key === "rownum" || HIERARCHY_COLUMNS.has(label.key);
  return new Column(label, computed(Role.transform, label.key, countsRows ? [scope.groupRows] : []));
}

/** A table's whole row as one value. */
export function rowOf(owner: Scope, binding: Binding): Flow {
  owner.noteUse(binding);
  if (binding.element) return binding.take(new Column({ name: "", key: "" }, binding.element)).flow;
  return structOf(binding.relation.columns.map((column) => binding.take(column)));
}

function findLastResort(label: Label, scope: Scope): Candidate[] | Column | undefined {
  for (let owner: Scope | undefined = scope; owner; owner = owner.parent) {
    const candidates: Candidate[] = [];
    for (const binding of owner.bindings) {
      const exposed = binding.element && scope.script.semantics.unnestExposesFields;
      if (exposed && binding.element) {
        candidates.push({ owner, binding, column: new Column(label, fieldOf(binding.element, { label })) });
      }
      const column = binding.hidden ? binding.relation.find(label) : undefined;
      if (column) return [{ owner, binding, column }];
    }
    const alias = owner.selectList?.findAlias(label);
    if (alias) return alias;
    if (candidates.length > 0) return candidates;
  }
  return undefined;
}

function nearestBindings(scope: Scope): [Scope, readonly Binding[]] {
  let owner = scope;
  while (owner.bindings.length === 0 && owner.parent) owner = owner.parent;
  return [owner, owner.bindings];
}

/** Schemas go stale, so a name that no table has is still charged to the tables that could have it. */
export function bindUnknown(
  label: Label,
  [owner, bindings]: [Scope, readonly Binding[]],
  fields: readonly Identifier[],
  span: Span,
  scope: Scope,
): Column {
  const candidates: Candidate[] = [];
  const datasets = new Set<Dataset>();
  for (const binding of bindings) {
    for (const { via } of binding.relation.columns) {
      if (!via || datasets.has(via.dataset)) continue;
      datasets.add(via.dataset);
      const source = via.dataset.column(label.name);
      candidates.push({ owner, binding, column: new Column(label, source.flow, source) });
    }
  }
  const tables = [...datasets].map((dataset) => dataset.name);
  if (tables.length > 0 || bindings.length > 0 || scope.script.frame.routine === undefined) {
    scope.script.report(unknownColumn(label.name, tables, span));
  }
  if (candidates.length === 0) return new Column(label, constant(label.key));
  return useCandidates(candidates, fields, span, scope, false);
}

/** Records that the code names these columns, and gives their value. */
export function useCandidates(
  candidates: readonly Candidate[],
  fields: readonly Identifier[],
  span: Span,
  scope: Scope,
  reportAmbiguity = true,
): Column {
  const [first] = candidates;
  if (first && candidates.length === 1) return useColumn(first, fields, span, scope, true);

  const columns = candidates.map((candidate) => useColumn(candidate, fields, span, scope, false));
  const label = columns[0] ?? { name: "", key: "" };
  if (reportAmbiguity) {
    const tables = candidates.map(
      ({ binding, column }) => column.via?.dataset.name ?? binding.name.join("."),
    );
    scope.script.report(ambiguousColumn(first?.column.name ?? "", [...new Set(tables)], span));
  }
  return new Column(label, possibly(anyOf(columns.map((column) => column.flow))));
}

function useColumn(
  { owner, binding, column }: Candidate,
  fields: readonly Identifier[],
  span: Span,
  scope: Scope,
  certain: boolean,
): Column {
  const { script } = scope;
  owner.noteUse(binding);
  owner.usedColumns?.push(column);
  let { flow } = binding.take(column);
  if (column.via) {
    let named: Source = column.via;
    if (certain) named.attested = true;
    for (const field of fields) named = named.child(script.label(field).name);
    script.noteRead(named, span, certain);
    flow = copyOf(flow).at(script.locate(span), SiteRank.name);
  }
  // Or `t.a = t.a` would hash alike whichever of two nested queries each side belongs to.
  for (let inner: Scope | undefined = scope; inner && inner !== owner; inner = inner.parent) {
    if (inner.bindings.length > 0) flow = copyOf(flow, mix(flow.hash, -1));
  }
  const used = new Column(column, flow, undefined, column.type);
  return fields.length > 0 ? takeFields(used, fields, span, scope, certain) : used;
}

export function takeFields(
  column: Column,
  fields: readonly Identifier[],
  span: Span,
  scope: Scope,
  certain = true,
): Column {
  const { script } = scope;
  let current = column;
  for (const field of fields) {
    const label = script.label(field);
    // Only the whole path is read: its parents may lose other fields without harm.
    const isLast = field === fields.at(-1);
    const named = (source: Source): void => {
      if (isLast) script.noteRead(source, span, certain);
    };
    current = new Column(label, fieldOf(current.flow, { label, named }));
  }
  return current;
}
