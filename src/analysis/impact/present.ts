import type { LineageGraph } from "../../graph/graph.js";
import { type Path, pathBuilder } from "../../graph/path.js";
import type { Writable } from "../../model/knowledge/collections.js";
import type { UsageTotal } from "../../model/usage.js";
import { summariseTotal } from "../usage/summary.js";
import type { AffectedConsumers } from "./consumers.js";
import type { Evidence } from "./effects.js";
import { BLOCKED, CHANGES, DEPTH, EFFECT, POSSIBLE, WORST } from "./layout.js";
import type { Ranking } from "./rank.js";
import { type AffectedReader, edgeToReader } from "./readers.js";
import { type Affected, EFFECTS } from "./types.js";

interface BestEvidence {
  readonly evidence: Evidence;
  /** How the change reaches the data of one that waits. */
  readonly dataEvidence: Evidence | undefined;
}

type Explanation = Pick<Affected, "reason" | "at" | "job" | "path">;

/** Paths, places and reasons are worked out here, for the rows of this page alone. `usages` is by row. */
export function present(
  graph: LineageGraph,
  ranking: Ranking,
  usages: readonly (UsageTotal | undefined)[],
  page: readonly number[],
): Affected[] {
  if (page.length === 0) return [];
  const { consumers } = ranking;
  const pathTo = pathBuilder(graph);
  const explainReader = (reader: AffectedReader): Explanation => {
    const { reason, hit, summary } = reader;
    const path = [...pathTo(hit.visit.path()), edgeToReader(graph, reader)];
    return { reason, at: hit.reading.at, job: { namespace: summary.namespace, name: summary.dataset }, path };
  };
  const explain = ({ evidence, dataEvidence }: BestEvidence): Explanation => {
    const fault = consumers.effects.faultBehind(evidence);
    const dataPath = dataEvidence && consumers.effects.faultBehind(dataEvidence).path;
    const retold = dataPath !== undefined && takesSameJobs(dataPath, fault.path);
    const path = retold ? dataPath : fault.path;
    if (!path.step) throw new Error("A consumer was recorded without a path.");
    const { job, at } = graph.derivation(path.step.derivation);
    return { reason: fault.reason, at: (retold ? path.step.at : fault.at) ?? at, job, path: pathTo(path) };
  };
  return page.map((row) => {
    const { summary, effect, columns, rows } = consumers.consumerAt(row);
    const [reader, usage, worst] = [consumers.readerAt(row), usages[row], EFFECTS[consumers.at(row, WORST)]];
    const { reason, at, job, path } = reader
      ? explainReader(reader)
      : explain(bestEvidenceAt(consumers, row));
    const { namespace, dataset, kind, tier, owners, tags, environment, suspect, freshWithinSeconds } =
      summary;
    // Key by key: spreading costs more than the walk that found the consumer.
    const affected: Writable<Affected> = {
      namespace,
      dataset,
      kind,
      tier,
      owners: owners.slice(),
      tags: tags.slice(),
      effect,
      columns,
      rows,
      reason,
      job,
      depth: consumers.at(row, DEPTH),
      score: ranking.scoreAt(row),
      scoreReasons: ranking.reasonsAt(row),
      path,
    };
    if (summary.dbtName !== undefined) affected.dbtName = summary.dbtName;
    if (environment !== undefined) affected.environment = environment;
    if (suspect) affected.suspect = suspect.slice();
    if (freshWithinSeconds !== undefined) affected.freshWithinSeconds = freshWithinSeconds;
    if (worst !== effect && worst !== "possible") affected.wouldBe = worst;
    if (at) affected.at = at;
    if (usage) affected.usage = summariseTotal(usage);
    if (reader) affected.reader = reader.reader;
    return affected;
  });
}

function bestEvidenceAt(consumers: AffectedConsumers, row: number): BestEvidence {
  const effect = consumers.at(row, EFFECT);
  const changes = { row, effect: CHANGES };
  return {
    evidence: { row, effect: effect === POSSIBLE ? consumers.at(row, WORST) : effect },
    dataEvidence: effect === BLOCKED && consumers.effects.isCertain(changes) ? changes : undefined,
  };
}

/** If so, the path through columns explains a wait as well as the one through tables, and says more. */
function takesSameJobs(first: Path | undefined, second: Path | undefined): boolean {
  let [a, b] = [first, second];
  while (a?.step && a.step.derivation === b?.step?.derivation) [a, b] = [a.previous, b.previous];
  return !a?.step && !b?.step;
}
