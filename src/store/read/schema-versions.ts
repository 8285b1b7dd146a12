import type { Column } from "../../model/dataset.js";
import type { ColumnDifference, SchemaVersion } from "../../model/history.js";
import { append, groupBy, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Mention, SeenMention } from "../../model/knowledge/mention.js";
import { nameKey, stemOf } from "../../model/knowledge/names.js";
import { schemaOf, withoutDropped } from "../../model/knowledge/schema.js";
import { indexKey } from "../database/database.js";
import { FOREVER } from "../database/schema.js";
import { firstSighting } from "../sightings.js";
import type { Dataset, DatasetIndex } from "./datasets.js";
import { iso, type Snapshot } from "./snapshot.js";

interface SayingRow {
  readonly id: string;
  readonly body: string;
  readonly fact_id: string;
  readonly valid_from: number;
  readonly valid_to: number;
  readonly first: number | null;
}

type Saying = SayingRow & { readonly mention: Mention };

/** A mention begins or ceases to hold, or an event says it again. */
interface Step {
  readonly at: number;
  readonly saying: Saying;
  readonly kind: "seen" | "confirmed" | "ended";
}

/** `observed` follows events and catalogs. Code gives only its first version. */
type SchemaView = "all" | "observed";

export interface Timeline {
  /** When it was first described. */
  readonly first?: number;
  /** Oldest first. */
  readonly versions: readonly SchemaVersion[];
}

/** The number of each dataset's latest schema. Most have only ever had one description, and need no replay. */
export async function schemaVersionsOf(
  snapshot: Snapshot,
  index: DatasetIndex,
  datasets: readonly Dataset[],
): Promise<Map<Dataset, number | undefined>> {
  const numbers = new Map<Dataset, number | undefined>();
  const changing: Dataset[] = [];
  for (const dataset of datasets) {
    const said = dataset.identity.mentions.filter(({ mention }) =>
      mention.type === "report"
        ? mention.schema || mention.altered
        : mention.type === "ddl" || mention.type === "profile",
    );
    if (said.length > 1 || index.wasRedescribed(dataset)) changing.push(dataset);
    else numbers.set(dataset, withoutDropped(schemaOf(said)?.columns ?? [], said).length > 0 ? 1 : undefined);
  }
  for (const [dataset, { versions }] of await timelinesOf(snapshot, changing))
    numbers.set(dataset, versions.at(-1)?.version);
  return numbers;
}

/** Replays what was said of each dataset's columns, so that a late event takes its place in the past. */
export async function timelinesOf(
  snapshot: Snapshot,
  datasets: readonly Dataset[],
  view: SchemaView = "all",
): Promise<Map<Dataset, Timeline>> {
  const names = datasets.flatMap((dataset) => dataset.identity.names.map((name) => ({ name, dataset })));
  const byName = new Map(names.map(({ name, dataset }) => [nameKey(name), dataset]));
  const rows = await snapshot.ask<SayingRow>(
    `select m.id, m.body, s.fact_id, s.valid_from, s.valid_to,
       case when s.valid_from > 0 then s.valid_from else ${firstSighting("s.fact_id")} end as first
     from mentions m join sayings s on s.mention_id = m.id
     where m.stem in ? and m.type in ('profile', 'ddl', 'report') and s.valid_from <= @at`,
    unique(names.map(({ name }) => indexKey(stemOf(name.name)))),
  );
  const sayings = rows
    .filter(({ first }) => first !== null && first <= snapshot.at)
    .map((row): Saying => ({ ...row, mention: JSON.parse(row.body) }));
  const byDataset = groupBy(sayings, ({ mention }) => byName.get(nameKey(mention.name)));

  const timelines = new Map<Dataset, Timeline>();
  for (const dataset of datasets) {
    const own = byDataset.get(dataset) ?? [];
    const first = own.reduce<number | undefined>(
      (min, each) => Math.min(min ?? FOREVER, each.first ?? FOREVER),
      undefined,
    );
    timelines.set(dataset, { first, versions: replay(await stepsOf(snapshot, own, view), view) });
  }
  return timelines;
}

