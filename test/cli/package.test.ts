import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/workspace.js";

const root = join(import.meta.dirname, "../..");
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const PROGRAM = `
import { analyzeSql, type Impact, KnockonError, open } from "knockon";
const { inputs } = await analyzeSql("select a from raw.t", { dialect: "postgres" });
const knockon = await open({ db: "lineage.db" });
await knockon.scan(["a.sql"], { dialect: "postgres" });
const impact: Impact = await knockon.impact("raw.t.a", { change: "drop" });
// @ts-expect-error The kinds of change are a closed set.
const refused = await knockon.impact("raw.t.a", { change: "delete" }).catch((error) => error instanceof KnockonError);
await knockon.close();
console.log(inputs.join(), impact.affected[0]?.effect, refused);
`;

function link(name, folder) {
  mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
  symlinkSync(join(root, "node_modules", name), join(folder, "node_modules", name));
}

test("the packed package runs and type-checks with only its declared dependencies", () => {
  const run = (cwd, file, ...args) => execFileSync(file, args, { cwd, encoding: "utf8", stdio: "pipe" });
  // Packing builds, so it is done on a copy: other tests are running the build that is here.
  const source = scratchFolder();
  const needed = [
    "package.json",
    "tsconfig.json",
    "src",
    "web",
    "scripts",
    ...manifest.files.filter((name) => !name.includes("dist")),
  ];
  for (const name of needed) cpSync(join(root, name), join(source, name), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(source, "node_modules"));
  const user = scratchFolder({ "main.mts": PROGRAM, "a.sql": "create table mart.b as select a from raw.t" });
  run(source, "npm", "pack", "--ignore-scripts=false", "--offline", "--pack-destination", user);

  const installed = join(user, "node_modules", "knockon");
  mkdirSync(installed, { recursive: true });
  run(user, "tar", "-xzf", `knockon-${manifest.version}.tgz`, "-C", installed, "--strip-components=1");
  for (const name of Object.keys(manifest.dependencies)) link(name, user);

  const tsc = join(root, "node_modules/typescript/bin/tsc");
  run(user, process.execPath, tsc, "main.mts", "--strict", "--module", "nodenext", "--target", "es2022");
  expect(run(user, process.execPath, "main.mjs")).toBe("raw.t breaks true\n");
  const bin = join(installed, manifest.bin.knockon);
  expect(readFileSync(bin, "utf8")).toMatch(/^#!\/usr\/bin\/env node\n/);
  expect(run(user, process.execPath, bin, "demo")).toContain("CRITICAL");
});
