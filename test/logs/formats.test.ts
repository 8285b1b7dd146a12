import { expect, test } from "vitest";
import { writeInto } from "../support/workspace.js";
import { csv, graphOf, jsonLines, minute, project } from "./support.js";

const object = (name, columns, extra = {}) => ({
  objectDomain: "Table",
  objectName: `DB.S.${name}`,
  columns: columns.map((column) => (typeof column === "string" ? { columnName: column } : column)),
  ...extra,
});
const made = (column, table, source) => ({
  columnName: column,
  directSources: [{ objectDomain: "Table", objectName: `DB.S.${table}`, columnName: source }],
});
const access = (index, read, modified = [], ddl = null) => ({
  ...{ QUERY_ID: `q${index}`, QUERY_START_TIME: minute(index), USER_NAME: "ANALYST" },
  ...{ DIRECT_OBJECTS_ACCESSED: read, BASE_OBJECTS_ACCESSED: read, OBJECTS_MODIFIED: modified },
  OBJECT_MODIFIED_BY_DDL: ddl,
});
const ddl = (name, operationType, properties = {}) => ({
  objectDomain: "Table",
  objectName: `DB.S.${name}`,
  operationType,
  properties,
});
const job = (index, cells) => ({
  ...{ job_id: `job${index}`, project_id: "db", user_email: "analyst@example.com", state: "DONE" },
  ...{ creation_time: minute(index).replace("T", " ").replace("Z", " UTC"), ...cells },
});
const table = (table_id, dataset_id = "s") => ({ project_id: "db", dataset_id, table_id });
const pair = (index, source, target, cells = {}) => ({
  ...{ entity_type: "JOB", entity_run_id: `run${index}`, event_time: minute(index), created_by: "analyst" },
  ...{ source_table_full_name: `db.s.${source[0]}`, source_column_name: source[1] },
  ...{ target_table_full_name: target && `db.s.${target[0]}`, target_column_name: target?.[1], ...cells },
});
const redshift = (index, query_text, cells = {}) => ({
  ...{ user_id: 100, query_id: index, transaction_id: index, session_id: 7, database_name: "db    " },
  ...{ status: "success   ", start_time: minute(index), query_text, ...cells },
});

