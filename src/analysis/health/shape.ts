import { lastPart, suffixesOf } from "../../graph/names.js";
import { dependencyOrder } from "../../graph/order.js";
import type { DatasetId } from "../../model/graph.js";
import { compareText, groupBy, reachable } from "../../model/knowledge/collections.js";
import { flatMapGivingWay } from "../../model/pace.js";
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
export function splitIdentities(estate: Estate, stewards: Stewards): Promise<Mark[]> {
  const tables = [...estate.values()].filter(({ kind }) => kind !== "query");
  const byName = groupBy(tables, ({ name }) => name.toLowerCase());
  const byEnding = groupBy(tables, ({ name }) => lastPart(name).toLowerCase());
  const paired = new Set<string>();
  return flatMapGivingWay(tables, (asset) => {
    const candidates = asset.borrowed
      ? [byEnding.get(lastPart(asset.name).toLowerCase())]
      : suffixesOf(asset.name.toLowerCase()).map((suffix) => byName.get(suffix));
    // A copy from one system to another keeps its name, and is a second table.
    const isTwin = (other: Holding): boolean =>
      other !== asset &&
      mayBeOne(stewards, asset, other) &&
      !asset.inputs.includes(other.id) &&
      !other.inputs.includes(asset.id);
    const twin = candidates.map((group) => group?.find(isTwin)).find(Boolean);
    const key = twin && [asset.id, twin.id].sort().join();
    if (!twin || !key || paired.has(key)) return [];
    paired.add(key);
    const message = `${asset.name} in ${asset.namespace} may be the same table as ${twin.name} in ${twin.namespace}.`;
    return [
      found(
        "split-identities",
        asset,
        message,
        asset.borrowed ? aliasFix(twin, asset) : aliasFix(asset, twin),
      ),
    ];
  });
}

/** Kosaraju's two passes. A table that reads only itself is an incremental load, and no cycle. */
export function cycles(estate: Estate): Mark[] {
  const placed = new Set<DatasetId>();
  const groups: Holding[][] = [];
  for (const root of dependencyOrder(estate.keys(), (id) => estate.get(id)?.outputs ?? [])) {
    if (placed.has(root)) continue;
    const members = reachable(
      [root],
      (id) => estate.get(id)?.inputs.filter((input) => !placed.has(input)) ?? [],
    );
    for (const id of members) placed.add(id);
    if (members.size > 1) groups.push([...members].flatMap((id) => estate.get(id) ?? []));
  }
  return groups.map((members) => {
    members.sort((a, b) => compareText(a.name, b.name));
    const message = `${listed(members.map(({ name }) => name))} feed each other, so they have no order to be rebuilt in.`;
    const fix =
      "If that is not meant, look for a wrong alias, or reject the inferred edge with `knockon review`.";
    return found("cycles", members[0], message, fix);
  });
}
