import type { LineageGraph } from "../../graph/graph.js";
import { isWithin, sharesFields } from "../../graph/names.js";
import { type ColumnRef, keyOf } from "../../graph/path.js";
import type { DatasetRecord } from "../../model/graph.js";
import { compareText, groupBy, reachable, uniqueBy } from "../../model/knowledge/collections.js";
import { columnSpeller } from "../../model/knowledge/schema.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import { columnNames } from "../asset/resolve.js";
import { compareNames } from "../export.js";
import { compareTraces, followDown, followUp, isSuggested, type Seed, type Trace } from "./follow.js";
import type { Labels } from "./labels.js";

/** A dataset's classified and suggested columns. */
export function seedsIn(record: DatasetRecord, labels: Labels, known?: readonly string[]): Seed[] {
  const listed = known ?? record.columns.map(({ name }) => name);
  const classified = labels.named(record);
  const named = classified.length > 0 ? classified.map(columnSpeller(record.columns)) : [];
  const columns = [
    ...listed,
    ...named.filter((column) => !lacksColumn(record, column)),
    ...(record.partial ? [ANY_COLUMN] : []),
  ];
  const isUnlabelled = labels.isUnlabelled(record);
  const seeds: Seed[] = [];
  for (const column of new Set(columns)) {
    const declared = isUnlabelled ? [] : labels.declared(record, column);
    const classifications = declared.length > 0 ? declared : labels.suggested(record, column);
    if (classifications.length > 0) seeds.push({ dataset: record.id, column, classifications });
  }
  // A struct's fields go with it, unless they have labels of their own.
  const repeats = (seed: Seed): boolean =>
    seed.column.includes(".") &&
    seeds.some(
      (other) =>
        other !== seed &&
        isWithin(seed.column, other.column) &&
        JSON.stringify(other.classifications) === JSON.stringify(seed.classifications),
    );
  return seeds.filter((seed) => !repeats(seed));
}

export function lacksColumn({ partial, columns }: DatasetRecord, column: string): boolean {
  return !partial && !columns.some(({ name }) => sharesFields(column, name));
}

/** Every classified column, and the suggested ones that are not just copies of another seed. */
export function allSeeds(
  graph: LineageGraph,
  records: readonly DatasetRecord[],
  labels: Labels,
  declaredOnly: boolean,
): Seed[] {
  const seeds = records
    .filter(({ kind }) => kind !== "test")
    .sort((a, b) => compareNames(a, b) || compareText(a.environment ?? "", b.environment ?? ""))
    .flatMap((record) => seedsIn(record, labels));
  if (declaredOnly || !seeds.some(isSuggested)) return seeds.filter((seed) => !isSuggested(seed));

  const copiesOf = (starts: readonly Seed[]): Trace[] =>
    followDown(graph, starts, { valuesOnly: true, nameOf: () => "" }).filter(
      ({ certain, step }) =>
        certain && step && (step.from.dataset !== step.to.dataset || step.from.column !== step.to.column),
    );
  const copies = copiesOf(seeds);
  const copied = new Set(copies.map(keyOf));
  const roots = seeds.filter((seed) => !isSuggested(seed) || !copied.has(keyOf(seed)));
  // Each copy names the nearest seed before it. Nearly always these lead back to a root, which saves a second walk.
  const bySeed = groupBy(copies, ({ seed }) => keyOf(seed));
  const rooted = reachable(roots.map(keyOf), (key) => bySeed.get(key)?.map(keyOf) ?? []);
  if (seeds.every((seed) => rooted.has(keyOf(seed)))) return roots;
  // Columns that only feed each other have no root.
  const covered = new Set([...copiesOf(roots), ...roots].map(keyOf));
  return [...roots, ...seeds.filter((seed) => !covered.has(keyOf(seed)))];
}

/** These columns, each with its own labels and those of the columns whose values it holds. */
export function withInherited(
  graph: LineageGraph,
  refs: readonly (ColumnRef & { readonly column: string })[],
  labels: Labels,
): Seed[] {
  const bare = refs.map(({ dataset, column }): Seed => ({ dataset, column, classifications: [] }));
  const origins = groupBy(followUp(graph, bare), ({ seed }) => seed);
  return bare.map((seed) => {
    const record = graph.dataset(seed.dataset);
    const suggested = labels.suggested(record, seed.column);
    const own = [
      ...labels.declared(record, seed.column),
      ...suggested.filter(({ from }) => from === "owner"),
    ];
    const inherited = (origins.get(seed) ?? []).sort(compareTraces).flatMap(({ dataset, column, exposure }) =>
      labelsWithin(graph.dataset(dataset), column ?? ANY_COLUMN, labels).map((each) => ({
        ...each,
        exposure,
      })),
    );
    const declared = inherited.filter(({ from }) => from !== "name");
    const taken = declared.length > 0 || own.length > 0 ? declared : inherited;
    const classifications = uniqueBy(
      [
        ...own,
        ...labelsWithin(record, seed.column, labels).filter(({ from }) => from !== "name"),
        ...taken.map(({ exposure: _, ...each }) =>
          each.from === "name" ? each : { ...each, inherited: true },
        ),
      ],
      ({ label }) => label,
    );
    if (classifications.length === 0) return { ...seed, classifications: suggested };
    return { ...seed, classifications, exposure: own.length > 0 ? undefined : taken[0]?.exposure };
  });
}

/** A struct holds what its fields do. */
function labelsWithin(record: DatasetRecord, column: string, labels: Labels): Seed["classifications"] {
  const fields = labels.named(record).filter((field) => isWithin(field, column));
  const declared = [column, ...fields].flatMap((each) => labels.declared(record, each));
  return declared.length > 0 ? declared : labels.suggested(record, column);
}

/** A column, whether or not anything classifies it; or all that is sensitive in a dataset. */
export function seedsOfAsset(
  graph: LineageGraph,
  { dataset, column }: ColumnRef,
  labels: Labels,
): { seeds: Seed[]; gaps: Gap[] } {
  if (column !== null) {
    const seeds = withInherited(graph, [{ dataset, column }], labels);
    return { seeds: seeds.map((seed) => ({ ...seed, exposure: undefined })), gaps: [] };
  }
  const record = graph.dataset(dataset);
  const names = columnNames(graph, record);
  const own = seedsIn(record, labels, names).map((seed) => seed.column);
  const isWhole = (name: string): boolean => !own.some((field) => field !== name && isWithin(field, name));
  const columns = new Set([...own, ...names.filter(isWhole), ...(record.partial ? [ANY_COLUMN] : [])]);
  const all = withInherited(
    graph,
    [...columns].map((each) => ({ dataset, column: each })),
    labels,
  );
  const seeds = all.filter(({ classifications }) => classifications.length > 0);
  const gap = {
    code: "nothing-classified",
    message: `No column of ${record.name} is classified, inherits a label or has a name that suggests one, so nothing was traced.`,
    fix: `Name a column, as in ${record.name}.${names[0] ?? "COLUMN"}, or list it under classifications in knockon.yml.`,
    dataset: record.name,
  };
  return { seeds, gaps: seeds.length > 0 ? [] : [gap] };
}
