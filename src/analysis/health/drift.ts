/** Compares what the code says that a dataset is made from with what its runs really read. */
import { someEdgeInto } from "../../graph/edges.js";
import type { LineageGraph } from "../../graph/graph.js";
import { INDIRECT, POSSIBLE } from "../../graph/layout.js";
import type { DatasetId, DerivationId, Link } from "../../model/graph.js";
import { compareText, reachable, unique } from "../../model/knowledge/collections.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import { flatMapGivingWay } from "../../model/pace.js";
import { type Estate, found, type Holding, listed, type Mark } from "./estate.js";

type Jobs = Holding["writers"];

export function drift(graph: LineageGraph, estate: Estate): Promise<Mark[]> {
  return flatMapGivingWay(estate.values(), (asset) => {
    const code = asset.writers.filter(({ origin }) => origin === "code");
    const runs = asset.writers.filter(
      ({ origin, confirmed, inputs }) =>
        (origin === "run" || origin === "log") && confirmed && inputs.length > 0,
    );
    if (code.length === 0 || runs.length === 0) return [];
    const difference =
      tableDrift(graph, estate, asset, code, runs) || columnDrift(graph, estate, asset, code, runs);
    const fix =
      "Deploy the code or scan what is deployed. If the job that ran is gone, `knockon retire --job` it.";
    return difference
      ? [found("drift", asset, `${asset.name}: ${difference}.`, fix, code[0]?.at ?? asset.at)]
      : [];
  });
}

function isAmong(jobs: Jobs, job: DerivationId): boolean {
  return jobs.some(({ id }) => id === job);
}

function tableDrift(graph: LineageGraph, estate: Estate, asset: Holding, code: Jobs, runs: Jobs): string {
  const inputsOf = (jobs: Jobs): DatasetId[] =>
    unique(jobs.flatMap(({ inputs }) => inputs)).filter((id) => id !== asset.id);
  const [ran, named] = [new Set(inputsOf(runs)), inputsOf(code)];
  if (named.length === ran.size && named.every((id) => ran.has(id))) return "";
  // An engine reports the tables beneath a view or an inlined model, where the code names the view.
  const beneath = (id: DatasetId): readonly DatasetId[] => {
    const each = estate.get(id);
    return each?.kind === "view" || each?.writers.some(({ traits }) => traits.ephemeral) ? each.inputs : [];
  };
  const coded = named.map((id) => ({ id, within: reachable([id], beneath) }));
  // A report that pairs each input of a job with each output does not say that this output used them all.
  const isLinked = (id: DatasetId): boolean =>
    someEdgeInto(
      graph,
      asset.id,
      (from, _to, _flags, job) => graph.adjacency.nodes.datasetOf(from) === id && isAmong(runs, job),
    );
  const extra = [...ran].filter((id) => !coded.some(({ within }) => within.has(id)) && isLinked(id));
  const unread = coded.filter(({ within }) => ![...within].some((id) => ran.has(id))).map(({ id }) => id);
  const names = (ids: readonly DatasetId[]): string =>
    listed(ids.flatMap((id) => estate.get(id)?.name ?? []).sort(compareText));
  return [
    extra.length > 0 && `its runs read ${names(extra)}, which its code does not`,
    unread.length > 0 && `its code reads ${names(unread)}, which its runs do not`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** Producers often leave column edges out, so only one that the code lacks counts. */
function columnDrift(graph: LineageGraph, estate: Estate, asset: Holding, code: Jobs, runs: Jobs): string {
  if (code.some(({ gaps }) => gaps.length > 0)) return "";
  const statesValues = someEdgeInto(
    graph,
    asset.id,
    (_from, _to, flags, job) => !(flags & (INDIRECT | POSSIBLE)) && isAmong(runs, job),
  );
  if (!statesValues) return "";
  const links = graph.readLinksInto(asset.id);
  const linksOf = (jobs: Jobs): Link[] => links.filter(({ derivation }) => isAmong(jobs, derivation));
  const coded = linksOf(code);
  if (coded.some(({ from }) => from.column === ANY_COLUMN)) return "";
  const known = new Set(coded.map(({ from, to }) => `${from.id} ${to.id}`));
  const tables = new Set(coded.map(({ from }) => from.dataset));
  const stray = linksOf(runs).find(
    ({ from, to, type, certainty }) =>
      type === "DIRECT" &&
      certainty === "exact" &&
      tables.has(from.dataset) &&
      !known.has(`${from.id} ${to.id}`),
  );
  return stray
    ? `its runs make ${stray.to.column} from ${estate.get(stray.from.dataset)?.name}.${stray.from.column}, which its code does not`
    : "";
}
