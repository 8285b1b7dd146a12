import { type EncodedEdges, encodeEdges, type Topology } from "../../graph/edge-set.js";
import { compareText } from "../../model/knowledge/collections.js";
import { digestText } from "../../model/knowledge/digest.js";
import type { DerivedOutput } from "../../model/knowledge/fact.js";
import { nameKey } from "../../model/knowledge/names.js";
import type { Session } from "../database/database.js";

export interface EdgeSet extends Omit<EncodedEdges, "meaning"> {
  /** A hash of its content, without positions. */
  readonly id: string;
  /** A hash of all that is stored. */
  readonly layout: string;
}

/** A document's set belongs to one fact, which keeps its positions current. Runs of a job share theirs. */
export function edgeSetOf({ recipe, slices }: DerivedOutput, fact: string): EdgeSet {
  const isClaim = recipe.document === "";
  const sorted = slices.toSorted((left, right) => compareText(nameKey(left.name), nameKey(right.name)));
  // A line of an event's SQL is of no use without that SQL, and differs between runs.
  const { meaning, topology, details, inputIds } = encodeEdges(sorted, isClaim);
  const layout = digestText(topology + details);
  const { namespace, name } = recipe.job;
  const owner = JSON.stringify([isClaim ? "" : fact, namespace, name, nameKey(recipe.output)]);
  return { id: digestText(owner + (isClaim ? layout : meaning)), layout, topology, details, inputIds };
}

export async function saveEdgeSets(session: Session, sets: ReadonlyMap<string, EdgeSet>): Promise<void> {
  const sql = "select id, layout from edge_sets where id in ?";
  const stored = new Map(
    (await session.all<{ id: string; layout: string }>(sql, [...sets.keys()])).map((row) => [
      row.id,
      row.layout,
    ]),
  );
  const changed = [...sets.values()].filter(({ id, layout }) => stored.get(id) !== layout);
  await session.upsert(
    "edge_sets",
    changed.map(({ id, layout, topology, details }) => ({ id, layout, topology, details })),
  );
  await session.insert(
    "edge_inputs",
    changed.flatMap(({ id, inputIds }) => inputIds.map((input) => ({ input_id: input, set_id: id }))),
  );
}

/** Removes those of these sets that no derivation has any longer. */
export async function removeUnusedEdgeSets(session: Session, ids: readonly string[]): Promise<void> {
  const unused = await session.all<{ id: string; topology: string }>(
    "select id, topology from edge_sets e where id in ? and not exists (select 1 from derivations d where d.set_id = e.id)",
    ids,
  );
  await session.remove("edge_sets", unused);
  await session.remove(
    "edge_inputs",
    unused.flatMap(({ id, topology }) => {
      const [, ...inputs]: Topology = JSON.parse(topology);
      return inputs.map(([input]) => ({ input_id: input, set_id: id }));
    }),
  );
}
