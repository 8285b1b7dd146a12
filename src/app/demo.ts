import { join } from "node:path";
import type { Results } from "./contract.js";
import { packageFolder } from "./installation.js";
import { type Knockon, open } from "./knockon.js";
import { locateStore } from "./project.js";

export interface Demo {
  readonly knockon: Knockon;
  /** Part of the installed package, so never written to. */
  readonly folder: string;
  readonly scan: Results["scan"];
}

/** Scans the bundled shop as any project is scanned. Without `db`, the store is only in memory. */
export async function withDemo<T>(db: string | undefined, use: (demo: Demo) => Promise<T>): Promise<T> {
  const folder = join(packageFolder(), "examples", "shop");
  const knockon = await open({ db: locateStore({ db: db ?? ":memory:" }), cwd: folder });
  try {
    return await use({ knockon, folder, scan: await knockon.scan() });
  } finally {
    await knockon.close();
  }
}
