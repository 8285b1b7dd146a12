import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { command } from "../support/command.js";
import { scratchFolder } from "../support/workspace.js";

const FILES = {
  "models/raw.sql": "create table raw.orders (id int, amount int, note text)",
  "models/mart/revenue.sql": "create table mart.revenue as select sum(amount) as net from raw.orders",
};

async function scannedFolder(files: Record<string, string> = FILES) {
  const folder = scratchFolder(files);
  await command(folder, ["scan", ".", "--dialect", "postgres"]);
  return folder;
}

test("with no knockon.yml, a folder uses the store above it, unless it is in another repository", async () => {
  const folder = await scannedFolder({ ...FILES, "other/.git/HEAD": "" });
  const below = join(folder, "models/mart");
  await command(below, ["scan", "."]);
  expect(readdirSync(below)).toEqual(["revenue.sql"]);
  expect((await command(below, ["show", "orders.note"])).code).toBe(0);
  expect((await command(join(folder, "other"), ["show", "orders"])).stderr).toMatch(/no lineage store/);
});

test.each([[["scan"]], [["scan", "."]], [["scan", "modles"]], [["scan", ".", "--dialect", "postgress"]]])(
  "%j in the wrong folder leaves no empty store to answer from",
  async (args) => {
    const folder = scratchFolder();
    expect((await command(folder, args)).code).toBe(2);
    expect(readdirSync(folder)).toEqual([]);
  },
);

test("git does not offer to commit the store", async () => {
  const cwd = await scannedFolder();
  execFileSync("git", ["init", "-q"], { cwd });
  expect(execFileSync("git", ["status", "--porcelain"], { cwd, encoding: "utf8" })).toBe("?? models/\n");
});
