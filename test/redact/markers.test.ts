/**
 * Plants a marker wherever a secret or a row can stand, in every format, dialect and way in, and then looks for it in
 * everything that knockon keeps, sends or shows.
 */
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { openProject } from "../../src/app/project.js";
import { buildProgram } from "../../src/cli/program.js";
import { createEmitter, open } from "../../src/index.js";
import { ROLES } from "../../src/model/access.js";
import { DIALECT_NAMES } from "../../src/model/platform.js";
import { storeMessages } from "../../src/server/kafka/messages.js";
import { startServer } from "../../src/server/server.js";
import { FORMATS } from "../../src/sources/formats.js";
import { bearer } from "../access/estate.js";
import { receiver } from "../cause/support.js";
import { onBothStores } from "../store/support.js";
import { post } from "../support/command.js";
import { runId, scratchFolder, writeInto } from "../support/workspace.js";
import { brokenEvents, markedEvents, WAREHOUSE } from "./marked-events.js";
import { MARKED_DIALECTS, MARKED_FILES, MARKED_FORMATS } from "./marked-sources.js";
import { findInStore, findMarkers, plant } from "./marker.js";

test("every format and every dialect has markers", () => {
  const marked = Object.entries(MARKED_FORMATS).filter(
    ([, files]) => findMarkers("", JSON.stringify(files))[0],
  );
  expect(marked.map(([title]) => title).sort(), "a new format needs files in marked-sources.ts").toEqual(
    FORMATS.map(({ title }) => title).sort(),
  );
  expect(MARKED_DIALECTS.toSorted(), "a new dialect needs rows in sql-positions.ts").toEqual(
    DIALECT_NAMES.toSorted(),
  );
});

/** Gathers all that the process writes to its output and its log, and all that it sends in requests. */
function watchProcess() {
  const written: string[] = [];
  for (const stream of [process.stdout, process.stderr]) {
    const spy = vi.spyOn(stream, "write").mockImplementation((chunk, done) => {
      written.push(String(chunk));
      if (typeof done === "function") done();
      return true;
    });
    onTestFinished(() => spy.mockRestore());
  }
  const requests = vi.spyOn(globalThis, "fetch");
  onTestFinished(() => requests.mockRestore());
  return {
    takeOutput: () => written.splice(0).join(""),
    takeRequests: () => requests.mock.calls.splice(0).map(([url, init]) => `${url} ${init?.body}`),
  };
}

/** Values for the routes' parameters. Every row of the store is searched anyway, so a few subjects are enough. */
async function questionsAbout(server: string, token: string) {
  const get = async (path) =>
    (await fetch(`${server}/api/v1/namespaces/${path}`, { headers: bearer(token) })).json();
  const dataset = await get(`${encodeURIComponent(WAREHOUSE)}/datasets/mart.loaded/versions`);
  const job = await get("scheduler/jobs/load/versions");
  const about = (name: string) => ({
    ...{ namespace: WAREHOUSE, name, asset: `${WAREHOUSE}::${name}`, from: ORDERS },
    nodeId: `dataset:${WAREHOUSE}:${name}`,
  });
  return [
    about("mart.secure"),
    { ...about("mart.loaded"), id: dataset.versions[0].version },
    { namespace: "scheduler", name: "load", id: job.versions[0].version },
    { name: WAREHOUSE, id: runId(100), run: runId(100), runId: runId(100) },
    { id: "INC-1" },
  ];
}

const ORDERS = `${WAREHOUSE}::raw.orders`;
/** openapi.json leaves out the routes that only Marquez's clients use. */
const MARQUEZ_PARAMETERS = ["nodeId", "runId", "q", "limit"];
const COMMANDS = [
  ...["json", "csv", "mermaid", "dot", "openlineage", "prov"].map((format) => `export --format ${format}`),
  "check --base ../base --format markdown",
  ...[`impact ${ORDERS} --format markdown`, "privacy --full", "why mart.flaky", "health --full", "refused"],
];

