import { anythingIn, doubted, type Input, usedAs } from "../../bi/flow.js";
import {
  changedInPlace,
  columnsOf,
  combined,
  expanded,
  filtered,
  filteredByColumns,
  joined,
  literalNames,
  nestedJoin,
  retyped,
  rowsBy,
  type Step,
  transformed,
  unchanged,
  unpivoted,
} from "./step-kinds.js";
import {
  derived,
  itemsIn,
  onlyColumns,
  pairsIn,
  sourcesOf,
  type Table,
  textIn,
  textsIn,
  withColumns,
} from "./values.js";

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
