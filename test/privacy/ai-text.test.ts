import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { holdsPrompts } from "../../src/redact/prompts.js";
import { jsonValues } from "../../src/sources/files/json-values.js";
import { corpusPath, corpusText, hasCorpus } from "../support/corpus.js";
import { copying, runEvent, scanned } from "../support/workspace.js";

const TEXT = "zq7secret is what the customer typed";
const HASH = `sha256:${createHash("sha256").update(TEXT).digest("hex")}`;
const typed = (name, datasetType, facets = {}) => ({
  name,
  facets: { datasetType: { datasetType }, ...facets },
});
const withRunFacets = (facets) => runEvent("answer", ["a"], ["b"], { facets });
const withJobFacets = (facets) => ({
  ...runEvent("answer", ["a"], [typed("p", "PROMPT")]),
  job: { namespace: "n", name: "j", facets },
});

/** Every byte of the store, with its write-ahead log. */
function storedBytes(folder: string) {
  const store = join(folder, ".knockon");
  return readdirSync(store)
    .map((file) => readFileSync(join(store, file), "latin1"))
    .join();
}

const EVENTS = {
  "a prompt's own facet": runEvent("j", [typed("p", "PROMPT", { ours: { body: TEXT } })], ["b"]),
  "its documentation": runEvent(
    "j",
    [typed("p", "prompt_template", { documentation: { description: TEXT } })],
    ["b"],
  ),
  "a column's description": runEvent(
    "j",
    [],
    [typed("p", "PROMPT", { schema: { fields: [{ name: "a", description: TEXT }] } })],
  ),
  "an index's documents": runEvent(
    "j",
    [],
    [{ ...typed("i", "VECTOR_INDEX"), outputFacets: { added: { chunks: [TEXT] } } }],
  ),
  "an index known by its namespace": runEvent(
    "j",
    [{ namespace: "qdrant://search", name: "i", facets: { q: { text: TEXT } } }],
    [],
  ),
  "a tool call's arguments": runEvent(
    "j",
    [],
    [typed("t", "TOOL_CALL", { call: { arguments: { [TEXT]: 1 } } })],
  ),
  "text as a key": runEvent("j", [], [typed("t", "TOOL_CALL", { scores: { [TEXT]: 1 } })]),
  "a run facet, with no typed dataset": withRunFacets({ ours: { systemPrompt: TEXT } }),
  "OpenTelemetry's names": withRunFacets({ span: { "gen_ai.input.messages": TEXT } }),
  "chat messages": withRunFacets({ request: { messages: [{ role: "user", content: TEXT }] } }),
  "an error that quotes it": withRunFacets({ llm: { model: "m" }, errorMessage: { message: TEXT } }),
  "a literal in SQL": withJobFacets({ sql: { query: `select complete('${TEXT}') from a` } }),
  "source code": withJobFacets({ sourceCode: { sourceCode: TEXT } }),
  "a key outside any facet": { ...runEvent("j", [], []), prompt: TEXT },
};

test.each(Object.entries(EVENTS))("no raw text is stored from %s, accepted or refused", async (_, event) => {
  const { knockon, folder } = await scanned({
    "cut.jsonl": `${JSON.stringify(runEvent("x", [], [], { run: 9 }))}\n${JSON.stringify(event).slice(0, -1)}\n`,
  });
  const result = await knockon.ingest([event, { ...event, eventTime: TEXT }, event]);
  expect(result).toMatchObject({ accepted: 2, duplicates: 1 });
  expect((await knockon.refusedEvents()).total).toBe(2);
  expect(storedBytes(folder).match(/.{0,60}zq7secret/g)).toBeNull();
});

test("the same text in an ordinary event is stored, so the search above can find it", async () => {
  const { knockon, folder } = await scanned({});
  await knockon.ingest(withRunFacets({ ours: { note: TEXT, completionTime: "06:00" } }));
  expect(storedBytes(folder).includes(TEXT)).toBe(true);
});

test("hashes, classifications and lineage are kept, from a table to a tool call", async () => {
  const { knockon, folder } = await scanned({});
  const schema = { fields: [{ name: "prompt" }] };
  const step = (name, type, source, more = {}) =>
    typed(name, type, { ...copying(name, { prompt: `${source}.prompt` }).facets, ...more });
  const tickets = {
    name: "tickets",
    facets: { schema, tags: { tags: [{ key: "pii", value: "true", field: "prompt" }] } },
  };
  const chain = [
    ["f", "FEATURE_GROUP"],
    ["s", "TRAINING_SET"],
    ["m", "ML_MODEL"],
    ["o", "PREDICTIONS"],
    ["i", "INDEX"],
    ["p", "PROMPT"],
    ["t", "TOOL_CALL"],
  ];
  await knockon.ingest(
    chain.map(([name, type], at) => {
      const source = chain[at - 1]?.[0] ?? "tickets";
      const own = name === "p" ? { ours: { text: TEXT, classification: "restricted" } } : {};
      return runEvent(name, [at ? source : tickets], [step(name, type, source, own)], { run: at + 1 });
    }),
  );
  const { copies } = await knockon.privacy();
  expect(copies.map(({ kind, classifications }) => `${kind} ${classifications}`)).toEqual(
    ["feature", "training_set", "model", "prediction", "index", "prompt", "tool_call"].map(
      (kind) => `${kind} pii`,
    ),
  );
  expect(/\{"text":"sha256:\w{64}","classification":"restricted"\}/.test(storedBytes(folder))).toBe(true);
  expect(storedBytes(folder).includes(HASH)).toBe(false);
  expect((await knockon.runs({ job: "p" })).items[0].outputs[0].version).toMatch(/^sha256:/);
});

test.skipIf(!hasCorpus)("no public event of an ordinary pipeline is taken to hold prompts", () => {
  const files = readdirSync(corpusPath("openlineage/events"), { recursive: true }).filter((file) =>
    /\.(nd)?jsonl?(\.gz)?$/.test(file),
  );
  const events = files.flatMap((file) => [
    ...jsonValues(corpusText(`openlineage/events/${file}`), (value) => !!value.eventTime),
  ]);
  expect(events.length).toBeGreaterThan(50);
  expect(events.filter(({ value }) => value && holdsPrompts(value)).length).toBe(0);
});
