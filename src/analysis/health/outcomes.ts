import type { LineageGraph } from "../../graph/graph.js";
import { hasSuffix } from "../../graph/names.js";
import type { History } from "../../model/history.js";
import type { IncidentRecord } from "../../model/incident.js";
import { groupBy, reachable, uniqueBy } from "../../model/knowledge/collections.js";
import type { LineageDefect } from "../../model/records.js";
import type { CheckRecord } from "../../model/trust.js";
import { secondsSince } from "../trust/stale.js";
import { type Estate, found, type Holding, type Mark } from "./estate.js";

/** What people did and suffered, up to the time of the question. */
export interface Happenings {
  readonly incidents: readonly IncidentRecord[];
  readonly checks: readonly CheckRecord[];
  readonly defects: readonly LineageDefect[];
}

interface Breakage {
  readonly dataset: string;
  readonly column: string | null;
  readonly at: string;
}

export async function outcomes(
  graph: LineageGraph,
  estate: Estate,
  history: History,
  { incidents, checks, defects }: Happenings,
): Promise<Mark[]> {
  if (incidents.length + checks.length + defects.length === 0) return [];
  const byName = new Map([...estate.values()].map((asset) => [asset.name.toLowerCase(), asset]));
  const named = (name: string): Holding | undefined => byName.get(name.toLowerCase());
  // One whose start is unknown was said to start when it was opened, and would flatter the figure.
  const timed = incidents
    .filter(({ startedAtFrom }) => startedAtFrom !== "opening")
    .map(({ asset, startedAt, impactAt }): Mark => {
      const part = Math.max(secondsSince(startedAt, impactAt), 0);
      return { measure: "time-to-impact", asset: named(asset.dataset), part };
    });
  const missed = uniqueBy(defects, ({ dataset, through }) => `${dataset} ${through.name}`).flatMap(
    ({ dataset, through, plan, incident }) => {
      if (reaches(estate, named(through.name), named(dataset))) return [];
      const message = `${incident ?? `Plan ${plan}`} showed that ${dataset} depends on ${through.name}, and the graph still does not.`;
      return found(
        "lineage-defects",
        named(dataset),
        message,
        "Scan what makes it, or declare it under `consumers` or `edges` in knockon.yml.",
      );
    },
  );
  const [first] = checks;
  if (!first) return [...timed, ...missed];

  const caught = groupBy(
    checks.flatMap(({ breaking, at }) => breaking.map((change) => ({ ...change, at }))),
    keyOf,
  );
  const reported = incidents
    .filter(({ change }) => ["drop", "rename", "type"].includes(change))
    .map(({ asset, startedAt }) => ({ dataset: asset.dataset, column: asset.column, at: startedAt }));
  const wasCaught = (breakage: Breakage): boolean =>
    [breakage, { ...breakage, column: null }].some((each) =>
      caught
        .get(keyOf(each))
        ?.some(
          ({ dataset, at }) =>
            at <= each.at && (hasSuffix(dataset, each.dataset) || hasSuffix(each.dataset, dataset)),
        ),
    );
  const escaped = uniqueBy(
    [...reported, ...(await lostColumns(graph, estate, history))].filter(({ at }) => at >= first.at),
    keyOf,
  ).filter((breakage) => !wasCaught(breakage));
  return [
    ...timed,
    ...missed,
    ...[...caught.values()].map(
      ([change]): Mark => ({
        measure: "caught-before-merge",
        asset: named(change?.dataset ?? ""),
        part: 1,
        whole: 1,
      }),
    ),
    ...escaped.map(({ dataset, column, at }) => {
      const message = `A breaking change to ${dataset}${column === null ? "" : `.${column}`} showed on ${at.slice(0, 10)}, and no recorded check had seen it.`;
      const fix = "Run `knockon check --record` on each pull request of the repository that defines it.";
      return { ...found("caught-before-merge", named(dataset), message, fix), part: 0, whole: 1 };
    }),
  ];
}

/** Code and the warehouse may name a table with and without its database. */
function keyOf({ dataset, column }: Omit<Breakage, "at">): string {
  return `${dataset.split(".").slice(-2).join(".")} ${column}`.toLowerCase();
}

function reaches(estate: Estate, from: Holding | undefined, to: Holding | undefined): boolean {
  if (!from || !to) return false;
  return reachable(to.inputs, (id) => estate.get(id)?.inputs ?? []).has(from.id);
}

/** Columns that events or catalogs saw go while some job still names them. */
async function lostColumns(graph: LineageGraph, estate: Estate, history: History): Promise<Breakage[]> {
  const lost: Breakage[] = [];
  const read = [...estate.values()].filter(({ outputs }) => outputs.length > 0);
  const statuses = await history.statusOf(read.map(({ id }) => id));
  for (const [index, { id, name }] of read.entries()) {
    const { schemaVersion = 1, lastRun } = statuses[index] ?? {};
    if (schemaVersion === 1 && !lastRun) continue;
    for (const { differences, since } of await history.observedSchemas(id)) {
      for (const { column } of differences.filter(({ change }) => change === "removed")) {
        const nodes = graph.nodesAt(id, column).map((node) => node.id);
        if (nodes.some((node) => graph.reads(node).some(({ written }) => !written)))
          lost.push({ dataset: name, column, at: since });
      }
    }
  }
  return lost;
}
