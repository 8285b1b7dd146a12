import { excludes } from "../../graph/crossings.js";
import type { LineageGraph } from "../../graph/graph.js";
import { lastPart, rootOf } from "../../graph/names.js";
import { type Path, startAt } from "../../graph/path.js";
import { startEverywhere } from "../../graph/values.js";
import type { DatasetId, DerivationId, DerivationRecord, Link } from "../../model/graph.js";
import { ANY_COLUMN } from "../../model/lineage.js";
import type { KnownEffects } from "../impact/consequences.js";
import type { Change } from "../impact/types.js";
import type { Attribution } from "./attribution.js";
import type { Pair } from "./pairs.js";
import { isLoss, type Shift, through } from "./shifts.js";
import type { Difference } from "./types.js";
import { columnOf, type Shape } from "./version.js";

type Faults = KnownEffects["faults"][number][];

/** Turns edits into what the walk of an impact starts from. The reader's graph lacks the `hidden` jobs. */
export async function knownEffectsOf(
  graph: LineageGraph,
  attribution: Attribution,
  hidden: ReadonlySet<DerivationId>,
): Promise<{ seeds: Change[]; knownEffects: KnownEffects }> {
  const faults: Faults = [...attribution.faults];
  const altered = attribution.altered.filter(({ step }) => !step || !hidden.has(step.derivation));
  for (const shift of [...attribution.shifts.values()].flat().filter(({ isMoot }) => !isMoot)) {
    if (isLoss(shift)) faults.push(...failingWriters(graph, shift));
    else await meetPositions(graph, shift, { faults, altered });
  }

  const changes: Change[] = [];
  const mayDiffer: Path[] = [];
  for (const { pair, difference } of attribution.edits) {
    const isGone = difference.column === null && /drop|rename/.test(difference.change);
    if (isGone && pair.head && !pair.isRenamed) faults.push(...readersOfTable(graph, pair.head));
    const id = (isGone ? pair.remains : (pair.head ?? pair.remains))?.record.id;
    if (id === undefined) continue;
    const { change, column } = difference;
    if (change !== "unreadable") changes.push(...changesFor(graph, id, pair, difference));
    else if (column === null) mayDiffer.push(...startEverywhere(graph, id));
    else mayDiffer.push(startAt({ dataset: id, column }));
  }
  altered.push(...mayDiffer.map((path) => ({ ...path, certain: false })));
  const felt = faults.filter(({ job }) => !hidden.has(job.id));
  const { losses } = attribution;
  return { seeds: changes, knownEffects: { faults: felt, altered, losses } };
}

function changesFor(
  graph: LineageGraph,
  dataset: DatasetId,
  { head }: Pair,
  difference: Difference,
): Change[] {
  const { change: kind, column } = difference;
  if (kind === "add" || kind === "unreadable") return [];
  if (kind === "reorder") return head?.record.kind === "file" ? [{ dataset, column, kind: "values" }] : [];
  if (column !== ANY_COLUMN) return [{ dataset, column, kind }];
  // The star stands for each column that somebody reads and that the code does not name.
  return graph
    .nodes(dataset)
    .filter((node) => node.column !== null && !(head && columnOf(head, rootOf(node.column))))
    .map((node) => ({ dataset, column: node.column, kind: node.column === ANY_COLUMN ? "values" : kind }));
}

/** A model that is made ephemeral leaves no table, which only the models of its own project can do without. */
function readersOfTable(graph: LineageGraph, { record, jobs }: Shape): Faults {
  const start = { path: startAt({ dataset: record.id, column: null }) };
  return graph
    .readers(record.id)
    .filter(({ job, origin }) => origin === "declared" || job.namespace !== jobs[0]?.job.namespace)
    .map((job) => ({
      job,
      fault: { path: through(start, job, null), reason: `reads ${lastPart(record.name)}`, at: job.at },
    }));
}

/** An INSERT or UPDATE that still names a lost column. */
function failingWriters(graph: LineageGraph, shift: Shift): Faults {
  if (shift.column === null) {
    const jobs = graph.writers(shift.path.dataset).filter(({ mode }) => mode === "append");
    return jobs.map((job) => ({
      job,
      fault: { path: through(shift, job, null), reason: "is still written to", at: job.at },
    }));
  }
  const nodes = graph.nodesAt(shift.path.dataset, shift.column).map(({ id }) => id);
  const writes = nodes.flatMap((id) => graph.reads(id)).filter(({ written }) => written);
  return writes.map(({ derivation, at }) => {
    const job = graph.derivation(derivation);
    const path = through(shift, job, shift.column, undefined, at);
    return { job, fault: { path, reason: `a job still writes ${shift.column}`, at } };
  });
}

function linksOfJob(graph: LineageGraph, job: DerivationRecord): Link[] {
  const nodes = graph.nodes(job.output).map(({ id }) => id);
  return nodes.flatMap((id) => graph.linksInto(id)).filter(({ derivation }) => derivation === job.id);
}

/** A job that names another table's column bare may fail once the changed table has a column of that name too. */
function madeAmbiguous(job: DerivationRecord, links: readonly Link[], shift: Shift): Faults {
  const column = shift.change === "add" ? shift.column?.toLowerCase() : undefined;
  const link = links.find(
    ({ from, expression = "" }) =>
      from.dataset !== shift.path.dataset &&
      from.column?.toLowerCase() === column &&
      [
        ...expression
          .toLowerCase()
          .replace(/["`]|\bas\s+\S+/g, "")
          .matchAll(/[\p{L}\p{N}_.]+/gu),
      ].some(([name]) => name === column),
  );
  if (!link || column === undefined) return [];
  const path = { ...through(shift, job, link.to.column, undefined, link.at), certain: false };
  return [
    {
      job,
      fault: { path, reason: `names ${shift.column}, which two of its tables may now have`, at: link.at },
    },
  ];
}

/** For readers whose SQL cannot show it: those outside the repository, and stars over unknown columns. */
async function meetPositions(
  graph: LineageGraph,
  shift: Shift,
  found: { faults: Faults; altered: Path[] },
  seen = new Set<DatasetId>(),
): Promise<void> {
  const { dataset } = shift.path;
  if ((shift.column === null && shift.change === "add") || seen.has(dataset)) return;
  seen.add(dataset);
  for (const job of graph.readers(dataset)) {
    if (!job.hashes) {
      const links = linksOfJob(graph, job);
      found.faults.push(...madeAmbiguous(job, links, shift));
      // Its star hands the change on to its own readers.
      const star = links.find(
        (link) => link.star && link.from.dataset === dataset && !excludes(link, shift.column ?? ""),
      );
      if (star && job.alignments.length === 0)
        await meetPositions(graph, { ...shift, path: through(shift, job, shift.column, star) }, found, seen);
    }
    for (const { construct, sides, at } of job.alignments) {
      const own = sides.map((side) => side.filter((node) => node.dataset === dataset));
      const isOpen = sides.flat().some(({ column }) => column === ANY_COLUMN);
      if ((job.hashes && !isOpen) || new Set(own.map((side) => side.length > 0)).size < 2) continue;
      shift.onFelt?.();
      if (shift.change === "add") {
        const reason = `its ${construct.replace(/^an? /, "")} no longer lines up: a * gains ${shift.column}`;
        const path = { ...through(shift, job, null, undefined, at), certain: !isOpen };
        found.faults.push({ job, fault: { path, reason, at } });
        continue;
      }

      for (const { column } of graph.nodes(job.output))
        if (column !== null)
          found.altered.push({ ...through(shift, job, column, undefined, at), certain: false });
    }
  }
}
