import type { DialectName } from "../../../model/platform.js";
import { Unrenderable } from "../../jinja/budget.js";
import type { Unknown } from "../../jinja/unknown.js";
import {
  type Callable,
  isTrue,
  itemsOf,
  show,
  Thing,
  thingOf,
  type Value,
  withParameters,
} from "../../jinja/values.js";
import { UNQUOTED_BY_DEFAULT } from "../project.js";
import { type NamePart, partsOf, quoteName } from "../relation.js";
import type { KnownColumns } from "./columns.js";
import { starOf, withStarsPlaced } from "./stars.js";
import type { Unknowns } from "./unknowns.js";

/** Database, schema and identifier. */
type Path = readonly (NamePart | undefined)[];
/** Adapters that have a `string`, with the types that they do rename. The others call it `text`. */
const TYPE_LABELS: Partial<Record<DialectName, ReadonlyMap<string, string>>> = {
  bigquery: new Map([
    ["text", "string"],
    ["float", "float64"],
    ["integer", "int64"],
  ]),
  spark: new Map(),
  databricks: new Map(),
};
const UNKNOWN_TYPE = "unknown";
export const PATH_KEYS = ["database", "schema", "identifier"] as const;

export function writeName(path: Path, dialect: DialectName): string {
  return path
    .flatMap((part) => (part?.text ? [part.quoted ? quoteName(part.text, dialect) : part.text] : []))
    .join(".");
}

function relationAt(path: Path, dialect: DialectName, shown = path): Thing {
  const text = writeName(shown, dialect);
  const [database, schema, identifier] = path.map((part) => part?.text ?? null);
  const changed = (change: (part: NamePart | undefined, given: Value) => NamePart | undefined): Callable =>
    withParameters(PATH_KEYS.join(" "), (...given) => {
      const parts = path.map((part, index) =>
        given[index] === undefined ? shown[index] : change(part, given[index]),
      );
      return relationAt(
        path.map((part, index) => parts[index] ?? part),
        dialect,
        parts,
      );
    });
  const attributes = {
    database,
    schema,
    identifier,
    project: database,
    dataset: schema,
    name: identifier,
    table: identifier,
    render: () => text,
    is_cte: false,
    render_limited: () => text,
    incorporate: withParameters("path", (given) =>
      changed((part, name) => ({ text: show(name), quoted: part?.quoted ?? false }))(
        PATH_KEYS.map((key) => (given instanceof Map ? given.get(key) : undefined)),
        new Map(),
      ),
    ),
    include: changed((part, keeps) => (isTrue(keeps) ? part : undefined)),
    quote: changed((part, quoted) => part && { ...part, quoted: isTrue(quoted) }),
    replace_path: changed((part, name) => ({ text: show(name), quoted: part?.quoted ?? false })),
  };
  return thingOf(attributes, { text });
}

/** dbt's relation object for a name as SQL writes it. */
export function relationNamed(name: string, dialect: DialectName): Thing {
  const parts = partsOf(name) ?? [];
  return relationAt([parts.at(-3), parts.at(-2), parts.at(-1)], dialect);
}

type Assume = (assumption: string) => void;

export const ALL_DOCUMENTED = "the documentation gives all the columns";
export const SAME_FOR_ALL_TYPES = "the types of the columns that it lists make no difference";

function columnNamed(
  name: string | Unknown,
  type: string | Unknown,
  dialect: DialectName,
  assume: Assume,
): Thing {
  const isLike =
    (pattern: RegExp): Callable =>
    () => {
      if (typeof type !== "string") return type.ask(pattern.source);
      if (type === UNKNOWN_TYPE) assume(SAME_FOR_ALL_TYPES);
      return pattern.test(type);
    };
  return thingOf({
    name,
    column: name,
    dtype: type,
    data_type: type,
    quoted: quoteName(show(name), dialect),
    is_string: isLike(/char|text|string/i),
    is_number: isLike(/^(\w*int(eger|\d*)|num|dec|float|double|real)/i),
    is_numeric: isLike(/^(num|dec)/i),
    is_integer: isLike(/^\w*int(eger|\d*)$/i),
    is_float: isLike(/^(float|double|real)/i),
    string_size: () => 256,
  });
}

function needsWarehouse(what: string): never {
  throw new Unrenderable(`${what} needs the warehouse`);
}

/** What is known of the table that SQL would name so. */
export interface Warehouse {
  /** The project builds it, or declares it as a source. */
  isInProject(name: string): boolean;
  columnsOf(name: string): KnownColumns | undefined;
  /** Is told of every query that the template runs. */
  noteQuery?(sql: string): void;
  /** Given for a hook, whose queries are run for what they do. */
  run?(sql: string): void;
  /** Stands in for what is not known. Without it, a query fails, and documented columns are taken to be all. */
  readonly unknowns?: Unknowns | undefined;
}

/** The rendering in which the warehouse is asked. */
interface Asker {
  readonly dispatch: Callable;
  readonly assume: Assume;
  /** The adapter's. */
  type(): string;
  /** Notes that the answer may be another in a real run. */
  readSetting(): void;
  /** False within an installed macro for which we have a stand-in that needs no warehouse. */
  mayQuery(): boolean;
}

