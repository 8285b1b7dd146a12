import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import type { RunRecord } from "../../model/history.js";
import { compareText } from "../../model/knowledge/collections.js";
import { observeChange } from "./applied.js";
import { errorCites, errorNames } from "./failures.js";
import { findDataset, keyOf, nameOf } from "./names.js";
import { wavesOf } from "./order.js";
import type { Observing } from "./plan.js";
import { rulingOn } from "./predicted.js";
import { BASELINE_RUNS, endOf, runsSince, runsWriting, startOf } from "./runs.js";
import { type Signs, signsOf } from "./signs.js";
import type { Plan, PlannedConsumer, PlannedName, PlanOutcome, Verification } from "./types.js";
import { type Suspect, suspectKey, suspectsBelow, suspectsOf, troubleIn } from "./unpredicted.js";
import { type Findings, verdictOn } from "./verdict.js";

/** A dataset that the change has got to. */
interface Reached {
  readonly name: PlannedName;
  readonly record: DatasetRecord | undefined;
  /** From when its readers feel it. */
  readonly at: string;
  readonly columns: readonly string[];
  readonly state: "well" | "held up" | "unknown";
}

export interface VerifyTimes {
  readonly now: string;
  readonly appliedAt?: string;
}

/** Follows the change downstream in the order in which things ran, and compares each step with the plan. */
export async function verifyPlan(context: Observing, plan: Plan, times: VerifyTimes): Promise<Verification> {
  const inquiry = new Inquiry(context, plan, times);
  await inquiry.observeChanges();
  for (const consumer of wavesOf(plan.consumers).flat()) await inquiry.observeConsumer(consumer);
  await inquiry.observeOthers();
  return { plan: plan.id, ...verdictOn(inquiry.found, plan), ...inquiry.found, gaps: plan.gaps };
}

class Inquiry {
  readonly found: Findings = {
    changes: [],
    seen: [],
    notSeen: [],
    unmeasured: [],
    spared: [],
    worse: [],
    unpredicted: [],
    unexplained: [],
    earlier: [],
  };
  private readonly reached = new Map<string, Reached>();
  /** What the plan lists, and what has been looked at. */
  private readonly covered = new Set<string | DatasetId>();
  private readonly cleared = new Set<DatasetId>();
  private readonly since: string;

  constructor(
    private readonly context: Observing,
    private readonly plan: Plan,
    private readonly times: VerifyTimes,
  ) {
    this.since = times.appliedAt ?? plan.createdAt;
  }

  async observeChanges(): Promise<void> {
    const period = { since: this.since, given: this.times.appliedAt };
    for (const change of this.plan.changes) {
      const record = this.cover(change);
      const observed = await observeChange(this.context.history, change, record, period);
      this.found.changes.push(observed);
      if (observed.appliedAt === undefined) continue;
      const known = this.reached.get(keyOf(change));
      this.reached.set(keyOf(change), {
        name: nameOf(change),
        record,
        at: known && known.at < observed.appliedAt ? known.at : observed.appliedAt,
        columns: [...(known?.columns ?? []), ...(change.column === null ? [] : [change.column])],
        state: change.change === "late" ? "held up" : "well",
      });
    }
  }

  async observeConsumer(consumer: PlannedConsumer): Promise<void> {
    const record = this.cover(consumer);
    const name = nameOf(consumer);
    const outcome = { ...name, predicted: consumer.effect };
    // With no inputs it is a changed dataset itself, or no dataset at all, as whoever runs queries is.
    const own = this.plan.changes.filter((change) => keyOf(change) === keyOf(consumer));
    const sources = [consumer.reads, own].find(({ length }) => length > 0) ?? this.plan.changes;
    const inputs = sources.flatMap((input) => this.reached.get(keyOf(input)) ?? []);
    const [first] = inputs.map(({ at }) => at).sort(compareText);
    if (first === undefined) {
      this.found.notSeen.push({ ...outcome, evidence: ["the change has not been seen to reach it"] });
      return;
    }
    const runs = record ? await runsWriting(this.context.history, record.id, first) : [];
    const signs = await this.signs(record, runs, inputs);
    const holdUp = inputs.find(({ state }) => state === "held up")?.name.dataset;
    const { list, evidence } = rulingOn(consumer, signs, {
      holdUp,
      assumed: this.found.changes.some(({ assumed }) => assumed),
      inputsWell: inputs.length === sources.length && inputs.every(({ state }) => state === "well"),
      refill: this.plan.changes.every(({ change }) => change === "backfill" || change === "rollback"),
      namesChange: (run) => this.namesChange(run, inputs),
      now: this.times.now,
    });
    this.found[list].push({ ...outcome, evidence });

    // A view, or what reports no runs, passes the change on at once; a table, when it is next built.
    const [run] = signs.after;
    const stuck = signs.failure !== undefined || holdUp !== undefined;
    const passesOn = consumer.kind === "view" || runs.length === 0 || holdUp !== undefined;
    const at = passesOn ? first : run && endOf(signs.failure ?? run);
    if (at === undefined || this.reached.has(keyOf(name))) return;
    const state = stuck ? "held up" : run ? "well" : "unknown";
    this.reached.set(keyOf(name), { name, record, at, columns: consumer.columns, state });
  }

