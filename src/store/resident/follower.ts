import { unique } from "../../model/knowledge/collections.js";
import { DatasetIndex } from "../read/datasets.js";
import { iso, type Snapshot } from "../read/snapshot.js";
import type { Change } from "../write/preview.js";
import { Backlog } from "./backlog.js";
import { Entries } from "./entries.js";
import { ResidentGraph } from "./graph.js";
import { Refresh } from "./refresh.js";

const STEMS_AT_ONCE = 200;

interface State {
  readonly revision: number;
  /** When that revision was made. It tells it from one of the same number in a store that was restored. */
  readonly at: number;
  readonly scanned_at: number;
  /** How many exports of query logs the store holds. */
  readonly logs: number;
}

const STATE = `
  select s.revision, s.scanned_at, coalesce((select c.at from changes c where c.revision = s.revision), 0) as at,
    (select count(*) from coverage) as logs
  from state s where s.id = 1`;

/** One copy of the graph in memory, and how far it has followed the change log. */
export class Follower {
  readonly entries = new Entries();
  readonly graph = new ResidentGraph(this.entries, () => this.snapshot);
  private readonly backlog = new Backlog();

  private constructor(
    private snapshot: Snapshot,
    private state: State,
  ) {}

  /** An empty copy, with the whole store in its backlog. */
  static async start(snapshot: Snapshot): Promise<Follower> {
    const follower = new Follower(snapshot, await stateOf(snapshot));
    follower.entries.hasLogs = follower.state.logs > 0;
    follower.backlog.add(await new DatasetIndex(snapshot).stemsWhere("1 = 1"));
    return follower;
  }

  /** How many stems have to be read before it may answer. */
  get behind(): number {
    return this.backlog.due.size;
  }

  /** Adds to the backlog what has changed up to this snapshot. False if the log cannot tell. */
  async follow(snapshot: Snapshot): Promise<boolean> {
    const { entries, graph, state: before } = this;
    this.snapshot = snapshot;
    const state = await stateOf(snapshot);
    if (state.revision !== before.revision || state.at !== before.at) {
      const rows = await snapshot.ask<{ revision: number; at: number; body: string }>(
        "select revision, at, body from changes where revision >= ? order by revision",
        before.revision,
      );
      const isSameStore =
        before.revision === 0 || (rows[0]?.revision === before.revision && rows[0].at === before.at);
      const changes = rows.flatMap((row): Change[] =>
        row.revision > before.revision ? [JSON.parse(row.body)] : [],
      );
      if (!isSameStore || changes.length !== state.revision - before.revision) return false;
      if (changes.some(({ all }) => all)) return false;
      await this.note(changes);
    }
    if (state.logs !== before.logs) entries.used.fill(undefined);
    if (state.scanned_at !== before.scanned_at) {
      const sql = "select id, scanned_at from documents where scanned_at > ?";
      for (const row of await snapshot.ask<{ id: string; scanned_at: number }>(sql, before.scanned_at))
        graph.rescanned.set(row.id, iso(row.scanned_at));
    }
    this.state = state;
    entries.hasLogs = state.logs > 0;
    return true;
  }

  /** Reads some of the backlog, from the snapshot that it last followed. */
  async work(): Promise<void> {
    const stems: string[] = [];
    for (const stem of this.backlog.due) if (stems.push(stem) === STEMS_AT_ONCE) break;
    const refresh = new Refresh(this.entries, this.backlog, this.snapshot, this.state.revision);
    await refresh.run(stems);
    if (refresh.hasRenamed) this.graph.forgetNotes();
  }

  private async note(changes: readonly Change[]): Promise<void> {
    const { snapshot, backlog } = this;
    const index = new DatasetIndex(snapshot);
    const facts = unique(changes.flatMap((change) => change.facts));
    const unsaid = changes.flatMap((change) => change.unsaid ?? []);
    const touched = changes.flatMap((change) => change.stems ?? []);
    backlog.add(
      await index.stemsWhere("id in (select mention_id from sayings where fact_id in ?)", facts),
      "logged",
    );
    backlog.add(await index.stemsWhere("id in ?", unsaid), "logged");
    backlog.add(touched, "forced");
    const hasNotes = (await snapshot.ask("select 1 from notes where fact_id in ? limit 1", facts)).length > 0;
    if (hasNotes || changes.some((change) => change.unsaid)) this.graph.forgetNotes();
    if (changes.some(({ usage }) => usage)) this.entries.used.fill(undefined);
  }
}

async function stateOf(snapshot: Snapshot): Promise<State> {
  const [state] = await snapshot.session.all<State>(STATE);
  if (!state) throw new Error("The store has no state.");
  return state;
}