const FORMATS = [
  {
    name: "Snowflake ACCESS_HISTORY",
    namespace: "snowflake",
    rows: [
      access(
        0,
        [object("U", ["A", "F"])],
        [object("T__DBT_TMP", [made("A", "U", "A")])],
        ddl("T__DBT_TMP", "CREATE"),
      ),
      access(1, [object("T__DBT_TMP", ["A"])], [object("T", [made("X", "T__DBT_TMP", "A")])]),
      access(2, [object("T", ["X"])]),
      access(3, [object("U", ["B"])], [object("W_NEXT", [made("B", "U", "B")])], ddl("W_NEXT", "REPLACE")),
      access(4, [], [], ddl("W", "ALTER", { swapTargetName: { value: "DB.S.W_NEXT" } })),
      access(4, [], [], ddl("W_NEXT", "ALTER", { swapTargetName: { value: "DB.S.W" } })),
      access(5, [], [], ddl("W_NEXT", "DROP")),
    ],
    direct: ["u.a > t.x", "u.b > w.b"],
    edge: "u.f > t.rows FILTER exact",
  },
  {
    name: "BigQuery JOBS",
    namespace: "bigquery",
    rows: [
      job(0, { statement_type: "SCRIPT", query: "insert into s.never (x) select a from s.u" }),
      job(1, { parent_job_id: "job0", query: 'create temp table w as select a from `db.s.u` where b = "x"' }),
      job(2, { parent_job_id: "job0", query: "insert into s.t (x) select a from w" }),
      job(3, {
        statement_type: "SELECT",
        query: "select x from t",
        referenced_tables: [table("t")],
        destination_table: table("anon1", "_c3"),
      }),
      job(4, { statement_type: "SELECT", query: "select a as y from s.u", destination_table: table("v") }),
      job(5, { query: "insert into s.t (x) select b from s.u", error_result: { reason: "invalidQuery" } }),
      job(6, { job_type: "COPY", referenced_tables: [table("v")], destination_table: table("backup") }),
    ],
    direct: ["u.a > t.x", "u.a > v.y"],
    edge: "v.* > backup.* OPAQUE exact",
  },
  {
    name: "Databricks query history",
    namespace: "databricks",
    rows: [
      ["use catalog db", "FINISHED"],
      ["use schema s", "FINISHED"],
      ["create or replace temporary view w as select `a` from u", "FINISHED"],
      ["insert overwrite t (x) select a from w", "FINISHED"],
      ["insert into t (x) select b from u", "CANCELED"],
      ["select x from t", "FINISHED"],
    ].map(([statement_text, execution_status], index) => ({
      ...{
        statement_id: `s${index}`,
        session_id: "one",
        executed_by: "analyst",
        statement_text,
        execution_status,
      },
      start_time: minute(index),
    })),
    direct: ["u.a > t.x"],
  },
  {
    name: "Unity Catalog column lineage",
    namespace: "databricks",
    rows: [
      pair(0, ["u", "a"], ["t", "x"]),
      pair(1, ["t", "x"]),
      pair(0, ["u", "b"], ["t", "x"]),
      pair(1, ["t", "y"]),
      pair(2, ["u", "a"], ["v", "a"], { source_table_full_name: null, source_path: "s3://lake/landing" }),
    ],
    direct: ["landing.a > v.a", "u.a > t.x", "u.b > t.x"],
  },
  {
    name: "Unity Catalog table lineage",
    namespace: "databricks",
    rows: [pair(0, ["u"], ["t"]), pair(1, ["t"])].map(
      ({ source_column_name, target_column_name, ...row }) => row,
    ),
    direct: [],
    edge: "u.* > t.* OPAQUE exact",
  },
  {
    name: "Redshift SYS_QUERY_HISTORY",
    namespace: "redshift",
    rows: [
      redshift(1, "-- nightly\\ninsert into s.t (x)\\nselect a from s.u     "),
      redshift(2, "insert into s.t (x) select b from s.u", { status: "failed" }),
      redshift(3, "select x from s.t"),
    ],
    direct: ["u.a > t.x"],
  },
  {
    name: "any table with a SQL column",
    namespace: "mysql",
    options: { dialect: "mysql" },
    rows: ["insert into t (x) select a from u", "select x from t"].map((text) => ({
      "Ran by": "x",
      "What ran": text,
    })),
    direct: ["u.a > t.x"],
  },
];

const ENCODINGS = {
  "log.csv": csv,
  "log.jsonl": jsonLines,
  "log.json": (rows) => JSON.stringify(rows, null, 2),
};

test.each(FORMATS)("$name", async ({ rows, namespace, direct, edge, options }) => {
  for (const [file, encode] of Object.entries(ENCODINGS)) {
    const { knockon, scan } = await project(":memory:");
    expect((await scan({ [file]: encode(rows) }, options)).notices).toEqual([]);
    const graph = await graphOf(knockon);
    expect(graph).toMatchObject({ direct, gaps: [] });
    if (edge) expect(graph.all).toContain(edge);
    expect(await knockon.show("t")).toMatchObject({ namespace, usage: { count: 1 } });
  }
});

test("Redshift's long texts are rebuilt from their pieces, whose blanks an export has trimmed", async () => {
  const text = `insert into s.t (x) select /*${"-".repeat(3963)}*/ a as x from s.u`;
  expect(text.slice(3996, 4001)).toBe(" as x");
  const pieces = [text.slice(4000), text.slice(0, 4000).trim()].map((piece, index) => ({
    ...{ query_id: 1, start_time: minute(1), sequence: 1 - index, text: piece },
  }));
  const alone = await project();
  const { gaps } = await alone.scan({ "history.csv": csv([redshift(1, text.slice(0, 4000))]) });
  expect(gaps).toMatchObject([{ code: "syntax", unbounded: true }]);
  const { knockon, scan } = await project();
  await scan({ "history.csv": csv([redshift(1, text.slice(0, 4000))]), "text.csv": csv(pieces) });
  expect(await graphOf(knockon)).toMatchObject({ direct: ["u.a > t.x"], gaps: [] });
});

