import { forbidden } from "../../model/access.js";
import type { History, JobRecord, Page, RunRecord } from "../../model/history.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { uuidOf } from "../../model/knowledge/digest.js";
import type { ReportedJob } from "../../model/run.js";
import { bareGap, HIDDEN_JOB, type Sight } from "./sight.js";

const NONE = { items: [], total: 0 };

function each<Item>({ items, total }: Page<Item>, change: (item: Item) => Item): Page<Item> {
  return { items: items.map(change), total };
}

async function refuseRaw(): Promise<never> {
  throw forbidden("Raw events may hold anything, so only a whole view shows them.");
}

/** History without what is hidden. Dataset ids need no check, since they come only from the restricted graph. */
export function restrictedHistory(whole: History, sight: Sight): History {
  const { seesName, lens } = sight;
  const { show } = lens;
  const namespaces: History["namespaces"] = async () =>
    (await whole.namespaces()).filter(({ name }) => lens.allows(name));
  const inView = async (): Promise<{ namespaces?: string[] }> =>
    lens.allows("") ? {} : { namespaces: (await namespaces()).map(({ name }) => name) };

  const isOpen = ({ job, inputs, outputs }: Pick<RunRecord, "job" | "inputs" | "outputs">): boolean =>
    [job, ...inputs, ...outputs].every(seesName);

  /** A hidden job's run is part of the history of the dataset that it wrote: its times and its state. */
  const run = (record: RunRecord): RunRecord => {
    if (isOpen(record)) return record;
    const { id, state, createdAt, updatedAt, startedAt, endedAt, environment, jobVersion } = record;
    const plain = { state, createdAt, updatedAt, startedAt, endedAt, environment, jobVersion };
    const datasets = { inputs: record.inputs.filter(seesName), outputs: record.outputs.filter(seesName) };
    if (!seesName(record.job))
      return withoutBlanks({ id: uuidOf(id), job: HIDDEN_JOB, ...plain, ...datasets });
    const error = record.error && { message: "The error is withheld, since it may name what is hidden." };
    return withoutBlanks({ ...record, ...datasets, error, tests: undefined });
  };

  const reported = <Job extends ReportedJob>(job: Job, open: boolean): Job =>
    withoutBlanks({ ...job, sql: open ? job.sql : undefined, parent: job.parent && sight.job(job.parent) });

  const jobs = (records: readonly JobRecord[]): JobRecord[] => {
    return records.filter(seesName).map((job) =>
      withoutBlanks({
        ...reported(job, [...job.inputs, ...job.outputs].every(sight.sees)),
        inputs: job.inputs.filter(sight.sees),
        outputs: job.outputs.filter(sight.sees),
        latestRun: job.latestRun && run(job.latestRun),
      }),
    );
  };

  return {
    usage: {
      of: async (ids) => show(await whole.usage.of(ids)),
      totals: async (ids) => show(await whole.usage.totals(ids)),
      readings: async (ids) =>
        show((await whole.usage.readings(ids)).map((each) => ({ ...each, gaps: each.gaps.map(bareGap) }))),
    },
    namespaces,
    async jobs(filter) {
      const { items, total } = await whole.jobs({ ...filter, ...(await inView()) });
      return { items: show(jobs(items)), total };
    },
    jobsNamed: async (names) => show(jobs(await whole.jobsNamed(names))),
    async sqlOf(name) {
      if (lens.masksSql || !seesName(name)) return undefined;
      const [job] = await whole.jobsNamed([name]);
      const touched = job ? [...job.inputs, ...job.outputs] : [];
      return job && touched.every(sight.sees) ? whole.sqlOf(name) : undefined;
    },
    async jobVersions(name, paging) {
      if (!seesName(name)) return NONE;
      return show(
        each(await whole.jobVersions(name, paging), (version) => ({
          ...version,
          job: reported(version.job, isOpen(version)),
          inputs: version.inputs.filter(seesName),
          outputs: version.outputs.filter(seesName),
        })),
      );
    },
    async runs(filter = {}) {
      if (filter.job && !seesName(filter.job)) return NONE;
      const isNarrow = filter.job !== undefined || filter.writing !== undefined;
      return show(each(await whole.runs(isNarrow ? filter : { ...filter, ...(await inView()) }), run));
    },
    async run(id) {
      const found = await whole.run(id);
      return found && seesName(found.job) ? show(run(found)) : undefined;
    },
    statusOf: async (ids) =>
      show(
        (await whole.statusOf(ids)).map(({ lastRun, lastSuccess, ...status }) =>
          withoutBlanks({
            ...status,
            lastRun: lastRun && run(lastRun),
            lastSuccess: lastSuccess && run(lastSuccess),
          }),
        ),
      ),
    schemaVersions: async (id, paging) => show(await whole.schemaVersions(id, paging)),
    observedSchemas: async (id) => show(await whole.observedSchemas(id)),
    datasetVersions: async (id, paging) =>
      show(
        each(await whole.datasetVersions(id, paging), (version) => ({ ...version, run: run(version.run) })),
      ),
    qualityResults: async (id, paging) => show(await whole.qualityResults(id, paging)),
    async activitiesOf(ids, window) {
      return (await whole.activitiesOf(ids, window)).map(({ writes, revisions, readings, schemas }) =>
        show({
          ...{ readings, schemas },
          writes: writes.map((write) =>
            isOpen(write.run) ? write : withoutBlanks({ ...write, run: run(write.run), sql: undefined }),
          ),
          revisions: revisions.map((revision) =>
            seesName(revision.job)
              ? revision
              : withoutBlanks({ ...revision, job: HIDDEN_JOB, place: undefined }),
          ),
        }),
      );
    },
    async readsOf(id, window) {
      const touches = await whole.readsOf(id, window);
      const kept = touches.filter(({ run }) => seesName(run.job) || run.outputs.some(seesName));
      if (touches.some((touch) => !isOpen(touch.run))) sight.met.add(id);
      return show(kept.map((touch) => ({ ...touch, run: run(touch.run) })));
    },
    // A run whose outputs are hidden names none in this view.
    mayBeReadWithoutOutput: async (ids) => (lens.allows("") ? whole.mayBeReadWithoutOutput(ids) : ids),
    lastEventTime: () => whole.lastEventTime(),
    prunedBefore: () => whole.prunedBefore(),
    lastHeardFrom: (isWanted) =>
      whole.lastHeardFrom((namespace) => lens.allows(namespace) && isWanted(namespace)),
    describedAt: (ids) => whole.describedAt(ids),
    async intake() {
      const { sources, lagSeconds } = await whole.intake();
      return { sources: sources.filter(({ namespace }) => lens.allows(namespace)), lagSeconds };
    },
    edgeReviews: async () =>
      show(
        (await whole.edgeReviews()).filter(({ from, to }) =>
          [from, to].every((end) => lens.allows(end.namespace)),
        ),
      ),
    suspects: async () => (await whole.suspects()).filter(seesName),
    // Facets are free-form, so there is no telling what they name or quote.
    runFacets: async () => ({ run: {}, job: {} }),
    jobFacets: async () => ({}),
    datasetFacets: async () => ({}),
    events: refuseRaw,
    refusedEvents: refuseRaw,
  };
}
