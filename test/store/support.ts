import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, onTestFinished } from "vitest";
import { scanDiscovered } from "../../src/app/scan.js";
import { openStore } from "../../src/store/open.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";

/** The suite tries the same few cases each time. PROPERTY_RUNS=1000 searches at random for new ones. */
export const SEARCH = process.env.PROPERTY_RUNS
  ? { numRuns: Number(process.env.PROPERTY_RUNS) }
  : { numRuns: 25, seed: 1 };

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "knockon-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function open(location = ":memory:") {
  const store = await openStore(location, { create: true });
  onTestFinished(() => store.close());
  return store;
}

/** Runs a suite on each database. `newLocation` gives the place for an empty store. */
export function onBothStores(suite) {
  describe("SQLite", () => suite(async () => join(scratchFolder(), "lineage.db")));
  describe.skipIf(!hasPostgres)("PostgreSQL", () => {
    let server = null;
    beforeAll(async () => {
      server = await startPostgres();
    });
    afterAll(() => server?.stop());
    suite(() => server.createDatabase());
  });
}

/** Scans documents given by path: SQL text, a list of observations, or null for one that is gone. */
export function scanTexts(store, files, { dialect = "postgres", ...context } = {}) {
  const observationsOf = (path, content) => {
    if (typeof content !== "string") return content;
    const { environment, ...settings } = context;
    const sql = { text: content, dialect, namespace: dialect, file: path, ...settings };
    return [{ type: "job", job: { namespace: "sql", name: path }, origin: "code", environment, sql }];
  };
  const documents = Object.entries(files)
    .filter(([, content]) => content !== null)
    .map(([path, content]) => ({
      path,
      format: "test",
      fingerprint: JSON.stringify([content, dialect, context]),
      read: async () => observationsOf(path, content),
    }));
  return scanDiscovered(store, {
    documents,
    eventFiles: [],
    scopes: Object.keys(files),
    notices: [],
    passedOver: 0,
  });
}

/** The whole graph in words. It also checks that links are the same whichever end they are asked from. */
export function picture(store, view = {}) {
  return store.read(view, async (graph) => {
    const records = graph.allDatasets();
    const ids = records.map(({ id }) => id);
    const names = new Map(
      records.map((each) => [each.id, each.name + (each.environment ? `@${each.environment}` : "")]),
    );
    const nodes = ids.flatMap((id) => graph.nodes(id)).map(({ id }) => id);
    const label = ({ dataset, column }) => names.get(dataset) + (column === null ? "" : `.${column}`);
    const line = ({ from, to, certainty }) =>
      `${label(from)} -> ${label(to)}${certainty === "exact" ? "" : " ?"}`;
    const full = (link) => `${line(link)} ${link.subtype} ${JSON.stringify([link.at, link.expression])}`;
    const links = nodes.flatMap((id) => graph.linksFrom(id));
    const edges = links.map(full).sort();
    const backwards = nodes
      .flatMap((id) => graph.linksInto(id))
      .map(full)
      .sort();
    if (edges.join() !== backwards.join())
      throw new Error(`Links differ by direction:\n${edges}\n${backwards}`);
    const derivations = ids.flatMap((id) => graph.writers(id));
    const sorted = (lines) => [...new Set(lines)].sort();
    const table = ({ dataset }) => ({ dataset, column: null });
    return {
      datasets: sorted(names.values()),
      records: records.map(({ id: _, ...record }) => record),
      columns: Object.fromEntries(
        records.map(({ id, columns, partial }) => [
          names.get(id),
          [...columns.map(({ name }) => name), ...(partial ? ["…"] : [])].join(" "),
        ]),
      ),
      edges,
      tables: sorted(links.map((link) => line({ ...link, from: table(link.from), to: table(link.to) }))),
      direct: sorted(links.filter(({ type }) => type === "DIRECT").map(line)),
      opaque: sorted(links.filter(({ subtype }) => subtype === "OPAQUE").map(line)),
      joins: sorted(links.filter(({ subtype, to }) => subtype === "JOIN" && to.column === null).map(line)),
      reads: sorted(nodes.flatMap((id) => graph.reads(id)).map(({ node }) => label(node))),
      jobs: sorted(
        derivations.map(({ job, output, origins }) => `${job.name} -> ${names.get(output)} (${origins})`),
      ),
      gaps: sorted(
        [...derivations.flatMap(({ gaps }) => gaps), ...graph.looseGaps()].map(({ code }) => code),
      ),
    };
  });
}

export function historyOf(store, name, ask, view = {}) {
  return store.read(view, async (graph, history) => {
    const [dataset] = graph.datasetsEndingIn(name);
    return ask(history, dataset.id);
  });
}