onBothStores((newLocation) => {
  test("no marker is stored, sent or shown", async () => {
    const db = await newLocation();
    const { takeOutput, takeRequests } = watchProcess();
    const leaks: string[] = [];
    const search = (where: string, value: unknown) =>
      leaks.push(...findMarkers(where, JSON.stringify(value)));

    const hook = await receiver();
    const config = JSON.parse(MARKED_FILES["knockon.yml"]);
    config.notifications = { webhooks: { chat: { format: "slack", url: hook.url } } };
    const folder = scratchFolder();
    const cwd = join(folder, "shop");
    // The hundreds of files in every dialect come last, so that each route does not have to list them.
    const isEarly = (path: string) => !path.startsWith("dialects/");
    writeInto(cwd, {
      ...Object.fromEntries(Object.entries(MARKED_FILES).filter(([path]) => isEarly(path))),
      "knockon.yml": JSON.stringify({
        ...config,
        sources: config.sources.filter(({ path }) => isEarly(path)),
      }),
    });
    const direct = await open({ cwd, db });
    onTestFinished(() => direct.close());
    const tokens = await Promise.all(
      ROLES.map(async (role) => (await direct.createToken(role, { role })).secret),
    );
    const admin = tokens[ROLES.indexOf("admin")];
    const server = await startServer({ cwd, db, host: "127.0.0.1", port: 0, logLevel: "trace", auth: true });
    onTestFinished(() => server.close());

    // What knockon itself sends must be clean already.
    const remote = await open({ cwd, server: server.url, token: admin });
    search("a scan's result", [await remote.scan(), await direct.scan()]);
    search("the library's result", await remote.ingest(markedEvents(200, "the library, to a server")));
    const emitter = createEmitter({ url: server.url, apiKey: admin, onUndelivered() {} });
    for (const event of markedEvents(300, "the emitter")) emitter.emit(event);
    expect((await emitter.flush()).delivered).toBeGreaterThan(15);
    // Only the store can know that an unmarked FAIL belongs to a run with prompts.
    search(
      "a request",
      takeRequests()
        .join()
        .replace(/refused zqsecret/g, ""),
    );

    search("the library's result", await direct.ingest(markedEvents(400, "the library").reverse()));
    const send = async (body) => (await post(`${server.url}/api/v1/lineage`, body, bearer(admin))).text();
    for (const event of markedEvents(500, "HTTP")) search("a reply", await send(JSON.stringify(event)));
    // The sender of text that is not JSON is shown where it went wrong.
    for (const text of brokenEvents("HTTP")) await send(text);
    const batch = await post(
      `${server.url}/api/v1/lineage/batch`,
      markedEvents(600, "a batch"),
      bearer(admin),
    );
    search("a reply", await batch.text());
    const project = await openProject({ db });
    const texts = [
      ...markedEvents(700, "Kafka").map((event) => JSON.stringify(event)),
      ...brokenEvents("Kafka"),
    ];
    const messages = texts.map((text, offset) => ({
      topic: "t",
      partition: 0,
      offset,
      value: Buffer.from(text),
    }));
    await storeMessages(project, messages).finally(() => project.store.close());
    if (db.includes("://"))
      search("a live scan", await direct.scan(await markedDatabase(await newLocation())));

    const plan = await direct.plan(ORDERS);
    await direct.openErasure(`${ORDERS}.email`, { reference: "R1" });
    for (const each of [ORDERS, "mart.flaky"]) await direct.openIncident(each);
    expect(hook.requests.length).toBeGreaterThan(0);
    search("a webhook", hook.requests);

    const common = { plan: plan.id, reference: "R1", digest: "a".repeat(20), text: "a", q: "%" };
    const questions = (await questionsAbout(server.url, admin)).map((each) => ({ ...common, ...each }));
    const { paths } = await (await fetch(`${server.url}/openapi.json`)).json();
    const unanswered = [];
    // What a role may see does not depend on the database.
    const otherCallers = db.includes("://") ? [] : [undefined, ...tokens.filter((token) => token !== admin)];
    for (const [method, pattern] of [...server.routes.keys()].map((route) => route.split(" "))) {
      if (method !== "GET") continue;
      const names =
        paths[pattern.replace(/:(\w+)/g, "{$1}")]?.get?.parameters?.map(({ name }) => name) ??
        MARQUEZ_PARAMETERS;
      const urls = new Set(questions.flatMap((question) => urlFor(pattern, names, question)));
      const ask = async (url: string, token?: string) => {
        const reply = await fetch(server.url + url, { headers: bearer(token) });
        search(`GET ${pattern}`, await reply.text());
        return reply.ok;
      };
      const answered = [];
      for (const url of urls) if (await ask(url, admin)) answered.push(url);
      if (answered.length === 0) unanswered.push(pattern);
      else for (const token of otherCallers) await ask(answered[0], token);
    }
    search("the server's log", takeOutput());

    // The comment of a pull request that changes a secret, and drops a column.
    cpSync(cwd, join(folder, "base"), { recursive: true });
    const edited = "create table mart.secure as select pgp_sym_encrypt(email, '§') as email from raw.orders";
    writeInto(cwd, { "warehouse/secure.sql": plant(edited, "an edit") });
    const here = vi.spyOn(process, "cwd").mockReturnValue(cwd);
    onTestFinished(() => here.mockRestore());
    for (const command of db.includes("://") ? [] : [...COMMANDS, "backup ../backup.db"]) {
      await buildProgram().parseAsync([...command.split(" "), "--db", db], { from: "user" });
      const output = takeOutput();
      expect(output.length, command).toBeGreaterThan(20);
      search(command, output);
      if (command.startsWith("backup")) search("a backup", readFileSync(join(folder, "backup.db"), "latin1"));
    }
    process.exitCode = 0;

    // These are cleaned before they are sent, and the requests are searched, so no store is ever given a marker.
    if (!db.includes("://")) {
      writeInto(cwd, MARKED_FILES);
      takeRequests();
      const uploaded = await remote.scan("dialects");
      expect(uploaded.documents.added).toBeGreaterThan(150);
      search("a scan of every dialect", [uploaded, takeRequests()]);
    }
    search("the exported events", [takeOutput(), await direct.exportEvents()]);

    expect([...new Set([...(await findInStore(db)), ...leaks])]).toEqual([]);
    expect(unanswered).toEqual([]);
  }, 300_000);
});

