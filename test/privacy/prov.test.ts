import { Parser, Store } from "n3";
import { expect, test } from "vitest";
import { runEvent, runId, scanned } from "../support/workspace.js";

const PROV = "http://www.w3.org/ns/prov#";
const TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
const LABEL = "http://www.w3.org/2000/01/rdf-schema#label";

async function loaded(knockon, options?) {
  const store = new Store(
    new Parser({ format: "text/turtle" }).parse((await knockon.exportProv(options)).turtle),
  );
  const label = (term) => store.getObjects(term, LABEL, null)[0]?.value;
  return {
    store,
    labelled: (kind) =>
      store
        .getSubjects(TYPE, PROV + kind, null)
        .map(label)
        .filter(Boolean)
        .sort(),
    pairs: (relation) =>
      store
        .getQuads(null, PROV + relation, null, null)
        .map((each) => `${label(each.subject)} < ${label(each.object)}`)
        .sort(),
  };
}

test("scanned code gives entities, activities and agents", async () => {
  const { knockon } = await scanned({
    "a.sql": "create table a (x int, y int); create table lone (z int);",
    "b.sql": "create table b as select x from a where y > 0;",
    "knockon.yml": "assets: [{ match: b, owner: finance }]",
  });
  const { labelled, pairs } = await loaded(knockon);
  expect(labelled("Entity")).toEqual(["a", "a.x", "a.y", "b", "b.x", "lone", "lone.z"]);
  expect(labelled("Agent")).toEqual(["finance", "knockon"]);
  expect(pairs("wasDerivedFrom")).toEqual(["b < a", "b.x < a.x"]);
  expect(pairs("wasInfluencedBy")).toEqual(["b < a.y"]);
  expect(pairs("wasAttributedTo")).toContain("b < finance");
  const [job] = labelled("Activity");
  expect([pairs("used"), pairs("wasGeneratedBy")]).toEqual([[`${job} < a`], [`b < ${job}`]]);
  expect((await loaded(knockon, { asset: "b" })).labelled("Entity")).not.toContain("lone");
});

test("a run has its times, and only a successful one generates a version", async () => {
  const { knockon } = await scanned({});
  await knockon.ingest([
    runEvent("load", ["a"], ["b"], { type: "START", time: "2024-05-01T05:00:00Z" }),
    runEvent("load", ["a"], ["b"]),
    runEvent("load", ["a"], ["b"], { run: 2, type: "FAIL" }),
  ]);
  const { store } = await loaded(knockon);
  const run = `urn:knockon:run:${runId(1)}`;
  const [started] = store.getObjects(run, `${PROV}startedAtTime`, null);
  expect([started.value, started.datatype.value]).toEqual([
    "2024-05-01T05:00:00.000Z",
    "http://www.w3.org/2001/XMLSchema#dateTime",
  ]);
  const versions = store.getSubjects(`${PROV}specializationOf`, null, null);
  expect(
    versions
      .flatMap((each) => store.getObjects(each, `${PROV}wasGeneratedBy`, null))
      .map(({ value }) => value),
  ).toEqual([run]);
});

test("text from events stays text", async () => {
  const names = ['x" . <urn:a> <urn:b> "c', "a> <b", "line\nbreak\\", "100% {ü} 😀 \u202e", '"""', "a:b"];
  const { knockon } = await scanned({});
  const owned = (name) => ({
    name,
    facets: { ownership: { owners: [{ name }] }, documentation: { description: "\ud800" } },
  });
  await knockon.ingest(names.map((name, at) => runEvent(name, ["a"], [owned(name)], { run: at + 1 })));
  const { store, labelled } = await loaded(knockon);
  expect(labelled("Entity")).toEqual([...names, "a"].sort());
  expect(labelled("Agent")).toEqual([...names, "knockon"].sort());
  expect(
    store.getSubjects(null, null, null).filter(({ value }) => !value.startsWith("urn:knockon:")),
  ).toEqual([]);
});
