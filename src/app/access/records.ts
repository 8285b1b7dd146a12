import { bareGap, HIDDEN_JOB, hiddenGap, type Lens } from "../../analysis/access/sight.js";
import type { IncidentRecord, Incidents } from "../../model/incident.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { Records } from "../../model/records.js";
import { pageOf } from "../../store/read/paging.js";
import { only } from "./only.js";

/** For a caller who sees every namespace: all that is read, in its masked form. */
export function maskedRecords(records: Records, lens: () => Promise<Lens>): Records {
  return new Proxy(records, {
    get:
      (target, key) =>
      async (...given: unknown[]): Promise<unknown> =>
        (await lens()).show(await Reflect.get(target, key)(...given)),
  });
}

export function tenantRecords(
  records: Records,
  allows: Lens["allows"],
  ownersInView: () => Promise<ReadonlySet<string>>,
): Records {
  return only<Records>({
    addSignOffs: (signOffs) => records.addSignOffs(signOffs),
    async signOffs(digest) {
      const given = await records.signOffs(digest);
      const owners = given.length > 0 ? await ownersInView() : undefined;
      return given.filter(({ owner }) => owners?.has(owner));
    },
    addEdgeReview: (review) => records.addEdgeReview(review),
    addLabelDecision: (decision) => records.addLabelDecision(decision),
    labelDecisions: async () => (await records.labelDecisions()).filter(({ namespace }) => allows(namespace)),
  });
}

/** An incident is in view if the asset in trouble is. */
export function restrictedIncidents(incidents: Incidents, lensNow: () => Promise<Lens>): Incidents {
  const get: Incidents["get"] = async (id) => {
    const [record, lens] = [await incidents.get(id), await lensNow()];
    return record && lens.allows(record.asset.namespace) ? shown(record, lens) : undefined;
  };
  return only<Incidents>({
    get,
    async list({ status, ...paging } = {}) {
      const lens = await lensNow();
      const all = await incidents.list({ status, limit: Number.MAX_SAFE_INTEGER });
      const { items, total } = pageOf(
        all.items.filter(({ asset }) => lens.allows(asset.namespace)),
        paging,
      );
      return { items: items.map((record) => shown(record, lens)), total };
    },
    async edit(id, change) {
      const seen = await get(id);
      if (!seen) return false;
      // Tried first on what the caller sees, since its errors quote the incident.
      change(seen);
      return incidents.edit(id, change);
    },
    deliveriesOf: async (ids) => ((await lensNow()).allows("") ? incidents.deliveriesOf(ids) : []),
  });
}

function shown(incident: IncidentRecord, lens: Lens): IncidentRecord {
  const inView = incident.affected.filter(({ namespace }) => lens.allows(namespace));
  if (lens.allows("")) return lens.show(incident);
  const hidden = incident.affected.length - inView.length;
  const owners = new Set(inView.flatMap((each) => (each.owners.length > 0 ? each.owners : [null])));
  for (const owner of incident.asset.owners) owners.add(owner);
  return lens.show({
    ...incident,
    affected: inView.map((asset) =>
      withoutBlanks({
        ...asset,
        // A reason names what the asset reads, which may be hidden.
        reason: "the reason is withheld from a limited view",
        job: asset.job && (lens.allows(asset.job.namespace) ? asset.job : HIDDEN_JOB),
      }),
    ),
    tell: incident.tell.filter(({ owner }) => owners.has(owner)),
    gaps: [...incident.gaps.map(bareGap), ...(hidden > 0 ? [hiddenGap(hidden)] : [])],
  });
}
