import type { Direction } from "../graph/crossings.js";
import { hasSuffix, lastPart } from "../graph/names.js";
import type { GraphReader } from "../graph/reader.js";
import type { DatasetId, DatasetRecord, DerivationId } from "../model/graph.js";
import { append, compareText, uniqueBy } from "../model/knowledge/collections.js";
import type { Gap } from "../model/lineage.js";
import type { Stewards } from "./stewardship.js";

export interface Walked {
  readonly direction: Direction;
  readonly datasets: readonly DatasetId[];
  readonly derivations: Iterable<DerivationId>;
  /** Gaps that the walk met outside the graph. */
  readonly met?: readonly Gap[];
}

/** Past this many names, one pass over all datasets is cheaper than a look-up for each. */
const MOST_LOOKUPS = 300;

/** What could make an answer incomplete. */
export async function blindSpots(reader: GraphReader, stewards: Stewards, walked: Walked): Promise<Gap[]> {
  const derivations = [...walked.derivations];
  await reader.derivations.load(derivations);
  const datasets = [...new Set(walked.datasets)].map((id) => reader.dataset(id));
  const names = new Set(datasets.map((dataset) => dataset.name));
  const loose = await reader.graph.looseGaps();
  return sortedGaps([
    ...derivations.flatMap((id) => reader.derivation(id).gaps),
    ...(walked.met ?? []),
    ...loose.filter((gap) => gap.unbounded || (gap.dataset !== undefined && names.has(gap.dataset))),
    ...(await splitIdentities(reader, stewards, datasets, walked.direction)),
  ]);
}

/** Once each, by place. */
export function sortedGaps(gaps: readonly Gap[]): Gap[] {
  return uniqueBy(gaps, ({ code, message, at }) => JSON.stringify([code, message, at])).sort(
    (a, b) =>
      compareText(a.at?.file ?? "", b.at?.file ?? "") ||
      (a.at?.line ?? 0) - (b.at?.line ?? 0) ||
      (a.at?.column ?? 0) - (b.at?.column ?? 0) ||
      compareText(a.message, b.message),
  );
}

/** Where one table seems to go by two names, the walk stops at one and the lineage goes on from the other. */
async function splitIdentities(
  reader: GraphReader,
  stewards: Stewards,
  reached: readonly DatasetRecord[],
  direction: Direction,
): Promise<Gap[]> {
  const tables = reached.filter((dataset) => dataset.kind !== "test" && dataset.kind !== "query");
  const reachedIds = new Set(reached.map((dataset) => dataset.id));
  const namesakes = await byLastPart(reader, tables);
  const pairs = tables.flatMap((table) =>
    (namesakes.get(lastPart(table.name).toLowerCase()) ?? [])
      .filter((other) => !reachedIds.has(other.id) && mayBeOne(stewards, table, other))
      .map((twin) => ({ table, twin })),
  );
  const onward = direction === "downstream" ? reader.readers : reader.writers;
  await onward.load(pairs.map(({ twin }) => twin.id));
  return pairs
    .filter(({ twin }) => onward.of(twin.id).length > 0)
    .map(({ table, twin }) => ({
      code: "split-identity",
      message:
        `${table.name} in ${table.namespace} may be the same table as ${twin.name} in ${twin.namespace}, ` +
        `whose ${direction === "downstream" ? "consumers" : "sources"} are not in this answer.`,
      fix: `If so, add to knockon.yml and scan again: aliases: [[${aliasEntry(table)}, ${aliasEntry(twin)}]]`,
      dataset: table.name,
    }));
}

function aliasEntry({ namespace, name }: DatasetRecord): string {
  return `{ namespace: ${JSON.stringify(namespace)}, name: ${JSON.stringify(name)} }`;
}

function mayBeOne(stewards: Stewards, a: DatasetRecord, b: DatasetRecord): boolean {
  if (b.kind === "test" || b.kind === "query") return false;
  // A BI tool reads production, where the schema often has another name than in the scanned code.
  const isStray = (a.borrowed === true) !== (b.borrowed === true);
  const namesFit = hasSuffix(a.name, b.name) || hasSuffix(b.name, a.name);
  if (!isStray && (a.namespace === b.namespace || !namesFit)) return false;
  const [first, second] = [a, b].map((dataset) => stewards.apply(dataset).environment);
  return first === undefined || second === undefined || first === second;
}

async function byLastPart(
  { graph }: GraphReader,
  datasets: readonly DatasetRecord[],
): Promise<Map<string, DatasetRecord[]>> {
  const parts = new Set(datasets.map((dataset) => lastPart(dataset.name).toLowerCase()));
  const groups = new Map<string, DatasetRecord[]>();
  if (parts.size > MOST_LOOKUPS) {
    for (const dataset of await graph.allDatasets())
      append(groups, lastPart(dataset.name).toLowerCase(), dataset);
  } else for (const part of parts) groups.set(part, await graph.datasetsEndingIn(part));
  return groups;
}
