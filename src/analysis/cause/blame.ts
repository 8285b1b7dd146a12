import type { LineageGraph } from "../../graph/graph.js";
import type { DatasetId } from "../../model/graph.js";
import { groupBy } from "../../model/knowledge/collections.js";
import { type Cone, type Reach, reachOf } from "./cone.js";
import type { Episode } from "./episode.js";
import type { Evidence } from "./evidence.js";
import { EFFECTS_FIRST, isAboutRuns, isChange, oddsOf } from "./odds.js";
import { Paths } from "./paths.js";

/** An episode, with the share of the blame that comes to rest on it. */
export interface Clue {
  readonly dataset: DatasetId;
  readonly episode: Episode;
  /** Its own weight, and that of the trouble downstream which it explains. */
  weight: number;
  /** What is left of that when the trouble upstream has taken its share. */
  kept: number;
  /** The share that each dataset upstream took. */
  readonly passedTo: Map<DatasetId, number>;
}

/** What the asset itself shows is what the question is about. */
const SYMPTOM_WEIGHT = 2;
const NEGLIGIBLE = 0.01;
/** For a column that only table-level lineage ties to the trouble. */
const UNCERTAIN_COLUMN = 0.6;

/**
 * Each episode starts with a weight, by how unusual, recent and relevant it is. Then, from the asset upwards, each
 * hands most of its weight to the earlier trouble that can explain it. So weight gathers where trouble began.
 */
export function apportionBlame(graph: LineageGraph, cone: Cone, evidence: Evidence): Clue[] {
  const paths = new Paths(cone, evidence);
  const clues = cone.order.flatMap((dataset) => cluesIn(dataset, cone, evidence, paths));
  const byDataset = groupBy(clues, ({ dataset }) => dataset);
  const reaches = new Map<string, Reach>();

  for (const clue of clues) {
    clue.kept = clue.weight;
    if (clue.weight < NEGLIGIBLE) continue;
    const { dataset, episode: effect } = clue;
    const column = effect.column ?? null;
    const key = JSON.stringify([dataset, column]);
    const reach = reaches.get(key) ?? reachOf(graph, { dataset, column }, true);
    reaches.set(key, reach);

    const reasons = [...paths.openness(dataset, effect, reach)].flatMap(([source, openness]) => {
      const isOwn = source === dataset;
      const rivals = (byDataset.get(source) ?? []).flatMap((other) => {
        const odds = oddsOf(other.episode, effect, isOwn, evidence.cycle);
        if (odds === 0) return [];
        const fit =
          effect.kind === "failed" && !isOwn
            ? fitForFailure(other, reach, cone)
            : fitByColumn(other, effect, reach);
        // A dataset that passed the very check which fails downstream is a less likely source, above all for new code.
        const cleared =
          !isOwn &&
          !isAboutRuns(other.episode) &&
          other.episode.kind !== "schema" &&
          paths.wasMeasured(source, effect, reach);
        const doubt = cleared ? (other.episode.kind === "code" ? 0.05 : 0.4) : 1;
        return { other, odds: odds * fit * openness * doubt };
      });
      // Several signs of one trouble make it no likelier a reason than its best sign does.
      const best = Math.max(0, ...rivals.map(({ odds }) => odds));
      const sum = rivals.reduce((total, { odds }) => total + odds, 0);
      return rivals.flatMap(({ other, odds }) => (odds > 0 ? { other, odds: (odds * best) / sum } : []));
    });
    const total = reasons.reduce((sum, { odds }) => sum + odds, 1);
    clue.kept = clue.weight / total;
    for (const { other, odds } of reasons) {
      const share = (clue.weight * odds) / total;
      other.weight += share;
      if (other.dataset !== dataset)
        clue.passedTo.set(other.dataset, (clue.passedTo.get(other.dataset) ?? 0) + share);
    }
  }
  return clues;
}