/** Nothing, if the question does not fill the route's path. */
function urlFor(pattern: string, parameters: readonly string[], question: object): string[] {
  const inPath = Array.from(pattern.matchAll(/:(\w+)/g), ([, name]) => name);
  if (inPath.some((name) => question[name] === undefined)) return [];
  const given = { ...question, ...(inPath.length === 0 && { namespace: undefined }), limit: 1000 };
  const query = parameters.filter((name) => !inPath.includes(name) && given[name] !== undefined);
  const path = pattern.replace(/:(\w+)/g, (_, name) => encodeURIComponent(question[name]));
  return [`${path}?${new URLSearchParams(query.map((name) => [name, given[name]]))}`];
}

/** A PostgreSQL database to scan, and its address with a password in it. */
async function markedDatabase(url: string): Promise<string> {
  const client = new pg.Client(url);
  await client.connect();
  const sql = `create table people (email text default '§'); insert into people values ('§');
    comment on table people is 'From postgres://etl:§@db';
    create view pseudonyms as select md5(email || '§') as id from people;
    create procedure connect() language plpgsql as $$ begin perform dblink_connect('password=§'); end $$`;
  await client.query(plant(sql, "a live database")).finally(() => client.end());
  return plant(`${url.replace("@", ":§@")}?sslpassword=§`, "a database's address");
}
