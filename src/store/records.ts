import type { Page, Paging } from "../model/history.js";
import { digest } from "../model/knowledge/digest.js";
import type { DefectFilter, Records } from "../model/records.js";
import { bodies, type Database, indexKey, type Row } from "./database/database.js";
import type { Table } from "./database/schema.js";
import { type Condition, queryPage, when } from "./read/paging.js";
import { Snapshot, timeOf } from "./read/snapshot.js";

/** These are no part of the graph, so writing them makes no new revision. */
export function recordsIn(database: () => Database, patience: number): Records {
  const add = (table: Table, rows: readonly Row[]): Promise<void> =>
    database().write(patience, (session) => session.insert(table, rows));
  const select = <Body>(sql: string, key: string): Promise<Body[]> =>
    database().read(async (session) => bodies<Body>(await session.all(sql, indexKey(key))));
  const newest = <Body>(from: Table, where: readonly Condition[], paging: Paging): Promise<Page<Body>> =>
    database().read(async (session) => {
      const query = { select: "body", from, where, orderBy: "at desc, id" };
      const { items, total } = await queryPage<{ body: string }>(new Snapshot(session, {}), query, paging);
      return { items: bodies<Body>(items), total };
    });

  return {
    addSignOffs: async (signOffs) =>
      add(
        "sign_offs",
        signOffs.map((each) => ({
          digest: indexKey(each.digest),
          ...rowOf(digest([each.owner, each.by, each.at, each.reason, each.via]), each.at, each),
        })),
      ),
    signOffs: async (wanted) => select("select body from sign_offs where digest = ? order by at, id", wanted),
    addLabelDecision: async (each) => add("label_decisions", [rowOf(digest([each]), each.at, each)]),
    labelDecisions: async () =>
      database().read(async (session) =>
        bodies(await session.all("select body from label_decisions order by at, id")),
      ),
    addEdgeReview: async (each) => add("edge_reviews", [rowOf(digest([each]), each.at, each)]),
    addCheck: async (each) => add("checks", [rowOf(indexKey(each.digest), each.at, each)]),
    checks: async () =>
      database().read(async (session) =>
        bodies(await session.all("select body from checks order by at, id")),
      ),
    addErasure: async (each) => add("erasures", [rowOf(indexKey(each.reference), each.openedAt, each)]),
    erasure: async <Request>(reference: string) =>
      (await select<Request>("select body from erasures where id = ?", reference))[0],
    erasures: async (paging = {}) => newest("erasures", [], paging),
    addErasureEvidence: async (each) =>
      add("erasure_evidence", [{ request: indexKey(each.request), ...rowOf(digest([each]), each.at, each) }]),
    erasureEvidence: async (reference) =>
      select("select body from erasure_evidence where request = ? order by at, id", reference),
    addPlan: async (plan) => add("plans", [rowOf(indexKey(plan.id), plan.createdAt, plan)]),
    plan: async <Plan>(id: string) => (await select<Plan>("select body from plans where id = ?", id))[0],
    plans: async (paging = {}) => newest("plans", [], paging),
    addDefects: async (defects) =>
      add(
        "defects",
        defects.map((each) => ({
          origin: originOf(each),
          ...rowOf(digest([originOf(each), each.namespace, each.dataset, each.environment]), each.at, each),
        })),
      ),
    defects: async ({ plan, incident, ...paging } = {}) =>
      newest(
        "defects",
        [
          when(plan, (id) => ["origin = ?", originOf({ plan: id })]),
          when(incident, (id) => ["origin = ?", originOf({ incident: id })]),
        ],
        paging,
      ),
  };
}

function originOf({ plan, incident }: DefectFilter): string {
  return indexKey(plan === undefined ? `incident ${incident}` : `plan ${plan}`);
}

function rowOf(id: string, at: string, body: object): Row {
  return { id, at: timeOf(at), body: JSON.stringify(body) };
}
