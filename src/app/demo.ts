import { join } from "node:path";
import type { Results } from "./contract.js";
import { packageFolder } from "./installation.js";
import { open } from "./knockon.js";
import { locateStore } from "./project.js";

export const DEMO_ASSET = "raw.orders.discount_amount";

export interface Demo {
  readonly folder: string;
  readonly scan: Results["scan"];
  readonly impact: Results["impact"];
}

/** Scans the bundled shop as any project is scanned. Without `db`, the store is only in memory. */
export async function runDemo(db = ":memory:"): Promise<Demo> {
  const folder = join(packageFolder(), "examples", "shop");
  const knockon = await open({ db: locateStore({ db }), cwd: folder });
  try {
    const scan = await knockon.scan();
    return { folder, scan, impact: await knockon.impact(DEMO_ASSET, { change: "drop" }) };
  } finally {
    await knockon.close();
  }
}
