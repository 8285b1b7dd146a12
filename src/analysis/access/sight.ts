import type { LineageGraph } from "../../graph/graph.js";
import type { QualifiedName } from "../../model/dataset.js";
import type { DatasetId } from "../../model/graph.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";

export const HIDDEN = "(hidden)";
export const HIDDEN_JOB: QualifiedName = { namespace: HIDDEN, name: HIDDEN };

/** What a caller may see: the namespaces, and the form in which each value is shown. */
export interface Lens {
  allows(namespace: string): boolean;
  readonly masksSql: boolean;
  readonly masksColumns: boolean;
  show<Value>(value: Value): Value;
  /** The column that a shown name stands for. */
  realColumn(shown: string): string;
}

/** Which datasets of one snapshot are in view, and which hidden ones a question ran into. */
export class Sight {
  readonly met = new Set<DatasetId>();

  constructor(
    readonly whole: LineageGraph,
    readonly lens: Lens,
  ) {}

  readonly sees = (id: DatasetId): boolean => this.seesName(this.whole.dataset(id));

  /** As `sees`, where a hidden one means that lineage goes on out of view. */
  readonly reaches = (id: DatasetId): boolean => {
    if (!this.sees(id)) this.met.add(id);
    return this.sees(id);
  };

  readonly seesName = ({ namespace }: QualifiedName): boolean => this.lens.allows(namespace);

  job(job: QualifiedName): QualifiedName {
    return this.seesName(job) ? job : HIDDEN_JOB;
  }
}

/** It still says that something is unknown, with none of the words that could quote SQL or name a dataset. */
export function bareGap({ code, unbounded }: Gap): Gap {
  const message = `There is a blind spot (${code}) whose details your access does not show.`;
  return withoutBlanks({ code, message, fix: "Ask someone with wider access.", unbounded });
}

/** `amount` is exact. Without it, only the first hidden datasets were met. */
export function hiddenGap(amount?: number): Gap {
  const what = amount === undefined ? "assets" : `${amount} asset${amount === 1 ? "" : "s"}`;
  return {
    code: "hidden-by-access",
    message: `The lineage goes on to ${what} that your access does not show.`,
    fix: "Someone whose access covers every namespace can see the rest.",
    unbounded: true,
  };
}
