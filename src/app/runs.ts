import { resolveAsset } from "../analysis/asset/resolve.js";
import { nearest } from "../analysis/nearest.js";
import { hasSuffix, lastPart } from "../graph/names.js";
import type { QualifiedName } from "../model/dataset.js";
import { KnockonError } from "../model/errors.js";
import type { History, Page, RunRecord } from "../model/history.js";
import type { RunsOptions } from "./contract.js";
import type { StoredContext } from "./questions.js";

const MOST_JOBS_CONSIDERED = 10_000;
const MOST_CANDIDATES = 20;

export async function listRuns(context: StoredContext, options: RunsOptions): Promise<Page<RunRecord>> {
  const { history } = context;
  const { asset, job, run, state, limit, offset, namespace } = options;
  if (run !== undefined) {
    const found = await history.run(run);
    if (found) return { items: [found], total: 1 };
    throw new KnockonError("unknown-run", `There is no run "${run}".`, "List the runs with `knockon runs`.");
  }
  return history.runs({
    job: job === undefined ? undefined : await resolveJob(history, job, namespace, { includeRetired: true }),
    writing: asset === undefined ? undefined : (await resolveAsset(context, asset, options)).dataset,
    state,
    limit,
    offset,
  });
}

/** Finds `[namespace::]job` by its full name or a unique dotted suffix. */
export async function resolveJob(
  history: History,
  text: string,
  namespace: string | undefined,
  { includeRetired = false } = {},
): Promise<QualifiedName> {
  const filter = { namespace, includeRetired, limit: MOST_JOBS_CONSIDERED };
  const { items } = await history.jobs({ ...filter, containing: lastPart(text.split("::").at(-1) ?? text) });
  const exact = items.filter((job) => job.name === text || fullName(job) === text);
  const candidates = exact.length > 0 ? exact : items.filter((job) => hasSuffix(job.name, text));
  const [job] = candidates;
  if (job && candidates.length === 1) return { namespace: job.namespace, name: job.name };
  if (job) {
    const names = candidates.slice(0, MOST_CANDIDATES).map(fullName).join(", ");
    const problem = `"${text}" names ${candidates.length} jobs, such as ${names}.`;
    throw new KnockonError("ambiguous-job", problem, "Give one of these names in full.");
  }
  const all = (await history.jobs(filter)).items.map(({ name }) => name);
  const near = nearest(text, all);
  const fix =
    near.length > 0 ? `Did you mean ${near.join(", ")}?` : "`knockon show DATASET` names a dataset's jobs.";
  throw new KnockonError("unknown-job", `Unknown job "${text}".`, fix);
}

function fullName({ namespace, name }: QualifiedName): string {
  return `${namespace}::${name}`;
}
