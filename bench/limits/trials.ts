import { crc32, deflateRawSync, gzipSync } from "node:zlib";

export interface Input {
  readonly files?: Readonly<Record<string, string | Buffer>>;
  readonly commands?: readonly (readonly string[])[];
  readonly request?: { path: string; body?: string | Buffer; headers?: Record<string, string> };
}

export interface Trial {
  readonly name: string;
  make(size: number): Input;
  /** A size that must be answered. */
  readonly below?: number;
  /** A size for which the output must match `names`, as a refusal or as a blind spot. */
  readonly above?: number;
  readonly names?: RegExp;
}

const MIB = 2 ** 20;
const API = "/api/knockon/v1";
const EVENTS = "/api/v1/lineage";

function list(count: number, item: (n: number) => string, separator = ","): string {
  return Array.from({ length: count }, (_, n) => item(n)).join(separator);
}

function nested(depth: number, open = "[", close = "]", inner = ""): string {
  return open.repeat(depth) + inner + close.repeat(depth);
}

function datasets(count: number, prefix: string): string {
  return `[${list(count, (n) => `{"namespace":"n","name":"${prefix}${n}"}`)}]`;
}

function event({
  id = 0,
  facet = "0",
  job = "",
  inputs = datasets(1, "i"),
  outputs = datasets(1, "o"),
} = {}): string {
  const head = `"eventType":"COMPLETE","eventTime":"2024-05-01T00:00:00Z","job":{"namespace":"n","name":"j"${job}}`;
  return `{${head},"run":{"runId":"r${id}","facets":{"x":${facet}}},"inputs":${inputs},"outputs":${outputs}}`;
}

/** An event of exactly this many bytes. */
function padded(bytes: number, id = 0): string {
  return event({
    id,
    facet: `"${"word ".repeat(bytes / 5).slice(0, bytes - event({ id, facet: '""' }).length)}"`,
  });
}

function post(path: string, body: string | Buffer, headers?: Record<string, string>): Input {
  return { request: { path, body, headers } };
}

function scan(files: Input["files"], dialect = "postgres"): Input {
  return { files, commands: [["scan", ".", "--dialect", dialect]] };
}

function scanAndExport(files: Input["files"], dialect?: string): Input {
  return { files, commands: [...(scan(files, dialect).commands ?? []), ["export", "--format", "json"]] };
}

function sql(text: string, dialect = "postgres"): Input {
  return { files: { "a.sql": text }, commands: [["sql", "a.sql", "--dialect", dialect, "--json"]] };
}

function dbt(model: string): Input {
  return scanAndExport({ "dbt_project.yml": "name: p", "models/a.sql": model });
}

function workbook(inner: string): string {
  return `<?xml version='1.0' encoding='utf-8' ?>\n<workbook version='18.1' source-build='1'><datasources/>${inner}</workbook>`;
}

/** A zip of one deflated entry. */
function zip(name: string, text: string): Buffer {
  const [data, packed] = [Buffer.from(text), deflateRawSync(text, { level: 1 })];
  const numbers = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
  const entry = Buffer.concat([
    Buffer.from([20, 0, 0, 0, 8, 0]),
    numbers(0, crc32(data), packed.length, data.length, name.length),
  ]);
  const local = Buffer.concat([numbers(0x04034b50), entry, Buffer.from(name), packed]);
  const central = Buffer.concat([
    numbers(0x02014b50),
    Buffer.from([20, 0]),
    entry,
    Buffer.alloc(14),
    Buffer.from(name),
  ]);
  return Buffer.concat([
    local,
    central,
    numbers(0x06054b50, 0, 0x10001, central.length, local.length),
    Buffer.alloc(2),
  ]);
}

/** Text that shrinks by about 20 times, as real XML does. */
function filler(bytes: number): string {
  const block = list(4000, (n) => `${(n * 2654435761) % 2 ** 32}`.padEnd(200), "");
  return block.repeat(bytes / block.length + 1).slice(0, bytes);
}

