import pg from "pg";
import type { SourceSettings } from "../config/types.js";
import { type Address, type LiveFindings, unreachable } from "../live/address.js";
import { catalogFindings, type Relation, type Routine } from "./catalog.js";

const CONNECT_MS = 10_000;
const QUERY_MS = 120_000;

/** Neither the system's, nor an extension's, nor a knockon store's. */
function isUsers(catalog: string, oid: string): string {
  return `n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
    and not (n.nspname = 'knockon'
      and exists (select from pg_class s where s.relnamespace = n.oid and s.relname = 'sayings'))
    and not exists (select from pg_depend d
      where d.classid = '${catalog}'::regclass and d.objid = ${oid} and d.deptype = 'e')`;
}

function columnNames(table: string, numbers: string): string {
  return `(select json_agg(a.attname order by k.place) from unnest(${numbers}) with ordinality as k (number, place)
    join pg_attribute a on a.attrelid = ${table} and a.attnum = k.number)`;
}

// pg_catalog shows every object to every user, where information_schema shows only those that they may use.
const RELATIONS = `
  select n.nspname as schema, c.relname as name, obj_description(c.oid, 'pg_class') as comment,
    case c.relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end as kind,
    case when c.relkind in ('v', 'm') then pg_get_viewdef(c.oid) end as definition,
    (select json_build_object('schema', pn.nspname, 'name', p.relname)
      from pg_class p join pg_namespace pn on pn.oid = p.relnamespace
      where c.relispartition and p.oid = pg_partition_root(c.oid)) as parent,
    (select coalesce(json_agg(json_build_object('name', a.attname, 'type', format_type(a.atttypid, a.atttypmod),
        'comment', col_description(c.oid, a.attnum),
        'generated', case when a.attgenerated <> '' then pg_get_expr(d.adbin, c.oid) end) order by a.attnum), '[]')
      from pg_attribute a left join pg_attrdef d on d.adrelid = c.oid and d.adnum = a.attnum
      where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped) as columns,
    (select coalesce(json_agg(${columnNames("c.oid", "(i.indkey::int2[])[0:i.indnkeyatts - 1]")}
        order by not i.indisprimary, i.indexrelid), '[]')
      from pg_index i where i.indrelid = c.oid and i.indisunique and i.indisvalid
        and i.indpred is null and i.indexprs is null) as "uniqueKeys",
    (select coalesce(json_agg(json_build_object('columns', ${columnNames("c.oid", "f.conkey")},
        'table', f.confrelid::regclass::text,
        'references', ${columnNames("f.confrelid", "f.confkey")}) order by f.conname), '[]')
      from pg_constraint f where f.conrelid = c.oid and f.contype = 'f' and f.conparentid = 0) as "foreignKeys"
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'f', 'v', 'm') and ${isUsers("pg_class", "c.oid")}
  order by 1, 2`;

const ROUTINES = `
  select n.nspname as schema, p.proname || '(' || oidvectortypes(p.proargtypes) || ')' as name,
    case when l.lanname in ('sql', 'plpgsql') then pg_get_functiondef(p.oid) end as definition,
    l.lanname as language
  from pg_proc p join pg_namespace n on n.oid = p.pronamespace join pg_language l on l.oid = p.prolang
  where p.prokind in ('f', 'p') and l.lanname not in ('c', 'internal') and ${isUsers("pg_proc", "p.oid")}
  union all
  select n.nspname, t.tgname || ' on ' || c.relname, pg_get_triggerdef(t.oid), null
  from pg_trigger t join pg_class c on c.oid = t.tgrelid join pg_namespace n on n.oid = c.relnamespace
  where not t.tgisinternal and t.tgenabled <> 'D' and ${isUsers("pg_class", "c.oid")}
  order by 1, 2`;

export async function readPostgres(
  { url, user, secret }: Address,
  settings: SourceSettings,
): Promise<LiveFindings> {
  const login = new URL(url);
  if (user) login.searchParams.set("user", user);
  if (secret) login.searchParams.set("password", secret);
  let client: pg.Client | undefined;
  try {
    client = new pg.Client({
      connectionString: login.href,
      application_name: "knockon",
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: QUERY_MS,
    });
    // A lost connection also fails the query that is waiting.
    client.on("error", () => {});
    await client.connect();
    // With an empty search path, the server writes each name in a view with its schema.
    await client.query("begin isolation level repeatable read read only; set local search_path = ''");
    const [about] = (await client.query<{ name: string }>("select current_database() as name")).rows;
    const relations = (await client.query<Relation>(RELATIONS)).rows;
    const routines = (await client.query<Routine>(ROUTINES)).rows;
    const host = client.host.startsWith("/") ? "localhost" : url.hostname || client.host;
    const server = `postgres://${host.toLowerCase()}:${client.port}`;
    return catalogFindings(
      { dialect: "postgres", server, database: about?.name ?? "", relations, routines },
      settings,
    );
  } catch (error) {
    const fix = "Check the address, and give the password in PGPASSWORD or through `password_env`.";
    throw unreachable(`postgres://${url.host}${url.pathname}`, error, secret ?? process.env.PGPASSWORD, fix);
  } finally {
    await client?.end().catch(() => {});
  }
}