async function stepsOf(snapshot: Snapshot, sayings: readonly Saying[], view: SchemaView): Promise<Step[]> {
  const steps: Step[] = [];
  const claimed = new Map<string, Saying[]>();
  const schemas = new Set<string>();
  for (const saying of sayings) {
    const { mention } = saying;
    if (mention.type !== "report") {
      steps.push({ at: saying.valid_from, saying, kind: "seen" });
      if (saying.valid_to <= snapshot.at) steps.push({ at: saying.valid_to, saying, kind: "ended" });
    } else if (mention.schema || mention.altered) {
      steps.push({ at: saying.first ?? 0, saying, kind: "seen" });
      append(claimed, saying.fact_id, saying);
      schemas.add(JSON.stringify(mention.schema ?? mention.altered));
    }
  }
  // While events agree, no later one changes anything. What a run planned is observed only once it is confirmed.
  if (schemas.size < (view === "all" ? 2 : 1)) return steps;
  const sightings = await snapshot.ask<{ fact_id: string; confirmed: number; at: number }>(
    "select distinct fact_id, confirmed, at from sightings where fact_id in ? and at <= @at",
    [...claimed.keys()],
  );
  for (const { fact_id, confirmed, at } of sightings) {
    for (const saying of claimed.get(fact_id) ?? [])
      steps.push({ at, saying, kind: confirmed ? "confirmed" : "seen" });
  }
  return steps;
}

function replay(steps: Step[], view: SchemaView): SchemaVersion[] {
  let witness: Witness | undefined;
  const holding = new Map<string, SeenMention>();
  const versions: SchemaVersion[] = [];
  for (const [at, group] of groupBy(
    steps.sort((a, b) => a.at - b.at),
    (step) => step.at,
  )) {
    for (const { saying, kind } of group) {
      const key = `${saying.id} ${saying.fact_id} ${saying.valid_from}`;
      const confirmed = kind === "confirmed" ? at : holding.get(key)?.confirmed;
      if (kind === "ended") holding.delete(key);
      else holding.set(key, { id: saying.id, mention: saying.mention, seen: at, confirmed });
    }
    const earlier = witness;
    witness = view === "observed" ? latestWitness([...holding.values()]) : undefined;
    const held = [...holding.values()];
    const columns = witness?.columns ?? withoutDropped(schemaOf(held)?.columns ?? [], held);
    const previous = versions.at(-1);
    // Code says what should be, and each kind of source spells types in its own way.
    if (view === "observed" && !witness && previous) continue;
    const differences = (previous ? differencesBetween(previous.columns, columns) : []).filter(
      ({ change }) => change !== "retyped" || earlier?.kind === witness?.kind,
    );
    if (columns.length > 0 && (!previous || differences.length > 0)) {
      versions.push({ version: versions.length + 1, since: iso(at), columns, differences });
    } else if (previous && witness) versions[versions.length - 1] = { ...previous, columns };
  }
  return versions;
}

interface Witness {
  readonly kind: "catalog" | "event";
  readonly at: number;
  readonly columns: readonly Column[];
}

/** The last source to have listed all of the dataset's columns as they really were. */
function latestWitness(mentions: readonly SeenMention[]): Witness | undefined {
  const witnesses = mentions.flatMap(({ mention, seen, confirmed }): Witness[] => {
    if (mention.type !== "report" && mention.type !== "profile") return [];
    if (!mention.schema?.columns.length || mention.schema.partial) return [];
    const { columns } = mention.schema;
    if (mention.type === "profile") return [{ kind: "catalog", at: seen, columns }];
    const at = mention.planned ? confirmed : seen;
    return mention.inferred || at === undefined ? [] : [{ kind: "event", at, columns }];
  });
  return witnesses.sort((a, b) => b.at - a.at)[0];
}

/** Producers differ in letter case, and some give no types. Neither is a change. */
function differencesBetween(before: readonly Column[], after: readonly Column[]): ColumnDifference[] {
  const left = new Map(before.map((column) => [column.name.toLowerCase(), column]));
  const differences: ColumnDifference[] = [];
  for (const { name, type } of after) {
    const old = left.get(name.toLowerCase());
    left.delete(name.toLowerCase());
    if (!old) differences.push(withoutBlanks({ column: name, change: "added", after: type }));
    else if (old.type && type && old.type.toLowerCase() !== type.toLowerCase()) {
      differences.push({ column: name, change: "retyped", before: old.type, after: type });
    }
  }
  for (const { name, type } of left.values())
    differences.push(withoutBlanks({ column: name, change: "removed", before: type }));
  return differences;
}
