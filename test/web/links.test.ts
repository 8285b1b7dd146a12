import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { appAddress, appLink } from "../../src/model/app-links.js";
import { serving } from "../server/serving.js";
import { command, spawnCommand } from "../support/command.js";
import { scanned, scratchFolder } from "../support/workspace.js";

const APP = "https://lineage.example.com/data";
const FILES = {
  "a.sql": "create table a (x int, y int)",
  "b.sql": "create table b as select x from a",
  "knockon.yml": `public_url: ${APP}/\ndialect: postgres\nassets:\n  - { match: b, owner: finance, tier: critical }\n`,
};

test("a link holds any name, and nothing that ends a Markdown or Slack link", () => {
  const asset = "s3://b::a (x)|<y> & *z* #1+%";
  const url = new URL(appLink(APP, "impact", { asset, change: undefined }));
  expect(url.href).not.toMatch(/[()|<> *]/);
  expect([...new URLSearchParams(url.hash.split("?")[1])]).toEqual([["asset", asset]]);
  expect(
    ["javascript:x", "https://u:p@example.com", "https://example.com/#x", "example.com"].map(appAddress),
  ).toEqual(Array(4).fill(undefined));
});

test("plans, incidents and their notifications link to the app", async () => {
  const received = [];
  const hook = createServer(async (request, response) =>
    response.end(String(received.push(await json(request)))),
  );
  await once(hook.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void hook.close());
  const webhooks = `notifications:\n  webhooks:\n    chat: { format: slack, url: "http://127.0.0.1:${hook.address().port}" }\n`;
  const { folder } = await scanned({ ...FILES, "knockon.yml": FILES["knockon.yml"] + webhooks });
  expect((await command(folder, ["plan", "a.x", "--format", "markdown"])).stdout).toContain(
    `](${APP}/#/plan?id=`,
  );
  expect((await command(folder, ["incident", "open", "a.x"])).stdout).toContain(`${APP}/#/incident?id=INC-1`);
  expect(received[0].text).toContain(`${APP}/#/incident?id=INC-1`);
});

test("a comment links to the graph and the sign-off, at an address that the change cannot set", async () => {
  const edited = scratchFolder({ ...FILES, "a.sql": "create table a (y int)" });
  const args = ["check", "--base", scratchFolder(FILES), "--format", "markdown"];
  const { stdout } = await command(edited, args, { env: { KNOCKON_PUBLIC_URL: "https://app.example.com" } });
  expect(stdout).toContain("(https://app.example.com/#/impact?asset=postgres::a.x&change=drop)");
  expect(stdout).toMatch(/\(https:\/\/app.example.com\/#\/sign-off\?digest=\w+&owner=finance\)/);
  expect((await command(edited, args)).stdout).not.toContain(APP);
});

test("the app's files are compressed, and not sent twice", async () => {
  const url = `${(await serving()).url}/web/app.js`;
  const { headers } = await fetch(url);
  expect(headers.get("content-encoding")).toBe("gzip");
  expect((await fetch(url, { headers: { "if-none-match": headers.get("etag") } })).status).toBe(304);
});

test("demo --open serves the example until it is stopped", async () => {
  const child = spawnCommand(scratchFolder(), ["demo", "--open", "--json"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const [line] = await once(createInterface(child.stdout), "line");
  const overview = await (await fetch(`${JSON.parse(line).url}/api/knockon/v1/overview`)).json();
  expect(overview.watched.map(({ dataset }) => dataset)).toContain("vat_return");
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
});
