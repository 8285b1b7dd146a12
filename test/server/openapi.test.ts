import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import { createGenerator } from "ts-json-schema-generator";
import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/app/operations.js";
import { open } from "../../src/index.js";
import wire from "../../src/server/wire.schema.json";
import { post } from "../support/command.js";
import { copying, runEvent, runId, scanned } from "../support/workspace.js";
import { serving } from "./serving.js";

const root = join(import.meta.dirname, "../..");
const FILES = {
  "a.sql": "create table raw.a (x int, y int); create table mart.b as select x from raw.a where y > 0",
  "knockon.yml": "assets:\n  - { match: mart.*, owner: finance, tier: critical }\n",
  "events.json": JSON.stringify(runEvent("load", ["d.s.p"], [copying("d.s.q", { v: "d.s.p.w" })])),
};

test("wire.schema.json follows the types (after changing one, `npm run wire`)", () => {
  const config = { path: join(root, "src/server/wire.ts"), tsconfig: join(root, "tsconfig.json") };
  const generator = createGenerator({ ...config, skipTypeCheck: true, additionalProperties: true });
  expect(wire).toEqual(generator.createSchema("Wire"));
});

test("through a server, every operation gives what the library gives, in the documented shape", async () => {
  const { url, get } = await serving();
  const { knockon: local, folder } = await scanned(FILES);
  const remote = await open({ server: url, cwd: folder });
  const ajv = new Ajv({ strict: false }).addSchema(await get("/openapi.json"), "api");
  const checked = [];
  function expectDocumented(name, result) {
    const { method, path } = OPERATIONS[name];
    const pointer = [
      "paths",
      `/api/knockon/v1${path}`,
      method.toLowerCase(),
      "responses",
      "200",
      "content",
      "application/json",
    ];
    const validate = ajv.getSchema(
      `api#/${pointer.map((part) => part.replaceAll("/", "~1")).join("/")}/schema`,
    );
    expect(validate(result) || validate.errors, name).toBe(true);
    expect(validate(7), name).toBe(false);
    checked.push(name);
  }
  const timeless = (result) => JSON.stringify(result).replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "TIME");

  expectDocumented("scan", await remote.scan(["."], { dialect: "postgres" }));
  for (const [name, ...args] of [
    ["impact", "a.y", { change: "drop", kind: ["table", "view"], depth: 3, confirmedOnly: false }],
    ["upstream", "q.v"],
    ["show", "q.v"],
    ["search", "mart b"],
    ["export"],
    ["exportEvents"],
    ["runs"],
    ["ingest", [{}]],
    ["contracts"],
    ["unused"],
    ["refusedEvents"],
    ["retire", { job: "load" }],
  ]) {
    const result = await remote[name](...args);
    expect(timeless(result), name).toEqual(timeless(await local[name](...args)));
    expectDocumented(name, result);
  }
  expectDocumented("documents", await get("/api/knockon/v1/documents"));
  expectDocumented(
    "sql",
    await (await post(`${url}/api/knockon/v1/sql`, { text: "select a from t" })).json(),
  );
  const signOff = {
    digest: "d".repeat(20),
    owner: "finance",
    by: "a",
    at: new Date().toJSON(),
    reason: "r",
    via: "command",
  };
  expectDocumented("signOff", await (await post(`${url}/api/knockon/v1/sign-off`, signOff)).json());
  expect(await get(`/api/knockon/v1/sign-offs?digest=${signOff.digest}`)).toEqual([signOff]);
  expectDocumented("signOffs", await get(`/api/knockon/v1/sign-offs?digest=${signOff.digest}`));
  const plan = await remote.plan("a.x", { change: "drop", title: "t" });
  expectDocumented("plan", plan);
  expect(await remote.savedPlan(plan.id)).toEqual(plan);
  for (const name of ["plans", "savedPlan", "verify", "defects"])
    expectDocumented(name, await remote[name]());
  const predicted = { ...(await remote.impact("a.x")), changes: plan.changes, base: { name: "main" } };
  expectDocumented("planPrediction", await remote.planCheck(predicted));
  for (const query of [
    "overview",
    "describe?asset=a.x",
    "lineage?asset=a.x",
    "edges?asset=mart.b&from=raw.a",
    "code?asset=mart.b",
    "series?asset=q",
  ])
    expectDocumented(query.split("?")[0], await get(`/api/knockon/v1/${query}`));
  const around = { endings: ["a"], own: [] };
  expectDocumented("surroundings", await (await post(`${url}/api/knockon/v1/surroundings`, around)).json());
  const record = { digest: "d", breaking: [] };
  expectDocumented("recordCheck", await (await post(`${url}/api/knockon/v1/checks`, record)).json());
  await remote.ingest(runEvent("vague", ["d.s.left"], ["d.s.right"], { run: 76 }));
  const reference = "DSR-1";
  await remote.ingest(
    runEvent("crm", ["d.s.u"], [copying("d.s.crm", { email: "d.s.u.email" })], { run: 77 }),
  );
  for (const [name, ...args] of [
    ["label", "crm.email", { decision: "exception", by: "a", reason: "r" }],
    ["privacy"],
    ["openErasure", "crm.email", { reference }],
    ["recordErasure", reference, { item: "crm", outcome: "erased", evidence: "e", by: "a" }],
    ["erasure", reference],
    ["erasures"],
    ["whoami"],
    ["createToken", "ci", { role: "viewer", namespaces: ["a"] }],
    ["tokens"],
    ["revokeToken", "ci"],
    ["audit"],
    ["exportProv"],
    ["health"],
    ["glossary"],
    ["review", "d.s.left", "d.s.right", { decision: "confirm", owner: "finance" }],
    ["reviews"],
    ["why", "crm.email"],
    ["reruns", { run: runId(77) }],
    ["openIncident", "d.s.u", { notify: "all", ticket: "OPS-1" }],
    ["addMissedConsumer", "INC-1", "board", { owner: "finance" }],
    ["acknowledgeIncident", "INC-1", { owner: "finance" }],
    ["resolveIncident", "INC-1"],
    ["incident", "INC-1"],
    ["incidents"],
    ["deliverNotifications"],
  ])
    expectDocumented(name, await remote[name](...args));
  expect(checked.sort()).toEqual(Object.keys(OPERATIONS).sort());
  await expect(remote.impact("mart.c")).rejects.toMatchObject({
    name: "KnockonError",
    code: "unknown-asset",
  });
});

