import { describe, expect, test } from "vitest";
import { discover } from "../../src/sources/discover.js";
import { DocumentReader } from "../../src/sources/unreadable.js";
import { checkEdits, outline } from "../gate/support.js";
import { scanned, scratchFolder, writeInto } from "../support/workspace.js";

const POSTGRES = { dialect: "postgres" };
const VIEW = "create view v as select pgp_sym_encrypt(card, 'first-key') as card, id from t";

async function readDocuments(files: Record<string, string>, cwd = scratchFolder()) {
  writeInto(cwd, files);
  const discovery = await discover(["."], { cwd, ...POSTGRES });
  const reader = new DocumentReader(discovery);
  return Promise.all(discovery.documents.map((document) => reader.read(document)));
}

describe("a scan", () => {
  test("keeps the code and its places, less the secret", async () => {
    const { knockon } = await scanned({ "v.sql": VIEW });
    expect((await knockon.export()).edges.map(({ expression }) => expression)).toContain(
      "pgp_sym_encrypt(card, '*********')",
    );
    const [{ observations }] = await readDocuments({ "v.sql": VIEW });
    expect(observations[0].sql.text).toBe(VIEW.replace("first-key", "*********"));
  });

  test("keeps no hash that would confirm a guess at a secret", async () => {
    const folder = scratchFolder();
    const [first] = await readDocuments({ "v.sql": VIEW }, folder);
    const [second] = await readDocuments({ "v.sql": VIEW.replace("first", "other") }, folder);
    expect(second.fingerprint).toBe(first.fingerprint);
    expect(second.observations).toEqual(first.observations);
  });

  test("sees an edit of a template's variable that is named like a secret", async () => {
    const script = (table: string) => ({
      "v.sql": `\\set pass ${table}\ncreate view v as select a from :pass;`,
    });
    const folder = scratchFolder();
    const [first] = await readDocuments(script("aa"), folder);
    const [second] = await readDocuments(script("bb"), folder);
    expect(second.fingerprint).not.toBe(first.fingerprint);
  });

  test("does not take Jinja in a dump's rows for a template", async () => {
    const [{ observations }] = await readDocuments({
      "dump.sql": "COPY mail FROM stdin;\nDear {{ name }}{% if %}\n\\.\n",
    });
    expect(observations.map(({ type }) => type)).toEqual(["job"]);
  });

  test.each([
    ["many statements", "", "insert into t values (1, 'some text');\n", ""],
    ["one statement", "insert into t values (0, '')", ",\n(1, 'some text')", ";\n"],
    ["COPY", "copy t from stdin;\n", "1\tsome text\n", "\\.\n"],
  ])("keeps little more than the lines of a dump with %s", async (_, head, row, tail) => {
    const [{ observations }] = await readDocuments({
      "dump.sql": `${head}${row.repeat(20_000)}${tail}${VIEW}`,
    });
    const { text } = observations[0].sql;
    expect(text.replaceAll("\n", "").length).toBeLessThan(200);
    expect(text.split("\n").length).toBeGreaterThan(20_000);
  });
});

describe("a check", () => {
  const FILES = {
    "t.sql": "create table t (id int, card text); create table rates (code text, rate numeric);",
    "v.sql": VIEW,
    "rates.sql": "insert into rates values ('EUR', 1.25), ('GBP', 1.50);",
    "user.sql": "create user etl password 'first-pw';",
  };
  const LONG = `insert into rates values\n${`('${"long ".repeat(200)}', 1.25),\n`.repeat(1000)}('GBP', 1.50);`;
  const COPY = "copy rates from stdin;\nEUR\t1.25\nGBP\t1.50\n\\.\n";

  test.each([
    ["a key of the same length", FILES, { "v.sql": ["first", "other"] }, ["values v.card"]],
    ["a password", FILES, { "user.sql": ["first", "other"] }, []],
    ["the layout around a key", FILES, { "v.sql": [", ", ",\n  "] }, []],
    ["a number in a later row", FILES, { "rates.sql": ["1.50", "1.75"] }, ["values rates.rate"]],
    ["a text in a later row", FILES, { "rates.sql": ["GBP", "USD"] }, ["values rates.code"]],
    [
      "the last row of a long dump",
      { ...FILES, "rates.sql": LONG },
      { "rates.sql": ["GBP", "USD"] },
      ["values rates.code", "values rates.rate"],
    ],
    [
      "a row of a COPY",
      { ...FILES, "rates.sql": COPY },
      { "rates.sql": ["GBP", "USD"] },
      ["unreadable rates"],
    ],
    [
      "the order of a COPY's rows",
      { ...FILES, "rates.sql": COPY },
      { "rates.sql": ["EUR\t1.25\nGBP\t1.50", "GBP\t1.50\nEUR\t1.25"] },
      [],
    ],
  ])("of %s", async (_, files, edits, changes) => {
    const check = await checkEdits(files, edits, POSTGRES);
    expect(outline(check).changes).toEqual(changes);
    expect(JSON.stringify(check)).not.toMatch(/first-|other-|GBP|USD|1\.75/);
  });

  test("of dbt's variables, macros, hooks and fixtures shows each edit and no secret", async () => {
    const project = (secret: string) => ({
      "dbt_project.yml": `name: shop\nvars: { key: ${secret} }`,
      "macros/hide.sql": `{% macro hide(c) %}md5({{ c }} || '${secret}'){% endmacro %}`,
      "models/a.sql": `{{ config(sql_header="set app.secret = '${secret}';", post_hook="{{ login('etl', '${secret}') }}") }}
        select pgp_sym_encrypt(e, '{{ var("key") }}') as e, {{ hide('n') }} as n from raw.t`,
      "models/a.yml": `unit_tests: [{ name: u, model: a, given: [], expect: { rows: [{ e: ${secret} }] } }]`,
    });
    const check = await checkEdits(project("first1"), project("other2"), POSTGRES);
    expect(outline(check).changes).toEqual(expect.arrayContaining(["rows a", "values a.e", "values a.n"]));
    expect(JSON.stringify(check)).not.toMatch(/first1|other2/);
  });

  test("binds a sign-off to the new key, and is the same each time", async () => {
    const digests = [];
    for (const key of ["other", "other", "third"])
      digests.push((await checkEdits(FILES, { "v.sql": ["first", key] }, POSTGRES)).digest);
    expect(digests[1]).toBe(digests[0]);
    expect(digests[2]).not.toBe(digests[0]);
    expect(digests[2]).toMatch(/^[0-9a-f]{20}$/);
  });
});
