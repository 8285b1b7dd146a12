import { type Name, nameIn } from "../model/knowledge/names.js";
import { ANY_COLUMN, type Edge, type Read, type Ref } from "../model/lineage.js";
import type { JobObservation, StatedLineage } from "../model/observation.js";
import type { Consultation } from "./consultation.js";

/** Whether the job has names without a namespace, whose meaning depends on what else is known. */
export function hasReferences({ stated = [] }: JobObservation): boolean {
  return stated.some(({ output, edges }) => !output.namespace || edges.some(({ from }) => !from.namespace));
}

/** A declared `raw.orders.amount` that is no dataset is a column, if a dataset has the start of that name. */
export function withColumnsFound(
  lineage: StatedLineage,
  consultation: Consultation,
  environment: string | undefined,
): StatedLineage {
  const isKnown = (name: Name): boolean => consultation.ask("reference", name).found === true;
  const split = (ref: Ref): Ref => {
    if (ref.namespace || ref.dataset === null || ref.column !== ANY_COLUMN) return ref;
    const parts = ref.dataset.split(".");
    for (let length = parts.length; length > 0; length--) {
      const name = parts.slice(0, length).join(".");
      if (!isKnown(nameIn({ name }, environment))) continue;
      return { dataset: name, column: parts.slice(length).join(".") || ANY_COLUMN };
    }
    return ref;
  };

  const { namespace, name } = lineage.output;
  const target = split({ namespace, dataset: name, column: ANY_COLUMN });
  const reads: Read[] = [...lineage.reads];
  const edges = lineage.edges.flatMap((edge): Edge[] => {
    if (edge.subtype !== "OPAQUE") return [edge];
    const from = split(edge.from);
    if (from.column === ANY_COLUMN) return [edge];
    const { certainty, at } = edge;
    if (at) reads.push({ ...from, certainty, at });
    const to = { ...target, column: target.column === ANY_COLUMN ? from.column : target.column };
    return [
      { ...edge, from, to, type: "DIRECT", subtype: "TRANSFORMATION" },
      { ...edge, from: { ...from, column: null }, to: { ...target, column: null }, subtype: "ROWS" },
    ];
  });
  return { ...lineage, output: { namespace, name: target.dataset ?? name }, edges, reads };
}