test.each([
  ["/impact", undefined, 400, /No asset/],
  ["/impact?asset=a&depth=deep", undefined, 400, /depth/],
  ["/impact?asset=a&__proto__=1", undefined, 400, /Unknown option/],
  ["/impact?asset=a", undefined, 404, /Unknown asset/],
  ["/%zz", undefined, 400, /url/i],
  ["/nothing", undefined, 404, /no route/],
  ["/sql", { text: 1 }, 400, /body\/text must be string/],
  ["/sql", { text: "select 1", dialect: "klingon" }, 400, /dialect/],
  ["/retire", [], 400, /JSON object/],
  ["/scan", { paths: ["."] }, 400, /required property/],
])("%s %j gets the one error shape", async (path, body, status, message) => {
  const url = `${(await serving()).url}/api/knockon/v1${path}`;
  const response = await (body ? post(url, body) : fetch(url));
  const error = {
    code: expect.any(String),
    message: expect.stringMatching(message),
    fix: expect.any(String),
  };
  expect([response.status, await response.json()]).toEqual([status, { error }]);
});

test("a path in an upload is only a name", async () => {
  const { url, get } = await serving();
  const { folder } = await scanned(FILES);
  const document = {
    path: join(folder, "a.sql"),
    format: "sql:postgres",
    fingerprint: "1",
    observations: [],
  };
  const upload = { documents: [document], eventFiles: [], scopes: [folder], notices: [], passedOver: 0 };
  expect((await post(`${url}/api/knockon/v1/scan`, upload)).status).toBe(200);
  expect((await get("/api/knockon/v1/export")).datasets).toEqual([]);
});
