import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Results } from "./contract.js";
import { packageFolder } from "./installation.js";
import { open } from "./knockon.js";

export const DEMO_ASSET = "raw.orders.discount_amount";

export interface Demo {
  readonly folder: string;
  readonly scan: Results["scan"];
  readonly impact: Results["impact"];
}

/** Scans the bundled shop as any project is scanned, into a store that is then thrown away. */
export async function runDemo(): Promise<Demo> {
  const folder = join(packageFolder(), "examples", "shop");
  const scratch = await mkdtemp(join(tmpdir(), "knockon-demo-"));
  try {
    const knockon = await open({ db: join(scratch, "lineage.db"), cwd: folder });
    try {
      return {
        folder,
        scan: await knockon.scan(),
        impact: await knockon.impact(DEMO_ASSET, { change: "drop" }),
      };
    } finally {
      await knockon.close();
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
