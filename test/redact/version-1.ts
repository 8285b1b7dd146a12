import { join } from "node:path";

/** A version 1 store that is full of markers, and what the release answered from it. See keep-version-1.ts. */
export const VERSION_1 = join(import.meta.dirname, "version-1");

/** The lineage, history and records of a store, without the texts that may hold secrets. */
export async function answersOf(knockon, past: string) {
  const end = ({ namespace, dataset, column }) => ({ namespace, dataset, column });
  const lineage = async (view) =>
    (await knockon.export(view)).edges.map(({ from, to, subtype }) => ({
      from: end(from),
      to: end(to),
      subtype,
    }));
  const { items: runs } = await knockon.runs({ limit: 1000 });
  return {
    present: await lineage({}),
    past: await lineage({ asOf: past }),
    runs: runs.map(({ id, job, state, inputs }) => ({
      id,
      job,
      state,
      inputs: inputs.map(({ name, namespace }) => ({ namespace, name })),
    })),
    plans: (await knockon.plans()).items.map(({ id }) => ({ id })),
    incidents: (await knockon.incidents()).items.map(({ id, asset }) => ({ id, asset: end(asset) })),
  };
}
