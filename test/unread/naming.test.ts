import { expect, test } from "vitest";
import { unreadCodeNaming } from "../../src/analysis/unread/blind-spots.js";
import { identifiersInFile } from "../../src/sources/unread/text.js";

const table = (name, columns = ["id", "route", "weight_kg"], kind = "table") => ({
  ...{ namespace: "postgres", name, kind, aliases: [], labels: [] },
  columns: columns.map((column) => ({ name: column })),
});
const TABLES = [
  table("depot.parcels"),
  table("archive.parcels"),
  table("depot.route_plans"),
  table("depot.find_outages", [], "query"),
  table("information_schema.columns"),
  table("dbo.Order Details"),
  table("depot.größen"),
  table("exports/daily_loads.csv", [], "file"),
];

/** The line at which the file names the asset, which is a table or `table:column`. */
async function lineNaming(file, text, asset) {
  const [name, column] = asset.split(":");
  const graph = { datasetsEndingIn: (last) => TABLES.filter((each) => each.name.endsWith(`.${last}`)) };
  const code = { file, ...identifiersInFile(Buffer.from(text), file) };
  const reached = [{ table: TABLES.find((each) => each.name === name), columns: column && [column] }];
  const find = async (hashes) => ((await hashes()).size > 0 ? [code] : []);
  return (await unreadCodeNaming(graph, find, () => reached))[0]?.at.line;
}

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

test.each([
  [
    "A.java",
    'class A {\n  String q = "select weight_kg from depot.parcels"; }',
    "depot.parcels:weight_kg",
    2,
  ],
  ["A.java", 'q = "SELECT id " +\n  "FROM " +\n  "Parcels p"', "depot.parcels:id", 3],
  ["A.java", '@Entity\n@Table(name = "parcels")\nclass P { long id; }', "depot.parcels:id", 2],
  ["a.py", 'q = f"select id from {schema}.parcels"', "depot.parcels:id", 1],
  ["a.py", 'q = "select id from %s.parcels" % s', "depot.parcels:id", 1],
  ["a.py", 'q = "select id from {}.parcels".format(s)', "depot.parcels:id", 1],
  ["a.py", 'q = """\nselect *\nfrom depot.parcels\n"""', "depot.parcels:weight_kg", 3],
  ["a.py", 'q = "select p.*, 1 from depot.parcels p"', "depot.parcels:weight_kg", 1],
  ["a.py", 'class P(Base):\n  __tablename__ = "parcels"\n  id = Column()', "depot.parcels:id", 2],
  ["a.py", 'SOURCE = "depot.parcels"', "depot.parcels", 1],
  ["a.py", 'load("parcels")["weight_kg"]', "depot.parcels:weight_kg", 1],
  ["a.go", "db.Exec(`update parcels p set route = $1`)", "depot.parcels:route", 1],
  ["a.go", 'db.Exec("delete from parcels where id = $1")', "depot.parcels:id", 1],
  ["a.cs", 'var q = "select id\\nfrom\\n[depot].[parcels]";', "depot.parcels:id", 1],
  ["a.cs", utf16('\r\nvar q = "select id from depot.parcels";'), "depot.parcels:id", 2],
  ["a.cs", 'var q = "select id from [Order Details]";', "dbo.Order Details:id", 1],
  ["a.cs", Buffer.from('var q = "select id from depot.GRÖßEN";', "latin1"), "depot.größen:id", 1],
  ["a.js", 'supabase.from("parcels").select("id")', "depot.parcels:id", 1],
  ["a.sqlx", 'select route from ${ref("depot", "parcels")}', "depot.parcels:route", 1],
  ["a.sh", "bq query 'select id from `my-project.depot_prod.parcels`'", "depot.parcels:id", 1],
  ["a.sh", "aws s3 cp s3://bucket/exports/daily_loads.csv .", "exports/daily_loads.csv", 1],
  ["a.py", 'run("select * from depot.find_outages(1)")', "depot.find_outages", 1],
  ["a.py", 'run("""\n  update depot.parcels\n  set route = 1""")', "depot.parcels:route", 2],
  ["a.py", 'run("""\n""", "depot.parcels")', "depot.parcels", 2],
  ["A.java", 'q = "select p.id from vans as v, parcels p"', "depot.parcels:id", 1],
  ["a.py", 'run("insert into parcels values (1, 2, 3)")', "depot.parcels:weight_kg", 1],
  ["A.java", '@Table(name = "parcels") class P { int weightKg; }', "depot.parcels:weight_kg", 1],
  ["a.rb", "class RoutePlan < ApplicationRecord\n  validates :route\nend", "depot.route_plans:route", 1],
  ["a.prisma", 'model P {\n  route String\n  @@map("parcels")\n}', "depot.parcels:route", 3],
  ["a.py", 'op.drop_column("parcels", "route")', "depot.parcels:route", 1],
  ["a.js", "k.schema.alterTable('parcels', (t) => t.dropColumn('id'))", "depot.parcels:id", 1],
  ["a.yml", "table: größen".normalize("NFD"), "depot.größen", 1],
  ["a.yml", "sync:\n  - route_plans", "depot.route_plans", 2],
  ["a.yml", "sync:\n  table: parcels", "depot.parcels", 2],
  ["tables.csv", "table_name,mode\ndepot.parcels,full", "depot.parcels", 2],
  ["migrations/1.py", 'op.execute("create view v as select id from depot.parcels")', "depot.parcels:id", 1],
])("%s names it: %s", async (file, text, asset, line) => {
  expect(await lineNaming(file, text, asset)).toBe(line);
});

