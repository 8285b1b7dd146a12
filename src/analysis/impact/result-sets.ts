import { groupBy, unique } from "../../model/knowledge/collections.js";
import { withoutResultNumber } from "../../model/knowledge/names.js";
import type { AffectedConsumers } from "./consumers.js";
import { EFFECT, IS_QUERY, WORST } from "./layout.js";
import type { Affected } from "./types.js";

/**
 * The graph keeps each bare SELECT of a procedure or script apart, as `report`, `report#2` and so on. To whoever
 * must mend it they are one consumer, so an impact lists the worst affected one, under the name of the job.
 */
export class ResultSets {
  /** By the row that is listed: all the rows that it stands for. */
  readonly #groups = new Map<number, number[]>();
  readonly #folded = new Set<number>();

  constructor(private readonly consumers: AffectedConsumers) {
    const byJob = groupBy(consumers.rowsWhere(IS_QUERY), (row) => {
      const { namespace, dataset, environment, tier, owners } = consumers.summaryAt(row);
      // A rule may give one result an owner or a tier of its own, which must not be lost.
      return JSON.stringify([namespace, withoutResultNumber(dataset), environment, tier, owners]);
    });
    for (const rows of byJob.values()) {
      const number = (row: number): number =>
        Number(/#(\d+)$/.exec(consumers.summaryAt(row).dataset)?.[1] ?? 1);
      const [worst = 0, ...others] = rows.sort(
        (a, b) =>
          consumers.at(a, EFFECT) - consumers.at(b, EFFECT) ||
          consumers.at(a, WORST) - consumers.at(b, WORST) ||
          number(a) - number(b),
      );
      this.#groups.set(worst, rows);
      for (const row of others) this.#folded.add(row);
    }
  }

  /** These rows, less those that another stands for. */
  once(rows: readonly number[]): readonly number[] {
    return this.#folded.size === 0 ? rows : rows.filter((row) => !this.#folded.has(row));
  }

  /** A listed consumer as its whole job, with the columns of all the affected results. */
  asJob(consumer: Affected, row: number | undefined): Affected {
    const rows = row === undefined ? undefined : this.#groups.get(row);
    if (!rows) return consumer;
    const dataset = withoutResultNumber(consumer.dataset);
    const contents = rows.map((each) => this.consumers.consumerAt(each));
    return {
      ...consumer,
      dataset,
      columns: unique(contents.flatMap(({ columns }) => columns)).sort(),
      rows: contents.some((each) => each.rows),
      path: consumer.path.map((edge) =>
        edge.to.dataset === consumer.dataset ? { ...edge, to: { ...edge.to, dataset } } : edge,
      ),
    };
  }
}
