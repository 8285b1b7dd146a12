import type { QualifiedName } from "./dataset.js";
import { digest } from "./knowledge/digest.js";

const MOST_PAIRS = 2500;
const FEW = 10;

/**
 * Table-level lineage says only that each input of a job may reach each output. For a replication of 2,000 tables that
 * is four million edges. Such a job gets one junction dataset, which every input reaches and every output reads.
 */
export function needsJunction(inputs: number, outputs: number): boolean {
  return inputs > FEW && outputs > FEW && inputs * outputs > MOST_PAIRS;
}

/**
 * A run that writes the same outputs replaces the junction's inputs, as it would have replaced theirs. One that writes
 * others gets its own junction, so that the outputs which it leaves alone keep their lineage.
 */
export function junctionName(job: QualifiedName, outputs: readonly QualifiedName[]): QualifiedName {
  const id = digest(outputs.map(({ namespace, name }) => `${namespace} ${name}`).sort());
  return {
    namespace: job.namespace,
    name: `${job.name} (inputs ${id
      .toLowerCase()
      .replace(/[^a-z0-9]/g, "")
      .slice(0, 8)})`,
  };
}
