import { differ, type Observed } from "./judge.js";
import { type Change, downstreamOf, type Pipeline } from "./pipeline.js";
import type { Prediction } from "./predictions.js";

class Share {
  alarms = 0;
  real = 0;

  add(isAlarm: boolean, isReal: boolean) {
    if (isAlarm) this.alarms++;
    if (isAlarm && isReal) this.real++;
  }

  get falseAlarms() {
    return this.alarms - this.real;
  }

  get precision() {
    return this.real / this.alarms;
  }

  toString() {
    return `${(100 * this.precision).toFixed(1)}% of ${this.alarms}`;
  }
}

const level = () => ({ knockon: new Share(), tableLineage: new Share() });

/**
 * How many alarms came true. For values and rows this is a lower bound: a real dependency shows only if
 * one of the few mutations happens to reach it.
 */
export class Precision {
  readonly datasets = level();
  readonly columns = level();
  readonly breaks = level();

  add(pipeline: Pipeline, change: Change, prediction: Prediction, seen: readonly Observed[]) {
    if (seen.length === 0) return;
    const downstream = downstreamOf(pipeline, change.table);
    for (const table of new Set([...downstream, ...prediction.keys()])) {
      const contents = seen[0].before.tables.get(table);
      if (!contents || table === change.table) continue;
      const said = prediction.get(table);
      const count = ({ knockon, tableLineage }, isAlarm, isReal) => {
        knockon.add(isAlarm, isReal);
        tableLineage.add(downstream.includes(table), isReal);
      };
      if (change.kind === "drop" || change.kind === "rename") {
        count(this.breaks, said?.effect === "breaks", seen[0].after.failures.has(table));
        continue;
      }
      const changed = (columns) =>
        seen.some(({ before, after }) => differ(before.tables.get(table), after.tables.get(table), columns));
      count(this.datasets, said !== undefined, changed(contents.columns));
      for (const column of contents.columns) {
        count(
          this.columns,
          said?.rows || said?.columns.includes(column) || said?.columns.includes("*"),
          changed([column]),
        );
      }
    }
  }

  toString() {
    return ["datasets", "columns", "breaks"]
      .map(
        (name) => `  precision, ${name}: ${this[name].knockon} (table lineage: ${this[name].tableLineage})`,
      )
      .join("\n");
  }
}
