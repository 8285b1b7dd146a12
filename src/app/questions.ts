import type { Context } from "../analysis/context.js";
import { Stewards } from "../analysis/stewardship.js";
import { withLastingReviews } from "../analysis/trust/lasting.js";
import { staleJobWarner } from "../analysis/trust/stale.js";
import { GraphReader } from "../graph/reader.js";
import type { Caller } from "../model/access.js";
import type { GraphView, LineageGraph } from "../model/graph.js";
import type { History, Standing } from "../model/history.js";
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
  readonly ask?: <T>(options: ViewOptions, question: (context: StoredContext) => Promise<T>) => Promise<T>;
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
  question: (context: StoredContext) => Promise<T>,
): Promise<T> {
  if (restricted) return restricted(options, question);
  const onDisk = await stewardshipOnDisk(cwd, store.home);
  return store.read(viewOf(options), async (graph, history) =>
    question({ ...(await contextOf(graph, history, options, onDisk)), history, unreviewed: graph }),
  );
}

/** As `ask`, for a question that reads every edge. A restricted caller may see few of them, so is let try. */
export async function askAboutAll<T>(
  project: Project,
  options: ViewOptions,
  question: (context: StoredContext) => Promise<T>,
): Promise<T> {
  if (!project.ask) await project.store.ensureRoomForAllEdges();
  return ask(project, options, question);
}

/** As `ask`, for a question that needs little of history and no logic hashes. A server answers it from memory. */
export async function askGraph<T>(
  { store, cwd, ask: restricted }: Project,
  options: ViewOptions,
  question: (context: Required<Context>) => Promise<T>,
): Promise<T> {
  if (restricted) return restricted(options, question);
  const onDisk = await stewardshipOnDisk(cwd, store.home);
  return store.readGraph(viewOf(options), async (graph, history) =>
    question({ ...(await contextOf(graph, history, options, onDisk)), history }),
  );
}

async function contextOf(
  graph: LineageGraph,
  history: Standing,
  { asOf }: ViewOptions,
  onDisk: ConfiguredStewardship | undefined,
): Promise<Omit<Required<Context>, "history">> {
  const stewards = await stewardsOf(graph, history, onDisk);
  const now = timeOf(asOf ?? new Date()) ?? "";
  const reviewed = await withLastingReviews(graph, await history.edgeReviews());
  return { reader: new GraphReader(reviewed, staleJobWarner(stewards.rules, history, now)), stewards, now };
}

const lastStewards = new WeakMap<LineageGraph, { readonly basis: string; readonly stewards: Stewards }>();

/** A graph that lasts gets the same stewards until a rule changes, and so keeps what they have worked out. */
async function stewardsOf(
  graph: LineageGraph,
  history: Pick<History, "suspects">,
  onDisk: ConfiguredStewardship | undefined,
): Promise<Stewards> {
  const stored = (await graph.rules()).filter(
    ({ document }) => document !== onDisk?.document && document !== onDisk?.formerDocument,
  );
  const rules = [...stored, ...(onDisk?.rules ?? [])];
  const owners = [...(await graph.owners()), ...(onDisk?.owners ?? [])];
  const suspects = await history.suspects();
  if (!graph.lasting) return new Stewards(rules, owners, suspects);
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
