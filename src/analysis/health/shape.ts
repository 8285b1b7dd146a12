import { lastPart, suffixesOf } from "../../graph/names.js";
import { dependencyOrder } from "../../graph/order.js";
import type { DatasetId } from "../../model/graph.js";
import { append, compareText, groupBy, unique } from "../../model/knowledge/collections.js";
import { aliasFix, mayBeOne } from "../blind-spots.js";
import type { Stewards } from "../stewardship.js";
import { type Estate, found, type Holding, listed, type Mark } from "./estate.js";

export function unowned(estate: Estate): Mark[] {
  return [...estate.values()]
    .filter(({ tier, owners }) => tier === "critical" && owners.length === 0)
    .map((asset) => {
      const fix = `Add to \`assets\` in knockon.yml: { match: ${JSON.stringify(asset.name)}, owner: TEAM }`;
      return found("unowned-critical", asset, `${asset.name} is critical, and has no owner to tell.`, fix);
    });
}

/** `queried` holds the datasets that logged queries read. */
export function orphans(alone: readonly Holding[], queried: ReadonlySet<DatasetId>): Mark[] {
  const fix = "Scan or declare what makes and reads it. If it is gone, `knockon retire --dataset` it.";
  return alone
    .filter(({ id }) => !queried.has(id))
    .map((asset) => found("orphans", asset, `Nothing is known to feed ${asset.name}, or to read it.`, fix));
}

/** Known only as a name in something that reads it. */
export function unidentified(estate: Estate, described: (asset: Holding) => boolean): Mark[] {
  return [...estate.values()].flatMap((asset) => {
    const isPlaceless =
      /^(unknown|null|none|undefined|)$/i.test(asset.namespace) || /[{}]|^unknown$/i.test(asset.name);
    if (isPlaceless) {
      const fix = "Give its real namespace and name where it is reported, or add an alias in knockon.yml.";
      return found(
        "unidentified",
        asset,
        `${asset.name} in "${asset.namespace}" is a placeholder for a name.`,
        fix,
      );
    }
    if (asset.writers.length > 0 || asset.outputs.length === 0 || described(asset)) return [];
    const readers = listed(asset.outputs.flatMap((id) => estate.get(id)?.name ?? []).sort(compareText), 2);
    const fix =
      "Scan its DDL or the warehouse's catalog. If it is a known table under another name, add an alias.";
    return found(
      "unidentified",
      asset,
      `${asset.name} is read by ${readers}, but no source describes it.`,
      fix,
    );
  });
}

/** A hundred schemas may each have an `orders`, so a dataset is compared only with those whose names fit its own. */
export function splitIdentities(estate: Estate, stewards: Stewards): Mark[] {
  const tables = [...estate.values()].filter(({ kind }) => kind !== "query");
  const byName = groupBy(tables, ({ name }) => name.toLowerCase());
  const byEnding = groupBy(tables, ({ name }) => lastPart(name).toLowerCase());
  const paired = new Set<string>();
  return tables.flatMap((asset) => {
    const candidates = asset.borrowed
      ? [byEnding.get(lastPart(asset.name).toLowerCase())]
      : suffixesOf(asset.name.toLowerCase()).map((suffix) => byName.get(suffix));
    // A copy from one system to another keeps its name, and is a second table.
    const isTwin = (other: Holding): boolean =>
      mayBeOne(stewards, asset, other) &&
      !asset.inputs.includes(other.id) &&
      !other.inputs.includes(asset.id);
    const twin = candidates.map((group) => group?.find(isTwin)).find(Boolean);
    const key = twin && [asset.id, twin.id].sort().join();
    if (!twin || !key || paired.has(key)) return [];
    paired.add(key);
    const message = `${asset.name} in ${asset.namespace} may be the same table as ${twin.name} in ${twin.namespace}.`;
    return found(
      "split-identities",
      asset,
      message,
      asset.borrowed ? aliasFix(twin, asset) : aliasFix(asset, twin),
    );
  });
}

