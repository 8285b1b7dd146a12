import type { StoredContext } from "../../app/questions.js";
import type { QualifiedName } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import type { DatasetVersion, JobRecord, NamespaceRecord, Page, RunRecord } from "../../model/history.js";
import { notFound } from "../errors.js";

const VERSIONS_PER_PAGE = 20;

/** Marquez's look-ups, which are by exact name, over one snapshot. */
export class Catalog {
  readonly #datasets = new Map<string, DatasetRecord | undefined>();
  readonly #versionPages = new Map<string, Page<DatasetVersion>>();

  constructor(readonly context: StoredContext) {}

  async namespace(name: string): Promise<NamespaceRecord> {
    const found = (await this.context.history.namespaces()).find((namespace) => namespace.name === name);
    if (!found) throw notFound(`namespace "${name}"`);
    return found;
  }

  /** By any of its names. Marquez has no environments, so a dataset with none comes first. */
  findDataset({ namespace, name }: QualifiedName): DatasetRecord | undefined {
    const key = JSON.stringify([namespace, name]);
    if (!this.#datasets.has(key)) {
      const records = this.context.graph
        .datasetsEndingIn(name.split(".").at(-1) ?? name)
        .toSorted((a, b) => (a.environment ?? "").localeCompare(b.environment ?? "", "en"));
      const named = (fold: (text: string) => string): DatasetRecord | undefined =>
        records.find((record) =>
          [record, ...record.aliases].some(
            (known) => fold(known.namespace) === fold(namespace) && fold(known.name) === fold(name),
          ),
        );
      this.#datasets.set(key, named((text) => text) ?? named((text) => text.toLowerCase()));
    }
    return this.#datasets.get(key);
  }

  dataset(name: QualifiedName): DatasetRecord {
    const found = this.findDataset(name);
    if (!found) throw notFound(`dataset "${name.name}" in the namespace "${name.namespace}"`);
    return found;
  }

  async findJob(name: QualifiedName): Promise<JobRecord | undefined> {
    return (await this.context.history.jobsNamed([name])).find((job) => !job.retiredAt);
  }

  async job(name: QualifiedName): Promise<JobRecord> {
    const found = await this.findJob(name);
    if (!found) throw notFound(`job "${name.name}" in the namespace "${name.namespace}"`);
    return found;
  }

  async run(id: string): Promise<RunRecord> {
    const found = await this.context.history.run(id);
    if (!found) throw notFound(`run "${id}"`);
    return found;
  }

  /** The versions that a run found when it began, or left when it succeeded. */
  async versionsOf(
    run: RunRecord,
    side: "inputs" | "outputs",
  ): Promise<{ dataset: QualifiedName; version: DatasetVersion | undefined }[]> {
    const time = side === "inputs" ? (run.startedAt ?? run.createdAt) : run.updatedAt;
    const isIt = (version: DatasetVersion): boolean => (version.run.id === run.id) === (side === "outputs");
    const versions = [];
    for (const dataset of run[side]) {
      const record = this.findDataset(dataset);
      const candidates = record ? await this.#versionsUpTo(record.id, time) : [];
      versions.push({ dataset: record ?? dataset, version: candidates.find(isIt) });
    }
    return versions;
  }

  /** The newest few at or before a time, found by halving: a busy table has millions. */
  async #versionsUpTo(dataset: DatasetId, time: string): Promise<DatasetVersion[]> {
    const upTo = async (page: number): Promise<DatasetVersion[]> =>
      (await this.#versionPage(dataset, page)).items.filter(({ createdAt }) => createdAt <= time);
    const pages = Math.ceil((await this.#versionPage(dataset, 0)).total / VERSIONS_PER_PAGE);
    let [low, high] = [0, (await upTo(0)).length > 0 ? 0 : pages];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((await upTo(middle)).length > 0) high = middle;
      else low = middle + 1;
    }
    return low === pages ? [] : [...(await upTo(low)), ...(low + 1 < pages ? await upTo(low + 1) : [])];
  }

  async #versionPage(dataset: DatasetId, page: number): Promise<Page<DatasetVersion>> {
    const key = `${dataset}:${page}`;
    const paging = { limit: VERSIONS_PER_PAGE, offset: page * VERSIONS_PER_PAGE };
    const found =
      this.#versionPages.get(key) ?? (await this.context.history.datasetVersions(dataset, paging));
    this.#versionPages.set(key, found);
    return found;
  }
}
