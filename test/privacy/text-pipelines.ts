import type { Dialect } from "../truth/pipeline.js";
import type { Random } from "../truth/random.js";

export const MARKER = "zq7marker";

/** Text to text. The test never says what these do: the engine shows it. */
const BOTH = [
  (x) => x,
  (x) => `upper(${x})`,
  (x) => `trim(${x})`,
  (x) => `reverse(${x})`,
  (x) => `md5(${x})`,
  (x) => `md5(${x})`,
  (x, y) => `(${x} || ' ' || ${y})`,
  (x) => `(md5(${x}) || ' ' || ${x})`,
  (x, y) => `concat_ws(' ', ${x}, md5(${y}))`,
  (x, y) => `coalesce(nullif(${x}, ''), ${y})`,
  (x, y) => `case when length(${y}) > 0 then ${x} end`,
  (x, y) => `case when id % 2 = 0 then md5(${x}) else ${y} end`,
  (x) => `length(${x})::text`,
  (x) => `(${x} like '%a%')::text`,
  (x) => `(${x} is null)::text`,
  (x) => `split_part(${x}, '@', 1)`,
  (x) => `to_json(${x})::text`,
  (x, y) => `(array[${x}, ${y}])::text`,
  (x) => `scramble(${x})`,
];
const EXPRESSIONS = {
  postgres: [
    ...BOTH,
    (x) => `translate(encode(convert_to(${x}, 'UTF8'), 'base64'), chr(10), '')`,
    (x) => `encode(convert_to(${x}, 'UTF8'), 'hex')`,
    (x) => `encode(sha256(convert_to(${x}, 'UTF8')), 'hex')`,
    (x, y) => `(jsonb_build_object('p', ${x}, 'q', ${y}) ->> 'q')`,
    (x, y) => `jsonb_build_object('p', ${x}, 'q', ${y})::text`,
    (x, y) => `row(${x}, ${y})::text`,
  ],
  duckdb: [
    ...BOTH,
    (x) => `to_base64(encode(${x}))`,
    (x) => `hex(${x})`,
    (x) => `sha256(${x})`,
    (x, y) => `({'p': ${x}, 'q': ${y}}).q`,
    (x, y) => `json_object('p', ${x}, 'q', ${y})::text`,
    (x, y) => `list_transform([${x}, ${y}], lambda v: md5(v))::text`,
  ],
};
const AGGREGATES = [
  (x) => `max(${x})`,
  (x) => `min(${x})`,
  (x) => `string_agg(${x}, ' ')`,
  (x) => `(array_agg(${x}))`,
  (x) => `count(${x})`,
  (x) => `sum(length(${x}))`,
];
const WINDOWS = [
  ...AGGREGATES.map((call) => (x) => `${call(x).replace(/^\((.*)\)$/, "$1")} over (partition by id % 2)`),
  (x) => `lag(${x}) over (order by id)`,
  (x) => `first_value(${x}) over (order by id)`,
  (x) => `row_number() over (order by ${x})`,
];

/** A function that the engine has and the scanned code does not. */
export const SCRAMBLE = {
  postgres: "create function scramble(x text) returns text language sql as 'select reverse(x)';",
  duckdb: "create macro scramble(x) as reverse(x);",
};

/** Statements that make `<name>_0` to `<name>_3`, each with the columns id, a, b and c. Only `_0.a` holds markers. */
export function textPipeline(random: Random, dialect: Dialect, name: string) {
  const column = () => random.pick(["a", "a", "b", "c"]);
  const value = (depth = 1) => {
    const operand = () => (depth > 0 && random.chance(0.3) ? value(depth - 1) : column());
    return random.pick(EXPRESSIONS[dialect])(operand(), operand());
  };
  const three = (make) => ["a", "b", "c"].map((each) => `(${make()})::text as ${each}`).join(", ");
  const shapes = [
    (from) => `select id, ${three(value)} from ${from}`,
    (from) => `with x as (select id, ${three(value)} from ${from}) select id, ${three(column)} from x`,
    (from) =>
      `select min(id) as id, ${three(() => random.pick(AGGREGATES)(value(0)))} from ${from} group by id % 3`,
    (from) => `select id, ${three(() => random.pick(WINDOWS)(column()))} from ${from}`,
    (from) => `select id, ${three(value)} from ${from} union all select id, ${three(column)} from ${from}`,
    (from) =>
      `select id, to_json(t)::text as a, md5(t::text) as b, to_json(t) ->> '${column()}' as c from ${from} t`,
    (from) =>
      `select id, u as a, b, c from (select id, unnest(array[${value(0)}, ${column()}]) as u, b, c from ${from}) s`,
    (from) =>
      dialect === "duckdb"
        ? `select id, p::text as a, q::text as b, c from (pivot (select id % 3 as id, a, b, md5('') as c, if(id % 2 = 0, 'p', 'q') as k from ${from}) ` +
          `on k in ('p', 'q') using ${random.pick(["max", "count"])}(${random.pick(["a", "b"])}) group by id, c)`
        : `select id, j ->> 'p' as a, j ->> 'q' as b, c from (select id, c, json_build_object('p', ${value(0)}, 'q', ${column()}) as j from ${from}) s`,
  ];
  const rows = [1, 2, 3, 4, 5, 6].map((id) => `(${id}, '${MARKER}${id}@example.com', 'blue ${id}', 'north')`);
  return {
    tables: [1, 2, 3].map((step) => `${name}_${step}`),
    data: `insert into ${name}_0 values ${rows.join(", ")};`,
    statements: [
      `create table ${name}_0 (id int, a text, b text, c text);`,
      ...[1, 2, 3].map(
        (step) => `create table ${name}_${step} as ${random.pick(shapes)(`${name}_${step - 1}`)};`,
      ),
    ],
  };
}

/** Whether someone who tries reversing, base64 and hex can read a marker in it. */
export function showsMarker(text: string, tries = 4): boolean {
  const reversed = [...text].reverse().join("");
  if ([text, reversed].some((each) => each.toLowerCase().includes(MARKER))) return true;
  const decoded = (candidate: string) =>
    [...new Set(candidate.match(/[\w+/=]{16,}/g))].flatMap((word) =>
      (["hex", "base64"] as const).map((encoding) => Buffer.from(word, encoding).toString("latin1")),
    );
  return (
    tries > 0 &&
    [text, reversed].flatMap(decoded).some((each) => /^[ -~]{9}/.test(each) && showsMarker(each, tries - 1))
  );
}