/** Kosaraju's two passes. A table that reads only itself is an incremental load, and no cycle. */
export function cycles(estate: Estate): Mark[] {
  const rootOf = new Map<DatasetId, DatasetId>();
  const groups = new Map<DatasetId, Holding[]>();
  for (const root of dependencyOrder(estate.keys(), (id) => estate.get(id)?.outputs ?? [])) {
    const stack = [root];
    for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
      const asset = estate.get(id);
      if (!asset || rootOf.has(id)) continue;
      rootOf.set(id, root);
      append(groups, root, asset);
      for (const input of asset.inputs) stack.push(input);
    }
  }
  return [...groups.values()]
    .filter(({ length }) => length > 1)
    .map((members) => {
      members.sort((a, b) => compareText(a.name, b.name));
      const message = `${listed(members.map(({ name }) => name))} feed each other, so they have no order to be rebuilt in.`;
      const fix =
        "If that is not meant, look for a wrong alias, or reject the inferred edge with `knockon review`.";
      return found("cycles", members[0], message, fix);
    });
}

/** Compares what the code says that a dataset is made from with what its runs really read. */
export function drift(estate: Estate): Mark[] {
  return [...estate.values()].flatMap((asset) => {
    const code = asset.writers.filter(({ origin }) => origin === "code");
    const runs = asset.writers.filter(
      ({ origin, confirmed, inputs }) =>
        (origin === "run" || origin === "log") && confirmed && inputs.length > 0,
    );
    if (code.length === 0 || runs.length === 0) return [];
    const differences = [tableDrift(estate, asset, code, runs), columnDrift(estate, asset, code, runs)];
    const difference = differences.find(Boolean);
    const fix =
      "Deploy the code or scan what is deployed. If the job that ran is gone, `knockon retire --job` it.";
    return difference
      ? found("drift", asset, `${asset.name}: ${difference}.`, fix, code[0]?.at ?? asset.at)
      : [];
  });
}

type Jobs = Holding["writers"];

function tableDrift(estate: Estate, asset: Holding, code: Jobs, runs: Jobs): string {
  const inputsOf = (jobs: Jobs): DatasetId[] =>
    unique(jobs.flatMap(({ inputs }) => inputs)).filter((id) => id !== asset.id);
  // An engine reports the tables beneath a view or an inlined model, where the code names the view.
  const beneath = (start: DatasetId): Set<DatasetId> => {
    const reached = new Set([start]);
    for (const id of reached) {
      const each = estate.get(id);
      if (each?.kind === "view" || each?.writers.some(({ traits }) => traits.ephemeral))
        for (const input of each.inputs) reached.add(input);
    }
    return reached;
  };
  const ran = new Set(inputsOf(runs));
  const coded = inputsOf(code).map((id) => ({ id, within: beneath(id) }));
  // A report that pairs each input of a job with each output does not say that this output used them all.
  const linked = new Set(asset.links.map(({ from, derivation }) => `${from.dataset} ${derivation}`));
  const extra = [...ran].filter(
    (id) => !coded.some(({ within }) => within.has(id)) && runs.some((run) => linked.has(`${id} ${run.id}`)),
  );
  const unread = coded.filter(({ within }) => ![...within].some((id) => ran.has(id))).map(({ id }) => id);
  const names = (ids: readonly DatasetId[]): string =>
    listed(ids.flatMap((id) => estate.get(id)?.name ?? []).sort(compareText));
  return [
    extra.length > 0 && `its runs read ${names(extra)}, which its code does not`,
    unread.length > 0 && `its code reads ${names(unread)}, which its runs do not`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** Producers often leave column edges out, so only one that the code lacks counts. */
function columnDrift(estate: Estate, asset: Holding, code: Jobs, runs: Jobs): string {
  const linksOf = (jobs: Jobs): Holding["links"] => {
    const ids = new Set(jobs.map(({ id }) => id));
    return asset.links.filter(({ derivation }) => ids.has(derivation));
  };
  const coded = linksOf(code);
  if (coded.some(({ from }) => from.column === "*") || code.some(({ gaps }) => gaps.length > 0)) return "";
  const known = new Set(coded.map(({ from, to }) => `${from.id} ${to.id}`));
  const tables = new Set(coded.map(({ from }) => from.dataset));
  const stray = linksOf(runs).find(
    ({ from, to, type, certainty }) =>
      type === "DIRECT" &&
      certainty === "exact" &&
      tables.has(from.dataset) &&
      !known.has(`${from.id} ${to.id}`),
  );
  return stray
    ? `its runs make ${stray.to.column} from ${estate.get(stray.from.dataset)?.name}.${stray.from.column}, which its code does not`
    : "";
}
