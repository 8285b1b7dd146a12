import type { Compared } from "../../analysis/change/compare.js";
import type { Unread } from "../../analysis/change/types.js";
import { jobKey } from "../../analysis/change/version.js";
import { NO_BRANCHES, skippedAndEdited } from "../../model/branches.js";
import { groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import { nameKey } from "../../model/knowledge/names.js";
import type { JobObservation } from "../../model/observation.js";
import type { Derived } from "./scratch-store.js";

function isDbtJob({ job }: JobObservation): boolean {
  return job.namespace.startsWith("dbt://");
}

/** The jobs of each template: a dbt model has one, and an SQL file one for each set of params. */
function jobsByTemplate(facts: Iterable<Derived>): Map<string, (Derived & { job: JobObservation })[]> {
  const jobs = [...facts].flatMap((each) =>
    each.fact.subject.type === "job" ? { ...each, job: each.fact.subject } : [],
  );
  return groupBy(jobs, ({ job, fact, finding }) =>
    isDbtJob(job) || job.sql?.target
      ? `${jobKey(job.job)} ${finding.outputs[0]?.recipe.output.name}`
      : fact.document,
  );
}

/** Production may run with other settings than ours, and so take a branch that the rendered SQL does not show. */
export function templateEdits(
  base: Iterable<Derived>,
  head: Iterable<Derived>,
  { pairs, differences }: Compared,
): Unread[] {
  const before = jobsByTemplate(base);
  return [...jobsByTemplate(head)].flatMap(([template, variants]) => {
    const [earlier, later] = [before.get(template)?.[0]?.job, variants[0]?.job];
    if (!earlier || !later) return [];
    // SQL that dbt compiled may have had any branches, while an SQL file with none on record has none.
    const unrecorded = isDbtJob(later) ? undefined : NO_BRANCHES;
    const [had, has] = [
      earlier.branches ?? later.branches?.former ?? unrecorded,
      later.branches ?? unrecorded,
    ];
    if (!had || !has || had.code === has.code) return [];

    const outputs = variants.flatMap(({ finding }) => finding.outputs.map(({ recipe }) => recipe.output));
    const showsChange =
      earlier.sql?.text !== later.sql?.text &&
      outputs.flatMap((name) => pairs.named(name) ?? []).some((pair) => differences.has(pair));
    const edited = skippedAndEdited(had, has, showsChange);
    if (edited.length === 0) return [];
    const detail = isDbtJob(later)
      ? "a Jinja branch changed that these vars and this target do not take"
      : "a Jinja condition changed whose value is unknown, or a branch that these params do not take";
    return { at: later.at, datasets: uniqueBy(outputs, nameKey), detail, gaps: [], digest: digest(edited) };
  });
}
