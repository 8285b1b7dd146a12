/** Cuts both sides of a check into the smallest parts that can be analysed, or left out, by themselves. */
import { groupBy } from "../../../model/knowledge/collections.js";
import type { Observation } from "../../../model/observation.js";
import type { ReadDocument } from "../../../store/write/documents.js";

/**
 * What one document says about one job, dataset or alias, on both sides. An SQL file is one unit, and a dbt project
 * has a few for each node.
 */
export interface Unit {
  readonly document: string;
  /** Empty if the change adds it. */
  readonly before: readonly Observation[];
  /** Empty if the change removes it. */
  readonly after: readonly Observation[];
  /** The sides differ in more than the places that they give. */
  readonly isChanged: boolean;
}

/** Rules, owners, gaps and dbt's reviews are in no unit: they cost nothing to analyse, so a check always has them. */
export function listUnits(before: readonly ReadDocument[], after: readonly ReadDocument[]): Unit[] {
  const [earlier, later] = [byPath(before), byPath(after)];
  return [...new Set([...earlier.keys(), ...later.keys()])].flatMap((document) => {
    const [was, is] = [earlier.get(document), later.get(document)];
    const has = groupBy(is ?? [], topicOf);
    const had = was === is ? has : groupBy(was ?? [], topicOf);
    return [...(was === is ? has.keys() : new Set([...had.keys(), ...has.keys()]))].flatMap((topic) => {
      const [before, after] = [had.get(topic) ?? [], has.get(topic) ?? []];
      return topic === undefined ? [] : { document, before, after, isChanged: differ(before, after) };
    });
  });
}

function byPath(documents: readonly ReadDocument[]): Map<string, readonly Observation[]> {
  return new Map(documents.map(({ path, observations }) => [path, observations]));
}

function topicOf(observation: Observation): string | undefined {
  if (observation.type === "job") return `job ${observation.job.namespace} ${observation.job.name}`;
  if (observation.type === "dataset")
    return `dataset ${observation.dataset.namespace} ${observation.dataset.name}`;
  return observation.type === "alias" ? `alias ${JSON.stringify(observation.names)}` : undefined;
}

/** One new line in a YAML file moves all that follows it, so places do not count. */
export function differ(before: readonly Observation[], after: readonly Observation[]): boolean {
  if (before === after || JSON.stringify(before) === JSON.stringify(after)) return false;
  const withoutPlaces = (key: string, value: unknown): unknown =>
    key === "writtenAs" || (key === "at" && value instanceof Object && "line" in value) ? undefined : value;
  return JSON.stringify(before, withoutPlaces) !== JSON.stringify(after, withoutPlaces);
}
