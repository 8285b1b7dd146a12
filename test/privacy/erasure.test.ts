import { expect, onTestFinished, test } from "vitest";
import { withDemo } from "../../src/app/demo.js";
import { erasure as story } from "../../src/cli/demo/erasure.js";
import { open } from "../../src/index.js";
import { onBothStores } from "../store/support.js";
import { scratchFolder, writeInto } from "../support/workspace.js";

const FILES = {
  "users.sql": "create table raw.users (id int, email text, age int);",
  "view.sql": "create view stage.users as select * from raw.users;",
  "list.sql": "create table mart.list as select email as contact from stage.users;",
  "audit.sql": "create table audit.rows as select to_jsonb(u) as doc from raw.users u;",
  "ages.sql": "create table ml.ages as select id, age from stage.users;",
  "other.sql": "create table mart.other as select 1 as one;",
  "knockon.yml": `
    assets: [{ match: raw.*, owner: platform }]
    owners: { platform: { email: platform@example.com } }
    consumers:
      - { name: examples, kind: training_set, reads: { dataset: ml.ages, columns: age } }
      - { name: partner_feed, kind: export, reads: { dataset: mart.list, columns: contact } }`,
};
const DONE = { outcome: "erased", evidence: "query 01ab, 1 row", by: "platform" };

onBothStores((newLocation) => {
  async function opened() {
    const folder = scratchFolder(FILES);
    const knockon = await open({ cwd: folder, db: await newLocation() });
    onTestFinished(() => knockon.close());
    const scan = (files = {}) => {
      writeInto(folder, files);
      return knockon.scan(["."], { dialect: "postgres" });
    };
    await scan();
    return { knockon, scan, erasure: await knockon.openErasure("mart.list.contact", { reference: "DSR-1" }) };
  }
  const itemOf = ({ items }, id) => items.find((item) => item.id === id);

  test("the checklist goes up to the source, and down every branch from there", async () => {
    const { erasure } = await opened();
    const ids = erasure.items.map(({ id }) => id);
    expect(Object.fromEntries(erasure.items.map(({ id, group }) => [id, group]))).toMatchObject({
      "raw.users": "source",
      "stage.users": "copy",
      "mart.list": "copy",
      "audit.rows": "copy",
      examples: "learned",
      partner_feed: "export",
      backups: "unseen",
    });
    expect(itemOf(erasure, "derived").datasets).toEqual(["ml.ages"]);
    expect(ids).not.toContain("mart.other");
    const chain = ["raw.users", "stage.users", "mart.list", "partner_feed"];
    expect(ids.filter((id) => chain.includes(id))).toEqual(chain);
    expect(erasure.contacts).toEqual([{ owner: "platform", contacts: { email: "platform@example.com" } }]);
  });

  test("evidence is kept, and a finished list is only `reported`", async () => {
    const { knockon, erasure } = await opened();
    await knockon.recordErasure("DSR-1", { ...DONE, item: "backups", outcome: "retained" });
    for (const { id } of erasure.items) await knockon.recordErasure("DSR-1", { ...DONE, item: id });
    const finished = await knockon.openErasure("mart.list.contact", { reference: "DSR-1" });
    expect(finished).toMatchObject({ state: "reported", open: 0, openedAt: erasure.openedAt });
    expect(finished.caveat).toMatch(/cannot prove/);
    expect(finished.items.filter(({ mayRefillFrom }) => mayRefillFrom)).toEqual([]);
    expect(itemOf(finished, "backups").evidence.map(({ outcome }) => outcome)).toEqual([
      "retained",
      "erased",
    ]);
    expect(await knockon.erasures()).toMatchObject({
      total: 1,
      items: [{ reference: "DSR-1", state: "reported" }],
    });
  });

  test("a copy that was erased before its source may have been filled again", async () => {
    const { knockon } = await opened();
    await knockon.recordErasure("DSR-1", { ...DONE, item: "list" });
    const late = await knockon.recordErasure("DSR-1", { ...DONE, item: "raw.users" });
    expect(itemOf(late, "mart.list").mayRefillFrom).toEqual(["raw.users"]);
    const again = await knockon.recordErasure("DSR-1", { ...DONE, item: "list" });
    expect(itemOf(again, "mart.list").mayRefillFrom).toBeUndefined();
  });

  test("a new copy joins the list, and one whose job is gone stays on it", async () => {
    const { knockon, scan } = await opened();
    await scan({ "audit.sql": "create table mart.fresh as select email from raw.users;" });
    const erasure = await knockon.erasure("DSR-1");
    expect([itemOf(erasure, "mart.fresh").since, itemOf(erasure, "audit.rows").since]).toEqual([
      "added",
      "gone",
    ]);
  });

  test("bad input is refused, and the person's address is never stored", async () => {
    const { knockon } = await opened();
    const refusals = [
      [() => knockon.openErasure("raw.users.email", { reference: "someone@example.com" }), /email address/],
      [
        () => knockon.recordErasure("DSR-1", { ...DONE, item: "list", evidence: "deleted a@example.com" }),
        /email address/,
      ],
      [
        () => knockon.openErasure("raw.users.age", { reference: "DSR-1" }),
        /already open, for mart.list.contact/,
      ],
      [() => knockon.recordErasure("DSR-1", { ...DONE, item: "users" }), /raw.users, stage.users/],
      [() => knockon.recordErasure("DSR-1", { ...DONE, item: "nowhere" }), /no item "nowhere"/],
      [() => knockon.erasure("DSR-2"), /No erasure request/],
    ];
    for (const [call, message] of refusals) await expect(call()).rejects.toThrow(message);
    expect((await knockon.erasures()).total).toBe(1);
  });
});

test("the demo traces an address from its source to a file and a model", async () => {
  const { result } = await withDemo(undefined, (demo) => story.tell(demo));
  expect(Object.fromEntries(result.items.map(({ id, exposure }) => [id, exposure]))).toMatchObject({
    "raw.customers": "readable",
    "ml.churn_features": "hashed",
    "newsletter/subscribers.csv": "readable",
    churn_model: "influence",
  });
});
