import type { QualifiedName } from "../../model/dataset.js";
import { ensure, uniqueBy } from "../../model/knowledge/collections.js";
import type { ReportedDataset } from "../../model/run.js";
import { junctionName, needsJunction } from "../../model/wide-jobs.js";
import { type JsonObject, objectsOf } from "../files/json.js";
import { opaqueEdge, tableOf } from "../stated.js";
import { nameIn, oneOf } from "./fields.js";
import type { JobInputs } from "./lineage.js";

function keyOf({ namespace, name }: QualifiedName | JsonObject): string {
  return JSON.stringify([namespace, name]);
}

function isJob({ type }: JsonObject): boolean {
  return oneOf(["JOB"], type) !== undefined;
}

/** A job's `lineage` facet. It may name datasets that the event's own lists leave out. */
export class JobLineage {
  /** The event's inputs and outputs, and then those that only the facet names. */
  readonly inputs: ReportedDataset[];
  readonly outputs: JsonObject[];
  /** Those that `inputsOf` has given out so far. They are outputs too. */
  readonly junctions: ReportedDataset[] = [];
  readonly #entries = new Map<string, JsonObject>();
  readonly #inputsByJob = new Map<string, readonly QualifiedName[]>();
  readonly #sourcesByJob = new Map<string, readonly QualifiedName[]>();

  constructor(
    facet: JsonObject | undefined,
    private readonly job: QualifiedName,
    inputs: readonly ReportedDataset[],
    outputs: readonly JsonObject[],
  ) {
    const targets: QualifiedName[] = [];
    for (const entry of objectsOf(facet?.entries)) {
      const name = nameIn(entry);
      if (isJob(entry)) {
        ensure(this.#inputsByJob, keyOf(name ?? job), () =>
          objectsOf(entry.inputs).flatMap((input) => (isJob(input) ? [] : (nameIn(input) ?? []))),
        );
      } else if (name) {
        ensure(this.#entries, keyOf(entry), () => entry);
        targets.push(name);
      }
    }
    const beyond = (
      listed: readonly (QualifiedName | JsonObject)[],
      more: readonly QualifiedName[],
    ): QualifiedName[] => {
      const known = new Set(listed.map(keyOf));
      return uniqueBy(more, keyOf).filter((name) => !known.has(keyOf(name)));
    };
    const own = this.#inputsByJob.get(keyOf(job));
    this.inputs = own ? [...inputs, ...beyond(inputs, own)] : [...inputs];
    this.outputs =
      targets.length > 0
        ? [...outputs, ...beyond(outputs, targets).map((name) => ({ ...name }))]
        : [...outputs];
  }

  entryFor(output: QualifiedName): JsonObject | undefined {
    return this.#entries.size > 0 ? this.#entries.get(keyOf(output)) : undefined;
  }

  readonly inputsOf: JobInputs = (source) => {
    const job = nameIn(source) ?? this.job;
    const key = keyOf(job);
    const inputs = this.#inputsByJob.get(key) ?? (key === keyOf(this.job) ? this.inputs : undefined);
    if (!inputs || !needsJunction(inputs.length, this.outputs.length)) return inputs;
    return ensure(this.#sourcesByJob, key, () => {
      // In this job's namespace, since the event's sender may have no right to the other's.
      const junction = junctionName(
        { namespace: this.job.namespace, name: job.name },
        this.outputs.flatMap((output) => nameIn(output) ?? []),
      );
      const edges = inputs.map((input) => opaqueEdge(tableOf(input), tableOf(junction)));
      this.junctions.push({ ...junction, kind: "query", lineage: { edges, complete: true } });
      return [junction];
    });
  };
}
