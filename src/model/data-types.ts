const SYNONYMS: Readonly<Record<string, string>> = {
  int: "integer",
  int4: "integer",
  int32: "integer",
  serial: "integer",
  int2: "smallint",
  int16: "smallint",
  int8: "bigint",
  int64: "bigint",
  long: "bigint",
  bigserial: "bigint",
  numeric: "decimal",
  number: "decimal",
  dec: "decimal",
  float4: "real",
  float32: "real",
  float8: "double",
  float64: "double",
  "double precision": "double",
  bool: "boolean",
  "character varying": "varchar",
  varchar2: "varchar",
  text: "varchar",
  string: "varchar",
  character: "char",
  "timestamp without time zone": "timestamp",
  timestamp_ntz: "timestamp",
  "timestamp with time zone": "timestamptz",
  timestamp_tz: "timestamptz",
  "time without time zone": "time",
};

/** The digits that each needs before the point. */
const WHOLE_DIGITS: Readonly<Record<string, number>> = { tinyint: 3, smallint: 5, integer: 10, bigint: 19 };
/** Each holds all the values of those before it. */
const LADDERS = [
  ["real", "float", "double"],
  ["date", "timestamp"],
  ["date", "datetime", "datetime2"],
];

interface DataType {
  readonly name: string;
  readonly sizes: readonly number[];
}

function parse(text: string): DataType {
  // ClickHouse counts bits where PostgreSQL counts bytes.
  const written = (text === "Int8" ? "tinyint" : text).toLowerCase().replace(/\s*([(),<>[\]])\s*/g, "$1");
  const [, start, sizes, end] = /^([\w ]+)\((\d+(?:,-?\d+)?|max)\)([\w ]*)$/.exec(written) ?? [];
  const bare = (sizes ? `${start} ${end}` : written).replace(/\s+/g, " ").trim();
  const name = Object.hasOwn(SYNONYMS, bare) ? (SYNONYMS[bare] ?? bare) : bare;
  const given = !sizes || sizes === "max" ? [] : sizes.split(",").map(Number);
  return { name, sizes: name === "decimal" && given.length === 1 ? [...given, 0] : given };
}

/** The same for each way to write one type. */
export function typeKey(text: string): string {
  const { name, sizes } = parse(text);
  return `${name}(${sizes})`;
}

export function isSameType(first: string, second: string): boolean {
  return typeKey(first) === typeKey(second);
}

/** How much a type holds, in each of the ways that its family has. */
function capacityOf({ name, sizes: [size = Infinity, scale = Infinity] }: DataType): [string, ...number[]] {
  if (Object.hasOwn(WHOLE_DIGITS, name)) return ["exact", WHOLE_DIGITS[name] ?? 0, 0];
  if (name === "decimal") return ["exact", size === Infinity ? size : size - scale, scale];
  return [/^n?(var)?char$/.test(name) ? "text" : name, size];
}

/** Narrowed is when some value may no longer fit, even if others fit better. */
export function widthOf(from: string, to: string): "widened" | "narrowed" | undefined {
  const [before, after] = [parse(from), parse(to)];
  const ladder = LADDERS.find((steps) => steps.includes(before.name) && steps.includes(after.name));
  if (ladder && before.name !== after.name)
    return ladder.indexOf(after.name) > ladder.indexOf(before.name) ? "widened" : "narrowed";
  const [[family, ...had], [newFamily, ...has]] = [capacityOf(before), capacityOf(after)];
  if (family !== newFamily) return undefined;
  if (has.some((size, index) => size < (had[index] ?? 0))) return "narrowed";
  return has.some((size, index) => size > (had[index] ?? 0)) ? "widened" : undefined;
}