function cluesIn(dataset: DatasetId, cone: Cone, evidence: Evidence, paths: Paths): Clue[] {
  const [asset = dataset] = cone.order;
  const episodes = (evidence.dossiers.get(dataset)?.episodes ?? []).toSorted(
    (a, b) => EFFECTS_FIRST.indexOf(a.kind) - EFFECTS_FIRST.indexOf(b.kind),
  );
  const weights = episodes.map((episode) => {
    const weight =
      episode.strength * relevance(dataset, episode, cone) * currency(dataset, episode, evidence);
    if (weight < NEGLIGIBLE || dataset === asset || isAboutRuns(episode)) return weight;
    // Bad data that datasets further down were checked for, and did not show, has probably not arrived.
    const arrival =
      (paths.openness(asset, episode, cone.all).get(dataset) ?? 1) * paths.passage(asset, episode, cone.all);
    return weight * Math.max(arrival ** 0.3, 0.4);
  });
  // One fault often shows in many columns and tests at once.
  const together = 1 - weights.reduce((product, weight) => product * (1 - weight), 1);
  const sum = weights.reduce((total, weight) => total + weight, 0);
  return episodes.map((episode, index) => {
    const emphasis = dataset === asset && !isChange(episode) ? SYMPTOM_WEIGHT : 1;
    const weight = sum > 0 ? (emphasis * (weights[index] ?? 0) * together) / sum : 0;
    return { dataset, episode, weight, kept: 0, passedTo: new Map() };
  });
}

/** 0 when what the episode is about does not reach the spot. */
function bearing(reach: Reach, dataset: DatasetId, { column, onlyColumns }: Episode): number {
  const paths = (onlyColumns ?? [column]).flatMap((name) => reach.pathTo(dataset, name) ?? []);
  if (paths.length === 0) return 0;
  return column === undefined || paths.some(({ certain }) => certain) ? 1 : UNCERTAIN_COLUMN;
}

export function relevance(dataset: DatasetId, episode: Episode, { values, all }: Cone): number {
  const orphaned = episode.columnGone && all.has(dataset) ? 0.25 : 0;
  return Math.max(bearing(values, dataset, episode), 0.6 * bearing(all, dataset, episode), orphaned);
}

function fitByColumn({ dataset, episode }: Clue, effect: Episode, reach: Reach): number {
  const fit = bearing(reach, dataset, episode);
  if (fit === UNCERTAIN_COLUMN && effect.column !== undefined)
    return effect.column.toLowerCase() === episode.column?.toLowerCase() ? 1 : 0.3;
  if (fit > 0) return fit;
  if (isAboutRuns(episode)) return 0.3;
  return episode.columnGone && reach.has(dataset) ? 0.15 : 0;
}

/** A job fails over any column that it names, even one that feeds nothing. */
function fitForFailure({ dataset, episode }: Clue, reach: Reach, { tables }: Cone): number {
  const unlisted = episode.columnGone ? 0.5 : 0.3 * bearing(tables, dataset, episode);
  return Math.max(bearing(reach, dataset, episode), unlisted);
}

/** How far an episode bears on what the asset holds now. */
function currency(dataset: DatasetId, episode: Episode, { dossiers, cycle, now = 0 }: Evidence): number {
  const [firstRead, lastRead] = dossiers.get(dataset)?.consumed ?? [now, now];
  const age = (time: number): number => Math.max(0, (Math.min(now, lastRead) - time) / cycle - 0.5);
  if (episode.end !== undefined && episode.end <= firstRead)
    return (episode.lingers ? 0.3 : 0.08) * 0.7 ** age(episode.end);
  const fading = isChange(episode)
    ? (episode.kind === "code" ? 0.7 : 0.85) ** age(episode.start)
    : Math.max(0.9 ** age(episode.start), isAboutRuns(episode) ? 0.8 : 0.4);
  const unread = isAboutRuns(episode) ? 0.8 : 0.4;
  return fading * (episode.earliest > lastRead ? unread : 1);
}
