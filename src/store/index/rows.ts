/** Writes down what a dataset's names and jobs resolve to, as a row of the graph index. */
import { endingsOf } from "../../graph/datasets.js";
import {
  type HistoryKeys,
  type IndexRow,
  type JobWiring,
  nameTerm,
  packColumn,
  readerTerm,
  type SourceWiring,
  type StoredJob,
  type StoredRecord,
  UNUSUAL_TERM,
  type Wiring,
} from "../../graph/index-row.js";
import { unique, uniqueBy } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import type { RecipeInput } from "../../model/knowledge/fact.js";
import { type Name, nameId, nameKey, stemOf } from "../../model/knowledge/names.js";
import { isInRanges } from "../../model/knowledge/wildcards.js";
import type { Gap, LogicHashes } from "../../model/lineage.js";
import type { Dataset, DatasetIndex } from "../read/datasets.js";
import { exists } from "../read/describe.js";
import { distinctGaps } from "../read/notes.js";
import { mentionsAs } from "../read/runs.js";
import { schemaVersionsOf } from "../read/schema-versions.js";
import { isShard } from "../read/shards.js";
import { iso, type Snapshot } from "../read/snapshot.js";
import { creationTime, statedUsage } from "../read/stated-usage.js";
import { type Derivation, inputsOf, type Writers } from "../read/writers.js";
import { documentId } from "../write/documents.js";

/** A row with what it is filed under. */
export interface ResolvedRow {
  readonly dataset: Dataset;
  readonly row: IndexRow;
  readonly wiring: Wiring;
  readonly terms: readonly string[];
}

export function stemsOf({ identity }: Dataset): string[] {
  return unique(identity.names.map(({ name }) => stemOf(name)));
}

export function termsOf(record: Parameters<typeof endingsOf>[0], { stems, jobs, unusual }: Wiring): string[] {
  const sources = jobs.flatMap((job) => job.sources.map(({ key }) => readerTerm(key)));
  return unique([
    ...[...stems, ...endingsOf(record)].map(nameTerm),
    ...sources,
    ...(unusual ? [UNUSUAL_TERM] : []),
  ]);
}

export function termsOfRow({ record, wiring }: IndexRow): string[] {
  return termsOf(JSON.parse(record), JSON.parse(wiring));
}

export async function resolveRows(
  snapshot: Snapshot,
  index: DatasetIndex,
  writers: Writers,
  datasets: readonly Dataset[],
): Promise<ResolvedRow[]> {
  await index.describe(datasets);
  const all = await writers.writing(datasets);
  await index.load(
    all.flatMap(({ recipe }) =>
      recipe.alignments.flatMap(({ sides }) => sides.flat().map(({ name }) => name)),
    ),
  );
  const wildcards = await index.shards.wildcardsOver(datasets);
  const schemaVersions = await schemaVersionsOf(snapshot, index, datasets);
  const resolved: ResolvedRow[] = [];
  for (const dataset of datasets) {
    const { identity, record: described, key } = dataset;
    if (!described) throw new Error("A dataset was indexed before it was described.");
    const fate = await writers.fateOf(dataset);
    const derivations = await writers.writing([dataset]);
    const jobs = derivations.map((derivation) => storedJob(snapshot, index, derivation, described.name));
    const record: StoredRecord = {
      ...described,
      columns: described.columns.map(packColumn),
      dropped: fate === "dropped" || undefined,
    };
    const meanings = [identity.names, identity.possibleNames].map((names) =>
      names.map((name) => nameKey(name) + JSON.stringify(index.meaningOf(name)?.gap ?? "")).sort(),
    );
    const ended = (await writers.endedInputs(dataset)).flatMap(stemsOf);
    const isListed = exists(identity) && fate !== "gone";
    const isNamePlain =
      identity.names.length === 1 && !identity.names.some((name) => index.meaningOf(name)?.gap);
    const wiring: Wiring = {
      stems: stemsOf(dataset),
      listed: isListed || undefined,
      unusual: !(isListed && isNamePlain) || undefined,
      jobs: derivations.map((derivation, at) => jobWiring(index, derivation, jobs[at]?.gaps !== undefined)),
      identity: digest([
        meanings,
        await writers.retiredAt(dataset),
        await writers.hasEnded(dataset),
        isShard(identity),
      ]).slice(0, 10),
      endedInputs: ended.length > 0 ? unique(ended).sort() : undefined,
      history: historyKeys(index, dataset, wildcards.get(dataset) ?? [], schemaVersions.get(dataset)),
    };
    const row = {
      key,
      record: JSON.stringify(record),
      wiring: JSON.stringify(wiring),
      jobs: JSON.stringify(jobs),
    };
    resolved.push({ dataset, row, wiring, terms: termsOf(record, wiring) });
  }
  return resolved;
}

