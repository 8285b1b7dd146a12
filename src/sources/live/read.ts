import { KnockonError } from "../../model/errors.js";
import { type LiveFindings, type LiveSource, parseAddress } from "./address.js";

/** Reads a server to the end before the store is touched, so a failure leaves earlier lineage as it was. */
export async function readLive(source: LiveSource): Promise<LiveFindings> {
  const address = parseAddress(source);
  if (/^postgres(?:ql)?$/.test(address.scheme)) {
    return (await import("../database/postgres.js")).readPostgres(address, source.settings);
  }
  if (/^(?:mysql|mariadb)$/.test(address.scheme)) {
    return (await import("../database/mysql.js")).readMysql(address, source.settings);
  }
  if (/^https?$/.test(address.scheme)) {
    return (await import("../metabase/api.js")).readMetabaseApi(address, source.settings);
  }
  throw new KnockonError(
    "unknown-format",
    `Cannot scan an address that starts ${address.scheme}://.`,
    "knockon connects to PostgreSQL, MySQL and Metabase. For others, export information_schema.columns and the SQL, and scan those files.",
  );
}
