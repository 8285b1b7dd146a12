import { describe, expect, test } from "vitest";
import { scanned } from "../support/workspace.js";

const uses = (line: (n: number) => string, count = 150) =>
  Array.from({ length: count }, (_, n) => line(n)).join("\n");
/** Nine levels of nine uses each, indented by `margin`. */
const laughs = (margin = "") =>
  `${margin}l0: &l0 [ha]\n${uses((n) => `${margin}l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`, 9)}`;
const CONTRACT = "apiVersion: v3.0.0\nkind: DataContract\nid: c\nversion: 1.0.0\nstatus: active\n";
const LOOKML = {
  "m.model.lkml":
    'connection: "c"\ninclude: "*.lookml"\nview: v { sql_table_name: t ;; dimension: x {} }\nexplore: v {}',
};
const TILE = "type: table, model: m, explore: v";

describe.each([
  {
    name: "knockon.yml",
    ordinary: {
      "a.sql": "create table t (x int)",
      "knockon.yml": `assets:\n- { match: a, owner: &o [fin] }\n${uses(() => "- { match: t, owner: *o }")}`,
    },
    check: async (knockon) => expect((await knockon.show("t")).owners).toEqual(["fin"]),
    vast: { "knockon.yml": laughs() },
  },
  {
    name: "a dbt project",
    ordinary: {
      "dbt_project.yml": "name: p",
      "models/s.yml": `x: &c { columns: [{ name: x }] }\nsources:\n- name: s\n  tables:\n${uses((n) => `  - { <<: *c, name: t${n} }`)}`,
    },
    check: async (knockon) => expect((await knockon.show("t149")).columns).toMatchObject([{ name: "x" }]),
    vast: { "dbt_project.yml": `name: p\n${laughs()}` },
  },
  {
    name: "a contract",
    ordinary: {
      "c.odcs.yaml": `${CONTRACT}schema:\n- { name: a, properties: &p [{ name: x }] }\n${uses((n) => `- { name: t${n}, properties: *p }`)}`,
    },
    check: async (knockon) => expect((await knockon.show("t149")).columns).toMatchObject([{ name: "x" }]),
    vast: { "c.odcs.yaml": CONTRACT + laughs() },
  },
  {
    name: "a LookML dashboard",
    ordinary: {
      ...LOOKML,
      "d.dashboard.lookml": `- dashboard: d\n  elements:\n  - { name: a, ${TILE}, fields: &f [v.x] }\n${uses((n) => `  - { name: e${n}, ${TILE}, fields: *f }`)}`,
    },
    check: async (knockon) =>
      expect(JSON.stringify((await knockon.impact("t.x")).affected)).toContain("e149"),
    vast: { ...LOOKML, "d.dashboard.lookml": `- dashboard: d\n${laughs("  ")}` },
  },
])("$name", ({ ordinary, check, vast }) => {
  test("may use one anchor 150 times", async () => check((await scanned(ordinary)).knockon));

  test("may not expand to a billion values", async () => {
    const told = await scanned(vast).then(
      async ({ knockon }) => JSON.stringify((await knockon.export()).gaps),
      String,
    );
    expect(told).toContain("past the limit of 1000000 values");
  });
});

test("dbt's fromyaml takes one anchor 150 times, and gives its default for a billion values", async () => {
  const read = (yaml: string) =>
    `{% set text %}\n${yaml}\n{% endset %}select x from {{ fromyaml(text, { "k149": "refused" }).k149 }}`;
  const { knockon } = await scanned({
    "dbt_project.yml": "name: p",
    "models/a.sql": read(`a: &a taken\n${uses((n) => `k${n}: *a`)}`),
    "models/b.sql": read(laughs()),
  });
  expect((await knockon.export()).datasets.map(({ name }) => name.split(".").at(-1)).sort()).toEqual([
    "a",
    "b",
    "refused",
    "taken",
  ]);
});

test.each([
  ["a: &a [*a]", "inside its own anchor"],
  [`a: ${"[".repeat(300)}${"]".repeat(300)}`, "limit of 256 levels"],
  [`a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, "limit of 256 levels"],
  [`a0: &a0 []\n${uses((n) => `a${n + 1}: &a${n + 1} [*a${n}]`, 300)}`, "limit of 256 levels"],
  [`a: &a ${"x".repeat(100_000)}\nb: [${Array(1000).fill("*a")}]`, "limit of 1000000 values"],
])("YAML with no bounds is refused (%#)", async (text, problem) => {
  await expect(scanned({ "knockon.yml": text })).rejects.toThrow(problem);
});
