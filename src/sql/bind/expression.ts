import { typeKey } from "../../model/data-types.js";
import { assertNever } from "../../model/errors.js";
import { columnOf, fieldOf, structOf } from "../flow/fields.js";
import {
  anyOf,
  carried,
  computed,
  constant,
  Flow,
  influence,
  influenced,
  Role,
  rowsFrom,
} from "../flow/flow.js";
import { hashInAnyOrder, hashText, mix } from "../flow/hash.js";
import { Column, flowsOf, labelOf } from "../flow/relation.js";
import type { Source } from "../flow/source.js";
import type {
  Case,
  Cast,
  Expression,
  Literal,
  Operation,
  SortKey,
  Span,
  Struct,
  Subquery,
  Subscript,
  Variable,
} from "../tree/expression.js";
import { bindCall } from "./call.js";
import { useCandidates } from "./candidates.js";
import { bindName } from "./names.js";
import { bindPlaceholder, bindTemplatedName, expectingLiteral, takesLiteral } from "./placeholders.js";
import { bindQuery } from "./query.js";
import type { Scope } from "./scope.js";
import { implicitLabel } from "./select-list.js";
import { expandStar } from "./star.js";
import { veilOfOperation } from "./veils.js";

export function bindExpression(expression: Expression, scope: Scope): Flow {
  switch (expression.kind) {
    case "column": {
      const { flow } = bindTemplatedName(expression, scope) ?? bindName(expression.parts, expression, scope);
      return expression.outerJoin ? carried(Role.copy, "(+)", [flow]) : flow;
    }
    case "literal":
      if (countsLastRows(expression)) return scope.script.lastRowCount();
      return bindPlaceholder(expression, scope) ?? bindLiteral(expression);
    case "operation":
      return bindOperation(expression, scope);
    case "call":
      return bindCall(expression, scope);
    case "cast":
      return bindCast(expression, scope);
    case "case":
      return bindCase(expression, scope);
    case "subquery":
      return bindSubquery(expression, scope);
    case "variable":
      return bindPlaceholder(expression, scope) ?? bindVariable(expression, scope);
    case "star":
      return scope.selectList?.repeatedColumn(expression) ?? structOf(expandStar(expression, scope));
    case "field": {
      const base = bindExpression(expression.base, scope);
      if (expression.json) return jsonKeyOf(base, expression.name.text, expression, scope);
      const label = scope.script.label(expression.name);
      return fieldOf(base, { label, named: readAt(expression, scope) });
    }
    case "subscript":
      return bindSubscript(expression, scope);
    case "struct":
      return bindStruct(expression, scope);
    case "lambda":
      return bindExpression(expression.body, scope);
    case "aliased": {
      const flow = bindExpression(expression.value, scope);
      scope.locals ??= new Map();
      scope.locals.set(expression.alias.key, flow);
      return flow;
    }
    default:
      return assertNever(expression);
  }
}

export function bindAll(expressions: readonly Expression[], scope: Scope): Flow[] {
  return expressions.map((expression) => bindExpression(expression, scope));
}

/** An expression that steers the result without supplying any of it. */
export function bindInfluence(role: Role, expression: Expression, scope: Scope): Flow {
  return influence(role, bindExpression(expression, scope)).at(scope.script.locate(expression));
}

export function sortedBy(role: Role, key: SortKey, value: Flow, position: number, scope: Scope): Flow {
  const hash = mix(mix(hashText(key.direction), position), value.hash);
  return new Flow(role, [value], hash).at(scope.script.locate(key.value));
}

export function bindSortKeys(role: Role, keys: readonly SortKey[], scope: Scope): Flow[] {
  return keys.map((key, position) => sortedBy(role, key, bindExpression(key.value, scope), position, scope));
}

function readAt(span: Span, scope: Scope): (source: Source) => void {
  return (source) => scope.script.noteRead(source, span, true);
}

function countsLastRows({ type, text }: Literal): boolean {
  return (type === "placeholder" || type === "keyword") && /^(@@row_?count|sql\s*%|row_count$)/i.test(text);
}

function bindLiteral(literal: Literal): Flow {
  return constant(literal.type === "string" ? `'${literal.text}` : literal.text.toLowerCase());
}

const COMMUTATIVE = new Set(["=", "<>", "and", "or"]);

function bindOperation(operation: Operation, scope: Scope): Flow {
  const { operator, args, start, end } = operation;
  const [base, key] = args;
  if ((operator === "->" || operator === "->>") && args.length === 2 && base && key?.kind === "literal") {
    const value = jsonKeyOf(bindExpression(base, scope), key.text, { start, end }, scope);
    return carried(Role.transform, operator, [value]);
  }
  // With `map`, each level would take two more frames, and operators nested up to the limit would overflow the stack.
  const operands: Flow[] = [];
  for (let position = 0; position < args.length; position++)
    operands.push(bindOperand(operation, position, scope));
  return operationOn(operator, operands).behind(veilOfOperation(operation));
}