/** What dbt would ask the warehouse. Without `lookup`, dbt is only parsing, and asks nothing. */
export function warehouseOf(
  dialect: DialectName,
  { dispatch, type, assume, readSetting, mayQuery }: Asker,
  lookup?: Warehouse,
): Map<string, Value> {
  if (lookup?.unknowns) lookup.unknowns.onQuestion = readSetting;
  const quoted = !UNQUOTED_BY_DEFAULT.includes(dialect);
  const create = withParameters(PATH_KEYS.join(" "), (...names) =>
    relationAt(
      names.map((name) => (isTrue(name) ? { text: show(name), quoted } : undefined)),
      dialect,
    ),
  );
  const existing = (relation: Value): Value => {
    if (!lookup) return null;
    readSetting();
    if (!lookup.isInProject(show(relation))) assume(`${show(relation)} exists`);
    return relation;
  };
  const columnsOf = withParameters("relation", (relation) => {
    if (!lookup) return [];
    const name = show(relation);
    const { unknowns } = lookup;
    const known = lookup.columnsOf(name);
    const column = (columnName: string | Unknown, given?: string): Thing => {
      const columnType = given ?? unknowns?.type(`${name}.${show(columnName)}`, UNKNOWN_TYPE) ?? UNKNOWN_TYPE;
      return columnNamed(columnName, columnType, dialect, assume);
    };
    const columns = known?.columns.map((each) => column(each.name, each.type)) ?? [];
    if (known && !known.isDocumented) return columns;
    if (unknowns && mayQuery()) return [...columns, column(unknowns.otherColumn(name))];
    if (!known) needsWarehouse(`listing the columns of ${name}`);
    assume(`${ALL_DOCUMENTED} of ${name}`);
    return columns;
  });
  const query =
    (name: string): Callable =>
    () =>
      lookup ? needsWarehouse(name) : null;
  const run = (sql: Value, name: string): Value => {
    if (!lookup) return null;
    const text = withStarsPlaced(show(sql));
    lookup.noteQuery?.(text);
    lookup.run?.(text);
    const result = mayQuery() ? lookup.unknowns?.resultOf(text, lookup.run !== undefined) : undefined;
    if (result) readSetting();
    return (
      result ?? (lookup.run ? new Thing(() => needsWarehouse(`the result of ${name}`)) : needsWarehouse(name))
    );
  };
  const results = new Map<Value, Value>();
  const statement: Callable = ([name], keywords) => {
    const body = keywords.get("caller");
    const table = run(lookup && typeof body === "function" ? body([], new Map()) : "", "a statement block");
    if (lookup?.unknowns) results.set(name ?? keywords.get("name"), lookup.unknowns.loaded(table));
    return "";
  };
  const methods = thingOf({
    dispatch,
    type,
    quote: ([name]) => quoteName(show(name), dialect),
    quote_as_configured: ([name]) => (quoted ? quoteName(show(name), dialect) : name),
    get_columns_in_relation: columnsOf,
    get_relation: (args, keywords) => existing(create(args, keywords)),
  });
  const columnClass = thingOf(
    {
      translate_type: ([name]) =>
        TYPE_LABELS[dialect]?.get(show(name).toLowerCase()) ??
        (name === "string" && !TYPE_LABELS[dialect] ? "text" : name),
      numeric_type: ([name, ...sizes]) => `${show(name)}(${sizes.join(",")})`,
      string_type: () => "text",
    },
    { call: ([name, given]) => columnNamed(show(name), show(given), dialect, assume) },
  );

  /** dbt_utils.star. A real star needs no catalog, and follows later changes as the macro would. */
  const everyColumnOf: Callable = ([relation, owner, except]) => {
    const found = lookup?.columnsOf(show(relation));
    const known = found && !found.isDocumented ? found.columns.map(({ name }) => name) : [];
    const spelled = (name: string): string | undefined =>
      known.find((column) => column.toLowerCase() === name.toLowerCase());
    const excluded = itemsOf(except).flatMap((item) => {
      const name = known.length > 0 ? spelled(show(item)) : show(item);
      if (name === undefined) return [];
      return [known.length > 0 || /\W/.test(name) ? quoteName(name, dialect) : name];
    });
    return `${show(owner) || starOf(show(relation))}*${excluded.length > 0 ? ` except (${excluded.join(", ")})` : ""}`;
  };

  return new Map<string, Value>([
    ["adapter", new Thing((name) => methods.attribute(name) ?? query(`adapter.${name}`))],
    ["api", thingOf({ Relation: thingOf({ create }), Column: columnClass })],
    ["get_columns_in_relation", columnsOf],
    ["load_relation", ([relation]) => existing(relation)],
    ["load_cached_relation", ([relation]) => existing(relation)],
    ["run_query", withParameters("sql", (sql) => run(sql, "run_query"))],
    ["load_result", (args, keywords) => results.get(args[0]) ?? query("load_result")(args, keywords)],
    ["statement", statement],
    ["every_column_of", everyColumnOf],
  ]);
}
