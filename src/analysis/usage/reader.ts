import type { History } from "../../model/history.js";
import { compareText, unique } from "../../model/knowledge/collections.js";
import type { Context } from "../context.js";
import { compareNames, describeDataset } from "../export.js";
import { readerRecord } from "../impact/readers.js";
import type { AssetDetail } from "../show.js";

/** `reader:USER`, as an impact names it: the tables that the user's logged SELECTs read. */
export async function showReader(
  { graph, stewards, history }: Context & { readonly history: History },
  text: string,
): Promise<AssetDetail | undefined> {
  const wanted = /(?:^|::)reader:(.+)$/is.exec(text)?.[1]?.toLowerCase();
  if (wanted === undefined) return undefined;
  const records = new Map(graph.allDatasets().map((record) => [record.id, record]));
  const reads = (await history.usage.readings([...records.keys()])).flatMap(({ dataset, tally }) => {
    const table = records.get(dataset);
    const own = tally.users.filter(({ user }) => (user || "unknown").toLowerCase() === wanted);
    return table ? own.map((runs) => ({ ...runs, table })) : [];
  });
  const [first] = reads.sort((a, b) => compareNames(a.table, b.table));
  if (!first) return undefined;

  const record = readerRecord(first.user, first.table);
  const { namespace, name, kind } = record;
  const described = describeDataset(graph, stewards, record);
  const times = reads
    .flatMap(({ firstAt, lastAt }) => [firstAt ?? [], lastAt ?? []].flat())
    .sort(compareText);
  const step = {
    job: { namespace, name },
    inputs: unique(reads.map(({ table }) => table)).map((table) => ({
      namespace: table.namespace,
      name: table.name,
    })),
    output: { namespace, name, kind },
    firstSeen: times[0] ?? "",
    lastSeen: times.at(-1) ?? "",
  };
  return {
    asset: { namespace, dataset: name, column: null },
    ...described,
    labels: [],
    terms: [],
    contacts: described.owners.map((owner) => ({ owner, contacts: stewards.contactsOf(owner) })),
    writtenBy: [{ ...step, origin: "log", mode: "append", confirmed: true }],
    readBy: [],
    gaps: [],
  };
}
