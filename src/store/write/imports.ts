// Event files and query logs own nothing in the store, so they are no documents. To save reading an unchanged one
// again, a scan notes the version that it took in, with what it reported of it.
import { digest } from "../../model/knowledge/digest.js";
import type { SourceDocument } from "../../model/observation.js";
import type { Session } from "../database/database.js";

export type FileVersion = Pick<SourceDocument, "path" | "fingerprint">;

/** What was reported of this very version, if it is the one that was last taken in. */
export async function findImport<Report>(
  session: Session,
  version: FileVersion,
): Promise<Report | undefined> {
  const sql = "select body from imports where id = ? and fingerprint = ?";
  const [row] = await session.all<{ body: string }>(sql, digest(version.path), version.fingerprint);
  return row && JSON.parse(row.body);
}

export function saveImport(session: Session, version: FileVersion, report: object): Promise<void> {
  const row = { id: digest(version.path), fingerprint: version.fingerprint, body: JSON.stringify(report) };
  return session.upsert("imports", [row]);
}
