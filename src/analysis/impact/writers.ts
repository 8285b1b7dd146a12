import type { LineageGraph } from "../../graph/graph.js";
import { isWithin } from "../../graph/names.js";
import { refOf } from "../../graph/path.js";
import type { DerivationId } from "../../model/graph.js";
import { compareText, uniqueBy } from "../../model/knowledge/collections.js";
import { nameKey } from "../../model/knowledge/names.js";
import type { Place } from "../../model/lineage.js";
import type { Change, Writer } from "./types.js";

interface Write {
  readonly derivation: DerivationId;
  readonly at?: Place | undefined;
}

/** The jobs that put data into what is dropped or renamed. One that makes the whole table is the change itself. */
export function writersOf(graph: LineageGraph, changes: readonly Change[]): Writer[] {
  const writers: Writer[] = [];
  for (const change of changes.filter(({ kind }) => kind === "drop" || kind === "rename")) {
    const writes = uniqueBy(writesTo(graph, change), (write) => write.derivation);
    for (const { derivation, at } of writes) {
      writers.push({
        job: graph.derivation(derivation).job,
        asset: refOf(graph, change),
        ...(at && { at }),
      });
    }
  }
  // A job has a derivation for each table that it writes and each result that it gives, and all of them fail with it.
  writers.sort((a, b) => compareText(a.job.name, b.job.name) || (a.at?.line ?? 0) - (b.at?.line ?? 0));
  return uniqueBy(writers, ({ job }) => nameKey(job));
}

function writesTo(graph: LineageGraph, { dataset, column, kind }: Change): Write[] {
  const appenders = graph
    .writers(dataset)
    .filter(({ mode, origin }) => mode === "append" && origin === "code");
  if (column === null) return appenders.map(({ id, at }) => ({ derivation: id, at }));
  const nodes = graph
    .nodesAt(dataset, column)
    .flatMap((node) => (isWithin(node.column ?? "", column) ? node.id : []));
  const byName = nodes.flatMap((id) => graph.reads(id)).filter((read) => read.written);
  if (kind === "rename") return byName;
  // An INSERT with no list of columns fills this one by its position.
  const links = nodes.flatMap((id) => graph.linksInto(id));
  return [...byName, ...links.filter((link) => appenders.some(({ id }) => id === link.derivation))];
}
