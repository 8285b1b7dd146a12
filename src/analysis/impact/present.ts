import type { GraphReader } from "../../graph/reader.js";
import { derivationsOn, pathBuilder, type Trail } from "../../graph/trail.js";
import type { UsageSummary } from "../usage/summary.js";
import { type Evidence, faultsBehind } from "./ledger.js";
import { type Contender, scoreReasonsOf } from "./rank.js";
import type { AffectedReader } from "./readers.js";
import type { Affected } from "./types.js";

export interface Judged extends Contender {
  readonly columns: string[];
  readonly rows: boolean;
  /** A dataset has evidence, and a user whose queries are affected has `reader`. */
  readonly evidence: Evidence | undefined;
  /** How the change reaches the data of one that waits. */
  readonly dataEvidence: Evidence | undefined;
  readonly reader: AffectedReader | undefined;
  shownUsage: UsageSummary | undefined;
}

/** Paths, places and reasons are worked out here, for these consumers alone. */
export async function present(graph: GraphReader, consumers: readonly Judged[]): Promise<Affected[]> {
  const faults = await faultsBehind(
    consumers.flatMap(({ evidence, dataEvidence }) => [evidence ?? [], dataEvidence ?? []].flat()),
  );
  await graph.derivations.load(derivationsOn([...faults.values()].map(({ trail }) => trail)));
  const pathTo = pathBuilder(graph);
  return consumers.map((consumer) => {
    const { card, effect, wouldBe, columns, rows, depth, score, reader, shownUsage: usage } = consumer;
    const { summary } = card;
    const verdict = {
      ...summary,
      owners: [...summary.owners],
      tags: [...summary.tags],
      ...(summary.suspect && { suspect: [...summary.suspect] }),
      effect,
      ...(wouldBe && { wouldBe }),
      columns,
      rows,
    };
    const scoreReasons = scoreReasonsOf(consumer);
    if (reader) {
      const { reason, hit, lastEdge } = reader;
      const { at } = hit.reading;
      const job = { namespace: summary.namespace, name: summary.dataset };
      const path = [...pathTo(hit.trail), lastEdge];
      return {
        ...verdict,
        reason,
        ...(at && { at }),
        job,
        depth,
        score,
        scoreReasons,
        path,
        reader: reader.reader,
      };
    }
    const fault = faults.get(consumer.evidence);
    const dataTrail = faults.get(consumer.dataEvidence)?.trail;
    const retold = dataTrail !== undefined && takesSameJobs(dataTrail, fault?.trail);
    const trail = retold ? dataTrail : fault?.trail;
    if (!fault || !trail?.hop) throw new Error("A consumer was recorded without a path.");
    const { job, at: jobAt } = graph.derivation(trail.hop.derivation);
    const at = (retold ? trail.hop.at : fault.at) ?? jobAt;
    const { reason } = fault;
    const path = pathTo(trail);
    return {
      ...verdict,
      reason,
      ...(at && { at }),
      job,
      depth,
      score,
      scoreReasons,
      path,
      ...(usage && { usage }),
    };
  });
}

/** If so, the trail through columns explains a wait as well as the one through tables, and says more. */
function takesSameJobs(first: Trail | undefined, second: Trail | undefined): boolean {
  let [a, b] = [first, second];
  while (a?.hop && a.hop.derivation === b?.hop?.derivation) [a, b] = [a.previous, b.previous];
  return !a?.hop && !b?.hop;
}
