import type { EdgeSubtype } from "../../../model/lineage.js";
import { anythingIn, doubted, type Input, usedAs } from "../../bi/flow.js";
import {
  derived,
  EMPTY_TABLE,
  itemsIn,
  onlyColumns,
  pairsIn,
  sourcesOf,
  type Table,
  textIn,
  textsIn,
  type Value,
  withColumns,
} from "./values.js";

export interface StepContext {
  table(value: Value | undefined): Table;
  /** Also notes that the query names the column, and so fails without it. */
  column(table: Table, name: string): readonly Input[];
  /** What a function's result depends on, when it is given this. */
  apply(callback: Value | undefined, argument: Value): Input[];
}

/** Gives nothing where it cannot tell what the step does. */
type Step = (table: Table, args: readonly Value[], context: StepContext) => Table | undefined;

/** Names that are all written out. Others are worked out when the query runs. */
function literalNames(value: Value | undefined): string[] | undefined {
  const names = textsIn(value);
  return names.length === itemsIn(value).length ? names : undefined;
}

function rowsBy(table: Table, role: EdgeSubtype, inputs: readonly Input[]): Table {
  return derived(table, { rows: [...table.rows, ...usedAs(role, inputs)] });
}

function columnsOf(table: Table, names: readonly string[], context: StepContext): Input[] {
  return names.flatMap((name) => context.column(table, name));
}

function transformed(
  table: Table,
  names: readonly string[],
  context: StepContext,
  more: readonly Input[] = [],
): Table {
  return withColumns(
    table,
    new Map(names.map((name) => [name, usedAs("TRANSFORMATION", [...context.column(table, name), ...more])])),
  );
}

const unchanged: Step = (table) => table;
const filtered: Step = (table, [test], context) => rowsBy(table, "FILTER", context.apply(test, table));
const filteredByColumns: Step = (table, [names], context) => {
  const wanted = names ? textsIn(names) : [...table.named];
  const unknown = !names && table.open ? sourcesOf(table).map(anythingIn) : [];
  return rowsBy(table, "FILTER", [...columnsOf(table, wanted, context), ...unknown]);
};
const changedInPlace: Step = (table, [names], context) => transformed(table, textsIn(names), context);
const retyped: Step = (table, [pairs], context) => {
  // A conversion keeps the value, so the column stays a copy.
  const names = pairsIn(pairs).map(({ name }) => name);
  return withColumns(table, new Map(names.map((name) => [name, context.column(table, name)])));
};

const expanded: Step = (table, [column, fields, newNames], context) => {
  const [name, wanted] = [textIn(column), literalNames(fields)];
  if (name === undefined || !wanted) return undefined;
  const inner = table.nested.get(name);
  const given = textsIn(newNames);
  const inputsOf = (field: string): readonly Input[] =>
    inner ? context.column(inner, field) : usedAs("TRANSFORMATION", context.column(table, name));
  return withColumns(table, new Map(wanted.map((field, index) => [given[index] ?? field, inputsOf(field)])), [
    name,
  ]);
};

function joined(
  left: Table,
  [leftKeys, other, rightKeys]: readonly Value[],
  context: StepContext,
): [Table, Table] {
  const right = context.table(other);
  const keys = [
    ...columnsOf(left, textsIn(leftKeys), context),
    ...columnsOf(right, textsIn(rightKeys), context),
  ];
  return [derived(left, { rows: [...left.rows, ...right.rows, ...usedAs("JOIN", keys)] }), right];
}

const nestedJoin: Step = (table, args, context) => {
  const [left, right] = joined(table, args, context);
  const name = textIn(args[3]) ?? "";
  return derived(withColumns(left, new Map([[name, []]])), {
    nested: new Map([...left.nested, [name, right]]),
  });
};

