import { columnOf, fieldOf, structOf } from "../flow/fields.js";
import { carried, computed, type Flow, influence, Role, rowsFrom } from "../flow/flow.js";
import { Column, labelOf } from "../flow/relation.js";
import type { Call } from "../tree/expression.js";
import type { FunctionTraits } from "./functions.js";
import { nameIn } from "./named-by-argument.js";
import type { Scope } from "./scope.js";

/** The result of a call that does more than combine its arguments, or nothing if this one does not. */
export function bindSpecialCall(
  call: Call,
  traits: FunctionTraits,
  args: Flow[],
  scope: Scope,
): Flow | undefined {
  switch (traits.special) {
    case "struct":
    case "json":
      return buildFromPairs(call, traits.special === "json", args, scope);
    case "rowAsJson":
      return jsonOfRow(call, args);
    case "pack":
      return buildFromNames(call, args, scope);
    case "field":
      return takeField(call, args, scope);
    case "dictionary":
      return lookUp(call, args, scope);
    case "variable":
      return scope.script.frame.read(stringAt(call, 0)?.toLowerCase() ?? "");
    case undefined:
      return elementOfVariable(call, args, scope);
  }
}

function stringAt(call: Call, position: number): string | undefined {
  const argument = call.args[position];
  return argument?.kind === "literal" && argument.type === "string" ? argument.text : undefined;
}

function buildFromPairs(call: Call, json: boolean, args: readonly Flow[], scope: Scope): Flow | undefined {
  const columns: Column[] = [];
  for (let position = 0; position < call.args.length; position += 2) {
    const key = stringAt(call, position);
    const value = args[position + 1];
    if (key === undefined || !value) return undefined;
    columns.push(new Column(labelOf(json ? key : scope.script.foldColumn(key)), value));
  }
  return structOf(columns, json);
}

/** Its keys are the row's columns. Taking one does not name the column: a key that is gone gives NULL. */
function jsonOfRow(call: Call, args: Flow[]): Flow | undefined {
  const columns = args[0]?.shape?.columns;
  if (!columns || columns.some(({ open }) => open)) return undefined;
  const json = computed(Role.transform, call.name, args);
  json.shape = structOf(
    columns.map((column) => new Column(column, column.flow)),
    true,
  ).shape;
  return json;
}

function buildFromNames(call: Call, args: readonly Flow[], scope: Scope): Flow | undefined {
  const columns = args.flatMap((flow, position) => {
    const name = call.argNames?.[position];
    return name === undefined ? [] : [new Column(labelOf(scope.script.foldColumn(name)), flow)];
  });
  return columns.length === args.length ? structOf(columns) : undefined;
}

function takeField(call: Call, [struct]: readonly Flow[], { script }: Scope): Flow | undefined {
  const name = stringAt(call, 1);
  if (!struct || name === undefined) return undefined;
  return fieldOf(struct, {
    label: labelOf(script.foldColumn(name)),
    named: (source) => script.noteRead(source, call, true),
  });
}

/** ClickHouse's `dictGet('dictionary', 'column', key)` is a join in disguise. */
function lookUp(call: Call, args: readonly Flow[], { script }: Scope): Flow | undefined {
  const dictionary = nameIn(call.args.slice(0, 1));
  const name = stringAt(call, 1);
  if (!dictionary || name === undefined) return undefined;
  const relation = script.tables.resolve(dictionary).read(call);
  const [open] = relation.open;
  const column = relation.find(labelOf(name)) ?? (open && columnOf(open, labelOf(name)));
  if (!column) return undefined;
  if (column.via) script.noteRead(column.via, call, true);
  const keys = args.slice(2, 3).map((key) => influence(Role.join, key));
  return computed(Role.copy, call.name, [column.flow, ...args.slice(3), rowsFrom([relation.rows, ...keys])]);
}

/** PL/SQL takes an element of a collection with the brackets of a call. */
function elementOfVariable(call: Call, args: readonly Flow[], { script }: Scope): Flow | undefined {
  const collection =
    script.semantics.indexesLikeCalls && !call.qualifier && args.length === 1
      ? script.frame.read(call.name)
      : undefined;
  return (
    collection &&
    carried(Role.copy, "element", [collection, ...args.map((index) => influence(Role.conditional, index))])
  );
}
