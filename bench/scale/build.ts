// Fills a store with an estate, through the same scans and intake that users' files and events take.
import { copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ingest } from "../../src/app/ingest.js";
import { scanDiscovered } from "../../src/app/scan.js";
import { uuidOf } from "../../src/model/knowledge/digest.js";
import type { Edge, Read, Ref } from "../../src/model/lineage.js";
import type { Observation } from "../../src/model/observation.js";
import { openStore } from "../../src/store/open.js";
import type { Store } from "../../src/store/store.js";
import { inScratchFolder } from "../measure.js";
import { DAY, DOMAIN_SIZE, FIRST_RUN, isPersonal, NAMESPACE, ROWS, type Table, wiresOf } from "./estate.js";
import { scanLog } from "./log.js";

const RUNS_PER_DATASET = 10;

export interface Built {
  readonly file: string;
  readonly size: number;
}

/** The store of this estate in `folder`. If it is not there it is built, on a copy of a smaller one. */
export async function storeOf(tables: readonly Table[], folder: string, smaller?: Built): Promise<Built> {
  const file = join(folder, `estate-${tables.length}.db`);
  if (existsSync(file)) return { file, size: tables.length };
  const draft = `${file}.draft`;
  for (const suffix of ["", "-wal", "-shm"]) rmSync(draft + suffix, { force: true });
  if (smaller) copyFileSync(smaller.file, draft);
  const store = await openStore(draft, { create: true });
  for (let start = smaller?.size ?? 0; start < tables.length; start += DOMAIN_SIZE) {
    const domain = tables.slice(start, start + DOMAIN_SIZE);
    await scanTables(store, tables, domain);
    const days = Array.from({ length: RUNS_PER_DATASET }, (_, day) => day);
    await ingest(
      store,
      domain.flatMap(({ index }) => days.map((day) => runOf(tables, index, day))),
    );
    await inScratchFolder((scratch) => scanLog(store, domain, scratch));
  }
  await store.close();
  renameSync(draft, file);
  return { file, size: tables.length };
}

export async function scanTables(
  store: Store,
  all: readonly Table[],
  tables: readonly Table[],
): Promise<void> {
  const documents = tables.map((table) => ({
    path: fileOf(table),
    format: "estate",
    fingerprint: "1",
    read: async () => observationsOf(all, table),
  }));
  await scanDiscovered(store, { documents, eventFiles: [], scopes: [], notices: [], passedOver: 0 });
}

/** An orchestrator's report of one day's run of the job that makes a table. */
export function runOf(tables: readonly Table[], index: number, day: number): object {
  const named = (each: number): object => ({ namespace: NAMESPACE, name: tables[each]?.name });
  const { name, inputs = [], feedback } = tables[index] ?? {};
  return {
    producer: "https://example.com/estate",
    schemaURL: "https://openlineage.io/spec/2-0-2/OpenLineage.json",
    eventType: (index + day) % 97 === 0 ? "FAIL" : "COMPLETE",
    eventTime: new Date(FIRST_RUN + day * DAY + index * 100).toISOString(),
    run: { runId: uuidOf(`${index} ${day}`) },
    job: { namespace: "estate", name },
    inputs: [...inputs, ...(feedback === undefined ? [] : [feedback])].map(named),
    outputs: [named(index)],
  };
}

function fileOf({ name }: Table): string {
  return `./models/${name.split(".").slice(1).join("/")}.sql`;
}

function observationsOf(tables: readonly Table[], table: Table): Observation[] {
  const { name, kind, tier, domain, columns } = table;
  const dataset = { namespace: NAMESPACE, name };
  const file = fileOf(table);
  const refOf = (index: number, column: number): Ref => ({
    namespace: NAMESPACE,
    dataset: tables[index]?.name ?? "",
    column: tables[index]?.columns[column] ?? null,
  });
  const reads = new Map<number, Read>();
  const edges = wiresOf(tables, table).map(({ input, from, to, subtype }): Edge => {
    const source = refOf(input, from);
    const at = { file, line: 2 + (to === ROWS ? columns.length : to), column: 3 };
    if (from !== ROWS) reads.set(input * 256 + from, { ...source, at, certainty: "exact" });
    return {
      ...{ from: source, to: refOf(table.index, to), subtype, certainty: "exact", at },
      type: subtype === "IDENTITY" || subtype === "TRANSFORMATION" ? "DIRECT" : "INDIRECT",
      expression:
        to === ROWS ? "a.id = b.id" : `coalesce(a.${columns[to]}, b.${columns[to]}, ${table.index})`,
    };
  });
  const schema = {
    columns: columns.map((column) => ({
      name: column,
      type: "numeric",
      tags: isPersonal(table, column) ? ["pii"] : undefined,
    })),
  };
  const profile: Observation = { type: "dataset", dataset, kind, tier, owners: [`team-${domain}`], schema };
  if (edges.length === 0) return [profile];
  const stated = [
    {
      output: dataset,
      mode: "overwrite",
      edges,
      reads: [...reads.values()],
      alignments: [],
      gaps: [],
    } as const,
  ];
  return [profile, { type: "job", job: { namespace: "estate", name }, origin: "code", stated }];
}