const MANIFEST =
  '"metadata":{"dbt_schema_version":"https://schemas.getdbt.com/dbt/manifest/v12.json","adapter_type":"postgres"},"nodes":{}';
const CONTRACT = "apiVersion: v3.0.0\nkind: DataContract\nid: c\nversion: 1.0.0\nstatus: active\n";
const LOG = "query_id,query_text,user_name,start_time,execution_status\n";
const GZIP = { "content-encoding": "gzip" };
const ONE = { "a.sql": "create table b as select x from a" };

// biome-ignore format: rows
export const TRIALS: readonly Trial[] = [
  { name: "Event: bytes", below: 16 * MIB, above: 16 * MIB + 1, names: /16 MiB/, make: (n) => post(EVENTS, padded(n)) },
  { name: "Event: bytes, zipped", below: 16 * MIB, above: 16 * MIB + 1, names: /16 MiB/, make: (n) => post(EVENTS, gzipSync(padded(n)), GZIP) },
  { name: "Event: MiB of zipped zeros", above: 4096, names: /16 MiB/, make: (n) => post(EVENTS, Buffer.concat(Array(n).fill(gzipSync(Buffer.alloc(MIB)))), GZIP) },
  { name: "Event: nesting", below: 256, above: 257, names: /256 levels/, make: (n) => post(EVENTS, event({ facet: nested(n - 3) })) },
  { name: "Event: inputs, and as many outputs", below: 2000, make: (n) => post(EVENTS, event({ inputs: datasets(n, "i"), outputs: datasets(n, "o") })) },
  { name: "Event: datasets", below: 20_000, above: 20_001, names: /20000 datasets/, make: (n) => post(EVENTS, event({ outputs: datasets(n - 1, "o") })) },
  { name: "Event: columns", below: 200_000, above: 200_001, names: /200000 columns/, make: (n) => post(EVENTS, event({ outputs: `[{"namespace":"n","name":"o","facets":{"schema":{"fields":[${list(n, (c) => `{"name":"c${c}"}`)}]}}}]` })) },
  { name: "Event: column edges", below: 200_000, above: 200_001, names: /200000 columns and edges/, make: (n) => post(EVENTS, event({ outputs: `[{"namespace":"n","name":"o","facets":{"columnLineage":{"fields":{${list(n, (c) => `"c${c}":{"inputFields":[{"namespace":"n","name":"i0","field":"c${c}"}]}`)}}}}}]` })) },
  { name: "Event: characters of a name", below: 4 * MIB, make: (n) => post(EVENTS, event({ outputs: datasets(1, "a.".repeat(n / 2)) })) },
  { name: "Event: characters of SQL", below: 15 * MIB, make: (n) => post(EVENTS, event({ job: `,"facets":{"sql":{"query":"insert into o0 select x${"+x".repeat(n / 2)} from i0"}}` })) },
  { name: "Body: values", below: 2_999_000, above: 3_000_001, names: /3000000 JSON values/, make: (n) => post(EVENTS, event({ facet: `[${"0,".repeat(n)}0]` })) },
  { name: "Body: empty objects", below: 1_499_000, above: 10_000_000, names: /3000000 JSON values/, make: (n) => post(`${EVENTS}/batch`, `[${event({ facet: `[${"{},".repeat(n)}{}]` })}]`) },
  { name: "Body: keys", below: 1_300_000, make: (n) => post(EVENTS, event({ facet: `{${list(n, (k) => `"${k.toString(36)}_":0`)}}` })) },
  { name: "Body: nesting", below: 1000, above: 1001, names: /1000 levels/, make: (n) => post(`${EVENTS}/batch`, nested(n)) },
  { name: "Batch: bytes", below: 32 * MIB, above: 32 * MIB + 1, names: /32 MiB/, make: (n) => post(`${EVENTS}/batch`, `[${list(31, (id) => padded(MIB - 1, id))},${padded(n - 31 * MIB - 2, 31)}]`) },
  { name: "Batch: events", below: 10_000, above: 10_001, names: /at most 10000/, make: (n) => post(`${EVENTS}/batch`, `[${list(n, (id) => event({ id }))}]`) },
  { name: "Scan body: bytes", below: 256 * MIB, above: 256 * MIB + 1, names: /256 MiB/, make: (n) => post(`${API}/scan`, gzipSync('{"documents":[],"eventFiles":[],"scopes":[],"notices":[],"passedOver":0}'.padEnd(n), { level: 1 }), GZIP) },
  { name: "SQL route: characters", below: 30 * MIB, make: (n) => post(`${API}/sql`, JSON.stringify({ text: `select x${"+x".repeat(n / 2)} from t`, dialect: "postgres" })) },
  { name: "Address: characters", below: 15_000, above: 17_000, names: /^431/, make: (n) => ({ request: { path: `${API}/search?text=${"a%25".repeat(n / 4)}` } }) },
  { name: "Page: limit", below: 1e9, make: (n) => ({ request: { path: `${API}/runs?limit=${n}&offset=${n}` } }) },

  { name: "SQL: characters, in a comment", below: 64 * MIB, above: 64 * MIB + 1, names: /limit of 67108864/, make: (n) => sql("select x from t --".padEnd(n, "x")) },
  { name: "SQL: characters, in statements", below: 64 * MIB, make: (n) => scan({ "a.sql": list(n / 64, (t) => `create table t${t} as select x, y from s${t};`.padEnd(63), "\n") }) },
  { name: "SQL: statements", below: 20_000, make: (n) => scan({ "a.sql": list(n, (t) => `create table t${t} as select x, y from s${t};`, "\n") }) },
  { name: "SQL: terms on one line", below: 10_000_000, make: (n) => scan({ "a.sql": `create table b as select x${"+x".repeat(n)} y from a` }) },
  { name: "SQL: terms on one line, fewer", below: 400_000, make: (n) => scan({ "a.sql": `create table b as select x${"+x".repeat(n)} y from a` }) },
  { name: "SQL: values of an IN", below: 2_000_000, make: (n) => scan({ "a.sql": `create table b as select x from a where x in (${list(n, String)})` }) },
  { name: "SQL: nesting", below: 990, above: 1001, names: /1000/, make: (n) => sql(`select ${nested(n, "(", ")", "x")} from t`) },
  { name: "SQL: nesting, far above", above: 1_000_000, names: /1000/, make: (n) => scanAndExport({ "a.sql": `create table b as select ${nested(n, "(", ")", "x")} from t` }) },
  { name: "SQL: subqueries", below: 245, above: 251, names: /1000/, make: (n) => sql(nested(n, "select x from (", ") t", "select x from t")) },
  { name: "SQL: columns", below: 100_000, above: 100_001, names: /100,?000/, make: (n) => sql(`select ${list(n, (c) => `1 c${c}`)} from t`) },
  { name: "SQL: CTEs that double their columns", above: 40, names: /100,?000/, make: (n) => sql(`with c0 as (select x from t), ${list(n, (c) => `c${c + 1} as (select * from c${c} a, c${c} b)`)} select * from c${n}`) },
  { name: "SQL: chained CTEs", below: 10_000, make: (n) => sql(`with c0 as (select x from t), ${list(n, (c) => `c${c + 1} as (select x from c${c})`)} select x from c${n}`) },
  { name: "SQL: UNION arms", below: 20_000, make: (n) => sql(list(n, (t) => `select x from t${t}`, " union all ")) },
  { name: "SQL: joins", below: 3000, make: (n) => sql(`select t.x from t ${list(n, (j) => `join j${j} on j${j}.k = t.k`, " ")}`) },
  { name: "SQL: columns that each read as many", below: 3000, make: (n) => scan({ "a.sql": `create table b as select ${list(n, (c) => `s c${c}`)} from (select ${list(n, (c) => `x${c}`, "+")} s from a) t` }) },
  { name: "SQL: calls", below: 11, above: 14, names: /call-limit/, make: (n) => sql(`create procedure p0() as $$ begin insert into b select x from a; end $$ language plpgsql; ${list(n, (p) => `create procedure p${p + 1}() as $$ begin call p${p}(); end $$ language plpgsql;`, "\n")}`) },
  { name: "SQL: followed statements", below: 6, above: 40, names: /call-limit/, make: (n) => sql(`create procedure p0(v int) as $$ begin insert into b select v from a; end $$ language plpgsql; ${list(4, (p) => `create procedure p${p + 1}(v int) as $$ begin ${list(n, (c) => `call p${p}(${c});`, " ")} end $$ language plpgsql;`, "\n")}`) },
  { name: "SQL: variants of a dynamic statement", below: 32, above: 64, names: /dynamic-sql/, make: (n) => sql(`do $$ declare s text := 't'; begin ${list(Math.log2(n), (v) => `if random() > 0.5 then s := s || 'a${v}'; end if;`, " ")} execute 'insert into b select x from ' || s; end $$`) },
  { name: "Chain: tables, through impact, upstream and plan", below: 3000, make: (n) => ({ files: { "a.sql": list(n, (t) => `create table t${t + 1} as select x from t${t};`, "\n") }, commands: [["scan", ".", "--dialect", "postgres"], ["impact", "t0.x", "--json"], ["upstream", `t${n}.x`, "--json"], ["plan", "t0.x", "--json"]] }) },

  { name: "Jinja: items of a list", below: 100_000, above: 100_001, names: /100,?000/, make: (n) => dbt(`select {{ range(${n}) | length }} x from t`) },
  { name: "Jinja: characters of a text", below: 5_000_000, above: 5_000_001, names: /5,?000,?000/, make: (n) => dbt(`select {{ ("x" * ${n}) | length }} x from t`) },
  { name: "Jinja: steps, as loop turns", below: 250_000, above: 4_000_000, names: /2,?000,?000/, make: (n) => dbt(`{% for a in range(1000) %}{% for b in range(${n / 1000}) %}{% endfor %}{% endfor %}select x from t`) },
  { name: "Jinja: macro calls", below: 55, above: 61, names: /limit of 60/, make: (n) => dbt(`{% macro m(n) %}{{ m(n - 1) if n > 1 else "x" }}{% endmacro %}select {{ m(${n}) }} from t`) },
  { name: "Jinja: nesting", below: 100_000, make: (n) => dbt(`select {{ ${nested(n, "(", ")", "1")} }} x from t`) },
  { name: "Jinja: characters in tags", below: 1_000_000, above: 1_000_010, names: /1000000 characters/, make: (n) => dbt(`select x ${'{{ "  " }}'.repeat(n / 10)} from t`) },
  { name: "Jinja: characters in tags, far above", above: 8_000_000, names: /1000000 characters/, make: (n) => dbt(`select x ${'{{ "  " }}'.repeat(n / 10)} from t`) },
  { name: "Template: conditions", below: 200, make: (n) => scan({ "a.sql": `create table b as select x ${list(n, (c) => `{% if params.p${c} %}, c${c}{% endif %}`, "\n")} from a` }) },

  { name: "Glob: characters", below: 10_000, above: 10_001, names: /10000 characters/, make: (n) => scanAndExport({ ...ONE, "knockon.yml": `assets: [{ match: "${"*a".repeat(n).slice(0, n)}", owner: x }]` }) },
  { name: "YAML: values from anchors", below: 999, above: 1001, names: /1000000 values/, make: (n) => scan({ ...ONE, "c.odcs.yaml": `${CONTRACT}a: &a [${list(999, String)}]\nb: [${list(n, () => "*a")}]` }) },
  { name: "YAML: nesting", below: 256, above: 257, names: /256 levels/, make: (n) => scan({ "c.odcs.yaml": `${CONTRACT}a: ${nested(n - 1)}` }) },
  { name: "YAML: nesting, far above", above: 100_000, names: /256 levels/, make: (n) => scan({ "knockon.yml": `a: ${nested(n)}` }) },
  { name: "YAML: keys", below: 50_000, make: (n) => scan({ ...ONE, "knockon.yml": `owners:\n${list(n, (o) => ` o${o}: {}`, "\n")}` }) },
  { name: "YAML: items", below: 240_000, make: (n) => scan({ "dbt_project.yml": `name: p\nvars: { a: [${"1, ".repeat(n)}] }` }) },
  { name: "YAML: items, far more", below: 10_000_000, make: (n) => scan({ "dbt_project.yml": `name: p\nvars: { a: [${"1, ".repeat(n)}] }` }) },

  { name: "File: MiB of zipped SQL", below: 500, above: 513, names: /more than 512 MB/, make: (n) => scan({ "a.sql.gz": Buffer.concat([gzipSync(ONE["a.sql"]), ...Array(n).fill(gzipSync(" ".repeat(MIB)))]) }) },
  { name: "File: empty objects among events", below: 10_000_000, make: (n) => scan({ "e.json": `[${event()},${"{},".repeat(n)}{}]` }) },
  { name: "File: events", below: 100_000, make: (n) => scan({ "e.jsonl": list(n, (id) => event({ id }), "\n") }) },
  { name: "File: nesting of an event", above: 1_000_000, names: /1000 levels/, make: (n) => scan({ "e.jsonl": `${event()}\n${event({ id: 1, facet: nested(n) })}` }) },
  { name: "File: empty objects in a manifest", below: 20_000_000, make: (n) => scan({ "manifest.json": `{${MANIFEST},"x":[${"{},".repeat(n)}{}]}` }) },
  { name: "File: nesting of a manifest", below: 997, above: 998, names: /1000 levels/, make: (n) => scan({ "manifest.json": `{${MANIFEST},"sources":{"source.p.s.t":{"resource_type":"source","name":"t","identifier":"t","schema":"s","meta":${nested(n, '{"a":', "}", "1")}}}}` }) },
  { name: "File: bytes of unread code, on one line", below: 32 * MIB, above: 200 * MIB, make: (n) => scan({ ...ONE, "a.py": "select x from a ".repeat(n / 16) }) },
  { name: "Log: characters of a row", below: 31 * MIB, above: 200 * MIB, make: (n) => scan({ "log.csv": `${LOG}0,select x from a,u,2024-05-01 00:00:00,SUCCESS\n1,"select x from t where y = '${"x".repeat(n)}'",u,2024-05-01 00:00:00,SUCCESS\n` }, "snowflake") },
  { name: "Log: cells of a row", below: 99_999, above: 30_000_000, names: /100000 cells/, make: (n) => scan({ "log.csv": `${LOG}0,select x from a,u,2024-05-01 00:00:00,SUCCESS\n${",".repeat(n)}\n` }, "snowflake") },
  { name: "Zip: bytes", below: 256 * MIB - 200, above: 256 * MIB, names: /256 MiB/, make: (n) => scan({ "a.twbx": zip("a.twb", workbook(`<!--${filler(n)}-->`)) }) },
  { name: "Zip: bytes that shrink 200 times", below: MIB - 200, above: MIB, names: /200 times/, make: (n) => scan({ "a.twbx": zip("a.twb", workbook(" ".repeat(n))) }) },
  { name: "XML: nesting", below: 998, above: 1001, names: /1000 levels/, make: (n) => scan({ "a.twb": workbook(nested(n, "<a>", "</a>")) }) },
  { name: "XML: elements", below: 10_000_000, make: (n) => scan({ "a.twb": workbook("<a/>".repeat(n)) }) },
  { name: "XML: elements, fewer", below: 500_000, make: (n) => scan({ "a.twb": workbook("<a b='c'/>".repeat(n)) }) },
  { name: "LookML: nesting", below: 199, above: 201, names: /200 levels/, make: (n) => scan({ "a.view.lkml": `view: v { ${nested(n - 1, "a: {", "}")} }` }) },
  { name: "LookML: entries", below: 8_000_000, make: (n) => scan({ "a.view.lkml": `view: v { ${"a: b\n".repeat(n)} }` }) },
  { name: "LookML: Liquid conditions", below: 500, make: (n) => scan({ "a.view.lkml": `view: v { derived_table: { sql: select x ${list(n, (c) => `{% if p${c} %}, c${c}{% endif %}`, " ")} from t ;; } }` }) },
];
