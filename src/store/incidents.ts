import type { Delivery, IncidentEdit, IncidentRecord, Incidents, Suspect } from "../model/incident.js";
import { withoutBlanks } from "../model/knowledge/collections.js";
import { bodies, type Database, indexKey, type Row, type Session } from "./database/database.js";
import { FOREVER } from "./database/schema.js";
import { queryPage, when } from "./read/paging.js";
import { Snapshot, timeOf } from "./read/snapshot.js";

/** Writers take turns across all processes, so a read and a write in one transaction cannot race. */
export function incidentsIn(database: () => Database, patience: number): Incidents {
  const write = <T>(change: (session: Session) => Promise<T>): Promise<T> =>
    database().write(patience, change);
  const select = <Body>(sql: string, ...parameters: (string | readonly string[])[]): Promise<Body[]> =>
    database().read(async (session) => bodies<Body>(await session.all(sql, ...parameters)));

  return {
    open: (key, make) =>
      write(async (session) => {
        const sql = `select id from incidents where resolved_at = ${FOREVER} and trouble = ?`;
        const [open] = await session.all<{ id: string }>(sql, key);
        if (open) return { id: open.id, created: false };
        const [last] = await session.all<{ number: number }>(
          "select number from incidents order by number desc limit 1",
        );
        const number = (last?.number ?? 0) + 1;
        const id = `INC-${number}`;
        await save(session, { number, trouble: key }, make(id));
        return { id, created: true };
      }),
    edit: (id, change) =>
      write(async (session) => {
        const sql = "select number, trouble, body from incidents where id = ?";
        const [row] = await session.all<{ number: number; trouble: string; body: string }>(sql, indexKey(id));
        if (row) await save(session, row, change(JSON.parse(row.body)));
        return row !== undefined;
      }),
    get: async (id) =>
      (await select<IncidentRecord>("select body from incidents where id = ?", indexKey(id)))[0],
    list: async ({ status, ...paging } = {}) =>
      database().read(async (session) => {
        const where = [when(status, (wanted) => [`resolved_at ${wanted === "open" ? "=" : "<"} ${FOREVER}`])];
        const query = { select: "body", from: "incidents", where, orderBy: "number desc" };
        const { items, total } = await queryPage<{ body: string }>(new Snapshot(session, {}), query, paging);
        return { items: bodies<IncidentRecord>(items), total };
      }),
    deliveriesOf: (ids) => select("select body from deliveries where incident_id in ? order by id", ids),
    undelivered: () => select("select body from deliveries where delivered = 0 order by id"),
    claim: (seen, until) =>
      write(async (session) => {
        const free = bodies<Delivery>(
          await session.all(
            "select body from deliveries where id in ? and delivered = 0 and held_until <= ?",
            seen.map(({ id }) => id),
            Date.now(),
          ),
        );
        const attempts = new Map(seen.map((delivery) => [delivery.id, delivery.attempts]));
        const taken = free.filter((delivery) => delivery.attempts === attempts.get(delivery.id));
        await session.upsert(
          "deliveries",
          taken.map((delivery) => deliveryRow(delivery, until)),
        );
        return taken;
      }),
    release: (delivery) =>
      write(async (session) => {
        const done = await session.all(
          "select id from deliveries where id = ? and delivered = 1",
          delivery.id,
        );
        if (done.length === 0) await session.upsert("deliveries", [deliveryRow(delivery, 0)]);
      }),
  };
}

/** The datasets that incidents had put in doubt at the snapshot's time. */
export async function suspectsAt(snapshot: Snapshot): Promise<Suspect[]> {
  const rows = await snapshot.ask<{ body: string }>(
    "select suspects as body from incidents where resolved_at > @at and opened_at <= @at order by number",
  );
  return bodies<Suspect[]>(rows).flat();
}

async function save(
  session: Session,
  { number, trouble }: { readonly number: number; readonly trouble: string },
  { incident, deliveries = [] }: IncidentEdit,
): Promise<void> {
  const { id, asset, affected, openedAt, resolvedAt } = incident;
  const suspects = [asset, ...affected].map(
    ({ namespace, dataset: name, environment }): Suspect =>
      withoutBlanks({ namespace, name, environment, incident: id }),
  );
  await session.upsert("incidents", [
    {
      ...{ id, number, trouble, opened_at: timeOf(openedAt) },
      resolved_at: resolvedAt === undefined ? FOREVER : timeOf(resolvedAt),
      suspects: JSON.stringify(suspects),
      body: JSON.stringify(incident),
    },
  ]);
  await session.insert(
    "deliveries",
    deliveries.map((delivery) => deliveryRow(delivery, 0)),
  );
}

function deliveryRow(delivery: Delivery, heldUntil: number): Row {
  return {
    id: delivery.id,
    incident_id: delivery.incident,
    delivered: Number(delivery.deliveredAt !== undefined),
    held_until: heldUntil,
    body: JSON.stringify(delivery),
  };
}
