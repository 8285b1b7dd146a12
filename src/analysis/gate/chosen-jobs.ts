import { forwarding } from "../../graph/forward.js";
import type { DerivationId, DerivationRecord, LineageGraph } from "../../model/graph.js";

/** The graph without some of its jobs, and with the others amended. */
export function withJobs(
  graph: LineageGraph,
  hidden: ReadonlySet<DerivationId>,
  amend: (job: DerivationRecord) => DerivationRecord,
): LineageGraph {
  const shown = <T extends { readonly derivation: DerivationId }>(items: T[]): T[] =>
    items.filter(({ derivation }) => !hidden.has(derivation));
  const chosen = (jobs: DerivationRecord[]): DerivationRecord[] =>
    jobs.filter(({ id }) => !hidden.has(id)).map(amend);
  return {
    ...forwarding(graph),
    linksFrom: async (nodes) => shown(await graph.linksFrom(nodes)),
    linksInto: async (nodes) => shown(await graph.linksInto(nodes)),
    readsOf: async (nodes) =>
      shown(await graph.readsOf(nodes)).map((read) =>
        read.at?.line === 0 ? { ...read, at: undefined } : read,
      ),
    derivations: async (ids) => (await graph.derivations(ids)).map(amend),
    derivationsReading: async (ids) => chosen(await graph.derivationsReading(ids)),
    derivationsWriting: async (ids) => chosen(await graph.derivationsWriting(ids)),
  };
}