test.each([
  ["a truncated access record", [{ ...access(0, [object("U", ["A"])]), OBJECTS_MODIFIED: "TRUNCATED" }]],
  [
    "an encrypted statement",
    [{ statement_id: "s", executed_by: "a", statement_text: "", start_time: minute(0) }],
  ],
  ["another user's statement", [{ queryid: 1, calls: 3, query: "<insufficient privilege>" }]],
])("%s is a blind spot", async (_, rows) => {
  const { scan } = await project();
  expect((await scan({ "log.csv": csv(rows) })).gaps).toMatchObject([{ unbounded: true, at: { line: 2 } }]);
});

test("a query that both of Snowflake's histories hold is one read", async () => {
  const { knockon, scan } = await project();
  const query = {
    QUERY_ID: "q2",
    QUERY_TEXT: "select x from db.s.t",
    ROLE_NAME: "R",
    USER_NAME: "ANALYST",
    START_TIME: minute(2),
  };
  await scan({ "queries.csv": csv([query]), "access.csv": csv([access(2, [object("T", ["X"])])]) });
  expect((await knockon.show("t")).usage).toMatchObject({ count: 1, columns: [{ column: "X", count: 1 }] });
});

test("data, fixtures and settings in a folder are not taken for logs", async () => {
  const { knockon, folder } = await project();
  writeInto(folder, {
    "m.sql": "select 1",
    "searches.csv": "query,time\nred shoes,2025-01-01\n",
    "fixture.json": JSON.stringify([{ sql: "select a from b", expected: [] }]),
  });
  expect((await knockon.scan([folder], { dialect: "postgres" })).queries).toBeUndefined();
});

test.each([
  ["redshift", "padb_fetch_sample: select * from a"],
  ["redshift", "Small table validation: select sum(rows) from stv_tbl_perm"],
  ["redshift", "Undoing 1 transactions on table 123 with current xid 4 : 5"],
  ["redshift", "COPY ANALYZE a"],
  ["redshift", "Vacuum a merge (increment 1)"],
  ["databricks", "Listing tables 'catalog : main, schemaPattern : gold'"],
  ["snowflake", 'select "name" from table(result_scan(last_query_id()))'],
])("the chore of %s, %s, is no table and no gap", async (dialect, chore) => {
  const { knockon, scan } = await project();
  await scan({ "log.csv": csv([{ sql: chore }, { sql: "insert into t (x) select x from u" }]) }, { dialect });
  expect(await graphOf(knockon)).toMatchObject({ datasets: ["t", "u"], gaps: [] });
});

test("BigQuery's partition decorators and legacy names mean their tables", async () => {
  const { knockon, scan } = await project();
  const job = (index, query, table_id) => ({
    ...{ job_id: index, project_id: "p", creation_time: minute(index), state: "DONE", query },
    destination_table: { project_id: "p", dataset_id: "d", table_id },
  });
  await scan({
    "jobs.jsonl": jsonLines([
      job(1, "select x from d.a", "b$20250101"),
      job(2, "select x from [p:d.b]", "c"),
    ]),
  });
  expect(await graphOf(knockon)).toMatchObject({
    direct: ["p.d.a.x > p.d.b.x", "p.d.b.x > p.d.c.x"],
    gaps: [],
  });
});

test("MySQL's general log gives its queries, in the database that the connection chose", async () => {
  const { knockon, scan } = await project();
  const rows = [
    ["Connect", "app@localhost on shop using TCP/IP"],
    ["Query", "insert into a (x) select x from b"],
    ["Init DB", "other"],
    ["Query", "insert into a (x) select x from shop.a"],
    ["Quit", ""],
  ].map(([command_type, argument], index) => ({
    ...{ event_time: minute(index), user_host: "app[app] @ localhost []", thread_id: 8 },
    ...{ command_type, argument },
  }));
  expect((await scan({ "log.csv": csv(rows) }, { dialect: "mysql" })).notices).toEqual([]);
  expect(await graphOf(knockon)).toMatchObject({
    direct: ["shop.a.x > other.a.x", "shop.b.x > shop.a.x"],
    gaps: [],
  });
});
