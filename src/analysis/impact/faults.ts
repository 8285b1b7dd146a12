import { type Crossing, excludes } from "../../graph/crossings.js";
import type { LineageGraph } from "../../graph/graph.js";
import { isWithin } from "../../graph/names.js";
import { extend, type Path, type Step } from "../../graph/path.js";
import type { DerivationRecord, GraphNode, ReadLink } from "../../model/graph.js";
import { ANY_COLUMN, type Place } from "../../model/lineage.js";
import { carry, type Loss } from "./losses.js";

/** Why a job fails. The path ends at its output. */
export interface Fault {
  readonly path: Path;
  readonly reason: string;
  readonly at?: Place | undefined;
}

/** All the ways in which one loss meets one job. */
export interface Contact {
  readonly loss: Loss;
  readonly crossings: Crossing[];
  readonly reads: ReadLink[];
}

/** Every reason for which these losses fail the job, the most telling first. */
export function faultsOf(graph: LineageGraph, job: DerivationRecord, contacts: readonly Contact[]): Fault[] {
  const dropped = contacts.filter(({ loss }) => loss.kind === "drop");
  const gone = contacts.filter(({ loss }) => loss.kind !== "type");
  return [
    ...gone.flatMap((contact) => namedInCode(graph, job, contact)),
    ...gone.flatMap((contact) => behindTableLevel(job, contact)),
    ...job.alignments.flatMap((alignment) => misaligned(graph, job, alignment, dropped)),
    ...contacts.flatMap((contact) => againstFixedShape(job, contact)),
  ];
}

/** Follows a real link where there is one. A column that is named and not used has none. */
function pathInto(job: DerivationRecord, { loss, crossings }: Contact, certain: boolean, at?: Place): Path {
  const usable = crossings.filter(
    ({ link, path }) => link.subtype !== "OPAQUE" && (path.certain || !certain),
  );
  const crossing = usable.find(({ link }) => link.at?.line === at?.line) ?? usable[0];
  if (crossing) return { ...crossing.path, certain: loss.certain && certain };
  return pathOfMention(job, loss, certain, at);
}

/** Stands in for a link where a job names something that its output does not use. */
export function pathOfMention(job: DerivationRecord, from: Path, certain: boolean, at?: Place): Path {
  const step: Step = {
    from,
    to: { dataset: job.output, column: null },
    type: "INDIRECT",
    subtype: "ROWS",
    certainty: certain ? "exact" : "possible",
    inert: true,
    derivation: job.id,
    ...(at && { at }),
  };
  return extend(from, step, step.to, certain);
}

function namedInCode(graph: LineageGraph, job: DerivationRecord, contact: Contact): Fault[] {
  const inOrder = contact.reads
    .filter((read) => !isOverruled(graph, job, read))
    .sort((a, b) => (a.at?.line ?? 0) - (b.at?.line ?? 0) || (a.at?.column ?? 0) - (b.at?.column ?? 0));
  const read = inOrder.find(({ certainty }) => certainty === "exact") ?? inOrder[0];
  if (!read) return [];
  const certain = read.certainty === "exact";
  const name = contact.loss.column;
  const reason = certain
    ? `${read.written ? "writes" : "names"} ${name}`
    : `names a column that may be ${name}`;
  return [{ path: pathInto(job, contact, certain, read.at), reason, at: read.at }];
}

/** The reads of stated lineage are assumed from its edges. Where we have the SQL of that step, it knows better. */
function isOverruled(graph: LineageGraph, job: DerivationRecord, { node }: ReadLink): boolean {
  if (job.origin !== "run") return false;
  const analysed = graph
    .readers(node.dataset)
    .filter((other) => other.output === job.output && other.origin === "code");
  return graph
    .linksFrom(node.id)
    .some((link) => link.star && analysed.some(({ id }) => id === link.derivation));
}

function behindTableLevel(job: DerivationRecord, { loss, crossings }: Contact): Fault[] {
  const reason = `may name ${loss.column}: its lineage is known only at table level`;
  return crossings
    .filter(({ link }) => link.subtype === "OPAQUE")
    .map(({ link, path }) => ({ path, reason, at: link.at ?? job.at }));
}

function misaligned(
  graph: LineageGraph,
  job: DerivationRecord,
  { construct, sides, at }: DerivationRecord["alignments"][number],
  dropped: readonly Contact[],
): Fault[] {
  // Those who write the changed column itself are not its consumers.
  const felt = dropped.filter(
    ({ loss }) => loss.step || construct !== "INSERT" || loss.dataset !== job.output,
  );
  const lost = sides.map((side) =>
    felt.flatMap((contact) => takenFrom(graph, job, side, contact.loss).map(() => contact)),
  );
  const differ = (counted: (contact: Contact) => boolean): boolean =>
    new Set(lost.map((side) => side.filter(counted).length)).size > 1;
  // It is certain only if it fails whether or not the doubtful losses are real.
  const outcomes = [differ(({ loss }) => loss.certain), differ(() => true)];
  const suspects = lost.toSorted((a, b) => b.length - a.length).flat();
  const culprit = suspects.find(({ loss }) => loss.certain) ?? suspects[0];
  if (!culprit || !outcomes.includes(true)) return [];
  const reason = `its ${construct.replace(/^an? /, "")} no longer lines up: a * loses ${culprit.loss.column}`;
  return [{ path: pathInto(job, culprit, !outcomes.includes(false), at), reason, at }];
}

/** The columns of one side that a drop takes away. */
function takenFrom(
  graph: LineageGraph,
  job: DerivationRecord,
  side: readonly GraphNode[],
  { dataset, column }: Loss,
): GraphNode[] {
  const own = side.filter((node) => node.dataset === dataset);
  const family = new Set(graph.nodesAt(dataset, column).map((node) => node.id));
  const named = own.filter((node) => family.has(node.id) && isWithin(node.column ?? "", column));
  if (named.length > 0 || column.includes(".")) return named;
  return own.filter((node) => {
    if (node.column !== ANY_COLUMN) return false;
    const links = graph.linksFrom(node.id).filter((link) => link.derivation === job.id);
    return links.length === 0 || !links.every((link) => excludes(link, column));
  });
}

function againstFixedShape(job: DerivationRecord, { loss, crossings }: Contact): Fault[] {
  const retyped = loss.kind === "type";
  if (!(retyped ? job.traits.fixedTypes : job.traits.fixedColumns)) return [];
  return crossings.flatMap((crossing) => {
    const at = crossing.link.at ?? job.at;
    if (retyped && crossing.link.subtype === "OPAQUE") {
      return [{ path: crossing.path, reason: "its types are fixed, and one may change", at }];
    }
    const path = carry(loss, crossing);
    if (!path || (crossing.ofParent && !retyped)) return [];
    const reason = retyped
      ? `its types are fixed, and that of ${path.column} changes`
      : `its columns are fixed, and it loses ${path.column} through a *`;
    return [{ path, reason, at }];
  });
}
