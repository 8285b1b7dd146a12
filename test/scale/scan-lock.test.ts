import { expect, test } from "vitest";
import { ingest } from "../../src/app/ingest.js";
import { complete, day, table } from "../store/events.js";
import { onBothStores, open, picture, scanTexts } from "../store/support.js";

const FILES = { v: "create view v as select * from t" };
const load = (date, columns) =>
  complete("load", day(date), ["in"], [table("t", { namespace: "postgres", columns })]);

onBothStores((newLocation) => {
  test.each([
    {
      name: "a run brings back an older schema",
      write: (store) => ingest(store, [load(3, "a b")]),
      columns: "a b",
    },
    { name: "a run brings a new one", write: (store) => ingest(store, [load(3, "n")]), columns: "n" },
    {
      name: "another scan defines the table",
      write: (store) => scanTexts(store, { t: "create table t (d int)" }),
      columns: "d c",
    },
  ])("others can write while a scan analyses, and it takes that in: $name", async ({ write, columns }) => {
    const location = await newLocation();
    const [store, other] = [await open(location), await open(location)];
    await ingest(store, [load(1, "a b")]);
    await ingest(store, [load(2, "c")]);
    const interrupted = {
      ...store,
      preview: (use) =>
        store.preview(async (preview) => {
          const worked = await use(preview);
          expect(worked.settled.analysed).toBe(1);
          await write(other);
          return worked;
        }),
    };
    await scanTexts(interrupted, FILES);
    expect((await picture(store)).columns.v).toBe(columns);
  });
});