export function bindOperand(operation: Operation, position: number, scope: Scope): Flow {
  const operand = operation.args[position] as Expression;
  // Most operands are plain columns, and the analyser spends much of its time here.
  if (operand.kind === "column") return bindExpression(operand, scope);
  return expectingLiteral(takesLiteral(operation, position), scope, () => bindExpression(operand, scope));
}

export function operationOn(operator: string, parts: Flow[]): Flow {
  if (operator === "array") return carried(Role.transform, operator, parts);
  // `a = b = c` is not commutative.
  if (!COMMUTATIVE.has(operator) || (parts.length > 2 && operator !== "and" && operator !== "or")) {
    return computed(Role.transform, operator, parts);
  }
  return new Flow(Role.transform, parts, mix(hashText(operator), hashInAnyOrder(parts)));
}

/** A key of a JSON value: one part of it if the script built the object, and otherwise the whole. */
function jsonKeyOf(base: Flow, key: string, span: Span, scope: Scope): Flow {
  if (!base.shape) return computed(Role.transform, `key ${key}`, [base]);
  const field = fieldOf(base, { label: labelOf(key), json: true, named: readAt(span, scope) });
  return carried(Role.transform, `key ${key}`, [field]);
}

function bindSubscript(subscript: Subscript, scope: Scope): Flow {
  const base = bindExpression(subscript.base, scope);
  const [index] = subscript.indexes;
  if (subscript.indexes.length === 1 && index?.kind === "literal" && index.type === "string") {
    return jsonKeyOf(base, index.text, subscript, scope);
  }
  const choice = subscript.indexes.map((each) => bindInfluence(Role.conditional, each, scope));
  return carried(Role.transform, "element", [base, ...choice]);
}

function bindCast({ value, type, modifiers = "" }: Cast, scope: Scope): Flow {
  const label = `cast ${typeKey(type.text)} ${modifiers}`;
  const flow = bindExpression(value, scope);
  // A cast to a row type is how Trino gives names to a row's fields.
  const isRow = value.kind === "struct" && flow.parts.length === type.fields?.length;
  if (!isRow) return computed(Role.transform, label, [flow]);
  return structOf(
    type.fields.map(
      ({ name }, position) =>
        new Column(
          scope.script.label(name),
          computed(Role.transform, label, flow.parts.slice(position, position + 1)),
        ),
    ),
  );
}

function bindCase({ operand, branches, otherwise }: Case, scope: Scope): Flow {
  const parts: Flow[] = [];
  if (operand) parts.push(influence(Role.conditional, bindExpression(operand, scope)));
  for (const { when, result } of branches) {
    const test = expectingLiteral(operand !== undefined, scope, () => bindExpression(when, scope));
    parts.push(influence(Role.conditional, test), bindExpression(result, scope));
  }
  if (otherwise) parts.push(bindExpression(otherwise, scope));
  return carried(Role.transform, "case", parts);
}

function bindStruct(struct: Struct, scope: Scope): Flow {
  const columns: Column[] = [];
  let allNamed = true;
  for (const [position, { name, value }] of struct.fields.entries()) {
    if (value.kind === "star") {
      columns.push(...expandStar(value, scope));
      continue;
    }
    allNamed &&= name !== undefined || value.kind === "column" || value.kind === "field";
    const label = name ? scope.script.label(name) : implicitLabel(value, position, scope);
    columns.push(new Column(label, bindExpression(value, scope)));
  }
  return allNamed ? structOf(columns) : computed(Role.transform, "row", flowsOf(columns));
}

function bindSubquery({ query, use }: Subquery, scope: Scope): Flow {
  const wasInside = scope.insideSubquery;
  scope.insideSubquery = true;
  const relation = bindQuery(query, scope);
  scope.insideSubquery = wasInside;

  const rows = rowsFrom([relation.rows]);
  if (use === "exists") return computed(Role.transform, use, [rows]);
  if (!relation.asStruct && !scope.takesTables)
    scope.script.noteAlignment("subquery", [relation.columns, []], query);
  const value = relation.asStruct ? structOf(relation.columns) : anyOf(flowsOf(relation.columns));
  return carried(use === "array" ? Role.aggregate : Role.copy, use, [value, rows]);
}

function bindVariable(variable: Variable, scope: Scope): Flow {
  const { script } = scope;
  const value = script.frame.read(variable.name);
  if (value) return value;
  const table = script.frame.holderOf(variable.name)?.temporaryTables.get(variable.name)?.read();
  if (table) return influenced(structOf(table.columns), rowsFrom([table.rows]));

  const isPositional = script.semantics.positionalColumns || variable.name.startsWith("#");
  const position = isPositional ? Number(/^[$#](\d+)$/.exec(variable.name)?.[1]) : 0;
  const binding = scope.bindings[0];
  if (position > 0 && binding) {
    const [open] = binding.relation.open;
    const column = open ? columnOf(open, labelOf(variable.name)) : binding.relation.columns[position - 1];
    if (column) return useCandidates([{ owner: scope, binding, column }], [], variable, scope).flow;
  }
  return constant(variable.name);
}
