import type { Context } from "../analysis/context.js";
import { Stewards } from "../analysis/stewardship.js";
import { GraphReader } from "../graph/reader.js";
import type { GraphView } from "../model/graph.js";
import type { History } from "../model/history.js";
import type { Gap } from "../model/lineage.js";
import { type ConfiguredStewardship, loadStewardship } from "../sources/config/load.js";
import type { Store } from "../store/store.js";
import type { ViewOptions } from "./contract.js";
import { timeOf } from "./parameters.js";

/** A store, and the folder whose knockon.yml goes with it. */
export interface Project {
  readonly store: Store;
  readonly cwd: string;
}

export type StoredContext = Context & { readonly history: History };

/** Answers from one snapshot of the store, with the owners and tiers that apply now. */
export async function ask<T>(
  { store, cwd }: Project,
  options: ViewOptions,
  question: (context: StoredContext) => Promise<T>,
): Promise<T> {
  const onDisk = await stewardshipOnDisk(cwd, store.home);
  return store.read(viewOf(options), async (graph, history) => {
    const stored = (await graph.rules()).filter((rule) => rule.document !== onDisk?.document);
    const stewards = new Stewards(
      [...stored, ...(onDisk?.rules ?? [])],
      [...(await graph.owners()), ...(onDisk?.owners ?? [])],
      await history.suspects(),
    );
    return question({ reader: new GraphReader(graph), stewards, history });
  });
}

async function stewardshipOnDisk(
  cwd: string,
  home: string | undefined,
): Promise<ConfiguredStewardship | undefined> {
  return (await loadStewardship(cwd, home)) ?? (home === undefined ? undefined : loadStewardship(home, home));
}

function viewOf({ asOf, since, confirmedOnly }: ViewOptions): GraphView {
  return { asOf: asOf && timeOf(asOf), since: since && timeOf(since), confirmedOnly };
}

/** These options take links out of the walk itself, so what they hide cannot be counted. */
export function narrowedView({ since, confirmedOnly }: ViewOptions): Gap[] {
  const left = [
    since && `was last seen before ${timeOf(since)}`,
    confirmedOnly && "no successful run confirmed",
  ];
  return left.flatMap((lineage) =>
    lineage
      ? {
          code: "narrowed-view",
          message: `Lineage that ${lineage} was left out.`,
          fix: "Ask without that option to see it.",
        }
      : [],
  );
}
