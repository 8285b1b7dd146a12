import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectTo } from "../../src/store/database/connect.js";
import { scratchFolder } from "./support.js";

test("SQLite keeps a long body compressed, and gives every body back as it was", async () => {
  const file = join(scratchFolder(), "lineage.db");
  const database = await connectTo(file, true);
  const rows = [0, 10, 300_000].map((times, id) => ({
    id: `${id}`,
    body: JSON.stringify("注😀é".repeat(times)),
  }));
  await database.write(1000, (session) => session.insert("parts", rows));
  expect(await database.read((session) => session.all("select * from parts order by id"))).toEqual(rows);
  await database.close();
  expect(statSync(file).size).toBeLessThan(1_000_000);
});
