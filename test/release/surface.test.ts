import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { surface } from "./surface.js";

const RELEASED = join(import.meta.dirname, "surface.txt");

const namesIn = (lines) =>
  lines.flatMap((line) => {
    const [where, names] = line.split(" =");
    return names.split(" ").map((name) => `${where}: ${name}`);
  });

// RELEASE=1 then adds today's names to the file.
test("every export, method, command, flag, route and JSON key that was released is still there", async () => {
  const today = await surface();
  const released = readFileSync(RELEASED, "utf8").trim().split(/\r?\n/);
  const kept = new Set(namesIn(today));
  expect(namesIn(released).filter((name) => !kept.has(name))).toEqual([]);
  if (process.env.RELEASE) writeFileSync(RELEASED, `${today.join("\n")}\n`);
});
