import { type Contract, isBinding } from "../../model/contract.js";
import { TIERS } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import type { DatasetStatus, History } from "../../model/history.js";
import { compareText, unique, withoutBlanks } from "../../model/knowledge/collections.js";
import { endingOf, environmentKey, namespaceKey } from "../../model/knowledge/names.js";
import type { Gap } from "../../model/lineage.js";
import type { AssetOptions } from "../asset/resolve.js";
import type { Context } from "../context.js";
import { sortedGaps } from "../gaps/order.js";
import { type Metrics, qualityPromises } from "./quality.js";
import { schemaPromises } from "./schema.js";
import { freshnessPromise, hasEnded, lifetimePromises } from "./timeliness.js";
import { type CheckedPromise, type ContractStanding, type Contracts, PROMISE_OUTCOMES } from "./types.js";

/** How many of a dataset's latest writers, and of its latest readers, are searched for metrics. */
const RUNS_SEARCHED = 50;

/** The datasets that read this one, but for tests and itself. */
export function readersOf({ graph }: Context, { id }: DatasetRecord): DatasetRecord[] {
  const outputs = unique(graph.readers(id).map(({ output }) => output));
  return outputs
    .map((output) => graph.dataset(output))
    .filter((each) => each.id !== id && each.kind !== "test")
    .sort((a, b) => compareText(a.name, b.name));
}

async function metricsOf(history: History, record: DatasetRecord): Promise<Metrics[]> {
  const keyOf = ({ namespace, name }: DatasetRecord["aliases"][number]): string =>
    `${namespaceKey(namespace)} ${name.toLowerCase()}`;
  const names = new Set([record, ...record.aliases].map(keyOf));
  const writing = await history.runs({ writing: record.id, state: "COMPLETE", limit: RUNS_SEARCHED });
  const reading = await history.runs({ reading: record.id, limit: RUNS_SEARCHED });
  return [...writing.items, ...reading.items].flatMap(({ inputs, outputs, state, endedAt, updatedAt }) =>
    [...inputs, ...(state === "COMPLETE" ? outputs : [])]
      .filter((dataset) => names.has(keyOf(dataset)))
      .map(({ metrics, rows, lifecycle, partitions }) => {
        // The rows that a run wrote are all the rows only if it replaced the whole table.
        const isWhole = (lifecycle === "OVERWRITE" || lifecycle === "CREATE") && !partitions;
        return { at: endedAt ?? updatedAt, values: { rowCount: isWhole ? rows : undefined, ...metrics } };
      }),
  );
}

async function promisesOf(
  context: Context & { readonly history: History },
  record: DatasetRecord,
  contract: Contract,
  status: DatasetStatus | undefined,
  { now, since }: { readonly now: string; readonly since: string },
): Promise<CheckedPromise[]> {
  const hasDate = contract.deprecatedAt ?? contract.retiredAt;
  const readers = hasDate ? readersOf(context, record) : [];
  const lifetime = lifetimePromises(
    contract,
    readers.map(({ name }) => name),
    now,
  );
  if (record.dropped && hasEnded(contract, now)) return lifetime;
  if (record.dropped)
    return [
      { kind: "schema", promised: "exists", observed: "it was dropped", outcome: "broken" },
      ...lifetime,
    ];
  const hasRules = contract.quality.length + contract.columns.length > 0;
  const metrics = hasRules && record.seenSchemas ? await metricsOf(context.history, record) : [];
  const counts = ({ at }: { readonly at: string }): boolean => at >= since;
  return [
    ...schemaPromises(contract, record.seenSchemas ?? [], record.namespace),
    ...qualityPromises(contract, metrics.filter(counts), status?.quality.filter(counts) ?? []),
    ...lifetime,
  ];
}

