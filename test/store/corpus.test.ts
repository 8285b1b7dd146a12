import { describe, expect, test } from "vitest";
import { ingest } from "../../src/app/ingest.js";
import { scan } from "../../src/app/scan.js";
import { corpusPath, hasCorpus } from "../support/corpus.js";
import { historyOf, onBothStores, open, picture } from "./support.js";

const copies = (from, to, columns) =>
  columns.split(" ").map((column) => `${from}.${column} -> ${to}.${column}`);

const DIRECT = [
  ...copies("copied.csv", "mock-project.test.upload", "a b c d"),
  ...copies("test.csv", "mock-project.test.upload", "a b c d"),
  ...copies("mock-project.test.upload", "mock-project.test.upload_cp", "a b c d"),
  ...copies("mock-project.test.upload_cp", "result.csv", "a b c d"),
  "default.cll_source1.a -> default.tbl1.ident",
  "default.cll_source1.b -> default.tbl1.trans",
  "default.cll_source2.c -> default.tbl1.agg",
  ...copies("default.t1", "default.t2", "a b"),
  ...copies("mydatabase.source_table", "mydatabase.target_table", "customer_id dt total_spent"),
  ...copies("demo_schema.source_table", "demo_schema.target_table", "complex_id id"),
  "demo_schema.source_table.id -> demo_schema.target_table.day",
];
const OPAQUE = [
  ["/files/temp/data.txt", "uploaded_file.txt"],
  ["uploaded_file.txt", "/files/temp/downloaded_file.txt"],
  ["uploaded_file.txt", "copy_of_uploaded_file.txt"],
  ["uploaded_data.txt", "copy_of_uploaded_data.txt"],
  ["uploaded_file.txt", "compose_result.txt"],
  ["uploaded_data.txt", "compose_result.txt"],
  ["copy_of_uploaded_file.txt", "compose_result.txt"],
  ["copy_of_uploaded_data.txt", "compose_result.txt"],
  ["input_topic", "output_topic"],
].map(([from, to]) => `${from}.* -> ${to}.*`);

describe.skipIf(!hasCorpus)("public data", () => {
  onBothStores((newLocation) => {
    test("real events give the right graph, from files or one by one in reverse", async () => {
      const [store, reversed] = [await open(await newLocation()), await open(await newLocation())];
      const { events } = await scan(store, [corpusPath("openlineage/events")]);
      expect(events).toEqual({ accepted: 65, duplicates: 0, refused: 0 });
      const graph = await picture(store);
      expect(graph).toMatchObject({ direct: DIRECT.toSorted(), opaque: OPAQUE.toSorted(), gaps: [] });
      expect(graph.datasets).toHaveLength(24);
      expect(graph.records.find(({ name }) => name === "default.t2")).toMatchObject({
        namespace: "hive://dataproc-producer-test-m:9083",
        aliases: expect.arrayContaining([
          { namespace: "hdfs://dataproc-producer-test-m", name: "/user/hive/warehouse/t2" },
        ]),
      });

      const { items } = await store.read({}, (_, history) => history.events());
      for (const { event } of items) await ingest(reversed, [event]);
      expect(await picture(reversed)).toEqual(graph);
    });

    test("dbt's run results confirm its models, and add no lineage", async () => {
      const [store, unrun] = [await open(await newLocation()), await open()];
      await scan(store, [corpusPath("dbt/jaffle-spark-v4")]);
      await scan(unrun, [corpusPath("dbt/jaffle-spark-v4/manifest.json")]);
      const graph = await picture(store);
      expect(graph.edges).toEqual((await picture(unrun)).edges);
      expect((await picture(store, { confirmedOnly: true })).direct).toEqual(
        expect.arrayContaining(graph.direct.filter((edge) => /-> \w+\.orders\./.test(edge))),
      );
      const [status] = await historyOf(store, "orders", (history, id) => history.statusOf([id]));
      expect(status).toMatchObject({ lastSuccess: { state: "COMPLETE" }, schemaVersion: 1 });
      expect(status.quality.length).toBeGreaterThan(0);
      expect(await scan(store, [corpusPath("dbt/jaffle-spark-v4")])).toMatchObject({
        analysed: 0,
        events: { duplicates: 56 },
      });
    });
  });
});