const NOTEBOOK = JSON.stringify(
  { cells: [{ outputs: [{ text: "depot.parcels" }], source: ["1 + 1"] }] },
  null,
  1,
);

test.each([
  ["A.java", "class Other { int route = 0; int id = 1; }", "depot.parcels:id"],
  ["A.java", 'q = "select route from depot.parcels"', "depot.parcels:weight_kg"],
  ["A.java", 'q = "select count(*), 2 * id from depot.parcels"', "depot.parcels:weight_kg"],
  ["A.java", 'q = "select weight_kg from archive.parcels"', "depot.parcels:weight_kg"],
  ["A.java", 'q = "select id from depot.parcels_old"', "depot.parcels"],
  ["a.js", "const parcels = await db.all(); for (const { id } of parcels) show(id);", "depot.parcels:id"],
  ["a.js", 'router.get("parcels", (id) => query(id))', "depot.parcels:id"],
  ["a.js", 'import { id } from "parcels"; select(Array.from(parcels))', "depot.parcels:id"],
  ["a.js", "// Update parcels from the form's id.\nquery()", "depot.parcels:id"],
  ["a.py", "from sqlalchemy import select\nfrom parcels import id", "depot.parcels:id"],
  ["a.py", "route_plans = [plan(id) for id in ids]", "depot.route_plans"],
  ["a.py", 'run("insert into parcels (id) values (1)")', "depot.parcels:weight_kg"],
  ["a.py", 'run("select id from vans", parcels)', "depot.parcels:id"],
  ["a.ts", "const plan: RoutePlan = await query(route)", "depot.route_plans:route"],
  ["rows.csv", "id,note\n1,depot.parcels", "depot.parcels"],
  ["dictionary.csv", "table,column\ndepot.parcels,id", "depot.parcels"],
  ["runs.jsonl", '{"dataset": "depot.parcels"}', "depot.parcels"],
  ["a.py", 'run("select 1 from information_schema.columns")', "information_schema.columns"],
  ["a.py", "parcels = query()\n\n\nweight_kg = 1", "depot.parcels"],
  ["a.ipynb", NOTEBOOK, "depot.parcels"],
  ["a.bin", "\0\x01\x02\0\0 depot.parcels", "depot.parcels"],
  ["migrations/1.py", 'op.execute("alter table depot.parcels add weight_kg int")', "depot.parcels:weight_kg"],
])("%s does not name it: %s", async (file, text, asset) => {
  expect(await lineNaming(file, text, asset)).toBeUndefined();
});

test("a file with very many identifiers keeps them all, and leaves none to the next file", async () => {
  const many = Array.from({ length: 20_000 }, (_, index) => `word${index}`).join("\n");
  expect(await lineNaming("a.yml", `route_plans\n${many}`, "depot.route_plans:word19999")).toBe(1);
  expect(await lineNaming("b.yml", "word1", "depot.route_plans")).toBeUndefined();
});
