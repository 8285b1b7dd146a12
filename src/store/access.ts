import type { AccessRecords, AuditEntry, Token } from "../model/access.js";
import { bodies, type Database, indexKey } from "./database/database.js";
import { mapPage, queryPage, when } from "./read/paging.js";
import { Snapshot, timeOf } from "./read/snapshot.js";

/** These are no part of the graph, so writing them makes no new revision. */
export function accessIn(database: () => Database, patience: number): AccessRecords {
  const find = <Body>(table: "tokens" | "logins" | "salts", id: string): Promise<Body | undefined> =>
    database().read(
      async (session) => bodies<Body>(await session.all(`select body from ${table} where id = ?`, id))[0],
    );

  return {
    saveToken: async (id, token) =>
      database().write(patience, (session) =>
        session.upsert("tokens", [{ id, at: timeOf(token.createdAt), body: JSON.stringify(token) }]),
      ),
    token: async (hash) => find("tokens", hash),
    tokens: async () =>
      database().read(async (session) => {
        const sql = "select id, body from tokens order by at desc, id";
        const rows = await session.all<{ id: string; body: string }>(sql);
        return rows.map(({ id, body }) => ({ hash: id, token: JSON.parse(body) as Token }));
      }),
    addLogin: async (id, login) =>
      database().write(patience, async (session) => {
        await session.run("delete from logins where expires_at < ?", Date.now());
        const row = { id, expires_at: timeOf(login.expiresAt), body: JSON.stringify(login) };
        await session.insert("logins", [row]);
      }),
    login: async (hash) => find("logins", hash),
    removeLogin: async (id) => database().write(patience, (session) => session.remove("logins", [{ id }])),
    async salt(offered) {
      const known = await find<string>("salts", "masks");
      if (known) return known;
      const row = { id: "masks", body: JSON.stringify(offered) };
      await database().write(patience, (session) => session.insert("salts", [row]));
      return (await find<string>("salts", "masks")) ?? offered;
    },
    addAudit: async (entries) =>
      database().write(patience, (session) =>
        session.insert(
          "audit",
          entries.map(({ id, ...entry }) => ({
            ...{ at: timeOf(entry.at), id, kind: entry.kind, who: indexKey(entry.who ?? "") },
            body: JSON.stringify(entry),
          })),
        ),
      ),
    audit: async ({ kind, who, since, ...paging }) =>
      database().read(async (session) => {
        const where = [
          when(kind, (value) => ["kind = ?", value]),
          when(who, (name) => ["who = ?", indexKey(name)]),
          when(since, (time) => ["at >= ?", timeOf(time)]),
        ];
        const query = { select: "body", from: "audit", where, orderBy: "at desc, id desc" };
        const page = await queryPage<{ body: string }>(new Snapshot(session, {}), query, paging);
        return mapPage(page, ({ body }): AuditEntry => JSON.parse(body));
      }),
  };
}
