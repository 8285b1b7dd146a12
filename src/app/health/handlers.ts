import { glossaryOf } from "../../analysis/glossary/glossary.js";
import type { Thresholds } from "../../analysis/health/grade.js";
import { healthOf } from "../../analysis/health/health.js";
import { KnockonError } from "../../model/errors.js";
import { MEASURE_NAMES, MEASURES, parseThreshold, THRESHOLD_EXAMPLES } from "../../model/measures.js";
import type { Handlers } from "../operation.js";
import { timeOf } from "../parameters.js";
import { ask, narrowedView, stewardshipOnDisk } from "../questions.js";
import type { HealthInputs } from "./operations.js";
import { listReviews, review } from "./review.js";

const ALL = { limit: Number.MAX_SAFE_INTEGER };

export const HANDLERS: Handlers<keyof HealthInputs> = {
  async health(project, input) {
    const { store, cwd } = project;
    const configured = (await stewardshipOnDisk(cwd, store.home))?.thresholds ?? [];
    const thresholds = thresholdsOf([...configured, ...(input.require?.split(",") ?? [])]);
    const until = timeOf(input.asOf ?? new Date()) ?? "";
    const since = timeOf(input.since ?? new Date(0)) ?? "";
    const counts = (at: string): boolean => at >= since && at <= until;
    const happenings = {
      incidents: (await store.incidents.list(ALL)).items.filter(({ openedAt }) => counts(openedAt)),
      checks: (await store.records.checks()).filter(({ at }) => counts(at)),
      defects: (await store.records.defects(ALL)).items.filter(({ at }) => counts(at)),
    };
    const health = await ask(project, input, (context) => healthOf(context, happenings, thresholds, input));
    return { ...health, gaps: [...health.gaps, ...narrowedView(input)] };
  },
  review,
  reviews: listReviews,
  async recordCheck({ store }, { digest, breaking }) {
    const record = { digest, at: new Date().toISOString(), breaking };
    await store.records.addCheck(record);
    return record;
  },
  async glossary(project, input) {
    const glossary = await ask(project, input, (context) => glossaryOf(context, input.term));
    return { ...glossary, gaps: [...glossary.gaps, ...narrowedView(input)] };
  },
};

function thresholdsOf(entries: readonly string[]): Thresholds {
  return new Map(
    entries.map((entry) => {
      const [, given, limit = ""] = /^\s*([\w-]+)\s*=\s*(.*?)\s*$/.exec(entry) ?? [];
      const name = MEASURE_NAMES.find((each) => each === given?.toLowerCase());
      if (!name) {
        const fix = `Write MEASURE=LIMIT, with one of: ${MEASURE_NAMES.join(", ")}.`;
        throw new KnockonError("bad-option", `"${entry.trim()}" is not a threshold.`, fix);
      }
      const value = parseThreshold(name, limit);
      if (value !== undefined) return [name, value];
      const fix = `Use ${THRESHOLD_EXAMPLES[MEASURES[name].unit]}.`;
      throw new KnockonError("bad-option", `"${limit}" is not a limit for ${name}.`, fix);
    }),
  );
}
