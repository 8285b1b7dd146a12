import type { Touch, Write } from "../../model/activity.js";
import type { DatasetId } from "../../model/graph.js";
import type { RunRecord } from "../../model/history.js";
import { ensure } from "../../model/knowledge/collections.js";
import { replacementOf, type Taint } from "./consumption.js";
import { iso, startOf, successes } from "./episode.js";
import { datasetsNamed, EVERY_RUN, type Stored } from "./origins.js";
import { writesTo } from "./writes.js";

/** The reads and writes of each dataset since the trouble began, fetched once. */
export class Ledger {
  readonly #reads = new Map<DatasetId, Promise<Touch[]>>();
  readonly #writes = new Map<DatasetId, Promise<readonly Write[]>>();
  readonly #window;

  constructor(
    private readonly context: Stored,
    origins: readonly Taint[],
  ) {
    const first = Math.min(
      ...origins.map(({ write, everyRead }) => (write && !everyRead ? startOf(write) : 0)),
    );
    this.#window = { ...EVERY_RUN, since: first > 0 ? iso(first) : undefined };
  }

  readsOf(id: DatasetId): Promise<Touch[]> {
    return ensure(this.#reads, id, () => this.context.history.readsOf(id, this.#window));
  }

  writesOf(id: DatasetId): Promise<readonly Write[]> {
    return ensure(this.#writes, id, () => writesTo(this.context.history, id, EVERY_RUN));
  }

  async outputsOf(run: RunRecord): Promise<Taint[]> {
    const taints: Taint[] = [];
    for (const dataset of datasetsNamed(this.context, run)) {
      const write = (await this.writesOf(dataset)).find((each) => each.run.id === run.id);
      if (write)
        taints.push({ dataset, write, partitions: write.data.partitions, version: write.data.version });
    }
    return taints;
  }

  async replacementOf(taint: Taint): Promise<ReturnType<typeof replacementOf>> {
    const { graph } = this.context;
    const keepsRows = graph
      .writers(taint.dataset)
      .some(
        ({ origin, mode, traits, inputs, output }) =>
          traits.accumulates || inputs.includes(output) || (origin === "code" && mode === "append"),
      );
    return replacementOf(taint, successes(await this.writesOf(taint.dataset)), keepsRows);
  }
}
