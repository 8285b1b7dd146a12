import type { GraphReader } from "../../graph/reader.js";
import { derivationsOn, pathBuilder, type Trail } from "../../graph/trail.js";
import type { Writable } from "../../model/knowledge/collections.js";
import type { UsageSummary } from "../usage/summary.js";
import type { Evidence, Ledger } from "./ledger.js";
import { type Contender, scoreReasonsOf } from "./rank.js";
import type { AffectedReader } from "./readers.js";
import type { Affected } from "./types.js";

export interface Judged extends Contender {
  readonly columns: readonly string[];
  readonly rows: boolean;
  /** A dataset has evidence, and a user whose queries are affected has `reader`. */
  readonly evidence: Evidence | undefined;
  /** How the change reaches the data of one that waits. */
  readonly dataEvidence: Evidence | undefined;
  readonly reader: AffectedReader | undefined;
  shownUsage: UsageSummary | undefined;
}

type Story = Pick<Affected, "reason" | "at" | "job" | "path">;

/** Paths, places and reasons are worked out here, for these consumers alone. */
export async function present(
  graph: GraphReader,
  ledger: Ledger,
  consumers: readonly Judged[],
): Promise<Affected[]> {
  if (consumers.length === 0) return [];
  const faults = await ledger.faultsBehind(
    consumers.flatMap(({ evidence, dataEvidence }) => [evidence ?? [], dataEvidence ?? []].flat()),
  );
  await graph.derivations.load(derivationsOn([...faults.values()].map(({ trail }) => trail)));
  const pathTo = pathBuilder(graph);
  const storyOfReader = ({ reason, hit, lastEdge, summary }: AffectedReader): Story => ({
    ...{ reason, at: hit.reading.at, job: { namespace: summary.namespace, name: summary.dataset } },
    path: [...pathTo(hit.trail), lastEdge],
  });
  const storyOf = ({ evidence, dataEvidence }: Judged): Story => {
    const fault = faults.get(evidence);
    const dataTrail = faults.get(dataEvidence)?.trail;
    const retold = dataTrail !== undefined && takesSameJobs(dataTrail, fault?.trail);
    const trail = retold ? dataTrail : fault?.trail;
    if (!fault || !trail?.hop) throw new Error("A consumer was recorded without a path.");
    const { job, at } = graph.derivation(trail.hop.derivation);
    return { reason: fault.reason, at: (retold ? trail.hop.at : fault.at) ?? at, job, path: pathTo(trail) };
  };
  return consumers.map((consumer) => {
    const { card, effect, wouldBe, columns, rows, depth, score, reader, shownUsage: usage } = consumer;
    const { summary } = card;
    const { reason, at, job, path } = reader ? storyOfReader(reader) : storyOf(consumer);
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
      columns: columns.slice(),
      rows,
      reason,
      job,
      depth,
      score,
      scoreReasons: scoreReasonsOf(consumer),
      path,
    };
    if (environment !== undefined) affected.environment = environment;
    if (suspect) affected.suspect = suspect.slice();
    if (freshWithinSeconds !== undefined) affected.freshWithinSeconds = freshWithinSeconds;
    if (wouldBe) affected.wouldBe = wouldBe;
    if (at) affected.at = at;
    if (usage) affected.usage = usage;
    if (reader) affected.reader = reader.reader;
    return affected;
  });
}

/** If so, the trail through columns explains a wait as well as the one through tables, and says more. */
function takesSameJobs(first: Trail | undefined, second: Trail | undefined): boolean {
  let [a, b] = [first, second];
  while (a?.hop && a.hop.derivation === b?.hop?.derivation) [a, b] = [a.previous, b.previous];
  return !a?.hop && !b?.hop;
}