/** For a contract whose name matches no dataset, or several. */
export function unmatchedGap({ graph }: Context, record: DatasetRecord): Gap {
  const namesakes = graph
    .datasetsEndingIn(endingOf(record.name))
    .filter(({ id }) => id !== record.id)
    .map(({ name, namespace }) => `${name} (${namespace})`);
  const others = namesakes.length > 0 ? ` Of that name there are ${namesakes.sort().join(", ")}.` : "";
  return withoutBlanks({
    code: "contract-unmatched",
    message: `The contract of ${record.name} matches no one dataset that was scanned or has run.${others}`,
    fix: "Scan its code or catalog, or give its schema in `servers` or `physicalName`.",
    at: record.contracts?.[0]?.at,
    dataset: record.name,
  });
}

interface StandingScope extends AssetOptions {
  readonly dataset?: DatasetId;
  /** Tests and measurements before this time do not count. */
  readonly since?: string;
}

/** Holds every promise, or those about one dataset, against what was observed. */
export async function contractStandings(
  context: Context & { readonly history: History },
  now: string,
  { dataset: only, namespace, environment, since = "" }: StandingScope,
): Promise<Contracts> {
  const { graph, stewards, history } = context;
  const all = only === undefined ? graph.allDatasets() : [graph.dataset(only)];
  const records = all.filter((record) => {
    const ruled = stewards.apply(record);
    const isWanted =
      (namespace === undefined || namespaceKey(namespace) === namespaceKey(record.namespace)) &&
      (environment === undefined || environmentKey(environment) === environmentKey(ruled.environment));
    return (only !== undefined || isWanted) && (record.contracts || ruled.freshWithinSeconds);
  });
  const statuses = await history.statusOf(records.map(({ id }) => id));
  const contracts: ContractStanding[] = [];
  const gaps = graph
    .looseGaps()
    .filter(({ code, dataset }) => code === "contract" && (only === undefined || dataset === all[0]?.name));

  for (const [index, record] of records.entries()) {
    const [summary, status] = [stewards.summarise(record), statuses[index]];
    const fresh = (limit: number | undefined): CheckedPromise[] =>
      limit ? [freshnessPromise(limit, record, status ?? {}, now)] : [];
    const add = (promises: CheckedPromise[], contract?: ContractStanding["contract"]): void => {
      const outcome = PROMISE_OUTCOMES.find((worst) => promises.some((each) => each.outcome === worst));
      contracts.push({ ...summary, ...(contract && { contract }), outcome: outcome ?? "unknown", promises });
    };
    for (const contract of record.contracts ?? []) {
      const { standard, id, name, version, status: state, at, freshWithinSeconds } = contract;
      const promises = await promisesOf(context, record, contract, status, { now, since });
      add(
        [...promises, ...fresh(freshWithinSeconds)],
        withoutBlanks({ standard, id, name, version, status: state, at }),
      );
    }
    const { freshWithinSeconds: limit } = summary;
    const isInContract = record.contracts?.some(
      (each) => isBinding(each) && each.freshWithinSeconds === limit,
    );
    if (limit && !isInContract) add(fresh(limit));
    if (record.contracts && !record.seenSchemas) gaps.push(unmatchedGap(context, record));
  }

  const binds = ({ contract }: ContractStanding): boolean => !contract || isBinding(contract);
  contracts.sort(
    (a, b) =>
      Number(binds(b)) - Number(binds(a)) ||
      PROMISE_OUTCOMES.indexOf(a.outcome) - PROMISE_OUTCOMES.indexOf(b.outcome) ||
      TIERS.indexOf(a.tier) - TIERS.indexOf(b.tier) ||
      compareText(a.dataset, b.dataset) ||
      compareText(a.namespace, b.namespace),
  );
  const summary = { broken: 0, unknown: 0, kept: 0 };
  for (const { outcome } of contracts.filter(binds).flatMap(({ promises }) => promises)) summary[outcome]++;
  return { at: now, summary, contracts, gaps: sortedGaps(gaps) };
}
