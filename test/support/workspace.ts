import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { open } from "../../src/index.js";

export function writeInto(folder: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** A folder with these files, removed when the test ends. */
export function scratchFolder(files: Record<string, string | Buffer> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "knockon-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeInto(folder, files);
  return folder;
}

/** The library, on a store that holds these files. */
export async function scanned(files: Record<string, string>, dialect = "postgres") {
  const folder = scratchFolder(files);
  const knockon = await open({ cwd: folder, db: ".knockon/lineage.db" });
  onTestFinished(() => knockon.close());
  if (Object.keys(files).length > 0) await knockon.scan(["."], { dialect });
  return { knockon, folder };
}

export const WAREHOUSE = "postgres://warehouse:5432";

/** A run event. A dataset is its name, or an object with `name` and facets. */
export function runEvent(
  job: string,
  inputs,
  outputs,
  { run = 1, type = "COMPLETE", time = "2024-05-01T06:00:00Z", facets = {} } = {},
) {
  const dataset = (given) => ({
    namespace: WAREHOUSE,
    ...(typeof given === "string" ? { name: given } : given),
  });
  return {
    eventType: type,
    eventTime: time,
    producer: "https://example.com/producer",
    schemaURL: "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
    run: { runId: runId(run), facets },
    job: { namespace: "scheduler", name: job },
    inputs: inputs.map(dataset),
    outputs: outputs.map(dataset),
  };
}

export function runId(run: number) {
  return `00000000-0000-4000-8000-${String(run).padStart(12, "0")}`;
}

/** An output whose columns are copies: `{ total: "shop.raw.orders.amount" }`. */
export function copying(name: string, sources: Record<string, string>) {
  const inputField = (source) => ({
    namespace: WAREHOUSE,
    name: source.slice(0, source.lastIndexOf(".")),
    field: source.split(".").at(-1),
    transformations: [{ type: "DIRECT", subtype: "IDENTITY" }],
  });
  const fields = Object.entries(sources).map(([column, source]) => [
    column,
    { inputFields: [inputField(source)] },
  ]);
  const schema = { fields: Object.keys(sources).map((column) => ({ name: column, type: "int" })) };
  return { name, facets: { schema, columnLineage: { fields: Object.fromEntries(fields) } } };
}
