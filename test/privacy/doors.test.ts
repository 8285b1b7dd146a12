import { Parser } from "n3";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { command, serveCommand } from "../support/command.js";
import { scanned } from "../support/workspace.js";

const FILES = {
  "users.sql": "create table users (id int, email text);",
  "list.sql": "create table list as select email, md5(email) as key from users;",
  "users.odcs.yaml": `
apiVersion: v3.1.0
kind: DataContract
id: users
version: 1.0.0
status: active
schema:
  - name: users
    properties:
      - { name: id, classification: public }
      - { name: email, classification: restricted }
slaProperties:
  - { property: retention, value: 3, unit: y }
`,
};

test("the command line and the server give what the library does", { timeout: 60_000 }, async () => {
  const { knockon, folder } = await scanned(FILES);
  const run = (...args) => command(folder, args);
  const privacy = await knockon.privacy();
  expect(privacy.sources).toMatchObject([
    { column: "email", classifications: [{ label: "restricted", from: "contract" }], retention: "3 years" },
  ]);
  expect(JSON.parse((await run("privacy", "--json")).stdout)).toEqual(privacy);
  expect((await run("label", "list.email", "confirm", "--by", "crm", "--reason", "it is")).stdout).toBe(
    "list.email is confirmed as restricted.\n",
  );

  const remote = await open({ server: (await serveCommand(folder)).url });
  expect((await remote.privacy("users.email", { exposure: ["readable"] })).copies).toMatchObject([
    { status: "confirmed" },
  ]);
  await remote.openErasure("list.key", { reference: "DSR/1" });
  const recorded = await run(
    "erasure",
    "record",
    "DSR/1",
    "users",
    "erased",
    "--evidence",
    "query 7",
    "--by",
    "crm",
    "--json",
  );
  expect(JSON.parse(recorded.stdout)).toEqual(await remote.erasure("DSR/1"));
  expect(await run("erasure", "show", "DSR-2")).toMatchObject({ code: 2, stdout: "" });
  expect(new Parser().parse((await run("export", "--format", "prov")).stdout).length).toBeGreaterThan(20);
});