  /** Looks at all that reads what the change reached, and at failures whose errors name the change. */
  async observeOthers(): Promise<void> {
    const { context } = this;
    for (const name of this.plan.unaffected) {
      const record = findDataset(context, name);
      if (record) this.cleared.add(record.id);
    }
    const failures =
      this.reached.size > 0 ? await runsSince(context.history, { state: "FAIL" }, this.since) : [];
    // The map grows as it is walked, so the readers of a missed consumer are looked at too.
    for (const source of this.reached.values()) {
      const suspects = source.record ? await suspectsBelow(context, source.record.id, source.at) : [];
      for (const suspect of suspects) await this.observeSuspect(suspect, source);
      const changes = this.plan.changes.filter((change) => keyOf(change) === keyOf(source.name));
      for (const run of failures) {
        if (startOf(run) < source.at || !changes.some((change) => errorCites(run, change, false))) continue;
        for (const suspect of await suspectsOf(context, run)) await this.observeSuspect(suspect, source);
      }
    }
  }

  private async observeSuspect(suspect: Suspect, source: Reached): Promise<void> {
    const { history, stewards } = this.context;
    if (this.covered.has(suspectKey(suspect))) return;
    this.covered.add(suspectKey(suspect));
    const record = "record" in suspect ? suspect.record : undefined;
    const [name, runs]: [Omit<PlanOutcome, "evidence">, RunRecord[]] =
      "record" in suspect
        ? [
            nameOf(stewards.summarise(suspect.record)),
            await runsWriting(history, suspect.record.id, source.at),
          ]
        : [
            { namespace: suspect.job.namespace, dataset: suspect.job.name, job: suspect.job },
            await runsSince(history, suspect, source.at, BASELINE_RUNS),
          ];
    const inputs = [source, ...this.otherInputs(record, source)];
    const signs = await this.signs(record, runs, inputs);
    const cleared = record !== undefined && this.cleared.has(record.id);
    const columns = inputs.flatMap((input) => input.columns);
    const namesChange = (run: RunRecord): boolean => this.namesChange(run, inputs);
    const { tied, unexplained, earlier } = troubleIn(signs, { cleared, columns, namesChange });

    if (earlier.length > 0) this.found.earlier.push({ ...name, evidence: earlier });
    if (tied.length > 0) {
      const through = { namespace: source.name.namespace, name: source.name.dataset };
      this.found.unpredicted.push({
        plan: this.plan.id,
        ...name,
        through,
        evidence: tied,
        at: this.times.now,
      });
      const [run] = signs.after;
      const state = signs.failure ? "held up" : "well";
      this.reached.set(keyOf(name), { name, record, at: run ? endOf(run) : source.at, columns, state });
    } else if (unexplained.length > 0) this.found.unexplained.push({ ...name, evidence: unexplained });
    else if (cleared && signs.before.length > 0 && signs.after.length === 0) {
      this.found.notSeen.push({ ...name, evidence: ["it should be unaffected, and has not run since"] });
    }
  }

  private otherInputs(record: DatasetRecord | undefined, source: Reached): Reached[] {
    if (!record) return [];
    const { graph } = this.context;
    const inputs = new Set(graph.writers(record.id).flatMap((derivation) => derivation.inputs));
    return [...this.reached.values()].filter(
      (each) => each !== source && each.record && inputs.has(each.record.id),
    );
  }

  private signs(record: DatasetRecord | undefined, runs: RunRecord[], inputs: Reached[]): Promise<Signs> {
    const times = inputs.map(({ at }) => at);
    return signsOf(this.context.history, record, runs, times);
  }

  private namesChange(run: RunRecord, inputs: readonly Reached[]): boolean {
    return (
      this.plan.changes.some((change) => errorCites(run, change, true)) ||
      inputs.some(({ columns }) => columns.some((column) => column !== "*" && errorNames(run, column)))
    );
  }

  private cover(name: PlannedName): DatasetRecord | undefined {
    const record = findDataset(this.context, name);
    if (record) this.covered.add(record.id);
    return record;
  }
}
