import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { onBothStores, open, picture, SEARCH, scanTexts } from "../store/support.js";

const project = {
  a: "create table a (x int, y int)",
  b: "create view b as select * from a",
  c: "create view c as select x from b",
  d: "create view d as select * from c",
  e: "create view e as select z from other",
};

test.each([
  { name: "nothing changed", edit: {}, analysed: 0 },
  { name: "a comment", edit: { b: `-- why\n${project.b}` }, analysed: 1 },
  {
    name: "a new column, as far as stars carry it",
    edit: { a: "create table a (x int, y int, z int)" },
    analysed: 3,
  },
  { name: "a deleted file", edit: { c: null }, analysed: 1 },
  {
    name: "a description",
    edit: { docs: [{ type: "dataset", dataset: { namespace: "postgres", name: "a" }, description: "A" }] },
    analysed: 0,
  },
])("a rescan analyses only what it must: $name", async ({ edit, analysed }) => {
  const store = await open();
  expect(await scanTexts(store, project)).toMatchObject({ analysed: 5, jobs: 4, datasets: 6 });
  expect(await scanTexts(store, { ...project, ...edit })).toMatchObject({ analysed });
});

test("a changed fingerprint with equal observations costs no analysis", async () => {
  const store = await open();
  const sql = { text: project.b, dialect: "postgres", namespace: "postgres" };
  const files = { b: [{ type: "job", job: { namespace: "sql", name: "b" }, origin: "code", sql }] };
  await scanTexts(store, files);
  expect(await scanTexts(store, files, { touched: true })).toMatchObject({
    analysed: 0,
    documents: { changed: 1 },
  });
});

test("places move to the file that people edit, where the line is known", async () => {
  const store = await open();
  await scanTexts(
    store,
    { compiled: "create view v as select\na,\nb\nfrom t" },
    { writtenAs: { file: "model", lines: [1, 7, 0, 9] } },
  );
  const { edges } = await picture(store);
  expect(edges.find((edge) => edge.startsWith("t.a"))).toContain('"file":"model","line":7');
  expect(edges.find((edge) => edge.startsWith("t.b"))).toContain('"file":"compiled","line":3');
});

onBothStores((newLocation) => {
  test("moved code keeps its first sighting, and its places are current", async () => {
    const store = await open(await newLocation());
    const derivation = () => store.read({}, (graph) => graph.writers(graph.datasetsEndingIn("c")[0].id)[0]);
    await scanTexts(store, project);
    const before = await derivation();
    await scanTexts(store, { c: `\n\n${project.c}` });
    expect(await derivation()).toMatchObject({ firstSeen: before.firstSeen, at: { line: 3 } });
    expect((await picture(store)).edges.find((edge) => edge.startsWith("b.x"))).toContain('"line":3');
  });

  test("a rescan removes an edge at once, and history keeps it", async () => {
    const store = await open(await newLocation());
    await scanTexts(store, { menu: "create view menu as select d.a, w.b from dishes d, wines w" });
    const before = await picture(store);
    const asOf = new Date().toISOString();
    await sleep(5);
    await scanTexts(store, { menu: "create view menu as select a from dishes" });
    expect(await picture(store)).toMatchObject({ datasets: ["dishes", "menu"], tables: ["dishes -> menu"] });
    expect(await picture(store, { asOf })).toEqual(before);
  });

  test("a failed parse erases nothing, and mending it gives what a fresh scan gives", async () => {
    const store = await open(await newLocation());
    await scanTexts(store, project);
    const before = await picture(store);
    for (const broken of ["create view c as selec x frm (", "create view c as ((("]) {
      await scanTexts(store, { c: broken });
      expect(await picture(store)).toMatchObject({ direct: before.direct, gaps: ["syntax"] });
    }
    await scanTexts(store, project);
    expect(await picture(store)).toEqual(before);
  });

  const name = fc.constantFrom("a", "b", "c", "public.a", "raw.b", "db.raw.b", "mart.b");
  const statement = fc
    .tuple(name, name, name, fc.nat(8))
    .map(
      ([one, two, three, form]) =>
        [
          `create table ${one} (x int, y int)`,
          `create table ${one} (z int)`,
          `create view ${one} as select * from ${two}`,
          `create table ${one} as select *, 1 as w from ${two}`,
          `create view ${one} as select x, z from ${two} p, ${three} q`,
          `insert into ${one} select * from ${two}`,
          `alter table ${one} add column v int`,
          `drop table ${one}`,
          `select * from ${one}`,
        ][form],
    );
  const content = fc.oneof(
    {
      weight: 6,
      arbitrary: fc.array(statement, { minLength: 1, maxLength: 3 }).map((all) => all.join(";\n")),
    },
    { weight: 1, arbitrary: fc.constant(null) },
    { weight: 1, arbitrary: fc.constant([{ type: "alias", names: [{ name: "c" }, { name: "a" }] }]) },
    {
      weight: 1,
      arbitrary: name.map((each) => [
        {
          type: "dataset",
          dataset: { namespace: "postgres", name: each },
          schema: { columns: [{ name: "k" }] },
        },
      ]),
    },
  );
  const edit = fc.dictionary(fc.constantFrom("m/1.sql", "m/2.sql", "p.sql", "q.sql", "r.sql"), content, {
    minKeys: 1,
  });

  test("any order, split and history of scans give what a fresh scan gives", {
    timeout: 600_000,
  }, async () => {
    const property = fc.asyncProperty(fc.array(edit, { minLength: 2, maxLength: 5 }), async (edits) => {
      const [edited, fresh] = [await open(await newLocation()), await open()];
      for (const each of edits) await scanTexts(edited, each);
      await scanTexts(fresh, Object.assign({}, ...edits));
      expect(await picture(edited)).toEqual(await picture(fresh));
      await Promise.all([edited.close(), fresh.close()]);
    });
    await fc.assert(property, SEARCH);
  });
});