export function combined(tables: readonly Table[]): Table {
  return derived(EMPTY_TABLE, {
    // A column that a step has named on one side only need not be on the other.
    column: (name) =>
      tables.flatMap((table) =>
        table.named.has(name) || !tables.some(({ named }) => named.has(name))
          ? table.column(name)
          : doubted(table.column(name)),
      ),
    named: new Set(tables.flatMap(({ named }) => [...named])),
    open: tables.some(({ open }) => open),
    rows: tables.flatMap(({ rows }) => rows),
    nested: new Map(tables.flatMap(({ nested }) => [...nested])),
  });
}

function unpivoted(
  table: Table,
  names: readonly string[],
  values: readonly Input[],
  [attribute, value]: readonly Value[],
): Table {
  const columns = new Map([
    [textIn(attribute) ?? "", []],
    [textIn(value) ?? "", usedAs("TRANSFORMATION", values)],
  ]);
  return withColumns(table, columns, names);
}

/** Power Query's `Table.` functions, without that prefix. */
export const STEPS: ReadonlyMap<string, Step> = new Map<string, Step>([
  ..."PromoteHeaders Buffer StopFolding AddKey ReplaceKeys ReverseRows Repeat Range AlternateRows RemoveRows"
    .split(" ")
    .map((name) => [name, unchanged] as const),
  ..."SelectRows FirstN LastN Skip RemoveFirstN RemoveLastN"
    .split(" ")
    .map((name) => [name, filtered] as const),
  ..."Distinct RemoveRowsWithErrors SelectRowsWithErrors"
    .split(" ")
    .map((name) => [name, filteredByColumns] as const),
  ..."FillDown FillUp ExpandListColumn".split(" ").map((name) => [name, changedInPlace] as const),
  ["TransformColumnTypes", retyped],
  ["ReplaceErrorValues", retyped],
  [
    "Sort",
    (table, [order], context) =>
      retyped(
        table,
        [{ kind: "list", items: itemsIn(order).map((item) => ({ kind: "list", items: itemsIn(item) })) }],
        context,
      ),
  ],
  [
    "ReorderColumns",
    (table, [names], context) =>
      withColumns(table, new Map(textsIn(names).map((name) => [name, context.column(table, name)]))),
  ],
  [
    "TransformColumns",
    (table, [pairs], context) =>
      pairs?.kind === "list"
        ? transformed(
            table,
            pairsIn(pairs).map(({ name }) => name),
            context,
          )
        : undefined,
  ],
  [
    "ReplaceValue",
    (table, [old, next, , names], context) =>
      transformed(
        table,
        textsIn(names),
        context,
        [old, next].flatMap((each) => context.apply(each, table)),
      ),
  ],
  [
    "SelectColumns",
    (table, [given], context) => {
      const names = literalNames(given);
      return names && onlyColumns(table, new Map(names.map((name) => [name, context.column(table, name)])));
    },
  ],
  [
    "RemoveColumns",
    (table, [names, ifMissing], context) => {
      if (!ifMissing) columnsOf(table, textsIn(names), context);
      return withColumns(table, new Map(), textsIn(names));
    },
  ],
  [
    "RenameColumns",
    (table, [given], context) => {
      const pairs = pairsIn(given);
      if (given?.kind !== "list" || pairs.some(({ rest }) => textIn(rest[0]) === undefined)) return undefined;
      const columns = new Map(
        pairs.map(({ name, rest }) => [textIn(rest[0]) ?? "", context.column(table, name)]),
      );
      return withColumns(
        table,
        columns,
        pairs.map(({ name }) => name),
      );
    },
  ],
  [
    "AddColumn",
    (table, [name, callback], context) => {
      const added = withColumns(table, new Map([[textIn(name) ?? "", context.apply(callback, table)]]));
      const result = callback?.kind === "function" ? callback.call([table]) : undefined;
      if (!result || !/^(?:table|database|file|foreign)$/.test(result.kind)) return added;
      const inner = context.table(result);
      return derived(added, {
        nested: new Map([...table.nested, [textIn(name) ?? "", inner]]),
        rows: [...table.rows, ...inner.rows],
      });
    },
  ],
  ["AddIndexColumn", (table, [name]) => withColumns(table, new Map([[textIn(name) ?? "", table.rows]]))],
  [
    "DuplicateColumn",
    (table, [from, to], context) =>
      withColumns(table, new Map([[textIn(to) ?? "", columnsOf(table, textsIn(from), context)]])),
  ],
  [
    "SplitColumn",
    (table, [from, , names], context) => {
      const inputs = usedAs("TRANSFORMATION", columnsOf(table, textsIn(from), context));
      const parts = names && literalNames(names);
      return parts && withColumns(table, new Map(parts.map((name) => [name, inputs])), textsIn(from));
    },
  ],
  [
    "CombineColumns",
    (table, [from, , name], context) =>
      withColumns(
        table,
        new Map([[textIn(name) ?? "", usedAs("TRANSFORMATION", columnsOf(table, textsIn(from), context))]]),
        textsIn(from),
      ),
  ],
  [
    "Group",
    (table, [keys, aggregates], context) => {
      const columns = new Map(textsIn(keys).map((name) => [name, context.column(table, name)]));
      const grouped = rowsBy(table, "GROUP_BY", [...columns.values()].flat());
      const nested = new Map<string, Table>();
      for (const {
        name,
        rest: [callback],
      } of pairsIn(aggregates)) {
        columns.set(name, [...usedAs("AGGREGATION", context.apply(callback, table)), ...table.rows]);
        const result = callback?.kind === "function" ? callback.call([table]) : undefined;
        if (result?.kind === "table") nested.set(name, result);
      }
      return derived(onlyColumns(grouped, columns), { nested });
    },
  ],
  [
    "TransformColumnNames",
    (table, [change]) => {
      if (change?.kind !== "library" || !/^Text\.(?:Lower|Upper|Proper|Trim|Clean)$/.test(change.name))
        return undefined;
      const before = (name: string): string =>
        [...table.named].find((old) => old.trim().toLowerCase() === name.toLowerCase()) ?? name;
      return derived(table, { column: (name) => table.column(before(name)) });
    },
  ],
  ["NestedJoin", nestedJoin],
  ["FuzzyNestedJoin", nestedJoin],
  ["AddJoinColumn", nestedJoin],
  [
    "Join",
    (table, args, context) => {
      const [left, right] = joined(table, args, context);
      const column = (name: string): readonly Input[] => {
        const owner = [left, right].find(({ named }) => named.has(name));
        const inputs = owner ? owner.column(name) : [...left.column(name), ...right.column(name)];
        return !owner && left.open && right.open ? doubted(inputs) : inputs;
      };
      return derived(combined([left, right]), { column, rows: left.rows });
    },
  ],
  ["ExpandTableColumn", expanded],
  ["ExpandRecordColumn", expanded],
  [
    "Unpivot",
    (table, [names, ...rest], context) =>
      unpivoted(table, textsIn(names), columnsOf(table, textsIn(names), context), rest),
  ],
  [
    "UnpivotOtherColumns",
    (table, [kept, ...rest], context) => {
      columnsOf(table, textsIn(kept), context);
      const names = [...table.named].filter((name) => !textsIn(kept).includes(name));
      const unknown = table.open ? sourcesOf(table).map(anythingIn) : [];
      return unpivoted(table, names, [...names.flatMap(table.column), ...unknown], rest);
    },
  ],
  [
    "Pivot",
    (table, [, attribute, value], context) => {
      const values = usedAs("AGGREGATION", columnsOf(table, textsIn(value), context));
      const cell = [...values, ...usedAs("CONDITIONAL", columnsOf(table, textsIn(attribute), context))];
      // Which names are new depends on the data.
      const other = (name: string): readonly Input[] =>
        table.open ? doubted([...table.column(name), ...cell]) : cell;
      return derived(table, {
        column: (name) => (table.named.has(name) ? table.column(name) : other(name)),
        open: true,
      });
    },
  ],
]);
