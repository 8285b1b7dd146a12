import { hasSuffix, lastPart } from "../../graph/names.js";
import type { DatasetRecord } from "../../model/graph.js";
import { isIn } from "../asset/spelling.js";
import type { Context } from "../context.js";
import type { PlannedName } from "./types.js";

export function nameOf({ namespace, dataset, environment }: PlannedName): PlannedName {
  return { namespace, dataset, ...(environment !== undefined && { environment }) };
}

export function keyOf({ namespace, dataset, environment }: PlannedName): string {
  return JSON.stringify([namespace, dataset, environment]);
}

/** The dataset that this name means now: later events may have given it a fuller name. */
export function findDataset(
  { graph, stewards }: Context,
  { namespace, dataset, environment }: PlannedName,
): DatasetRecord | undefined {
  const named = graph
    .datasetsEndingIn(lastPart(dataset))
    .filter((record) => [record, ...record.aliases].some(({ name }) => hasSuffix(name, dataset)));
  const here = named.filter(
    (record) =>
      // Scanned SQL knows only its platform, where events also name a server.
      (isIn(record, namespace) || record.namespace.startsWith(`${namespace}://`)) &&
      (environment === undefined || stewards.apply(record).environment === environment),
  );
  const exact = here.filter((record) =>
    [record, ...record.aliases].some((each) => each.name === dataset && each.namespace === namespace),
  );
  const plain = exact.filter((record) => stewards.apply(record).environment === environment);
  return [plain, exact, here].find((candidates) => candidates.length === 1)?.[0];
}
