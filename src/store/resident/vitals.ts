import type { DatasetId } from "../../model/graph.js";
import type { DatasetStatus, Vitals } from "../../model/history.js";
import { groupBy, unique } from "../../model/knowledge/collections.js";
import { giveWay } from "../pace.js";
import { type Dataset, DatasetIndex } from "../read/datasets.js";
import type { Snapshot } from "../read/snapshot.js";
import { statusOf } from "../read/status.js";
import { StoredUsage } from "../read/usage.js";
import { type Entries, type Entry, UNUSED } from "./entries.js";
import { keyOf } from "./refresh.js";

const DATASETS_AT_ONCE = 250;
const MOST_STATUSES_KEPT = 20_000;

/** Status and usage are read from the store when they are first wanted, and kept until their dataset changes. */
export function vitalsOf(entries: Entries, snapshot: Snapshot): Vitals {
  const withId = (id: DatasetId): Entry => {
    const entry = entries.withId(id);
    if (!entry) throw new Error(`The index has no dataset ${id}.`);
    return entry;
  };
  async function inStore(
    wanted: readonly Entry[],
    use: (
      found: readonly Dataset[],
      entryOf: (dataset: Dataset) => Entry,
      index: DatasetIndex,
    ) => Promise<void>,
  ): Promise<void> {
    const distinct = unique(wanted);
    for (let start = 0; start < distinct.length; start += DATASETS_AT_ONCE) {
      const some = new Map(
        distinct.slice(start, start + DATASETS_AT_ONCE).map((entry) => [entry.key, entry]),
      );
      const index = new DatasetIndex(snapshot);
      const kin = await index.inFamilies([...some.values()].flatMap(({ stems }) => stems));
      const found = kin.filter((dataset) => some.has(keyOf(dataset)));
      await use(found, (dataset) => withId(some.get(keyOf(dataset))?.id ?? 0), index);
    }
  }
  const { used } = entries;
  async function loadUsage(ids: readonly DatasetId[]): Promise<void> {
    await giveWay();
    await inStore(ids.filter((id) => !used[id]).map(withId), async (found, entryOf, index) => {
      const log = new StoredUsage(snapshot, index);
      const usages = await log.of(found.map(({ id }) => id));
      const readings = groupBy(await log.readings(found.map(({ id }) => id)), ({ dataset }) => dataset);
      found.forEach((dataset, at) => {
        const entry = entryOf(dataset);
        const own = (readings.get(dataset.id) ?? []).map((reading) => ({ ...reading, dataset: entry.id }));
        used[entry.id] = usages[at] || own.length > 0 ? { usage: usages[at], readings: own } : UNUSED;
      });
    });
  }

  return {
    async statusOf(ids): Promise<DatasetStatus[]> {
      const { statuses } = entries;
      if (statuses.size > MOST_STATUSES_KEPT) statuses.clear();
      const all = ids.map(withId);
      await inStore(
        all.filter((entry) => !statuses.has(entry)),
        async (found, entryOf) => {
          const read = await statusOf(snapshot, found);
          found.forEach((dataset, at) => {
            const entry = entryOf(dataset);
            if (read[at]) statuses.set(entry, { ...read[at], dataset: entry.id });
          });
        },
      );
      return all.flatMap((entry) => statuses.get(entry) ?? []);
    },
    usage: {
      async of(ids) {
        await loadUsage(ids);
        return ids.map((id) => used[id]?.usage);
      },
      async readings(ids) {
        if (!entries.hasLogs) return [];
        await loadUsage(ids);
        return unique(ids.filter((id) => used[id]?.readings.length)).flatMap(
          (id) => used[id]?.readings ?? [],
        );
      },
    },
  };
}
