import { pathBuilder, refOf } from "../../graph/path.js";
import type { DatasetId } from "../../model/graph.js";
import type { History } from "../../model/history.js";
import { compareText, groupBy, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import { listFirst } from "../../model/list-first.js";
import type { Asset } from "../asset/resolve.js";
import { blindSpots } from "../blind-spots.js";
import type { Context } from "../context.js";
import { staleWarnings } from "../trust/stale.js";
import { apportionBlame, type Clue, relevance } from "./blame.js";
import { type Cone, coneOf } from "./cone.js";
import { clockText, iso } from "./episode.js";
import { type Dossier, type Evidence, evidenceSince, gatherEvidence } from "./evidence.js";
import { isChange } from "./odds.js";
import type { Branch, Cause, Signal, SignalKind, Why } from "./types.js";

/** A dataset with less weight than this is no candidate, and an episode with less is not shown. */
const LEAST_WEIGHT = { dataset: 0.14, episode: 0.08 } as const;
/** A candidate that passes on more of its weight than this has inherited its trouble. */
const INHERITED_SHARE = 0.5;
const MOST_NAMED = 5;

const CHECKED: Partial<Record<SignalKind, string>> = {
  failed: "runs",
  late: "timing",
  volume: "volume",
  nulls: "null rates",
  values: "values",
  assertion: "tests",
};

export interface WhyQuestion {
  readonly at?: string | undefined;
  readonly since?: string | undefined;
  /** The present, in milliseconds. */
  readonly clock: number;
}

/** Ranks the datasets upstream of an asset, and the asset itself, by the evidence that trouble began there. */
export async function whyOf(
  context: Context & { readonly history: History },
  asset: Asset,
  { at, since, clock }: WhyQuestion,
): Promise<Why> {
  const { graph, stewards } = context;
  const cone = coneOf(graph, asset);
  const gathered = await gatherEvidence(context, cone, at, at ? Date.parse(at) : clock);
  const evidence = since ? evidenceSince(gathered, Date.parse(since)) : gathered;
  const clues = groupBy(apportionBlame(graph, cone, evidence), ({ dataset }) => dataset);
  const suspects = new Map([...clues].filter(([, own]) => sumOf(own, "weight") >= LEAST_WEIGHT.dataset));
  const causes = causesOf(context, cone, suspects);

  const healthy: Branch[] = [];
  const noEvidence: Branch[] = [];
  for (const [id, dossier] of evidence.dossiers) {
    const path = cone.all.pathTo(id);
    if (suspects.has(id) || !path) continue;
    const { isHealthy, reason } = stateOf(id, dossier, cone);
    (isHealthy ? healthy : noEvidence).push({
      ...stewards.summarise(graph.dataset(id)),
      depth: path.depth,
      reason,
    });
  }
  for (const branches of [healthy, noEvidence])
    branches.sort((a, b) => a.depth - b.depth || compareText(a.dataset, b.dataset));

  const derivations = cone.order.flatMap((id) => graph.writers(id).map((job) => job.id));
  const isJudged = healthy.length > 0 && healthy.length >= noEvidence.length;
  return {
    asset: refOf(graph, asset),
    ...(evidence.now !== undefined && { at: iso(evidence.now) }),
    verdict: causes.length > 0 ? "candidates" : isJudged ? "nothing-unusual" : "not-enough-evidence",
    causes,
    timeline: [...suspects.values()]
      .flatMap(worthShowing)
      .sort(
        (a, b) =>
          a.episode.start - b.episode.start || cone.order.indexOf(b.dataset) - cone.order.indexOf(a.dataset),
      )
      .map((clue) => signalOf(context, clue)),
    healthy,
    noEvidence,
    gaps: [
      ...asset.gaps,
      ...(await staleWarnings(context, cone.order)),
      ...evidenceGaps(evidence, noEvidence),
      ...(since ? [earlierTroubleGap(since)] : []),
      ...blindSpots(graph, stewards, { direction: "upstream", datasets: cone.order, derivations }),
    ],
  };
}

function sumOf(clues: readonly Clue[], field: "weight" | "kept"): number {
  return clues.reduce((sum, clue) => sum + clue[field], 0);
}

/** Strongest first. */
function worthShowing(clues: readonly Clue[]): Clue[] {
  const ranked = clues.toSorted((a, b) => b.weight - a.weight);
  const strongest = ranked[0]?.weight ?? 0;
  return ranked.filter(({ weight }) => weight >= Math.min(LEAST_WEIGHT.episode, strongest / 2));
}

function causesOf(
  { graph, stewards }: Context,
  cone: Cone,
  suspects: ReadonlyMap<DatasetId, Clue[]>,
): Cause[] {
  const pathTo = pathBuilder(graph, "upstream");
  const total = sumOf([...suspects.values()].flat(), "kept");
  const causes = [...suspects].map(([id, clues]): Cause => {
    const shown = worthShowing(clues);
    const episodes = shown.map(({ episode }) => episode);
    // Weak signs from other days must not move the first bad run.
    const leading = shown
      .filter(({ weight }) => weight >= (shown[0]?.weight ?? 0) / 3)
      .map(({ episode }) => episode);
    const symptoms = leading.filter((episode) => !isChange(episode));
    const inTime = (symptoms.length > 0 ? symptoms : leading).sort((a, b) => a.start - b.start);
    const run = inTime.find((episode) => episode.run)?.run;
    const column = episodes.find((episode) => episode.column)?.column;
    const path =
      (column ? cone.all.pathTo(id, column) : undefined) ??
      cone.values.pathTo(id) ??
      cone.all.pathTo(id) ??
      cone.tables.pathTo(id);
    const source = sourceOf(clues, suspects);
    const { namespace, name } = graph.dataset(source ?? id);
    return withoutBlanks({
      ...stewards.summarise(graph.dataset(id)),
      runId: run?.id,
      job: run?.job ?? inTime[0]?.job,
      since: iso(inTime[0]?.start ?? 0),
      columns: unique(episodes.flatMap((episode) => episode.column ?? [])),
      evidence: unique(episodes.map(({ text }) => text)),
      score: sumOf(clues, "kept") / total,
      inheritedFrom: source === undefined ? undefined : { namespace, name },
      depth: path?.depth ?? 0,
      path: path ? pathTo(path) : [],
    });
  });
  return causes
    .sort((a, b) => b.score - a.score || b.depth - a.depth || compareText(a.dataset, b.dataset))
    .map((cause) => ({ ...cause, score: Math.round(cause.score * 1000) / 1000 }));
}

/** The candidate that took the most from these clues, if more was taken than they kept. */
function sourceOf(clues: readonly Clue[], suspects: ReadonlyMap<DatasetId, Clue[]>): DatasetId | undefined {
  const taken = [
    ...groupBy(
      clues.flatMap(({ passedTo }) => [...passedTo]),
      ([dataset]) => dataset,
    ),
  ]
    .map(([dataset, shares]) => ({ dataset, share: shares.reduce((sum, [, share]) => sum + share, 0) }))
    .filter(({ dataset }) => suspects.has(dataset));
  const passed = taken.reduce((sum, { share }) => sum + share, 0);
  if (passed <= INHERITED_SHARE * (passed + sumOf(clues, "kept"))) return undefined;
  const held = (dataset: DatasetId): number => sumOf(suspects.get(dataset) ?? [], "kept");
  return taken.sort((a, b) => b.share * held(b.dataset) - a.share * held(a.dataset))[0]?.dataset;
}

function signalOf({ graph }: Context, { dataset: id, episode }: Clue): Signal {
  const { namespace, name: dataset } = graph.dataset(id);
  const { kind, start, end, text, run, column, partition } = episode;
  const until = end === undefined ? undefined : iso(end);
  return withoutBlanks({
    namespace,
    dataset,
    kind,
    at: iso(start),
    until,
    text,
    runId: run?.id,
    column,
    partition,
  });
}

function stateOf(
  id: DatasetId,
  { checks, episodes, activity }: Dossier,
  cone: Cone,
): { isHealthy: boolean; reason: string } {
  const checked = new Set(checks.flatMap(({ kind, column }) => (cone.all.has(id, column) ? kind : [])));
  if (checked.size === 0) {
    const runs = activity.writes.length;
    const reason =
      runs > 0
        ? `${runs} ${runs === 1 ? "run is" : "runs are"} too little history to compare.`
        : activity.readings.length > 0
          ? "It has too few measurements to compare."
          : "No run, test or measurement has been reported.";
    return { isHealthy: false, reason };
  }
  const names = Object.entries(CHECKED).flatMap(([kind, name]) =>
    checked.has(kind as SignalKind) ? name : [],
  );
  const [earlier] = episodes
    .filter((episode) => !isChange(episode) && relevance(id, episode, cone) > 0)
    .sort((a, b) => b.start - a.start);
  const aside = earlier
    ? ` Set aside as ${earlier.end === undefined ? "slight" : "past"}: ${CHECKED[earlier.kind] ?? "timing"} at ${clockText(earlier.start)}.`
    : "";
  return { isHealthy: true, reason: `Checked: ${names.join(", ")}.${aside}` };
}

function earlierTroubleGap(since: string): Gap {
  return {
    code: "narrowed-view",
    message: `Trouble that was over before ${since} was left out.`,
    fix: "Ask without --since to see it.",
  };
}

function evidenceGaps({ now, isPast }: Evidence, noEvidence: readonly Branch[]): Gap[] {
  const gaps: Gap[] = [];
  if (noEvidence.length > 0) {
    const names = noEvidence.map(({ dataset }) => dataset);
    gaps.push({
      code: "not-enough-evidence",
      message: `There is not enough evidence to judge ${listFirst(names, MOST_NAMED)}. Trouble may have begun there.`,
      fix: "Send OpenLineage run events with row counts and quality metrics, or scan dbt's run_results.json.",
    });
  }
  if (isPast && now !== undefined) {
    gaps.push({
      code: "old-evidence",
      message: `Nothing here has reported since ${clockText(now)}, so that is the time that was judged.`,
      fix: "To count the silence since then as missing runs, ask with --at 0s.",
    });
  }
  return gaps;
}
