import type { Context } from "../analysis/context.js";
import { Stewards } from "../analysis/stewardship.js";
import { withReviews } from "../analysis/trust/reviewed-graph.js";
import { withStaleWarnings } from "../analysis/trust/stale.js";
import type { LineageGraph } from "../graph/graph.js";
import type { Caller } from "../model/access.js";
import type { GraphView } from "../model/graph.js";
import type { History } from "../model/history.js";
import type { Suspect } from "../model/incident.js";
import type { Gap } from "../model/lineage.js";
import { type ConfiguredStewardship, loadStewardship } from "../sources/config/load.js";
import type { Store } from "../store/store.js";
import type { ViewOptions } from "./contract.js";
import { timeOf } from "./parameters.js";

/** A store, and the folder whose knockon.yml goes with it. */
export interface Project {
  readonly store: Store;
  readonly cwd: string;
  /** Absent where no credential is asked for. */
  readonly caller?: Caller;
  /** Answers every question in place of the store, for a caller who may not see all of it. */
  readonly ask?: <T>(
    options: ViewOptions,
    question: (context: StoredContext) => T | Promise<T>,
  ) => Promise<T>;
}

export type StoredContext = Context & {
  readonly history: History;
  readonly now: string;
  /** The graph before any review of its edges. */
  readonly unreviewed: LineageGraph;
};

/** Answers from one snapshot of the store, with the owners and tiers that apply now. */
export async function ask<T>(
  { store, cwd, ask: restricted }: Project,
  options: ViewOptions,
  question: (context: StoredContext) => T | Promise<T>,
): Promise<T> {
  if (restricted) return restricted(options, question);
  const onDisk = await stewardshipOnDisk(cwd, store.home);
  return store.read(viewOf(options), async (stored, history) => {
    const stewards = stewardsOf(stored, await history.suspects(), onDisk);
    const now = timeOf(options.asOf ?? new Date()) ?? "";
    const reviewed = withReviews(stored, await history.edgeReviews());
    const graph = await withStaleWarnings(reviewed, stewards.rules, history, now);
    return question({ graph, stewards, history, now, unreviewed: stored });
  });
}

const lastStewards = new WeakMap<LineageGraph, { readonly basis: string; readonly stewards: Stewards }>();

/** A graph gets the same stewards until a rule changes, so that what follows from them can be kept. */
function stewardsOf(
  graph: LineageGraph,
  suspects: readonly Suspect[],
  onDisk: ConfiguredStewardship | undefined,
): Stewards {
  const stored = graph.rules().filter((rule) => rule.document !== onDisk?.document);
  const rules = [...stored, ...(onDisk?.rules ?? [])];
  const owners = [...graph.owners(), ...(onDisk?.owners ?? [])];
  const basis = JSON.stringify([rules, owners, suspects]);
  const last = lastStewards.get(graph);
  const stewards = last?.basis === basis ? last.stewards : new Stewards(rules, owners, suspects);
  lastStewards.set(graph, { basis, stewards });
  return stewards;
}

export async function stewardshipOnDisk(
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
