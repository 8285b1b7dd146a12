import { hasSuffix } from "../../graph/names.js";
import { KnockonError } from "../../model/errors.js";
import { groupBy, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { ErasureEvidence, ErasureRequest } from "../../model/privacy.js";
import type { Stewards } from "../stewardship.js";
import type { Checklist } from "./checklist.js";
import { HOLDS_NOTHING } from "./retention.js";
import type { Erasure, ErasureItem, ErasureTask } from "./types.js";

/** A request keeps its first checklist, so that a copy stays on it after its job is gone. */
export interface OpenedErasure extends ErasureRequest {
  readonly tasks: readonly ErasureTask[];
}

/** Evidence keeps its item for the same reason. */
export interface StoredEvidence extends ErasureEvidence {
  readonly task: ErasureTask;
}

const CAVEAT =
  "This checklist records what people reported. knockon reads no data, so it cannot prove that anything was deleted.";

function taskKey({ id, namespace, dataset, environment }: ErasureTask): string {
  return JSON.stringify([dataset ?? id, namespace, environment]);
}

/** The checklist as the graph now gives it, with all that was ever on it and what was reported. */
export function erasureOf(
  { tasks: first, ...request }: OpenedErasure,
  now: Checklist,
  reports: readonly StoredEvidence[],
  stewards: Stewards,
): Erasure {
  const tasks = uniqueBy([...now.tasks, ...first, ...reports.map(({ task }) => task)], taskKey);
  const [then, current] = [first, now.tasks].map((each) => new Set(each.map(taskKey)));
  const evidence = groupBy(reports, ({ task }) => taskKey(task));
  const latest = (task: ErasureTask): ErasureEvidence | undefined => evidence.get(taskKey(task))?.at(-1);
  const namesakes = groupBy(tasks, ({ dataset, id }) => dataset ?? id);
  const idOf = ({ id, namespace, dataset, environment }: ErasureTask): string => {
    if (dataset === undefined) return id;
    if (namesakes.get(dataset)?.length === 1) return dataset;
    return `${namespace}::${dataset}${environment === undefined ? "" : `@${environment}`}`;
  };
  const mayRefill = (feeder: ErasureTask, cleared: ErasureEvidence): boolean => {
    if (feeder.kind && HOLDS_NOTHING.includes(feeder.kind)) return false;
    const { outcome = "open", at = "" } = latest(feeder) ?? {};
    return outcome === "open" || outcome === "retained" || (outcome === "erased" && at > cleared.at);
  };

  const items = tasks.map((task): ErasureItem => {
    const key = taskKey(task);
    const last = latest(task);
    const isClear = last?.outcome === "erased" || last?.outcome === "not-held";
    const refills = isClear ? (now.feeders.get(task) ?? []).filter((feeder) => mayRefill(feeder, last)) : [];
    const added = then?.has(key) ? undefined : "added";
    return withoutBlanks({
      ...task,
      id: idOf(task),
      outcome: last?.outcome ?? "open",
      evidence: (evidence.get(key) ?? []).map(({ outcome, evidence, by, at }) => ({
        outcome,
        evidence,
        by,
        at,
      })),
      since: current?.has(key) ? added : "gone",
      mayRefillFrom: refills.length > 0 ? refills.map(idOf) : undefined,
    });
  });
  const open = items.filter(({ outcome }) => outcome === "open").length;
  return {
    ...request,
    state: open > 0 ? "open" : "reported",
    open,
    items,
    contacts: unique(items.flatMap(({ owners }) => owners)).map((owner) => ({
      owner,
      contacts: stewards.contactsOf(owner),
    })),
    caveat: CAVEAT,
    gaps: now.gaps,
  };
}

/** By its id, or by a unique dotted suffix of it. */
export function findTask({ items, reference }: Erasure, name: string): ErasureTask {
  const exact = items.filter(({ id }) => id === name);
  const found = exact.length > 0 ? exact : items.filter(({ id, dataset }) => hasSuffix(dataset ?? id, name));
  const [item] = found;
  if (item && found.length === 1) {
    const { outcome: _o, evidence: _e, since: _s, mayRefillFrom: _m, ...task } = item;
    return task;
  }
  throw new KnockonError(
    item ? "ambiguous-asset" : "unknown-item",
    item ? `"${name}" could be several items.` : `The checklist of ${reference} has no item "${name}".`,
    `Use one of: ${(item ? found : items).map(({ id }) => id).join(", ")}.`,
  );
}