function historyKeys(
  index: DatasetIndex,
  dataset: Dataset,
  wildcards: readonly Name[],
  schemaVersion?: number,
): HistoryKeys {
  const { identity, record } = dataset;
  const [first] = identity.names;
  const isOnlyName = identity.names.length === 1 && first && record && nameKey(first) === nameKey(record);
  const readAs = [...identity.possibleNames, ...wildcards].map(
    (name) => [nameId(name), index.surelyMeans(name, dataset)] as const,
  );
  const writtenAs = mentionsAs("writing", dataset);
  return {
    names: isOnlyName ? undefined : identity.names,
    readAs: readAs.length > 0 ? uniqueBy(readAs, ([id]) => id) : undefined,
    writtenAs: writtenAs.length > 0 ? writtenAs : undefined,
    schemaVersion,
    statedUsage: statedUsage(identity),
    createdAt: creationTime(identity),
  };
}

function jobWiring(index: DatasetIndex, derivation: Derivation, hasGaps: boolean): JobWiring {
  const { recipe, setId, layout } = derivation;
  // A job may name columns of its own output, which is no input just for that.
  const names = uniqueBy<RecipeInput>([...recipe.inputs, recipe.output], nameKey);
  const aligned = recipe.alignments.flatMap(({ sides }) => sides.flat());
  const sources = names.flatMap((name) =>
    index.readThrough(name).flatMap((source): SourceWiring[] => {
      const use = derivation.retired.has(source.id) ? "nothing" : useOfSource(index, name, source);
      if (use === "nothing") return [];
      const id = nameId(name);
      const columns = unique(aligned.flatMap((each) => (each.name.name === name.name ? [each.column] : [])));
      return [
        {
          key: source.key,
          name: id === source.key ? undefined : id,
          doubtful: use === "columns" || !index.surelyMeans(name, source) || undefined,
          noEdges: use === "columns" || derivation.explained.has(source.id) || undefined,
          unconfirmed: name.unconfirmed,
          aligned: columns.length > 0 ? columns : undefined,
        },
      ];
    }),
  );
  return {
    set: setId,
    layout: layout.slice(0, 6),
    sources,
    hasGaps: hasGaps || undefined,
    fieldwise: recipe.traits?.fieldwise || undefined,
  };
}

/**
 * A bound on `_TABLE_SUFFIX` keeps a shard's data out. But BigQuery takes a wildcard's columns from its newest
 * shard whatever the bound, so the job may still need the last shard to have those that it names.
 */
function useOfSource(
  index: DatasetIndex,
  input: RecipeInput,
  source: Dataset,
): "data" | "columns" | "nothing" {
  const shards = index.shards.of(input);
  const shard = shards.get(source);
  if (!shard || isInRanges(shard.suffix, input.suffixes)) return "data";
  return [...shards.keys()].at(-1) === source ? "columns" : "nothing";
}

function storedJob(
  snapshot: Snapshot,
  index: DatasetIndex,
  derivation: Derivation,
  output: string,
): StoredJob {
  const { origins, confirmed, recipe } = derivation;
  const { job, origin, mode, traits, at, document } = recipe;
  const alignments = recipe.alignments.map((alignment) => ({
    ...alignment,
    sides: alignment.sides.map((side) =>
      side.flatMap(({ name, column }) =>
        index
          .readThrough(name)
          .filter((dataset) => index.surelyMeans(name, dataset))
          .filter((dataset) => dataset === index.named(name) || derivation.inputs.has(dataset.id))
          .map(({ key }) => [key, column] as const),
      ),
    ),
  }));
  const gaps = gapsOf(index, derivation, output);
  return {
    ...{ job, origin, origins, mode, traits, at, confirmed },
    inputs: index.withIds(inputsOf(derivation)).map(({ key }) => key),
    spareShards: spareShards(index, derivation),
    alignments: alignments.length > 0 ? alignments : undefined,
    hashes: hashesWithShards(index, derivation),
    gaps: gaps.length > 0 ? gaps : undefined,
    firstSeen: iso(derivation.firstSeen),
    lastSeen: iso(derivation.lastSeen),
    document: (snapshot.isCurrent && documentId(document)) || undefined,
  };
}

function spareShards(index: DatasetIndex, { recipe: { inputs } }: Derivation): string[] | undefined {
  const shards = inputs.flatMap((input) => {
    const matched = index.shards.of(input);
    return matched.size > 1 ? [...matched.keys()] : [];
  });
  if (shards.length === 0) return undefined;
  const named = new Set(inputs.flatMap((input) => index.meantBy(input).map(({ dataset }) => dataset)));
  return shards.filter((shard) => !named.has(shard)).map(({ key }) => key);
}

/** A shard that comes or goes changes the rows of a job whose text is the same. */
function hashesWithShards(index: DatasetIndex, { recipe }: Derivation): LogicHashes | undefined {
  const { hashes, inputs } = recipe;
  const suffixes = inputs.flatMap((input) => index.shards.readBy(input).map(({ suffix }) => suffix));
  return hashes && suffixes.length > 0 ? { ...hashes, rows: digest([hashes.rows, suffixes.sort()]) } : hashes;
}

function gapsOf(index: DatasetIndex, { recipe }: Derivation, dataset: string): Gap[] {
  const doubts = [...recipe.inputs, recipe.output].flatMap((name) => {
    const gap = index.gapAbout(name);
    return gap ? [{ ...gap, at: recipe.at }] : [];
  });
  return distinctGaps([...recipe.gaps, ...doubts]).map((gap) => ({ ...gap, dataset }));
}
